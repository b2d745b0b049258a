"""Script files that only one page runs, under the name that they have on all pages, such as comments.js?id=7.

The crawl fetches them anyway. So it can read one first, and render its page if no sample had a file like it.
"""

from collections.abc import Awaitable, Callable, Collection, Iterator

from crawlerproject.core.extract.script_signs import kind_of_script
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.urls.normal import resolve
from crawlerproject.core.utils.recent import Recent

# Gives nothing for a file that is not the site's own, or that the page may not load.
FetchScript = Callable[[str], Awaitable[bytes | None]]


class OwnScripts:
    """Knows the files that this worker has met. One that a second page runs too is not a page's own."""

    def __init__(self) -> None:
        self._met: Recent[str, None] = Recent(5000)  # URLs

    def note_rendered(self, page_url: str, page: ParsedPage) -> None:
        for url in self._unmet(page_url, page):
            self._met[url] = None

    async def are_idle(
        self, page_url: str, page: ParsedPage, idle_kinds: Collection[str], fetch: FetchScript
    ) -> bool:
        for url in self._unmet(page_url, page):
            self._met[url] = None
            # Under a `base` element, the page names another URL.
            code = await fetch(url) if any(link.url == url for link in page.links) else None
            if code is not None and kind_of_script(url, code) not in idle_kinds:
                return False
        return True

    def _unmet(self, page_url: str, page: ParsedPage) -> Iterator[str]:
        urls = (
            resolve(source, page_url) for source in (page.script_signs.files if page.script_signs else ())
        )
        return (url for url in urls if url is not None and url not in self._met)
