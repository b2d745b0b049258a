"""What a page may have of its own, although its prose and its links are those of a not-found page."""

import zlib
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from crawlerproject.core.extract.comparison import media_of
from crawlerproject.crawling.page_words import PageWords, words_in

_MOST_KEPT = 1000
# A script may tell the time or the kind of page to an analytics service. More than that is the page's data.
_PAIRS_OF_A_REPORT = 24
# A footer may name the weekday and the month.
_WORDS_OF_A_DATE = 2


class Known(NamedTuple):
    """The least hashes of some words that two answers had, and by how many the two differed."""

    least: list[int]
    varying: int


class Extras(NamedTuple):
    """Of the answer to a made-up URL. The order of the fields is stored."""

    inlays: list[int]  # the values of those that stay, and the places of the others
    code: Known  # pairs of words in its inline scripts
    asides: Known  # the words of its links and footers
    times: list[int] | None = None  # None if one of them is a clock


def extras_of(first: PageWords, second: PageWords, made_up_name: str) -> Extras:
    inlays, again = set(first.parsed.inlays), set(second.parsed.inlays)
    steady = {inlay for inlay in inlays & again if made_up_name not in inlay.value}
    known = [*(inlay.value for inlay in steady), *(inlay.place for inlay in (inlays | again) - steady)]
    return Extras(
        sorted(hashes(known)),
        _known(_pairs_in_code(first), _pairs_in_code(second)),
        _known(_words_aside(first), _words_aside(second)),
        sorted(hashes(first.times)) if first.times == second.times else None,
    )


def has_extras_of_its_own(page: PageWords, extras: Extras) -> bool:
    inlays = (one for one in page.parsed.inlays if one.size or not set(words_in(one.value)) <= page.url_words)
    return (
        any(hashes((inlay.place, inlay.value)).isdisjoint(extras.inlays) for inlay in inlays)
        or _unknown(_pairs_in_code(page), Known(*extras.code)) > _PAIRS_OF_A_REPORT
        or _unknown(_words_aside(page), Known(*extras.asides)) > _WORDS_OF_A_DATE
        or (extras.times is not None and not hashes(page.times).issubset(extras.times))
    )


def hashes(words: Iterable[str]) -> set[int]:
    return {zlib.crc32(word.encode(errors="replace")) for word in words}


def _known(first: set[int], second: set[int]) -> Known:
    return Known(sorted(first | second)[:_MOST_KEPT], len(first ^ second))


def _unknown(found: set[int], known: Known) -> int:
    """How many there are beyond what is known to vary."""
    unknown = found.difference(known.least)
    if len(known.least) == _MOST_KEPT:
        unknown = {one for one in unknown if one < known.least[-1]}
    return len(unknown) - 2 * known.varying


def _pairs_in_code(page: PageWords) -> set[int]:
    pairs = pairwise(words_in(page.parsed.code))
    return hashes(" ".join(pair) for pair in pairs if page.url_words.isdisjoint(pair))


def _words_aside(page: PageWords) -> set[int]:
    """Without those of its breadcrumbs."""
    crumbs = (link.text for link in page.parsed.links if page.url.startswith(link.url))
    blocks = set(page.parsed.blocks()).difference(page.prose, crumbs)
    return hashes(
        word for block in blocks for word in words_in(block) if word.isalpha() and word not in page.url_words
    )


def has_picture_below(page: PageWords) -> bool:
    """As each /photo/7/ has its own large.jpg, although all have the same markup."""
    return (
        page.url.endswith("/")
        and not page.is_start
        and any(url.startswith(page.url) for url in media_of(page.parsed))
    )
