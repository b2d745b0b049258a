"""The parts of one crawl, which every feature is handed."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.crawling.commit import Committer
from crawlerproject.crawling.engine import Client, Engine
from crawlerproject.crawling.gate import HostGate
from crawlerproject.crawling.heartbeat import Heartbeat
from crawlerproject.crawling.parsing import Parser
from crawlerproject.crawling.shutdown import Shutdown
from crawlerproject.crawling.tracker import AttemptTracker
from crawlerproject.crawling.workspace import Workspace


@dataclass(eq=False)
class Crawl:
    """`assembly.py` builds it."""

    workspace: Workspace
    engine: Engine
    is_generic: bool  # the generic spider or a subclass runs, and not another project's
    tracker: AttemptTracker
    parser: Parser
    gate: HostGate
    committer: Committer
    shutdown: Shutdown
    heartbeat: Heartbeat
    client: Client = field(init=False)  # only if `is_generic`
    render_probe: Callable[[Attempt, Attempt], Awaitable[ParsedPage | None]] = field(init=False)
    outputs: set[str] = field(default_factory=set)  # complete when the features open
