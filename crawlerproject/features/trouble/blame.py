"""Whether a failure is its URL's or its host's. `pending.py` does the waiting and sends the requests."""

import re
from dataclasses import dataclass, field

from crawlerproject.core.model.entry import Entry
from crawlerproject.core.model.reasons import Reason
from crawlerproject.features.trouble.known_good import GoodUrl, folders_of
from crawlerproject.features.trouble.page_kinds import kind_of
from crawlerproject.features.trouble.response import SeenResponse
from crawlerproject.features.trouble.symptoms import Kind, Symptom

# This many different URLs in a row bring a health check. Each one that passes doubles the number.
FIRST_STREAK, LONGEST_STREAK = 4, 64
_IDLE_SECONDS = 0.2
_BUSY_SECONDS = 3.0
_MOMENT = 1.0
# 500 and 501 come from the program behind one URL. The others speak of the whole server.
_GATEWAY_ERROR = re.compile(rf"{Reason.HOST_DOWN}: 5(?!0[01])")


@dataclass(eq=False)
class Failure:
    """A failure, or a response that may be a wall, for which nobody is blamed yet."""

    entry: Entry
    symptom: Symptom
    folder: str  # a later success in this folder shows that the host works
    time: float
    is_last_try: bool = True
    is_first_try: bool = True  # that failed in this way
    is_hosts_fault: bool | None = None
    is_isolated: bool = True  # the host's previous result was good, and so was the next
    decided_at: float = 0.0

    @property
    def is_pending(self) -> bool:
        return self.is_hosts_fault is None

    def blame_url(self, now: float) -> None:
        self.is_hosts_fault, self.decided_at = False, now


@dataclass
class Streak:
    """A host's failures since its last success."""

    keys: set[str] = field(default_factory=set)  # of the URLs, since the last health check
    limit: int = FIRST_STREAK
    failures: list[Failure] = field(default_factory=list)

    @property
    def needs_health_check(self) -> bool:
        return len(self.keys) >= self.limit

    def add(self, failure: Failure, *, has_host_worked: bool) -> None:
        self.keys.add(failure.entry.key)
        self.failures.append(failure)
        if len(self.keys) > 1 or not has_host_worked:
            for each in self.failures:
                each.is_isolated = False

    def on_success(self, entry: Entry, started: float, now: float, *, is_page: bool) -> None:
        """A file says nothing about pages, since a cache may go on serving files."""
        folders = [*folders_of(entry.url), kind_of(entry.url)]
        for failure in self.failures:
            is_like_it = failure.folder in folders and (is_page or failure.entry.is_file)
            if is_like_it and started >= failure.time and failure.is_pending:
                failure.blame_url(now)

    def on_check_passed(self, folder: str, earlier: list[Failure], now: float) -> None:
        """`earlier` are the failures from before the check was sent."""
        self.keys.clear()
        self.limit = min(2 * self.limit, LONGEST_STREAK)
        for failure in earlier:
            if failure.is_pending and failure.folder == folder:
                failure.blame_url(now)

    def on_check_failed(self) -> None:
        self.keys.clear()
        self.limit = FIRST_STREAK
        for failure in self.failures:
            if failure.is_pending:
                failure.is_hosts_fault = True


def telling_urls(failure: Failure, candidates: list[GoodUrl]) -> list[GoodUrl]:
    """Those fit for a health check. One that always looked like the wall proves nothing."""
    symptom = failure.symptom
    if symptom.seen is None:
        return candidates
    unlike = [one for one in candidates if not _may_be_same(symptom.seen, one)]
    if symptom.seen.redirect is not None:
        unlike = [one for one in candidates if one.url.partition("?")[0] != symptom.signature]
    return [one for one in unlike if not (symptom.is_guess and one.url == failure.entry.url)]


def _may_be_same(seen: SeenResponse, good: GoodUrl) -> bool:
    """Neither a signature nor a size is enough, since a page may have a slow clock, or longer links."""
    if good.signature is not None and good.signature == seen.signature:
        return True
    return seen.is_much_like(good.title, good.size, good.words)


def waits_until(failure: Failure, last_busy: float, delay: float, timeout: float) -> float:
    """Until when the host's other requests may settle the question. An idle host has none to wait for."""
    slowest = timeout if failure.symptom.kind is Kind.NO_RESPONSE else 0
    latest = failure.time + _BUSY_SECONDS + FIRST_STREAK * delay + slowest
    return min(latest, last_busy + _IDLE_SECONDS + delay)


def is_worth_a_check(failure: Failure) -> bool:
    """A try that will be repeated, and most pages that only look like another, are not worth a request."""
    symptom = failure.symptom
    is_telling = symptom.needs_check or symptom.kind is not Kind.REPETITION
    return failure.is_pending and failure.is_last_try and is_telling


def trouble_may_have_ended(failure: Failure, now: float, *, may_retry: bool = True) -> bool:
    """Whether a short block or outage may have ended before the success that blamed a URL's only try."""
    reason = failure.symptom.reason
    may_be_brief = reason.startswith((Reason.BLOCKED, Reason.LOGGED_OUT)) or (
        may_retry and _GATEWAY_ERROR.match(reason)
    )
    is_only_try = failure.is_first_try and failure.is_last_try
    if failure.is_hosts_fault is not False or not may_be_brief or not is_only_try or failure.symptom.is_guess:
        return False
    return not failure.is_isolated or now > failure.time + _MOMENT


def failed_around_a_success(first: Failure, last: Failure, succeeded_at: float) -> bool:
    """Whether a URL's first and last tries failed alike, while another URL worked between them."""
    return are_alike(first.symptom, last.symptom) and succeeded_at > first.time


def are_alike(one: Symptom, other: Symptom) -> bool:
    """By the code, and the status or error."""
    return one.reason.split()[:2] == other.reason.split()[:2]
