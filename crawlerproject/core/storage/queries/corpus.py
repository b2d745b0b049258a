"""The texts that go into a corpus, and the URLs that a merge lacks."""

from collections.abc import Callable, Iterator

from crawlerproject.core.model.entry import State
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.storage.database import Database
from crawlerproject.core.utils.bounds import MAX_REDIRECTS


def pages_with_text(db: Database, fingerprint: str, *, without_opt_outs: bool) -> Iterator[tuple[str, str]]:
    """The key and URL of each document that has this text. The one that stores it comes first."""
    query = """SELECT key, metadata ->> 'url' FROM documents
               WHERE fingerprint = ? AND NOT (? AND metadata ->> 'opt_out' NOT NULL)
               ORDER BY has_text DESC, rowid"""
    return db.execute(query, (fingerprint, without_opt_outs))


def is_first_with_text(db: Database, key: str, fingerprint: str) -> bool:
    query = """SELECT coalesce(
        (SELECT key FROM documents WHERE fingerprint = ?1 AND has_text = 1 ORDER BY rowid),
        (SELECT key FROM documents WHERE fingerprint = ?1 ORDER BY rowid))"""
    return bool(db.value(query, fingerprint) == key)


def is_shared_crawl(db: Database) -> bool:
    return db.value("SELECT 1 FROM notes WHERE name = 'job'") is not None


def missing_url_count(db: Database) -> int:
    """The URLs of a shared crawl that were finished by a worker whose folder is not in this catalog.

    The catalog knows only those that its own pages link to, but its samples count the whole job.
    """
    linked = db.value("SELECT count(*) FROM urls WHERE reason = ?", Reason.OTHER_WORKER.value)
    in_job = db.value("SELECT done + failed FROM samples ORDER BY time DESC") or 0
    here = db.value(f"SELECT count(*) FROM urls WHERE state IN ({State.DONE:d}, {State.FAILED:d})")
    return int(max(linked, in_job - here))


def last_text_number(db: Database) -> int:
    """Texts are numbered in the order of their commits. One that is replaced gets a new number."""
    return int(db.value("SELECT ifnull(max(rowid), 0) FROM documents"))


def texts_between(db: Database, after: int, last: int) -> list[tuple[int, str]]:
    """The numbers and metadata of the first few distinct texts in this range."""
    query = """SELECT rowid, metadata FROM documents WHERE rowid > ? AND rowid <= ? AND has_text
               ORDER BY rowid LIMIT 100"""
    return db.execute(query, (after, last)).fetchall()


def text_file_at(db: Database, key_of: Callable[[str], str], url: str) -> tuple[str, str | None, str | None]:
    """The URL that a URL leads to through its redirects, and its text's file or else why there is none."""
    query = """SELECT json_extract(metadata, '$.text_file'), redirect_url,
                       coalesce(reason, (SELECT value FROM notes WHERE name = 'left_because:' || host))
                FROM urls LEFT JOIN results USING (key) LEFT JOIN documents USING (key) WHERE key = ?"""
    for _ in range(MAX_REDIRECTS + 1):
        name, target, reason = db.execute(query, (key_of(url),)).fetchone() or (None, None, None)
        if target is None or reason is not None:
            break
        url = target
    return url, name, reason
