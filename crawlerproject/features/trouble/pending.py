"""Keep a failure undecided until it is known whether the URL or its host is at fault."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Entry
from crawlerproject.core.policy.host_holds import Hold, describe_wait
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.parts import Crawl
from crawlerproject.errors import Stopping
from crawlerproject.features.trouble import blame
from crawlerproject.features.trouble.blame import Failure, Streak
from crawlerproject.features.trouble.health_check import HealthChecker
from crawlerproject.features.trouble.known_good import GoodUrl, KnownGood, folders_of
from crawlerproject.features.trouble.response import SeenResponse
from crawlerproject.features.trouble.symptoms import Kind, Symptom

logger = logging.getLogger(__name__)

# A URL that has had its host held this often is the cause itself, as when it crashes the server.
MAX_HOLDS_PER_URL = 5
_LONG_PAUSE = 60.0


@dataclass
class _Host:
    streak: Streak = field(default_factory=Streak)
    last_busy: float = 0.0
    checking: asyncio.Lock = field(default_factory=asyncio.Lock)
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    # When one of the failed URLs was requested again, and whether its result was another then.
    recheck: tuple[float, bool] = (0.0, False)

    def wake(self) -> None:
        self.changed.set()
        self.changed.clear()


class PendingFailures:
    """A failure is the URL's own if a later request near it works, or else if a health check passes.

    Until then the URL stays claimed and nothing of it is stored, so a kill decides nothing.
    """

    def __init__(self, crawl: Crawl, known_good: KnownGood, checker: HealthChecker) -> None:
        workspace = crawl.workspace
        self._config, self._pacing, self._holds = workspace.config, workspace.frontier.pacing, workspace.holds
        self._tracker, self._shutdown = crawl.tracker, crawl.shutdown
        self._known_good = known_good
        self._checker = checker
        self._hosts: dict[str, _Host] = {}
        self._hold_counts: Recent[str, int] = Recent(10_000)  # by URL key
        self._first_failures: Recent[str, Failure] = Recent(10_000)  # by URL key
        self._last_successes: Recent[str, float] = Recent(10_000)  # by host

    def saw_result(self, name: str) -> None:
        if host := self._hosts.get(name):
            host.last_busy = time.time()

    def saw_success(self, entry: Entry, started: float, *, is_page: bool) -> None:
        """A request that went out at `started` has worked."""
        self._last_successes[entry.host] = started
        if host := self._hosts.get(entry.host):
            host.streak.on_success(entry, started, time.time(), is_page=is_page)
            host.wake()
            if not any(failure.is_pending for failure in host.streak.failures):
                del self._hosts[entry.host]

    def repetition_of(self, name: str, seen: SeenResponse) -> SeenResponse | None:
        """The same response from another URL of the host, if that is still under suspicion."""
        failures = self._hosts[name].streak.failures if name in self._hosts else ()
        symptoms = (one.symptom for one in failures if one.is_pending and one.symptom.kind is Kind.REPETITION)
        return next((one.seen for one in symptoms if one.seen and seen.is_same_as(one.seen)), None)

    def wake_all(self) -> None:
        for host in self._hosts.values():
            host.wake()

    async def is_hosts_fault(self, attempt: Attempt, symptom: Symptom) -> bool:
        """Wait for the verdict. If the crawl stops first, the URL is not blamed."""
        entry = attempt.entry
        if self._holds.of(entry.host) is not None:
            return True
        if self._hold_counts.get(entry.key, 0) >= MAX_HOLDS_PER_URL:
            return False
        first = self._first_failures.get(entry.key)
        failure = Failure(
            entry,
            symptom,
            self._folder_of(entry, symptom),
            time.time(),
            is_last_try=attempt.retry is None,
            is_first_try=first is None or not blame.are_alike(first.symptom, symptom),
        )
        if not failure.is_last_try:
            self._first_failures.setdefault(entry.key, failure)
        elif (
            first
            and self._first_failures.pop(entry.key)
            and blame.failed_around_a_success(first, failure, self._last_successes.get(entry.host, 0))
        ):
            return False
        try:
            # A refresh's first page has no other URL to check, yet the next pages may show it to be a wall.
            if symptom.kind is Kind.REPLACEMENT or self._urls_to_check(failure):
                await self._await_verdict(failure, attempt)
            elif symptom.kind is Kind.NO_RESPONSE and failure.is_last_try:
                await self._check_network(failure, attempt)
        except Stopping:
            return failure.is_last_try
        if failure.is_hosts_fault:
            self._hold_counts[entry.key] = self._hold_counts.get(entry.key, 0) + 1
            self._first_failures.pop(entry.key, None)
        return bool(failure.is_hosts_fault)

    async def _await_verdict(self, failure: Failure, attempt: Attempt) -> None:
        name = failure.entry.host
        host = self._hosts.setdefault(name, _Host())
        host.streak.add(failure, has_host_worked=self._known_good.has_worked_in_this_run(name))
        host.last_busy = failure.time
        try:
            if self._holds.asked_pause(name) > _LONG_PAUSE and attempt.response is not None:
                # With Retry-After, the host has said itself that it serves nothing for now.
                failure.is_hosts_fault = True
                self._hold(failure, failure.symptom.reason, self._urls_to_check(failure))
            elif host.streak.needs_health_check:
                await self._check_host(host, failure, attempt)
            if failure.is_pending:
                self._tracker.release(attempt.claim, is_troubled=failure.symptom.kind is Kind.NO_RESPONSE)
                await self._wait_for_others(host, failure)
            if blame.is_worth_a_check(failure):
                await self._check_host(host, failure, attempt)
        finally:
            host.streak.failures.remove(failure)
        # Another worker may have held the host while this one waited for its health check.
        if failure.is_hosts_fault is False and self._holds.was_held_after(name, failure.time):
            failure.is_hosts_fault = True
        if blame.trouble_may_have_ended(failure, time.time(), may_retry=self._config.options.retries > 0):
            failure.is_hosts_fault = await self._has_changed(host, failure, attempt)

    async def _has_changed(self, host: _Host, failure: Failure, attempt: Attempt) -> bool:
        """Request one URL again, for all that were blamed with it. Only the same failure confirms theirs."""
        async with host.checking:
            if host.recheck[0] < failure.decided_at:
                symptom = await self._checker.test(failure.entry.url, failure.symptom.signature, attempt)
                host.recheck = time.time(), symptom is None or not blame.are_alike(symptom, failure.symptom)
                self._tracker.release(attempt.claim)
        return host.recheck[1]

    async def _wait_for_others(self, host: _Host, failure: Failure) -> None:
        """Give the host's next requests the time to settle the question."""
        name = failure.entry.host
        while failure.is_pending:
            if self._shutdown.is_stopping:
                raise Stopping
            if any(claim.entry.host == name for claim in self._tracker.connections):
                host.last_busy = time.time()
            delay, timeout = self._pacing.delay_of(name), self._config.options.timeout
            if (left := blame.waits_until(failure, host.last_busy, delay, timeout) - time.time()) > 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(left + 0.001):  # event loops round to milliseconds
                        await host.changed.wait()
            else:
                async with host.checking:  # a check that is under way may still decide
                    return

    async def _check_host(self, host: _Host, failure: Failure, attempt: Attempt) -> None:
        async with host.checking:
            if failure.is_pending and self._holds.newest(failure.entry.host):
                failure.is_hosts_fault = True
            if not failure.is_pending:
                return
            good, earlier = self._urls_to_check(failure), list(host.streak.failures)
            signature = failure.symptom.signature
            symptom = await self._checker.test(good[0].url, signature, attempt) if good else None
            self._tracker.release(attempt.claim)  # it has kept the host from other claims
            if symptom is None:
                host.streak.on_check_passed(failure.folder, earlier, time.time())
            else:
                self._hold(failure, symptom.reason, good)
                host.streak.on_check_failed()
            host.wake()

    async def _check_network(self, failure: Failure, attempt: Attempt) -> None:
        """A host that has never worked is held only if no other can be reached either."""
        if await self._checker.is_network_down(attempt):
            failure.is_hosts_fault = True
            self._hold(failure, failure.symptom.reason, [])

    def _folder_of(self, entry: Entry, symptom: Symptom) -> str:
        """Any other page of the host ends a repetition, since its group is checked later."""
        if symptom.kind is Kind.REPETITION:
            return folders_of(entry.url)[-1]
        return self._known_good.nearest_folder(entry, is_login=self._is_login(symptom))

    def _is_login(self, symptom: Symptom) -> bool:
        return symptom.kind is Kind.LOGIN and self._config.stored.is_logged_in

    def _urls_to_check(self, failure: Failure) -> list[GoodUrl]:
        telling = partial(blame.telling_urls, failure)
        return self._known_good.for_failure(failure.entry, telling, is_login=self._is_login(failure.symptom))

    def _hold(self, failure: Failure, reason: str, good: list[GoodUrl]) -> None:
        entry, patience = failure.entry, self._config.options.patience
        if self._holds.newest(entry.host) is not None:
            return
        urls, is_in_scope = [one.url for one in good], self._config.policy.is_own_host(entry)
        hold = Hold(entry.host, reason, urls, failure.symptom.signature, is_in_scope, time.time())
        hold = self._holds.schedule_probe(hold, patience)
        logger.warning("%s", describe_wait(**hold.as_status(patience)))
