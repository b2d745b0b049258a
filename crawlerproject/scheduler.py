"""The Scrapy scheduler over the frontier."""

import asyncio
from collections import deque
from typing import Self

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler, Scheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from crawlerproject.core.model import meta_keys
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Claim, State
from crawlerproject.items import attempt_of
from crawlerproject.scrapy_bridge import compat
from crawlerproject.scrapy_bridge.feeds import continue_feeds
from crawlerproject.scrapy_bridge.memory_requests import MemoryRequests, is_placeholder
from crawlerproject.scrapy_bridge.request_store import RequestStore
from crawlerproject.scrapy_bridge.runtime import CrawlRuntime, find_runtime
from crawlerproject.scrapy_bridge.slots import DownloadSlots

__all__ = ["FrontierScheduler"]


class FrontierScheduler(BaseScheduler):
    """Hands out the best URL whose host is ready, and acknowledges it only once all is stored."""

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        runtime = CrawlRuntime.of(crawler)
        self._crawler, self._workspace = crawler, runtime.workspace
        self._frontier, self._config = runtime.workspace.frontier, runtime.workspace.config
        crawl, self._chain, self._mode = runtime.crawl, runtime.chain, runtime.mode
        self._tracker, self._committer, self._shutdown = crawl.tracker, crawl.committer, crawl.shutdown
        self._output_hook = runtime.output_hook
        self._memory = MemoryRequests(runtime.workspace, crawl.tracker, runtime.chain)
        self._requests = RequestStore(crawler, runtime.workspace, crawl.tracker, runtime.mode, self._memory)
        self._slots = DownloadSlots(crawler, self._config)
        self._alarm: asyncio.TimerHandle | None = None
        # The engine asks until it gets None, without a pause, so all that it will take is claimed at once.
        self._claims: deque[Claim] | None = None
        crawler.signals.connect(self._on_item_error, signals.item_error)
        crawler.signals.connect(self._on_item_dropped, signals.item_dropped)
        crawler.signals.connect(self._on_spider_error, signals.spider_error)
        crawler.signals.connect(self._on_idle, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "Self | Scheduler":  # type: ignore[override]
        """`scrapy shell`, `check` and their like have nothing to resume, and get Scrapy's scheduler."""
        if find_runtime(crawler) is None and compat.is_one_off(crawler):
            return Scheduler.from_crawler(crawler)
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        compat.on_request_finished(self._crawler, self._on_request_finished)
        self._slots.open()
        continue_feeds(self._crawler, self._workspace)

    def close(self, reason: str) -> None:
        self._memory.close()
        if self._alarm is not None:
            self._alarm.cancel()

    def __len__(self) -> int:
        counts = self._frontier.inspector.counts()
        return counts[State.QUEUED] + counts[State.WAITING] + len(self._claims or ())

    def enqueue_request(self, request: Request) -> bool:
        is_unfiltered = bool(request.meta.pop("skip_dupefilter_once", False) or request.dont_filter)
        try:
            if request.meta.get(meta_keys.REQUEUED):
                self._requests.store_retry(request)
                return True
            self._slots.observe(request)
            is_new = self._requests.store(request, is_unfiltered=is_unfiltered)
        except Exception as error:
            self._shutdown.fail(error)
            return False
        if is_new:
            self._crawler.stats.inc_value("scheduler/enqueued")
        return is_new

    def next_request(self) -> Request | None:
        try:
            return self._next_request()
        except Exception as error:
            # The engine would ask again, and fail again, for ever.
            self._shutdown.fail(error)
            return None

    def has_pending_requests(self) -> bool:
        try:
            if self._shutdown.is_stopping or self._tracker.in_processing or self._committer.waiting:
                return True
            if self._tracker.in_engine:  # these keep the engine busy, and are no longer pending
                return len(self) > 0
            if self._committer.is_full or self._memory.blocks_page_limit:
                return False
            if self._memory or not self._frontier.queue.is_finished():
                return True
            if not self._config.is_queue_current:
                self._config.reevaluate_queue()
            elif self._frontier.queue.with_shorter_path():
                self._mode.propagate_shorter_paths()
            elif not self._chain.queues_more():
                return self._config.options.wait
            self._wake_in(0)
        except Exception as error:
            self._shutdown.fail(error)
        return True

    def _next_request(self) -> Request | None:
        if self._shutdown.is_stopping:
            return None
        if self._claims is None:
            self._claims = deque(self._claim())
        while self._claims:
            if (request := self._start(self._claims.popleft())) is None:
                self._wake_in(0)  # its connection is free again
            elif not self._bypasses_engine(request):
                return request
        self._claims = None
        if not self._tracker.connections:
            # Nothing is under way, so the commit may be all that the crawl waits for.
            self._committer.commit_soon()
        return None

    def _claim(self) -> list[Claim]:
        config, busy = self._config, len(self._tracker.connections)
        if busy < config.options.concurrency:
            config.reload()
        room = config.options.concurrency - busy
        if room <= 0 or config.stored.paused or self._committer.is_full or self._chain.is_behind():
            return []
        self._memory.check_placeholders()
        claims = self._frontier.queue.claim(room)
        if len(claims) < room:
            self._wake_in(self._frontier.queue.seconds_to_wait())
        return claims

    def _start(self, claim: Claim) -> Request | None:
        entry = claim.entry
        if acknowledgement := self._chain.screen(claim):
            self._frontier.pacing.release(claim, used=False)
            self._frontier.queue.finish([acknowledgement])
            return None
        if is_placeholder(entry) and entry.key not in self._memory:
            self._memory.give_up(claim)
            return None
        request, attempt = self._requests.request_for(claim)
        self._slots.assign(request)
        self._tracker.start(request, attempt)
        self._crawler.stats.inc_value("scheduler/dequeued")
        return request

    def _bypasses_engine(self, request: Request) -> bool:
        is_subclass = type(self) is not FrontierScheduler  # which may want to see each request
        return not is_subclass and self._mode.bypass_engine(request, self._tracker.in_engine[request])

    def _wake_in(self, seconds: float | None) -> None:
        if self._alarm is not None:
            self._alarm.cancel()
            self._alarm = None
        if seconds is not None:
            # Event loops round to milliseconds; waking early would spin.
            self._alarm = asyncio.get_running_loop().call_later(
                seconds + 0.001, compat.wake_engine, self._crawler
            )

    def _on_idle(self) -> None:
        if self._tracker.in_engine:
            raise DontCloseSpider

    def _on_request_finished(self, request: Request) -> None:
        attempt = self._tracker.leave_engine(request)
        if attempt is None:
            return
        try:
            self._output_hook.forget(request)
            self._mode.on_request_finished(attempt)
            self._requests.forget(attempt)
            self._memory.finish(attempt)
        except Exception as error:
            self._shutdown.fail(error)

    def _attempt_behind(self, item: object, response: Response | Failure | None) -> Attempt | None:
        request = getattr(response, "request", None)
        return attempt_of(item) or (self._tracker.in_engine.get(request) if request else None)

    def _on_item_error(self, item: object, response: Response | Failure | None, failure: Failure) -> None:
        if (attempt := self._attempt_behind(item, response)) and failure.value:
            # Sending a spider's own request again would repeat its other items, and perhaps an order.
            request = getattr(response, "request", None)
            is_link = attempt.entry.request is None and (request is None or self._mode.is_crawled(request))
            may_retry = is_link or self._config.options.retry_item_errors
            self._tracker.record_error(attempt, failure.value, may_retry=may_retry)

    def _on_item_dropped(self, item: object) -> None:
        if attempt := attempt_of(item):
            self._chain.skip_outputs(attempt)

    def _on_spider_error(self, failure: Failure, response: Response | Failure | None) -> None:
        if (attempt := self._attempt_behind(None, response)) and failure.value:
            self._mode.on_callback_error(attempt, failure.value)
