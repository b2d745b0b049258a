"""Small JSON records in the frontier, which survive a restart and are shared by all workers."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.utils.recent import Recent

Record = dict[str, Any]

# Another worker's change shows after at most this long.
_CACHE_SECONDS = 1.0
_CACHED_RECORDS = 5000


class SharedNotes:
    """Reads and changes the records whose note names start with `prefix`."""

    def __init__(self, state: CrawlState, prefix: str) -> None:
        self._state = state
        self._prefix = prefix
        self._cache: Recent[str, tuple[float, Record]] = Recent(_CACHED_RECORDS)

    def get(self, name: str) -> Record:
        """The record, which is empty if there is none. Do not change it."""
        cached = self._cache.get(name)
        if cached is None or cached[0] < time.monotonic():
            cached = self._cache[name] = time.monotonic() + _CACHE_SECONDS, self.newest(name)
        return cached[1]

    def forget(self, name: str) -> None:
        """Have the next `get` read the newest version."""
        self._cache.pop(name, None)

    @contextmanager
    def editing(self, name: str) -> Iterator[Record]:
        """Change the newest version. Of two workers' edits in the same instant, one may be lost."""
        record = self.newest(name)
        before = json.dumps(record)
        yield record
        if (text := json.dumps(record)) != before:
            self._state.put_note(self._prefix + name, text)
        self._cache[name] = time.monotonic() + _CACHE_SECONDS, record

    def newest(self, name: str) -> Record:
        record: Record = json.loads(self._state.note(self._prefix + name) or "{}")
        return record
