"""Read the links of a response, whatever its format."""

import logging
import re
from collections.abc import Iterable, Mapping
from itertools import islice

from selectolax.lexbor import LexborHTMLParser

from crawlerproject.core.extract.charset import decode_css, decode_page, decode_xml
from crawlerproject.core.extract.forms import forms_of
from crawlerproject.core.extract.inlays import code_of, inlays_of, labels_of
from crawlerproject.core.extract.links.collector import (
    FILE,
    LINKED_FILE,
    REDIRECT,
    LimitPassed,
    LinkList,
    Mention,
    apply_referrer_policies,
)
from crawlerproject.core.extract.links.css import css_urls
from crawlerproject.core.extract.links.fragments import read_fragments, with_text
from crawlerproject.core.extract.links.hls import hls_urls
from crawlerproject.core.extract.links.html import parse_markup, read_tree
from crawlerproject.core.extract.links.json_files import PATHS, json_mentions
from crawlerproject.core.extract.links.link_header import link_header_mentions
from crawlerproject.core.extract.links.listing import read_listing
from crawlerproject.core.extract.links.script import script_mentions
from crawlerproject.core.extract.links.sitemap import read_sitemap
from crawlerproject.core.extract.links.url_attributes import refresh_url
from crawlerproject.core.extract.script_signs import SHORT_TEXT, may_run_scripts, script_signs
from crawlerproject.core.extract.skeleton import skeleton_of
from crawlerproject.core.extract.visible_text import take_visible_text
from crawlerproject.core.model.links import ExtractedLinks
from crawlerproject.core.model.page import PageSource, ParsedPage
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.urls.normal import URL_PADDING, resolve
from crawlerproject.core.urls.referrers import header_policy
from crawlerproject.core.utils import bounds

logger = logging.getLogger(__name__)

# In X-Robots-Tag, any other name before a colon is that of the one crawler which the rest is meant for.
_DIRECTIVES_WITH_VALUE = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_CANONICAL_HEADER = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*"?canonical\b""", re.I)
_MOST_WORDS_OF_AN_EMPTY_STEP = 1000
_NUMBERED_URL = re.compile(r"\w+://[^/]*+\D*+\d")
_DOCUMENT_START = re.compile(rb"<!doctype|<html", re.IGNORECASE)
_NOSCRIPT = re.compile(rb"<noscript[^<>]*>(.*?)(?:</noscript|\Z)", re.IGNORECASE | re.DOTALL)
_BEFORE_COLON = re.compile(r"\s*([\w-]+)\s*:")


def extract_links(
    url: str,
    body: bytes,
    format: str,
    headers: dict[str, str],
    page_url: str | None = None,
    variables: Mapping[str, str] | None = None,
) -> ExtractedLinks:
    """The links of a body in `format`: one of `sniff`'s or `file_format`'s, or `listing`. Never raises.

    `headers` has lower-case names and Latin-1 values; `body` has its Content-Encoding undone.
    `page_url` is the page that loads a script, and `variables` are those that a playlist may import.
    """
    try:
        extracted, directives = _read_body(url, body, format, headers, page_url or url, variables or {})
    except Exception as error:
        return _not_parsed(url, error)
    return _with_directives(extracted, directives, url, format, headers)


def parse_page(
    source: PageSource, headers: dict[str, str], with_fragments: bool = False, keeps_tree: bool = False
) -> tuple[ExtractedLinks, LexborHTMLParser | None]:
    """A `ParsedPage` and its tree, which is intact if `keeps_tree`. Or only a remark: it never raises."""
    try:
        tree = parse_markup(source.markup, headers.get("content-type"))
        page, directives = _read_page(tree, source, headers, with_fragments, keeps_tree)
    except Exception as error:
        return _not_parsed(source.url, error), None
    return _with_directives(page, directives, source.url, "html", headers), tree


def _not_parsed(url: str, error: Exception) -> ExtractedLinks:
    """One document must not end a crawl."""
    if isinstance(error, LimitPassed):
        return ExtractedLinks(remark=Reason.NOT_PARSED.because(error))
    logger.debug("Could not read %s", url, exc_info=True)
    return ExtractedLinks(remark=Reason.NOT_PARSED.because(f"{type(error).__name__}: {error}"))


def _with_directives(
    extracted: ExtractedLinks, directives: set[str], url: str, format: str, headers: dict[str, str]
) -> ExtractedLinks:
    if format not in ("html", "svg"):
        apply_referrer_policies(extracted, _referrer_policy(headers), {})
    directives |= _header_directives(headers.get("x-robots-tag", ""))
    extracted.robots = frozenset(directives)
    if extracted.canonical is None and (named := _CANONICAL_HEADER.search(headers.get("link", ""))):
        extracted.canonical = resolve(_header_text(named[1]), url)
    extracted.noindex = not directives.isdisjoint(("noindex", "none"))
    # Sitemaps are often served with "noindex, nofollow", to keep the file itself out of search results.
    if format != "sitemap" and not directives.isdisjoint(("nofollow", "none")):
        extracted.links = [link._replace(nofollow=True) for link in extracted.links]
    return extracted


def _read_body(
    url: str, body: bytes, format: str, headers: dict[str, str], page_url: str, variables: Mapping[str, str]
) -> tuple[ExtractedLinks, set[str]]:
    if format == "sitemap":
        return read_sitemap(url, body), set()
    if format == "other":
        return _header_links(url, headers).result(), set()
    if len(body) > bounds.MAX_PARSE_BYTES:
        raise LimitPassed(f"larger than {bounds.MAX_PARSE_BYTES:,} bytes")
    if format == "listing":
        return read_listing(url, body), set()
    if format == "css":
        return _read_css(url, body, headers), set()
    if format == "feed":
        return read_sitemap(url, body, LINKED_FILE), set()
    if format in ("html", "svg"):
        source = decode_page(url, body, headers.get("content-type"))
        return _read_page(parse_markup(source.markup, headers.get("content-type")), source, headers)
    links = _header_links(url, headers)
    links.add(_file_mentions(url, decode_xml(body)[0], format, page_url, variables), url)
    return links.result(), set()


def _file_mentions(
    url: str, text: str, format: str, page_url: str, variables: Mapping[str, str]
) -> Iterable[Mention]:
    if format == "script":
        return script_mentions(text, url, page_url)
    if format in PATHS:
        return json_mentions(text, format)
    from crawlerproject.core.extract.links.dash import dash_urls

    hrefs = hls_urls(text, url, variables) if format == "hls" else dash_urls(text, url)
    # A template may give one URL for ever, which the limit on distinct links would not end.
    return ((href, FILE, "", False) for href in islice(hrefs, 2 * bounds.MAX_LINKS_PER_PAGE))


def starts_as_document(markup: bytes) -> bool:
    return _DOCUMENT_START.search(markup, 0, 1024) is not None


def _read_page(
    tree: LexborHTMLParser,
    source: PageSource,
    headers: dict[str, str],
    with_fragments: bool = False,
    keeps_tree: bool = False,
) -> tuple[ParsedPage, set[str]]:
    links, markup = _header_links(source.url, headers), source.markup
    page, meta_robots = read_tree(tree, source, headers.get("content-type"), links, _referrer_policy(headers))
    fragments = read_fragments(tree, source.url, source.encoding) if with_fragments else None
    skeleton = skeleton_of(tree.body, markup) if may_run_scripts(markup) else None
    page.inlays, page.code = inlays_of(tree, markup), code_of(markup)
    body = tree.body.clone() if keeps_tree and tree.body is not None else tree.body
    page.text, page.words = take_visible_text(body) if body is not None else ("", 0)
    page.fragments = fragments and with_text(fragments, page, body)
    if body is not None and page.words is not None and page.words <= bounds.MAX_SHORT_PAGE_WORDS:
        page.forms = forms_of(body, source.url)
    if (page.words or 0) <= _MOST_WORDS_OF_AN_EMPTY_STEP and _NUMBERED_URL.match(source.url):
        page.labels = labels_of(markup)
    page.size, page.is_whole = len(markup), starts_as_document(markup)
    if skeleton is not None:
        spilled = _spilled_text(tree, markup)
        shown = page.text_length(SHORT_TEXT + spilled) - spilled
        page.script_signs = script_signs(source.url, markup, shown, skeleton)
    return page, {word for value in meta_robots for word in _directives(value)}


def _spilled_text(tree: LexborHTMLParser, markup: bytes) -> int:
    """The characters that the parser, which runs no scripts, has moved out of a noscript in the head."""
    in_head = len(tree.head.css("noscript")) if tree.head is not None else 0
    last = next(islice(_NOSCRIPT.finditer(markup), in_head - 1, None), None) if in_head else None
    body = parse_markup(last[1]).body if last else None
    return ParsedPage(text=take_visible_text(body).text).text_length(len(markup)) if body is not None else 0


def _referrer_policy(headers: dict[str, str]) -> int:
    return header_policy(headers.get("referrer-policy", ""))


def _header_links(url: str, headers: dict[str, str]) -> LinkList:
    links = LinkList()
    if "refresh" in headers:
        targets = refresh_url(_header_text(headers["refresh"]))
        links.add(((span.href, REDIRECT, "", False) for span in targets if _leaves_document(span.href)), url)
    if "link" in headers:
        links.add(link_header_mentions(_header_text(headers["link"])), url)
    return links


def _read_css(url: str, body: bytes, headers: dict[str, str]) -> ExtractedLinks:
    css, encoding, guessed = decode_css(body, headers.get("content-type"))
    links = _header_links(url, {"link": headers.get("link", "")})
    links.add(((span.href, FILE, "", False) for span in css_urls(css) if _leaves_document(span.href)), url)
    extracted = links.result()
    extracted.encoding, extracted.encoding_guessed = encoding, guessed
    return extracted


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
