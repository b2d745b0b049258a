"""The owner of every attempt, from its claim to its commit."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Mapping

from crawlerproject.core.frontier.contracts import HostPacing
from crawlerproject.core.masking.links import bare_links
from crawlerproject.core.masking.masker import Masker
from crawlerproject.core.model.attempt import (
    Analysis,
    Attempt,
    FinishedAttempt,
    Prepared,
    ProcessingError,
    Retry,
)
from crawlerproject.core.model.entry import Claim, Entry, State
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.links import ExtractedLinks
from crawlerproject.core.model.page import RenderResult
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.utils.bounds import MAX_BYTES_IN_PROCESSING
from crawlerproject.core.utils.budget import MemoryBudget
from crawlerproject.crawling.outcome import finish_attempt

logger = logging.getLogger(__name__)

# How long a login form waits for its spider to fill it in, before it is archived as it came.
_POLLS_FOR_LOGIN, _POLL_SECONDS = 40, 0.05


class AttemptTracker:
    """Records what each stage returns for an attempt, and hands the finished attempt to the commit.

    No other code changes an Attempt. None of these methods decides an outcome: `decide_outcome` does.
    Every exchange is masked as it is recorded, so no stage and no output sees a secret.
    """

    def __init__(
        self,
        pacing: HostPacing,
        config: LiveConfig,
        masker: Masker,
        submit: Callable[[FinishedAttempt], None],
    ) -> None:
        self.masker = masker
        self.in_engine: dict[Hashable, Attempt] = {}  # by request
        self.connections: dict[Claim, Attempt] = {}
        self.memory = MemoryBudget(MAX_BYTES_IN_PROCESSING)  # by attempt
        self._pacing = pacing
        self._config = config
        self._submit = submit
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def in_processing(self) -> int:
        """Attempts that are downloaded and have not reached the commit yet."""
        downloaded = sum(attempt.claim not in self.connections for attempt in self.in_engine.values())
        return downloaded + len(self._tasks)

    def start(self, request: Hashable, attempt: Attempt) -> None:
        """The engine is about to get this request for a claim."""
        assert attempt.claim is not None
        self.in_engine[request] = self.connections[attempt.claim] = attempt

    # What the download brought.

    def record_response(self, attempt: Attempt, response: Exchange, *, was_sent: bool = True) -> None:
        """A second response, such as a cache's in place of a 304, makes the first one auxiliary."""
        self.masker.mask_exchange(response)
        if attempt.response is not None and not attempt.response.synthetic:
            attempt.auxiliary.append(attempt.response)
            was_sent = True
        attempt.response, attempt.was_sent = response, was_sent

    def record_auxiliary(self, attempt: Attempt, exchange: Exchange) -> None:
        self.masker.mask_exchange(exchange)
        attempt.auxiliary.append(exchange)

    def record_unsent(self, attempt: Attempt) -> None:
        """The host got no request, so it is owed no delay."""
        attempt.was_sent = False

    def record_notes(self, attempt: Attempt, notes: Mapping[str, str]) -> None:
        attempt.notes.update(notes)

    # What the stages made of it.

    def record_analysis(self, attempt: Attempt, analysis: Analysis) -> None:
        attempt.analysis = analysis
        if analysis.reason:
            attempt.analysis = analysis._replace(reason=self.masker.mask_message(analysis.reason))
        if analysis.redirect is not None:
            attempt.links = ExtractedLinks([analysis.redirect])

    def record_rendering(self, attempt: Attempt, rendering: RenderResult) -> None:
        attempt.rendering = rendering

    def record_links(self, attempt: Attempt, links: ExtractedLinks) -> None:
        attempt.links = bare_links(links)

    def record_followed(self, attempt: Attempt, error: str | None) -> None:
        attempt.is_followed, attempt.follow_error = True, error

    def record_error(self, attempt: Attempt, error: BaseException, *, may_retry: bool = True) -> None:
        """A callback or a pipeline raised `error`. The first one counts."""
        if attempt.error is None:
            reason = Reason.ERROR.because(self.masker.mask_message(f"{type(error).__name__}: {error}")[:300])
            attempt.error = ProcessingError(reason, self._config.options.retry_wait if may_retry else None)

    def refuse(self, attempt: Attempt, reason: str) -> None:
        """The response is not what the URL stands for, so nothing of it is followed, saved or retried."""
        attempt.retry = None
        media_type = attempt.analysis.media_type if attempt.analysis else None
        self.record_analysis(attempt, Analysis(reason, media_type))
        attempt.links = ExtractedLinks(title=attempt.links.title if attempt.links else None)

    def record_prepared(self, attempt: Attempt, output: str, prepared: Prepared) -> None:
        attempt.prepared[output] = prepared

    # Ways back to the queue.

    def schedule_retry(self, attempt: Attempt, reason: str, wait: float, priority: int | None = None) -> None:
        attempt.retry = Retry(self.masker.mask_message(reason), wait, priority)

    def requeue(self, attempt: Attempt, wait: float = 0.0) -> None:
        """No try is counted, and the exchanges so far are archived."""
        attempt.is_requeued, attempt.requeue_wait = True, wait

    def abandon(self, attempt: Attempt, *, refunds_tries: bool = False) -> None:
        """No try is counted, and nothing is archived."""
        attempt.is_abandoned, attempt.refunds_tries = True, refunds_tries

    # The end.

    def leave_engine(self, request: Hashable) -> Attempt | None:
        """The engine has finished with a request. None if it did not come from the frontier."""
        return self.in_engine.pop(request, None)

    def release(self, claim: Claim | None, *, is_troubled: bool = False) -> None:
        """Give the claim's connection back to the frontier, unless that is done."""
        if claim is not None and (attempt := self.connections.pop(claim, None)):
            # A failed retry is delayed by its own wait, and says nothing new about the host.
            troubled = claim.attempts == 0 and (is_troubled or _shows_overload(attempt))
            self._pacing.release(claim, used=attempt.was_sent, troubled=troubled)

    def finish(self, attempt: Attempt, after: Awaitable[object] | None = None) -> None:
        """Decide the attempt's outcome and submit it to the commit, at once or `after` some last work."""
        if attempt.entry.request is not None and attempt.response is not None:
            # The spider's callback may have shown that this was a step of its login.
            for exchange in (*attempt.auxiliary, attempt.response):
                self.masker.mask_exchange(exchange)
        if after is not None:
            self._start_task(self._finish_after(after, attempt))
        else:
            self._decide_and_submit(attempt)

    def _decide_and_submit(self, attempt: Attempt) -> None:
        finished = finish_attempt(attempt, self._config.url_keys)
        # A requeued URL keeps its connection until the commit, or other URLs would overtake it.
        if finished.state != State.QUEUED:
            self.release(attempt.claim)
        attempt.links = None  # the attempt itself may wait long for the garbage collector
        self.memory.free(attempt)
        self._hand_over(finished)

    def archive(self, entry: Entry, exchange: Exchange) -> None:
        """Submit an exchange that goes into the WARC and nowhere else."""
        self.masker.mask_exchange(exchange)
        self._hand_over(FinishedAttempt(self.masker.mask_entry(entry), exchanges=(exchange,)))

    def _hand_over(self, finished: FinishedAttempt) -> None:
        """Outside the frontier, an attempt ends before the spider has its response."""
        if finished.claim is None and any(map(self.masker.may_begin_login, finished.exchanges)):
            self._start_task(self._submit_after_login(finished))
        else:
            self._submit(finished)

    async def _submit_after_login(self, finished: FinishedAttempt) -> None:
        for _ in range(_POLLS_FOR_LOGIN):
            await asyncio.sleep(0 if self.masker.has_login else _POLL_SECONDS)
        for exchange in finished.exchanges:
            self.masker.mask_exchange(exchange)
        self._submit(finished)

    async def wait_until_finished(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def run_guarded(self, attempt: Attempt, work: Awaitable[object]) -> None:
        try:
            await work
        except Exception as error:
            logger.exception("Cannot process %s", attempt.entry.url)
            self.record_error(attempt, error)

    async def _finish_after(self, work: Awaitable[object], attempt: Attempt) -> None:
        await self.run_guarded(attempt, work)
        self._decide_and_submit(attempt)

    def _start_task(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.get_running_loop().create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _shows_overload(attempt: Attempt) -> bool:
    """Whether the host refused the request, or did not respond in time."""
    latest = attempt.response or next(reversed(attempt.auxiliary), None)
    if latest is not None and latest.status in (429, 503):
        return True
    failure = attempt.retry or attempt.analysis
    return failure is not None and code_of(failure.reason or "") in (Reason.TIMEOUT, Reason.CONNECTION)
