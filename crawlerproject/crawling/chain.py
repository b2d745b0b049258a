"""A URL's way through the features, from its claim to its commit. `examine` is the heart of it."""

from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from crawlerproject.core.frontier.records import Acknowledgement
from crawlerproject.core.model.attempt import Attempt, Prepared
from crawlerproject.core.model.entry import Claim, Entry, State
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.storage.sink import Sink
from crawlerproject.crawling.feature import Feature, Refuse, Requeue, Verdict
from crawlerproject.crawling.filters import filter_headers, has_filters
from crawlerproject.crawling.follow import LinkFollower
from crawlerproject.crawling.outcome import has_content, has_succeeded
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.shutdown import STORAGE_ERRORS
from crawlerproject.errors import Stopping

# From a response's headers and length to a reason to end the download now, and the size to end it at.
BodyLimits = Callable[[dict[str, str], int | None], tuple[str | None, int]]


class Chain:
    """Takes each attempt through the features in their order, until one refuses or requeues it."""

    def __init__(self, crawl: Crawl, follower: LinkFollower) -> None:
        self.features: list[Feature] = []
        self._crawl = crawl
        self._config, self._tracker = crawl.workspace.config, crawl.tracker
        self._follower = follower
        self._outputs: dict[str, Feature] = {}
        self._steps: dict[str, list[Any]] = {}

    def add(self, feature: Feature) -> None:
        self.features.append(feature)
        self._steps.clear()
        if feature.output is not None:
            self._outputs[feature.output] = feature
            self._crawl.outputs.add(feature.output)

    # One URL. The methods stand in the order in which they are called.

    def screen(self, claim: Claim) -> Acknowledgement | None:
        """Apply what has changed or was learned while the URL waited. None if it is to be fetched now."""
        entry = claim.entry
        self._config.policy.evaluate(entry)
        if entry.reason is not None:
            return Acknowledgement(claim, State.EXCLUDED, entry.reason)
        for step in self._each("screen"):
            match step(claim):
                case Refuse(reason):
                    return Acknowledgement(claim, State.DECLINED, reason)
                case Requeue(priority):
                    return Acknowledgement(claim, State.QUEUED, priority=priority)
        return None

    async def before_request(self, attempt: Attempt) -> Verdict:
        verdict = await self._first_verdict("before_request", attempt)
        if verdict is not None:
            self._tracker.record_unsent(attempt)
        return self._apply(attempt, verdict) if isinstance(verdict, Requeue) else verdict

    def body_limits(self, entry: Entry) -> BodyLimits | None:
        """What decides from a response's headers how much of it is downloaded, if anything does."""
        if steps := self._each("limit_body"):
            return partial(steps[0], entry)
        options = self._config.options
        return partial(filter_headers, options, entry) if has_filters(options) else None

    async def examine(self, attempt: Attempt, *, may_follow: bool) -> None:
        """Parse an analysed response once, and show it to each feature until one refuses or requeues it.

        `may_follow` is false if a subclass of the spider decides whether its links are followed.
        """
        try:
            await self._crawl.parser.parse(attempt)
            for on_response in self._each("on_response"):
                if (verdict := await on_response(attempt)) is not None:
                    self._apply(attempt, verdict)
                    return
            follow = partial(self._follow_early, attempt, may_follow)
            for on_accepted in self._each("on_accepted"):
                if self._apply(attempt, await on_accepted(attempt, follow)) is not None:
                    return
        except Stopping:
            self._apply(attempt, Requeue())

    async def examine_failure(self, attempt: Attempt, reason: str) -> Verdict:
        return self._apply(attempt, await self._first_verdict("on_failure", attempt, reason))

    async def render_probe(self, probe: Attempt, lender: Attempt) -> ParsedPage | None:
        steps = self._each("render_probe")
        return await steps[0](probe, lender) if steps else None

    def follow(self, attempt: Attempt) -> None:
        """Queue the links or the redirect of a response. A subclass of the spider may leave this out."""
        self._crawl.parser.parse_now(attempt)
        if has_succeeded(attempt):
            for step in self._each("on_links"):
                step(attempt)
            self._tracker.record_followed(attempt, self._follower.follow(attempt))

    async def prepare(self, attempt: Attempt, *outputs: str) -> None:
        """Let each output say what the commit is to store. None of them writes."""
        for output in outputs:
            if output not in attempt.prepared and has_content(attempt):
                try:
                    prepared = await self._outputs[output].prepare(attempt)
                except Stopping:
                    self._apply(attempt, Requeue())
                else:
                    self._tracker.record_prepared(attempt, output, prepared)

    async def prepare_rest(self, attempt: Attempt) -> None:
        """The same for the outputs that no pipeline has prepared. An error fails the URL."""
        await self._tracker.run_guarded(attempt, self.prepare(attempt, *self._outputs))

    def skip_outputs(self, attempt: Attempt) -> None:
        """A pipeline dropped the attempt's item, so ours save nothing for it."""
        for output in self._outputs.keys() - attempt.prepared.keys():
            self._tracker.record_prepared(attempt, output, Prepared())

    def finish(self, attempt: Attempt) -> None:
        """The engine is done with it. Take the steps that are left, then decide its outcome and commit it."""
        if attempt.retry is not None and not attempt.is_abandoned and self._each("on_failure"):
            # The retry middleware has kept this try from the features.
            self._tracker.finish(attempt, after=self.examine_failure(attempt, attempt.retry.reason))
        elif len(attempt.prepared) < len(self._outputs) and has_content(attempt):
            self._tracker.release(attempt.claim)
            self._tracker.finish(attempt, after=self.prepare(attempt, *self._outputs))
        else:
            self._tracker.finish(attempt)

    # The whole crawl.

    def sinks(self) -> list[Sink]:
        return [sink for feature in self.features for sink in feature.sinks]

    def is_behind(self) -> bool:
        """Whether a later stage has too much to do for a new request to start."""
        return self._crawl.committer.is_behind or any(step() for step in self._each("is_behind"))

    def status(self) -> dict[str, str]:
        return {name: text for step in self._each("status") for name, text in step().items()}

    def queues_more(self) -> bool:
        """Nothing more can be claimed. Unless a limit is the cause, the features may add last work."""
        frontier = self._crawl.workspace.frontier
        counts = frontier.inspector.counts()
        if counts[State.QUEUED] or counts[State.WAITING] or counts[State.CLAIMED]:
            return False
        for step in self._each("on_drained"):
            step()
        return not frontier.queue.is_finished()

    def propagate_shorter_paths(self) -> None:
        self._follower.propagate_shorter_paths()

    def _follow_early(self, attempt: Attempt, may_follow: bool) -> None:
        if may_follow:
            with self._crawl.shutdown.failing_on(*STORAGE_ERRORS):
                self.follow(attempt)

    def _each(self, name: str) -> list[Any]:
        """The step of that name, of each feature that has one."""
        if name not in self._steps:
            plain = getattr(Feature, name)
            having = (one for one in self.features if getattr(type(one), name) is not plain)
            self._steps[name] = [getattr(one, name) for one in having]
        return self._steps[name]

    async def _first_verdict(self, name: str, *arguments: object) -> Verdict:
        steps: Iterable[Callable[..., Awaitable[Verdict]]] = self._each(name)
        try:
            for step in steps:
                if (verdict := await step(*arguments)) is not None:
                    return verdict
        except Stopping:
            return Requeue()
        return None

    def _apply(self, attempt: Attempt, verdict: Verdict) -> Verdict:
        match verdict:
            case Refuse(reason):
                self._tracker.refuse(attempt, reason)
            case Requeue(retry=None):
                self._tracker.abandon(attempt, refunds_tries=verdict.refunds_tries)
            case Requeue(retry=retry) if retry is not None:
                self._tracker.schedule_retry(attempt, *retry)
        return verdict
