"""Send single requests outside any crawl, with a crawl's TLS options."""

from collections.abc import Mapping
from typing import Any

import pycurl
from scrapy.settings import BaseSettings

from crawlerproject.core.options import Options
from crawlerproject.core.options.client_certificate import read_client_certificate
from crawlerproject.core.wire.head import Head, parse_head
from crawlerproject.download.tls import CaBundle, tls_options

_MOST_SECONDS = 60


class SingleSender:
    """It follows no redirect and keeps no cookie, so the caller decides who sees the certificate."""

    def __init__(self, options: Options) -> None:
        self._options: list[tuple[int, Any]] = [
            *tls_options(BaseSettings({"DOWNLOAD_VERIFY_CERTIFICATES": options.verify_tls})),
            *((pycurl.ACCEPT_ENCODING, ""), (pycurl.TIMEOUT, _MOST_SECONDS), (pycurl.NOSIGNAL, 1)),
        ]
        if options.proxy:
            self._options.append((pycurl.PROXY, options.proxy))
        if options.ca_file:
            self._bundle = CaBundle(options.ca_file)  # its file lasts as long as it does
            self._options += self._bundle.options
        if pem := read_client_certificate(options.client_cert, options.client_key):
            self._options += [(pycurl.SSLCERT_BLOB, pem.chain), (pycurl.SSLKEY_BLOB, pem.key)]

    def send(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes, most_bytes: int
    ) -> tuple[Head, bytes]:
        """Blocks until the decoded body is there. Raises OSError."""
        curl, lines, content = pycurl.Curl(), list[bytes](), bytearray()

        def on_header(line: bytes) -> None:
            if line.startswith(b"HTTP/"):  # the head before it was an interim one, or a proxy's
                lines.clear()
            lines.append(line)

        def on_body(part: bytes) -> int:
            content.extend(part)
            return len(part) if len(content) <= most_bytes else 0

        fields = [
            f"{name}: {value}".encode()
            for name, value in headers.items()
            if name.lower() != "accept-encoding"
        ]
        request: list[tuple[int, Any]] = [(pycurl.URL, url), (pycurl.CUSTOMREQUEST, method)]
        request.append((pycurl.HTTPHEADER, fields))
        if method == "HEAD":
            request.append((pycurl.NOBODY, 1))
        elif body or method == "POST":
            request.append((pycurl.POSTFIELDS, body))
        try:
            for option in (*self._options, *request):
                curl.setopt(*option)
            curl.setopt(pycurl.HEADERFUNCTION, on_header)
            curl.setopt(pycurl.WRITEFUNCTION, on_body)
            curl.perform()
        except pycurl.error as error:
            is_large = len(content) > most_bytes
            raise OSError(f"it has more than {most_bytes:,} bytes" if is_large else error.args[-1]) from None
        finally:
            curl.close()
        if (head := parse_head(b"".join(lines))) is None:
            raise OSError("its response is not HTTP")
        return head, bytes(content)
