"""Which of a page's controls to click next."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from crawlerproject.features.rendering.browser.view import Control, Sight

# How many clicks in a row may bring nothing: on controls with one label, and on those of one kind.
_TRIES_PER_NAME, _TRIES_PER_KIND = 3, 6
_REPEATS_IN_VAIN = 2
# How many clicks in a row may only show what was hidden: on tabs and folds that say so, and on others.
_MOST_DECLARED_REVEALS, _MOST_REVEALS = 12, 4
_LONGEST_COUNT, _LEAST_WEIGHT_OF_TAB = 20, 100
# A page is crowded once this many labels have brought nothing. Each must then earn its clicks.
_CROWD, _CLICKS_PER_FIND = 25, 2
# A dull click changes the page and brings no content. A pager may lead through pages that were seen
# already, but a counter goes on for ever.
_MOST_DULL_CLICKS = 12
_NUMBERS = re.compile(r"\d+")

Name = tuple[str, str]
_Identity = tuple[str, str, str, int]


class Effect(IntEnum):
    """What a click did."""

    NOTHING = 0
    KNOWN_STATE = 1  # the page shows something else, but nothing new
    REVEALED = 2  # what was hidden
    DESTINATION = 3  # it leads to a page that nothing linked to
    NUMBERS = 4  # a short text has got another number, as a counter or a calendar does
    CONTENT = 5


def effect_of(sight: Sight, state_before: float, *, has_destination: bool) -> Effect:
    """A click that leads to another URL is worth repeating only for content, since the crawl goes there."""
    is_count = _is_count(sight)
    if sight.items and not (is_count and sight.wants_to_leave):
        return Effect.NUMBERS if is_count else Effect.CONTENT
    if has_destination:
        return Effect.DESTINATION
    if sight.revealed:
        return Effect.REVEALED
    is_another_state = sight.state != state_before and not sight.wants_to_leave
    return Effect.KNOWN_STATE if is_another_state else Effect.NOTHING


def _is_count(sight: Sight) -> bool:
    return not sight.unlike and sight.items <= 2 and len(sight.sample) <= _LONGEST_COUNT


def in_crowd(sight: Sight, *, has_destination: bool, has_failed: bool = False) -> Sight:
    """What counts in an application, whose switches can show the same things in ever new ways.

    If all the click's requests have failed, what it shows is the error.
    """
    is_void = has_failed or (sight.wants_to_leave and not has_destination)
    if sight.items and (is_void or not sight.weight or _is_count(sight)):
        return sight._replace(items=0, unlike=0, sample="", weight=0, revealed=not is_void)
    return sight


def name_of(control: Control) -> Name:
    return control.kind, _NUMBERS.sub("#", control.label)


class _Repeat(NamedTuple):
    control: Control
    states: frozenset[float] = frozenset()  # that its clicks have led to


class ClickPlan:
    """First what adds to the page, then again what has brought more, and last the tabs and pagers.

    A page may draw its controls anew after each click, so one is known by its kind, label and place.
    """

    def __init__(self, *, is_crowded: bool = False) -> None:
        self.is_crowded = is_crowded
        self._present: dict[_Identity, Control] = {}
        self._identities: dict[int, _Identity] = {}
        self._age: dict[_Identity, int] = {}  # the listing in which each was first
        self._listings = 0
        self._done: set[_Identity] = set()
        self._useful: set[str] = set()  # the kinds that have brought text
        self._vain: Counter[Name | str] = Counter()  # clicks that brought nothing, other than repeats
        self._finds: Counter[Name | str] = Counter()  # those that brought text or led somewhere
        self._reveals: Counter[str] = Counter()  # in a row, by kind
        self._misses: Counter[Name | str] = Counter()
        self._dull: Counter[int] = Counter()  # by element, its dull clicks in a row
        self._vain_repeats: Counter[Name | str] = Counter()
        self._repeats: list[tuple[_Identity, _Repeat]] = []
        self._repeating: _Repeat | None = None
        self._has_switched = False  # the last click was in a bar, and only showed what was hidden

    def see(self, controls: Sequence[Control]) -> None:
        """Those that the page shows now, in its order."""
        alike: Counter[tuple[str, str, str]] = Counter()
        clicked = {number for number, one in self._identities.items() if one in self._done}
        before, self._present, self._listings = self._identities, {}, self._listings + 1
        self._identities = {}
        for control in controls:
            alike[control[1:4]] += 1
            identity = self._identities[control.id] = (*control[1:4], alike[control[1:4]])
            self._present[identity] = control
            self._age.setdefault(identity, self._listings)
            # It was clicked, and now says "less" for "more", or its row has grown.
            if control.id in clicked and not control.bar and _is_same_row(before[control.id], identity):
                self._done.add(identity)
            elif self._has_switched and control.id not in before:
                self._done.discard(identity)  # it only looks like one that was clicked before
        self._has_switched = False

    def next_addition(self) -> Control | None:
        """The newest first, since the next click may take it away."""
        self._repeating = None
        untried = (one for one, control in self._present.items() if not control.bar and self._is_open(one))
        identity = max(untried, key=self._age.__getitem__, default=None)
        return identity and self._present[identity]

    def next_change(self) -> Control | None:
        """Of the bars the last comes first: a pager lies within its tab."""
        self._repeating = None
        while self._repeats:
            identity, repeat = self._repeats.pop()
            control = self._present.get(identity) or self._find(repeat.control)
            if control and not self._repeats_in_vain(control) and not self._is_dull(control):
                self._repeating = repeat
                self._dull[control.id] = self._dull[repeat.control.id]  # it may have been drawn anew
                return control
        untried = [control for one, control in self._present.items() if control.bar and self._is_open(one)]
        if not untried:
            return None
        bar = [control for control in self._present.values() if control.bar == untried[-1].bar]
        return next(control for control in (*_after_numbers(bar), *bar) if control in untried)

    def _repeats_in_vain(self, control: Control) -> bool:
        return max(self._vain_repeats[name_of(control)], self._vain_repeats[control.kind]) >= _REPEATS_IN_VAIN

    def _find(self, control: Control) -> Control | None:
        """A control whose label or surroundings have changed. In a pager, an element gets another number."""
        alike = [one for one in self._present.values() if one[1:3] == control[1:3]]
        identity = None if control.bar else self._identities.get(control.id)
        return self._present[identity] if identity else alike[0] if len(alike) == 1 else None

    @property
    def is_repeating(self) -> bool:
        """Whether the control that was chosen last has been clicked before."""
        return self._repeating is not None

    def skip(self, control: Control) -> None:
        self._done.add(self._identities[control.id])

    def record(self, control: Control, effect: Effect, state: float, *, weight: int = 0) -> None:
        """Call it before `see` is told of the page after the click. `weight` is that of its `Sight`."""
        identity, name, repeat = self._identities[control.id], name_of(control), self._repeating
        self._done.add(identity)
        if effect >= Effect.DESTINATION:
            self._finds.update([name, control.kind])
        elif repeat is None:
            self._vain.update([name] if control.bar else [name, control.kind])
            self.is_crowded |= sum(isinstance(key, tuple) for key in self._vain) >= _CROWD
        dull = self._dull[control.id]
        self._dull[control.id] = dull + 1 if effect in (Effect.KNOWN_STATE, Effect.NUMBERS) else 0
        # What is only hidden is saved anyway. A few such clicks tell whether the kind loads something.
        if effect != Effect.KNOWN_STATE or control.is_declared:
            self._reveals[control.kind] = self._reveals[control.kind] + 1 if effect == Effect.REVEALED else 0
        if effect >= Effect.REVEALED:
            self._misses[name] = self._misses[control.kind] = 0
            self._useful |= {control.kind} if effect >= Effect.NUMBERS else set()
        elif repeat is None:
            self._misses.update([name, control.kind])
        if effect >= Effect.REVEALED and control.bar and repeat is None:
            # Each mix of an application's switches shows something else, and none of them is a tab.
            has_text = weight >= _LEAST_WEIGHT_OF_TAB if self.is_crowded else effect >= Effect.NUMBERS
            self._has_switched = not (has_text or control.is_declared)
            self._open_what_follows(control, only_useful=self._has_switched)
        if repeat is not None and effect < Effect.NUMBERS and not dull:
            # A page number stays on its page, and a fold closes again.
            self._vain_repeats[name if control.bar else control.kind] += 1
        elif repeat is not None and effect == Effect.CONTENT:
            self._vain_repeats[name] = self._vain_repeats[control.kind] = 0
        if effect and self._repeats:
            # It has moved the page, so the waiting control may pass through its own states once more.
            self._repeats[-1] = self._repeats[-1][0], self._repeats[-1][1]._replace(states=frozenset())
        self._plan_repeat(identity, repeat or _Repeat(control), effect, state)

    def _plan_repeat(self, identity: _Identity, repeat: _Repeat, effect: Effect, state: float) -> None:
        control = self._present[identity]
        goes_on = effect >= Effect.NUMBERS or (
            effect == Effect.KNOWN_STATE and bool(control.bar or self._repeating)
        )
        is_spent = state in repeat.states or self._is_dull(control)
        if goes_on and not is_spent and not control.is_declared:
            self._repeats.append((identity, _Repeat(control, repeat.states | {state})))

    def _is_dull(self, control: Control) -> bool:
        return self._dull[control.id] >= _MOST_DULL_CLICKS

    def _is_open(self, identity: _Identity) -> bool:
        control = self._present[identity]
        # With a counter in its row, one element has ever new identities.
        if identity in self._done or self._is_dull(control) or self._is_given_up(control):
            return False
        most_reveals = _MOST_DECLARED_REVEALS if control.is_declared or control.bar else _MOST_REVEALS
        return self._reveals[control.kind] < most_reveals and (
            self._misses[name_of(control)] < _TRIES_PER_NAME and self._misses[control.kind] < _TRIES_PER_KIND
        )

    def _is_given_up(self, control: Control) -> bool:
        """Whatever else was clicked in between. In an application, most clicks change the page somehow."""
        # The cells of a table each have a label of their own.
        is_kind_spent = not control.bar and self._unearned(control.kind) >= _TRIES_PER_KIND
        return self.is_crowded and (is_kind_spent or self._unearned(name_of(control)) > 0)

    def _unearned(self, key: Name | str) -> int:
        return self._vain[key] - _CLICKS_PER_FIND * self._finds[key]

    def _open_what_follows(self, chosen: Control, *, only_useful: bool) -> None:
        """Another tab has a pager or folds of its own, which look like those of the last one."""
        controls = list(self._present.values())
        later = [one for one in controls[controls.index(chosen) :] if one.bar or one.kind in self._useful]
        if only_useful:
            later = [one for one in later if self._finds[name_of(one)] and not self.is_crowded]
        kinds = {one.kind for one in later if one.bar != chosen.bar} - {chosen.kind}
        self._done = {identity for identity in self._done if identity[0] not in kinds}
        for one in later:
            if one.kind in kinds:
                del self._dull[one.id]
        for key in list(self._misses):
            if (key if isinstance(key, str) else key[0]) in kinds:
                del self._misses[key]


def _after_numbers(bar: Sequence[Control]) -> Sequence[Control]:
    """A pager's "next". Visitors take that way, and a replay may need its requests in their order."""
    numbered = [index for index, control in enumerate(bar) if control.label.isdecimal()]
    return bar[numbered[-1] + 1 :][:1] if len(numbered) > 1 else []


def _is_same_row(before: _Identity, now: _Identity) -> bool:
    """A virtual list puts another row into the same element."""
    place, later = (one[2].replace(one[1], "") for one in (before, now))
    return bool(place) and (later == place or (later.startswith(place) and not later[len(place)].isdigit()))
