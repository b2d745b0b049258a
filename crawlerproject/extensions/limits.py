"""The limit on a run's time. The frontier holds those on pages, and the commit that on storage."""

import time
from typing import Self

from scrapy.crawler import Crawler

from crawlerproject import run as run_signals
from crawlerproject.run import Run


class TimeLimit:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._check, run_signals.ticked)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _check(self) -> None:
        run = Run.of(self._crawler)
        if 0 < run.options.max_time <= time.time() - run.started:
            run.stop("max_time")
