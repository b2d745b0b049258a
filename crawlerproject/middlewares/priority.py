"""Set a request's priority from the priority rules."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawlerproject.context import LiveOptions
from crawlerproject.urls.priority import RuleSet

_RULED_URL = "crawl_ruled_url"


class PriorityRuleMiddleware:
    """Applies `CRAWL_PRIORITY_RULES`. A request that no rule matches keeps its priority.

    It acts when a request is scheduled: `process_request` runs only after the request has had its turn.
    """

    def __init__(self, crawler: Crawler) -> None:
        if crawler.settings["SCHEDULER"] == "crawlerproject.scheduler.FrontierScheduler":
            # The frontier applies the same rules itself, so that they can change while URLs are queued.
            raise NotConfigured
        self._crawler = crawler
        self._rules = RuleSet(LiveOptions(crawler)().priority_rules)
        if not self._rules:
            raise NotConfigured("CRAWL_PRIORITY_RULES is empty")
        crawler.signals.connect(self.request_scheduled, signals.request_scheduled)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def request_scheduled(self, request: Request) -> None:
        if request.meta.get("retry_times") and request.meta.get(_RULED_URL) == request.url:
            return  # a retry keeps the adjustment that it was given
        priority = self._rules.priority(request.url)
        if priority is not None:
            request.priority = priority
            request.meta[_RULED_URL] = request.url
            self._crawler.stats.inc_value("priority_rules/matched")
