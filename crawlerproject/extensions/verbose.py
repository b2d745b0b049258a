"""The `verbose` option: a line for each URL, file, skip or link."""

import logging
from collections.abc import Sequence
from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawlerproject.core.model.entry import Entry, State
from crawlerproject.core.utils.recent import Recent
from crawlerproject.core.utils.wording import byte_count, printable
from crawlerproject.crawling.commit import Committed
from crawlerproject.scrapy_bridge import signals as runtime_signals
from crawlerproject.scrapy_bridge.runtime import CrawlRuntime

logger = logging.getLogger(__name__)

URLS, PATHS, SKIPS, LINKS = 1, 2, 4, 8
_REMEMBERED_SKIPS = 50_000


def _say(*words: object) -> None:
    logger.info(
        "%s", printable(" ".join(str(word) for word in words if word)), extra={"is_for_terminal": True}
    )


class Verbose:
    """Logs the lines that the bits of `verbose` ask for."""

    def __init__(self, crawler: Crawler) -> None:
        workspace = CrawlRuntime.of(crawler).workspace
        self._bits = workspace.config.options.verbose
        if not self._bits:
            raise NotConfigured
        self._inspector = workspace.frontier.inspector
        self._said: Recent[str, bool] = Recent(_REMEMBERED_SKIPS)
        crawler.signals.connect(self._on_commit, runtime_signals.committed)
        if self._bits & SKIPS:
            workspace.admission.listeners.append(self._on_admission)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _on_admission(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            if entry.reason and entry.key not in self._said:
                # Another link may have brought it in, as when a deep page links to the start.
                row = self._inspector.lookup(entry.key)
                if row is not None and row.state == State.EXCLUDED:
                    self._said[entry.key] = True
                    _say("skipped", entry.url, f"({entry.reason})")

    def _on_commit(self, batch: list[Committed]) -> None:
        for attempt, _, paths in batch:
            url, response, reason = (
                attempt.entry.url,
                attempt.response,
                attempt.outcome and attempt.outcome.reason,
            )
            if attempt.state == State.DECLINED and self._bits & SKIPS:
                _say("skipped", url, f"({reason})")
            elif attempt.state == State.FAILED and self._bits & URLS:
                _say("failed", url, f"({reason})")
            elif attempt.state == State.DONE and response and self._bits & URLS:
                _say(response.status, url, attempt.analysis.media_type, byte_count(response.content.size))
            if self._bits & PATHS:
                for path in paths:
                    _say("saved", url, "as", path)
            if attempt.links and self._bits & LINKS:
                for link in attempt.links.links:
                    _say(link.kind, url, "->", link.url)
