"""The private Scrapy names that the download handler needs."""

from types import ModuleType

from pydispatch.dispatcher import getAllReceivers  # type: ignore[import-untyped]
from scrapy.crawler import Crawler
from scrapy.http import Headers


def stock_helpers() -> ModuleType:
    """Scrapy's own steps and messages. Few crawls need them, and they load Twisted's whole HTTP client."""
    from scrapy.utils import _download_handlers

    return _download_handlers


def has_listeners(crawler: Crawler, signal: object) -> bool:
    return next(getAllReceivers(crawler.signals.sender, signal), None) is not None


def headers_from(fields: dict[bytes, list[bytes]]) -> Headers:
    """`fields` is already as Headers keeps it, with names in title case."""
    headers = Headers()
    dict.update(headers, fields)
    return headers
