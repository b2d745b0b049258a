"""Give a folder its final form when a crawl has ended."""

import logging
from collections.abc import Sequence

from crawlerproject.core.exports.background import writing_tables
from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.folder import Folder
from crawlerproject.core.storage.metadata import finalise_metadata
from crawlerproject.core.storage.queries.sitemaps import compare_with_sitemaps
from crawlerproject.core.storage.recovery import recover
from crawlerproject.core.utils.progress import Progress, no_progress
from crawlerproject.crawling.feature import Feature
from crawlerproject.crawling.shortfalls import own_shortfalls
from crawlerproject.crawling.summary import Summary, summarise
from crawlerproject.crawling.workspace import Workspace

logger = logging.getLogger(__name__)

_URLS_THAT_CLOSE_SLOWLY = 20_000


def finalise_folder(folder: Folder, db: Database, progress: Progress = no_progress) -> None:
    """Recover the last commit, and bring the metadata files up to date. Needs the folder's lock."""
    recover(folder, db)
    finalise_metadata(folder, db, progress)


def finish_run(
    workspace: Workspace,
    summary: Summary,
    outputs: set[str],
    features: Sequence[type[Feature]],
    progress: Progress,
    *,
    is_full: bool,
    was_idle: bool,
) -> None:
    """After the last commit: fill in the summary, and write the metadata, the tables and the report."""
    folder, db = workspace.folder, workspace.db
    if sum(workspace.frontier.inspector.counts().values()) > _URLS_THAT_CLOSE_SLOWLY:
        logger.info("All is saved. Writing the tables and the report...", extra={"is_for_terminal": True})
    workspace.finish()
    compare_with_sitemaps(db)
    feature_lines = [line for feature in features for line in feature.summary_lines(workspace)]
    summary.shortfalls = own_shortfalls(workspace)
    summary.shortfalls += [line for feature in features for line in feature.shortfalls(workspace)]
    workspace.catalog.record_shortfalls(summary.shortfalls)
    summarise(summary, workspace, outputs, feature_lines, is_full=is_full, was_idle=was_idle)
    recover(folder, db)
    with writing_tables(folder, db, with_site_map="sitemap" in outputs, progress=progress):
        finalise_metadata(folder, db, progress)
    workspace.end_refresh()
