"""One try at one URL, from its claim to its commit."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from crawlerproject.frontier.model import Claim, Entry, State

if TYPE_CHECKING:
    from crawlerproject.exchange import Exchange
    from crawlerproject.extract.reading import Reading


class Result(NamedTuple):
    """A row of the `results` table, without its key."""

    status: int | None
    content_type: str | None
    size: int | None
    is_page: bool
    title: str | None
    redirect_url: str | None
    etag: str | None
    last_modified: str | None
    digest: str | None
    fetched_at: float
    generation: int
    change: str | None


@dataclass(slots=True)
class Document:
    text: str
    metadata: dict[str, Any]


@dataclass(slots=True, eq=False)
class Visit:
    """The spider and the pipelines only fill this in. The commit writes it, whole or not at all."""

    entry: Entry
    claim: Claim | None = None  # None for what did not come from the frontier
    state: State | None = None  # None until something decides; QUEUED puts the URL back
    reason: str | None = None
    wait: float = 0.0

    # Everything on the wire, robots.txt and retried answers too.
    exchanges: list[Exchange] = field(default_factory=list)
    # The one among them that is the URL's final answer.
    answer: Exchange | None = None
    # What an earlier run got, when the URL is being refreshed.
    earlier: Result | None = None
    media_type: str | None = None
    format: str = "other"
    reading: Reading | None = None
    redirect_url: str | None = None
    is_page: bool = False
    wanted: bool = True  # passes the filters on types, suffixes and sizes
    digest: str | None = None  # of the decoded body; the commit fills it in

    save_file: bool = False
    document: Document | None = None
    # Outputs add what they stored, as "files", "docs" and "bytes".
    totals: dict[str, int] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def is_final(self) -> bool:
        return self.state is not None and self.state > State.CLAIMED

    @property
    def is_unchanged(self) -> bool:
        """The server said that the earlier answer still holds."""
        return self.earlier is not None and self.answer is not None and self.answer.status == 304

    def decide(self, state: State, reason: str | None = None, wait: float = 0.0) -> None:
        self.state, self.reason, self.wait = state, reason, wait

    def count(self, name: str, amount: int) -> None:
        self.totals[name] = self.totals.get(name, 0) + amount
