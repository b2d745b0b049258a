"""What a feature can do. It overrides the steps that it needs, and `assembly.py` lists it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from crawlerproject.core.model.attempt import Attempt, Prepared, Retry
from crawlerproject.core.model.entry import Claim, Entry
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.storage.sink import Sink
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.summary import Summary
from crawlerproject.crawling.workspace import Workspace


class Refuse(NamedTuple):
    """The URL is skipped or fails, as its reason says."""

    reason: str


class Requeue(NamedTuple):
    """The URL goes back to the queue. No try is counted and nothing is archived, unless it is a `retry`."""

    priority: int | None = None  # from `screen`, the place where it waits
    retry: Retry | None = None
    refunds_tries: bool = False  # its host was at fault


# None lets the URL continue to the next feature.
Verdict = Refuse | Requeue | None


class Feature:
    """One thing that a crawl does besides fetching. The steps stand in the order in which they come."""

    # The name of an output. Such a feature is built only if that output's pipeline is enabled.
    output: ClassVar[str | None] = None
    sinks: Sequence[Sink] = ()

    @classmethod
    def check_options(cls, given: Mapping[str, Any], *, is_generic: bool) -> None:
        """Raise UsageError if a run cannot work, before any folder is touched."""

    @classmethod
    def is_wanted(cls, crawl: Crawl) -> bool:
        """Another project's spider has its own logic, so it gets outputs and nothing more."""
        return crawl.is_generic or cls.output is not None

    def __init__(self, crawl: Crawl) -> None:
        self.crawl = crawl

    def open(self) -> None:
        """The event loop runs, and the first claim is about to be made."""

    def screen(self, claim: Claim) -> Verdict:
        """A URL is claimed. This is the cheap place to turn it away."""
        return None

    async def before_request(self, attempt: Attempt) -> Verdict:
        """A response that is recorded here takes the place of the download."""
        return None

    def limit_body(self, entry: Entry, headers: dict[str, str], length: int | None) -> tuple[str | None, int]:
        """From the headers of a 2xx response: a reason to end the download now, and the size to end it at."""
        return None, 0

    async def on_response(self, attempt: Attempt) -> Verdict:
        """The response is analysed and parsed, and its links are not queued yet."""
        return None

    async def on_accepted(self, attempt: Attempt, follow: Callable[[], None]) -> Verdict:
        """No feature has objected. For slow work, before which `follow` lets the crawl go on to the links."""
        return None

    async def on_failure(self, attempt: Attempt, reason: str) -> Verdict:
        """No whole response came, or the try will be repeated."""
        return None

    async def render_probe(self, probe: Attempt, lender: Attempt) -> ParsedPage | None:
        """A page that `lender` has requested only to compare it, as a browser shows it. None if none can."""
        return None

    def on_links(self, attempt: Attempt) -> None:
        """The attempt's links are about to be queued, also if a subclass made the request."""

    async def prepare(self, attempt: Attempt) -> Prepared:
        """What the `output` is to store of an attempt that has content."""
        return Prepared()

    def tick(self) -> None:
        """Called ten times a second."""

    def is_behind(self) -> bool:
        """Whether no new request should start for now."""
        return False

    def status(self) -> dict[str, str]:
        """What it is waiting for, by a name. It shows in `crawler status` and on the terminal."""
        return {}

    def on_drained(self) -> None:
        """No URL is queued or under way. The crawl goes on if this queues any."""

    async def close(self) -> None:
        """Every attempt has ended, and the last commit is still to come."""

    @classmethod
    def summary_lines(cls, workspace: Workspace) -> list[str]:
        """Read from what is stored, since other workers or runs may have done the work."""
        return []

    @classmethod
    def shortfalls(cls, workspace: Workspace) -> list[str]:
        """What the copy lacks through a fault of the crawler's, each with the command that mends it."""
        return []

    async def finish(self, summary: Summary) -> None:
        """The last step of a run. The tables are written, unless it has failed or is a worker's."""
