"""A link that logs out answers as any URL does once the login has lapsed. Only its timing gives it away."""

import logging
import time

from crawlerproject.core.model.entry import Claim, Entry
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.core.utils.bounds import MAX_PRIORITY
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.feature import Refuse, Requeue, Verdict
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.actions.visitor import without_keys

logger = logging.getLogger(__name__)

# A lost login is noticed within this time.
_NOTICE_SECONDS = 60


class Logouts:
    """Counts the logins that ended with a trial. One may have lapsed just then, so one only reorders."""

    def __init__(self, workspace: Workspace) -> None:
        self._holds = workspace.holds
        self._counts = SharedNotes(workspace.frontier.state, "logouts:")  # by host, for each URL's key
        self._open: Recent[str, tuple[float, Entry]] = Recent(100)  # by key

    def screen(self, claim: Claim) -> Verdict:
        count = self._counts.get(claim.entry.host).get(claim.entry.key, 0)
        if count > 1:
            return Refuse(Reason.ACTION.because("the login ended each time it was fetched"))
        return Requeue(-MAX_PRIORITY) if count and claim.waited_at > -MAX_PRIORITY else None

    def note_sent(self, entry: Entry) -> None:
        self._open[entry.key] = time.time(), entry

    def note_answered(self, entry: Entry) -> None:
        self._open.pop(entry.key, None)

    def look_for_cause(self) -> None:
        """If a host has logged the crawl out, suspect the first of its trials that got no answer."""
        for sent_at, entry in list(self._open.values()):
            hold = self._holds.of(entry.host)
            if time.time() > sent_at + _NOTICE_SECONDS:
                self.note_answered(entry)
            elif hold and hold.since > sent_at and code_of(hold.reason) == Reason.LOGGED_OUT:
                self._suspect(entry)
                return

    def _suspect(self, entry: Entry) -> None:
        for _, other in [one for one in self._open.values() if one[1].host == entry.host]:
            self.note_answered(other)
        with self._counts.editing(entry.host) as record:
            record[entry.key] = record.get(entry.key, 0) + 1
        logger.warning("%s may be a link that logs out, so it goes last from now on", without_keys(entry.url))
