"""Respond to the requests of one page: refuse each, or give it what the crawl holds or downloads."""

import asyncio
import logging
import math
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakValueDictionary

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.links import Link
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.storage.names import short_hash
from crawlerproject.core.urls.normal import resolve, split_url
from crawlerproject.core.urls.routes import document_url
from crawlerproject.core.urls.scope import registered_domain
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.engine import Download
from crawlerproject.crawling.tracker import AttemptTracker
from crawlerproject.errors import Stopping
from crawlerproject.features.rendering.browser.cookies import CookieSync
from crawlerproject.features.rendering.browser.messages import WITHHELD, PageRequest, Reply
from crawlerproject.features.rendering.client import PageClient
from crawlerproject.features.rendering.credentials import Credentials, credentials_for
from crawlerproject.features.rendering.exploring.guard import ClickGuard, may_act
from crawlerproject.features.rendering.exploring.trials import Trials, difference
from crawlerproject.features.rendering.failures import KnownFailures, PageFailures, Wanted
from crawlerproject.features.rendering.gains import MAX_COMPARED_CHARS, without_cache_buster
from crawlerproject.features.rendering.held import HeldResponses, reply_from
from crawlerproject.features.rendering.idle_data import pattern_of
from crawlerproject.features.rendering.loaded_pages import asks_for_itself, is_copy_of
from crawlerproject.features.rendering.preloaded import PreloadedFiles
from crawlerproject.features.rendering.rules import DATA_TYPES, RequestRules, Ruling, preflight_reply

logger = logging.getLogger(__name__)

_MOST_INPUTS = 100
_MOST_RELOADED = 4
_COPIES = 3
_CODE_TYPES = ("Script", "Stylesheet")
_USUAL_HEADERS = tuple("user-agent referer origin cookie sec- accept-encoding cache-control pragma".split())
_BLANK_IMAGE = Reply(
    200,
    [("Content-Type", "image/svg+xml"), ("Access-Control-Allow-Origin", "*")],
    b'<svg xmlns="http://www.w3.org/2000/svg" width="300" height="200"/>',
)


class Data(NamedTuple):
    """What a page got from its own site."""

    body: bytes
    is_plain: bool  # a GET without the browser would get all of it too
    is_query: bool = False  # a POST has brought it, as JSON


@dataclass
class SharedLoading:
    """What the loaders of all pages share."""

    config: LiveConfig
    tracker: AttemptTracker
    client: PageClient
    held: HeldResponses
    preloaded: PreloadedFiles
    trials: Trials
    unlisted: Recent[str, None] = field(default_factory=lambda: Recent(5000))  # keys
    # By key: the script's own headers with which the URL was first asked for.
    first_headers: Recent[str, str] = field(default_factory=lambda: Recent(20_000))
    # By host and kind of control: how often it has loaded its own page, and got nothing else.
    copies: Recent[tuple[str, str], float] = field(default_factory=lambda: Recent(1000))
    locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    failures: KnownFailures = field(default_factory=KnownFailures)


class PageLoader:
    """Responds to one page, and knows what it has asked for."""

    def __init__(self, shared: SharedLoading, page: Attempt) -> None:
        self.links: dict[Link, None] = {}
        self.downloaded: list[tuple[Entry, Exchange]] = []  # to become the responses of their own URLs
        self.failures = PageFailures(shared.failures, page, shared.client.is_silent)
        self.data: dict[str, Data] = {}  # what it asked its own site for, by a name
        self.scripts: dict[str, tuple[bytes, bool]] = {}  # by URL, with whether its own site sent it
        self.has_asked_for_data = False
        self.cookies: CookieSync  # of the tab, once the page has one
        self.guard = ClickGuard(shared.config, shared.trials, page.entry, self._reload)
        self._first_data: list[tuple[PageRequest, Entry, Credentials]] = []
        self._shared = shared
        self._page = page
        self._rules = RequestRules(shared.config, page.entry)

    async def respond(self, request: PageRequest) -> Reply | None:
        if request.method == "OPTIONS":
            return preflight_reply(request)
        request = await self._masked(request)
        self.has_asked_for_data |= request.type in DATA_TYPES
        ruling, shared = self._guarded(request, self._rules.apply(request)), self._shared
        credentials = self._credentials(request, ruling.url)
        if ruling.link is not None and self._may_list(request, ruling.is_own_host, credentials):
            self.links[ruling.link] = None
        if (entry := ruling.entry) is None:
            return self._refuse(request, ruling)
        name = self._cache_name(request, entry)
        if credentials.partition:
            name += f" {short_hash(credentials.partition, 40)}"
        reply = await self._reply_to(Wanted(request, entry, name, ruling.is_own_host), ruling, credentials)
        leads_to_login = reply and self._leads_to_login(request, entry, credentials, reply.location)
        is_unlisted = leads_to_login or self._is_trial(request) or entry.key in shared.unlisted
        if ruling.link and (is_unlisted or reply is WITHHELD):
            self.links.pop(ruling.link, None)
        if reply is WITHHELD:
            return _unanswered(request)
        if reply is None:
            return None
        self._note_input(request, entry, credentials, reply, is_own_host=ruling.is_own_host)
        # The browser's cache would give a file that was fetched with a login to any page.
        is_public = name == entry.key and not shared.config.stored.is_logged_in
        if reply.status == 200 and is_public and request.type in _CODE_TYPES:
            return reply._replace(is_reusable=not reply.may_be_trouble)
        return reply

    def _refuse(self, request: PageRequest, ruling: Ruling) -> Reply | None:
        if ruling.refusal:
            self.failures.note_problem(request, ruling.refusal, is_own=ruling.is_own_host)
        elif request.is_after_click and ruling.is_own_host:
            if request.type in DATA_TYPES:
                self.guard.note_unsent(request)
            return _unanswered(request)
        return _BLANK_IMAGE if request.type == "Image" else None

    async def _reply_to(self, wanted: Wanted, ruling: Ruling, credentials: Credentials) -> Reply | None:
        """WITHHELD if it is a long poll, or a click may not send it."""
        held, failures, (request, entry, name, _) = self._shared.held, self.failures, wanted
        if copy := self._own_copy(wanted):
            self._shared.unlisted[entry.key] = None
            return copy
        # A page must not wait for its trial with the lock, which the page that has the turn may need.
        if self.guard.is_clicking and held.cached(name) is None and failures.is_due(wanted):
            is_sent = not (failures.is_poll(wanted) or (name == entry.key and held.is_fetched(entry)))
            if is_sent and not await self._may_send(request, credentials):
                return WITHHELD
        async with self._shared.locks.setdefault(name, asyncio.Lock()):
            reply = held.cached(name)
            if reply is None and failures.is_due(wanted) and not failures.is_poll(wanted):
                reply = await self._load(wanted, ruling, credentials)
            if reply is None and failures.is_poll(wanted):
                # The page waits as it would for the site, and the crawl does not ask either.
                cause = "it does not answer, like a long poll"
                failures.note_problem(request, cause, is_own=ruling.is_own_host, may_pass=True)
                return WITHHELD
            if reply is not WITHHELD and failures.note_reply(wanted, reply) and reply is not None:
                held.remember(name, reply)
        return reply

    async def _may_send(self, request: PageRequest, credentials: Credentials) -> bool:
        return not (credentials.is_first_party or credentials.cookies) or await self.guard.may_send(request)

    def forget_doubtful(self) -> str | None:
        """Forget the replies that an outage may have sent, and name one."""
        cause, doubtful = self.failures.take_doubts()
        for name, entry in doubtful.items():
            self._shared.held.forget(name)
            self._shared.preloaded.drop(entry.key)
        return cause

    async def _reload(self) -> list[bytes] | None:
        client, page = self._shared.client, self._page
        downloads = [await client.download_again(document_url(page.entry.url), page)]
        for request, entry, credentials in self._first_data:
            downloads.append(await client.download(request, entry, page, credentials, is_outside=False))
        responses = [response for download in downloads if (response := download.whole)]
        return [one.content.read() for one in responses] if len(responses) == len(downloads) else None

    async def before_clicks(self) -> None:
        await self.cookies.stop_taking()

    def note_progress(self) -> None:
        self.failures.reset_limits()

    def _guarded(self, request: PageRequest, ruling: Ruling) -> Ruling:
        """What a click may not send is not left to the crawl either, and the page does not lack it."""
        is_act = request.method != "GET" or (ruling.refusal or "").startswith(Reason.ACTION)
        if ruling.entry is not None and (refusal := self.guard.refusal(request)):
            logger.info("Not sent from %s: %s: %s", self._page.entry.url, ruling.url, refusal)
            return Ruling(is_own_host=ruling.is_own_host, url=ruling.url)
        if ruling.entry is None and request.is_after_click and is_act:
            return ruling._replace(refusal=None)
        if ruling.entry is None and request.is_after_click and not ruling.refusal and may_act(request):
            return ruling._replace(link=None)  # if the page shows it, its markup has it too
        return ruling

    def _is_trial(self, request: PageRequest) -> bool:
        """If it acts, the crawl must not send it again, in this pass or a later one."""
        return self.guard.is_on_trial and may_act(request)

    def _own_copy(self, wanted: Wanted) -> Reply | None:
        """The page itself, for a kind of control that has only ever brought that again."""
        is_known = self._shared.copies.get((self._page.entry.host, self.guard.control_kind), 0) >= _COPIES
        if is_known and self._page.response and self._asks_for_itself(wanted.request, wanted.entry):
            return reply_from(self._page.response)
        return None

    def _note_copy(self, request: PageRequest, entry: Entry, exchange: Exchange) -> None:
        if self.guard.control_kind and self._page.response and self._asks_for_itself(request, entry):
            name, copies = (self._page.entry.host, self.guard.control_kind), self._shared.copies
            is_same = not difference([self._page.response.content.read()], [exchange.content.read()])
            copies[name] = copies.get(name, 0) + 1 if is_same else -math.inf

    def _asks_for_itself(self, request: PageRequest, entry: Entry) -> bool:
        is_data = request.method == "GET" and request.type in DATA_TYPES
        return is_data and asks_for_itself(self._page.entry, entry.url)

    def _note_input(
        self, request: PageRequest, entry: Entry, credentials: Credentials, reply: Reply, *, is_own_host: bool
    ) -> None:
        is_own = is_own_host or _is_same_site(entry, self._page.entry)
        if request.type == "Script" and len(self.scripts) < _MOST_INPUTS:
            self.scripts[entry.url] = reply.body if reply.status == 200 else b"", is_own
            if is_own and self._is_script_of_this_page(entry.url):
                self._note_data(request, entry, reply)
        if is_own and request.type in DATA_TYPES:
            self._note_data(request, entry, reply)
            is_first_data = request.method == "GET" and not request.is_after_click
            if is_first_data and self.guard.has_trials and len(self._first_data) < _MOST_RELOADED:
                self._first_data.append((request, entry, credentials))

    def _is_script_of_this_page(self, url: str) -> bool:
        """Whether its URL is made from the page's, as for JSONP. That of /search.js is so only by chance."""
        pattern = pattern_of(self._page.entry.url, without_cache_buster(url))
        if pattern is None or self._page.page is None:
            return False
        return "?" in pattern[1] or all(link.url != url for link in self._page.page.links)

    def _note_data(self, request: PageRequest, entry: Entry, reply: Reply) -> None:
        body = reply.body[:MAX_COMPARED_CHARS] if reply.status == 200 else b""
        # What a menu loads is the site's, and not this page's.
        if len(self.data) < _MOST_INPUTS and not self.guard.is_in_chrome:
            # Each report of a visit is posted with another body, so only the response tells data from that.
            name = entry.url if request.method == "GET" else f"{zlib.crc32(body)} {entry.url}"
            is_plain = request.method == "GET" and reply.status == 200 and len(body) == len(reply.body)
            is_query = request.method == "POST" and reply.status == 200 and _may_hold_rows(reply)
            self.data[name] = Data(body, is_plain and not request.is_after_click, is_query)

    def _credentials(self, request: PageRequest, url: str) -> Credentials:
        if self._page.entry.flags & Flag.WITHOUT_LOGIN:
            return Credentials(False, partition="a visitor")
        return credentials_for(
            request,
            crawl_cookies=self.cookies.crawl_header(url),
            has_login=self._shared.client.has_login_for(url),
            is_logged_in=self._shared.config.stored.is_logged_in,
        )

    def _may_list(self, request: PageRequest, is_own_host: bool, credentials: Credentials) -> bool:
        """The crawl fetches a listed URL with its login, which only the site's own files may bring about."""
        config = self._shared.config
        if not credentials.partition or not (is_own_host or config.stored.is_logged_in):
            return True
        is_own_page = not request.is_from_frame and config.policy.is_in_scope(self._page.entry)
        return is_own_page and request.type not in DATA_TYPES

    def _leads_to_login(
        self, request: PageRequest, entry: Entry, credentials: Credentials, location: str | None
    ) -> bool:
        """Whether the crawl, if it followed this redirect, would add a login that the page may not use."""
        if credentials.is_first_party or not location or (target := resolve(location, entry.url)) is None:
            return False
        is_own_host = self._shared.config.policy.scope.contains(split_url(target))
        return not self._may_list(request, is_own_host, self._credentials(request, target))

    def _cache_name(self, request: PageRequest, entry: Entry) -> str:
        """The entry's key, if the response is the one that the crawl itself would save for the URL."""
        if request.method != "GET":
            return f"{request.method} {entry.key} {short_hash(request.body.decode('latin-1'), 40)}"
        if request.type not in DATA_TYPES:
            return entry.key
        # With its own headers, a script may get another response from the same URL, such as a part of a page.
        headers = {name.lower(): value for name, value in request.headers.items() if value != "*/*"}
        own = sorted((name, headers[name]) for name in headers if not name.startswith(_USUAL_HEADERS))
        signature, held, first = (
            short_hash(ascii(own), 40) if own else "",
            self._shared.held,
            self._shared.first_headers,
        )
        if entry.key not in first:
            first[entry.key] = "" if held.is_page(entry) or held.is_fetched(entry) else signature
        return entry.key if first[entry.key] == signature else f"{entry.key} with {signature}"

    async def _load(self, wanted: Wanted, ruling: Ruling, credentials: Credentials) -> Reply | None:
        shared, (request, entry, name, _) = self._shared, wanted
        has_failed, is_plain = self.failures.clear(wanted), name == entry.key
        if is_plain and (reply := await shared.held.find(entry, is_static=request.type not in DATA_TYPES)):
            return reply
        if not await self._may_send(request, credentials):
            return WITHHELD
        is_trial = self._is_trial(request)

        async def send() -> Download:
            is_first = is_plain and not is_trial and not shared.held.is_fetched(entry)
            return await self._download(request, ruling, entry, credentials, is_first=is_first)

        failures, may_retry = self.failures, not (is_trial or has_failed)
        try:
            download = await failures.download(wanted, send, shared.config.options, may_retry=may_retry)
            reply = reply_from(download.exchange) if download and download.exchange else None
            if reply and failures.is_doubted_again(wanted, reply) and not await self._is_page_served(reply):
                failures.renew_doubt(wanted)
        except Stopping:
            return None  # the visit is about to be cancelled
        # The jar has taken a first party's cookies. Of the others, the browser keeps what it may.
        return reply and reply._replace(sets_cookies=not credentials.is_first_party)

    async def _is_page_served(self, doubtful: Reply) -> bool:
        """A health check, since another block may have begun between the page and its script or data."""
        before = self._page.response
        download = await self._shared.client.download_again(document_url(self._page.entry.url), self._page)
        if before is None or (now := download.whole) is None or now.status != before.status:
            return False
        # An application may send its one page for every URL.
        return now.digest == before.digest or now.content.read() != doubtful.body

    async def _masked(self, request: PageRequest) -> PageRequest:
        """A script may put a cookie into a URL, also one that it has just set."""
        masker = self._shared.tracker.masker
        if not masker.has_login:
            return request
        await self.cookies.from_browser()
        url = masker.mask_scripted(self._page.entry.url, request.url.encode(errors="replace"))
        return request._replace(url=url.decode())

    async def _download(
        self, request: PageRequest, ruling: Ruling, entry: Entry, credentials: Credentials, *, is_first: bool
    ) -> Download:
        """If `is_first`, the crawl has no response for the URL yet, and takes this one."""
        shared, done = self._shared, asyncio.Event()
        if is_first:
            shared.preloaded.downloading[entry.key] = done
        try:
            await self.cookies.from_browser()
            download = await shared.client.download(
                request, entry, self._page, credentials, is_outside=not ruling.is_own_host
            )
            exchange = download.exchange
            if exchange is not None and ruling.is_saved and not exchange.truncated:
                self._note_copy(request, entry, exchange)
                location = exchange.headers.get("location")
                is_taken = is_first and not self._leads_to_login(request, entry, credentials, location)
                # The crawl's own request for it would take the cookie.
                sets_cookie = request.is_after_click and "set-cookie" in exchange.headers
                is_data = request.type in DATA_TYPES
                if sets_cookie or (is_data and is_copy_of(self._page.entry, entry.url, exchange)):
                    is_taken = False
                    shared.unlisted[entry.key] = None
                if is_taken and download.failure is None:
                    shared.preloaded.put(entry, exchange)
                    self.downloaded.append((entry, exchange))
                else:
                    shared.tracker.record_auxiliary(self._page, exchange)
        finally:
            if is_first:
                del shared.preloaded.downloading[entry.key]
            done.set()
        if credentials.is_first_party and exchange is not None and "set-cookie" in exchange.headers:
            await self.cookies.to_browser()
        return download


def _unanswered(request: PageRequest) -> Reply | None:
    """For what a click may not send."""
    return WITHHELD if request.type in DATA_TYPES else _BLANK_IMAGE if request.type == "Image" else None


def _may_hold_rows(reply: Reply) -> bool:
    """JSON, or a piece of a page, which is empty where there is nothing to show."""
    start = reply.body[:100].lstrip()[:1]
    is_html = any(name.lower() == "content-type" and "html" in value for name, value in reply.headers)
    return start in (b"{", b"[") or (is_html and start in (b"", b"<"))


def _is_same_site(one: Entry, other: Entry) -> bool:
    return registered_domain(split_url(one.url).hostname) == registered_domain(split_url(other.url).hostname)
