"""crawl.sqlite3: opening it, its format version, and transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from crawlerproject.errors import CrawlError

FORMAT_VERSION = 3
APPLICATION_ID = 0x43524157  # "CRAW"
BUSY_SECONDS = 60

RowT = TypeVar("RowT", bound=tuple[Any, ...])


class Database(sqlite3.Connection):
    """An SQLite connection with transactions, snapshots and typed rows."""

    path: Path

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[None]:
        """One transaction, or a part of the open one. Only a durable one is sure to survive power loss."""
        if self.in_transaction:
            yield
            return
        if durable:
            self.execute("PRAGMA synchronous = FULL")
        try:
            self.execute("BEGIN IMMEDIATE")
            yield
            self.execute("COMMIT")
        finally:
            self.rollback()
            if durable:
                self.execute("PRAGMA synchronous = NORMAL")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read one committed state, whatever a running crawl does meanwhile."""
        if self.in_transaction:
            yield
            return
        self.execute("BEGIN")
        try:
            yield
            self.commit()  # keeps temporary tables
        finally:
            self.rollback()

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(query, parameters).fetchone()
        return None if row is None else row[0]

    def rows(self, row_type: type[RowT], query: str, *parameters: object) -> Iterator[RowT]:
        """The rows as NamedTuples. The query's columns must be in the order of the fields."""
        # Unlike `_make`, this runs no Python code for a row.
        return map(partial(tuple.__new__, row_type), self.execute(query, parameters))

    def data_version(self) -> int:
        """A number that changes whenever another connection commits."""
        return int(self.value("PRAGMA data_version"))

    def use_small_cache(self) -> None:
        """For a reader that scans each table once: a large cache would only grow with the crawl."""
        self.execute("PRAGMA cache_size = -2000")

    def connect_again(self) -> "Database":
        """Another connection to the same file. It sees only what is committed."""
        return connect(self.path)


def stored_format(path: Path) -> int | None:
    """The format of a database of ours, from its header; None for any other file.

    SQLite is not asked, because opening a database may write to it.
    """
    try:
        with path.open("rb") as file:
            header = file.read(72)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if header.startswith(b"SQLite format 3\0") and int.from_bytes(header[68:72]) == APPLICATION_ID:
        return int.from_bytes(header[60:64])
    return None


def refuse_newer(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise CrawlError(
            f"{path.parent} has format {version}, but this version reads up to {FORMAT_VERSION}: "
            "upgrade crawlerproject. The folder was not changed."
        )


def _script(name: str) -> str:
    from importlib.resources import files

    return files(__package__).joinpath(name).read_text("utf-8")


def migrate(path: Path) -> None:
    """Bring a database to the newest format, in one transaction. Needs the folder's lock.

    Format 3 has the tables of format 2. It adds flags, reasons, notes and options that format 2 lacks.
    """
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as db:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if 0 < version < FORMAT_VERSION:
            tables = _script("schema_2.sql") if version == 1 else ""
            db.executescript(f"BEGIN IMMEDIATE; {tables} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")


def create(path: Path) -> None:
    """Build the database under another name, so that a crash leaves a whole one or none."""
    temporary = path.with_name(path.name + ".new")
    temporary.unlink(missing_ok=True)
    schema = _script("schema.sql") + _script("schema_2.sql")
    db = sqlite3.connect(temporary, isolation_level=None)
    try:
        db.executescript(
            f"PRAGMA journal_mode = OFF; BEGIN; {schema} PRAGMA application_id = {APPLICATION_ID};"
            f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT; PRAGMA journal_mode = WAL;"
        )
    finally:
        db.close()
    temporary.rename(path)


def address(path: Path) -> str:
    """The URI to open. On read-only media SQLite cannot keep its log's index, and needs none."""
    is_read_only = not os.access(path.parent, os.W_OK) and not path.with_name(path.name + "-wal").exists()
    return f"{path.absolute().as_uri()}?{'immutable=1' if is_read_only else 'mode=rw'}"


def connect(path: Path) -> Database:
    """Open an existing database. It may pass between threads, but serves one at a time."""
    if sqlite3.sqlite_version_info < (3, 38):
        raise CrawlError(f"SQLite 3.38 or newer is needed, but this Python has {sqlite3.sqlite_version}")
    db = sqlite3.connect(
        address(path),
        uri=True,
        timeout=BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        factory=Database,
    )
    db.path = path.absolute()
    try:
        version = db.value("PRAGMA user_version")
        refuse_newer(path, version)
        if version == 1:
            # Only a crawl migrates its folder. A reader gets the newer tables as empty temporary ones.
            db.executescript(_script("schema_2.sql").replace("CREATE TABLE", "CREATE TEMP TABLE"))
        db.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -12000; PRAGMA wal_autocheckpoint = 8000;"
            "PRAGMA journal_size_limit = 64000000; PRAGMA secure_delete = OFF;"
            # On macOS a plain fsync does not reach the drive.
            "PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON;"
        )
    except BaseException:
        db.close()
        raise
    return db
