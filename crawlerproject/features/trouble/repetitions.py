"""The same page for several URLs is a real duplicate, or a wall that was up when each was requested.

Only another request tells them apart: one of those URLs brings another page, or one that worked brings this.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from crawlerproject.core.model.entry import Entry
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.page_words import names_in
from crawlerproject.features.trouble.blame import FIRST_STREAK
from crawlerproject.features.trouble.oddities import Oddity
from crawlerproject.features.trouble.response import SeenResponse

_REMEMBERED_HOSTS, _REMEMBERED_PAGES, _REMEMBERED_GROUPS = 50, 3000, 2000
_URLS_OF_A_GROUP, _WAITING_GROUPS, _WALLS_OF_A_HOST = 200, 20, 5
# Most groups are real duplicates. So a host's small groups get this many checks, and one for so many pages.
_FIRST_CHECKS, _PAGES_PER_CHECK, _LARGE_GROUP = 3, 50, 8
_CHECKS_PER_WALL = 3
# A wall that comes and goes would pass a check that met it again, so a check waits for this many other pages.
_QUIET_RESPONSES = 10


@dataclass(eq=False)
class Group:
    """The URLs of a host that were left with one and the same page or redirect."""

    signature: str | None
    outline: Hashable
    title: str | None
    size: int
    words: int
    is_redirect: bool
    entries: Recent[str, Entry] = field(default_factory=lambda: Recent(_URLS_OF_A_GROUP))  # by key
    names: frozenset[str] = frozenset()  # in its first URL
    count: int = 0  # without the URLs that only add to the first one's name
    # The counts at which one of its URLs is requested again, and at which a run of it gets a health check.
    next_check: int = 2
    next_health_check: int = 2
    oddity: Oddity | None = None  # of a URL whose check is already counted
    cleared: int = 0  # how often it came twice in a row from a host that worked

    def add(self, entry: Entry) -> None:
        names = frozenset(names_in(entry.url))
        if not self.count:
            self.names, self.count = names, 1
        elif entry.key not in self.entries and not (self.names and self.names <= names):
            self.count += 1
        self.entries[entry.key] = entry

    @property
    def is_usual(self) -> bool:
        return self.cleared >= FIRST_STREAK

    def may_include(self, seen: SeenResponse) -> bool:
        """Another redirect shows nothing, since a URL may lead to a random page."""
        if seen.redirect is not None or self.is_redirect:
            return seen.redirect is not None and self.is_redirect
        return seen.signature == self.signature or seen.is_much_like(self.title, self.size, self.words)


class Check(NamedTuple):
    """The URL of a group that is to be requested again."""

    group: Group
    entry: Entry
    oddity: Oddity | None


@dataclass
class _Host:
    latest: tuple[Entry, SeenResponse] | None = None  # it keeps its markup
    responses: int = 0
    checks: int = 0  # less those that its walls have earned
    # The groups that are due for a check, each with the count of responses when it last grew.
    due: Recent[Group, int] = field(default_factory=lambda: Recent(_WAITING_GROUPS))
    walls: Recent[str | None, Group] = field(default_factory=lambda: Recent(_WALLS_OF_A_HOST))


class Repetitions:
    """Remembers which accepted responses were the same, and says when a group is due for a check."""

    def __init__(self) -> None:
        self._hosts: Recent[str, _Host] = Recent(_REMEMBERED_HOSTS)
        self._firsts: Recent[Hashable, Entry] = Recent(_REMEMBERED_PAGES)  # by `_outline`
        self._groups: Recent[tuple[str, str | None], Group] = Recent(_REMEMBERED_GROUPS)

    def latest(self, name: str) -> SeenResponse | None:
        host = self._hosts.get(name)
        return host.latest[1] if host and host.latest else None

    def remember(
        self, entry: Entry, seen: SeenResponse, *, is_repetition: bool, oddity: Oddity | None = None
    ) -> bool:
        """Returns whether the response is the first like it."""
        host = self._host(entry.host)
        is_first = self._firsts.setdefault(_outline(entry.host, seen), entry).key == entry.key
        if is_repetition or not (is_first or (seen.is_brief and seen.is_blank and not seen.is_stand_in)):
            group = self.group_of(entry.host, seen)
            group.add(entry)
            group.cleared += is_repetition
            if oddity and not group.oddity:
                host.checks, group.oddity = host.checks + 1, oddity
            if is_repetition and group.count >= group.next_health_check:
                group.next_health_check = 2 * group.count
            if _is_due(host, group) and not seen.is_shell:
                host.due[group] = host.responses
        host.latest = entry, seen
        host.responses += 1
        return is_first and not is_repetition

    def group_of(self, name: str, seen: SeenResponse) -> Group:
        if (group := self._groups.get((name, seen.signature))) is None:
            group = Group(
                seen.signature,
                _outline(name, seen),
                seen.title,
                seen.size,
                seen.word_count,
                seen.redirect is not None,
            )
            if first := self._firsts.get(group.outline):
                group.entries[first.key] = first
                if seen.is_brief:  # a long page's outline may be another's too
                    group.add(first)
            if (latest := self._host(name).latest) and seen.is_same_as(latest[1]):
                group.add(latest[0])
        self._groups[name, seen.signature] = group
        return group

    def is_suspect(self, name: str, group: Group) -> bool:
        """Whether one more URL in a row is worth a health check."""
        count = group.count + 1
        return count >= group.next_health_check and _is_affordable(self._host(name), count)

    def can_afford_check(self, name: str, seen: SeenResponse) -> bool:
        """For an odd response. A known page has its group's checks, but a redirect is the URL's own."""
        is_known = seen.redirect is None and (name, seen.signature) in self._groups
        return not is_known and _is_affordable(self._host(name), 1)

    def has_had_wall(self, name: str) -> bool:
        return bool(self._host(name).walls)

    def unchecked(self) -> list[Entry]:
        """The odd URLs and their groups that still wait for a check."""
        groups = (group for host in self._hosts.values() for group in host.due if group.oddity)
        return [entry for group in groups for entry in group.entries.values()]

    def has_due(self) -> bool:
        return any(host.due for host in self._hosts.values())

    def take_due(self, name: str | None, may_repeat: Callable[[Entry], bool]) -> Check | None:
        """Of a quiet group of this host, or with None of any. Its next check is at twice its size."""
        hosts = [self._host(name)] if name else list(self._hosts.values())
        waiting = [(host, *one) for host in hosts for one in host.due.items()]
        for host, group, grew_at in waiting:
            if name and host.responses <= grew_at + _QUIET_RESPONSES:
                break
            if (entry := next(filter(may_repeat, reversed(group.entries.values())), None)) is None:
                continue
            del host.due[group]
            if _is_due(host, group):
                group.next_check = 2 * group.count
                oddity, group.oddity = group.oddity, None
                host.checks += oddity is None
                return Check(group, entry, oddity)
        return None

    def expose(self, name: str, group: Group) -> None:
        """It has turned out to be a wall."""
        host = self._host(name)
        host.checks -= _CHECKS_PER_WALL
        host.walls[group.signature] = group

    def acquit(self, name: str, signature: str | None) -> None:
        """It stays at URLs of a host that works, so it is no wall after all."""
        self._host(name).walls.pop(signature, None)

    def dissolve(self, name: str, group: Group) -> list[Entry]:
        """Returns its URLs, which the caller fetches again."""
        host = self._host(name)
        host.due.pop(group, None)
        if host.latest and host.latest[0].key in group.entries:
            host.latest = None
        self._groups.pop((name, group.signature), None)
        self._firsts.pop(group.outline, None)
        return list(group.entries.values())

    def is_exposed(self, name: str, seen: SeenResponse) -> bool:
        walls = self._hosts[name].walls.values() if name in self._hosts else ()
        return any(wall.may_include(seen) and wall.signature == seen.signature for wall in walls)

    def _host(self, name: str) -> _Host:
        host = self._hosts[name] = self._hosts.get(name) or _Host()
        return host


def _is_due(host: _Host, group: Group) -> bool:
    return group.oddity is not None or (group.count >= group.next_check and _is_affordable(host, group.count))


def _is_affordable(host: _Host, count: int) -> bool:
    return count >= _LARGE_GROUP or host.checks < _FIRST_CHECKS + host.responses // _PAGES_PER_CHECK


def _outline(host: str, seen: SeenResponse) -> Hashable:
    """Equal for the same page. A long page's signature is too costly to work out for each."""
    return host, seen.signature if seen.is_brief else (seen.title, seen.word_count)
