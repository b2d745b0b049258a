"""Queries on the link graph. They stream, and keep their working sets in SQLite."""

import json
import marshal
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from crawlerproject.core.model.entry import Flag, State
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.storage.catalog import INVALID_BIT
from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.keys import stored_key_policy
from crawlerproject.core.storage.queries.batches import id_ranges
from crawlerproject.core.utils.bounds import MAX_REDIRECTS

MAX_ANCHOR_TEXTS = 1000
_MAX_IN_MEMORY = 20_000
_LINKS_IN_MEMORY = 50_000

StoredLink = tuple[str, str, str, int]  # URL, kind, anchor text and bits
# From a link's key and kind to its URL, kind and anchor text.
DistinctLinks = dict[tuple[str, str], tuple[str, str, str]]


class Inbound(NamedTuple):
    """How many other pages link to a document, and with which anchor texts."""

    key: str
    pages: int
    anchor_texts: list[str]


class PageLinks(NamedTuple):
    """A page, or another document that has links, with its distinct links."""

    key: str
    url: str
    is_page: bool
    is_sitemap: bool  # if it is no page
    generation: int
    links: DistinctLinks
    listed: list[StoredLink]  # all of them, also those that lead to the same URL


def linking_document_count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM links"))


def page_links(db: Database) -> Iterator[PageLinks]:
    """Read in batches."""
    url_key = stored_key_policy(db).key
    query = f"""SELECT key, links.url, is_page, flags & {Flag.START | Flag.SITEMAP}, ifnull(generation, 0),
                       links
                FROM links LEFT JOIN results USING (key) LEFT JOIN urls USING (key)
                WHERE links.rowid BETWEEN ? AND ?"""
    for id_range in id_ranges(db, "links", 50):
        for key, url, is_page, is_sitemap, generation, stored in db.execute(query, id_range).fetchall():
            links = _distinct_links(listed := json.loads(stored), url_key)
            yield PageLinks(key, url, bool(is_page), bool(is_sitemap), generation, links, listed)


def broken_link_lookup(db: Database) -> Callable[[str], tuple[int | None, str] | None]:
    """A look-up by key: the status and reason of a URL that is invalid or fails, also after redirects."""
    _resolve_redirects(db)
    db.execute("DROP TABLE IF EXISTS temp.broken")
    db.execute("CREATE TEMP TABLE broken (key TEXT PRIMARY KEY, status, reason) WITHOUT ROWID")
    db.execute(
        f"""INSERT INTO broken SELECT key, status, reason FROM urls LEFT JOIN results USING (key)
            WHERE state = {State.FAILED:d} AND ifnull(reason, '') NOT GLOB '{Reason.NOT_RENDERED}*'
                  OR reason = '{Reason.INVALID_URL}'"""
    )
    db.execute(
        """INSERT OR IGNORE INTO broken
           SELECT redirect_ends.key, status, reason FROM redirect_ends JOIN broken ON broken.key = final"""
    )
    return _lookup(db, "broken", "status, reason")


def _lookup(db: Database, table: str, columns: str) -> Callable[[str], Any]:
    """From a key to these columns of its row, or None. A small table is read into memory."""
    if db.value(f"SELECT count(*) FROM {table}") <= _MAX_IN_MEMORY:
        return {row[0]: row[1:] for row in db.execute(f"SELECT key, {columns} FROM {table}")}.get
    query = f"SELECT {columns} FROM {table} WHERE key = ?"
    return lru_cache(_MAX_IN_MEMORY)(lambda key: db.execute(query, (key,)).fetchone())


def inbound(db: Database) -> Iterator[Inbound]:
    """The hyperlinks to each document that has any, also through redirects. In the order of the keys."""
    _resolve_redirects(db)
    redirect_end = _lookup(db, "redirect_ends", "final")
    db.execute("DROP TABLE IF EXISTS temp.inbound_parts")
    db.execute("CREATE TEMP TABLE inbound_parts (key, pages, texts)")
    db.executemany("INSERT INTO inbound_parts VALUES (?, ?, ?)", _inbound_parts(db, redirect_end))
    rows = db.execute("SELECT * FROM inbound_parts WHERE key IN (SELECT key FROM documents) ORDER BY +key")
    for key, parts in groupby(rows, itemgetter(0)):
        count, texts = 0, list[str]()
        for _, pages, packed in parts:
            count, texts = count + pages, sorted({*texts, *marshal.loads(packed)})[:MAX_ANCHOR_TEXTS]
        yield Inbound(key, count, texts)


def _inbound_parts(
    db: Database, redirect_end: Callable[[str], tuple[str] | None]
) -> Iterator[tuple[str, int, bytes]]:
    """For some pages at a time: each target, how many of them link to it, and their anchor texts."""
    url_key = stored_key_policy(db).key
    rows = db.execute("SELECT key, links FROM links")
    while True:
        pages, texts, links = Counter[str](), defaultdict[str, set[str]](set), 0
        for source, stored in rows:
            targets = set()
            for url, kind, text, bits in json.loads(stored):
                if kind == "link" and not bits & INVALID_BIT:
                    key = url_key(url)
                    target = end[0] if (end := redirect_end(key)) else key
                    targets.add(target)
                    if text and target != source:
                        texts[target].add(text)
                    links += 1
            pages.update(targets - {source})
            if links > _LINKS_IN_MEMORY:
                break
        if not links:
            return
        yield from ((key, count, marshal.dumps(texts[key])) for key, count in pages.items())


def linking_pages(db: Database, url: str, limit: int) -> list[dict[str, str]]:
    """Some of the pages that link to this URL as it is written, with each link's kind and anchor text."""
    url_key = stored_key_policy(db).key
    key = url_key(url)
    rows = db.execute("SELECT url, links FROM links WHERE instr(links, ?) LIMIT ?", (json.dumps(url), limit))
    return [
        {"url": page, "kind": kind, "anchor_text": text}
        for page, stored in rows
        for (target, _), (_, kind, text) in _distinct_links(json.loads(stored), url_key).items()
        if target == key
    ]


def _distinct_links(listed: list[StoredLink], url_key: Callable[[str], str]) -> DistinctLinks:
    """A repeated link keeps its first URL, and its first anchor text that is not empty."""
    links: DistinctLinks = {}
    for url, kind, text, _ in listed:
        identity = (url_key(url), kind)
        if identity not in links:
            links[identity] = (url, kind, text)
        elif not links[identity][2]:
            links[identity] = (links[identity][0], kind, text)
    return links


def _resolve_redirects(db: Database) -> None:
    """Define `url_key` in SQL, and fill `redirect_ends` with the key at the end of each redirect chain.

    A chain also ends at a URL that failed.
    """
    db.create_function("url_key", 1, stored_key_policy(db).key, deterministic=True)
    db.execute("DROP TABLE IF EXISTS temp.redirect_ends")
    db.execute("CREATE TEMP TABLE redirect_ends (key TEXT PRIMARY KEY, final TEXT) WITHOUT ROWID")
    db.execute(
        f"""INSERT INTO redirect_ends SELECT key, url_key(redirect_url) FROM results JOIN urls USING (key)
            WHERE redirect_url IS NOT NULL AND state != {State.FAILED:d}"""
    )
    for _ in range(MAX_REDIRECTS.bit_length()):
        # Each round doubles the length of the chains that are followed to their end.
        db.execute(
            """UPDATE redirect_ends SET final = next.final FROM redirect_ends AS next
               WHERE next.key = redirect_ends.final AND next.final != redirect_ends.final"""
        )
