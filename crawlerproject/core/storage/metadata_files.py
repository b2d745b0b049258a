"""Update the metadata files of a whole crawl.

Replacing a file takes some forty times as long as writing over it, so these do not pass the staging area.
Their rows are committed first, with a note that stays until all files are on disk. From the rows,
`recover` mends what a crash has left.
"""

import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from crawlerproject.core.storage.content import DocumentRow
from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.durable import sync_paths
from crawlerproject.core.storage.folder import Folder
from crawlerproject.core.storage.names import os_path
from crawlerproject.core.storage.queries.batches import id_ranges

_NOTE = "updating_metadata"
# No signal tears a write that fits one page of memory.
_ATOMIC_BYTES = 4096


def are_being_updated(db: Database) -> bool:
    """Whether the files may lag behind their rows."""
    return db.value("SELECT 1 FROM notes WHERE name = ?", _NOTE) is not None


class MetadataFiles:
    """Needs the folder's lock."""

    def __init__(self, folder: Folder, db: Database) -> None:
        self._folder, self._db = folder, db
        self._root = f"{folder.path}/"
        self._syncing: Future[None] | None = None

    def update(self, documents: Sequence[tuple[DocumentRow, str]]) -> None:
        """Give each its new metadata. Call `finish` after the last."""
        if not documents:
            return
        with self._db.writing(durable=True):
            self._db.execute("INSERT OR IGNORE INTO notes VALUES (?, '')", (_NOTE,))
            changes = ((metadata, row.key) for row, metadata in documents)
            self._db.executemany("UPDATE documents SET metadata = ? WHERE key = ?", changes)
        self._write_all(documents)

    def finish(self) -> None:
        self._wait_for_disk()
        if are_being_updated(self._db):
            with suppress(OSError):
                self._folder.scratch.rmdir()
            with self._db.writing():
                self._db.execute("DELETE FROM notes WHERE name = ?", (_NOTE,))

    def recover(self) -> None:
        if are_being_updated(self._db):
            for id_range in id_ranges(self._db, "documents"):
                query = "SELECT * FROM documents WHERE rowid BETWEEN ? AND ?"
                self._write_all([(row, row.metadata) for row in self._db.rows(DocumentRow, query, *id_range)])
            self.finish()

    def _write_all(self, documents: Sequence[tuple[DocumentRow, str]]) -> None:
        written = set()
        for row, metadata in documents:
            path, content = self._root + os_path(row.metadata_file), metadata.encode()
            if not _overwrite(path, content):
                self._replace(path, content)
                written.add(os.path.dirname(path))
            written.add(path)
        self._wait_for_disk()
        # The disk takes as long for a batch as the next one takes to work out.
        thread = ThreadPoolExecutor(1)
        self._syncing = thread.submit(sync_paths, written)
        thread.shutdown(wait=False)

    def _wait_for_disk(self) -> None:
        if self._syncing is not None:
            self._syncing.result()

    def _replace(self, path: str, content: bytes) -> None:
        self._folder.scratch.mkdir(exist_ok=True)
        (draft := self._folder.scratch / "metadata").write_bytes(content)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        draft.replace(path)


def _overwrite(path: str, content: bytes) -> bool:
    """False unless one write covers the old content. A file with a second name may be someone's backup."""
    if len(content) > _ATOMIC_BYTES:
        return False
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        status = os.fstat(descriptor)
        may_write = status.st_nlink == 1 and status.st_size <= len(content)
        return may_write and os.write(descriptor, content) == len(content)
    finally:
        os.close(descriptor)
