"""Shortcuts past Scrapy's public API, which spare work for each request and response."""

from pydispatch.dispatcher import getAllReceivers  # type: ignore[import-untyped]
from scrapy.crawler import Crawler
from scrapy.http import Headers


def has_listeners(crawler: Crawler, signal: object) -> bool:
    return next(getAllReceivers(crawler.signals.sender, signal), None) is not None


def headers_from(fields: dict[bytes, list[bytes]]) -> Headers:
    """`fields` is already as Headers keeps it, with names in title case."""
    headers = Headers()
    dict.update(headers, fields)
    return headers


def add_missing_headers(headers: Headers, defaults: Headers) -> None:
    """`setdefault` would put each name and value into its normal form again."""
    for name, values in dict.items(defaults):
        dict.setdefault(headers, name, values.copy())
