"""What a run works with: its folder, its frontier and its configuration."""

import shlex
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from crawlerproject.core.frontier.contracts import Evaluator, Frontier
from crawlerproject.core.frontier.sqlite.state import SqliteCrawlState
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.policy.admission import Admission
from crawlerproject.core.policy.host_holds import HostHolds
from crawlerproject.core.policy.junk_rules import copy_evidence
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.policy.secrets import Secrets
from crawlerproject.core.policy.stored_config import StoredConfig
from crawlerproject.core.storage import queue_record
from crawlerproject.core.storage.catalog import Catalog
from crawlerproject.core.storage.cookie_file import CookieFile
from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.folder import Folder
from crawlerproject.core.storage.queries.summary import reason_counts
from crawlerproject.core.storage.sink import Sink

if TYPE_CHECKING:
    from crawlerproject.core.frontier.redis import RedisFrontier
    from crawlerproject.core.frontier.redis.receipts import Checkpoint


@dataclass(eq=False, repr=False, kw_only=True)
class Workspace:
    """A crawl opened for one run."""

    folder: Folder
    db: Database
    frontier: Frontier
    closers: ExitStack
    unstored: Mapping[str, Any]  # the options of this run alone, and the secret ones
    secrets: Secrets
    cookie_file: CookieFile
    job: str = ""  # the shared job on the user's Redis
    is_private: bool = False  # the queue is in Redis, but in a server that only this folder uses
    worker_id: str | None = None
    spider: str | None = None  # the name of any spider but the generic one
    starts: Sequence[str] = ()  # this run's, for the summary
    removed_uploads: Sequence[str] = ()  # where the WARCs of a crawl that this run removed still are
    sinks: Sequence[Sink] = ()  # what each commit stores besides the outputs
    started: float = field(default_factory=time.time)

    def __post_init__(self) -> None:
        self.is_shared = bool(self.job) or self.is_private
        self.catalog = Catalog(self.db)
        self.config = LiveConfig(self.frontier, self.unstored)
        self.admission = Admission(self.config, self.frontier)
        self.holds = HostHolds(self.frontier)

    @property
    def command(self) -> str:
        """The shortest one that goes on with this crawl."""
        job = f" --redis URL --job {shlex.quote(self.job)}" if self.job else ""
        headers = shlex.join(["--headers", *self.public_headers]) if self.public_headers else ""
        return f"crawler crawl --out {shlex.quote(str(self.folder))}{job} {headers}".rstrip()

    @property
    def public_headers(self) -> list[str]:
        """This run's headers, if they only ask for a language or a format and so may be shown."""
        headers = self.config.options.headers
        is_public = all(name.lower().startswith("accept") for name, _ in headers)
        return [f"{name}: {value}" for name, value in headers] if is_public else []

    def stop_waiting_for_redis(self) -> None:
        """Call it once the event loop is what drives the frontier."""

        def newest_evaluator() -> Evaluator:
            self.config.reload()
            return self.config.policy.evaluate

        if self.is_shared:
            cast("RedisFrontier", self.frontier).stop_waiting(newest_evaluator)

    def checkpoint(self) -> "Checkpoint | None":
        """None for a queue in the folder, whose acknowledgements are part of each commit."""
        return cast("RedisFrontier", self.frontier).checkpoint() if self.is_shared else None

    def finish(self) -> None:
        """Make the folder ready to be read without the frontier."""
        if self.is_private:
            copy_private_queue(self.frontier, self.db)
        elif self.job:
            self.catalog.copy_states(self.frontier.inspector.lookup_many)
            self.copy_config()
        if self.is_shared:
            copy_evidence(
                self.frontier.state, SqliteCrawlState(self.db), reason_counts(self.db, [Reason.JUNK])
            )

    def end_refresh(self) -> None:
        """Call it once changes.csv is written. Until then, `refresh` goes on with this pass."""
        if self.config.stored.refreshing and self.frontier.queue.is_finished():
            self.config.update(StoredConfig.end_refresh)
            self.copy_config()

    def copy_config(self) -> None:
        """The folder keeps a copy of a configuration that is in Redis."""
        if self.is_shared:
            local = SqliteCrawlState(self.db)
            local.write_config(self.config.stored.to_json(), local.config_version())

    def close(self) -> None:
        self.closers.close()


def copy_private_queue(shared: Frontier, db: Database) -> None:
    """Make the database tell what the queue does, for the tables. Nothing may be crawling."""
    queue_record.update_urls(db, shared.inspector.lookup_many)
    local, totals = SqliteCrawlState(db), shared.state.totals()
    with db.writing():
        local.reset_totals(local.totals())
        local.add_to_totals(totals)
        local.write_config(LiveConfig(shared).stored.to_json(), local.config_version())
