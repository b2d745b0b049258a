"""Expose a wall that comes and goes, and fetch again the URLs that were left with it."""

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Entry, Flag, State
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.feature import Refuse, Requeue, Verdict
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.trouble.health_check import HealthChecker
from crawlerproject.features.trouble.page_kinds import PageKinds
from crawlerproject.features.trouble.repetitions import Group, Repetitions
from crawlerproject.features.trouble.response import SeenResponse

# Of one URL that meets an exposed wall while its host works.
_MOST_LOOKS = 3


class PassingWalls:
    """Sends the checks that `repetitions` asks for, and acts on what they show."""

    def __init__(self, workspace: Workspace, repetitions: Repetitions, checker: HealthChecker) -> None:
        self._config, self._frontier, self._holds = workspace.config, workspace.frontier, workspace.holds
        self._repetitions = repetitions
        self._checker = checker
        self._kinds = PageKinds()
        self._looks: Recent[str, int] = Recent(10_000)  # by URL key

    def remember(self, entry: Entry, seen: SeenResponse, *, is_repetition: bool) -> None:
        is_first = self._repetitions.remember(entry, seen, is_repetition=is_repetition)
        if is_first and seen.redirect is None and self._config.stored.is_logged_in:
            self._kinds.add(entry.url)

    def is_exposed(self, entry: Entry, seen: SeenResponse) -> bool:
        return self._repetitions.is_exposed(entry.host, seen) and self._may_repeat(entry)

    def turn_away(self, entry: Entry, reason: str) -> Verdict:
        """For an exposed wall. At a start URL or the end of a redirect, it may be at its own address."""
        looks = self._looks[entry.key] = self._looks.get(entry.key, 0) + 1
        if looks < _MOST_LOOKS:
            return Requeue()
        return None if entry.hops or entry.flags & Flag.START else Refuse(reason)

    def on_hosts_fault(self, host: str, seen: SeenResponse, reason: str) -> None:
        """An unknown wall shows only when it repeats, and by then its first URLs are taken for pages."""
        hold, group = self._holds.newest(host), self._repetitions.group_of(host, seen)
        self._fetch_again(host, group, is_wall=hold is not None and hold.reason == reason)

    async def check_groups(self, attempt: Attempt) -> None:
        """Call it when the attempt's host has just worked."""
        if not self._repetitions.has_due(host := attempt.entry.host):
            return
        can_wait = self._frontier.inspector.counts()[State.QUEUED] > 0
        while due := self._repetitions.take_due(host, self._may_repeat, can_wait=can_wait):
            group, entry = due
            seen = await self._checker.look_at(entry.url, attempt)
            if isinstance(seen, SeenResponse) and not group.may_include(seen):
                self._fetch_again(host, group, is_wall=True)

    def _may_repeat(self, entry: Entry) -> bool:
        """With a login, the same page for several URLs may be the receipt of links that act."""
        return not self._config.stored.is_logged_in or self._kinds.is_page(entry.url)

    def _fetch_again(self, host: str, group: Group, *, is_wall: bool) -> None:
        if is_wall:
            self._repetitions.expose(host, group)
        for entry in self._repetitions.dissolve(host, group):
            if is_wall or self._may_repeat(entry):
                self._frontier.queue.repeat(entry.key, entry.hops)
