"""What a caller asks of one download, and what it gets back besides the Response."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from crawlerproject.core.model.exchange import Exchange

if TYPE_CHECKING:
    from crawlerproject.core.options.client_certificate import ClientCertificate
    from crawlerproject.core.storage.unfinished import UnfinishedBodies
    from crawlerproject.download.cookies import CookieJar
    from crawlerproject.download.tls import CaBundle


@dataclass(slots=True, eq=False)
class DownloadContext:
    """The crawl's cookies, guards and callbacks for one download. It travels in the request's meta."""

    # Called when a download has ended whose headers arrived, whether it then succeeded or not.
    # After the last part of a continued download, it is called once more, with the whole.
    on_exchange: Callable[[Exchange], None] | None = None
    spool_folder: Path | None = None
    # Called once, when the request has gone out.
    on_sent: Callable[[], None] | None = None
    # The download runs inside it, and so waits until it is entered.
    turn: Callable[["DownloadContext"], AbstractAsyncContextManager[None]] | None = None
    on_turn_used: Callable[[], None] | None = None  # like `on_sent`, for the turn
    is_repeat: bool = False  # this turn is for the same request again, as in answer to a challenge
    began: float = 0.0  # by time.monotonic; infinite during the wait for the turn
    # Asked with each IP address before it is connected to, and before a connection is used again.
    allows_address: Callable[[str], bool] | None = None
    # Asked with status, headers and announced length. A reason that it returns ends the download.
    check_headers: Callable[[int, dict[str, str], int | None], str | None] | None = None
    max_bytes: int = 0
    cookies: "CookieJar | None" = None
    sets_no_preferences: bool = False  # the jar takes only a renewed session from the response
    # Whether a redirect's Location is a page that the crawl has. Its settings are then not kept.
    leads_back: Callable[[str], bool] | None = None
    credentials: tuple[str, str] | None = field(default=None, repr=False)
    may_offer_basic: Callable[[], bool] = lambda: True  # before the server has asked for the credentials
    client_certificate: "ClientCertificate | None" = None
    http_version: str | None = None  # as the option has it; None leaves it to the setting
    # Puts the real secrets back where a link or a script has passed on their masks.
    unmask: Callable[[bytes], bytes] | None = None
    ca_bundle: "CaBundle | None" = None
    wants_certificate: bool = True  # for `Response.certificate`
    # Where a large body that is cut off is kept, and under which key.
    unfinished: "UnfinishedBodies | None" = None
    key: str = ""
    # Undo Content-Encoding, and leave a body that is too large to parse out of the Response.
    decode: bool = True
    is_private: bool = False  # only our code sees it, which needs no signal, and no body in the Response
    # Awaited with the size of a body that is on disk, before it is read into the Response.
    wait_for_memory: Callable[[int], Awaitable[None]] | None = None
    received: int = 0
    cancelled: bool = field(default=False, init=False)
    # Set by the handler while the download is under way.
    abort: Callable[[], None] | None = field(default=None, init=False, repr=False)

    def cancel(self) -> None:
        """End the download at once; one that has not begun will not. Call it on the event loop."""
        self.cancelled = True
        if self.abort is not None:
            self.abort()
