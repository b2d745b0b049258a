"""Bring each download of the generic spider to the steps of the chain that may have to wait."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawlerproject.crawling.feature import Refuse
from crawlerproject.download.errors import Failed, reason_of
from crawlerproject.download.reconstruct import response_from
from crawlerproject.scrapy_bridge.requests.keys import requeued
from crawlerproject.scrapy_bridge.runtime import CrawlRuntime
from crawlerproject.scrapy_bridge.scrapy_settings import is_ours


class FeatureMiddleware:
    """The first downloader middleware to see a request, and the last to see what came of it.

    The spider's `parse` is no coroutine, so it could not do this.
    """

    def __init__(self, crawler: Crawler) -> None:
        runtime = CrawlRuntime.of(crawler)
        self._attempts, self._chain = runtime.crawl.tracker.in_engine, runtime.chain
        self._processor, self._mode = runtime.processor, runtime.mode
        self._is_own_spider = is_ours(crawler.spidercls)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> Request | Response | None:
        if (attempt := self._attempts.get(request)) is None:
            return None
        verdict = await self._chain.before_request(attempt)
        if isinstance(verdict, Refuse):
            raise Failed(verdict.reason)
        if verdict is not None:
            return requeued(request)
        return None if attempt.response is None else response_from(request, attempt.response)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if (attempt := self._attempts.get(request)) is None:
            return response
        self._processor.on_response(attempt, request, response, is_crawled=self._mode.is_crawled(request))
        if attempt.entry.request is not None:  # a subclass's own request, with its own logic
            return response
        await self._chain.examine(attempt, may_follow=self._is_own_spider)
        return requeued(request) if attempt.is_deferred else response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if (attempt := self._attempts.get(request)) is None:
            return None
        verdict = await self._chain.examine_failure(attempt, reason_of(exception))
        if isinstance(verdict, Refuse):
            raise Failed(verdict.reason)
        return requeued(request) if attempt.is_abandoned else None
