"""Expose a wall that comes and goes, and fetch again the URLs that were left with it."""

import asyncio
from dataclasses import dataclass

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Entry, Flag, State
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.feature import Refuse, Requeue, Verdict
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.trouble.health_check import HealthChecker
from crawlerproject.features.trouble.oddities import Oddities, Oddity
from crawlerproject.features.trouble.page_kinds import PageKinds
from crawlerproject.features.trouble.repetitions import Check, Group, Repetitions
from crawlerproject.features.trouble.response import SeenResponse
from crawlerproject.features.trouble.symptoms import Kind, Symptom

# At one URL of a host that works, but that is known to send a wall now and then.
_MOST_LOOKS = 3
# If a page is wrongly taken for a wall, so many URLs fail for it, and each is repeated so often.
_MOST_STAYS, _MOST_REPEATS = 5, 2


@dataclass
class _Trial:
    """How many URLs have met an exposed wall, and at how many of them it stayed."""

    met: int = 0
    stayed: int = 0

    @property
    def is_acquitted(self) -> bool:
        return self.stayed > max(_MOST_STAYS, self.met / 2)


class PassingWalls:
    """Sends the checks that `repetitions` asks for, and acts on what they show."""

    def __init__(
        self, workspace: Workspace, repetitions: Repetitions, kinds: PageKinds, checker: HealthChecker
    ) -> None:
        self._config, self._frontier, self._holds = workspace.config, workspace.frontier, workspace.holds
        self._repetitions = repetitions
        self._checker = checker
        self._kinds, self._oddities = kinds, Oddities(kinds)
        self._checking: Recent[str, asyncio.Lock] = Recent(50)  # by host
        self._trials: Recent[str | None, _Trial] = Recent(1000)  # by signature
        self._repeats: Recent[str, int] = Recent(10_000)  # by URL key
        self._looks: Recent[str, int] = Recent(10_000)  # by URL key

    def remember(self, entry: Entry, seen: SeenResponse, symptom: Symptom | None) -> None:
        """For a response that is accepted."""
        is_repetition = symptom is not None and symptom.kind is Kind.REPETITION
        oddity = symptom.oddity if symptom else None
        is_first = not seen.could_be_wall or self._repetitions.remember(
            entry, seen, is_repetition=is_repetition, oddity=oddity
        )
        if oddity is None:
            self._oddities.learn(entry, seen, is_first=is_first)

    def has_saved_wall(self, entry: Entry) -> bool:
        return bool(entry.flags & Flag.REPEATED and self._frontier.state.note(self._wall_note(entry)))

    def note_replacement(self, attempt: Attempt) -> None:
        """For a response that is accepted. A later repeat must not take it for the wall."""
        if attempt.replaces_wall:
            attempt.notes[self._wall_note(attempt.entry)] = ""

    def expects_content(self, entry: Entry) -> bool:
        """Whether an empty response would stand out, and is surely no receipt."""
        return self._oddities.has_text(entry.host) and self._may_repeat(entry)

    def oddity_of(self, entry: Entry, seen: SeenResponse) -> Oddity | None:
        """Why the response is worth a check although no other URL has brought it."""
        oddity = self._oddities.of(entry, seen)
        if oddity and self._may_repeat(entry) and self._repetitions.can_afford_check(entry.host, seen):
            return oddity
        return None

    def is_exposed(self, entry: Entry, seen: SeenResponse) -> bool:
        return self._repetitions.is_exposed(entry.host, seen) and self._may_repeat(entry)

    def turn_away(self, entry: Entry, seen: SeenResponse, reason: str) -> Verdict:
        """For an exposed wall. A redirect that stays may be real, and the wall may be at its own address."""
        looks = self._looks[entry.key] = self._looks.get(entry.key, 0) + 1
        trial = self._trials.setdefault(seen.signature, _Trial())
        trial.met += looks == 1
        if looks < _MOST_LOOKS:
            return Requeue()
        trial.stayed += 1
        if trial.is_acquitted:
            self._repetitions.acquit(entry.host, seen.signature)
            return None
        return None if seen.redirect or entry.hops or entry.flags & Flag.START else Refuse(reason)

    def on_hosts_fault(self, host: str, seen: SeenResponse, reason: str) -> None:
        """An unknown wall shows only when it repeats, and by then its first URLs are taken for pages."""
        hold, group = self._holds.newest(host), self._repetitions.group_of(host, seen)
        self._fetch_again(host, group, is_wall=hold is not None and hold.reason == reason)

    async def check_groups(self, attempt: Attempt) -> None:
        """The attempt's host has just worked. At the end of the queue, every host has its turn."""
        if not self._repetitions.has_due():
            return
        can_wait = self._frontier.inspector.counts()[State.QUEUED] > 0
        only = attempt.entry.host if can_wait else None
        while due := self._repetitions.take_due(only, self._may_repeat):
            # One at a time, since a stub that proves real spares the checks of the others.
            async with self._checking.setdefault(due.entry.host, asyncio.Lock()):
                await self._check(due, attempt)

    def queue_unchecked(self) -> None:
        """The run ends with work left, and the next one would know nothing of them."""
        if self._frontier.queue.is_finished():
            return
        for entry in filter(self._may_repeat, self._repetitions.unchecked()):
            self._frontier.queue.repeat(entry.key, entry.hops)

    async def _check(self, check: Check, attempt: Attempt) -> None:
        group, entry, oddity = check
        is_lone_stub = oddity is Oddity.STUNTED and group.count == 1
        if is_lone_stub and not self._kinds.is_stunted(entry.url, group.words):
            return
        if self._trials.get(group.signature, _Trial()).is_acquitted:
            return
        if seen := await self._other_response(check, attempt):
            # Of a page and a redirect, either may be the wall. So the one stays, and the other is followed.
            self._fetch_again(entry.host, group, is_wall=seen.redirect is None)
        elif oddity is Oddity.STUNTED and not self._repetitions.has_had_wall(entry.host):
            self._kinds.add(entry.url, group.words)

    async def _other_response(self, check: Check, attempt: Attempt) -> SeenResponse | None:
        group, entry, oddity = check
        for _ in range(_MOST_LOOKS if self._repetitions.has_had_wall(entry.host) else 1):
            seen = await self._checker.look_at(entry.url, attempt)
            if isinstance(seen, SeenResponse) and (
                not group.may_include(seen) or (oddity is Oddity.CUT and seen.has_end_tag)
            ):
                return seen
        return None

    def _may_repeat(self, entry: Entry) -> bool:
        """With a login, the same page for several URLs may be the receipt of links that act."""
        return not self._config.stored.is_logged_in or self._kinds.is_page(entry.url)

    def _fetch_again(self, host: str, group: Group, *, is_wall: bool) -> None:
        if is_wall:
            self._repetitions.expose(host, group)
        for entry in self._repetitions.dissolve(host, group):
            repeats = self._repeats[entry.key] = self._repeats.get(entry.key, 0) + 1
            if repeats <= _MOST_REPEATS and (is_wall or self._may_repeat(entry)):
                if is_wall:
                    self._frontier.state.put_note(self._wall_note(entry), "saved")
                self._frontier.queue.repeat(entry.key, entry.hops)

    def _wall_note(self, entry: Entry) -> str:
        return f"wall:{self._config.stored.generation}:{entry.key}"
