"""Every private name of Scrapy's engine that we use.

docs/development.md lists each function here that changes Scrapy, with what it gains, and
tests/scrapy_bridge/test_compat.py fails when the code that they wrap changes. In a Scrapy that lacks a
name, a function that only gains time or order does nothing, and `require_engine_hooks` refuses the rest.
"""

import inspect
import logging
from bisect import bisect_right
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import cache
from traceback import walk_stack
from types import FrameType
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakKeyDictionary

import scrapy
from pydispatch.dispatcher import getAllReceivers, liveReceivers  # type: ignore[import-untyped]
from scrapy import Request, Spider
from scrapy.core import engine as engine_module
from scrapy.core.downloader import Downloader, Slot
from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.http import Response
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.python.failure import Failure

from crawlerproject.errors import UsageError

if TYPE_CHECKING:
    from scrapy.commands import ScrapyCommand

_UNLIMITED = 1 << 30
_BEFORE_2_18 = scrapy.version_info < (2, 18)
_arguments: WeakKeyDictionary[Crawler, tuple[tuple[Any, ...], dict[str, Any]]] = WeakKeyDictionary()

Methods = Iterable[Callable[..., Any]]


class Handler(Protocol):
    """A download handler."""

    async def download_request(self, request: Request) -> Response: ...


def require_engine_hooks() -> None:
    """Scrapy has no public way to learn that a request is over, or what it was replaced with."""
    for owner, name in (("_Slot", "remove_request"), ("ExecutionEngine", "_handle_downloader_output")):
        if not hasattr(getattr(engine_module, owner, None), name):
            raise UsageError(
                f"Scrapy {scrapy.__version__} has no {owner}.{name}, which the scheduler and the pipelines "
                "need: upgrade crawlerproject, or install Scrapy 2.20"
            )


def is_replacing_start(spider_class: type[Spider]) -> bool:
    """Whether a command has put its own requests in place of the spider's, as check, fetch and parse do."""
    return str(getattr(spider_class.start, "__module__", "")).startswith("scrapy.commands.")


def _callers() -> list[FrameType]:
    return [frame for frame, _ in walk_stack(inspect.currentframe())]


def is_one_off(crawler: Crawler) -> bool:
    """Whether this is `scrapy check`, `fetch`, `parse`, `shell` or the like, and no crawl."""
    # Only the shell builds the engine without a spider. It opens one at its first `fetch`.
    if crawler.spider is None or is_replacing_start(type(crawler.spider)):
        return True
    return any(frame.f_globals.get("__name__") == "scrapy.shell" for frame in _callers())


def spider_arguments(crawler: Crawler) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """What `Crawler.crawl` was called with. Scrapy keeps no record, so first ask during that call."""
    for frame in () if crawler in _arguments else _callers():
        if frame.f_code.co_name in ("crawl", "crawl_async") and frame.f_locals.get("self") is crawler:
            _arguments[crawler] = frame.f_locals.get("args", ()), frame.f_locals.get("kwargs", {})
            break
    return _arguments.get(crawler, ((), {}))


def pacing_attributes(spider: Spider) -> dict[str, Any]:
    """The options that a spider's attributes set. From 2.18 on, Scrapy copies these into the settings."""
    names = {"download_delay": ("delay", float), "max_concurrent_requests": ("per_host", int)}
    return {
        option: kind(getattr(spider, name))
        for name, (option, kind) in names.items()
        if _BEFORE_2_18 and hasattr(spider, name)
    }


def create_crawler(command: "ScrapyCommand", spider: str) -> Crawler:
    assert command.crawler_process is not None
    create: Callable[[str], Crawler] = getattr(
        command, "_create_crawler", command.crawler_process.create_crawler
    )
    return create(spider)


def stop_at_second_signal(process: CrawlerProcessBase) -> None:
    """From 2.20 on it takes three, and the second only drops the downloads, as our first does."""
    for name in ("_signal_fast_shutdown", "_signal_fast_shutdown_reactorless"):
        if hasattr(process, name):
            setattr(process, name, getattr(process, name.replace("fast_shutdown", "kill")))


def active_size_setting(settings: BaseSettings) -> str:
    """The name of the limit on the responses in memory, which changed in 2.20."""
    name = "RESPONSE_MAX_ACTIVE_SIZE"
    return name if name in settings else "SCRAPER_SLOT_MAX_ACTIVE_SIZE"


def wake_engine(crawler: Crawler) -> None:
    """Have the scheduler asked now, and not at the engine's next five-second poll."""
    slot = crawler.engine._slot
    if slot is None or slot.closing is not None:
        return
    if hasattr(slot, "nextcall"):
        slot.nextcall.schedule()
    else:
        _warn_of_polling()


@cache
def _warn_of_polling() -> None:
    logging.getLogger(__name__).warning(
        "Scrapy %s cannot be woken, so each wait may last 5 s longer: upgrade crawlerproject",
        scrapy.__version__,
    )


def is_closing(crawler: Crawler) -> bool:
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None or is_dropping_downloads(crawler)


def is_dropping_downloads(crawler: Crawler) -> bool:
    """From 2.20 on, a fast stop cancels the downloads that are under way."""
    return getattr(crawler.engine, "_stop_mode", None) == "fast"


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
    downloader.total_concurrency = _UNLIMITED
    downloader.per_slot_settings[name] = {"concurrency": _UNLIMITED, "delay": 0}


def slow_slot(crawler: Crawler, request: Request, delay: float) -> None:
    """Give the request's download slot at least this delay, with no jitter that could undercut it."""
    if (slot := _slot_of(crawler, request)) is None:
        downloader = crawler.engine.downloader
        settings = downloader.per_slot_settings.setdefault(downloader.get_slot_key(request), {})
        settings.update(delay=max(delay, settings.get("delay", crawler.settings.getfloat("DOWNLOAD_DELAY"))))
    elif hasattr(slot, "jitter"):
        if delay > slot.delay * (1 - slot.jitter):
            slot.delay, slot.jitter = max(delay, slot.delay), 0
    elif delay > slot.delay * (0.5 if slot.randomize_delay else 1):  # before 2.19
        slot.delay, slot.randomize_delay = max(delay, slot.delay), False


def _slot_of(crawler: Crawler, request: Request) -> Slot | None:
    """Without the private name, None until the slot's first request has reached it."""
    downloader = crawler.engine.downloader
    if hasattr(downloader, "_get_slot"):
        return downloader._get_slot(request)[1]
    return downloader.slots.get(downloader.get_slot_key(request))


def around_downloader_output(crawler: Crawler, wrapper: Callable[[Any, Request, Any], Any]) -> None:
    """Call `wrapper(result, request, go_on)` with each scheduled request's response, failure or successor.

    `go_on(result, request)` schedules the successor, or runs the callback and the pipelines.
    """
    engine = crawler.engine
    go_on = engine._handle_downloader_output
    engine._handle_downloader_output = lambda result, request: wrapper(result, request, go_on)  # type: ignore[method-assign]


def see_responses_first(crawler: Crawler, process_response: Callable[..., Awaitable[Response]]) -> None:
    """Add a step before every downloader middleware's. No signal tells of a cached response that early."""
    methods = crawler.engine.downloader.middleware.methods
    methods["process_response"].appendleft(process_response)
    methods["process_exception"].appendleft(_pass_on)


def download_handlers(crawler: Crawler) -> Mapping[str, Handler]:
    """Those that are built, by scheme. None if the project has a downloader of its own."""
    downloader = crawler.engine.downloader
    return getattr(downloader.handlers, "_handlers", {}) if type(downloader) is Downloader else {}


def middleware_methods(crawler: Crawler, name: str) -> Methods:
    """Those of the downloader middlewares, in the order in which Scrapy calls them."""
    return list(filter(None, crawler.engine.downloader.middleware.methods[name]))


def listeners(crawler: Crawler, signal: object) -> list[object]:
    """The objects whose methods get a signal, and any plain functions that do."""
    receivers = liveReceivers(getAllReceivers(crawler.signals.sender, signal))
    return [getattr(receiver, "__self__", receiver) for receiver in receivers]


def add_in_progress(crawler: Crawler, request: Request) -> None:
    """Have the engine wait for a request that it did not start, before it is idle or closes."""
    engine = crawler.engine
    assert engine._slot is not None
    engine._slot.add_request(request)
    engine.downloader.active.add(request)


def remove_in_progress(crawler: Crawler, request: Request) -> None:
    engine = crawler.engine
    assert engine._slot is not None
    engine.downloader.active.remove(request)
    engine._slot.remove_request(request)


async def hand_to_engine(crawler: Crawler, result: Request | Failure, request: Request) -> None:
    """Have a request's successor scheduled, or its errback called."""
    await maybe_deferred_to_future(crawler.engine._handle_downloader_output(result, request))


def report_callback_error(crawler: Crawler, request: Request, response: Response) -> None:
    """Treat the exception that is being handled as one of the spider's."""
    response.request = request
    scraper, failure = crawler.engine.scraper, Failure()  # type: ignore[no-untyped-call]
    if hasattr(scraper, "_handle_spider_error") and failure.value:
        scraper._handle_spider_error(failure.value, request, response)
    else:
        scraper.handle_spider_error(failure, request, response)  # before 2.20


def on_item_start(crawler: Crawler, callback: Callable[[], None]) -> None:
    """Call back whenever an item enters the pipelines."""
    scraper = crawler.engine.scraper
    if not hasattr(scraper, "start_itemproc_async"):
        return
    start = scraper.start_itemproc_async

    async def announce(item: Any, *, response: Any) -> None:
        callback()
        await start(item, response=response)

    scraper.start_itemproc_async = announce  # type: ignore[method-assign]


def downloader_middlewares(crawler: Crawler) -> Sequence[object]:
    return crawler.engine.downloader.middleware.middlewares


def silence_middleware(crawler: Crawler, middleware: object) -> None:
    for methods in crawler.engine.downloader.middleware.methods.values():
        for at in [at for at, one in enumerate(methods) if getattr(one, "__self__", None) is middleware]:
            methods[at] = _pass_on


def _pass_on(response: Response | None = None, **_: object) -> Response | None:
    """Holds a middleware's place. Scrapy pairs its steps for responses and for exceptions by position."""
    return response


def is_feed_skipped(slot: object) -> bool:
    """From 2.20 on, a feed in the mode "create" drops its items if its file exists."""
    return getattr(slot, "_skipped", False)


def change_default(settings: BaseSettings, name: str, value: object) -> None:
    """Replace the default of a setting after Scrapy has frozen them, for a component not yet built."""
    settings.attributes[name].set(value, SETTINGS_PRIORITIES["addon"])


class _ByPriority(deque[tuple[Request, Any]]):
    def append(self, waiting: tuple[Request, Any]) -> None:
        # No longer than CONCURRENT_REQUESTS.
        self.insert(bisect_right(self, _place_in_slot(waiting), key=_place_in_slot), waiting)


def _place_in_slot(waiting: tuple[Request, Any]) -> int:
    return -waiting[0].priority


def order_slot(crawler: Crawler, request: Request) -> None:
    """Let the request's download slot send its most urgent request first, and not its oldest."""
    slot = _slot_of(crawler, request)
    if slot is not None and not isinstance(slot.queue, _ByPriority):
        slot.queue = _ByPriority(sorted(slot.queue, key=_place_in_slot))


def recall_from_slot(
    crawler: Crawler, request: Request, replace: Callable[[Request], Request | None]
) -> None:
    """Of those waiting in the request's slot, send back each for which `replace` gives a successor."""
    if (slot := _slot_of(crawler, request)) is None:
        return
    for waiting in list(slot.queue):
        if successor := replace(waiting[0]):
            slot.queue.remove(waiting)
            waiting[1].callback(successor)  # type: ignore[arg-type]
