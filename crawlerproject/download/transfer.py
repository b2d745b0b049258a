"""One download as it arrives: its bytes, its limits and its timeout. It does no I/O itself."""

import asyncio
import re
import time
from typing import Any, Protocol

from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.utils import bounds
from crawlerproject.core.utils.spool import Spool
from crawlerproject.core.wire.chunked import BadChunk, Dechunker
from crawlerproject.core.wire.head import Head, parse_head
from crawlerproject.core.wire.http2 import H2, as_http1_request, as_http1_response, is_http2_request
from crawlerproject.download.context import DownloadContext
from crawlerproject.download.cookies import without_settings
from crawlerproject.download.errors import (
    Cancelled,
    Failed,
    Refused,
    StorageError,
    TimedOut,
    Truncated,
    explain,
)
from crawlerproject.download.resumption import LARGE_BYTES, Resumption
from crawlerproject.download.versions import Objection

_PROXY_LOGIN = re.compile(rb"^Proxy-Authorization:.*\n", re.IGNORECASE | re.MULTILINE)


class TransferListener(Protocol):
    """Either method may raise to end the transfer."""

    def on_head(self, head: Head, expected: int | None) -> None: ...

    def on_body(self, data: bytes, received: int) -> None: ...


class Transfer:
    """Methods that are fed bytes raise to end the transfer; the feeder hands that to `stop`."""

    certificate: object | None = None
    resumption: Resumption | None = None
    objection: Objection | None = None
    is_http2 = False
    _offset = 0  # the bytes of the body that earlier tries brought
    _is_large = False

    def __init__(
        self, url: str, method: str, context: DownloadContext, timeout: float, listener: TransferListener
    ) -> None:
        self.url = url
        self.method = method
        self.context = context
        self.error: Exception | None = None
        self.waiter: asyncio.Future[Any] | None = None  # what the feeder awaits; `stop` wakes it
        self.address: str | None = None
        self.request_head = b""
        self.request_body = b""
        self.head: Head | None = None
        self.head_bytes = 0
        self.expected: int | None = None
        self.is_complete = False
        self.body = self._wire = Spool(folder=context.spool_folder)
        self._dechunker: Dechunker | None = None
        self._listener = listener
        self._is_sent = False
        self._started = time.time()
        self._timeout = timeout
        self._quota = bounds.MIN_BYTES_PER_SECOND * timeout
        self._moved = 0  # bytes since `_last_progress`
        self._last_progress = self._body_began = time.monotonic()
        self._timer = asyncio.get_running_loop().call_later(timeout, self._check_clock) if timeout else None

    @property
    def ends_with_connection(self) -> bool:
        return self.head is not None and self.expected is None and self._dechunker is None

    def stop(self, error: Exception) -> None:
        if self.error is None:
            self.error = error
        if self.waiter is not None and not self.waiter.done():
            self.waiter.set_result(None)

    def cancel(self) -> None:
        self.stop(Cancelled())

    def on_request_head(self, data: bytes) -> None:
        if not self.request_head:
            self.is_http2 = is_http2_request(data)
            data = as_http1_request(data) if self.is_http2 else data
        self.request_head += data
        self.on_sent()

    def on_sent(self) -> None:
        self._last_progress = time.monotonic()
        if not self._is_sent:
            self._is_sent = True
            for callback in filter(None, (self.context.on_sent, self.context.on_turn_used)):
                callback()

    def on_progress(self, size: int) -> None:
        self._moved += size
        if self._moved >= self._quota:
            self._moved = 0
            self._last_progress = time.monotonic()

    def check_head_size(self, unfinished: int) -> None:
        if self.head_bytes + unfinished > bounds.MAX_HEADER_BYTES:
            raise Refused(Reason.TOO_LARGE.because(f"headers of more than {bounds.MAX_HEADER_BYTES} bytes"))

    def on_raw_head(self, raw: bytes) -> None:
        self.check_head_size(len(raw))
        self.head_bytes += len(raw)
        head = parse_head(as_http1_response(raw) if self.is_http2 else raw)
        if head is None:
            raise Failed(explain(Reason.BAD_RESPONSE, f"no valid status line: {raw[:40]!r}"))
        if self.is_http2:
            head.protocol = H2
        if not head.is_interim:
            self.on_head(head)

    def on_head(self, head: Head) -> None:
        self.head = head
        self._last_progress = self._body_began = time.monotonic()
        if self.method == "HEAD" or head.status in (101, 204, 304):
            self.expected = 0
        elif head.is_chunked:
            self._dechunker = Dechunker()
            self._wire = Spool(folder=self.context.spool_folder)
        else:
            self.expected = head.length
        self.is_complete = self.expected == 0
        context, whole, length = self.context, head, head.length
        if context.cookies is not None and b"Set-Cookie" in head.fields:
            values = head.fields[b"Set-Cookie"]
            if context.sets_no_preferences:
                values = context.cookies.renewals(self.url, values)
            elif (
                context.leads_back
                and head.status // 100 == 3
                and context.leads_back(head.headers.get("location", ""))
            ):
                values = without_settings(self.url, values)
            context.cookies.accept(self.url, values)
        if self.resumption is not None:
            whole = self.resumption.on_head(head)
            if part := self.resumption.range:
                self._offset, length = self.resumption.offset, part.total
        if context.check_headers and (reason := context.check_headers(whole.status, whole.headers, length)):
            raise Refused(reason)
        self._listener.on_head(head, self.expected)

    def on_data(self, data: bytes) -> None:
        """Bytes of the body as they were on the wire, and perhaps some that trail it."""
        if self.is_complete or not data:
            return
        self.on_progress(len(data))
        try:
            if self._dechunker is not None:
                payload, used = self._dechunker.feed(data)
                self._wire.write(data[:used])
                data = payload
                self.is_complete = self._dechunker.is_done
            elif self.expected is not None and len(data) >= (left := self.expected - self.body.size):
                data = data[:left]
                self.is_complete = True
            self.body.write(data)
        except OSError as error:
            raise StorageError(error) from error
        except BadChunk as error:
            raise Failed(Reason.BAD_RESPONSE.because(error)) from None
        context = self.context
        context.received = size = self.body.size
        if size >= LARGE_BYTES and not (self._is_large or self.is_complete):
            self._is_large = True
            if self.resumption is not None:
                self.resumption.keep_saving(self.body, self.stop)
        size += self._offset
        if 0 < context.max_bytes < size:
            raise Refused(Reason.MAX_SIZE.because(f"more than {context.max_bytes} bytes"))
        if self.expected is None and self._wire.size > bounds.MAX_UNANNOUNCED_BYTES:
            limit = bounds.MAX_UNANNOUNCED_BYTES
            raise Refused(Reason.TOO_LARGE.because(f"no length announced, and no end in {limit} bytes"))
        if data:
            self._listener.on_body(data, size)

    def on_end(self, is_orderly: bool) -> None:
        """No more will come of a body that has begun."""
        if is_orderly and self.ends_with_connection:
            self.is_complete = True
        if not self.is_complete:
            size = self._offset + self.body.size
            share = "" if self.expected is None else f" of {self._offset + self.expected}"
            self.stop(Truncated(Reason.TRUNCATED.because(f"cut off after {size}{share} bytes")))

    def _check_clock(self) -> None:
        now = time.monotonic()
        deadline = self._last_progress + self._timeout
        if now >= deadline:
            stage = "stalled" if self.head else "no answer" if self._is_sent else "no connection"
            self.stop(TimedOut(Reason.TIMEOUT.because(f"{stage} for {self._timeout:g} s")))
            return
        longest = self._timeout * bounds.MAX_UNANNOUNCED_TIMEOUTS
        if self.head and self.expected is None and now - self._body_began >= longest:
            self.stop(_Endless(Reason.TOO_LARGE.because(f"no length announced, and no end in {longest:g} s")))
            return
        self._timer = asyncio.get_running_loop().call_later(deadline - now, self._check_clock)

    def finish(self) -> Exchange | None:
        """Stop the clock. The exchange, if a head arrived."""
        if self._timer is not None:
            self._timer.cancel()
        if self._is_large and self.resumption is not None:
            self.resumption.stop_saving()
        if self.head is None:
            return None
        try:
            self._wire.flush()
            self.body.flush()
        except OSError as error:
            self.error = StorageError(error)
        request = self.request_head
        if b"\nProxy-" in request:
            request = _PROXY_LOGIN.sub(b"", request)
        return Exchange(
            url=self.url,
            started=self._started,
            request=request + self.request_body,
            head=self.head.raw,
            status=self.head.status,
            headers=self.head.headers,
            wire=self._wire,
            body=self.body,
            content=self.body,
            address=self.address,
            protocol=H2 if self.is_http2 else None,
            truncated=None if self.is_complete and self.error is None else _truncation(self.error),
        )


class _Endless(Refused):
    pass


def _truncation(error: Exception | None) -> str:
    if isinstance(error, TimedOut | _Endless):
        return "time"
    if isinstance(error, Truncated):
        return "disconnect"
    if isinstance(error, Refused) and code_of(error.reason) in (Reason.MAX_SIZE, Reason.TOO_LARGE):
        return "length"
    return "unspecified"
