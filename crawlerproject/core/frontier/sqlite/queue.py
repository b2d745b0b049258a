"""The SQLite queue: claiming and acknowledging. See also insertion.py and bulk_updates.py."""

import math
import time
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from crawlerproject.core.frontier.contracts import Evaluator, Ranking, UrlQueue
from crawlerproject.core.frontier.records import Acknowledgement, Changes, FrontierLimits, pages_left
from crawlerproject.core.frontier.sqlite import insertion
from crawlerproject.core.frontier.sqlite.bulk_updates import BulkUpdates
from crawlerproject.core.frontier.sqlite.changed_hosts import ChangedHosts
from crawlerproject.core.frontier.sqlite.hosts import FILES, PAGES, Host, HostSchedule
from crawlerproject.core.frontier.sqlite.sql import IS_CLAIMED, IS_QUEUED, IS_WAITING, SET_CLAIMED, SET_QUEUED
from crawlerproject.core.frontier.sqlite.state import SqliteCrawlState
from crawlerproject.core.model.entry import Claim, Entry, Flag, State
from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.url_rows import ENTRY_COLUMNS, entry_from

_FROM_HEAD = f"""FROM urls INDEXED BY queue WHERE {IS_QUEUED} AND host = ? AND is_file = ?
                 ORDER BY priority DESC, rank, id LIMIT 1"""
_SELECT_HEAD_ROW = f"SELECT id, attempts, {ENTRY_COLUMNS} {_FROM_HEAD}"
_SELECT_HEAD_ORDER = f"SELECT -priority, rank, id {_FROM_HEAD}"
_SELECT_QUEUED_HOSTS = f"SELECT host FROM counts WHERE {IS_QUEUED} AND n AND host != '*'"
_SELECT_BY_KEY = "SELECT id, state, host FROM urls WHERE key = ?"
_SELECT_FIRST_RETRY = f"SELECT min(not_before) FROM urls WHERE {IS_WAITING} AND is_file = ?"
_CLAIM = f"UPDATE urls {SET_CLAIMED} WHERE id = ?"
_ACKNOWLEDGE = """UPDATE urls SET state = ?, reason = ?, attempts = iif(?, 0, attempts + ?), not_before = ?,
                                  hops = coalesce(?, hops), priority = coalesce(?, priority) WHERE id = ?"""
_RETURN_ALL_CLAIMS = f"UPDATE urls {SET_QUEUED} WHERE {IS_CLAIMED}"
_MARK_REPEATED = f"UPDATE urls SET flags = flags | {Flag.REPEATED} WHERE id = ?"
_QUEUE_AGAIN = (
    f"UPDATE urls {SET_QUEUED}, hops = ?, reason = iif(state = {State.DONE:d}, reason, NULL), "
    f"attempts = iif(state = {State.DONE:d}, attempts, 0) WHERE id = ?"
)
# The condition on is_file lets SQLite search the index `waiting` instead of scanning it.
_QUEUE_DUE_RETRIES = f"""UPDATE urls {SET_QUEUED}
                         WHERE {IS_WAITING} AND is_file IN ({PAGES}, {FILES}) AND not_before <= ?
                         RETURNING host"""


class SqliteUrlQueue(UrlQueue):
    """The queue in the `urls` table. Any process may add to it or change it; one worker claims from it."""

    def __init__(self, db: Database, schedule: HostSchedule, state: SqliteCrawlState) -> None:
        self.limits = FrontierLimits()
        self._db = db
        self._schedule = schedule
        self._state = state
        self._changed_hosts = ChangedHosts(db)
        self._bulk_updates = BulkUpdates(db, self._changed_hosts)
        self._claims: dict[int, Claim] = {}
        self._page_claims: set[int] = set()
        self._repeats: dict[int, int] = {}  # the hops of claimed rows that `repeat` was called for
        self._next_retry = -math.inf  # Unix time

    def start_claiming(self) -> None:
        """Become the worker, and queue again what the previous one left claimed."""
        self._changed_hosts.is_worker = True
        self._db.execute(_RETURN_ALL_CLAIMS)
        self._changed_hosts.add(host for (host,) in self._db.execute(_SELECT_QUEUED_HOSTS))

    def stop_claiming(self) -> None:
        self._changed_hosts.is_worker = False
        self._db.execute(_RETURN_ALL_CLAIMS)

    def add(self, entries: Sequence[Entry]) -> int:
        return insertion.add(self._db, self._changed_hosts, entries, self.limits.max_queue)

    def repeat(self, key: str, hops: int) -> None:
        with self._db.writing():
            row = self._db.execute(_SELECT_BY_KEY, (key,)).fetchone()
            if row is None:
                return
            row_id, state, host = row
            if state >= State.CLAIMED and state != State.EXCLUDED:
                self._db.execute(_MARK_REPEATED, (row_id,))
            if state == State.CLAIMED:
                self._repeats[row_id] = hops
            elif state in (State.DONE, State.FAILED, State.DECLINED):
                self._db.execute(_QUEUE_AGAIN, (hops, row_id))
                self._changed_hosts.add([host])

    def claim(self, most: int) -> list[Claim]:
        self._refresh_schedule()
        claims: list[Claim] = []
        if self._best_queue() is None:
            return claims  # without waiting for the write lock
        with self._db.writing():
            while len(claims) < most and (choice := self._best_queue()):
                host, kind = choice
                row = self._db.execute(_SELECT_HEAD_ROW, (host.name, kind)).fetchone()
                if row is not None:
                    self._db.execute(_CLAIM, (row[0],))
                self._read_head(host, kind)
                if row is not None:
                    claims.append(self._start_claim(host, row))
        return claims

    def seconds_to_wait(self) -> float | None:
        wait = min(self._schedule.next_wake_time() - time.monotonic(), self._next_retry - time.time())
        return None if wait == math.inf else max(wait, 0.0)

    def count_as_page(self, claim: Claim) -> bool:
        if self._pages_left() > len(self._page_claims):
            self._page_claims.add(claim.id)
        return claim.id in self._page_claims

    def finish(self, acknowledgements: Sequence[Acknowledgement]) -> None:
        totals: Counter[str] = Counter()
        with self._db.writing():
            for acknowledgement in acknowledgements:
                claim = acknowledgement.claim
                if self._claims.get(claim.id) is not claim:
                    continue
                del self._claims[claim.id]
                self._page_claims.discard(claim.id)
                totals.update(acknowledgement.totals)
                self._store(acknowledgement)
            self._state.add_to_totals(totals)

    def is_finished(self) -> bool:
        self._refresh_schedule()
        kinds = (PAGES, FILES) if self._pages_left() > 0 else (FILES,)
        return not self._claims and not any(
            self._schedule.queue_counts[kind] or self._first_retry(kind) < math.inf for kind in kinds
        )

    def with_shorter_path(self) -> list[Entry]:
        return insertion.with_shorter_path(self._db)

    def confirm_shorter_path(self, entries: Sequence[Entry]) -> None:
        insertion.confirm_shorter_path(self._db, entries)

    def reevaluate(
        self, evaluate: Evaluator, *, keys: Collection[str] | None = None, excluded_too: bool = True
    ) -> Changes:
        return self._bulk_updates.reevaluate(evaluate, keys, excluded_too, self.limits.max_queue)

    def reprioritise(self, ranking: Ranking) -> Changes:
        return self._bulk_updates.reprioritise(ranking)

    def requeue(self, state: State, codes: Collection[str] | None = None) -> int:
        return self._bulk_updates.requeue(state, codes)

    def _best_queue(self) -> tuple[Host, int] | None:
        return self._schedule.best_queue(time.monotonic(), self._pages_left() > len(self._page_claims))

    def _start_claim(self, host: Host, row: Sequence[Any]) -> Claim:
        claim = self._claims[row[0]] = Claim(row[0], entry_from(row[2:]), row[1])
        if not claim.entry.is_file:
            self._page_claims.add(claim.id)
        self._schedule.take_connection(host, claim)
        return claim

    def _store(self, acknowledgement: Acknowledgement) -> None:
        claim, state = acknowledgement.claim, acknowledgement.state
        hops = self._repeats.pop(claim.id, None)
        if hops is not None and state in (State.DONE, State.FAILED):
            state = State.QUEUED
        not_before = None
        if state == State.WAITING:
            not_before = time.time() + acknowledgement.wait
            self._next_retry = min(self._next_retry, not_before)
        elif state == State.QUEUED:
            self._changed_hosts.add([claim.entry.host])
        self._db.execute(
            _ACKNOWLEDGE,
            (
                state.value,
                acknowledgement.reason,
                acknowledgement.refunds_tries,
                state == State.WAITING,
                not_before,
                hops,
                acknowledgement.priority,
                claim.id,
            ),
        )
        for name, value in acknowledgement.notes.items():
            self._state.put_note(name, value)

    def _pages_left(self) -> float:
        max_pages, max_docs = self.limits.max_pages, self.limits.max_docs
        return pages_left(max_pages, max_docs, self._state.totals()) if max_pages or max_docs else math.inf

    def _first_retry(self, kind: int) -> float:
        first = self._db.value(_SELECT_FIRST_RETRY, kind)
        return math.inf if first is None else float(first)

    def _refresh_schedule(self) -> None:
        """Queue the retries that are due, and read the heads of all queues that changed."""
        if self._next_retry <= time.time():
            with self._db.writing():
                due = self._db.execute(_QUEUE_DUE_RETRIES, (time.time(),))
                self._changed_hosts.add(host for (host,) in due)
            self._next_retry = min(self._first_retry(PAGES), self._first_retry(FILES))
        changed = self._changed_hosts.pending()
        while changed:
            host = self._schedule[changed.pop()]
            self._read_head(host, PAGES)
            self._read_head(host, FILES)
            self._schedule.reschedule(host, time.monotonic())

    def _read_head(self, host: Host, kind: int) -> None:
        head = self._db.execute(_SELECT_HEAD_ORDER, (host.name, kind)).fetchone()
        self._schedule.set_head(host, kind, head)
