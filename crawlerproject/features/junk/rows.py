"""A list may show a known row in another layout: with other columns, or with links in other cells."""

from collections.abc import Sequence, Set

from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk.address import words_of

_REMEMBERED_WORDS = 20_000
# A word that has stood beside more than this is common, and tells no row from another.
_MOST_WORDS_OF_A_ROW = 48
_MOST_LINKS_BESIDE = 3


class Rows:
    """Knows a row by a rare word, such as its id, and by all the words that have stood in a row with that."""

    def __init__(self) -> None:
        self._beside: Recent[tuple[str, str], frozenset[str]] = Recent(_REMEMBERED_WORDS)

    def add(self, host: str, row: frozenset[str]) -> None:
        if not 1 < len(row) <= _MOST_WORDS_OF_A_ROW:
            return
        for word in row:
            if (known := self._beside.get((host, word))) is None:
                self._beside[host, word] = row
            else:
                is_rare = known and len(joined := known | row) <= _MOST_WORDS_OF_A_ROW
                self._beside[host, word] = joined if is_rare else frozenset()

    def share(self, host: str, words: Sequence[str]) -> float:
        """How much of a known row these words are, or 0. Numbers alone may be of any row."""
        row = set(words)
        if len(row) < 2 or all(word[0].isdigit() for word in row):
            return 0
        rows = (self._beside.get((host, word), ()) for word in row)
        return max((len(row) / len(known) for known in rows if row.issubset(known)), default=0)


def row_at(blocks: Sequence[str], at: int, labels: Set[str]) -> frozenset[str]:
    """The words of a block, and of the links on both sides of it, since a link cuts a row into blocks."""
    first = last = at
    while first > max(at - _MOST_LINKS_BESIDE, 0) and blocks[first - 1] in labels:
        first -= 1
    while last < min(at + _MOST_LINKS_BESIDE, len(blocks) - 1) and blocks[last + 1] in labels:
        last += 1
    return frozenset(words_of(" ".join(blocks[first : last + 1])))
