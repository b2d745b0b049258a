"""Keep Scrapy's feed files in step with the commit."""

import errno
import logging
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from crawlerproject.core.model.attempt import FinishedAttempt
from crawlerproject.core.model.entry import State
from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.durable import sync_descriptor
from crawlerproject.core.storage.folder import Folder, refuse_crawl_files
from crawlerproject.core.storage.sink import NOTHING, Sink, Written
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.errors import CrawlError
from crawlerproject.scrapy_bridge import compat

if TYPE_CHECKING:
    from scrapy.extensions.feedexport import FeedExporter

logger = logging.getLogger(__name__)

# A pipe or a terminal, and a file that the exporter closed just now.
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.EBADF)


def check_feed_targets(settings: BaseSettings, out: str | None) -> None:
    """Raise UsageError for a feed that would land on a crawl's own files."""
    for uri in filter(_is_local, _feed_uris(settings)):
        path = Path(file_uri_to_path(uri) if uri.startswith("file:") else uri)
        refuse_crawl_files(path, [Folder(out)] if out else [])


def append_to_local_feeds(settings: BaseSettings) -> None:
    """That is Scrapy's default, but it warns unless it is told so. Remote feeds may have no such mode."""
    if (uris := _feed_uris(settings)) and all(map(_is_local, uris)):
        settings.set("FEED_MODE", "append", "addon")


def continue_feeds(crawler: Crawler, workspace: Workspace) -> None:
    """Call it before the spider opens. In a crawl that resumes, a feed that is to be created may exist."""
    exporter, stored = _exporter_of(crawler), workspace.config.stored
    if exporter is None or not (stored.generation or workspace.frontier.inspector.counts()[State.DONE]):
        return
    for uri, options in exporter.feeds.items():
        if options.get("mode") == "create" and _is_local(uri):
            options["mode"] = "append"
        if options.get("overwrite") and not (uri.startswith("stdout:") or stored.refreshing):
            logger.warning(
                "A feed is overwritten, but this crawl resumes: it gets only the items of this run. "
                "Use -o to append"
            )


def feed_sinks(crawler: Crawler) -> list[Sink]:
    return [FeedSink(exporter)] if (exporter := _exporter_of(crawler)) else []


def _exporter_of(crawler: Crawler) -> "FeedExporter | None":
    if not _feed_uris(crawler.settings):
        return None
    from scrapy.extensions.feedexport import FeedExporter

    return crawler.get_extension(FeedExporter)


def _feed_uris(settings: BaseSettings) -> list[str]:
    return [str(uri) for uri in (*settings.getdict("FEEDS"), settings["FEED_URI"]) if uri]


def _is_local(uri: str) -> bool:
    return urlsplit(uri).scheme in ("", "file")


class FeedSink(Sink):
    """Items reach the disk before the requests that gave them are acknowledged."""

    def __init__(self, exporter: "FeedExporter") -> None:
        self._exporter = exporter

    def size_bound(self, attempt: FinishedAttempt) -> int:
        return 0

    def write(self, attempt: FinishedAttempt) -> Written:
        return NOTHING  # the exporter has written the items

    def sync(self) -> None:
        for slot in list(self._exporter.slots):
            if compat.is_feed_skipped(slot):
                raise CrawlError(
                    f"the feed {slot.uri} exists already, so its items would be lost: "
                    "remove it, or set FEED_MODE=append, and run the command again"
                )
            if slot.file is None or "postprocessing" in slot.feed_options:
                continue
            try:
                slot.file.flush()
                sync_descriptor(slot.file.fileno())
            except ValueError:
                pass  # closed, and so flushed
            except OSError as error:
                if error.errno not in _CANNOT_SYNC:
                    raise

    def store(self, db: Database) -> None:
        """A feed has no rows."""
