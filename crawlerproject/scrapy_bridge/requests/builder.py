"""Give each request of the generic spider its headers, cookies, limits and download context."""

import logging
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from scrapy import Request
from scrapy.http import Headers
from scrapy.settings import BaseSettings

from crawlerproject.core.masking import recognition
from crawlerproject.core.model.entry import Claim, Entry, Flag, State
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.meta_keys import DOWNLOAD_CONTEXT
from crawlerproject.core.model.result import Result
from crawlerproject.core.model.session import stored_items
from crawlerproject.core.options.client_certificate import ClientCertificate
from crawlerproject.core.policy.address_guard import AddressGuard
from crawlerproject.core.policy.secrets import insecure_twin
from crawlerproject.core.storage.names import os_path
from crawlerproject.core.storage.unfinished import UnfinishedBodies
from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.crawling.gate import HostBusy
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.redirects import Redirects
from crawlerproject.download.context import DownloadContext
from crawlerproject.download.cookies import open_jar
from crawlerproject.download.errors import Cancelled, Interrupted
from crawlerproject.errors import Stopping
from crawlerproject.scrapy_bridge.downloads import ActiveDownloads
from crawlerproject.scrapy_bridge.requests.headers import default_headers, set_cookie_values
from crawlerproject.scrapy_bridge.requests.logins import carries_login

logger = logging.getLogger(__name__)

# A claim that side requests keep waiting for longer returns to the queue.
_MOST_WAIT_OF_A_CLAIM = 60

OnExchange = Callable[[Exchange], None]


class RequestBuilder:
    """Builds the request for a claimed URL, and gives other code's requests the same identity and guards."""

    def __init__(self, crawl: Crawl, settings: BaseSettings, downloads: ActiveDownloads) -> None:
        # Here, so that the add-on alone does not need pycurl.
        from crawlerproject.download.tls import CaBundle, tls_options

        workspace, masker = crawl.workspace, crawl.tracker.masker
        self._workspace, self._gate = workspace, crawl.gate
        self._config = workspace.config
        self._redirects = Redirects(workspace.frontier, workspace.config)
        self._downloads = downloads
        self._guard = AddressGuard(workspace.config, workspace.frontier.state)
        self._header_origins = set(workspace.frontier.state.read_list("header_origins"))
        starts = workspace.frontier.state.read_list("starts") if workspace.secrets.client_certificate else ()
        self._certificate_origins = set(map(origin_of, starts))
        self._warned_origins: set[str] = set()
        options = self._config.options
        headers = default_headers(options.user_agent, settings, is_archived="warc" in options.outputs)
        self._headers = Headers(headers)
        self._headers_without_login = Headers(
            (name, value)
            for name, value in headers.items()
            if not (name.lower() == "cookie" or recognition.is_credential_header(name))
        )
        tls_options(settings)  # Scrapy would only log a handler's error, and then fail every URL
        self._ca_bundle = CaBundle(options.ca_file, workspace.folder.scratch) if options.ca_file else None
        self._unfinished = UnfinishedBodies(
            workspace.folder.unfinished, self._is_pending, is_shared=bool(workspace.folder.worker)
        )
        self.jar = open_jar(workspace.cookie_file) if settings.getbool("COOKIES_ENABLED") else None
        self._masker = masker
        if self.jar is not None:
            masker.cookies_for = self.jar.pairs_for
            if masker.has_login:
                masker.add_stored(stored_items(self.jar.dump().split("\n")))

    def build(self, claim: Claim, previous: Result | None, on_exchange: OnExchange) -> Request:
        entry = claim.entry
        meta = {
            "verbatim_url": True,
            "dont_redirect": True,
            "handle_httpstatus_all": True,
            "depth": entry.depth,
        }
        if entry.flags & Flag.GUESSED:
            meta["max_retry_times"] = min(self._config.options.retries, 1)
        headers = self._conditional_headers(entry, previous) if previous else {}
        if referrer := self._redirects.referrer(entry):
            headers["Referer"] = referrer
        url = self._redirects.url_to_request(entry)
        request = Request(url, headers=headers, meta=meta, priority=entry.priority, dont_filter=True)
        if is_withheld := bool(entry.flags & Flag.WITHOUT_LOGIN):
            self.add_preferences(request)
        self.prepare(request, on_exchange, claim, with_login=not is_withheld)
        return request

    def add_preferences(self, request: Request) -> None:
        """Without its consent or language cookies, a request that has no login might meet a wall."""
        given = self._config.options.headers if self._gets_headers(origin_of(request.url)) else ()
        cookies = [value for name, value in given if name.lower() == "cookie"]
        cookies.append(self.jar.header_for(request.url).decode(errors="replace") if self.jar else "")
        pairs = recognition.cookie_pairs("; ".join(cookies))
        if kept := ["=".join(pair) for pair in pairs if pair[0] and recognition.is_preference(*pair)]:
            request.headers["Cookie"] = "; ".join(kept)

    def prepare(
        self,
        request: Request,
        on_exchange: OnExchange,
        claim: Claim | None = None,
        *,
        with_login: bool = True,
    ) -> DownloadContext:
        """Add the crawl's headers, timeout, proxy and download context to a request.

        The login is the crawl's cookies, the user's password and certificate, and all but ordinary `headers`.
        """
        options, secrets, masker = self._config.options, self._workspace.secrets, self._masker
        parts = split_url(request.url)
        origin = f"{parts.scheme}://{parts.host}"
        if claim and claim.entry.flags & Flag.START:
            self._notice_start(origin, is_redirected=claim.entry.hops > 0)
        if self._gets_headers(origin):
            given = (one for one in options.headers if with_login or recognition.is_ordinary_header(one[0]))
            request.headers.update(dict(given))
        for name, values in (self._headers if with_login else self._headers_without_login).items():
            request.headers.setdefault(name, values)
        request.meta.setdefault("download_timeout", options.timeout)
        if options.proxy:
            request.meta.setdefault("proxy", secrets.proxy or options.proxy)
        context = request.meta[DOWNLOAD_CONTEXT] = DownloadContext(
            on_exchange=on_exchange,
            spool_folder=self._workspace.folder.scratch,
            allows_address=partial(self._guard.allows, parts.hostname),
            cookies=self.jar if with_login else None,
            credentials=secrets.login_for(origin) if with_login else None,
            may_offer_basic=partial(secrets.may_offer_basic, origin),
            client_certificate=self._certificate_for(origin) if with_login else None,
            http_version=options.http_version,
            unmask=partial(masker.unmask, request.url) if with_login and masker.has_login else None,
            ca_bundle=self._ca_bundle,
            wants_certificate=self._workspace.spider is not None,
        )
        if not (claim and claim.entry.flags & Flag.START):
            context.leads_back = partial(self._redirects.leads_back, request.url)
        if claim is not None:
            context.unfinished, context.key = self._unfinished, claim.entry.key
            if claim.paced:
                context.on_sent = partial(self._workspace.frontier.pacing.sent, claim)
            self.pace(request, claim, is_claim=True, most_wait=_MOST_WAIT_OF_A_CLAIM)
        self._downloads.add(request, context)
        return context

    def pace(
        self, request: Request, claim: Claim | None, *, is_claim: bool = False, most_wait: float = math.inf
    ) -> None:
        """Have a prepared request wait at the host gate, after the middlewares and just before it is sent."""
        context: DownloadContext = request.meta[DOWNLOAD_CONTEXT]
        context.turn = partial(self._turn, split_url(request.url).host, claim, is_claim, most_wait)

    @asynccontextmanager
    async def _turn(
        self, host: str, claim: Claim | None, is_claim: bool, most_wait: float, context: DownloadContext
    ) -> AsyncIterator[None]:
        context.began = math.inf
        try:
            async with self._gate.turn(
                host,
                claim,
                is_claim=is_claim and not context.is_repeat,  # the frontier has paced only the first
                most_wait=most_wait,
                is_cancelled=lambda: context.cancelled,
            ) as sent:
                context.began, context.on_turn_used = time.monotonic(), sent
                yield
        except HostBusy as error:
            raise Cancelled() if is_claim else Interrupted(str(error)) from None
        except Stopping:
            raise Cancelled from None

    def prepare_own(self, request: Request, claim: Claim | None, on_exchange: OnExchange) -> None:
        """The same for a request that other code made. Its `cookies` join the crawl's."""
        carries_login(self._masker, request)

        def notice_login(exchange: Exchange) -> None:
            # A key or a one-time link that the spider sends need not look like a password.
            if "set-cookie" in exchange.headers and (request.body or "?" in request.url):
                self._masker.log_in()
            on_exchange(exchange)

        context = self.prepare(request, notice_login, claim)
        context.leads_back = None
        if claim is None:
            self.pace(request, None)
        if request.meta.get("dont_merge_cookies"):
            context.cookies = None
        elif self.jar is not None and request.cookies:
            self.jar.accept(request.url, set_cookie_values(request))

    def strip(self, request: Request) -> None:
        """Undo `prepare`, because a copy of the request may be stored, or go to another host."""
        options, meta = self._config.options, request.meta
        for name, value in (*self._headers.items(), *Headers(dict(options.headers)).items()):
            if request.headers.getlist(name) == value:
                del request.headers[name]
        proxy = self._workspace.secrets.proxy or options.proxy
        if proxy and meta.get("proxy") == proxy:
            del meta["proxy"]
        if meta.pop(DOWNLOAD_CONTEXT, None) and meta.get("download_timeout") == options.timeout:
            del meta["download_timeout"]

    def trust_start_url(self, start_url: str) -> None:
        """Let this URL's origin have the `headers` option and the client certificate, from now on."""
        origin = origin_of(start_url)
        self._notice_start(origin, is_redirected=False)
        if self._config.options.headers and origin not in self._header_origins:
            self._workspace.frontier.state.extend_list("header_origins", [origin])
            self._header_origins.add(origin)

    def has_login_for(self, url: str) -> bool:
        """Whether a request for this URL gets a password, a certificate, or `headers` beyond the ordinary."""
        origin = origin_of(url)
        given = self._config.options.headers if self._gets_headers(origin) else ()
        has_headers = not all(recognition.is_ordinary_header(name) for name, _ in given)
        return bool(has_headers or self._workspace.secrets.login_for(origin) or self._certificate_for(origin))

    def _certificate_for(self, origin: str) -> ClientCertificate | None:
        certificate = self._workspace.secrets.client_certificate
        return (
            certificate
            if certificate and {origin, insecure_twin(origin)} & self._certificate_origins
            else None
        )

    def _gets_headers(self, origin: str) -> bool:
        return bool(self._config.options.headers and {origin, insecure_twin(origin)} & self._header_origins)

    def _is_pending(self, key: str) -> bool:
        row = self._workspace.frontier.inspector.lookup(key)
        return row is not None and row.state <= State.CLAIMED

    def _notice_start(self, origin: str, *, is_redirected: bool) -> None:
        has_certificate = self._workspace.secrets.client_certificate is not None
        if not is_redirected:
            if has_certificate:
                self._certificate_origins.add(origin)
            return
        missing = []
        if self._config.options.headers and not self._gets_headers(origin):
            missing.append("none of the `headers`")
        if has_certificate and not self._certificate_for(origin):
            missing.append("no client certificate")
        if missing and origin not in self._warned_origins:
            self._warned_origins.add(origin)
            text = "A start URL leads to %s, which gets %s. If it should, start there."
            logger.warning(text, origin, " and ".join(missing))

    def _conditional_headers(self, entry: Entry, previous: Result) -> dict[str, str | bytes]:
        """In a refresh, the headers that let the server leave out a body that we have."""
        if previous.status != 200 or previous.digest is None or self._config.stored.refetch:
            return {}
        name = self._workspace.catalog.file_name(entry.key)
        if name is not None and not (self._workspace.folder.files / os_path(name)).exists():
            return {}
        conditions = {"If-None-Match": previous.etag, "If-Modified-Since": previous.last_modified}
        return {name: value.encode("latin-1") for name, value in conditions.items() if value}
