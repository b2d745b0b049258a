"""Responses and exceptions that come from Scrapy's own handlers."""

import gzip
import ssl

import pytest
from scrapy import Request, exceptions
from scrapy.http import Response
from twisted.internet import error as twisted

from crawlerproject.download.errors import is_transient, reason_of
from crawlerproject.download.reconstruct import exchange_from


def test_a_reconstructed_exchange_is_a_consistent_message():
    packed = gzip.compress(b"hello")
    request = Request(
        "http://me:secret@site.test:81/a;p?z=1#top",
        method="POST",
        body=b"x=1",
        headers={"Proxy-Authorization": "Basic abc", "X-A": "1\r\n2"},
    )
    headers = {"Transfer-Encoding": "chunked", "Content-Encoding": "gzip", "Set-Cookie": ["a=1", b"b=\xe9"]}
    response = Response(request.url, status=404, headers=headers, body=packed, protocol="h2")
    exchange = exchange_from(request, response)
    assert exchange.request == (
        b"POST /a;p?z=1 HTTP/1.1\r\nHost: site.test:81\r\nX-A: 1 2\r\nContent-Length: 3\r\n\r\nx=1"
    )
    assert exchange.head == (
        b"HTTP/1.1 404 Not Found\r\nContent-Encoding: gzip\r\nSet-Cookie: a=1\r\nSet-Cookie: b=\xe9\r\n"
        b"Content-Length: %d\r\n\r\n" % len(packed)
    )
    assert (exchange.wire.read(), exchange.content.read()) == (packed, b"hello")
    assert exchange.reconstructed and not exchange.truncated and exchange.headers["set-cookie"] == "a=1, b=é"
    assert "Transfer-Encoding" in response.headers


def test_cut_bodiless_and_ftp_responses():
    url, announced = "http://site.test/", {"Content-Length": "9"}
    cut = exchange_from(Request(url), Response(url, headers=announced, body=b"hi", flags=["dataloss"]))
    head = exchange_from(Request(url, method="HEAD"), Response(url, headers=announced))
    assert (cut.truncated, head.truncated) == ("disconnect", None)
    assert cut.headers == head.headers == {"content-length": "9"}
    ftp = exchange_from(Request("ftp://site.test/a"), Response("ftp://site.test/a", body=b"hi"))
    assert (ftp.request, ftp.head, ftp.content.read()) == (b"", b"", b"hi")


def caused_by(error, cause):
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "code", "transient"),
    [
        (exceptions.CannotResolveHostError("x"), "dns", True),
        (exceptions.DownloadTimeoutError("Getting http://me:secret@site.test/ took long"), "timeout", True),
        (exceptions.DownloadConnectionRefusedError(), "connection", True),
        (exceptions.ResponseDataLossError("x"), "truncated", True),
        (caused_by(exceptions.DownloadFailedError(), ssl.SSLCertVerificationError()), "tls", False),
        (exceptions.DownloadFailedError("[('SSL routines', '', 'certificate verify failed')]"), "tls", False),
        (exceptions.DownloadCancelledError("larger than download max size (5)"), "too_large", False),
        (exceptions.NotSupported("Unsupported URL scheme 'x'"), "unsupported_scheme", False),
        (exceptions.IgnoreRequest(), "dropped", False),
        (twisted.ConnectionLost(), "connection", True),
        (twisted.TCPTimedOutError(), "timeout", True),
        (ValueError("two\nlines \x1b[2J"), "error", False),
    ],
)
def test_any_exception_has_a_reason(error, code, transient):
    reason = reason_of(error)
    assert (reason.partition(":")[0], is_transient(error)) == (code, transient)
    assert reason.isprintable() and "secret" not in reason
