"""Which controls bring nothing on the pages of a site, so that later pages need not wait for them."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.rendering.browser.messages import PageRequest
from crawlerproject.features.rendering.browser.view import Control, Sight
from crawlerproject.features.rendering.exploring.plan import Effect, Name, effect_of, name_of
from crawlerproject.features.rendering.gains import without_cache_buster

# On how many pages in a row a control must bring nothing new: one in a menu, and any other.
# For one in a menu that brought nothing at all, one page is enough.
_PAGES_IN_CHROME, _PAGES = 2, 4
# A kind with more labels than this is the rows of a list, which count as one control.
_MOST_LABELS = 6
_MOST_FINDS = 200
_LONGEST_NOTICE = 30
_ROW = re.compile(r" (?:li|tr)[. ]")


class Brought(NamedTuple):
    """What came of one click."""

    finds: frozenset[int] = frozenset()  # digests of what it showed, where it led and what it asked for
    is_content: bool = False  # more than a notice such as "Copied", or data that may be more elsewhere


def brought_by(
    control: Control,
    sight: Sight,
    destinations: Sequence[str],
    requests: Sequence[PageRequest],
    refused: Set[str],
) -> Brought:
    """What a click asks for on its way to another page is that page's data."""
    asked = () if sight.wants_to_leave or control.is_chrome else requests
    finds = {*map(hash, destinations)}
    for one in asked:
        if one.url not in refused and not _is_for_own_path(one):
            finds.add(hash((without_cache_buster(one.url), one.body)))
    if effect_of(sight, sight.state, has_destination=False) >= Effect.NUMBERS:
        finds.add(hash(sight.digest))
    is_long = len(" ".join([sight.sample, *destinations])) >= _LONGEST_NOTICE
    is_live = bool(asked) or (control.is_declared and bool(sight.revealed))
    return Brought(frozenset(finds), is_long or is_live)


def _is_for_own_path(request: PageRequest) -> bool:
    """A switch may have the page's list sent again, in another form."""
    return (
        request.method == "GET"
        and request.url.partition("?")[0] == (request.header("referer") or "").partition("?")[0]
    )


@dataclass
class _Record:
    idle: int = 0  # pages in a row on which it found only what it had found on others
    gains: int = 0  # the other pages, less those on which it only repeated itself
    skipped: int = 0
    has_content: bool = False
    is_in_crowd: bool = False  # it was on a page with many controls that brought nothing
    finds: Recent[int, None] = field(default_factory=lambda: Recent(_MOST_FINDS))


class ControlMemory:
    """For the pages that run the same scripts. A control that is given up is still tried now and then.

    What is known of the site's menus is shared with `other`, the memory for other scripts of the host.
    """

    def __init__(self, other: "ControlMemory | None" = None) -> None:
        self._records: Recent[Name, _Record] = Recent(1000)
        self._menus: Recent[Name, _Record] = other._menus if other else Recent(1000)
        self._kinds: Recent[str, None] = Recent(1000)

    def page(self) -> "PageMemory":
        return PageMemory(self._records, self._menus, self._kinds)


@dataclass
class PageMemory:
    """What one page takes from the memory, and adds to it."""

    _records: Recent[Name, _Record]
    _menus: Recent[Name, _Record]
    _kinds: Recent[str, None]  # that earlier pages had
    _lists: set[str] = field(default_factory=set)
    _is_idle: dict[Name, bool] = field(default_factory=dict)
    _finds: dict[Name, set[int]] = field(default_factory=dict)
    _in_chrome: set[Name] = field(default_factory=set)
    _openers: dict[Name, Name | None] = field(default_factory=dict)  # after whose click each first appeared
    _last_clicked: Name | None = None

    def see(self, controls: Sequence[Control]) -> None:
        labels = Counter(kind for kind, _ in set(map(name_of, controls)))
        self._lists |= {kind for kind, count in labels.items() if count > _MOST_LABELS or _ROW.search(kind)}
        for name in set(map(self._name, controls)) - self._openers.keys():
            self._openers[name] = self._last_clicked

    def is_crowded(self, controls: Sequence[Control]) -> bool:
        """Whether most of these were on a crowded page. The site's menus are on all pages."""
        records = [
            self._records.get(name) for name in {self._name(one) for one in controls if not one.is_chrome}
        ]
        return 2 * sum(bool(record and record.is_in_crowd) for record in records) > len(records)

    def is_idle(self, control: Control) -> bool:
        name = self._name(control)
        record = self._record(name)
        if name not in self._is_idle:
            is_idle = record.idle >= self._patience(record, is_chrome=control.is_chrome)
            record.skipped += is_idle
            self._is_idle[name] = is_idle and not (record.skipped >= 8 and record.skipped.bit_count() == 1)
        # One click is enough to confirm what the page before has shown.
        is_confirmed = record.idle > 0 and self._finds.get(name) == set() and not record.has_content
        return self._is_idle[name] or is_confirmed

    def _patience(self, record: _Record, *, is_chrome: bool) -> float:
        """In a crowd each control must earn its clicks. Elsewhere a text may well stand on every page."""
        usual = _PAGES if not is_chrome else _PAGES_IN_CHROME if record.finds else 1
        most = float("inf") if record.has_content else usual
        return min(most, record.gains + 1) if record.is_in_crowd else most

    def record(self, control: Control, brought: Brought) -> None:
        name = self._last_clicked = self._name(control)
        self._record(name).has_content |= brought.is_content and not control.is_chrome
        self._finds.setdefault(name, set()).update(brought.finds)

    def start_again(self) -> None:
        """In the new load, only the clicks that brought something or showed a control are repeated."""
        openers, self._last_clicked = set(self._openers.values()), None
        self._is_idle |= {
            name: True for name, finds in self._finds.items() if not finds and name not in openers
        }

    def close(self, *, is_crowded: bool = False) -> None:
        """A control gains by what it has found on no other page, or by showing a control that did."""
        gaining: set[Name] = set()
        for name, finds in self._finds.items():
            known = self._record(name).finds
            credited = name if any(one not in known for one in finds) else None
            while credited is not None and credited not in gaining:
                gaining.add(credited)
                credited = self._openers.get(credited)
            for one in finds:
                known[one] = None
        for name, finds in self._finds.items():
            record = self._record(name)
            self._kinds[name[0]] = None
            record.is_in_crowd |= is_crowded
            record.idle = 0 if name in gaining else record.idle + 1
            record.gains = record.gains + 1 if name in gaining else max(record.gains - bool(finds), 0)

    def _record(self, name: Name) -> _Record:
        return (self._menus if name in self._in_chrome else self._records).setdefault(name, _Record())

    def _name(self, control: Control) -> Name:
        """A long bar's tools have the same labels on every page. Its other labels are those of a list."""
        name = name_of(control)
        is_tool = control.bar and (
            control.kind not in self._kinds or name in self._records or name in self._menus
        )
        if control.kind in self._lists and not is_tool:
            name = control.kind, ""
        if control.is_chrome:
            self._in_chrome.add(name)
        return name
