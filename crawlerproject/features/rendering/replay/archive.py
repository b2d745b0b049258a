"""The responses in a crawl's WARCs, by what their requests asked for."""

from typing import NamedTuple

from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.folder import Folder
from crawlerproject.core.storage.queries import replay as queries
from crawlerproject.core.storage.queries.warcs import RecordLocation
from crawlerproject.core.storage.warc.content import response_at
from crawlerproject.core.storage.warc.request_query import RequestQuery, request_query
from crawlerproject.core.utils.recent import Recent
from crawlerproject.errors import CrawlError
from crawlerproject.features.rendering.browser.messages import (
    MAX_BODY_BYTES,
    PageRequest,
    Reply,
    header_fields,
)
from crawlerproject.features.rendering.replay.matching import Target

_CACHED_REPLIES, _MOST_CACHED_BYTES = 100, 1 << 20


class Capture(NamedTuple):
    """A whole response in a WARC."""

    target: Target
    status: int
    location: RecordLocation


def target_of(request: PageRequest, url: str) -> Target:
    head = f"{request.method} /\r\nContent-Type: {request.header('content-type') or ''}\r\n\r\n"
    return _target(url, request_query(head.encode("latin-1", "replace") + request.body))


def _target(url: str, stored_query: str | None) -> Target:
    if stored_query is None:
        return Target(url)
    query = RequestQuery.from_catalog(stored_query)
    return Target(url, query.method, query.pywb)


class Archive:
    """Finds and reads records."""

    def __init__(self, folder: Folder, db: Database) -> None:
        self._folder, self._db = folder, db
        self._replies: Recent[RecordLocation, Reply] = Recent(_CACHED_REPLIES)
        queries.index_captures(db)

    def exact(self, target: Target) -> Capture | None:
        """The latest success, or else the latest error."""
        captures = self._captures(queries.captures_of(self._db, target.url))
        return next((one for one in captures if one.target == target), None)

    def siblings(self, target: Target) -> list[Capture]:
        """The successes for the same resource, with any query or body."""
        captures = self._captures(queries.captures_beside(self._db, target.resource[1]))
        return [one for one in captures if one.target.resource == target.resource and one.status < 400]

    def reply(self, capture: Capture) -> Reply | None:
        """None if the record is damaged. A body that is too large for the browser is left out."""
        if (reply := self._replies.get(capture.location)) is not None:
            return reply
        if capture.location.length > MAX_BODY_BYTES:
            return Reply(capture.status, [], b"")
        try:
            found = response_at(self._folder, capture.location, self._folder.scratch)
        except (OSError, CrawlError):
            return None
        if found is None:
            return None
        head, body = found
        reply = Reply(
            capture.status, header_fields(head), body.read() if body.size <= MAX_BODY_BYTES else b""
        )
        if body.size <= _MOST_CACHED_BYTES:
            self._replies[capture.location] = reply
        return reply

    def _captures(self, rows: list[queries.CaptureRow]) -> list[Capture]:
        return [
            Capture(_target(url, query), status, RecordLocation(warc, offset, length))
            for url, query, status, warc, offset, length in rows
        ]
