"""Retries that wait without holding a download slot."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from functools import partial
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.exceptions import DontCloseSpider, IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.utils.asyncio import CallLaterResult, call_later
from scrapy.utils.misc import load_object
from scrapy.utils.response import response_status_message

from crawlerproject.core.model.entry import Entry
from crawlerproject.core.model.meta_keys import AUXILIARY_TO, NOT_BEFORE, REQUEUED
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.policy.backoff import backoff
from crawlerproject.core.policy.url_policy import clamp_priority
from crawlerproject.core.urls.normal import split_url
from crawlerproject.download.errors import DownloadError, is_transient, reason_of
from crawlerproject.middlewares.stock import take_over_from
from crawlerproject.middlewares.waits import EXPLAINS_WAIT, retry_after
from crawlerproject.scrapy_bridge import compat
from crawlerproject.scrapy_bridge.context import LiveOptions, find_context
from crawlerproject.scrapy_bridge.requests.codec import copy_of
from crawlerproject.scrapy_bridge.requests.keys import requeued

logger = logging.getLogger(__name__)

_PAUSING_STATUSES = (429, 503)
_LONG_PAUSE = 60


def _priority_of_retry(entry: Entry, successor: Request) -> int | None:
    """A spider's own request is adjusted on top of any priority rule. A link keeps its place."""
    if entry.request is None:
        return None
    return clamp_priority(entry.priority + successor.priority - entry.base_priority)


class DelayedRetryMiddleware:
    """Retries after a growing wait, and pauses a host that sends 429 or 503 with Retry-After.

    With the frontier scheduler the wait is stored. With any other, the request is parked on a timer.
    """

    max_retry_times: int | None = None  # a subclass may set it in place of RETRY_TIMES, as with Scrapy's

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("RETRY_ENABLED"):
            raise NotConfigured
        self._crawler = crawler
        self._options = LiveOptions(crawler)
        self._paused_until: dict[str, float] = {}
        self._parked: dict[Request, CallLaterResult] = {}
        crawler.signals.connect(self._park_if_early, signals.request_scheduled)
        crawler.signals.connect(self._stay_for_parked, signals.spider_idle)
        crawler.signals.connect(self._drop_parked, signals.spider_closed)
        crawler.signals.connect(self._open, signals.spider_opened)
        # The generic spider's requests wait in no download slot.
        if find_context(crawler) is None or crawler.settings.getdict("DOWNLOAD_SLOTS"):
            crawler.signals.connect(self._recall_waiting, signals.response_downloaded)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        take_over_from(self._crawler, "scrapy.downloadermiddlewares.retry.RetryMiddleware", self)

    def process_request(self, request: Request) -> Request | Awaitable[None] | None:
        """Send back what another scheduler had queued for a host before its pause."""
        if NOT_BEFORE in request.meta:
            return self._wait_here(request.meta.pop(NOT_BEFORE))
        if self._paused_until and not request.meta.get("dont_retry"):
            host = split_url(request.url).host
            until = self._paused_until.get(host, 0)
            if until > time.time():
                return self._postponed(host, until, request)
            self._paused_until.pop(host, None)
        return None

    async def _wait_here(self, until: float) -> None:
        """For a request that came back past the scheduler, as those of a media pipeline do."""
        while (left := until - time.time()) > 0:
            if compat.is_closing(self._crawler):
                raise IgnoreRequest("the crawl ends before the next try")
            await asyncio.sleep(min(left, 0.1))

    def _recall_waiting(self, request: Request, response: Response) -> None:
        """By `process_response`, the download slot would have sent the host its next request."""
        if response.status in _PAUSING_STATUSES and (asked := retry_after(response)):
            host, until = split_url(request.url).host, time.time() + asked
            context = find_context(self._crawler)
            if context is None or not context.tracker.in_engine:  # or else the frontier pauses the host
                self._paused_until[host] = max(self._paused_until.get(host, 0), until)
            compat.recall_from_slot(self._crawler, request, partial(self._postponed, host, until))

    def _postponed(self, host: str, until: float, request: Request) -> Request | None:
        if split_url(request.url).host != host:
            return None
        context = find_context(self._crawler)
        if context and (attempt := context.tracker.in_engine.get(request)):
            context.tracker.record_unsent(attempt)
            context.tracker.requeue(attempt)
            return requeued(request)
        successor = copy_of(request)
        successor.meta[NOT_BEFORE], successor.dont_filter = until, True
        return successor

    def process_response(self, request: Request, response: Response) -> Request | Response:
        status = response.status
        if status not in self._options().retry_codes and status not in _PAUSING_STATUSES:
            return response
        asked = retry_after(response)
        if asked and status in _PAUSING_STATUSES:
            self._pause_host(request, asked)
        if status not in self._options().retry_codes:
            return response
        message = response_status_message(status)
        return self._retry(request, message, Reason.HTTP_ERROR.because(message), asked) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if getattr(exception, "made_progress", False) and not request.meta.get("dont_retry"):
            return self._go_on(request, reason_of(exception))
        return (
            self._retry(request, exception, reason_of(exception)) if self._is_retryable(exception) else None
        )

    def _go_on(self, request: Request, reason: str) -> Request:
        """The next try will get further, so it neither waits nor counts."""
        logger.info("Going on with %s: %s", request.url, reason)
        context = find_context(self._crawler)
        if context and (attempt := context.tracker.in_engine.get(request)):
            context.tracker.requeue(attempt)
            return requeued(request)
        return request.replace(dont_filter=True)

    def _is_retryable(self, exception: Exception) -> bool:
        if isinstance(exception, DownloadError | IgnoreRequest):
            return is_transient(exception)
        listed = self._crawler.settings.getlist("RETRY_EXCEPTIONS")
        return isinstance(exception, tuple(load_object(kind) for kind in listed))

    def _retry(
        self, request: Request, cause: str | Exception, reason: str, least_wait: float = 0
    ) -> Request | None:
        """`cause` is for Scrapy's stats and log, and `reason` for ours."""
        options, meta = self._options(), request.meta
        if meta.get("dont_retry"):
            return None
        assert self._crawler.spider is not None
        limits = (meta.get("max_retry_times"), self.max_retry_times, options.retries)
        successor = get_retry_request(
            request,
            spider=self._crawler.spider,
            reason=cause,
            max_retry_times=next(limit for limit in limits if limit is not None),
            priority_adjust=meta.get("priority_adjust"),
            give_up_log_level=meta.get("give_up_log_level"),
        )
        if successor is None:
            return None
        wait = max(backoff(options, meta.get("retry_times", 0)), least_wait)
        logger.info("Trying %s again in %.1f s: %s", request.url, wait, reason, extra=EXPLAINS_WAIT)
        context = find_context(self._crawler)
        if context and (attempt := context.tracker.in_engine.get(request)):
            priority = _priority_of_retry(attempt.entry, successor)
            context.tracker.schedule_retry(attempt, reason, wait, priority)
            successor.meta[REQUEUED] = True
        else:
            successor.meta[NOT_BEFORE] = time.time() + wait
        return successor

    def _pause_host(self, request: Request, seconds: float) -> None:
        host = split_url(request.url).host
        level = logging.WARNING if seconds >= _LONG_PAUSE else logging.INFO
        logger.log(level, "Pausing %s for %.0f s, as it asks", host, seconds)
        self._crawler.stats.inc_value("retry/host_paused")
        context = find_context(self._crawler)
        if context and (context.tracker.in_engine or request.meta.get(AUXILIARY_TO)):
            context.holds.pause_as_asked(host, seconds)
        else:
            self._paused_until[host] = max(self._paused_until.get(host, 0), time.time() + seconds)

    def _park_if_early(self, request: Request) -> None:
        wait = request.meta.pop(NOT_BEFORE, 0) - time.time()
        if wait > 0:
            self._parked[request] = call_later(wait, self._unpark, request)
            raise IgnoreRequest

    def _unpark(self, request: Request) -> None:
        del self._parked[request]
        if not compat.is_closing(self._crawler):
            self._crawler.engine.crawl(request)

    def _stay_for_parked(self) -> None:
        if self._parked:
            raise DontCloseSpider

    def _drop_parked(self) -> None:
        for timer in self._parked.values():
            timer.cancel()
