"""An exchange rebuilt from the parsed response of another download handler."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from http.client import responses as phrases
from shutil import copyfileobj

from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.utils.httpobj import urlparse_cached

from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.utils.spool import Spool
from crawlerproject.core.wire.codings import DecodedTooLarge, codings_to_undo, decode
from crawlerproject.core.wire.head import Head, parse_head
from crawlerproject.core.wire.http2 import H2

_LINE_BREAKS = re.compile(rb"[\0\r\n]+")


def response_from(request: Request, exchange: Exchange) -> Response:
    """The other way round, for an exchange that stands in for the request's download."""
    headers, body = Headers((parse_head(exchange.head) or Head()).fields), exchange.content.read()
    headers.pop("Content-Encoding", None)
    kind = responsetypes.from_args(headers=headers, url=request.url, body=body)
    return kind(request.url, status=exchange.status, headers=headers, body=body)


def exchange_from(request: Request, response: Response) -> Exchange:
    """Call it at `response_downloaded`, before middlewares change the response.

    A body that would decompress past the limit is left as it is.
    """
    body = _body_of(response)
    flags = response.flags
    exchange = Exchange(
        url=request.url,
        started=time.time() - request.meta.get("download_latency", 0),
        request=b"",
        head=b"",
        status=response.status,
        headers={},
        wire=body,
        body=body,
        content=body,
        address=str(response.ip_address) if response.ip_address else None,
        truncated="disconnect"
        if "dataloss" in flags
        else "unspecified"
        if "download_stopped" in flags
        else None,
        reconstructed=True,
        protocol=H2 if response.protocol in (H2, "HTTP/2", "HTTP/2.0") else None,
    )
    if urlparse_cached(request).scheme in ("http", "https"):
        exchange.request = _request_bytes(request)
        exchange.head = _head_bytes(request, response, body.size, is_cut=exchange.truncated is not None)
        if head := parse_head(exchange.head):
            exchange.headers = head.headers
        with suppress(DecodedTooLarge):
            exchange.content = decode(body, codings_to_undo(request.url, exchange.headers, body))
    elif location := response.headers.get("Location"):  # an FTP folder without its closing slash
        exchange.headers["location"] = location.decode("latin-1")
    return exchange


def _body_of(response: Response) -> Spool:
    if (path := getattr(response, "body_file", None)) is None:
        return Spool(response.body)
    body = Spool()
    with open(path, "rb") as file:
        copyfileobj(file, body)
    return body


def _message_head(first_line: str, fields: Iterable[tuple[bytes, list[bytes]]]) -> bytes:
    lines = [first_line.encode(), *(name + b": " + value for name, values in fields for value in values)]
    return b"".join(_LINE_BREAKS.sub(b" ", line) + b"\r\n" for line in lines) + b"\r\n"


def _request_bytes(request: Request) -> bytes:
    parts = urlparse_cached(request)
    target = parts._replace(scheme="", netloc="", path="", params="", fragment="").geturl()
    target = (parts.path or "/") + (f";{parts.params}" if parts.params else "") + target
    headers = Headers({"Host": parts.netloc.rpartition("@")[2]})
    headers.update(request.headers)
    for name in ("Proxy-Authorization", "Transfer-Encoding", "Content-Length"):
        headers.pop(name, None)
    if request.body or request.method in ("POST", "PUT", "PATCH"):
        headers["Content-Length"] = len(request.body)
    return _message_head(f"{request.method} {target} HTTP/1.1", headers.items()) + request.body


def _head_bytes(request: Request, response: Response, size: int, is_cut: bool) -> bytes:
    headers = response.headers.copy()
    headers.pop("Transfer-Encoding", None)
    # Otherwise the announced length rightly differs from the body's.
    if request.method != "HEAD" and response.status not in (204, 304) and not is_cut:
        headers["Content-Length"] = size
    # Replay tools read HTTP/1 only.
    protocol = "HTTP/1.0" if response.protocol == "HTTP/1.0" else "HTTP/1.1"
    return _message_head(f"{protocol} {response.status} {phrases.get(response.status, '')}", headers.items())
