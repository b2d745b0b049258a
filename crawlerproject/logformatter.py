"""Scrapy's log lines, without the cost of those that no one will see."""

from typing import Any

from scrapy import logformatter


class QuietLogFormatter(logformatter.LogFormatter):
    """For any `log_level` but DEBUG, where Scrapy would build two records for each URL and drop them."""

    def crawled(self, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        return None

    def scraped(self, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        return None
