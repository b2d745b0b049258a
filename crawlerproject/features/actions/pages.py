"""The links of the pages that the crawl has fetched: as they were, and as they are now."""

import asyncio
from collections.abc import Callable, Iterable

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import State
from crawlerproject.core.model.links import Link
from crawlerproject.core.policy.admission import new_entry
from crawlerproject.core.storage.renderings import has_rendering
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.engine import SideRequest
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.responses import process_response
from crawlerproject.features.actions.evidence import PageLinks

_REMEMBERED_PAGES = 200
_MOST_POLLS, _POLL_SECONDS = 100, 0.01
_GONE = (404, 410)


class LinkingPages:
    """`is_held` tells the URLs that must not be requested again."""

    def __init__(self, crawl: Crawl, is_held: Callable[[str], bool] = lambda url: False) -> None:
        self._crawl, self._config = crawl, crawl.workspace.config
        self._is_held = is_held
        self._links: Recent[str, PageLinks] = Recent(_REMEMBERED_PAGES)
        # With the time of the request that showed them.
        self._latest: Recent[str, tuple[float, PageLinks]] = Recent(_REMEMBERED_PAGES)
        # Of pages that had the browser: their links without it, once those are known.
        self._served: Recent[str, PageLinks | None] = Recent(_REMEMBERED_PAGES)

    def remember(self, attempt: Attempt) -> None:
        """The catalog has a page's links only after the next commit."""
        if attempt.response and attempt.links and attempt.analysis and attempt.analysis.is_page:
            links = self._links[attempt.entry.url] = hyperlinks(attempt.links.links)
            self._latest[attempt.entry.url] = attempt.response.started, links
            if attempt.links.is_rendered:
                self._served[attempt.entry.url] = None

    def stored(self, page_url: str) -> PageLinks:
        """Empty if another machine's worker has the page."""
        if not (links := self._links.get(page_url)):
            stored = self._crawl.workspace.catalog.links(self._config.url_keys.key(page_url))
            links = self._links[page_url] = hyperlinks(stored)
        return links

    async def until_stored(self, page_url: str) -> None:
        """So that a run after a kill still knows the page as it was. A slow page is not awaited."""
        key, inspector = self._config.url_keys.key(page_url), self._crawl.workspace.frontier.inspector
        for _ in range(_MOST_POLLS):
            if (row := inspector.lookup(key)) is None or row.state != State.CLAIMED:
                return
            self._crawl.committer.commit_soon()
            await asyncio.sleep(_POLL_SECONDS)

    async def known(self, page_url: str, attempt: Attempt) -> PageLinks:
        links = self._links[page_url] = self.stored(page_url) or await self.now(page_url, attempt) or {}
        return links

    async def served(self, page_url: str, attempt: Attempt) -> PageLinks:
        """Without those that scripts have added, which `now` would seem to have lost."""
        key, db = self._config.url_keys.key(page_url), self._crawl.workspace.db
        if page_url not in self._served and not has_rendering(db, key):
            return await self.known(page_url, attempt)
        links = self._served[page_url] = self._served.get(page_url) or await self.now(page_url, attempt) or {}
        return links

    async def since(self, moment: float, page_url: str, attempt: Attempt) -> PageLinks:
        """As they were at any time after `moment`."""
        seen, links = self._latest.get(page_url) or (0.0, {})
        return links if seen > moment else await self.now(page_url, attempt) or {}

    async def now(self, page_url: str, attempt: Attempt) -> PageLinks | None:
        """None if the page is gone, and no links if it cannot or must not be fetched."""
        entry = new_entry(page_url, self._config.url_keys)
        self._config.policy.evaluate(entry)
        if entry.reason or entry.is_file or self._is_held(page_url):
            return {}
        download = await self._crawl.client.fetch(SideRequest(page_url, is_repeat=True), attempt)
        if (response := download.whole) is None:
            return {}
        if page := await self._crawl.parser.page_of(response, process_response(entry, response)):
            self._latest[page_url] = response.started, (links := hyperlinks(page.links))
            return links
        return None if response.status in _GONE else {}


def hyperlinks(links: Iterable[Link]) -> PageLinks:
    """Of several texts for one URL, the last that is not empty."""
    found: dict[str, str] = {}
    for link in links:
        if link.kind == "link" and link.valid:
            found[link.url] = link.text or found.get(link.url, "")
    return found
