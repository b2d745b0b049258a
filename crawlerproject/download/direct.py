"""Single requests without Scrapy or an event loop, for the commands that run no crawl."""

import time
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Any, NamedTuple

import pycurl

from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.options import Options
from crawlerproject.core.utils.spool import SPILL_BYTES, Spool
from crawlerproject.core.wire.codings import (
    ACCEPT_ENCODING,
    DecodedTooLarge,
    codings_to_undo,
    decode_and_check,
)
from crawlerproject.core.wire.head import Head, parse_head
from crawlerproject.download.authorities import trust_options, usual_authorities
from crawlerproject.download.cookies import CookieJar

_STEP_SECONDS = 0.05
_RELAY_SECONDS = 60


class NotDirect(OSError):
    """No whole response came. A crawl's handler could repeat the download or continue it."""

    def __init__(self, reason: str, *, has_failed: bool) -> None:
        super().__init__(reason)
        self.has_failed = has_failed  # otherwise it was only given up


class _Response(NamedTuple):
    head: Head
    body: Spool
    content: Spool  # decoded


class DirectClient:
    """Speaks HTTP/1.1, follows no redirect, and takes only responses that arrive whole within a size.

    It guards no address, so it is only for a host that the user has named. Without `curl_options` it trusts
    the usual authorities and uses no proxy.
    """

    def __init__(
        self,
        headers: Mapping[str, str],
        timeout: float,
        most_bytes: int = SPILL_BYTES,
        curl_options: Iterable[tuple[int, Any]] = (),
    ) -> None:
        self._headers = [f"{name}: {value}".encode() for name, value in headers.items()]
        self._most_bytes = most_bytes
        self._jar = CookieJar()
        self._multi, self._curl = pycurl.CurlMulti(), pycurl.Curl()
        for option, value in (
            (pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS),
            (pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1),
            (pycurl.PATH_AS_IS, 1),
            (pycurl.NOSIGNAL, 1),
            (pycurl.TIMEOUT_MS, max(1, int(1000 * min(timeout, 86_400)))),
            (pycurl.MAXFILESIZE, most_bytes),
            *(curl_options or [(pycurl.PROXY, ""), *trust_options(*usual_authorities())]),
        ):
            if value is None:
                self._curl.unsetopt(option)
            else:
                self._curl.setopt(option, value)

    def get(self, url: str) -> Exchange:
        started = time.time()
        head, body, content = self.send("GET", url)
        return Exchange(url, started, b"", head.raw, head.status, head.headers, body, body, content)

    def send(self, method: str, url: str, payload: bytes = b"") -> _Response:
        curl, lines, pieces = self._curl, list[bytes](), list[bytes]()
        cookies = self._jar.header_for(url)
        curl.setopt(pycurl.URL, url.encode())
        curl.setopt(pycurl.HTTPGET, 1)
        curl.setopt(pycurl.CUSTOMREQUEST, method)
        if method == "HEAD":
            curl.setopt(pycurl.NOBODY, 1)
        elif payload or method == "POST":
            curl.setopt(pycurl.POSTFIELDS, payload)
        curl.setopt(pycurl.HTTPHEADER, self._headers + [b"Cookie: " + cookies] * bool(cookies))
        curl.setopt(pycurl.HEADERFUNCTION, lines.append)
        curl.setopt(pycurl.WRITEFUNCTION, pieces.append)
        self._perform()
        head, body = _final_head(lines), Spool(b"".join(pieces))
        try:
            decoded = decode_and_check(body, codings_to_undo(url, head.headers, body), limit=self._most_bytes)
        except DecodedTooLarge:
            raise self._too_large() from None
        if decoded.flaw:
            raise NotDirect(f"its compressed body is {decoded.flaw}", has_failed=True)
        self._jar.accept(url, head.fields.get(b"Set-Cookie", ()))
        return _Response(head, body, decoded.content)

    def close(self) -> None:
        self._curl.close()
        self._multi.close()

    def _perform(self) -> None:
        """In short steps, since Ctrl-C is not seen while libcurl waits."""
        self._multi.add_handle(self._curl)
        try:
            while self._multi.perform()[1]:
                # An older libcurl applies its limit only to a length that is announced.
                if self._curl.getinfo(pycurl.SIZE_DOWNLOAD_T) > self._most_bytes:
                    raise self._too_large()
                due = self._multi.timeout() / 1000
                self._multi.select(min(due, _STEP_SECONDS) if due >= 0 else _STEP_SECONDS)
            for _, code, reason in self._multi.info_read()[2]:
                if code == pycurl.E_FILESIZE_EXCEEDED:
                    raise self._too_large()
                has_begun = self._curl.getinfo(pycurl.SIZE_DOWNLOAD_T) > 0
                raise NotDirect(reason, has_failed=not (has_begun and code == pycurl.E_OPERATION_TIMEDOUT))
        finally:
            self._multi.remove_handle(self._curl)

    def _too_large(self) -> NotDirect:
        return NotDirect(f"it has more than {self._most_bytes:,} bytes", has_failed=False)


class RelaySender:
    """Sends a browser's requests with a crawl's TLS options. The browser alone keeps the cookies."""

    def __init__(self, options: Options) -> None:
        # `crawler get` is over before these would have loaded.
        from scrapy.settings import BaseSettings

        from crawlerproject.core.options.client_certificate import read_client_certificate
        from crawlerproject.download.tls import CaBundle, tls_options

        self._options = tls_options(BaseSettings({"DOWNLOAD_VERIFY_CERTIFICATES": options.verify_tls}))
        if options.proxy:
            self._options.append((pycurl.PROXY, options.proxy))
        if options.ca_file:
            self._bundle = CaBundle(options.ca_file)  # its file lasts as long as it does
            self._options += self._bundle.options
        if pem := read_client_certificate(options.client_cert, options.client_key):
            self._options += [(pycurl.SSLCERT_BLOB, pem.chain), (pycurl.SSLKEY_BLOB, pem.key)]

    def send(
        self, method: str, url: str, headers: Mapping[str, str], payload: bytes, most_bytes: int
    ) -> tuple[Head, bytes]:
        """Blocks until the decoded body is there. Raises OSError."""
        fields = {name: value for name, value in headers.items() if name.lower() != "accept-encoding"}
        fields["Accept-Encoding"] = ACCEPT_ENCODING
        with closing(DirectClient(fields, _RELAY_SECONDS, most_bytes, self._options)) as client:
            head, _, content = client.send(method, url, payload)
        return head, content.read()


def _final_head(lines: list[bytes]) -> Head:
    """libcurl gives the lines of a proxy's answer, of interim responses and of trailers too."""
    start, final = 0, None
    for end, line in enumerate(lines, 1):
        if not line.strip():
            final, start = parse_head(b"".join(lines[start:end])) or final, end
    if final is None or final.is_interim:
        raise NotDirect("its response is not HTTP", has_failed=False)
    return final
