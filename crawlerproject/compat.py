"""Every private name of Scrapy's engine that we use. Check this file when Scrapy's version changes."""

from collections.abc import Callable

from scrapy import Request
from scrapy.crawler import Crawler

_UNLIMITED = 1 << 30


def wake_engine(crawler: Crawler) -> None:
    """Have the scheduler asked now, and not at the engine's next five-second beat."""
    slot = crawler.engine._slot
    if slot is not None and slot.closing is None:
        slot.nextcall.schedule()


def is_closing(crawler: Crawler) -> bool:
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None


def on_request_finished(crawler: Crawler, callback: Callable[[Request], None]) -> None:
    """Call back once a request is wholly over: its callback has run, and its items have left the pipelines.

    Scrapy has no signal for this, and some requests reach neither callback nor errback.
    """
    slot = crawler.engine._slot
    assert slot is not None
    remove_request = slot.remove_request

    def finish(request: Request) -> None:
        try:
            callback(request)
        finally:
            remove_request(request)

    slot.remove_request = finish  # type: ignore[method-assign]


def open_unlimited_slot(crawler: Crawler, name: str) -> None:
    """A download slot that never binds. The engine's own are first in, first out, which undoes priority."""
    downloader = crawler.engine.downloader
    downloader.total_concurrency = 0
    downloader.per_slot_settings[name] = {"concurrency": _UNLIMITED, "delay": 0}


def slow_slot(crawler: Crawler, request: Request, delay: float) -> None:
    """Give the request's download slot at least this delay, with no jitter that could undercut it."""
    _, slot = crawler.engine.downloader._get_slot(request)
    if delay > slot.delay * (1 - slot.jitter):
        slot.delay, slot.jitter = max(delay, slot.delay), 0
