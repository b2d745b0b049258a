"""Scrapy's engine and downloader, as a crawl and its features use them."""

import asyncio
import math
import time
from collections.abc import Container

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawlerproject.core.model import meta_keys
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.policy.suspects import Suspects
from crawlerproject.crawling.engine import SILENT, Download, Jar, SideRequest
from crawlerproject.crawling.parts import Crawl
from crawlerproject.download.context import DownloadContext
from crawlerproject.download.errors import Cancelled, StorageError, is_transient, reason_of
from crawlerproject.download.reconstruct import exchange_from
from crawlerproject.errors import Stopping
from crawlerproject.scrapy_bridge import compat
from crawlerproject.scrapy_bridge.downloads import ActiveDownloads
from crawlerproject.scrapy_bridge.requests.builder import RequestBuilder
from crawlerproject.scrapy_bridge.scrapy_settings import FRONTIER_SLOT


class ScrapyEngine:
    """Implements `Engine`."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @property
    def user_agent(self) -> str:
        return str(self._crawler.settings["USER_AGENT"] or "")

    def wake(self) -> None:
        compat.wake_engine(self._crawler)

    def close(self, reason: str) -> None:
        self._closing = asyncio.ensure_future(self._crawler.engine.close_spider_async(reason=reason))

    def is_closing(self) -> bool:
        return compat.is_closing(self._crawler)

    def is_interrupted(self) -> bool:
        return not self._crawler.crawling

    def is_dropping_downloads(self) -> bool:
        return compat.is_dropping_downloads(self._crawler)


class ScrapyClient:
    """Implements `Client`. Its requests pass the downloader middlewares, so robots.txt applies to them."""

    def __init__(self, crawler: Crawler, downloads: ActiveDownloads, crawl: Crawl) -> None:
        self.builder = RequestBuilder(crawl, crawler.settings, downloads)
        self._crawler = crawler
        self._crawl = crawl
        self._downloads = downloads
        self._suspects = Suspects(crawl.workspace.config, crawl.workspace.frontier.state)

    @property
    def jar(self) -> Jar | None:
        return self.builder.jar

    def has_login_for(self, url: str) -> bool:
        return self.builder.has_login_for(url)

    def sending_hosts(self) -> set[str]:
        return self._downloads.sending_hosts()

    def cancel_downloads(self, hosts: Container[str]) -> None:
        self._downloads.cancel_for(hosts)

    async def fetch(self, request: SideRequest, attempt: Attempt) -> Download:
        meta = meta_keys.auxiliary_meta(attempt, "dont_cache") | {"download_slot": FRONTIER_SLOT}
        sent = Request(
            request.url, NO_CALLBACK, request.method, dict(request.headers), request.body, meta=meta
        )
        if request.is_repeat:
            sent.meta["dont_obey_robotstxt"], sent.headers["Cache-Control"] = True, "no-cache"
        exchanges: list[Exchange] = []
        is_withheld = request.as_visitor or (
            request.with_login and self._suspects.is_login_withheld(request.url)
        )
        if is_withheld:
            self.builder.add_preferences(sent)
        context = self.builder.prepare(
            sent, exchanges.append, with_login=request.with_login and not is_withheld
        )
        context.max_bytes, context.sets_no_preferences = request.max_bytes, request.sets_no_preferences
        self.builder.pace(sent, attempt.claim, most_wait=request.most_wait)
        failure, may_pass = None, False
        try:
            response = await self._send(sent, context, request)
        except Exception as error:
            if isinstance(error, StorageError):
                self._crawl.shutdown.fail(error.cause)
            if isinstance(error, Cancelled | StorageError) and self._crawl.shutdown.is_stopping:
                raise Stopping from None
            failure = reason_of(error)
            may_pass = is_transient(error) or failure.startswith(Reason.ROBOTS_UNREACHABLE)
        else:
            if response is None:
                exchanges.clear()
                failure = Reason.TIMEOUT.because("it takes too long") if context.received else SILENT
            elif not exchanges:  # a middleware has responded
                exchanges.append(exchange_from(sent, response))
        if exchanges:
            self._crawl.tracker.masker.mask_exchange(exchanges[-1])
        seconds = max(time.monotonic() - context.began, 0)
        return Download(exchanges[-1] if exchanges else None, failure, may_pass, seconds)

    async def _send(self, sent: Request, context: DownloadContext, limits: SideRequest) -> Response | None:
        """None if it takes too long. The wait for the host's turn does not count."""
        sending = asyncio.ensure_future(self._crawler.engine.download_async(sent))
        sending.add_done_callback(lambda done: done.cancelled() or done.exception())
        context.began = time.monotonic()
        try:
            while not sending.done():
                limit = min(limits.most_seconds, math.inf if context.received else limits.most_silence)
                if (left := min(context.began + limit - time.monotonic(), limit)) <= 0:
                    return None
                await asyncio.wait([sending], timeout=None if left == math.inf else left)
            return sending.result()
        finally:
            context.cancel()
