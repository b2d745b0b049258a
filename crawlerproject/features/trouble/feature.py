"""Wait for a host that is down, blocks the crawl or has logged it out, and fail no URL for that."""

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.crawling.feature import Feature, Refuse, Requeue, Verdict
from crawlerproject.crawling.parts import Crawl
from crawlerproject.features.trouble.health_check import HealthChecker
from crawlerproject.features.trouble.known_good import KnownGood
from crawlerproject.features.trouble.patience import Patience
from crawlerproject.features.trouble.pending import PendingFailures
from crawlerproject.features.trouble.probes import HostProber
from crawlerproject.features.trouble.watch import TroubleWatch


class Trouble(Feature):
    """The watch finds a host in trouble, the prober asks whether it is back, and patience ends the wait."""

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        workspace = crawl.workspace
        is_format_1 = workspace.config.stored.began_in_format == 1
        known_good = KnownGood(workspace.frontier.state, workspace.catalog if is_format_1 else None)
        checker = HealthChecker(crawl, known_good)
        self._pending = PendingFailures(crawl, known_good, checker)
        self._watch = TroubleWatch(workspace, known_good, self._pending, checker)
        self._prober = HostProber(workspace, checker)
        self._patience = Patience(crawl)

    async def before_request(self, attempt: Attempt) -> Verdict:
        if failure := self._patience.on_request(attempt.entry):
            return Refuse(failure)
        if self.crawl.workspace.holds.of(attempt.entry.host) is None:
            self._watch.before_request(attempt)
            return None
        await self._prober.probe_instead_of(attempt)
        return Requeue()

    async def on_response(self, attempt: Attempt) -> Verdict:
        self._patience.on_result(attempt)
        self._pending.saw_result(attempt.entry.host)
        return await self._watch.check_response(attempt)

    async def on_failure(self, attempt: Attempt, reason: str) -> Verdict:
        if self._patience.is_given_up(attempt.entry.host):
            return None
        self._patience.on_result(attempt, reason)
        self._pending.saw_result(attempt.entry.host)
        return await self._watch.check_failure(attempt, reason)

    async def close(self) -> None:
        self._watch.close()

    def tick(self) -> None:
        self._patience.check()
        self.crawl.workspace.holds.end_pauses_if_asked()
        if self.crawl.shutdown.is_stopping:
            self._pending.wake_all()
