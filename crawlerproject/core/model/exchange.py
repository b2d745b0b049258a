"""One request and its response, as they were on the wire."""

import time
from dataclasses import dataclass, field

from crawlerproject.core.utils.spool import Spool

# Before a page's URL, it names the archived markup that a browser made of the page, in UTF-8.
RENDERED_PREFIX = "urn:rendered:"

PERMANENT_REDIRECTS = (301, 308)


@dataclass(slots=True)
class Exchange:
    """A request with its response: what one pair of WARC records holds."""

    url: str
    started: float  # Unix time
    request: bytes  # request line, headers and any body; empty for FTP
    head: bytes  # status line and headers, with the closing blank line; empty for FTP
    status: int  # FTP successes count as 200
    headers: dict[str, str]  # lower-case names, Latin-1 values; repeats joined by ", "
    wire: Spool  # the body with its chunk framing
    body: Spool  # the body without framing: `wire` itself unless chunked
    content: Spool  # the body with Content-Encoding undone: `body` itself unless encoded
    address: str | None = None
    protocol: str | None = None  # a WARC-Protocol value, if the heads stand for those of another protocol
    truncated: str | None = None  # a WARC-Truncated value: length, time, disconnect, unspecified
    reconstructed: bool = False  # rebuilt from a parsed response, so not byte-exact
    synthetic: bool = False  # made by a middleware or a handler and never on the wire, so not archived
    listing: bool = False  # the body is an FTP directory listing
    is_part: bool = False  # a 206 that holds only a part of the body that was wanted
    joined_parts: int = 0  # how many responses the body was joined from, if more than one
    redacted: tuple[str, ...] = ()  # the headers and other parts in which a secret is masked
    seconds: float = field(init=False)  # how long it took: an exchange is made as its response ends

    def __post_init__(self) -> None:
        self.seconds = max(time.time() - self.started, 0)

    @property
    def digest(self) -> str | None:
        """The base32 SHA-1 of the content, if it arrived whole."""
        return None if self.truncated or self.is_part else self.content.digest()
