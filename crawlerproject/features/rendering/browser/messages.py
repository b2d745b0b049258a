"""What the browser and its caller say to each other."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from crawlerproject.core.wire.head import Head

# Larger messages do not reliably pass the DevTools pipe.
MAX_BODY_BYTES = 20 << 20
DOES_NOT_START = "does not start"


class RenderError(Exception):
    """A page could not be rendered. The message says why."""


class Breakdown(RenderError):
    """The tab or the browser has crashed, or hangs. Another try may work."""


class Hang(Breakdown):
    """The tab does not respond."""


class BrowserGone(Breakdown):
    """The browser's process has ended."""


class NotShown(RenderError):
    """The browser did not load the page."""


class StartError(RenderError):
    """The browser cannot be started at all."""


class NavigatedAway(RenderError):
    """The page tried to replace itself with another."""

    def __init__(self, request: "PageRequest") -> None:
        super().__init__(f"it navigates to {request.url[:200]}")
        self.request = request


class PageRequest(NamedTuple):
    """A request that a page makes."""

    url: str
    method: str
    headers: dict[str, str]
    body: bytes
    type: str  # DevTools' ResourceType: Script, Stylesheet, Image, XHR, Fetch, Document (a frame)...
    referrer_policy: str = ""
    is_from_frame: bool = False
    token: str = ""  # the values of its headers that hold a secret from web storage
    is_after_click: bool = False

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers.items() if key.lower() == name), None)


class Reply(NamedTuple):
    """The response that the browser is given."""

    status: int
    headers: Sequence[tuple[str, str]]
    body: bytes  # with its Content-Encoding undone
    sets_cookies: bool = False  # whether the browser sees its Set-Cookie headers
    is_reusable: bool = False  # the tab may keep this script or style sheet, compiled, for its next pages

    @property
    def location(self) -> str | None:
        return next((value for name, value in self.headers if name.lower() == "location"), None)

    @property
    def may_be_trouble(self) -> bool:
        """Whether an outage or a block may have sent it in place of a script or data."""
        is_html = any(name.lower() == "content-type" and "html" in value for name, value in self.headers)
        is_page = self.status == 200 and is_html and b"<title" in self.body[:2048].lower()
        return is_page or self.status in (403, 429) or self.status >= 500


def header_fields(head: Head) -> list[tuple[str, str]]:
    return [
        (name.decode("latin-1"), one.decode("latin-1")) for name, all in head.fields.items() for one in all
    ]


# The page is left waiting. If its request failed, it would show an error, which is no content of the site.
WITHHELD = Reply(0, [], b"")


class Snapshot(NamedTuple):
    """A page after its scripts have run."""

    markup: bytes  # UTF-8, with shadow roots and frames written out in place, and without scripts
    routes: list[tuple[str, str]]  # the URL and text of each link with a fragment like #/path or #!path
    screenshot: bytes | None = None
    names_headings_by_id: bool = False  # its `#/path?id=name` only scrolls to a heading, as in docsify
    dates: Sequence[str] = ()  # the texts of its elements with a `datetime`


# Returns None to refuse the request.
Responder = Callable[[PageRequest], Awaitable[Reply | None]]
