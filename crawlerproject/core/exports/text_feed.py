"""The texts of a running crawl, read from its folder as they are committed.

The folder is the buffer, so a slow reader takes no memory and does not hold up the crawl.
"""

import base64
import hashlib
import json
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from crawlerproject.core.exports.corpus import corpus_row
from crawlerproject.core.storage.committed import CommittedFiles
from crawlerproject.core.storage.folder import Folder
from crawlerproject.core.storage.queries.corpus import texts_between

POLL_SECONDS = 0.05
_NO_END = 1 << 62


class TextFeed:
    """Gives rows as `export --jsonl` has them. `earlier` is the `last_text_number` from before this run."""

    def __init__(self, folder: Folder, earlier: int) -> None:
        self._folder = folder
        self._earlier = self._last = earlier
        # A database without a name is a temporary one, which moves to disk as it grows.
        self._given = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._given.close)
        self._given.execute("CREATE TABLE given (url PRIMARY KEY, digest) WITHOUT ROWID")

    def new(self) -> Iterator[dict[str, Any]]:
        """Those that were committed since the last call."""
        for number, row in self._between(self._last, _NO_END):
            self._last = number
            if self._is_news(row):
                yield row

    def rest(self) -> Iterator[dict[str, Any]]:
        """When the run has ended: its last texts, then those of earlier runs that it has not replaced."""
        yield from self.new()
        yield from (row for _, row in self._between(0, self._earlier))

    def _is_news(self, row: dict[str, Any]) -> bool:
        """A page that gets the browser later is committed again, mostly with the same text."""
        note = """INSERT INTO given VALUES (:url, :digest)
                  ON CONFLICT DO UPDATE SET digest = :digest WHERE digest != :digest"""
        digest = hashlib.sha256(row["text"].encode()).digest()
        return self._given.execute(note, {"url": row["url"], "digest": digest}).rowcount > 0

    def _between(self, after: int, last: int) -> Iterator[tuple[int, dict[str, Any]]]:
        while True:
            # No connection stays open while the reader works, perhaps in another thread.
            with closing(self._folder.connect()) as db, db.snapshot():
                batch, files = texts_between(db, after, last), CommittedFiles(self._folder, db)
            if not batch:
                return
            after = batch[-1][0]
            for number, stored in batch:
                metadata = json.loads(stored)
                text = files.read(metadata["text_file"], base64.b64decode(metadata["fingerprint"]))
                if text is not None:  # or else a later commit has replaced it
                    yield number, corpus_row(metadata, [], text.decode())
