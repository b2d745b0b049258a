"""What a crawl needs from the engine that runs it. `scrapy_bridge/engine.py` provides it."""

import math
from collections.abc import Container, Mapping
from typing import NamedTuple, Protocol

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.utils.bounds import MAX_PARSE_BYTES

SILENT = Reason.TIMEOUT.because("no response has begun to arrive")


class Engine(Protocol):
    """The loop that asks for claims and downloads them."""

    @property
    def user_agent(self) -> str: ...

    def wake(self) -> None:
        """Ask for claims now."""

    def close(self, reason: str) -> None: ...

    def is_closing(self) -> bool: ...

    def is_interrupted(self) -> bool:
        """A signal has stopped it, so even closing must not wait long."""

    def is_dropping_downloads(self) -> bool:
        """It is in such a hurry to stop that a download's failure says nothing of its URL."""


class SideRequest(NamedTuple):
    """A request that no claim stands behind, such as a probe or a page's script. It is sent once."""

    url: str
    method: str = "GET"
    headers: Mapping[str, str] = {}
    body: bytes = b""
    with_login: bool = True
    as_visitor: bool = False  # with no login, but with the cookies for consent and language
    sets_no_preferences: bool = False  # of the cookies that it gets, only a renewed session is kept
    is_repeat: bool = False  # robots.txt has allowed the URL before, and no cache may respond
    max_bytes: int = MAX_PARSE_BYTES
    # In seconds: the wait for the host's turn, then for the first byte of the body, and for all of it.
    most_wait: float = math.inf
    most_silence: float = math.inf
    most_seconds: float = math.inf


class Download(NamedTuple):
    """How a side request ended. `exchange` may be an error page, or with a `failure` cut short."""

    exchange: Exchange | None
    failure: str | None = None
    is_transient: bool = False
    seconds: float = 0.0  # on the wire

    @property
    def whole(self) -> Exchange | None:
        return None if self.failure else self.exchange


class Jar(Protocol):
    """The crawl's cookies, as lines of a cookies.txt."""

    def dump(self) -> str: ...

    def load(self, lines: list[str]) -> None: ...

    def header_for(self, url: str) -> bytes: ...


class Client(Protocol):
    """Sends requests as the generic spider does: with its identity, its guards and its pace."""

    @property
    def jar(self) -> Jar | None: ...

    def has_login_for(self, url: str) -> bool:
        """Whether a request for this URL gets a password, a certificate, or `headers` beyond the ordinary."""

    async def fetch(self, request: SideRequest, attempt: Attempt) -> Download:
        """For `attempt`, which does not record it. Raises Stopping."""

    def sending_hosts(self) -> set[str]:
        """The hosts from which the body of a download under way has begun to arrive."""

    def cancel_downloads(self, hosts: Container[str]) -> None: ...
