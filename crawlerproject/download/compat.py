"""Shortcuts past Scrapy's public API, which spare work for each request and response."""

from pydispatch.dispatcher import getAllReceivers  # type: ignore[import-untyped]
from scrapy.crawler import Crawler
from scrapy.http import Headers


def has_listeners(crawler: Crawler, signal: object) -> bool:
    return next(getAllReceivers(crawler.signals.sender, signal), None) is not None


def headers_from(fields: dict[bytes, list[bytes]]) -> Headers:
    """`fields` is already as Headers may keep it, with each name once and in title case."""
    headers = Headers()
    dict.update(headers, fields)
    return headers
