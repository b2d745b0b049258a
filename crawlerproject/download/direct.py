"""A plain GET without Scrapy or an event loop, for a command that may be over before those have loaded."""

import time

import pycurl

from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.utils.spool import SPILL_BYTES, Spool
from crawlerproject.core.wire.codings import DecodedTooLarge, codings_to_undo, decode_and_check
from crawlerproject.core.wire.head import Head, parse_head
from crawlerproject.download.authorities import trust_options, usual_authorities
from crawlerproject.download.cookies import CookieJar

_STEP_SECONDS = 0.05


class NotDirect(Exception):
    """The download needs the handler, which can repeat it, continue it or say what went wrong."""

    def __init__(self, *, has_failed: bool) -> None:
        self.has_failed = has_failed  # otherwise it was only given up


class DirectClient:
    """Speaks HTTP/1.1 with no proxy and no login, and takes only small responses that arrive whole.

    It guards no address, so it is only for a host that the user has named.
    """

    def __init__(self, headers: dict[str, str], timeout: float) -> None:
        self._headers = [f"{name}: {value}".encode() for name, value in headers.items()]
        self._jar = CookieJar()
        self._multi, self._curl = pycurl.CurlMulti(), pycurl.Curl()
        for option, value in (
            (pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS),
            (pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1),
            (pycurl.PATH_AS_IS, 1),
            (pycurl.NOSIGNAL, 1),
            (pycurl.PROXY, ""),
            (pycurl.TIMEOUT_MS, max(1, int(1000 * min(timeout, 86_400)))),
            (pycurl.MAXFILESIZE, SPILL_BYTES),
            *trust_options(*usual_authorities()),
        ):
            if value is None:
                self._curl.unsetopt(option)
            else:
                self._curl.setopt(option, value)

    def get(self, url: str) -> Exchange:
        started, lines, pieces = time.time(), list[bytes](), list[bytes]()
        cookies = self._jar.header_for(url)
        self._curl.setopt(pycurl.URL, url.encode())
        self._curl.setopt(pycurl.HTTPHEADER, self._headers + [b"Cookie: " + cookies] * bool(cookies))
        self._curl.setopt(pycurl.HEADERFUNCTION, lines.append)
        self._curl.setopt(pycurl.WRITEFUNCTION, pieces.append)
        self._perform()
        head, body = _final_head(lines), Spool(b"".join(pieces))
        try:
            decoded = decode_and_check(body, codings_to_undo(url, head.headers, body), limit=SPILL_BYTES)
        except DecodedTooLarge:
            raise NotDirect(has_failed=False) from None
        if decoded.flaw:
            raise NotDirect(has_failed=True)
        self._jar.accept(url, head.fields.get(b"Set-Cookie", ()))
        return Exchange(url, started, b"", head.raw, head.status, head.headers, body, body, decoded.content)

    def close(self) -> None:
        self._curl.close()
        self._multi.close()

    def _perform(self) -> None:
        """In short steps, since Ctrl-C is not seen while libcurl waits."""
        self._multi.add_handle(self._curl)
        try:
            while self._multi.perform()[1]:
                # An older libcurl applies its limit only to a length that is announced.
                if self._curl.getinfo(pycurl.SIZE_DOWNLOAD_T) > SPILL_BYTES:
                    raise NotDirect(has_failed=False)
                due = self._multi.timeout() / 1000
                self._multi.select(min(due, _STEP_SECONDS) if due >= 0 else _STEP_SECONDS)
            for _, code, _ in self._multi.info_read()[2]:
                is_under_way = code == pycurl.E_OPERATION_TIMEDOUT and self._curl.getinfo(
                    pycurl.SIZE_DOWNLOAD_T
                )
                raise NotDirect(has_failed=not (is_under_way or code == pycurl.E_FILESIZE_EXCEEDED))
        finally:
            self._multi.remove_handle(self._curl)


def _final_head(lines: list[bytes]) -> Head:
    """libcurl gives the lines of interim responses and of trailers too."""
    start = 0
    for end, line in enumerate(lines, 1):
        if not line.strip():
            head = parse_head(b"".join(lines[start:end]))
            if head is not None and not head.is_interim:
                return head
            start = end
    raise NotDirect(has_failed=False)
