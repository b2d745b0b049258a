"""Real Scrapy requests into the frontier, and out again."""

import json
import uuid

from scrapy import Request
from scrapy.utils.request import request_from_dict

from crawlerproject.frontier.model import Entry
from crawlerproject.run import Run
from crawlerproject.steering.judge import clamp_priority
from crawlerproject.urls.normal import split_url
from crawlerproject.visit import Visit


class RequestStore:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._spider = run.crawler.spider

    def store(self, request: Request) -> bool:
        key = "request:" + self._run.crawler.request_fingerprinter.fingerprint(request).hex()
        if request.dont_filter:
            key += ":" + uuid.uuid4().hex
        fields = request.to_dict(spider=self._spider)
        fields["headers"] = dict(request.headers.to_unicode_dict())
        fields["body"] = request.body.decode("latin-1")
        entry = Entry(key, request.url, split_url(request.url).host, request=json.dumps(fields))
        entry.base_priority = clamp_priority(request.priority)
        return self._run.workspace.admission.add([entry]) > 0

    def build(self, visit: Visit) -> Request:
        if visit.entry.request is None:
            request: Request = self._spider.request_for(visit)  # type: ignore[union-attr]
            return request
        fields = json.loads(visit.entry.request)
        fields["body"] = fields["body"].encode("latin-1")
        return request_from_dict(fields, spider=self._spider)
