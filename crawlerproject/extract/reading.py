"""Read the links of a response, whatever its format."""

import logging
import re

from crawlerproject import bounds
from crawlerproject.extract.charset import decode_css
from crawlerproject.extract.css import css_urls
from crawlerproject.extract.links import FILE, REDIRECT, LimitPassed, LinkList, Reading
from crawlerproject.extract.listing import read_listing
from crawlerproject.extract.page import read_page
from crawlerproject.extract.places import refresh_url
from crawlerproject.extract.sitemap import read_sitemap
from crawlerproject.reasons import Reason
from crawlerproject.urls.normal import URL_PADDING

logger = logging.getLogger(__name__)

# In X-Robots-Tag, any other name before a colon is that of the one crawler which the rest is meant for.
_DIRECTIVES_WITH_VALUE = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_BEFORE_COLON = re.compile(r"\s*([\w-]+)\s*:")


def read(url: str, body: bytes, format: str, headers: dict[str, str]) -> Reading:
    """The links of a body in `format`, which is one of `sniff`'s or `listing`. Never raises.

    `headers` has lower-case names and Latin-1 values; `body` has its Content-Encoding undone.
    """
    try:
        reading, directives = _read_body(url, body, format, headers)
    except LimitPassed as limit:
        return Reading(remark=Reason.NOT_PARSED.because(limit))
    except Exception as error:
        # One document must not end a crawl.
        logger.debug("Could not read %s", url, exc_info=True)
        return Reading(remark=Reason.NOT_PARSED.because(f"{type(error).__name__}: {error}"))
    directives |= _header_directives(headers.get("x-robots-tag", ""))
    reading.noindex = not directives.isdisjoint(("noindex", "none"))
    # Sitemaps are often served with "noindex, nofollow", to keep the file itself out of search results.
    if format != "sitemap" and not directives.isdisjoint(("nofollow", "none")):
        reading.links = [link._replace(nofollow=True) for link in reading.links]
    return reading


def _read_body(url: str, body: bytes, format: str, headers: dict[str, str]) -> tuple[Reading, set[str]]:
    if format == "sitemap":
        return read_sitemap(url, body), set()
    if format != "other" and len(body) > bounds.MAX_PARSE_BYTES:
        raise LimitPassed(f"larger than {bounds.MAX_PARSE_BYTES:,} bytes")
    if format == "listing":
        return read_listing(url, body), set()
    content_type = headers.get("content-type")
    if format == "css":
        return _read_css(url, body, content_type), set()
    links = LinkList()
    if "refresh" in headers:
        targets = refresh_url(_header_text(headers["refresh"]))
        links.add(((span.href, REDIRECT, "", False) for span in targets if _leaves_document(span.href)), url)
    if format not in ("html", "svg"):
        return links.reading(), set()
    reading, meta_robots = read_page(url, body, content_type, links)
    return reading, {word for value in meta_robots for word in _directives(value)}


def _read_css(url: str, body: bytes, content_type: str | None) -> Reading:
    css, encoding, guessed = decode_css(body, content_type)
    links = LinkList()
    links.add(((span.href, FILE, "", False) for span in css_urls(css) if _leaves_document(span.href)), url)
    reading = links.reading()
    reading.encoding, reading.encoding_guessed = encoding, guessed
    return reading


def _leaves_document(href: str) -> bool:
    return href.lstrip(URL_PADDING)[:1] not in ("", "#")


def _header_text(value: str) -> str:
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value


def _directives(value: str) -> list[str]:
    """The words of a robots value, but for those like the `none` in `max-image-preview: none`."""
    return re.sub(r":\s*[^\s,;]*|[,;]", " ", value).split()


def _header_directives(value: str) -> set[str]:
    directives: set[str] = set()
    for line in value.lower().splitlines():
        for part in line.split(","):
            named = _BEFORE_COLON.match(part)
            if named and named[1] not in _DIRECTIVES_WITH_VALUE:
                break
            directives.update(_directives(part))
    return directives
