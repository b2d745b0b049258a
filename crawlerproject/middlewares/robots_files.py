"""Fetch robots.txt files, and remember them."""

import json
import logging
import re
import time
from dataclasses import dataclass, field

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.response import response_status_message

from crawlerproject.core.model import meta_keys
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.policy.backoff import backoff
from crawlerproject.core.policy.stored_robots import robots_note_name
from crawlerproject.core.urls.normal import resolve, split_url
from crawlerproject.core.urls.robots import RobotsRules
from crawlerproject.core.utils.bounds import MAX_ROBOTS_BYTES
from crawlerproject.core.utils.recent import Recent
from crawlerproject.download.errors import is_transient, reason_of
from crawlerproject.middlewares.robots_parser import ProjectParser
from crawlerproject.middlewares.waits import EXPLAINS_WAIT, retry_after
from crawlerproject.scrapy_bridge.context import LiveOptions, MiddlewareContext
from crawlerproject.scrapy_bridge.scrapy_settings import is_ours

logger = logging.getLogger(__name__)

RULES_LIFE = 24 * 3600
# After we gave up, URLs of the origin fail for this long. Then, and in every new run, it is asked again.
FAILURE_LIFE = 600
_MOST_REDIRECTS = 5
_USER_AGENT_LINE = re.compile(r"user-agent\s*:", re.IGNORECASE)
_CACHED_ORIGINS = 10_000
_UNSTORED = ("parsed", "is_dropped", "is_announced")


@dataclass
class RobotsFile:
    """An origin's robots.txt, or the failure to get it. The first six fields are stored, by name."""

    time: float
    body: str = ""  # the bytes, as Latin-1; empty allows all
    failure: str | None = None
    failures: int = 0
    wait: float = 0.0  # before the next try
    is_settled: bool = True  # False while there are tries left
    parsed: dict[str, RobotsRules] = field(default_factory=dict, compare=False)
    is_dropped: bool = False  # a middleware dropped its request, which the next run's may not
    is_announced: bool = field(default=False, compare=False)


class RobotsFiles:
    """Downloads, caches and parses the robots.txt of each origin."""

    def __init__(self, crawler: Crawler, options: LiveOptions) -> None:
        self.context: MiddlewareContext | None = None  # with one, the files are kept in the frontier too
        self._crawler = crawler
        self._options = options
        self._parser = ProjectParser(crawler)
        self._started = time.time()
        self._settled: Recent[str, RobotsFile] = Recent(_CACHED_ORIGINS)

    def known(self, origin: str) -> RobotsFile | None:
        file = self._settled.get(origin)
        if file is not None and self._is_fresh(file, origin):
            return file
        note = self.context.frontier.state.note(self._note_name(origin)) if self.context else None
        file = RobotsFile(**json.loads(note)) if note else None
        if file is None or not self._is_fresh(file, origin):
            return None
        if file.is_settled:
            self._settled[origin] = file
        return file

    def as_note(self, origin: str, file: RobotsFile) -> dict[str, str]:
        fields = {name: value for name, value in vars(file).items() if name not in _UNSTORED}
        return {} if file.is_dropped else {self._note_name(origin): json.dumps(fields)}

    async def announce(self, file: RobotsFile, request: Request) -> None:
        """Send `robots_parsed`, once in each run."""
        file.is_announced = True
        if file.failure is None and not file.is_dropped:
            await self._parser.announce(file.body.encode("latin-1"), request)

    def rules(self, file: RobotsFile, request: Request | None) -> RobotsRules:
        settings = self._crawler.settings
        agent = settings["ROBOTSTXT_USER_AGENT"] or (self.context and self.context.mode.robots_user_agent())
        if not agent:
            sent = request.headers.get("User-Agent") if request else None
            agent = sent.decode("latin-1") if sent else settings["USER_AGENT"] or ""
        if agent not in file.parsed:
            file.parsed[agent] = self._parser.rules(file.body.encode("latin-1"), agent)
        return file.parsed[agent]

    async def fetch(self, origin: str, earlier: RobotsFile | None, attempt: Attempt | None) -> RobotsFile:
        """One try. `earlier` is the failed one before it."""
        stats = self._crawler.stats
        stats.inc_value("robotstxt/request_count")
        try:
            response = await self._download(f"{origin}/robots.txt", attempt)
        except IgnoreRequest:
            logger.info("A middleware dropped the request for %s/robots.txt, so nothing is forbidden", origin)
            file = RobotsFile(time.time(), is_dropped=True)
        except Exception as error:
            stats.inc_value(f"robotstxt/exception_count/{type(error)}")
            file = self._failed(origin, earlier, reason_of(error), is_retryable=is_transient(error))
        else:
            stats.inc_value("robotstxt/response_count")
            stats.inc_value(f"robotstxt/response_status_count/{response.status}")
            if response.status >= 500 or response.status == 429:
                reason = Reason.HTTP_ERROR.because(response_status_message(response.status))
                file = self._failed(origin, earlier, reason, least_wait=retry_after(response))
            else:
                # One byte more lets the parser see that the last line was cut.
                body = response.body[: MAX_ROBOTS_BYTES + 1] if response.status < 300 else b""
                file = RobotsFile(time.time(), body.decode("latin-1"))
        if file.is_settled:
            self._settled[origin] = file
        return file

    async def _download(self, url: str, attempt: Attempt | None) -> Response:
        for _ in range(_MOST_REDIRECTS + 1):
            response = await self._download_one(url, attempt)
            location = (response.headers.get("Location") or b"").decode(errors="replace")
            target = resolve(location, url) if location and 300 <= response.status < 400 else None
            if target is None or not target.startswith("http"):
                break
            url = target
        return response

    async def _download_one(self, url: str, attempt: Attempt | None) -> Response:
        meta = meta_keys.auxiliary_meta(attempt, "dont_obey_robotstxt")
        request = Request(url, callback=NO_CALLBACK, meta=meta)
        if self.context is None or attempt is None:
            return await self._crawler.engine.download_async(request)
        return await self.context.mode.download_robots(request, attempt)

    def _failed(
        self,
        origin: str,
        earlier: RobotsFile | None,
        reason: str,
        *,
        is_retryable: bool = True,
        least_wait: float = 0,
    ) -> RobotsFile:
        options, before = self._options(), earlier.failures if earlier else 0
        is_last = not is_retryable or before >= options.retries or not options.robots
        wait = max(backoff(options, before), least_wait)
        if is_last:
            # The generic spider's summary tells of it.
            level = logging.INFO if is_ours(type(self._crawler.spider)) else logging.WARNING
            outcome = "the requests to this origin fail" if options.robots else "its sitemaps are unknown"
            logger.log(level, "%s/robots.txt: %s; giving up, so %s", origin, reason, outcome)
        else:
            logger.info("%s/robots.txt: %s; next try in %.1f s", origin, reason, wait, extra=EXPLAINS_WAIT)
        return RobotsFile(time.time(), failure=reason, failures=before + 1, wait=wait, is_settled=is_last)

    def _is_fresh(self, file: RobotsFile, origin: str) -> bool:
        if self.context is not None and (file.failure or self.context.config.stored.generation):
            # A host in trouble may have sent an error, or a wall, in its place.
            has_rules = file.failure is None and _USER_AGENT_LINE.search(file.body)
            if not has_rules and file.time < self.context.holds.lifted_at(split_url(origin).host):
                return False
        if file.failure is None or not file.is_settled:
            return time.time() < file.time + RULES_LIFE
        return self._started <= file.time and time.time() < file.time + FAILURE_LIFE

    def _note_name(self, origin: str) -> str:
        generation = self.context.config.stored.generation if self.context else 0
        return robots_note_name(self._options(), generation, origin)
