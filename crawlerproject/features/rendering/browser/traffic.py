"""The requests of one page, from their interception to their responses."""

import asyncio
import time
from base64 import b64decode, b64encode
from collections.abc import Awaitable
from http import HTTPStatus

from crawlerproject.features.rendering.browser.devtools import Connection, Params
from crawlerproject.features.rendering.browser.messages import (
    WITHHELD,
    NavigatedAway,
    PageRequest,
    Reply,
    Responder,
)

MOST_REQUESTS = 5000
_AWAITED_TYPES = ("Script", "Stylesheet", "XHR", "Fetch")
_ENDS = ("Network.loadingFinished", "Network.loadingFailed")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
# They describe the bytes on the wire, or would make the browser save the page, move on or call home.
_DROPPED_HEADERS = frozenset(
    """content-encoding content-length transfer-encoding content-disposition refresh alt-svc
    strict-transport-security report-to reporting-endpoints nel cross-origin-opener-policy""".split()
)
_CACHE_HEADERS = ("cache-control", "expires", "pragma", "vary", "age", "date")
_MOST_KEPT = 1000
# Chromium then submits no form of a document, nor of the frames that the document writes itself.
_NO_FORMS = ("Content-Security-Policy", "form-action 'none'")


class PageTraffic:
    """Gives the page its document, passes its other requests to `respond`, and knows when none is open.

    `respond` also hears of those that the browser's cache answers, so each page knows what it loads.
    """

    def __init__(
        self,
        connection: Connection,
        session: str,
        frame: str,
        document: Reply,
        respond: Responder,
        kept: dict[str, PageRequest],
    ) -> None:
        self.requests = 0
        self.has_clicked = False
        self.destinations: list[str] = []  # where a click has tried to lead
        self.refused: set[str] = set()  # the URLs that brought an error
        self._data_requests: dict[int, PageRequest] = {}  # by their number
        self.failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        self._connection, self._session, self._frame = connection, session, frame
        self._document: Reply | None = document
        self._respond, self._kept = respond, kept
        self._held: set[asyncio.Future[object]] = set()
        self._loading: dict[str, Params] = {}  # as the page sees it, which is earlier and later than we do
        self._withheld: set[str] = set()
        self._own_seconds, self._since = 0.0, time.monotonic()

    @property
    def is_loading(self) -> bool:
        return bool(self._held or self._loading.keys() - self._withheld)

    @property
    def own_seconds(self) -> float:
        """How long the page has run while it was not waiting for us."""
        return self._own_seconds + (0 if self._held else time.monotonic() - self._since)

    def data_requests(self, since: int) -> list[PageRequest]:
        """`since` is an earlier number of `requests`."""
        return [request for number, request in self._data_requests.items() if number > since]

    async def wait_for_responses(self) -> None:
        """Of the requests that are open now. A page may never stop making new ones."""
        if self._held:
            await asyncio.wait(self._held)

    def fail(self, error: BaseException) -> None:
        if not self.failure.done():
            self.failure.set_result(error)

    async def close(self) -> None:
        for task in self._held:
            task.cancel()
        await self.wait_for_responses()

    def on_event(self, method: str, params: Params) -> None:
        if method == "Fetch.requestPaused":
            self._on_request(params)
        elif method == "Network.requestWillBeSent":
            # A worker's script has no loader, and its end is reported elsewhere.
            if params.get("type") in _AWAITED_TYPES and params.get("loaderId"):
                self._loading[params["requestId"]] = params
        elif method == "Network.requestServedFromCache":
            self._on_cached(self._loading.get(params["requestId"]))
        elif method in _ENDS or (method == "Network.responseReceived" and params["type"] == "Fetch"):
            # A fetch whose body nobody reads never ends. activity.js waits for one that is read.
            self._loading.pop(params["requestId"], None)

    def _on_cached(self, params: Params | None) -> None:
        if params and (first := self._kept.get(params["request"]["url"])) and self.requests < MOST_REQUESTS:
            sent = params["request"]
            headers = {name: value for name, value in first.headers.items() if name.lower() != "referer"}
            request = first._replace(
                headers=headers | {name: one for name, one in sent["headers"].items() if name == "Referer"},
                referrer_policy=sent.get("referrerPolicy", ""),
                is_from_frame=params.get("frameId") != self._frame,
                is_after_click=self.has_clicked,
            )
            self._start(self._respond(request))

    def _on_request(self, params: Params) -> None:
        sent, kind, name = params["request"], params["resourceType"], params["requestId"]
        body = body_of(sent)
        policy, is_from_frame = sent.get("referrerPolicy", ""), params.get("frameId") != self._frame
        request = PageRequest(sent["url"], sent["method"], sent["headers"], body, kind, policy, is_from_frame)
        request = request._replace(is_after_click=self.has_clicked)
        if kind == "Document" and not is_from_frame and self.has_clicked:
            self.destinations += [request.url] if request.method == "GET" else []
            self._reply(name, Reply(204, [], b""))  # which leaves a page where it is
        elif kind == "Document" and not is_from_frame:
            if self._document is None:
                self.fail(NavigatedAway(request))
            self._reply(name, self._document)
            self._document = None
        elif self.requests >= MOST_REQUESTS:
            self._reply(name, None)
        else:
            self._start(self._hold(name, params.get("networkId", ""), request))
            if kind in ("XHR", "Fetch"):
                self._data_requests[self.requests] = request

    def _start(self, responding: Awaitable[object]) -> None:
        self.requests += 1
        self._own_seconds = self.own_seconds
        task = asyncio.ensure_future(responding)
        self._held.add(task)
        task.add_done_callback(self._on_responded)

    async def _hold(self, name: str, network_id: str, request: PageRequest) -> None:
        if (reply := await self._respond(request)) is WITHHELD:
            self._withheld.add(network_id)
            return
        if reply is not None and reply.status >= 400:
            self.refused.add(request.url)
        if reply is not None and request.type not in ("XHR", "Fetch", "Document"):
            if is_kept := reply.is_reusable and len(self._kept) < _MOST_KEPT:
                self._kept[request.url] = request
            headers = [field for field in reply.headers if field[0].lower() not in _CACHE_HEADERS]
            reply = reply._replace(
                headers=[*headers, ("Cache-Control", "max-age=86400" if is_kept else "no-store")]
            )
        self._reply(name, reply)

    def _on_responded(self, task: asyncio.Future[object]) -> None:
        self._held.discard(task)
        self._since = time.monotonic()
        if not task.cancelled() and (error := task.exception()):
            self.fail(error)

    def _reply(self, name: str, reply: Reply | None) -> None:
        if reply is not None:
            dropped = _DROPPED_HEADERS if reply.sets_cookies else _DROPPED_HEADERS | {"set-cookie"}
            kept = (field for field in reply.headers if field[0].lower() not in dropped)
            reply = reply._replace(headers=[_NO_FORMS, *kept])
        method, params = answer_to(name, reply)
        self._connection.send(method, self._session, **params)


def body_of(request: Params) -> bytes:
    return b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))


def answer_to(request_id: str, reply: Reply | None) -> tuple[str, Params]:
    """The command that gives a paused request its response, or makes it fail."""
    if reply is None or not 200 <= reply.status < 600:
        return "Fetch.failRequest", {"requestId": request_id, "errorReason": "Failed"}
    # In binary form, Chromium takes the headers as a server sent them and refuses none.
    fields = "\0".join(f"{name}: {value}" for name, value in reply.headers)
    return "Fetch.fulfillRequest", {
        "requestId": request_id,
        "responseCode": reply.status,
        "responsePhrase": _PHRASES.get(reply.status, "Unknown"),
        "binaryResponseHeaders": b64encode(fields.encode("latin-1", "replace")).decode(),
        "body": b64encode(reply.body).decode(),
    }
