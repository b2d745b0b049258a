"""A list may show a known row in another layout: with other columns, or with links in other cells."""

import re
from collections import Counter
from collections.abc import Callable, Sequence, Set
from itertools import chain

from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk.address import words_of
from crawlerproject.features.junk.page import Page

_REMEMBERED_WORDS = 20_000
_MOST_BLOCKS, _MOST_WORDS_OF_A_ROW = 2000, 48
_MOST_LINKS_BESIDE = 3
_NUMBERED = re.compile(r"([0-9]{1,4})[.)]? (\S+ \S+ .+)")
# Fewer rows, or rows of fewer words, may be alike by chance.
LEAST_ROWS_OF_A_VIEW, LEAST_WORDS_OF_A_ROW = 3, 5


class Rows:
    """Knows a row by a word such as its id, and by all the words that have stood in a row with that.

    Such a word was first seen in this row, and stands only once in a list.
    """

    def __init__(self) -> None:
        self._beside: Recent[tuple[str, str], frozenset[str]] = Recent(_REMEMBERED_WORDS)

    def add(self, host: str, page: Page, has: Callable[[str], bool]) -> None:
        """Learn the rows of a list. `has` tells whether the host has shown a block or a word before."""
        blocks, labels = page.blocks[:_MOST_BLOCKS], set(page.links.values())
        fresh = [at for at, block in enumerate(blocks) if block not in labels and not has(block)]
        if len(fresh) < LEAST_ROWS_OF_A_VIEW:
            return
        words = [set(words_of(block)) for block in blocks]
        counts = Counter(chain.from_iterable(words))
        for at in fresh:
            row = frozenset().union(*words[_row_around(blocks, at, labels)])
            for word in row:
                known = self._beside.get((host, word), frozenset())
                if (
                    counts[word] == 1
                    and (known or not has(word))
                    and len(known | row) <= _MOST_WORDS_OF_A_ROW
                ):
                    self._beside[host, word] = known | row if known else row
                elif known:
                    del self._beside[host, word]

    def share(self, host: str, words: Sequence[str]) -> float:
        """How much of a known row these words are, or 0. Numbers alone may be of any row."""
        row = set(words)
        if len(row) < 2 or all(word[0].isdigit() for word in row):
            return 0
        rows = (self._beside.get((host, word), ()) for word in row)
        return max((len(row) / len(known) for known in rows if row.issubset(known)), default=0)


def numbered_rows(blocks: Sequence[str]) -> dict[str, str]:
    """The rows that begin with their position in the list, each with what it says besides that."""
    rows = [found for block in blocks[:_MOST_BLOCKS] if (found := _NUMBERED.fullmatch(block))]
    numbers, texts = {int(row[1]) for row in rows}, Counter(row[2] for row in rows)
    counted = (
        row for row in rows if row[1] == "1" or not numbers.isdisjoint((int(row[1]) - 1, int(row[1]) + 1))
    )
    return {row[0]: row[2] for row in counted if texts[row[2]] == 1}


def _row_around(blocks: Sequence[str], at: int, labels: Set[str]) -> slice:
    """A block with the links on both sides of it, since a link cuts a row into blocks."""
    first = last = at
    while first > max(at - _MOST_LINKS_BESIDE, 0) and blocks[first - 1] in labels:
        first -= 1
    while last < min(at + _MOST_LINKS_BESIDE, len(blocks) - 1) and blocks[last + 1] in labels:
        last += 1
    return slice(first, last + 1)
