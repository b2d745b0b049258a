"""Bring a folder back to its last commit, however its crawl ended."""

from crawlerproject.database import Database
from crawlerproject.folder import Folder
from crawlerproject.outputs.stage import Stage


def recover(folder: Folder, db: Database) -> None:
    """Needs the folder's lock."""
    Stage(folder).recover(db)
    for draft in (*folder.path.glob(".*.part"), *folder.warc.glob(".*.part")):
        draft.unlink()
    if folder.warc.exists():
        from crawlerproject.outputs.warc import store

        store.recover(folder, db)
