"""A request's headers and cookies, as Scrapy's settings and requests give them."""

from collections.abc import Iterator
from typing import Any

from scrapy import Request
from scrapy.settings import BaseSettings

from crawlerproject.core.wire.identity import identity_headers


def default_headers(user_agent: str, settings: BaseSettings, *, is_archived: bool = False) -> dict[str, str]:
    """The headers of every request: ours, and DEFAULT_REQUEST_HEADERS if the user has set that."""
    is_set = settings.getpriority("DEFAULT_REQUEST_HEADERS")
    ours = identity_headers(user_agent, is_archived=is_archived)
    return ours | (settings.getdict("DEFAULT_REQUEST_HEADERS") if is_set else {})


def set_cookie_values(request: Request) -> Iterator[bytes]:
    """`Request.cookies`, in either of its forms, as a server would have set them."""
    given: Any = request.cookies
    for cookie in (
        [{"name": name, "value": given[name]} for name in given] if isinstance(given, dict) else given
    ):
        parts = {
            key: one if isinstance(one, bytes) else str(one).encode()
            for key, one in cookie.items()
            if one is not None
        }
        value = b"%s=%s; Path=%s" % (parts.get("name", b""), parts.get("value", b""), parts.get("path", b"/"))
        if "domain" in parts:
            value += b"; Domain=" + parts["domain"]
        yield value + b"; Secure" if cookie.get("secure") else value
