"""Analyse what Scrapy delivers, and give the result to the tracker."""

from scrapy import Request
from scrapy.http import Response

from crawlerproject.core.model.attempt import Analysis, Attempt
from crawlerproject.core.model.entry import State
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.responses import process_failure, process_response
from crawlerproject.download.errors import Cancelled, StorageError, reason_of
from crawlerproject.download.reconstruct import exchange_from
from crawlerproject.scrapy_bridge.requests.keys import REQUEST_PREFIX, is_plain_get, is_remote, key_of


class ResponseProcessor:
    """Takes each response or failure through `process_response` or `process_failure`, for every spider."""

    def __init__(self, crawl: Crawl) -> None:
        self._tracker, self._shutdown, self._engine = crawl.tracker, crawl.shutdown, crawl.engine
        self._config, self._inspector = crawl.workspace.config, crawl.workspace.frontier.inspector

    def on_response(
        self, attempt: Attempt, request: Request, response: Response | None, *, is_crawled: bool
    ) -> None:
        """Analyse the attempt's response, once. If `is_crawled`, the crawl's scope and filters apply."""
        if attempt.analysis is not None:
            return
        if attempt.response is None and response is not None and (is_crawled or is_remote(request.url)):
            exchange = exchange_from(request, response)
            exchange.synthetic = True
            self._tracker.record_response(attempt, exchange)
        if attempt.response is None:  # data: or file:
            self._tracker.record_unsent(attempt)
            self._tracker.record_analysis(attempt, Analysis())
            return
        analysis = process_response(
            attempt.entry,
            attempt.response,
            previous=attempt.previous,
            filters=self._config.options if is_crawled else None,
            method=request.method,
            in_scope=not is_crawled or self._config.policy.is_in_scope(attempt.entry),
            is_duplicate=self._is_duplicate(attempt, request),
        )
        self._tracker.record_analysis(attempt, analysis)

    def on_failure(self, attempt: Attempt, error: BaseException) -> bool:
        """False if the failure is ours and not the URL's, which then returns to the queue."""
        if isinstance(error, StorageError):
            self._shutdown.fail(error.cause)
        if isinstance(error, StorageError | Cancelled) or self._engine.is_dropping_downloads():
            self._tracker.abandon(attempt)
            return False
        self._tracker.record_analysis(attempt, process_failure(reason_of(error), attempt.response))
        return True

    def _is_duplicate(self, attempt: Attempt, request: Request) -> bool:
        """Whether this is a further GET for a URL that has an entry of its own."""
        if not attempt.entry.key.startswith(REQUEST_PREFIX) or not is_plain_get(request):
            return False
        first = self._inspector.lookup(key_of(request.url, self._config.url_keys))
        return first is not None and first.state <= State.DONE
