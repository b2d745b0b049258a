"""The `upload` option."""

from collections.abc import Mapping
from typing import Any

from crawlerproject.crawling.feature import Feature
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.summary import Summary
from crawlerproject.features.upload.outbox import check_store
from crawlerproject.features.upload.uploads import Uploads


class Upload(Feature):
    """Uploads each WARC as it is closed, and the tables at the end."""

    @classmethod
    def check_options(cls, given: Mapping[str, Any], *, is_generic: bool) -> None:
        if given.get("upload"):
            check_store(given["upload"])  # before the crawl stores it

    @classmethod
    def is_wanted(cls, crawl: Crawl) -> bool:
        return bool(crawl.workspace.config.options.upload)

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        self._uploads = Uploads(crawl.workspace, crawl.shutdown.stop)

    def open(self) -> None:
        self._uploads.open()

    def tick(self) -> None:
        self._uploads.watch()

    def is_behind(self) -> bool:
        return self._uploads.is_behind

    def status(self) -> dict[str, str]:
        return {"upload": state} if (state := self._uploads.state()) else {}

    async def finish(self, summary: Summary) -> None:
        try:
            if self.crawl.shutdown.error is None and not self.crawl.workspace.folder.worker:
                await self._uploads.finish(summary, self._keep_alive)
        finally:
            self._uploads.stop()

    def _keep_alive(self) -> None:
        self._uploads.is_interrupted = self.crawl.engine.is_interrupted()
        self.crawl.heartbeat.beat_if_due(0, self.status)
