"""The headers by which a crawl presents itself."""

from datetime import date

from crawlerproject.core.wire.codings import ACCEPT_ENCODING, REPLAYABLE_ENCODING

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
# Firefox has a release every four weeks. Counting a little slower keeps us from naming one to come.
_KNOWN_FIREFOX = (140, date(2025, 6, 24))
_DAYS_PER_FIREFOX = 30


def firefox_agent() -> str:
    version, released = _KNOWN_FIREFOX
    version += max((date.today() - released).days, 0) // _DAYS_PER_FIREFOX
    return f"Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:{version}.0) Gecko/20100101 Firefox/{version}.0"


def identity_headers(user_agent: str, *, is_archived: bool) -> dict[str, str]:
    codings = REPLAYABLE_ENCODING if is_archived else ACCEPT_ENCODING
    if user_agent != "firefox":
        return {"User-Agent": user_agent, "Accept": _ACCEPT, "Accept-Encoding": codings}
    return {
        "User-Agent": firefox_agent(),
        "Accept": _ACCEPT,
        "Accept-Language": "en-US,en;q=0.9",
        "Accept-Encoding": codings,
        "Connection": "keep-alive",
        "Upgrade-Insecure-Requests": "1",
        "Sec-Fetch-Dest": "document",
        "Sec-Fetch-Mode": "navigate",
        "Sec-Fetch-Site": "none",
        "Sec-Fetch-User": "?1",
    }
