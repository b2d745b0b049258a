"""One attempt to fetch one URL, and the values that its stages return."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawlerproject.core.model.entry import Claim, Entry, Flag, State
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.links import ExtractedLinks, Link
from crawlerproject.core.model.page import Document, ParsedPage, RenderResult
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.model.result import Result


class Analysis(NamedTuple):
    """What a response or a failed download means. `process_response` and `process_failure` return one."""

    reason: str | None = None  # why the URL fails or is skipped
    media_type: str | None = None
    format: str = "other"  # which link extractor reads it
    redirect: Link | None = None
    has_content: bool = False  # the body is the resource itself
    is_page: bool = False
    is_not_modified: bool = False  # a 304: the previous result still holds
    file_suffix: str = ""  # to add to the saved file's name, if the URL lacks it
    is_wanted: bool = True  # False for a body that is only read for its links
    in_scope: bool = True  # and its own canonical URL, so that sitemap.xml may list it


class Retry(NamedTuple):
    """The download failed, and is to be tried again after `wait` seconds."""

    reason: str
    wait: float
    priority: int | None = None  # of the next try, if it differs


class ProcessingError(NamedTuple):
    """A callback or a pipeline raised an exception."""

    reason: str
    retry_wait: float | None  # None if such an error is never retried


class Prepared(NamedTuple):
    """What a pipeline wants the commit to write."""

    save_file: bool = False
    document: Document | None = None
    remark: str | None = None


@dataclass(slots=True, eq=False)
class Attempt:
    """The facts of one try at one URL, from its claim to its commit. Only `AttemptTracker` changes it."""

    entry: Entry
    claim: Claim | None = None  # None for a request that did not come from the frontier
    previous: Result | None = None  # what an earlier pass got, in a refresh
    replaces_wall: bool = False  # what this same pass has saved for the URL is known to be a wall
    wall_reason: str | None = None  # why it fails, unless it turns out to be a soft 404

    was_sent: bool = True  # False when the host got no request
    response: Exchange | None = None
    auxiliary: list[Exchange] = field(default_factory=list)  # such as robots.txt; archived and nothing more
    rendering: RenderResult | None = None  # for a page that needs a browser

    analysis: Analysis | None = None
    links: ExtractedLinks | None = None
    may_have_acted: bool = False  # so neither its URL nor one like it is requested just to compare
    is_followed: bool = False
    follow_error: str | None = None  # why its redirect or links could not be followed
    prepared: dict[str, Prepared] = field(default_factory=dict)  # by output

    retry: Retry | None = None
    error: ProcessingError | None = None
    is_requeued: bool = False  # back to the queue, with no try counted
    requeue_wait: float = 0.0  # and then not claimed for this long
    is_abandoned: bool = False  # the same, and nothing of it is archived
    refunds_tries: bool = False  # its host was at fault, so its earlier tries do not count either
    notes: dict[str, str] = field(default_factory=dict)  # for the frontier, such as a parsed robots.txt

    @property
    def redirect_target(self) -> str | None:
        """Of an HTTP redirect or a refresh."""
        links = self.links.links if self.links else ()
        return next((link.url for link in links if link.kind == "redirect" and link.valid), None)

    @property
    def page(self) -> ParsedPage | None:
        """Its `links`, if they are those of a page that was parsed."""
        return self.links if isinstance(self.links, ParsedPage) else None

    @property
    def is_deferred(self) -> bool:
        """Whether the URL will be claimed again, so that its response needs no processing."""
        return self.retry is not None or self.is_requeued or self.is_abandoned


class Outcome(NamedTuple):
    """What becomes of a URL after an attempt. `decide_outcome` returns one."""

    state: State
    reason: str | None = None
    wait: float = 0.0
    is_archived: bool = True
    refunds_tries: bool = False
    priority: int | None = None  # replaces the entry's

    @property
    def is_final(self) -> bool:
        return self.state > State.CLAIMED


class FinishedAttempt(NamedTuple):
    """What the commit writes, whole or not at all."""

    entry: Entry
    claim: Claim | None = None
    outcome: Outcome | None = None  # None for exchanges that are only archived
    exchanges: tuple[Exchange, ...] = ()  # for the WARC, in order
    response: Exchange | None = None  # set only with a final outcome
    analysis: Analysis = Analysis()
    links: ExtractedLinks | None = None
    previous: Result | None = None
    save_file: bool = False
    document: Document | None = None
    notes: tuple[tuple[str, str], ...] = ()  # stored in the frontier in the same step
    rendering: RenderResult | None = None
    replaces_wall: bool = False

    @property
    def state(self) -> State | None:
        return self.outcome.state if self.outcome else None

    @property
    def is_final(self) -> bool:
        return self.outcome is not None and self.outcome.is_final

    @property
    def is_repeat(self) -> bool:
        """Whether this same pass may have saved another response of the URL."""
        return bool(self.entry.flags & Flag.REPEATED)

    @property
    def retracts(self) -> bool:
        """Whether this same pass may have saved a soft 404 or a wall, and has nothing to put in its place."""
        if self.outcome is None or not self.is_final or self.previous is not None:
            return False
        if self.replaces_wall and not (self.save_file or self.document):
            return self.state != State.DONE or self.analysis.redirect is not None
        code = code_of(self.outcome.reason or "")
        return self.state == State.FAILED and code in (Reason.SOFT_404, Reason.BLOCKED, Reason.LOGGED_OUT)
