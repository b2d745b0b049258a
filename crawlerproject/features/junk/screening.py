"""What becomes of a claimed URL that a junk rule matches."""

from crawlerproject.core.model.entry import Claim
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.utils.bounds import MAX_PRIORITY
from crawlerproject.crawling.feature import Refuse, Requeue, Verdict
from crawlerproject.features.junk.match import Match

# Where likely refusals wait, and junk with `junk=last`. Just ahead are URLs that only look like junk so far.
LAST_PRIORITY, SUSPECT_PRIORITY = -MAX_PRIORITY, 1 - MAX_PRIORITY


def can_wait(claim: Claim, place: int = SUSPECT_PRIORITY) -> bool:
    """A URL that the user's rules have raised is never moved on a suspicion."""
    return claim.waited_at > place and claim.entry.priority <= 0


def verdict_on(match: Match | None, mode: str) -> Verdict:
    """`mode` is the `junk` option."""
    if match is None:
        return None
    if match.evidence is None:
        return Requeue(SUSPECT_PRIORITY)
    return Requeue(LAST_PRIORITY) if mode == "last" else Refuse(Reason.JUNK.because(match.rule))
