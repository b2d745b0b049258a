"""What differs when one URL is fetched twice, such as a clock, a counter or a token. No pattern is known."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from difflib import SequenceMatcher
from itertools import chain
from typing import NamedTuple

from crawlerproject.core.model.page import Inlay
from crawlerproject.core.policy.shared_notes import Record
from crawlerproject.features.junk import marks
from crawlerproject.features.junk.address import address_of, mask_numbers, words_of
from crawlerproject.features.junk.page import Page

_ANY = -1
_MOST_SLOTS = 200
_MOST_BLOCKS = 3000
# More than this is a page that has changed, and no ornament.
_MOST_CHANGED_BLOCKS = 30
# A number that changes beside the same word in so many rows of a page does so in every row.
_LEAST_ROWS = 5


class _Slot(NamedTuple):
    """A block that changes. It is known by its form, and by a neighbour or its place in the page.

    Texts are kept as digests, since slots are stored and a page may print a secret.
    """

    words: tuple[int, ...]  # _ANY where they change; empty if all of it does
    before: int
    after: int
    from_start: int
    from_end: int
    # One with no steady word may be real text in another template. It holds in the family where it was
    # measured, until a second one has shown it too.
    family: int = _ANY

    @property
    def has_form(self) -> bool:
        return any(word != _ANY for word in self.words)

    def stands_at(self, blocks: Sequence[str], at: int, neighbours: tuple[int, int]) -> bool:
        """Whether a block of the same form is this one."""
        is_beside = neighbours[0] == self.before or neighbours[1] == self.after
        is_in_place = at == self.from_start or len(blocks) - at == self.from_end
        if not self.words:
            # Real text may share one neighbour with it.
            return (is_beside and is_in_place) or neighbours == (self.before, self.after)
        # "12 visitors" may be a counter in one place, and a fact in another.
        return is_beside or is_in_place or len(self.words) - self.words.count(_ANY) > 2


class Volatility:
    """The volatile parts of one host's pages."""

    def __init__(self) -> None:
        self.places: set[str] = set()  # in the URLs of links and embedded files, and in the markup
        self.partners: set[str] = set()  # those that change together, as a session and a checksum do
        self._slots: set[_Slot] = set()
        self._counters: set[tuple[int, int, int]] = set()  # as `_counters_at` gives them
        self._record: Record = {}

    def learn(self, earlier: Page, later: Page) -> bool:
        """From two responses for one URL. Returns whether it showed anything volatile that was not known."""
        known = len(self._slots), len(self._counters), len(self.places)
        self.partners |= _changed_partners(earlier.links, later.links)
        self.places |= self.partners | _changed_places([*earlier.links], [*later.links])
        self.places |= _changed_places(earlier.embeds, later.embeds)
        self.places |= marks.changed_parts(earlier, later)
        is_small = max(len(earlier.blocks), len(later.blocks)) < _MOST_BLOCKS
        if is_small and len(self._slots) + len(self._counters) < _MOST_SLOTS:
            slots = list(_changed_slots(earlier.blocks, later.blocks))
            counters = [_counters_in(later.blocks[slot.from_start], slot) for slot in slots]
            counts = Counter(chain.from_iterable(counters))
            self._counters.update(one for one, count in counts.items() if count >= _LEAST_ROWS)
            rest = [slot for slot, own in zip(slots, counters, strict=True) if self._counters.isdisjoint(own)]
            if len(rest) <= _MOST_CHANGED_BLOCKS:
                self._slots.update([self._with_its_reach(slot, later) for slot in rest])
        return (len(self._slots), len(self._counters), len(self.places)) != known

    def _with_its_reach(self, slot: _Slot, page: Page) -> _Slot:
        family, neighbours = _family_of(page), (slot.before, slot.after)
        is_everywhere = slot.has_form or any(
            other.family != family
            and other.words == slot.words
            and other.stands_at(page.blocks, slot.from_start, neighbours)
            for other in self._slots
        )
        return slot if is_everywhere else slot._replace(family=family)

    def may_reach(self, page: Page) -> bool:
        """Whether the page has a block in the place of one that only another family has shown to change."""
        blocks, reached = page.blocks[:_MOST_BLOCKS], (_ANY, _family_of(page))
        others = [slot for slot in self._slots if slot.family not in reached]
        return any(
            len(slot.words) in (0, len(block.split()))
            and slot.stands_at(blocks, at, _neighbours(blocks, at))
            and self.steady(page, at) == block
            for slot in others
            for at, block in enumerate(blocks)
        )

    def to_record(self) -> Record:
        return {
            "places": sorted(self.places),
            "partners": sorted(self.partners),
            "slots": sorted(self._slots),
            "counters": sorted(self._counters),
        }

    def add_record(self, record: Record) -> None:
        """What another worker or an earlier run has measured."""
        if record is not self._record:
            self._record = record
            self.places.update(record.get("places", ()))
            self.partners.update(record.get("partners", ()))
            self._counters.update(map(tuple, record.get("counters", ())))
            self._slots.update(_Slot(tuple(words), *rest) for words, *rest in record.get("slots", ()))

    def steady_inlays(self, page: Page, echo: Set[str]) -> list[Inlay]:
        """Without those that change by themselves, and the fields that only repeat the `echo`."""
        steady = (inlay for inlay in page.inlays if marks.place_of(inlay) not in self.places)
        return [inlay for inlay in steady if inlay.size or not set(words_of(inlay.value)) <= echo]

    def steady(self, page: Page, at: int) -> str:
        """One of a page's blocks without its volatile words."""
        blocks = page.blocks
        if not (self._slots or self._counters):
            return blocks[at]
        words, neighbours = blocks[at].split(), _neighbours(blocks, at)
        masked, volatile = list(map(_form, words)), set[int]()
        if self._counters:
            volatile.update(one for one in range(len(words)) if self._counters & _counters_at(words, one))
        for slot in self._slots:
            is_alike = not slot.words or (
                len(slot.words) == len(words)
                and all(ours in (_ANY, theirs) for ours, theirs in zip(slot.words, masked, strict=True))
            )
            if (
                is_alike
                and slot.stands_at(blocks, at, neighbours)
                and (slot.has_form or slot.family in _reach_of(page))
            ):
                if not slot.words:
                    return ""
                volatile.update(place for place, word in enumerate(slot.words) if word == _ANY)
        return " ".join(word for place, word in enumerate(words) if place not in volatile)


def _family_of(page: Page) -> int:
    return _form(address_of(page.url).family + " data" * page.is_data)


def _reach_of(page: Page) -> tuple[int, ...]:
    """The `family` of the formless slots that hold in it. A file's last line is no footer of the site's."""
    return (_family_of(page),) if page.is_data else (_ANY, _family_of(page))


def _form(text: str) -> int:
    return zlib.crc32(mask_numbers(text).encode(errors="replace"))


def _counters_at(words: Sequence[str], at: int) -> set[tuple[int, int, int]]:
    """A number's form, with the side and the form of each word beside it."""
    if not any(map(str.isdigit, words[at])):
        return set()
    sides = (side for side in (-1, 1) if 0 <= at + side < len(words))
    return {
        (_form(words[at]), side, _form(words[at + side]))
        for side in sides
        if any(map(str.isalpha, words[at + side]))
    }


def _counters_in(block: str, slot: _Slot) -> set[tuple[int, int, int]]:
    """Empty unless just one word of the block has changed."""
    return _counters_at(block.split(), slot.words.index(_ANY)) if slot.words.count(_ANY) == 1 else set()


def _neighbours(blocks: Sequence[str], at: int) -> tuple[int, int]:
    before, after = (blocks[near] if 0 <= near < len(blocks) else "" for near in (at - 1, at + 1))
    return _form(before), _form(after)


def _changed_slots(earlier: Sequence[str], later: Sequence[str]) -> Iterator[_Slot]:
    moved = set(earlier)
    for change, start, end, first, last in SequenceMatcher(None, earlier, later, False).get_opcodes():
        for at in range(first, last) if change == "replace" else ():
            if later[at] in moved:
                continue
            new = later[at].split()
            old = earlier[start + at - first].split() if end - start == last - first else []
            same = [a == b for a, b in zip(old, new, strict=True)] if len(old) == len(new) else [False]
            if len(same) == len(new) and (
                2 * sum(same) >= len(same)
                or mask_numbers(str(old)) == mask_numbers(str(new))
                or len(new) <= 2
            ):
                words = tuple(_form(word) if kept else _ANY for word, kept in zip(new, same, strict=True))
                yield _Slot(words, *_neighbours(later, at), at, len(later) - at)
            else:
                yield _Slot((), *_neighbours(later, at), at, len(later) - at)


def _changed_partners(earlier: Mapping[str, str], later: Mapping[str, str]) -> set[str]:
    """Parameters that have changed together in most links. Random picks would have other texts too."""
    groups = Counter[frozenset[str]]()
    for (old, old_text), (new, new_text) in zip(earlier.items(), later.items(), strict=False):
        before, after = address_of(old), address_of(new)
        changed = frozenset(name for name, _ in set(after.pairs) - set(before.pairs))
        if len(changed) > 1 and before.segments == after.segments and old_text == new_text:
            groups[changed] += 1
    return {name for names, count in groups.items() if count > max(len(later) / 2, 1) for name in names}


def _changed_places(earlier: Sequence[str], later: Sequence[str]) -> set[str]:
    """The places in which URLs have changed, and in which none of their kind has stayed the same."""
    gone, come = set(earlier) - set(later), set(later) - set(earlier)
    rests: defaultdict[str, set[object]] = defaultdict(set)
    for address in map(address_of, gone):
        for name, _ in address.places:
            rests[name].add(address.without(name))
    changed = {
        name
        for address in map(address_of, come)
        for name, _ in address.places
        if address.without(name) in rests[name]
    }
    kept = {name for url in set(earlier) & set(later) for name, _ in address_of(url).pairs}
    # A link to a random article changes in its last segment, which a session never does.
    last = {f"/{len(address_of(url).segments) - 1}" for url in come if not address_of(url).pairs}
    return {name for name in changed - kept if name not in last or len(come) > len(later) // 2}
