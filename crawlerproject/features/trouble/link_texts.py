"""What the links to a URL call it."""

from collections import OrderedDict

from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.model.links import Link
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.workspace import Workspace

_MOST_LINKS_OF_A_PAGE, _MOST_LINKS, _LEAST_PAGES = 2000, 10_000, 50


class LinkTexts:
    """Keeps the links of the latest pages, which may not be stored yet. Of small pages it keeps many."""

    def __init__(self, workspace: Workspace) -> None:
        self._config, self._catalog = workspace.config, workspace.catalog
        self._links: OrderedDict[str, list[Link]] = OrderedDict()  # by page
        self._count = 0
        # Of the latest parents, by a link's URL. A page's links are fetched at about the same time.
        self._texts: Recent[str, dict[str, list[str]]] = Recent(4)

    def add(self, page: Entry, links: list[Link]) -> None:
        if links and (len(links) <= _MOST_LINKS_OF_A_PAGE or page.flags & Flag.START):
            self._count += len(links) - len(self._links.pop(page.url, ()))
            self._links[page.url] = links
        while self._count > _MOST_LINKS and len(self._links) > _LEAST_PAGES:
            self._count -= len(self._links.popitem(last=False)[1])

    def texts_of(self, entry: Entry) -> list[str]:
        parent = entry.parent_url
        if parent is not None and parent not in self._texts:
            for link in self._links.get(parent) or self._catalog.links(self._config.url_keys.key(parent)):
                self._texts.setdefault(parent, {}).setdefault(link.url, []).append(link.text)
        return self._texts.get(parent or "", {}).get(entry.url, [])
