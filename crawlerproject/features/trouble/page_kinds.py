"""With a login, any URL may act. One that is like those of many pages is a page, and may be sent twice."""

import re
from collections.abc import Hashable
from urllib.parse import parse_qsl

from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.bounds import PAGES_OF_A_KIND
from crawlerproject.core.utils.recent import Recent

_DIGITS = re.compile(r"\d+")


class PageKinds:
    """Counts the pages with content of their own for each kind of URL."""

    def __init__(self) -> None:
        self._pages: Recent[Hashable, int] = Recent(1000)

    def add(self, url: str) -> None:
        kind = kind_of(url)
        self._pages[kind] = self._pages.get(kind, 0) + 1

    def is_page(self, url: str) -> bool:
        return self._pages.get(kind_of(url), 0) >= PAGES_OF_A_KIND


def kind_of(url: str) -> Hashable:
    """The URL with its item left open. After a number or beside a query, a name may be a verb, and stays."""
    parts = split_url(url)
    pairs = tuple(
        sorted((name, _DIGITS.sub("#", value)) for name, value in parse_qsl(parts.query or "", True))
    )
    folder, _, name = _DIGITS.sub("#", parts.path).rstrip("/").rpartition("/")
    return parts.host, folder, name if pairs or "#" in folder or not folder else None, pairs
