"""A Scrapy download handler for http, https, ftp and ftps, on libcurl."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cached_property, lru_cache, partial
from ipaddress import ip_address
from typing import Any, Self
from weakref import WeakKeyDictionary

from scrapy import Request, http, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured, StopDownload
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import is_asyncio_available
from twisted.python.failure import Failure

from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.meta_keys import DOWNLOAD_CONTEXT
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.options import OPTIONS
from crawlerproject.core.options.client_certificate import ClientCertificate, read_client_certificate
from crawlerproject.core.policy.secrets import insecure_twin
from crawlerproject.core.storage.unfinished import UnfinishedBodies
from crawlerproject.core.urls.normal import origin_of, resolve
from crawlerproject.core.utils import bounds
from crawlerproject.core.utils.spool import SPILL_BYTES, Spool
from crawlerproject.core.wire.auth import Challenge
from crawlerproject.core.wire.codings import codings_to_undo
from crawlerproject.core.wire.head import Head, parse_head
from crawlerproject.download import compat
from crawlerproject.download.authentication import Authentication
from crawlerproject.download.client import Client, IsFolder, is_listing
from crawlerproject.download.context import DownloadContext
from crawlerproject.download.cookies import SAFE_HEADER_BYTES
from crawlerproject.download.decoding import check_end, fill_content
from crawlerproject.download.errors import Cancelled, Interrupted, NoSocket, Refused, StorageError, Truncated
from crawlerproject.download.plan import Plan, Planner
from crawlerproject.download.resumption import Resumption
from crawlerproject.download.transfer import Transfer
from crawlerproject.download.versions import OriginVersions, VersionChoice

logger = logging.getLogger(__name__)

_clients: WeakKeyDictionary[Crawler, Client] = WeakKeyDictionary()
_parse_address = lru_cache(maxsize=1024)(ip_address)
# How servers refuse a request whose headers are too long.
_TOO_LONG = (400, 413, 431, 494)


class CurlDownloadHandler:
    """Downloads with libcurl. It acts as a stock handler, unless the request has a DownloadContext."""

    lazy = False  # so that a TLS setting that cannot be honoured is reported at the start

    def __init__(self, crawler: Crawler) -> None:
        if not is_asyncio_available():
            raise NotConfigured(f"{type(self).__name__} needs the asyncio reactor, or no reactor")
        settings = crawler.settings
        self._crawler = crawler
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_size = settings.getint("DOWNLOAD_MAXSIZE")
        self._warn_size = settings.getint("DOWNLOAD_WARNSIZE")
        self._fail_on_dataloss = settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        self._has_warned_of_dataloss = False
        self._planner = Planner(settings)
        self._http_version: str = _option(settings, "http_version")
        self._versions = OriginVersions()
        self._accepted: dict[str, Challenge] = {}
        # Scrapy builds a handler for each scheme.
        if crawler not in _clients:
            _clients[crawler] = Client(settings)
            if settings.getbool("DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING"):
                logger.warning("DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING has no effect on the libcurl handler")
        self._client = _clients[crawler]
        self._unfinished: UnfinishedBodies | None = None
        crawler.signals.connect(self._sweep, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def close(self) -> None:
        _clients.pop(self._crawler, None)
        await self._client.close()

    async def download_request(self, request: Request) -> Response:
        context: DownloadContext = request.meta.get(DOWNLOAD_CONTEXT) or self._stock_context(request)
        choice = VersionChoice(self._versions, request.url, context.http_version or self._http_version)
        has_password = context.credentials and b"Authorization" not in request.headers
        authentication = Authentication(self._accepted, request.url, context) if has_password else None
        while True:
            # A repeat waits for a turn of its own, so it keeps the host's delay.
            async with context.turn(context) if context.turn else nullcontext():
                with suppress(_Repeat):
                    return await self._download_with_socket(request, context, choice, authentication)
            context.is_repeat = True

    def _stock_context(self, request: Request) -> DownloadContext:
        certificate, origins = self._certificate_and_origins
        origin = origin_of(resolve(request.url) or "") if certificate else ""
        is_start = not origins.isdisjoint((origin, insecure_twin(origin)))
        return DownloadContext(decode=False, client_certificate=certificate if is_start else None)

    @cached_property
    def _certificate_and_origins(self) -> tuple[ClientCertificate | None, set[str]]:
        """For another project's spider."""
        settings = self._crawler.settings
        certificate = read_client_certificate(
            _option(settings, "client_cert"), _option(settings, "client_key")
        )
        starts = getattr(self._crawler.spider, "start_urls", ()) if certificate else ()
        return certificate, set(map(origin_of, filter(None, map(resolve, starts))))

    async def _download_with_socket(
        self,
        request: Request,
        context: DownloadContext,
        choice: VersionChoice,
        authentication: Authentication | None,
    ) -> Response:
        while True:
            try:
                async with self._client.slots:
                    return await self._download(request, context, choice, authentication)
            except NoSocket as shortage:
                await self._client.wait_for_socket(shortage)

    def _sweep(self) -> None:
        if self._unfinished is not None:
            self._unfinished.sweep()

    async def _download(
        self,
        request: Request,
        context: DownloadContext,
        choice: VersionChoice,
        authentication: Authentication | None,
    ) -> Response:
        if context.cancelled:
            raise Cancelled
        meta, resumption = request.meta, None
        if context.unfinished is not None and _asks_for_whole_body(request):
            self._unfinished = context.unfinished
            resumption = Resumption(context.unfinished, context.key)
        challenge = authentication.next_challenge() if authentication else None
        more_headers = resumption.request_headers() if resumption else {}
        plan = self._planner.plan(request, context, choice.version, challenge, more_headers)
        max_size = meta.get("download_maxsize", self._max_size)
        warn_size = meta.get("download_warnsize", self._warn_size)
        listener = _ScrapyListener(
            self._crawler, request, max_size, warn_size, is_heard=not context.is_private
        )
        timeout = float(meta.get("download_timeout", self._timeout) or 0)
        transfer = Transfer(request.url, request.method, context, timeout, listener)
        transfer.resumption = resumption
        if request.method != "HEAD" and not plan.is_ftp:
            transfer.request_body = request.body
        exchange = None
        context.received = 0
        context.abort = transfer.cancel
        try:
            try:
                await self._client.fetch(transfer, plan)
            finally:
                if exchange := transfer.finish():
                    exchange.listing = plan.is_ftp and is_listing(plan.url)
            if isinstance(transfer.error, IsFolder):
                return Response(request.url, status=301, headers={"Location": transfer.error.url})
            if not plan.is_ftp and _calls_for_repeat(transfer, choice, authentication):
                exchange = None  # replay tools might take it for the page
                raise _Repeat
            if plan.cookie_bytes > SAFE_HEADER_BYTES and exchange and exchange.status in _TOO_LONG:
                _send_fewer_cookies(plan, context, exchange.status)
            if resumption and exchange and resumption.is_involved(transfer.error):
                exchange = await _whole_exchange(exchange, transfer, resumption, listener)
            return await self._respond(request, transfer, exchange, listener)
        finally:
            context.abort = None
            if exchange is not None and context.on_exchange is not None:
                context.on_exchange(exchange)
            # Ends a decoding thread, and drops the real error: the cycle through its traceback
            # would keep spooled files on disk.
            transfer.error = Cancelled()

    async def _respond(
        self, request: Request, transfer: Transfer, exchange: Exchange | None, listener: "_ScrapyListener"
    ) -> Response:
        may_be_partial = not request.meta.get("download_fail_on_dataloss", self._fail_on_dataloss)
        is_partial = may_be_partial and isinstance(transfer.error, Truncated)
        stop = transfer.error if isinstance(transfer.error, StopDownload) else None
        if is_partial or stop:
            transfer.error = None
        if transfer.error is not None:
            if isinstance(transfer.error, Truncated) and DOWNLOAD_CONTEXT not in request.meta:
                self._warn_of_dataloss(request)
            raise transfer.error
        assert exchange is not None and transfer.head is not None
        headers = listener.headers
        decode = transfer.context.decode
        if decode and ("content-encoding" in exchange.headers or "transfer-encoding" in exchange.headers):
            is_encoded = headers.pop(b"Content-Encoding", None)
            try:
                if codings := codings_to_undo(request.url, exchange.headers, exchange.body):
                    await fill_content(exchange, transfer, codings, listener.max_size)
                elif is_encoded:
                    await check_end(exchange, transfer, listener.max_size)
            except Truncated:
                if not (may_be_partial or stop):
                    raise
                is_partial = stop is None
        build = await _response_builder(request, headers, exchange.content, transfer.context)
        response = build(
            url=request.url,
            status=exchange.status,
            flags=["download_stopped"] if stop else ["dataloss"] if is_partial else None,
            ip_address=_parse_address(exchange.address) if exchange.address else None,
            certificate=transfer.certificate,
            protocol=transfer.head.protocol,
        )
        response.headers = headers  # the constructor would normalise each of them again
        if stop and stop.fail:
            stop.response = response
            raise stop
        return response

    def _warn_of_dataloss(self, request: Request) -> None:
        if not self._has_warned_of_dataloss:
            self._has_warned_of_dataloss = True
            logger.warning(
                "Got data loss in %s. To receive such responses, set DOWNLOAD_FAIL_ON_DATALOSS = False",
                request.url,
            )


class _Repeat(Exception):
    """The server wants the request again, in another version of HTTP or with an answer to its challenge."""


async def _response_builder(
    request: Request, headers: Headers, content: Spool, context: DownloadContext
) -> Callable[..., Response]:
    """The class of response for this body, with the body given."""
    if (path := request.meta.get("body_file")) and hasattr(http, "BodyFileResponse"):  # from Scrapy 2.20 on
        await asyncio.to_thread(_save, content, path)
        return partial(http.BodyFileResponse, body_file=path)
    is_on_disk_only = context.decode and content.size > bounds.MAX_PARSE_BYTES
    if not is_on_disk_only and content.size > SPILL_BYTES and context.wait_for_memory:
        await context.wait_for_memory(content.size)
    if context.is_private:
        return Response
    body = b"" if is_on_disk_only else content.read()
    return partial(responsetypes.from_args(headers, request.url, body=body), body=body)


def _save(content: Spool, path: str) -> None:
    with open(path, "wb") as file:
        file.writelines(content.chunks())


def _option(settings: BaseSettings, name: str) -> Any:
    option = OPTIONS[name]
    return option.parse(settings.get(option.setting, option.default))


def _calls_for_repeat(
    transfer: Transfer, choice: VersionChoice, authentication: Authentication | None
) -> bool:
    if isinstance(transfer.error, Cancelled | StorageError | StopDownload):
        return False
    head = transfer.head
    if choice.calls_for_repeat(head.status if head else None, transfer.objection, transfer.is_http2):
        return True
    return authentication is not None and authentication.calls_for_repeat(head)


def _asks_for_whole_body(request: Request) -> bool:
    is_plain_get = request.method == "GET" and request.url.startswith("http") and not request.body
    return is_plain_get and b"Range" not in request.headers


async def _whole_exchange(
    exchange: Exchange, transfer: Transfer, resumption: Resumption, listener: "_ScrapyListener"
) -> Exchange:
    """The exchange itself, or the whole body that it completes. Raises for a part that more must follow."""
    try:
        whole = await resumption.finish(exchange, transfer.error)
    except (Truncated, StopDownload) as error:
        transfer.error = error  # the request may accept a partial body
        return exchange
    transfer.error = None  # a stop that came while the parts were joined must not lose the whole
    if whole is not exchange:
        if transfer.context.on_exchange is not None:
            transfer.context.on_exchange(exchange)
        listener.headers = compat.headers_from((parse_head(whole.head) or Head()).fields)
    return whole


def _send_fewer_cookies(plan: Plan, context: DownloadContext, status: int) -> None:
    assert context.cookies is not None
    context.cookies.limit_header(plan.url)
    logger.warning(
        "%s refused %d bytes of cookies with status %d. Its host now gets only those that fit in %d bytes.",
        *(plan.url, plan.cookie_bytes, status, SAFE_HEADER_BYTES),
    )
    error = Interrupted(Reason.HTTP_ERROR.because(f"{status} for too many cookies"))
    error.made_progress = True
    raise error


class _ScrapyListener:
    """Scrapy's side of a transfer: signals, size limits and latency."""

    headers: Headers

    def __init__(
        self, crawler: Crawler, request: Request, max_size: int, warn_size: int, *, is_heard: bool
    ) -> None:
        self.max_size = max_size
        self._warn_size = warn_size
        self._crawler = crawler
        self._request = request
        self._started = time.monotonic()
        self._reports_head = is_heard and compat.has_listeners(crawler, signals.headers_received)
        self._reports_bytes = is_heard and compat.has_listeners(crawler, signals.bytes_received)

    def on_head(self, head: Head, expected: int | None) -> None:
        self._request.meta["download_latency"] = time.monotonic() - self._started
        self.headers = compat.headers_from(head.fields)
        if self._reports_head:
            self._send(signals.headers_received, headers=self.headers, body_length=head.length)
        if expected:
            self._check_size(expected, is_announced=True)

    def on_body(self, data: bytes, received: int) -> None:
        if self._reports_bytes:
            self._send(signals.bytes_received, data=data)
        self._check_size(received, is_announced=False)

    def _send(self, signal: object, **details: object) -> None:
        request, spider = self._request, self._crawler.spider
        for _, result in self._crawler.signals.send_catch_log(
            signal, request=request, spider=spider, **details
        ):
            if isinstance(result, Failure) and isinstance(result.value, StopDownload):
                logger.debug("Download stopped for %s by a signal handler", request)
                raise result.value

    def _check_size(self, size: int, is_announced: bool) -> None:
        if self.max_size and size > self.max_size:
            self._warn(size, is_announced, f"max size ({self.max_size})")
            raise Refused(Reason.TOO_LARGE.because(f"more than {self.max_size} bytes (DOWNLOAD_MAXSIZE)"))
        if self._warn_size and size > self._warn_size:
            self._warn(size, is_announced, f"warn size ({self._warn_size})")
            self._warn_size = 0

    def _warn(self, size: int, is_announced: bool, limit: str) -> None:
        """In the words of Scrapy's handlers, which projects search their logs for."""
        # With a context, the caller reports refusals, and a large body costs no memory.
        if DOWNLOAD_CONTEXT not in self._request.meta:
            verb = "Expected to receive" if is_announced else "Received"
            text = "%s %d bytes which is larger than download %s in request %s."
            logger.warning(text, verb, size, limit, self._request)
