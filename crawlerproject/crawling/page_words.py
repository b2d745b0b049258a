"""What a page says, apart from its menus, to tell a real page from one that is sent in its place."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import parse_qsl, unquote

from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.urls.normal import split_url

_WORD = re.compile(r"[^\W_]+")
# Pages are compared without these, and `PageWords.times` has them.
_CLOCK = re.compile(r"(?<![\d:])\d\d?:\d\d:\d\d(?:[.,]\d+)?")
_INDEX_PAGE = re.compile(r"(?<=/)(?:index|default)\.\w+$")
# Only supporting evidence: no page fails for its words alone.
_NOT_FOUND = re.compile(
    r"\b404\b|not (?:be )?found|n[o'’ ]t (?:find|exist)|no such (?:page|file)|nicht gefunden|existiert nicht"
    r"|introuvable|non trouv|existe pas|no encontrad|no existe|n[aã]o encontrad|non trovat|niet gevonden"
    r"|nie znaleziono|не найден|не существует|見つかりません|不存在|未找到|找不到|찾을 수 없"
)
# Fewer characters say nothing, in any script.
_LEAST_TEXT = 6

Block = tuple[str, ...]


def words_in(text: str) -> Block:
    return tuple(_WORD.findall(text.casefold()))


def without_phrases(block: Block, phrases: Iterable[Block]) -> Block:
    text = f" {' '.join(block)} "
    for phrase in filter(None, phrases):
        text = text.replace(f" {' '.join(phrase)} ", " ")
    return tuple(text.split())


def _steady_words(text: str) -> Block:
    return words_in(_CLOCK.sub(" ", text) if ":" in text else text)


def address_of(url: str) -> str:
    """The path and query, the same for a folder and its index page."""
    parts = split_url(url)
    return _INDEX_PAGE.sub("", parts.path).rstrip("/") + (f"?{parts.query}" if parts.query else "")


def names_in(url: str) -> Block:
    """The words by which a URL differs from its neighbours: those of its values, or else of its last name."""
    values = " ".join(value for _, value in parse_qsl(split_url(url).query or "") if "/" not in value)
    name = posixpath.splitext(posixpath.basename(address_of(url).partition("?")[0]))[0]
    return words_in(f"{unquote(name)} {values}")


def holds_address(text: str, url: str) -> bool:
    """Whether a value or a query holds the URL's address, as the way back from a login does."""
    return holds(unquote(text), unquote(address_of(url)))


def carries_way_back(url: str, source: str) -> bool:
    return holds_address(split_url(url).query or "", source)


def holds(text: str, address: str) -> bool:
    """The same, with the escapes of both read."""
    if len(address) <= 1 or address not in text:
        return False
    return any(f"{address}{end}" in f"{text}&" for end in ("&", "#", "/&", "/#"))


class PageWords:
    """Each property is worked out only if it is asked for."""

    def __init__(self, entry: Entry, parsed: ParsedPage) -> None:
        self.entry = entry
        self.url = entry.url
        self.parsed = parsed

    @property
    def is_start(self) -> bool:
        return bool(self.entry.flags & Flag.START)

    @cached_property
    def heading(self) -> str:
        return f"{self.parsed.title or ''} {self.parsed.h1}".casefold()

    @property
    def says_not_found(self) -> bool:
        return _NOT_FOUND.search(self.heading) is not None

    @cached_property
    def prose(self) -> list[str]:
        """The distinct blocks that are neither links nor in a footer."""
        link_texts = {link.text for link in self.parsed.links} - {self.parsed.h1}
        return [one for one in dict.fromkeys(self.parsed.blocks(with_footers=False)) if one not in link_texts]

    @cached_property
    def length(self) -> int:
        return sum(map(len, self.prose))

    @property
    def is_blank(self) -> bool:
        return self.length < _LEAST_TEXT

    @cached_property
    def blocks(self) -> list[Block]:
        """The words of the title, and then of each block of prose."""
        return [self.title_words, *map(_steady_words, self.prose)]

    @property
    def title_words(self) -> Block:
        return _steady_words(self.parsed.title or "")

    @cached_property
    def times(self) -> list[str]:
        """Each may be a clock, or what the page has to say, such as a runner's result."""
        return _CLOCK.findall(" ".join([self.parsed.title or "", *self.prose]))

    @cached_property
    def url_words(self) -> frozenset[str]:
        parts = split_url(self.url)
        address = f"{parts.path} {parts.query or ''}"
        return frozenset(words_in(f"{address} {unquote(address)}"))

    @cached_property
    def hyperlinks(self) -> frozenset[str]:
        return frozenset(link.url for link in self.parsed.links if link.kind == "link" and link.valid)
