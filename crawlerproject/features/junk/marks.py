"""What the markup of a step in a series has besides its text, to be compared with that of an empty step."""

import re
from collections.abc import Set
from typing import NamedTuple

from crawlerproject.core.model.page import Inlay
from crawlerproject.features.junk.page import Page

# The parts of the markup. Those that were seen to change by themselves are among the volatile places.
CODE, LABELS = "<code>", "<labels>"
# With a digit or at this length, it is a number, a date or an id.
_WORD = re.compile(r"(?<![\w+/-])[^\W\d][^\W\d]{0,19}(?:-[^\W\d]{1,20}){0,5}(?![\w+/-])")
_NUMBER = re.compile(r"\d+")
# A script's nonce may look like a word, and a flag may say that the day is past.
_LEAST_WORDS_OF_DATA = 3


class Mark(NamedTuple):
    """A word in one part of the markup, or the order of magnitude of that part's size."""

    part: str
    value: str | int


def place_of(inlay: Inlay) -> str:
    return f"<{inlay.place}>"


def marks_of(page: Page, volatile: Set[str], *, with_inlays: bool = True) -> set[Mark]:
    marks = {Mark(LABELS, word) for word in _WORD.findall(page.labels)}
    marks |= {Mark(CODE, word) for word in _WORD.findall(page.code)}
    marks.add(Mark(CODE, len(_NUMBER.findall(page.code)).bit_length()))
    for inlay in page.inlays if with_inlays else ():
        values: list[str | int] = [] if inlay.size else _WORD.findall(inlay.value)
        marks.update(Mark(place_of(inlay), value) for value in [inlay.size.bit_length(), *values])
    return {mark for mark in marks if mark.part not in volatile}


def telling_parts(marks: Set[Mark]) -> set[str]:
    """The parts in which these marks, which another page lacks, are more than noise."""
    words = [mark for mark in marks if mark.part == CODE and isinstance(mark.value, str)]
    return {mark.part for mark in marks if mark not in words or len(words) >= _LEAST_WORDS_OF_DATA}


def pattern_of_labels(page: Page) -> int:
    """Equal for two days that are marked alike, such as two that are past."""
    return hash(tuple(_WORD.findall(page.labels)))


def changed_parts(earlier: Page, later: Page) -> set[str]:
    """From two responses for one URL."""
    marks = [marks_of(page, frozenset(), with_inlays=False) for page in (earlier, later)]
    return telling_parts(marks[0] ^ marks[1]) | set(map(place_of, set(earlier.inlays) ^ set(later.inlays)))
