"""Compare pages by their blocks of text and their embedded files."""

import hashlib
import re
from dataclasses import replace

from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.urls.media import suffix_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.urls.shapes import is_opaque

_VOLATILE = re.compile(
    r"(?<![\d:])\d\d?:\d\d:\d\d(?:[.,]\d+)?"
    r"|(?<![\d.,])[\d.,]{1,20} ?(?:ms|µs|s|secs?|seconds|queries|views|visits|visitors|hits)\b"
    r"|(?<![\w-])(?=[\w-]{0,15}\d)[0-9a-f-]{16,}|(?<!\d)\d{10,}(?:\.\d+)?|\(\d+\)"
)
_STATISTIC = re.compile(r"generated|rendered|served|loaded in|visitor|request id|server time|current time")
_WORD = re.compile(r"\d+[.,]\d+|\d+|[^\W\d_]+")
_LONGEST_STATISTIC = 100
_CODE_SUFFIXES = ("js", "mjs", "css")


def without_clocks(page: ParsedPage) -> list[tuple[str, ...]]:
    """The words of the title and of each distinct block, in lower case, without times, counts and random ids.

    Footers are left out, since they hold the clocks and counters that differ in every response.
    """
    blocks = dict.fromkeys(map(str.lower, [page.title or "", *page.blocks(with_footers=False)]))
    kept = (_VOLATILE.sub(" ", _without_statistics(block)) for block in blocks)
    return [words for block in kept if (words := tuple(_WORD.findall(block)))]


def _without_statistics(block: str) -> str:
    """Its other words stay, since a real sentence may speak of a visitor too."""
    if len(block) >= _LONGEST_STATISTIC or not _STATISTIC.search(block):
        return block
    return " ".join(word for word in block.split() if not any(map(str.isdigit, word)))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def media_of(page: ParsedPage) -> list[str]:
    """The images, frames and other embedded files, without scripts, styles and random parameters."""
    embedded = (link.url for link in page.links if link.kind == "embed")
    return [without_opaque(url) for url in embedded if suffix_of(split_url(url).path) not in _CODE_SUFFIXES]


def without_opaque(url: str) -> str:
    path, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and not is_opaque(pair.partition("=")[2])]
    return f"{path}?{'&'.join(kept)}" if kept else path


def signature_of(page: ParsedPage, url: str) -> str:
    """Two pages are the same if this is equal: they differ only in clocks, ids and echoes of their URLs."""
    # Only an echo of the whole path is left out: "Item 7" at /item/7 is a page of its own.
    if len(path := split_url(url).path) > 1:
        page = replace(page, title=(page.title or "").replace(path, "/"), text=page.text.replace(path, "/"))
    return hashlib.sha256(repr((without_clocks(page), media_of(page))).encode()).hexdigest()[:24]
