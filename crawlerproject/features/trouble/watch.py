"""Look at each result of the generic spider for signs that its host is in trouble."""

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Entry
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.feature import Refuse, Requeue, Verdict
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.trouble.health_check import HealthChecker
from crawlerproject.features.trouble.known_good import MAX_GOOD_BYTES, GoodUrl, KnownGood
from crawlerproject.features.trouble.page_kinds import PageKinds
from crawlerproject.features.trouble.passing_walls import PassingWalls
from crawlerproject.features.trouble.pending import PendingFailures
from crawlerproject.features.trouble.repetitions import Repetitions
from crawlerproject.features.trouble.response import SeenResponse
from crawlerproject.features.trouble.symptoms import (
    Kind,
    Symptom,
    fails_as_before,
    guess,
    refusal,
    symptom_of_failure,
    symptom_of_response,
)

_REMEMBERED_SIGNATURES = 10_000
_LOST_ACCESS = "lost_access:"
_HOSTS_FAULT = Requeue(refunds_tries=True)


class TroubleWatch:
    """Each `check` method requeues the attempt if its host is at fault, and gives its URL its tries back."""

    def __init__(
        self, workspace: Workspace, known_good: KnownGood, pending: PendingFailures, checker: HealthChecker
    ) -> None:
        self._config, self._catalog = workspace.config, workspace.catalog
        self._state = workspace.frontier.state
        self._known_good = known_good
        self._pending = pending
        self._checker = checker
        self._repetitions, self._kinds = Repetitions(), PageKinds()
        self._passing_walls = PassingWalls(workspace, self._repetitions, self._kinds, checker)
        self._replacements: Recent[str, set[str]] = Recent(_REMEMBERED_SIGNATURES)  # up to two URLs for each

    def before_request(self, attempt: Attempt) -> None:
        attempt.replaces_wall = self._passing_walls.has_saved_wall(attempt.entry)

    async def check_failure(self, attempt: Attempt, reason: str) -> Verdict:
        """For a try that failed, whether or not it is the URL's last."""
        if attempt.response is not None:
            self._checker.saw_response()
        symptom = symptom_of_failure(reason, attempt.response, is_logged_in=self._config.stored.is_logged_in)
        if symptom is None and attempt.response is not None:
            await self._check_groups(attempt)
        if symptom is None or attempt.entry.request is not None:
            return None
        if symptom.kind is Kind.NO_RESPONSE:
            self._checker.saw_no_response(attempt.entry.host)
        if fails_as_before(attempt.response, self._catalog.result(attempt.entry.key)):
            return None
        return _HOSTS_FAULT if await self._is_hosts_fault(attempt, symptom) else None

    async def check_response(self, attempt: Attempt) -> Verdict:
        """For an analysed response, before its links are followed."""
        entry, response, analysis = attempt.entry, attempt.response, attempt.analysis
        assert response is not None and analysis is not None
        if analysis.reason is not None and code_of(analysis.reason) == Reason.HTTP_ERROR:
            return await self.check_failure(attempt, analysis.reason)
        self._checker.saw_response()
        is_doubted = self._passing_walls.expects_content(entry)
        seen = SeenResponse(entry, response, analysis, attempt.links, may_be_stand_in=is_doubted)
        symptom = self._symptom_of(seen, attempt)
        if symptom is not None and await self._is_hosts_fault(attempt, symptom):
            if symptom.is_guess:
                self._passing_walls.on_hosts_fault(entry.host, seen, symptom.reason)
            return _HOSTS_FAULT
        if (
            symptom
            and symptom.is_exposed
            and (verdict := self._passing_walls.turn_away(entry, seen, symptom.reason))
        ):
            return verdict
        is_shared = symptom is not None and len(self._replacements.get(symptom.signature or "", ())) > 1
        is_logged_in = self._config.stored.is_logged_in
        if reason := refusal(
            entry,
            seen,
            symptom,
            attempt.previous,
            self._kinds,
            is_logged_in=is_logged_in,
            is_shared=is_shared,
        ) or self._lapse_as_before(entry, symptom):
            if symptom is not None and symptom.kind is Kind.LOGIN:
                self._state.put_note(f"{_LOST_ACCESS}{entry.key}", "1")
            if symptom is None or symptom.kind is not Kind.REPLACEMENT:
                return Refuse(reason)
            attempt.wall_reason = reason
            return None
        self._passing_walls.note_replacement(attempt)
        if symptom is not None and not symptom.is_guess:
            return None
        if entry.request is None:
            self._passing_walls.remember(entry, seen, symptom)
        if symptom is None or symptom.kind is Kind.REPLACEMENT:
            self._record_success(attempt, seen)
        await self._check_groups(attempt)
        return None

    def close(self) -> None:
        self._passing_walls.queue_unchecked()

    def _lapse_as_before(self, entry: Entry, symptom: Symptom | None) -> str | None:
        """A run that only tries the URL again has no others of its kind to go by."""
        if symptom is None or symptom.kind is not Kind.LOGIN or not self._config.stored.is_logged_in:
            return None
        return symptom.reason if self._state.note(f"{_LOST_ACCESS}{entry.key}") else None

    def _symptom_of(self, seen: SeenResponse, attempt: Attempt) -> Symptom | None:
        host, is_logged_in = attempt.entry.host, self._config.stored.is_logged_in
        if self._is_first_pass(attempt) and self._passing_walls.is_exposed(attempt.entry, seen):
            return guess(Kind.REPETITION, seen)._replace(needs_check=True, is_exposed=True)
        # A wall must not clear its own URLs, as it would if it came out of turn or for a URL's second try.
        before = self._pending.repetition_of(host, seen) or self._repetitions.latest(host)
        symptom = symptom_of_response(seen, attempt.previous, before, is_logged_in=is_logged_in)
        may_be_odd = (symptom is None or symptom.kind is Kind.REPETITION) and self._is_first_pass(attempt)
        if may_be_odd and (oddity := self._passing_walls.oddity_of(attempt.entry, seen)):
            return guess(Kind.REPETITION, seen)._replace(needs_check=True, oddity=oddity)
        if symptom is not None and symptom.kind is Kind.REPLACEMENT:
            urls = self._replacements.setdefault(seen.signature or "", set())
            if len(urls) < 2:
                urls.add(seen.url)
        elif symptom is not None and symptom.kind is Kind.REPETITION:
            group = self._repetitions.group_of(host, seen)
            is_suspect = self._repetitions.is_suspect(host, group)
            return symptom._replace(is_usual=group.is_usual and not is_suspect, needs_check=is_suspect)
        return symptom

    async def _check_groups(self, attempt: Attempt) -> None:
        if self._is_checked(attempt):
            await self._passing_walls.check_groups(attempt)

    def _is_first_pass(self, attempt: Attempt) -> bool:
        """A refresh compares a page with the stored one, and a subclass's request may be a POST."""
        return attempt.previous is None and attempt.entry.request is None and self._is_checked(attempt)

    def _is_checked(self, attempt: Attempt) -> bool:
        """In a link check each outside link is requested once, and its failure is the result."""
        return not self._config.options.check_links or self._config.policy.is_own_host(attempt.entry)

    async def _is_hosts_fault(self, attempt: Attempt, symptom: Symptom) -> bool:
        if symptom.is_usual or not self._is_checked(attempt):
            return False
        return await self._pending.is_hosts_fault(attempt, symptom)

    def _record_success(self, attempt: Attempt, seen: SeenResponse) -> None:
        entry, analysis, previous = attempt.entry, attempt.analysis, attempt.previous
        assert analysis is not None and attempt.response is not None
        if analysis.redirect is not None or attempt.response.synthetic or seen.is_login_form:
            return
        self._pending.saw_success(entry, attempt.response.started, is_page=analysis.is_page)
        result = previous if previous is not None and analysis.is_not_modified else seen
        if (result.size or 0) <= MAX_GOOD_BYTES:
            good = GoodUrl(attempt.response.url, analysis.is_page, result.title, result.size, seen.word_count)
            self._known_good.add(good._replace(signature=seen.signature) if seen.is_brief else good)
