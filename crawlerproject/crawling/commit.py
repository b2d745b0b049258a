"""Group commit: the one place where finished attempts become permanent."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

from crawlerproject.core.frontier.records import Acknowledgement
from crawlerproject.core.model.attempt import FinishedAttempt
from crawlerproject.core.model.entry import State
from crawlerproject.core.storage.catalog import Catalog
from crawlerproject.core.storage.renderings import counted_in_pass
from crawlerproject.core.storage.sink import Sink, Written
from crawlerproject.core.storage.staging import StagingArea
from crawlerproject.core.utils.spool import SPILL_BYTES
from crawlerproject.crawling.outcome import ABANDONED
from crawlerproject.crawling.receipts import keep_receipt
from crawlerproject.crawling.shutdown import Shutdown
from crawlerproject.crawling.workspace import Workspace

if TYPE_CHECKING:
    from crawlerproject.core.frontier.redis.receipts import Checkpoint

INTERVAL = 0.5
# A batch starts early when it holds this much memory, and fetching pauses at four times as much.
BATCH_BYTES = 8 << 20
_BYTES_PER_ATTEMPT = 16 << 10


class Committed(NamedTuple):
    """An attempt as it was written: what it adds to the crawl's totals, and the files that hold it."""

    attempt: FinishedAttempt
    totals: dict[str, int]
    paths: list[str]


def _memory_of(attempt: FinishedAttempt) -> int:
    markup = len(attempt.rendering.markup or b"") if attempt.rendering else 0
    return (
        _BYTES_PER_ATTEMPT
        + markup
        + sum(min(exchange.content.size, SPILL_BYTES) for exchange in attempt.exchanges)
    )


class Committer:
    """Writes finished attempts in batches.

    Outputs are written and synced first, in a thread. Then one transaction stores their rows with the
    results and the acknowledgements. A crash before it leaves only bytes that the next run drops.
    """

    def __init__(
        self, workspace: Workspace, shutdown: Shutdown, on_commit: Callable[[list[Committed]], None]
    ) -> None:
        self.staging = StagingArea(workspace.folder)
        self.db = workspace.folder.connect()  # for the sinks to read through, in the thread
        self._sinks: Sequence[Sink] = ()
        self.waiting = 0
        self.has_committed = False
        self._workspace = workspace
        self._on_commit = on_commit
        self._shutdown = shutdown
        self._attempts: list[FinishedAttempt] = []
        self._memory = 0
        self._full_at = 0  # the `max_storage` that had no room left
        self._due = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="commit")

    @property
    def is_behind(self) -> bool:
        return self._memory > 4 * BATCH_BYTES

    @property
    def is_full(self) -> bool:
        return 0 < self._workspace.config.options.max_storage <= self._full_at

    def declare_full(self) -> None:
        self._full_at = self._workspace.config.options.max_storage

    def open(self, sinks: Sequence[Sink]) -> None:
        self._sinks = sinks

    def submit(self, attempt: FinishedAttempt) -> None:
        """After a fatal error the attempt is dropped, and the next run fetches its URL again."""
        if self._shutdown.error is not None:
            return
        self._attempts.append(attempt)
        self.waiting += 1
        self._memory += _memory_of(attempt)
        if self._task is None:
            self._task = asyncio.get_running_loop().create_task(self._run())
        if self._memory > BATCH_BYTES or not attempt.is_final:
            self.commit_soon()

    def commit_soon(self) -> None:
        if self._attempts:
            self._due.set()

    async def drain(self) -> None:
        while self._task is not None:
            self.commit_soon()
            await asyncio.wait([self._task], timeout=0.01)

    def close(self) -> None:
        self._thread.shutdown()
        try:
            for sink in self._sinks:
                sink.close(self._workspace.db)
        finally:
            self.db.close()

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            while self._attempts:
                timer = loop.call_later(INTERVAL, self._due.set)
                await self._due.wait()
                timer.cancel()
                self._due.clear()
                batch, self._attempts = self._attempts, []
                # Pipelines end in any order, but of two equal texts the one fetched first is the original.
                batch.sort(key=lambda attempt: attempt.response.started if attempt.response else 0)
                committed = await self._commit(batch)
                self._memory -= sum(map(_memory_of, batch))
                self.waiting -= len(batch)
                self.has_committed = True
                self._on_commit(committed)
        except Exception as error:
            self._attempts, self.waiting, self._memory = [], 0, 0
            self._shutdown.fail(error)
        finally:
            self._task = None

    async def _commit(self, batch: list[FinishedAttempt]) -> list[Committed]:
        loop, workspace = asyncio.get_running_loop(), self._workspace
        limit = workspace.config.options.max_storage
        room = await self._reserve(batch, limit) if limit else None
        cookies, checkpoint = workspace.cookie_file.unsaved_text(), workspace.checkpoint()
        written = await loop.run_in_executor(self._thread, self._write, batch, room, cookies)
        if len(written) < len(batch):
            self._full_at = limit
            for attempt in batch[len(written) :]:
                written.append(Committed(FinishedAttempt(attempt.entry, attempt.claim, ABANDONED), {}, []))
        self._store(written, checkpoint)
        await loop.run_in_executor(self._thread, self._after_store)
        return written

    async def _reserve(self, batch: list[FinishedAttempt], limit: int) -> int:
        """The bytes that this batch may take, while other workers commit theirs."""
        wanted = sum(sink.size_bound(attempt) for attempt in batch for sink in self._sinks)
        while (room := self._workspace.frontier.state.reserve_bytes(wanted, limit)) is None:
            await asyncio.sleep(0.02)
        return room

    def _write(self, batch: list[FinishedAttempt], room: int | None, cookies: str | None) -> list[Committed]:
        """Write the attempts up to the first that might not fit into `room`."""
        # Compressing takes longest, so a worker does it before it holds up the folder's other workers.
        is_ahead = room is None and self._workspace.folder.worker
        early = [sink for sink in self._sinks if is_ahead and sink.has_own_files]
        late = [sink for sink in self._sinks if sink not in early]
        ahead = [[sink.write(attempt) for sink in early] for attempt in batch]
        for sink in early:
            sink.sync()
        self.staging.take_turn(self.db)
        written: list[Committed] = []
        for attempt, parts in zip(batch, ahead, strict=True):
            if room is not None and sum(sink.size_bound(attempt) for sink in self._sinks) > room:
                break
            written.append(self._write_attempt(attempt, late, parts))
            if room is not None:
                room -= written[-1].totals.get("bytes", 0)
        for sink in late:
            sink.sync()
        self.staging.sync()
        if cookies is not None:
            self._workspace.cookie_file.save(cookies)
        return written

    def _write_attempt(
        self, attempt: FinishedAttempt, sinks: list[Sink], earlier: list[Written]
    ) -> Committed:
        if attempt.response is not None and not attempt.response.truncated:
            attempt.response.content.digest()  # hashed here, off the event loop, and kept for the catalog
        totals: Counter[str] = Counter()
        paths = []
        for written in (*earlier, *(sink.write(attempt) for sink in sinks)):
            totals.update(written.totals)
            if written.path:
                paths.append(written.path)
        if attempt.state == State.DONE or attempt.rendering:
            totals["pages"] = attempt.analysis.is_page
            totals["answers"] = attempt.analysis.redirect is None  # the stored name for final responses
            if attempt.rendering or attempt.is_repeat:  # it may have been saved, and then queued again
                before = counted_in_pass(self.db, attempt.entry.key, self._workspace.config.stored.generation)
                if attempt.analysis.redirect:
                    before.pop("docs", None)  # the text stays, or its sink has counted its retraction
                totals.subtract(before)
        elif attempt.retracts and (counted := Catalog(self.db).result(attempt.entry.key)):
            totals["pages"] = -counted.is_page
        return Committed(attempt, totals, paths)

    def _store(self, batch: list[Committed], checkpoint: "Checkpoint | None") -> None:
        workspace = self._workspace
        db, catalog = workspace.db, workspace.catalog
        acknowledgements = []
        with db.writing(durable=True):
            for sink in self._sinks:
                sink.store(db)
            self.staging.store(db)
            for attempt, totals, _ in batch:
                if attempt.outcome is None:
                    continue
                state, reason, wait, _, refunds_tries, priority = attempt.outcome
                if workspace.folder.worker and attempt.claim and state == State.DONE:
                    catalog.note_if_saved_before(attempt.entry, workspace.config.stored.generation)
                if attempt.is_final:
                    catalog.store(attempt, workspace.config.stored.generation)
                    if workspace.is_shared or attempt.claim is None:
                        catalog.record_state(attempt.entry, state, reason)
                if attempt.claim is not None:
                    notes = dict(attempt.notes)
                    acknowledgements.append(
                        Acknowledgement(
                            attempt.claim,
                            state,
                            reason,
                            wait,
                            totals,
                            notes,
                            priority,
                            refunds_tries=refunds_tries,
                        )
                    )
            if not workspace.is_shared:
                workspace.frontier.queue.finish(acknowledgements)
            elif checkpoint is not None:
                keep_receipt(db, workspace.folder.worker, checkpoint.receipt(acknowledgements))
        if workspace.is_shared:
            workspace.frontier.queue.finish(acknowledgements)

    def _after_store(self) -> None:
        self.staging.committed()
        for sink in self._sinks:
            sink.committed()
