"""The private Scrapy names that the download handler needs."""

from pydispatch.dispatcher import getAllReceivers  # type: ignore[import-untyped]
from scrapy.crawler import Crawler
from scrapy.http import Headers
from scrapy.utils._download_handlers import (
    check_stop_download,
    get_maxsize_msg,
    get_warnsize_msg,
)

__all__ = [
    "check_stop_download",
    "get_maxsize_msg",
    "get_warnsize_msg",
    "has_listeners",
    "headers_from",
]


def has_listeners(crawler: Crawler, signal: object) -> bool:
    return next(getAllReceivers(crawler.signals.sender, signal), None) is not None


def headers_from(fields: dict[bytes, list[bytes]]) -> Headers:
    """`fields` is already as Headers keeps it, with names in title case."""
    headers = Headers()
    dict.update(headers, fields)
    return headers
