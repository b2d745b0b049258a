"""Which failures and responses may be the host's doing, and not the URL's."""

from enum import Enum, auto
from typing import NamedTuple

from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.model.result import Result
from crawlerproject.features.trouble.oddities import Oddity
from crawlerproject.features.trouble.page_kinds import PageKinds
from crawlerproject.features.trouble.response import SeenResponse, has_challenge_header

NETWORK_FAILURES = frozenset({Reason.DNS, Reason.CONNECTION, Reason.TIMEOUT, Reason.PROXY})
_HOST_FAILURES = NETWORK_FAILURES | {Reason.TLS, Reason.TRUNCATED, Reason.BAD_RESPONSE}
_BLOCKING_STATUSES = frozenset({401, 403, 418, 429, 999})


class Kind(Enum):
    """What was seen."""

    NO_RESPONSE = auto()  # which our own network may be to blame for
    ERROR = auto()
    CHALLENGE = auto()
    LOGIN = auto()
    REPLACEMENT = auto()  # in a refresh, another page or a redirect where we hold a page
    REPETITION = auto()  # what the previous URL brought too


class Symptom(NamedTuple):
    """A sign that a host may be in trouble. `reason` is what to call the trouble, if it proves real."""

    kind: Kind
    reason: str
    seen: SeenResponse | None = None
    is_usual: bool = False  # a repetition that came so often from the working host that it need not wait
    needs_check: bool = False  # a repetition that has come too often to be taken on trust
    oddity: Oddity | None = None  # with one, it is treated as a repetition from its first URL on
    is_exposed: bool = False  # a repetition that is known by now to be a wall

    @property
    def is_guess(self) -> bool:
        """Whether only a comparison with other responses makes it one."""
        return self.kind in (Kind.REPLACEMENT, Kind.REPETITION)

    @property
    def signature(self) -> str | None:
        return self.seen.signature if self.seen else None


def symptom_of_failure(reason: str, response: Exchange | None, *, is_logged_in: bool) -> Symptom | None:
    """For the reason for which a try failed."""
    cause = reason.removeprefix(f"{Reason.ROBOTS_UNREACHABLE}: ")
    code, _, detail = cause.partition(": ")
    if code in _HOST_FAILURES:
        kind = Kind.NO_RESPONSE if code in NETWORK_FAILURES else Kind.ERROR
        return Symptom(kind, Reason.HOST_DOWN.because(cause))
    if code != Reason.HTTP_ERROR or not detail[:3].isdecimal():
        return None
    status = int(detail[:3])
    if response is not None and has_challenge_header(response.headers):
        return Symptom(Kind.CHALLENGE, Reason.BLOCKED.because(f"a challenge page, {detail}"))
    if status in (401, 403) and is_logged_in:
        return Symptom(Kind.LOGIN, (Reason.LOGGED_OUT if status == 401 else Reason.BLOCKED).because(detail))
    if status in _BLOCKING_STATUSES:
        return Symptom(Kind.ERROR, Reason.BLOCKED.because(detail))
    return Symptom(Kind.ERROR, Reason.HOST_DOWN.because(detail)) if status >= 500 or status == 408 else None


def symptom_of_wall(seen: SeenResponse, *, is_logged_in: bool) -> Symptom | None:
    """For a challenge or a login page, which can be told from one response."""
    if seen.is_challenge:
        return Symptom(Kind.CHALLENGE, Reason.BLOCKED.because("a challenge page"), seen)
    if seen.asks_for_login:
        code = Reason.LOGGED_OUT if is_logged_in else Reason.BLOCKED
        detail = f"a redirect to {seen.signature}" if seen.redirect else "a login page"
        return Symptom(Kind.LOGIN, code.because(detail), seen)
    return None


def symptom_of_response(
    seen: SeenResponse, previous: Result | None, before: SeenResponse | None, *, is_logged_in: bool
) -> Symptom | None:
    """`previous` is the URL's result in an earlier pass, and `before` the host's latest response."""
    if symptom := symptom_of_wall(seen, is_logged_in=is_logged_in):
        return symptom
    if replaces_content(seen, previous):
        return guess(Kind.REPLACEMENT, seen)
    is_repeated = previous is None and before is not None and seen.is_same_as(before)
    return guess(Kind.REPETITION, seen) if is_repeated and (seen.is_stand_in or not seen.is_blank) else None


def refusal(
    entry: Entry,
    seen: SeenResponse,
    symptom: Symptom | None,
    previous: Result | None,
    kinds: PageKinds,
    *,
    is_logged_in: bool,
    is_shared: bool,
) -> str | None:
    """Why a URL fails although its host works. `is_shared` if the same page replaces another URL's too."""
    if symptom is None:
        if entry.flags & Flag.START and entry.hops and is_logged_in and seen.is_login_form:
            return Reason.LOGGED_OUT.because("the start URL leads to a login page")
        return None
    if symptom.kind is Kind.LOGIN:
        has_lost_access = is_logged_in and seen.redirect and kinds.has_worked(entry.url)
        return symptom.reason if has_lost_access or replaces_content(seen, previous) else None
    # Many old addresses may well redirect to one page. The text that we hold of them stays anyway.
    if symptom.kind is Kind.REPLACEMENT and seen.redirect is None:
        return symptom.reason if is_shared else None
    return symptom.reason if symptom.kind is Kind.CHALLENGE else None


def fails_as_before(response: Exchange | None, earlier: Result | None) -> bool:
    """A URL that fails as it did in an earlier run says nothing about its host."""
    return earlier is not None and response is not None and earlier.status == response.status >= 400


def guess(kind: Kind, seen: SeenResponse) -> Symptom:
    return Symptom(kind, Reason.BLOCKED.because(f"{seen.name[:200]} for other URLs too"), seen)


def replaces_content(seen: SeenResponse, previous: Result | None) -> bool:
    """Whether, in a refresh, a redirect or a page of another kind comes where we hold content."""
    if previous is None or previous.digest is None or previous.redirect_url or not seen.could_be_wall:
        return False
    if previous.size is None or previous.status is None or previous.status in (404, 410):
        return False
    return seen.redirect is not None or seen.title != previous.title or seen.size < previous.size / 2


def is_network_failure(hold_reason: str) -> bool:
    """Whether a hold's reason says that no response came at all."""
    return code_of(hold_reason.partition(": ")[2]) in NETWORK_FAILURES
