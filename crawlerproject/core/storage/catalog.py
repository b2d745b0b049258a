"""Results and links: written with each commit, and read back while crawling."""

import json
import time
from collections.abc import Callable, Iterable, Sequence

from crawlerproject.core.model.attempt import FinishedAttempt
from crawlerproject.core.model.entry import Entry, Flag, Row, State
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.links import Link
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.model.result import Result
from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.page_changes import PageChanges
from crawlerproject.core.storage.page_history import store_failure, store_page_facts, store_removed_links
from crawlerproject.core.storage.queries.consistency import SAVED_TWICE_NOTE
from crawlerproject.core.storage.url_rows import INSERT_ENTRY, REPLACE_ENTRY, values_of
from crawlerproject.core.utils.wording import printable

_RESULT_COLUMNS = ", ".join(Result._fields)
INVALID_BIT = 4  # of a stored link; schema.sql lists them all
_GONE = (404, 410)
_UNFINISHED_HERE = f"""
SELECT id, key FROM urls WHERE state NOT IN ({State.DONE:d}, {State.FAILED:d}, {State.DECLINED:d})
AND id > ? ORDER BY id LIMIT 1000
"""
_NOTE_SAVED_TWICE = f"""
INSERT OR IGNORE INTO notes SELECT '{SAVED_TWICE_NOTE}' || key, url FROM urls JOIN results USING (key)
WHERE key = ? AND generation = ? AND state = {State.DONE:d} AND status BETWEEN 200 AND 299
"""


_compact_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def _packed(links: Iterable[Link]) -> str:
    packed = []
    for url, kind, text, file, nofollow, valid, sitemap, action, policy, asks in links:
        marks = file + 2 * nofollow + 4 * (not valid) + 8 * sitemap + 16 * action
        packed.append((url, kind, text, marks + 32 * policy + 256 * asks))
    return _compact_json(packed)


def _unpacked(url: str, kind: str, text: str, bits: int) -> Link:
    marks = bool(bits & 1), bool(bits & 2), not bits & 4, bool(bits & 8), bool(bits & 16)
    return Link(url, kind, text, *marks, referrer_policy=bits >> 5 & 7, asks_first=bool(bits & 256))


class Catalog:
    """What a crawl has fetched: each URL's latest result and links."""

    def __init__(self, db: Database, *, is_refreshable: bool = True) -> None:
        self.db = db
        self._changes = PageChanges(db) if is_refreshable else None

    def result(self, key: str) -> Result | None:
        row = self.db.execute(f"SELECT {_RESULT_COLUMNS} FROM results WHERE key = ?", (key,)).fetchone()
        return None if row is None else Result(*row)

    def first_pages(self, host: str, max_bytes: int) -> list[tuple[str, str | None, int]]:
        """The URL, title and size of two pages of the host that worked, among the crawl's first URLs."""
        query = """SELECT url, title, size FROM urls JOIN results USING (key)
                   WHERE id <= 1000 AND host = ? AND status = 200 AND is_page AND size <= ?
                   ORDER BY id LIMIT 2"""
        return self.db.execute(query, (host, max_bytes)).fetchall()

    def pages_like(self, pattern: str, most: int) -> list[str]:
        """The keys of pages that match a GLOB pattern, which should begin with plain text."""
        query = "SELECT key FROM results WHERE key GLOB ? AND status = 200 AND is_page LIMIT ?"
        return [key for (key,) in self.db.execute(query, (pattern, most))]

    def file_name(self, key: str) -> str | None:
        name: str | None = self.db.value("SELECT name FROM files WHERE key = ?", key)
        return name

    def links(self, key: str) -> list[Link]:
        stored = self.db.value("SELECT links FROM links WHERE key = ?", key)
        return [_unpacked(*link) for link in json.loads(stored or "[]")]

    def store(self, attempt: FinishedAttempt, generation: int) -> None:
        """Record a final attempt. A refresh that gets no response leaves the previous result as it is."""
        key = attempt.entry.key
        store_failure(self.db, attempt, generation)
        result = _result_of(attempt, generation)
        if result is None:
            return
        # A link check is never refreshed, so its pages need no digests.
        if self._changes is not None and not (attempt.links and attempt.links.fragments):
            is_changed = result.change == "changed"
            if is_changed and attempt.previous and self._changes.shows_the_same(attempt, attempt.previous):
                result = result._replace(change=None)
            self._changes.remember(attempt)
        if attempt.rendering and attempt.previous and attempt.previous.generation == generation:
            result = result._replace(change=attempt.previous.change or result.change)  # its second visit
        placeholders = ", ?" * len(result)
        self.db.execute(
            f"INSERT OR REPLACE INTO results (key, {_RESULT_COLUMNS}) VALUES (?{placeholders})",
            (key, *result),
        )
        if attempt.analysis.is_not_modified or _is_failed_refresh(attempt):
            return
        if attempt.links is not None and attempt.links.fragments is not None:
            anchors, fragment_links, *rest, looks_scripted = attempt.links.fragments
            may_lack_anchors = looks_scripted and not attempt.links.is_rendered
            row = (key, json.dumps(anchors), json.dumps(fragment_links), *rest, may_lack_anchors)
            self.db.execute("INSERT OR REPLACE INTO fragments VALUES (?, ?, ?, ?, ?, ?)", row)
        store_page_facts(self.db, attempt)
        store_removed_links(self.db, attempt, generation)
        if attempt.links is not None and attempt.links.links:
            links = _packed(attempt.links.links)
            self.db.execute("INSERT OR REPLACE INTO links VALUES (?, ?, ?)", (key, attempt.entry.url, links))
        else:
            self.db.execute("DELETE FROM links WHERE key = ?", (key,))

    def sample(self, counts: dict[State, int], stored_bytes: int) -> None:
        queued = counts[State.QUEUED] + counts[State.WAITING] + counts[State.CLAIMED]
        with self.db.writing():
            self.db.execute(
                "INSERT INTO samples VALUES (?, ?, ?, ?, ?)",
                (time.time(), counts[State.DONE], counts[State.FAILED], queued, stored_bytes),
            )

    def record_why_left(self, reason: Reason | None, by_host: Iterable[tuple[str, str]] = ()) -> None:
        """Note why URLs stay queued as a run ends, for all hosts and for some. The next run drops that."""
        with self.db.writing():
            self.db.execute("DELETE FROM notes WHERE name GLOB 'left_because*'")
            self.db.executemany("INSERT INTO notes VALUES ('left_because:' || ?, ?)", by_host)
            if reason is not None:
                self.db.execute("INSERT INTO notes VALUES ('left_because', ?)", (reason.value,))

    def record_shortfalls(self, lines: Sequence[str]) -> None:
        """What the copy lacks through a fault of ours, for the report and the dashboard."""
        with self.db.writing():
            self.db.execute(
                "REPLACE INTO notes VALUES ('shortfalls', ?)", ("\n".join(map(printable, lines)),)
            )

    # When the queue is elsewhere, the `urls` table is only this worker's record of it.

    def record_discovered(self, entries: Sequence[Entry]) -> None:
        rows = [
            (*values_of(entry), int(State.EXCLUDED if entry.reason else State.QUEUED)) for entry in entries
        ]
        with self.db.writing():
            self.db.executemany(f"{INSERT_ENTRY} ON CONFLICT DO NOTHING", rows)

    def note_if_saved_before(self, entry: Entry, generation: int) -> None:
        """For `crawler check`. Call it before the new result is stored."""
        if not entry.flags & Flag.REPEATED:
            self.db.execute(_NOTE_SAVED_TWICE, (entry.key, generation))

    def record_state(self, entry: Entry, state: State, reason: str | None) -> None:
        entry.reason = reason
        self.db.execute(REPLACE_ENTRY, (*values_of(entry), state.value))

    def copy_states(self, lookup_many: Callable[[Iterable[str]], list[Row]]) -> None:
        """Ask the shared frontier what became of the URLs that were found here and not finished here."""
        last = 0
        while rows := self.db.execute(_UNFINISHED_HERE, (last,)).fetchall():
            last = rows[-1][0]
            shared = lookup_many(key for _, key in rows)
            with self.db.writing():
                for row in shared:
                    # Junk that was dropped as it was claimed is no worker's result either.
                    if row.state == State.EXCLUDED or (row.entry.reason or "").startswith(
                        (Reason.JUNK, Reason.ACTION)
                    ):
                        self.record_state(row.entry, State.EXCLUDED, row.entry.reason)
                    elif row.state <= State.CLAIMED:
                        self.record_state(row.entry, State.QUEUED, None)
                    else:
                        self.record_state(row.entry, State.DECLINED, Reason.OTHER_WORKER)


def _is_failed_refresh(attempt: FinishedAttempt) -> bool:
    """A refresh failed, but did not learn that the URL is gone: what was known of it still stands."""
    if attempt.previous is None or attempt.response is None or attempt.previous.status in _GONE:
        return False
    return attempt.state == State.FAILED and attempt.response.status not in _GONE


def _result_of(attempt: FinishedAttempt, generation: int) -> Result | None:
    response, previous = attempt.response, attempt.previous
    if response is None:
        return None
    if previous is not None and attempt.analysis.is_not_modified:
        return previous._replace(fetched_at=response.started, generation=generation, change=None)
    if previous is not None and _is_failed_refresh(attempt):
        return previous._replace(
            status=response.status, fetched_at=response.started, generation=generation, change=None
        )
    redirect_url = attempt.analysis.redirect.url if attempt.analysis.redirect else None
    title = attempt.links.title if attempt.links else None
    return Result(
        status=response.status,
        content_type=attempt.analysis.media_type,
        size=_size(response),
        is_page=attempt.analysis.is_page,
        title=title and title.encode(errors="replace").decode(),
        redirect_url=redirect_url,
        etag=response.headers.get("etag"),
        last_modified=response.headers.get("last-modified"),
        digest=response.digest,
        fetched_at=response.started,
        generation=generation,
        change=_change(attempt, response, redirect_url) if generation else None,
        in_sitemap=attempt.analysis.is_page
        and attempt.analysis.in_scope
        and not (attempt.links and attempt.links.noindex),
        declared_type=response.headers.get("content-type"),
    )


def _size(response: Exchange) -> int | None:
    if not response.truncated:
        return response.content.size
    announced = response.headers.get("content-length", "")
    return int(announced) if announced.isdecimal() and len(announced) < 19 else None


def _change(attempt: FinishedAttempt, response: Exchange, redirect_url: str | None) -> str | None:
    previous = attempt.previous
    was_there = previous is not None and previous.status is not None and previous.status not in _GONE
    if attempt.state != State.DONE:
        return "gone" if was_there and response.status in _GONE else None
    if previous is None or not was_there:
        return "new"
    if redirect_url or previous.redirect_url:
        return None if redirect_url == previous.redirect_url else "changed"
    return None if response.digest == previous.digest else "changed"
