"""What goes wrong with a page's requests: retries, limits, long polls, and what it had to do without."""

import asyncio
import math
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Entry
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.options import Options
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.engine import Download
from crawlerproject.crawling.responses import http_error
from crawlerproject.features.rendering.browser.messages import PageRequest, Reply
from crawlerproject.features.rendering.polls import LongPolls
from crawlerproject.features.rendering.rules import DATA_TYPES

# These limits start anew whenever scrolling or a click has brought something.
_MOST_DOWNLOADS = 1000
# Of one path, whatever its query or body. A page that asks for more is polling.
_MOST_DOWNLOADS_PER_PATH = 100
# The time on the wire, for a page and for one path. A long poll never ends by itself.
_MOST_SECONDS, _MOST_SECONDS_PER_PATH = 300, 20
_MOST_RETRIES = 2
_NEEDED_TYPES = ("Script", *DATA_TYPES)


class Wanted(NamedTuple):
    """A request that the rules allow."""

    request: PageRequest
    entry: Entry
    name: str  # requests with one name share their response
    is_own_host: bool


class Problem(NamedTuple):
    """A script or data that a page had to do without."""

    text: str | None
    is_own: bool  # on the site's own host
    may_pass: bool


class _Failure(NamedTuple):
    reason: str
    until: float  # when it is asked for again


class _Doubt(NamedTuple):
    """A doubtful reply for which a page was tried again."""

    status: int
    time: float


@dataclass
class KnownFailures:
    """What all pages know, by the name of each request."""

    latest: Recent[str, _Failure] = field(default_factory=lambda: Recent(5000))
    polls: LongPolls = field(default_factory=LongPolls)
    doubted: Recent[str, _Doubt] = field(default_factory=lambda: Recent(5000))


class PageFailures:
    """Of one page."""

    def __init__(self, known: KnownFailures, page: Attempt, is_silent: Callable[[str], bool]) -> None:
        self.problem: Problem | None = None
        self._known, self._is_silent = known, is_silent
        self._is_retry = page.claim is not None and page.claim.attempts > 0
        self._began = time.monotonic()
        self._doubtful: dict[str, tuple[Entry, Reply]] = {}  # by name, with the redirects
        self._downloads: Counter[str] = Counter()
        self._seconds: defaultdict[str, float] = defaultdict(float)

    def is_poll(self, wanted: Wanted) -> bool:
        is_data = wanted.request.type in DATA_TYPES
        return is_data and self._known.polls.is_poll(wanted.entry.url, is_retry=self._is_retry)

    def is_due(self, wanted: Wanted) -> bool:
        """False while it would only fail again."""
        failure = self._known.latest.get(wanted.name)
        return failure is None or failure.until < time.monotonic()

    def clear(self, wanted: Wanted) -> bool:
        """It is about to be loaded. Returns whether that has failed before."""
        return self._known.latest.pop(wanted.name, None) is not None

    async def download(
        self, wanted: Wanted, send: Callable[[], Awaitable[Download]], options: Options, *, may_retry: bool
    ) -> Download | None:
        """The last of its tries. None if the page may have no more downloads."""
        (request, entry, name, is_own_host), polls = wanted, self._known.polls
        may_retry = may_retry and is_own_host and request.method == "GET" and request.type in _NEEDED_TYPES
        retries_left = min(options.retries, _MOST_RETRIES) if may_retry else 0
        while True:
            if refusal := self._count_download(entry):
                self.note_problem(request, refusal, is_own=is_own_host)
                return None
            download = await send()
            self._seconds[_path_of(entry)] += download.seconds
            if (download.failure or "").startswith(Reason.TIMEOUT) and request.type in DATA_TYPES:
                polls.note_stall(entry.url)
            elif download.whole:
                polls.note_response(entry.url, download.seconds)
            if not (download.is_transient and retries_left) or self.is_poll(wanted):
                break
            retries_left -= 1
            await asyncio.sleep(options.retry_wait)
        if download.failure is not None:
            until = time.monotonic() + options.retry_wait if download.is_transient else math.inf
            self._known.latest[name] = _Failure(download.failure, until)
        return download

    def _count_download(self, entry: Entry) -> str | None:
        """Returns why there is to be none."""
        path = _path_of(entry)
        self._downloads[path] += 1
        if self._downloads[path] > _MOST_DOWNLOADS_PER_PATH or self._downloads.total() > _MOST_DOWNLOADS:
            return "the page makes too many requests"
        if self._seconds[path] > _MOST_SECONDS_PER_PATH or sum(self._seconds.values()) > _MOST_SECONDS:
            self._known.polls.note_stall(entry.url)
            return "the page's requests take too long"
        return "its host does not respond" if self._is_silent(entry.host) else None

    def reset_limits(self) -> None:
        self._downloads.clear()
        self._seconds.clear()

    def note_reply(self, wanted: Wanted, reply: Reply | None) -> bool:
        """Returns whether other pages may have it too."""
        request, entry, name, is_own = wanted
        if failure := self._known.latest.get(name):
            self.note_problem(request, failure.reason, is_own=is_own, may_pass=failure.until < math.inf)
        elif reply is not None and reply.status >= 400:
            # Applications often ask for data that may not exist, which matters only if nothing shows.
            self.note_problem(request, http_error(reply.status), is_own=is_own and request.type == "Script")
        if reply is None:
            return False
        is_needed = is_own and request.type in _NEEDED_TYPES and not request.is_after_click
        # A POST that was accepted is not to be sent again.
        may_repeat = request.method == "GET" or reply.status >= 400
        if is_needed and may_repeat and (reply.may_be_trouble or reply.location):
            self._doubtful[name] = entry, reply
        return failure is None

    def note_problem(self, request: PageRequest, cause: str, *, is_own: bool, may_pass: bool = False) -> None:
        """The first one counts, but the site's own comes before another's."""
        is_first = self.problem is None or (is_own and not self.problem.is_own)
        if is_first and request.type in _NEEDED_TYPES:
            self.problem = Problem(_label(request) + cause, is_own, may_pass and is_own)

    def forget_problem(self, request: PageRequest) -> None:
        """The request has worked when the page sent it again."""
        if self.problem and (self.problem.text or "").startswith(_label(request)):
            self.problem = None

    def is_doubted_again(self, wanted: Wanted, reply: Reply) -> bool:
        """Whether the page is being tried again for this reply, which would now pass for the real one."""
        doubt = self._known.doubted.get(wanted.name)
        return self._is_retry and doubt is not None and doubt.status == reply.status

    def renew_doubt(self, wanted: Wanted) -> None:
        self._known.doubted.pop(wanted.name, None)

    def take_doubts(self) -> tuple[str | None, dict[str, Entry]]:
        """The replies that an outage may have sent, by name, and a word on one. None if all came before."""
        doubted, cause = self._known.doubted, None
        for name, (entry, reply) in self._doubtful.items():
            # A redirect is doubtful if it led to nothing of use.
            if not (reply.may_be_trouble or self.problem):
                continue
            doubt = doubted.get(name)
            if doubt is None or doubt.status != reply.status:
                doubted[name] = _Doubt(reply.status, time.monotonic())
            elif self._is_retry or doubt.time <= self._began:
                continue  # only a page that was loading at the same time may have shared that very reply
            what = "a page came in its place" if reply.status < 400 else http_error(reply.status)
            cause = cause or f"{entry.url[:150]}: {what}"
        return cause, {name: entry for name, (entry, _) in self._doubtful.items() if cause}


def _label(request: PageRequest) -> str:
    return f"{request.method} {request.url[:150]}: "


def _path_of(entry: Entry) -> str:
    return entry.url.partition("?")[0]
