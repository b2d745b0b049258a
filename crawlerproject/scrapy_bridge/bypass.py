"""Take the generic spider's requests past Scrapy's engine, while nobody could see the difference.

The engine, the downloader and the scraper spend a quarter of a page's time on Deferreds and signals. Here one
task calls the same middlewares and the same handler, and then does what the spider and the pipelines would.
"""

import asyncio
from collections.abc import Callable
from inspect import iscoroutine

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.extensions.corestats import CoreStats
from scrapy.http import Response
from twisted.python.failure import Failure

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.meta_keys import DOWNLOAD_CONTEXT
from crawlerproject.crawling.chain import Chain
from crawlerproject.crawling.parts import Crawl
from crawlerproject.scrapy_bridge import compat
from crawlerproject.scrapy_bridge import signals as runtime_signals
from crawlerproject.scrapy_bridge.scrapy_settings import FRONTIER_SLOT, is_ours

# What the engine and the handler would send for each request.
_SIGNALS_LEFT_OUT = (
    signals.request_reached_downloader,
    signals.headers_received,
    signals.bytes_received,
    signals.response_downloaded,
    signals.request_left_downloader,
    signals.response_received,
    signals.item_scraped,
)
_MOST_WAIT_FOR_OTHERS = 0.01


class Bypass:
    """Build it once the spider has opened. `follow` queues an attempt's links and frees its connection."""

    def __init__(
        self, crawler: Crawler, crawl: Crawl, chain: Chain, follow: Callable[[Attempt], object]
    ) -> None:
        self._crawler, self._chain, self._follow = crawler, chain, follow
        self._connections, self._shutdown = crawl.tracker.connections, crawl.shutdown
        self._freed = 0  # connections, since the last claims
        self._timer: asyncio.TimerHandle | None = None
        self._count = crawler.stats.inc_value
        self._handlers = compat.download_handlers(crawler)
        self._on_request, self._on_exception, self._on_response = (
            compat.middleware_methods(crawler, f"process_{name}")
            for name in ("request", "exception", "response")
        )
        parts = (*compat.downloader_middlewares(crawler), *self._handlers.values(), crawler.logformatter)
        self._has_only_our_parts = all(is_ours(type(part)) for part in parts)
        self._is_open: bool | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        crawler.signals.connect(self._look_again, runtime_signals.ticked)

    def take(self, request: Request, attempt: Attempt) -> bool:
        """Start the request, unless it has to go through the engine."""
        if self._is_open is None:
            listeners = (one for name in _SIGNALS_LEFT_OUT for one in compat.listeners(self._crawler, name))
            self._is_open = self._has_only_our_parts and all(type(one) is CoreStats for one in listeners)
        handler = self._handlers.get(request.url.partition(":")[0])
        is_link = attempt.entry.request is None and request.meta.get("download_slot") == FRONTIER_SLOT
        if not (self._is_open and is_link and handler):
            return False
        request.meta[DOWNLOAD_CONTEXT].is_private = True
        compat.add_in_progress(self._crawler, request)
        task = asyncio.create_task(self._carry(request, attempt, handler))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return True

    def _look_again(self) -> None:
        """A script may connect to a signal at any time."""
        self._is_open = None

    async def _carry(self, request: Request, attempt: Attempt, handler: compat.Handler) -> None:
        with self._shutdown.failing_on(Exception):
            result = await self._result_of(request, handler)
            if isinstance(result, Response):
                await self._process(request, result, attempt)
            else:
                await compat.hand_to_engine(self._crawler, result, request)
        compat.remove_in_progress(self._crawler, request)
        self._claim_soon()

    async def _result_of(self, request: Request, handler: compat.Handler) -> Request | Response | Failure:
        """Scrapy clears the frames of a failure's traceback, which ends any coroutine that is among them."""
        try:
            return await self._download(request, handler)
        except Exception:
            return Failure()  # type: ignore[no-untyped-call]

    async def _download(self, request: Request, handler: compat.Handler) -> Request | Response:
        """What Scrapy's manager of the downloader middlewares does."""
        try:
            result = await _first_result(self._on_request, request) or await handler.download_request(request)
        except Exception as error:
            if (successor := await _first_result(self._on_exception, request, error)) is None:
                raise
            result = successor
        for process_response in self._on_response:
            if isinstance(result, Request):
                break
            answer = process_response(request, result)
            result = await answer if iscoroutine(answer) else answer
        return result

    async def _process(self, request: Request, response: Response, attempt: Attempt) -> None:
        self._count("response_received_count")
        try:
            self._follow(attempt)
        except Exception:
            compat.report_callback_error(self._crawler, request, response)
            return
        self._count("item_scraped_count")
        self._freed += 1
        self._claim_soon()  # the text may take long
        await self._chain.prepare_rest(attempt)

    def _claim_soon(self) -> None:
        """If more connections are about to be freed, wait for half. Pages in step take less CPU time."""
        busy = self._connections.values()
        if self._freed >= len(busy) or not any(attempt.response for attempt in busy):
            self._claim_now()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_MOST_WAIT_FOR_OTHERS, self._claim_now)

    def _claim_now(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer, self._freed = None, 0
        compat.wake_engine(self._crawler)


async def _first_result(methods: compat.Methods, *arguments: object) -> Request | Response | None:
    for method in methods:
        answer = method(*arguments)
        result: Request | Response | None = await answer if iscoroutine(answer) else answer
        if result is not None:
            return result
    return None
