"""Tell a list's count of results from a number that each mix of filters has for itself, such as a price.

Both are a short line with a small number. But a filter narrows a list, and so does not raise its count.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk.address import Address, Place

Formula = frozenset[str]
_Numbers = tuple[int, ...]

# A few filters do widen a list, as state=all does.
_LEAST_FILTERS = 4
_MOST_LINES, _MOST_MOVES = 10, 200
_NUMBER = re.compile(r"(?<!\d)\d{1,9}(?!\d)")


@dataclass
class _Moves:
    """What the terms that URLs have added did to the numbers of one formula."""

    seen: set[tuple[Place, bool]] = field(default_factory=set)  # each with whether they rose
    unlike_a_count: set[Place] = field(default_factory=set)

    def add(self, term: Place, others: frozenset[Place], *, has_risen: bool) -> None:
        """A second colour, a page's number or a part of a path may raise a count, but then it always does."""
        name, value = term
        may_widen = not name or name in dict(others)
        narrows = not (may_widen or value.isdecimal())
        if has_risen if narrows else (term, not has_risen) in self.seen:
            self.unlike_a_count.add(term)
        if may_widen and len(self.seen) < _MOST_MOVES:
            self.seen.add((term, has_risen))


class Counts:
    """A line is its words without those from the URL, and its formula is those without the numbers."""

    def __init__(self) -> None:
        self._lines: Recent[frozenset[Place], dict[Formula, _Numbers]] = Recent(2000)  # by a URL's terms
        self._moves: Recent[Hashable, _Moves] = Recent(200)  # by family and formula

    def note(self, address: Address, lines: Iterable[Sequence[str]], blocks: Sequence[str]) -> None:
        """For the short lines of a page that no other has had. Several of one formula are rows."""
        numbered = [(formula_of(line), numbers) for line in lines if (numbers := _numbers(line))]
        formulas = Counter(formula for formula, _ in numbered)
        ours = {formula: numbers for formula, numbers in numbered if formula and formulas[formula] == 1}
        if not 0 < len(ours) <= _MOST_LINES:
            return
        terms = frozenset(term for _, term in address.terms())
        self._lines[terms] = ours
        changes = [
            (term, formula, before)
            for term in terms
            for formula, before in (self._lines.get(terms - {term}) or {}).items()
            if ours.get(formula, before) != before
        ]
        shown = Counter(map(int, _NUMBER.findall("\n".join(blocks)) if changes else ()))
        for term, formula, before in changes:
            if not _follows(ours[formula], len(terms), shown):
                moves = self._moves.setdefault((address.family, formula), _Moves())
                if len(moves.unlike_a_count) < _LEAST_FILTERS:
                    moves.add(term, terms - {term}, has_risen=ours[formula] > before)

    def is_own_number(self, address: Address, line: Sequence[str]) -> bool:
        moves = self._moves.get((address.family, formula_of(line)))
        return moves is not None and len(moves.unlike_a_count) >= _LEAST_FILTERS


def _follows(numbers: _Numbers, terms: int, shown: Counter[int]) -> bool:
    """Whether they may count the filters, or repeat a row's, as the lowest price does."""
    return all(number <= terms or shown[number] > numbers.count(number) for number in numbers)


def formula_of(line: Sequence[str]) -> Formula:
    """Equal for a sentence with other counts, or with more filters joined by the same word."""
    return frozenset(word for word in line if not word[0].isdigit())


def _numbers(line: Sequence[str]) -> _Numbers:
    return tuple(int(word) for word in line if _NUMBER.fullmatch(word))
