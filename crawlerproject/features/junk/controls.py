"""When a page is fetched a second time, to see what on it changes by itself."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from crawlerproject.core.urls.media import suffix_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk.address import address_of, has_id
from crawlerproject.features.junk.news import News
from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.series import numbered_step

# Fetches a page again. Returns whether that showed anything volatile that was not known.
Measure = Callable[[Page], Awaitable[bool]]

# A page is fetched again when this many with little new have linked to this many unknown URLs.
_SLIGHT_PAGES, _SLIGHT_LINKS = 5, 30
_FREE_REPEATS = 3
_CHECKED_PAGES = (4, 8, 16, 32, 64)  # of a family


@dataclass
class Control:
    """An early page of a family. Fetched again later, it shows what is volatile, even a slow clock."""

    page: Page
    slight_pages: int = 0
    slight_links: int = 0
    repeats: int = 0
    pages: int = 0
    doubts: int = 0  # how often it was due since it last showed something

    def is_check_due(self) -> bool:
        """Count a page. A few tries are needed, since a random quote may come twice."""
        self.pages += 1
        return self.pages in _CHECKED_PAGES

    async def doubt(self, page: Page, news: News, measure: Measure, *, is_at_stake: bool) -> bool:
        """For a page whose news a clock or a token could account for. Returns whether to judge it again."""
        self.slight_pages += 1
        self.slight_links += _breeding_links(page, news)
        is_breeding = self.slight_pages >= _SLIGHT_PAGES and self.slight_links >= _SLIGHT_LINKS
        if not (is_breeding or is_at_stake):
            return False
        self.slight_pages = self.slight_links = 0
        self.doubts += 1
        if self.doubts.bit_count() > 1 and self.doubts > _FREE_REPEATS * is_at_stake:
            return False
        # The control may lack the part that changes, so now and then the page itself is the control.
        self.repeats += 1
        if await measure(page if self.repeats % 3 == 2 else self.page):
            self.doubts = 0
        return True  # another page's control may have shown it meanwhile


class Controls:
    """One for the pages of each family, and one for each format of its data."""

    def __init__(self) -> None:
        self._controls: Recent[tuple[str, str, str | bool], Control] = Recent(100)

    def of(self, page: Page) -> Control:
        address, data_format = address_of(page.url), page.is_data and suffix_of(split_url(page.url).path)
        control = self._controls.setdefault((address.host, address.family, data_format), Control(page))
        if page.blocks and not control.page.blocks:
            control.page = page  # a redirect or an error has nothing that could change
        return control


def _breeding_links(page: Page, news: News) -> int:
    """How many of a page's unknown links could be traps. A counter's image can hide one too.

    Pages that are only numbered need no control.
    """
    own_terms = len(address_of(page.url).terms())
    has_counter = news.embeds > 0 and any("?" in url for url in page.embeds)
    return 2 * has_counter + sum(
        bool(address.pairs or any(map(has_id, address.segments)) or len(address.terms()) > own_terms)
        for address in map(address_of, (url for url in news.links if not numbered_step(page.url, url)))
    )
