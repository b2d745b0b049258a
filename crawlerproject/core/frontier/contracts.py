"""The interfaces of a frontier. tests/core/frontier/test_contract.py holds each backend to them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from crawlerproject.core.frontier.records import Acknowledgement, Changes, FrontierLimits
from crawlerproject.core.model.entry import Claim, Entry, Row, State
from crawlerproject.core.model.reasons import ReasonCount

# Sets an entry's base_priority, priority, rank and reason in place.
Evaluator = Callable[[Entry], None]
# From an entry's url, sponsor_url and base_priority to its base_priority and priority.
Ranking = Callable[[str, str | None, int], tuple[int, int]]


class UrlQueue(ABC):
    """Every URL of the crawl, deduplicated by key and queued per host. Workers claim and acknowledge them."""

    @abstractmethod
    def add(self, entries: Sequence[Entry]) -> int:
        """Store entries and return how many became queued. Past `max_queue` they are excluded.

        If the key is known and excluded, the new entry replaces the old one when it is admitted, has a
        shorter path (less `depth` or `outside`) or is no longer NOFOLLOW. If it is known and not excluded,
        an admitted entry passes on its shorter path, its START and SITEMAP flags and, until the URL is
        finished, its higher priority.

        A shared frontier may store a running crawl's links later, and then counts all admitted ones as
        queued. It does so before this worker next reads URLs or calls `finish`.
        """

    @abstractmethod
    def repeat(self, key: str, hops: int) -> None:
        """Queue an entry once more: now if it is done, failed or declined, or once it is done or failed."""

    @abstractmethod
    def claim(self, most: int) -> list[Claim]:
        """Claim up to `most` entries of hosts that are ready, best first. Fewer means "no more for now".

        A page is claimed only while the finished pages (and documents) plus all unfinished page
        claims stay under `max_pages` (and `max_docs`).
        """

    @abstractmethod
    def seconds_to_wait(self) -> float | None:
        """After `claim` ran out: when to call it again, or None if waiting alone will not help."""

    @abstractmethod
    def count_as_page(self, claim: Claim) -> bool:
        """Count a URL that was claimed as a file, but is HTML, against the page limits. False if over."""

    @abstractmethod
    def finish(self, acknowledgements: Sequence[Acknowledgement]) -> None:
        """End claims, before or after `HostPacing.release`. A claim that this worker has lost is ignored."""

    @abstractmethod
    def is_finished(self) -> bool:
        """No worker holds a claim, and nothing that the limits allow is queued or waiting."""

    @abstractmethod
    def with_shorter_path(self) -> list[Entry]:
        """Some entries that were fetched into this folder and later reached by a shorter path.

        Their links may now be within the depth limit. Each is returned until `confirm_shorter_path`.
        """

    @abstractmethod
    def confirm_shorter_path(self, entries: Sequence[Entry]) -> None:
        """The links of these entries were added again. One whose path has shortened again stays listed."""

    @abstractmethod
    def reevaluate(
        self, evaluate: Evaluator, *, keys: Collection[str] | None = None, excluded_too: bool = True
    ) -> Changes:
        """Apply `evaluate` to unfinished (and excluded) entries, in batches that do not stall workers.

        With a reason, a queued or waiting entry becomes excluded; without one, an excluded entry is
        queued, as far as `max_queue` allows. A claimed entry only takes the new priority and rank.
        """

    @abstractmethod
    def reprioritise(self, ranking: Ranking) -> Changes:
        """Give unfinished entries new priorities. It may be quicker than `reevaluate`."""

    @abstractmethod
    def requeue(self, state: State, codes: Collection[str] | None = None) -> int:
        """Queue afresh the entries in a state, or those of them with one of these reasons or codes."""


class HostPacing(ABC):
    """Politeness: the connections, delays and pauses that decide when a host is ready for a claim."""

    @abstractmethod
    def sent(self, claim: Claim) -> None:
        """The request of a `paced` claim has gone out. The host's delay counts from now."""

    @abstractmethod
    def release(self, claim: Claim, *, used: bool = True, troubled: bool = False) -> None:
        """Free the claim's connection, once. Unused, it costs no delay; troubled, it slows the host."""

    @abstractmethod
    def hold_host(self, claim: Claim) -> bool:
        """Keep the host from new claims until this one is released. False if another holds it."""

    @abstractmethod
    def delay_of(self, host: str) -> float:
        """The least time between two requests for pages of the host, as it is now."""

    @abstractmethod
    def pause_host(self, host: str, seconds: float) -> None:
        """Claim nothing of the host for this long, even after a restart."""

    @abstractmethod
    def pause_of(self, host: str) -> float:
        """For how many more seconds the host is paused."""

    @abstractmethod
    def resume_host(self, host: str) -> None:
        """End the host's pause."""

    @abstractmethod
    def set_crawl_delay(self, host: str, seconds: float) -> None:
        """Store the host's Crawl-delay. It counts from the latest request."""


class CrawlState(ABC):
    """What workers and commands share besides URLs: the configuration, notes, lists and totals."""

    @property
    @abstractmethod
    def rollbacks(self) -> int:
        """How often the store has lost its latest writes. When this changes, drop what you cached of it."""

    @abstractmethod
    def config_version(self) -> int:
        """Cheap enough to ask before each claim. 0 until a configuration is written."""

    @abstractmethod
    def read_config(self) -> tuple[int, str | None]:
        """The version and the text of the configuration."""

    @abstractmethod
    def write_config(self, text: str, version: int) -> bool:
        """Store it as `version` + 1, unless someone else wrote since `version`."""

    @abstractmethod
    def note(self, name: str) -> str | None: ...

    @abstractmethod
    def put_note(self, name: str, value: str) -> None: ...

    @abstractmethod
    def extend_list(self, name: str, values: Iterable[str]) -> int:
        """Append the values that the list lacks, and return how many those were."""

    @abstractmethod
    def read_list(self, name: str, start: int = 0) -> list[str]: ...

    @abstractmethod
    def totals(self) -> dict[str, int]:
        """The sums of `Acknowledgement.totals`."""

    @abstractmethod
    def reset_totals(self, names: Iterable[str]) -> None: ...

    @abstractmethod
    def reserve_bytes(self, wanted: int, limit: int) -> int | None:
        """How many of these bytes may be stored before the next `finish`, with all under `limit`.

        None means "ask again soon": it depends on what other workers are storing just now.
        """


class Inspector(ABC):
    """Read-only views of the queue and its workers."""

    @abstractmethod
    def lookup(self, key: str) -> Row | None: ...

    @abstractmethod
    def lookup_many(self, keys: Iterable[str]) -> list[Row]:
        """The rows of those keys that are known."""

    @abstractmethod
    def counts(self) -> dict[State, int]:
        """Entries in every state, in constant time."""

    @abstractmethod
    def reason_counts(self, codes: Collection[str]) -> list[ReasonCount]:
        """How many entries failed or were skipped for each reason with one of these codes. Reads all rows."""

    @abstractmethod
    def hosts(self, limit: int) -> list[dict[str, Any]]:
        """The hosts with the most queued: host, queued, in_progress, crawl_delay, paused_for."""

    @abstractmethod
    def upcoming(self, limit: int) -> list[Entry]:
        """Up to `limit` queued entries, best first, whether or not their hosts are ready."""

    @abstractmethod
    def workers(self) -> list[dict[str, Any]]:
        """The latest heartbeat of each living worker."""


class Frontier(ABC):
    """One process's access to a crawl's frontier: its four parts, and the life cycle of a worker.

    Any number of these may be open on one crawl. Only those that called `join` claim; what the
    others add or reprioritise counts from the next claim on.
    """

    queue: UrlQueue
    pacing: HostPacing
    state: CrawlState
    inspector: Inspector

    @abstractmethod
    def join(self) -> None:
        """Become a worker. Claims of workers that are gone return to the queue."""

    @abstractmethod
    def set_limits(self, limits: FrontierLimits) -> None: ...

    @abstractmethod
    def heartbeat(self, info: dict[str, Any]) -> None:
        """Call about once a second: it renews this worker's lease and publishes `info`."""

    @abstractmethod
    def close(self) -> None:
        """Leave. Unfinished claims return to the queue."""
