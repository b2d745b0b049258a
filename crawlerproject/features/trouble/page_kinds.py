"""URLs of one kind differ only in their item, so one program makes them all, under the same rights."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import parse_qsl

from crawlerproject.core.urls.media import suffix_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.bounds import PAGES_OF_A_KIND
from crawlerproject.core.utils.recent import Recent

_DIGITS = re.compile(r"\d+")
# Beside shorter pages, no response stands out for having little.
LEAST_WORDS = 40


@dataclass
class _Kind:
    fewest_words: int
    pages: int = 0


class PageKinds:
    """What the responses with content of their own were like, for each kind of URL."""

    def __init__(self) -> None:
        self._kinds: Recent[str, _Kind] = Recent(1000)

    def add(self, url: str, words: int) -> None:
        name = kind_of(url)
        kind = self._kinds[name] = self._kinds.get(name) or _Kind(words)
        kind.pages += 1
        kind.fewest_words = min(kind.fewest_words, words)

    def has_worked(self, url: str) -> bool:
        return kind_of(url) in self._kinds

    def is_page(self, url: str) -> bool:
        """As opposed to a link that acts."""
        kind = self._kinds.get(kind_of(url))
        return kind is not None and kind.pages >= PAGES_OF_A_KIND

    def is_stunted(self, url: str, words: int) -> bool:
        """Whether it has half the words of any other, as an error in the site's own layout does."""
        kind = self._kinds.get(kind_of(url))
        return kind is not None and kind.fewest_words >= max(2 * words, LEAST_WORDS)


@lru_cache(maxsize=256)
def kind_of(url: str) -> str:
    """The URL with its item left open. After a number or beside a query, a name may be a verb, and stays."""
    parts = split_url(url)
    query = "&".join(sorted(f"{name}={value}" for name, value in parse_qsl(parts.query or "", True)))
    folder, _, name = _DIGITS.sub("#", parts.path).rstrip("/").rpartition("/")
    if folder and not (query or "#" in folder):
        name = f"*.{suffix_of(name)}"
    return f"{parts.host}{folder}/{name}?{_DIGITS.sub('#', query)}"
