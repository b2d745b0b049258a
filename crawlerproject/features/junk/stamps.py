"""Dates and ids that only say which page this is, where its URL does not."""

import re
from collections.abc import Callable, Sequence

from crawlerproject.features.junk.address import address_of, has_id, words_of
from crawlerproject.features.junk.news import News
from crawlerproject.features.junk.page import Page

_YEAR, _DAY, _NAME = r"(?:1[6-9]|2\d)\d\d", r"[0-3]?\d", r"[^\W\d_]{3,}\.?"
# A word before it may be the weekday.
_DATE = re.compile(
    rf"(?:\b{_NAME},? )?\b(?:{_YEAR}[-/.年] ?{_DAY}(?:[-/.月] ?{_DAY}日?)?|(?:{_DAY}[-/.] ?){{1,2}}{_YEAR}"
    rf"|(?:{_DAY}\w{{,2}}\.? (?:\w\w )?)?{_NAME} (?:\w\w |{_DAY}\w{{,2}},? )?{_YEAR})(?![-/.年]?\d)"
)
_DAYS, _FOUR_WEEKS = re.compile(rf"{_DAY}(?: {_DAY})*"), f" {' '.join(map(str, range(1, 29)))} "
_LONGEST_LABEL = 100  # characters
_MOST_IDS = 2
# One hexadecimal id in some dozens happens to have only digits, or none.
_HEX = re.compile(r"\W*[\da-f]{8,}\W*", re.IGNORECASE)


def has_only_dates(news: News) -> bool:
    """Whether all that is new is short blocks of known words, each with a date."""
    return not news.has_new_words and _are_dates(news)


def is_quiet(news: News) -> bool:
    """Whether a step of a series has no new word, other than the name of a month."""
    return not news.has_new_words or (_are_dates(news) and not any(map(without_dates, news.blocks)))


def _are_dates(news: News) -> bool:
    if news.embeds or news.link_places or not news.blocks:
        return False
    return all(len(block) <= _LONGEST_LABEL and _DATE.search(block) for block in news.blocks)


def without_dates(block: str) -> str:
    return _DATE.sub("", block) if len(block) <= _LONGEST_LABEL else block


def day_grid(blocks: Sequence[str]) -> set[int]:
    """The positions of the blocks that only count a month's days. Which share a row is no fact of a page."""
    rows = {at: block for at, block in enumerate(blocks) if len(block) < 21 and _DAYS.fullmatch(block)}
    return set(rows) if _FOUR_WEEKS in f" {' '.join(rows.values())} ".replace(" 0", " ") else set()


def words_around_ids(page: Page, news: News, is_known: Callable[[str], bool]) -> frozenset[str] | None:
    """None unless all that is new is an id in known words, or a link such as "Permalink" that ends in one.

    A row with an id is like the other rows of its list, and a page has its own id only once.
    """
    links = news.links.difference(news.offspring)
    if news.embeds or (news.inlays and not news.items) or not 0 < len(news.blocks) + len(links) <= _MOST_IDS:
        return None
    rests = [_without_ids(block) for block in news.blocks]
    if any(
        rest == block or not all(map(is_known, words_of(rest)))
        for rest, block in zip(rests, news.blocks, strict=True)
    ):
        return None
    for url in links:
        label, has_own_id = (
            page.links[url],
            any(_may_be_id(value) for _, value in address_of(url).places[-1:]),
        )
        if not (has_own_id and is_known(label) and [*page.links.values()].count(label) == 1):
            return None
    is_once = all(rest and [*map(_without_ids, page.blocks)].count(rest) == 1 for rest in rests)
    return frozenset((*rests, *(page.links[url] for url in links))) if is_once else None


def _without_ids(block: str) -> str:
    return " ".join(word for word in block.split() if not _may_be_id(word))


def _may_be_id(word: str) -> bool:
    return has_id(word) or _HEX.fullmatch(word) is not None
