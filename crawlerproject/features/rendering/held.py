"""The responses that the crawl already has, so that no page needs to fetch them again."""

import asyncio
from collections import OrderedDict
from contextlib import suppress

from crawlerproject.core.model.entry import Entry, State
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.storage.names import os_path
from crawlerproject.core.storage.warc.content import archived_response
from crawlerproject.core.wire.head import Head, parse_head
from crawlerproject.crawling.commit import Committer
from crawlerproject.crawling.tracker import AttemptTracker
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.errors import CrawlError
from crawlerproject.features.rendering.browser.messages import MAX_BODY_BYTES, Reply, header_fields

CACHE_BYTES = 48 << 20
_BYTES_PER_REPLY = 2048
_POLL_SECONDS = 0.02
# How long another claim of the same URL is waited for. It may be another worker's.
_MOST_POLLS = 150
_ANY_ORIGIN = ("Access-Control-Allow-Origin", "*")


def reply_from(exchange: Exchange) -> Reply | None:
    if exchange.truncated or exchange.content.size > MAX_BODY_BYTES:
        return None
    return Reply(exchange.status, header_fields(parse_head(exchange.head) or Head()), exchange.content.read())


class HeldResponses:
    """Looks in a cache, among the attempts under way, in the WARCs and under files/."""

    def __init__(self, workspace: Workspace, tracker: AttemptTracker, committer: Committer) -> None:
        self._workspace = workspace
        self._tracker = tracker
        self._committer = committer
        self._cache: OrderedDict[str, Reply] = OrderedDict()
        self._cached_bytes = 0

    def cached(self, name: str) -> Reply | None:
        if (reply := self._cache.get(name)) is not None:
            self._cache.move_to_end(name)
        return reply

    def remember(self, name: str, reply: Reply) -> None:
        if name not in self._cache:
            self._cache[name] = reply._replace(sets_cookies=False)
            self._cached_bytes += len(reply.body) + _BYTES_PER_REPLY
        while self._cached_bytes > CACHE_BYTES:
            self.forget(next(iter(self._cache)))

    def forget(self, name: str) -> None:
        if (reply := self._cache.pop(name, None)) is not None:
            self._cached_bytes -= len(reply.body) + _BYTES_PER_REPLY

    def is_fetched(self, entry: Entry) -> bool:
        """Whether the crawl itself has the URL, or is getting it."""
        row = self._workspace.frontier.inspector.lookup(entry.key)
        return row is not None and row.state in (State.CLAIMED, State.DONE)

    def is_page(self, entry: Entry) -> bool:
        row = self._workspace.frontier.inspector.lookup(entry.key)
        return row is not None and not row.entry.is_file

    async def find(self, entry: Entry, *, is_static: bool) -> Reply | None:
        """The response that this pass of the crawl got for a GET.

        files/ holds no headers, so from there only a static file is offered to pages of other origins.
        """
        for _ in range(_MOST_POLLS):
            row = self._workspace.frontier.inspector.lookup(entry.key)
            if row is None or row.state != State.CLAIMED:
                return self._stored(entry.key, is_static) if row and row.state == State.DONE else None
            for attempt in self._tracker.in_engine.values():
                response, analysis = attempt.response, attempt.analysis
                if attempt.entry.key == entry.key and response and analysis and analysis.has_content:
                    return reply_from(response)
            self._committer.commit_soon()
            await asyncio.sleep(_POLL_SECONDS)
        return None

    def _stored(self, key: str, is_static: bool) -> Reply | None:
        workspace = self._workspace
        result, folder = workspace.catalog.result(key), workspace.folder
        if result is None or result.generation != workspace.config.stored.generation:
            return None
        if result.redirect_url is not None and result.status is not None:
            return Reply(result.status, [("Location", result.redirect_url), _ANY_ORIGIN], b"")
        if result.status != 200 or result.size is None or result.size > MAX_BODY_BYTES:
            return None
        # What cannot be read is fetched again.
        with suppress(OSError, CrawlError):
            if found := archived_response(folder, workspace.db, key, folder.scratch):
                return Reply(result.status, header_fields(found[0]), found[1].read())
            if (name := workspace.catalog.file_name(key)) is not None:
                headers = [("Content-Type", result.declared_type or result.content_type or "")]
                body = (folder.files / os_path(name)).read_bytes()
                return Reply(result.status, [*headers, _ANY_ORIGIN] if is_static else headers, body)
        return None
