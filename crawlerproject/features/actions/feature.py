"""Let the first URL of each shape go alone, and hold the rest if it turns out to act."""

import asyncio
import logging
import time

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Claim, Entry, Flag, State
from crawlerproject.core.model.reasons import (
    Reason,
    ReasonCount,
    action_that_went,
    held_as_action,
    junk_rule_of,
)
from crawlerproject.core.policy.shared_notes import Record, SharedNotes
from crawlerproject.core.storage.queries.summary import reason_counts
from crawlerproject.core.urls.routes import is_route
from crawlerproject.core.utils.recent import Recent
from crawlerproject.core.utils.wording import counted
from crawlerproject.crawling.feature import Feature, Refuse, Requeue, Verdict
from crawlerproject.crawling.page_words import PageWords
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.redirects import Redirects
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.actions import evidence
from crawlerproject.features.actions.evidence import Tried
from crawlerproject.features.actions.logouts import Logouts
from crawlerproject.features.actions.pages import LinkingPages, hyperlinks
from crawlerproject.features.actions.receipts import bare_receipt, receipt_in
from crawlerproject.features.actions.shapes import Shape, is_of_known_kind, take_apart
from crawlerproject.features.actions.trials import Checks, Trial
from crawlerproject.features.actions.unanswered import SENT_ONCE, UnansweredTrials, describe_unanswered
from crawlerproject.features.actions.visitor import may_carry_key, shows_nothing, without_keys

logger = logging.getLogger(__name__)

_MOST_TRIED = 200  # of one layout
_MOST_NAMED = 3
_VERDICT_SECONDS = 0.3
_NO_CONTENT = (204, 205)


class ActionGuard(Feature):
    """Keeps a record for each layout of URL: `tried` URLs, `cleared` and `held` shapes, and the last `sent`.

    A trial holds its host, so no other worker tries the shape meanwhile, or changes the record.
    """

    @classmethod
    def summary_lines(cls, workspace: Workspace) -> list[str]:
        """Those that a shape's hold has skipped are listed with the junk rules."""
        counts, lines = reason_counts(workspace.db, [Reason.ACTION]), []
        named = {action_that_went(one.reason) for one in counts}
        if unnamed := [
            url for url in workspace.frontier.state.read_list(_went_list(workspace)) if url not in named
        ]:
            examples = " ".join(url[:120] for url in unnamed[:_MOST_NAMED])
            lines.append(
                f"Answered as an action does, and may have changed the site: {counted(len(unnamed), 'URL')}, "
                f"such as {examples}"
            )
        if skipped := [one for one in counts if not action_that_went(one.reason)]:
            lines += _describe_skipped(skipped)
        return lines

    @classmethod
    def shortfalls(cls, workspace: Workspace) -> list[str]:
        return describe_unanswered(workspace)

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        config, frontier = crawl.workspace.config, crawl.workspace.frontier
        self._config, self._frontier = config, frontier
        self._redirects = Redirects(frontier, config)
        self._notes = SharedNotes(frontier.state, "actions:")
        self._trials: Recent[str, Trial] = Recent(200)  # by key
        self._pages = LinkingPages(crawl, lambda url: bool(self._held_reason(url, self._record(url))))
        self._checks = Checks(frontier.state, self._pages)
        self._logouts = Logouts(crawl.workspace)
        self._unanswered = UnansweredTrials(crawl, self._tried)

    def screen(self, claim: Claim) -> Verdict:
        entry = claim.entry
        if not self._applies_to(entry):
            return None
        if reason := self._held_reason(entry.url, self._record(entry.url)):
            return Refuse(reason)
        if verdict := self._logouts.screen(claim):
            return verdict
        return Requeue() if self._is_on_trial(entry) and not self._frontier.pacing.hold_host(claim) else None

    async def before_request(self, attempt: Attempt) -> Verdict:
        entry = attempt.entry
        if not self._applies_to(entry):
            return None
        if reason := self._held_reason(entry.url, self._record(entry.url)):
            return Refuse(reason)  # by another worker, since the URL was screened
        if not self._is_on_trial(entry):
            return None
        layout = take_apart(entry.url).layout
        page_url = self._redirects.linking_page(entry) or entry.url
        if self._awaits_verdict(entry):
            self.crawl.tracker.release(attempt.claim)
            await asyncio.sleep(_VERDICT_SECONDS)
            return Requeue()
        if page_url != entry.url:
            await self._pages.until_stored(page_url)
        await self._settle(self._notes.newest(layout).get("sent"), attempt)
        self._notes.forget(layout)  # another worker's trial may have ended a moment ago
        if reason := self._held_reason(entry.url, self._record(entry.url)):
            return Refuse(reason)
        if not self._is_on_trial(entry):
            return None
        trial = await self._checks.trial_of(entry.url, page_url, attempt)
        if trial.needs_check and (acted_at := self._notes.newest(entry.host).get("acted_at")):
            # That action may have taken this link away, for which this URL must not get the blame.
            links = await self._pages.since(acted_at, trial.page_url, attempt)
            trial = trial._replace(links=links, served={one: "" for one in trial.served if one in links})
        self._trials[entry.key] = trial._replace(attempt=attempt)
        self._logouts.note_sent(entry)
        with self._notes.editing(layout) as record:
            record["sent"] = [entry.url, trial.page_url]
        return None

    def on_links(self, attempt: Attempt) -> None:
        if self._config.stored.is_logged_in:
            self._pages.remember(attempt)

    async def on_response(self, attempt: Attempt) -> Verdict:
        entry, response = attempt.entry, attempt.response
        if entry.flags & Flag.WITHOUT_LOGIN and shows_nothing(attempt):
            return Refuse(
                Reason.ACTION.because("it may be a command, and its scripts show a visitor no page")
            )
        links = attempt.links.links if attempt.links else []
        trial = self._trials.pop(entry.key, None)
        self._logouts.note_answered(entry)
        if trial is None or response is None or response.status >= 500:
            return None
        target = attempt.redirect_target
        shape, tried = None, self._tried(entry.url)
        has_moved = target is not None and evidence.has_moved(response.status, trial.page_url, target, tried)
        has_no_page = response.status in _NO_CONTENT or (
            not has_moved and await self._leads_back(trial, target, attempt)
        )
        pages = [*filter(None, (trial.page_url, target))]
        if target is None and (target := _receipt(attempt, trial)):
            has_no_page = any(
                one.target == target and trial.shapes.wide.covers(one.url)
                for one in tried
                if one.url != entry.url
            )
        this = Tried(entry.url, target)
        if has_no_page:
            # A button's earlier notice, such as "Already closed", was no page either.
            others = [one for one in tried if this.is_receipt or not one.is_notice]
            shape = evidence.shape_to_hold(trial.url, trial.shapes, trial.links, pages, others, target)
        is_due = trial.needs_check and response.status < 400 and shape != trial.shapes.wide
        if is_due and await self._checks.fails(trial, hyperlinks(links), target, attempt):
            shape = trial.shapes.wide
        with self._notes.editing(take_apart(entry.url).layout) as record:
            record.pop("sent", None)
            if response.status < 400:
                others = [one for one in tried if one.url != entry.url]
                record["tried"] = [*others[-_MOST_TRIED:], this]
                if shape is None and (cleared := evidence.shape_to_clear(trial.shapes, target, others)):
                    record["cleared"] = [*record.get("cleared", ())[-_MOST_TRIED:], cleared.values]
        attempt.may_have_acted = shape is not None or this.is_receipt
        if shape is not None:
            self._hold(shape, entry.url)
            alike = [one.url for one in tried if target and one.target == target and shape.covers(one.url)]
            self._frontier.state.extend_list(_went_list(self.crawl.workspace), [*map(without_keys, alike)])
        return None

    async def on_failure(self, attempt: Attempt, reason: str) -> Verdict:
        """An action may break down after it has run. So only a URL that is like a page is tried again."""
        trial, response = self._trials.pop(attempt.entry.key, None), attempt.response
        if trial is None or not evidence.may_have_run(response.status if response else None, reason):
            return None
        if evidence.is_like_pages(trial.url, trial.shapes.wide, self._tried(trial.url)):
            return None
        # 500 comes from the program behind the URL, which has run then, and may run for a visitor too.
        may_ask = not (response and response.status == 500) and not await self._checks.has_changed_page(
            trial, attempt
        )
        if may_ask and await self._unanswered.is_public_page(trial.links.get(trial.url, ""), attempt):
            return None
        self._unanswered.add(trial.url, trial.shapes.wide)
        return Refuse(f"{reason}; {SENT_ONCE}")

    def tick(self) -> None:
        self._logouts.look_for_cause()

    def on_drained(self) -> None:
        if self._config.stored.is_logged_in:
            self._unanswered.repeat_pages()

    def _applies_to(self, entry: Entry) -> bool:
        """A browser loads embedded files by itself, and the user or their spider chose the start URLs."""
        config = self._config
        if not config.stored.is_logged_in or config.options.follow_actions or entry.request is not None:
            return False
        if entry.flags & (Flag.EMBEDDED | Flag.SITEMAP | Flag.START | Flag.WITHOUT_LOGIN) or is_route(
            entry.url
        ):
            return False
        return entry.url.startswith("http") and config.policy.is_own_host(entry)

    def _is_on_trial(self, entry: Entry) -> bool:
        """For a URL that is not held. A held shape that covers it is then one that the user has released."""
        record, own = self._record(entry.url), take_apart(entry.url)
        settled = [*record.get("cleared", ()), *(values for values, _ in record.get("held", ()))]
        if any(own._replace(values=tuple(values)).covers(entry.url) for values in settled):
            return False
        return not is_of_known_kind(entry.url, (one.url for one in self._tried(entry.url)))

    def _record(self, url: str) -> Record:
        return self._notes.get(take_apart(url).layout)

    def _tried(self, url: str) -> list[Tried]:
        return [Tried(*one) for one in self._record(url).get("tried", ())]

    def _held_reason(self, url: str, record: Record) -> str | None:
        reasons = (held_as_action(shape, went) for shape, went in _held(url, record) if shape.covers(url))
        return next((one for one in reasons if junk_rule_of(one) not in self._config.stored.kept_junk), None)

    def _hold(self, shape: Shape, url: str) -> None:
        went = without_keys(url)
        with self._notes.editing(shape.layout) as record:
            record.setdefault("held", []).append([shape.values, went])
        with self._notes.editing(shape.host) as record:
            record["acted_at"] = time.time()
        self._frontier.state.extend_list(_went_list(self.crawl.workspace), [went])
        logger.info("%s may have changed something, so no other URL like %s is fetched", went, shape)

    def _awaits_verdict(self, entry: Entry) -> bool:
        """Whether a trial like this URL has redirected, and waits to see whether that was a wall."""
        alike = (
            key
            for key, trial in self._trials.items()
            if key != entry.key and trial.has_redirected and trial.shapes.wide.covers(entry.url)
        )
        return any(row.state == State.CLAIMED for row in self._frontier.inspector.lookup_many(alike))

    async def _settle(self, sent: list[str] | None, attempt: Attempt) -> None:
        """Look for the effect of a trial that is being rendered, or that a kill or a failure left open."""
        row = self._frontier.inspector.lookup(self._config.url_keys.key(sent[0])) if sent else None
        if sent and row and row.state != State.DECLINED:
            trial = self._trials.get(row.entry.key)
            if trial is None:
                trial = await self._checks.trial_of(sent[0], sent[1], attempt)
                trial = trial._replace(is_unanswered=row.state != State.DONE)
            if trial.needs_check and await self._checks.has_changed_page(trial, attempt):
                self._hold(trial.shapes.wide, trial.url)
            elif row.entry.key in self._trials:
                self._trials[row.entry.key] = trial._replace(needs_check=False, has_passed=True)
                if trial.needs_check:
                    self._checks.note_pass(trial)

    async def _leads_back(self, trial: Trial, target: str | None, attempt: Attempt) -> bool:
        """Whether a redirect leads to a page that the crawl knows."""
        if target is None or evidence.is_respelling(trial.url, target):
            return False
        row = self._frontier.inspector.lookup(self._config.url_keys.key(target))
        if row is not None and row.state <= State.DONE:
            return True
        if not evidence.returns_to(trial.page_url, target):
            return False
        siblings = evidence.siblings_of(trial.url, trial.shapes.wide, trial.links)
        return not siblings or siblings <= set(await self._pages.now(target, attempt) or ())


def _receipt(attempt: Attempt, trial: Trial) -> str | None:
    assert attempt.response is not None
    if bare := bare_receipt(attempt.response, attempt.links.links if attempt.links else []):
        return bare
    if attempt.page is None or attempt.response.status != 200 or not trial.is_button:
        return None
    return receipt_in(PageWords(attempt.entry, attempt.page), trial.page_url, trial.links, trial.shapes.wide)


def _went_list(workspace: Workspace) -> str:
    return f"actions_that_went:{workspace.config.stored.generation}"


def _describe_skipped(skipped: list[ReasonCount]) -> list[str]:
    """A URL with a token is no page, and does not belong in a terminal or a log."""
    shown = (one for one in skipped if "token" not in one.reason and not may_carry_key(one.example))
    start = f"Left alone as links that may act: {counted(sum(one.urls for one in skipped), 'URL')}"
    if (first := next(shown, None)) is None:
        return [f"{start} with a token or a key. If one in urls.csv is a page, give it as a start URL."]
    return [
        f"{start}, such as {first.example[:120]} ({first.reason.partition(': ')[2][:200]}). "
        "If one is a page, give it as a start URL."
    ]


def _held(url: str, record: Record) -> list[tuple[Shape, str]]:
    """The held shapes of the URL's layout, each with the URL that went."""
    return [(take_apart(url)._replace(values=tuple(values)), went) for values, went in record.get("held", ())]
