"""The mode for the generic spider and its subclasses, where we build the requests and follow the links."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from crawlerproject.core.model import meta_keys
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Claim, Entry
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.storage.renderings import as_served
from crawlerproject.core.urls.routes import document_url, is_route
from crawlerproject.core.urls.scope import folder_of
from crawlerproject.core.utils.bounds import MAX_PARSE_BYTES, MAX_ROBOTS_BYTES
from crawlerproject.crawling.chain import BodyLimits, Chain
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.shutdown import STORAGE_ERRORS
from crawlerproject.download.context import DownloadContext
from crawlerproject.download.errors import reason_of
from crawlerproject.items import CrawlItem
from crawlerproject.scrapy_bridge import signals as runtime_signals
from crawlerproject.scrapy_bridge.bypass import Bypass
from crawlerproject.scrapy_bridge.engine import ScrapyClient
from crawlerproject.scrapy_bridge.modes.base import DownloadResult, SpiderMode
from crawlerproject.scrapy_bridge.processor import ResponseProcessor
from crawlerproject.scrapy_bridge.requests.codec import copy_of
from crawlerproject.scrapy_bridge.requests.keys import entry_for, key_of
from crawlerproject.scrapy_bridge.requests.logins import carries_login
from crawlerproject.scrapy_bridge.scrapy_settings import FRONTIER_SLOT, has_foreign_components, is_ours

_ERROR_STATUSES = range(400, 1000)
# Beginnings of the meta keys that Scrapy adds by itself.
_SCRAPY_META = (
    "redirect_",
    "download_latency",
    "download_slot",
    "_download_slot",
    "is_start_request",
    "retry_times",
)


class SiteMode(SpiderMode):
    """Builds a request for each claimed URL, and queues the links of its response.

    `parse` is the spider's method, which a subclass may have extended.
    """

    releases_at_first_item = False  # `parse_response` frees the connection itself

    def __init__(
        self,
        crawler: Crawler,
        parse: Callable[..., Any],
        crawl: Crawl,
        chain: Chain,
        processor: ResponseProcessor,
    ) -> None:
        assert isinstance(crawl.client, ScrapyClient)
        workspace = crawl.workspace
        self._crawler = crawler
        self._parse = parse
        self._is_subclass = not is_ours(crawler.spidercls)
        self._config, self._admission, self._catalog = (
            workspace.config,
            workspace.admission,
            workspace.catalog,
        )
        self._tracker, self._shutdown, self._builder = crawl.tracker, crawl.shutdown, crawl.client.builder
        self._crawl, self._chain = crawl, chain
        self._processor = processor
        self._bypass: Bypass | None = None
        crawler.signals.connect(self.propagate_shorter_paths, runtime_signals.ticked)

    def open(self) -> bool:
        if self._is_subclass or has_foreign_components(self._crawler.settings):
            self._crawler.signals.connect(self._on_reaching_downloader, signals.request_reached_downloader)
            return True
        self._bypass = Bypass(self._crawler, self._crawl, self._chain, self._follow)
        return False

    def parse_response(self, response: Response) -> Iterator[CrawlItem]:
        """What `SiteSpider.parse` does: queue the response's links, and yield its item."""
        request = response.request
        assert request is not None
        attempt = self._tracker.in_engine[request]
        if self._follow(attempt):
            yield CrawlItem.of(attempt)

    def _follow(self, attempt: Attempt) -> bool:
        """False if storage has failed, which ends the crawl."""
        # Left to Scrapy, a full disk would be logged for each page.
        with self._shutdown.failing_on(*STORAGE_ERRORS):
            self._chain.follow(attempt)
            # Only now, so that an urgent link on this page is the very next request.
            self._tracker.release(attempt.claim)
            return True
        return False

    def request_for(self, claim: Claim, stored: Request | None) -> tuple[Request, Attempt]:
        generation = self._config.stored.generation
        previous = self._catalog.result(claim.entry.key) if stored is None and generation else None
        attempt = Attempt(
            claim.entry,
            claim,
            previous and as_served(self._catalog.db, claim.entry.key, previous, generation),
        )
        on_exchange = partial(self._tracker.record_response, attempt)
        if stored is None:
            request = self._builder.build(claim, attempt.previous, on_exchange)
            if is_route(request.url):
                request = request.replace(url=document_url(request.url))
            request.errback = self._on_failure
            context = request.meta[meta_keys.DOWNLOAD_CONTEXT]
            context.wait_for_memory = partial(self._tracker.memory.take, attempt)
            if limits := self._chain.body_limits(claim.entry):
                context.check_headers = partial(_check_headers, limits, context)
            return request, attempt
        stored.meta["depth"] = claim.entry.depth
        if self.is_crawled(stored) and stored.errback is None:
            stored.errback = self._on_failure
            if self._is_subclass:  # Scrapy follows the redirects, so that meta and cb_kwargs arrive
                stored.meta.setdefault("handle_httpstatus_list", _ERROR_STATUSES)
            else:
                stored.meta.update(dont_redirect=True, handle_httpstatus_all=True)
        self._builder.prepare_own(stored, claim, on_exchange)
        return stored, attempt

    def bypass_engine(self, request: Request, attempt: Attempt) -> bool:
        return self._bypass is not None and self._bypass.take(request, attempt)

    def robots_user_agent(self) -> str:
        return self._config.options.user_agent

    async def download_robots(self, request: Request, attempt: Attempt) -> Response:
        context = self._builder.prepare(request, partial(self._tracker.record_auxiliary, attempt))
        context.max_bytes = MAX_PARSE_BYTES
        # The first request for a claim goes in the place of the claim's own.
        self._builder.pace(request, attempt.claim, is_claim=not (attempt.auxiliary or attempt.response))
        request.meta["download_slot"] = FRONTIER_SLOT
        try:
            return await self._crawler.engine.download_async(request)
        except Exception as error:
            if not reason_of(error).startswith(Reason.MAX_SIZE):
                raise
        # RFC 9309 says to obey the first part of an overlong file.
        cut = attempt.auxiliary[-1]
        return Response(request.url, status=cut.status, body=cut.content.read(MAX_ROBOTS_BYTES + 1))

    def is_crawled(self, request: Request) -> bool:
        return request.callback is None or request.callback == self._parse

    def on_downloader_output(self, result: DownloadResult, request: Request) -> None:
        """Our download handler has recorded the exchange. A spider's callback may be about to log in."""
        attempt = self._tracker.in_engine.get(request)
        if attempt is not None and attempt.response is not None:
            self._tracker.masker.see_response(attempt.response)

    def on_callback_error(self, attempt: Attempt, error: BaseException) -> None:
        if isinstance(error, STORAGE_ERRORS):
            self._shutdown.fail(error)
        else:
            self._tracker.record_error(attempt, error, may_retry=attempt.entry.request is None)

    def on_request_finished(self, attempt: Attempt) -> None:
        """A redirect is followed even if a subclass kept the response from our `parse`."""
        is_redirect = attempt.analysis is not None and attempt.analysis.redirect is not None
        if is_redirect and not attempt.is_followed and attempt.entry.request is None:
            self._chain.follow(attempt)

    def propagate_shorter_paths(self) -> None:
        with self._shutdown.failing_on(*STORAGE_ERRORS):
            if self._shutdown.error is None:
                self._chain.propagate_shorter_paths()

    def storable(self, request: Request) -> Request:
        request = copy_of(request)
        if request.errback == self._on_failure:
            request.errback = None
        if request.meta.get("handle_httpstatus_list") is _ERROR_STATUSES:
            del request.meta["handle_httpstatus_list"]
        self._builder.strip(request)
        return request

    def url_key(self, request: Request) -> str | None:
        # With a callback of its own, it must not take the place of the crawl's request for the URL.
        return key_of(request.url, self._config.url_keys) if self.is_crawled(request) else None

    def is_plain_link(self, request: Request) -> bool:
        has_more = request.dont_filter or request.errback or request.cb_kwargs or request.cookies
        has_meta = any(key != "depth" and not str(key).startswith(_SCRAPY_META) for key in request.meta)
        return not (has_more or has_meta or set(map(bytes.lower, request.headers)) - {b"referer"})

    def depth_of(self, request: Request, parent: Entry) -> int:
        return parent.depth + 1

    def on_start_request(self, url: str, *, is_redirect: bool) -> None:
        """It counts as a start URL. The target of its redirect comes into scope, but gets no `headers`."""
        if is_redirect:
            self._admission.add_root(url, folder_of(url))
        else:
            self._admission.register_start_urls([url])
            self._builder.trust_start_url(url)

    def add_start_urls(self, starts: Sequence[str | Request]) -> None:
        # URLs that the new roots bring into scope are queued when the queue runs empty: a pass over
        # all URLs for each batch would make a long feed quadratic.
        self._admission.register_start_urls([one if isinstance(one, str) else one.url for one in starts])
        self._admission.queue_start_urls([start for start in starts if isinstance(start, str)])
        for start in starts:
            if isinstance(start, Request):
                self._crawler.engine.crawl(start)

    def _on_failure(self, failure: Failure) -> Iterator[CrawlItem]:
        """The errback of the requests that go to `parse`."""
        error, attempt = failure.value, self._tracker.in_engine[failure.request]  # type: ignore[attr-defined]
        assert error is not None
        if isinstance(error, STORAGE_ERRORS) and not isinstance(error, ConnectionError | TimeoutError):
            self._shutdown.fail(error)
        if self._shutdown.error is not None:
            self._tracker.abandon(attempt)
            return
        # For a subclass's own request, HttpErrorMiddleware may only be reporting the response's status.
        is_analysed = attempt.analysis is not None and attempt.entry.request is not None
        if is_analysed or self._processor.on_failure(attempt, error):
            yield CrawlItem.of(attempt)

    def _on_reaching_downloader(self, request: Request) -> None:
        """Prepare and archive a request that came past the scheduler, as those of a media pipeline do."""
        if b"Authorization" in request.headers or b"Cookie" in request.headers:
            carries_login(self._tracker.masker, request)  # a setting or a middleware may have added it
        if request not in self._tracker.in_engine and request.meta.get(meta_keys.AUXILIARY_TO) is None:
            entry = entry_for(request, self._config.url_keys)
            self._builder.strip(request)
            self._builder.prepare_own(request, None, partial(self._tracker.archive, entry))


def _check_headers(
    limits: BodyLimits, context: DownloadContext, status: int, headers: dict[str, str], length: int | None
) -> str | None:
    if not 200 <= status < 300:
        return None
    reason, context.max_bytes = limits(headers, length)
    return reason
