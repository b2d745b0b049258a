"""The one place where a fetched URL's outcome is decided."""

from crawlerproject.core.model.attempt import Analysis, Attempt, FinishedAttempt, Outcome, ProcessingError
from crawlerproject.core.model.entry import Flag, State
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.urls.keys import UrlKeyPolicy
from crawlerproject.core.urls.media import suffix_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.bounds import MAX_PIPELINE_ATTEMPTS

ABANDONED = Outcome(State.QUEUED, is_archived=False)

# The user's options filter these out, so they stay out of the WARC too.
_FILTERED = frozenset(
    {Reason.TYPE, Reason.SUFFIX, Reason.MIN_SIZE, Reason.MAX_SIZE, Reason.MAX_PAGES, Reason.NOT_NEEDED}
)
_SKIPPED = _FILTERED | {
    Reason.ROBOTS,
    Reason.PRIVATE_ADDRESS,
    Reason.DROPPED,
    Reason.ACTION,
    Reason.SITEMAP_LIMIT,
    Reason.WALL,
}


def decide_outcome(attempt: Attempt) -> Outcome:
    """The outcome that the facts of a finished attempt give."""
    if attempt.is_abandoned:
        return ABANDONED._replace(refunds_tries=attempt.refunds_tries)
    if attempt.error is not None:
        return _after_error(attempt, attempt.error)
    if attempt.is_requeued and attempt.requeue_wait:
        return Outcome(State.WAITING, wait=attempt.requeue_wait, refunds_tries=True)
    if attempt.is_requeued:
        return Outcome(State.QUEUED)
    if attempt.retry is not None:
        return Outcome(
            State.WAITING, attempt.retry.reason, attempt.retry.wait, priority=attempt.retry.priority
        )
    reason = _failure(attempt)
    if evidence := _against_guess(attempt, reason):
        return Outcome(State.EXCLUDED, Reason.WRONG_GUESS.because(evidence))
    if reason is None:
        return Outcome(State.FAILED if _has_failed_to_render(attempt) else State.DONE, _remark(attempt))
    code = code_of(reason)
    if code not in _SKIPPED:
        return Outcome(State.FAILED, reason)
    # A spider's own request is archived even if a middleware then drops the response.
    is_filtered = code in _FILTERED or (code == Reason.DROPPED and attempt.entry.request is None)
    return Outcome(State.DECLINED, reason, is_archived=not is_filtered)


def _failure(attempt: Attempt) -> str | None:
    """With no analysis, neither a response nor a failure came back."""
    return (attempt.analysis.reason or attempt.follow_error) if attempt.analysis else Reason.DROPPED


def _against_guess(attempt: Attempt, reason: str | None) -> str | None:
    """What shows that no file is at a guessed URL. Many sites send a page for any unknown path."""
    if not attempt.entry.flags & Flag.GUESSED:
        return None
    analysis = attempt.analysis or Analysis()
    if reason is not None:
        return None if code_of(reason) in _SKIPPED else reason
    if analysis.redirect is not None:
        before, after = (suffix_of(split_url(url).path) for url in (attempt.entry.url, analysis.redirect.url))
        return None if before == after else "it redirects to something else"
    return "it is a page" if analysis.is_page else None


def _after_error(attempt: Attempt, error: ProcessingError) -> Outcome:
    has_tries_left = attempt.claim is not None and attempt.claim.attempts + 1 < MAX_PIPELINE_ATTEMPTS
    if error.retry_wait is not None and has_tries_left:
        return Outcome(State.WAITING, error.reason, error.retry_wait, is_archived=False)
    return Outcome(State.FAILED, error.reason)


def _has_failed_to_render(attempt: Attempt) -> bool:
    return attempt.rendering is not None and attempt.rendering.has_failed and has_succeeded(attempt)


def _remark(attempt: Attempt) -> str | None:
    if (rendering := attempt.rendering) and rendering.problem:
        reason = Reason.PARTLY_RENDERED if rendering.is_rendered else Reason.NOT_RENDERED
        return reason.because(rendering.problem)
    for prepared in attempt.prepared.values():
        if prepared.remark:
            return prepared.remark
    return attempt.links.remark if attempt.links else None


def has_succeeded(attempt: Attempt) -> bool:
    """Whether nothing so far speaks against the response, so that it is worth further steps."""
    return not (attempt.is_deferred or attempt.error or _failure(attempt) or _against_guess(attempt, None))


def has_content(attempt: Attempt) -> bool:
    """The same, and it has a body for the outputs."""
    return attempt.analysis is not None and attempt.analysis.has_content and has_succeeded(attempt)


def finish_attempt(attempt: Attempt, keys: UrlKeyPolicy) -> FinishedAttempt:
    """Decide the outcome for good, and keep of the attempt only what that outcome stores."""
    outcome, response = decide_outcome(attempt), attempt.response
    exchanges = (*attempt.auxiliary, response) if response and not response.synthetic else attempt.auxiliary
    archived = tuple(exchanges) if outcome.is_archived else ()
    notes = tuple(attempt.notes.items()) if outcome.is_archived else ()
    if not outcome.is_final:
        return FinishedAttempt(attempt.entry, attempt.claim, outcome, archived, notes=notes)
    analysis = attempt.analysis or Analysis()
    canonical = (attempt.links and attempt.links.canonical) or ""
    # Some generators write the file: URL of the page's source there, which names no other page.
    if canonical.startswith(("http:", "https:")) and keys.key(canonical) != keys.key(attempt.entry.url):
        analysis = analysis._replace(in_scope=False)
    is_saved = outcome.state == State.DONE or _has_failed_to_render(attempt)
    prepared = attempt.prepared.values() if is_saved else ()
    return FinishedAttempt(
        attempt.entry,
        attempt.claim,
        outcome,
        archived,
        response,
        analysis._replace(is_page=False) if outcome.state.outcome == "skipped" else analysis,
        None if outcome.state == State.EXCLUDED else attempt.links,
        attempt.previous,
        save_file=any(each.save_file for each in prepared),
        document=next((each.document for each in prepared if each.document), None),
        notes=notes,
        rendering=attempt.rendering if is_saved else None,
        replaces_wall=attempt.replaces_wall,
    )
