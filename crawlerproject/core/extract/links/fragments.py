"""The places in a page that a fragment can name, and the page's own links with fragments."""

import re
import unicodedata
import zlib
from collections.abc import Container
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlerproject.core.extract.labels import tidy_text
from crawlerproject.core.extract.links.url_attributes import base_url
from crawlerproject.core.extract.script_signs import SHORT_TEXT
from crawlerproject.core.model.links import Fragments
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.urls.normal import URL_PADDING, resolve
from crawlerproject.core.utils.bounds import MAX_LINKS_PER_PAGE

# What follows it is for the browser, and is no part of an id.
DIRECTIVE = ":~:"
_SCRIPTS = 'script:not([type*="json" i],[type*="template" i])'
_APP_ROOTS = "#app,#root,#__next,#__nuxt,#swagger-ui,#redoc,redoc,app-root,main"
_NOT_COMPARED = re.compile(r"[\W_]+")
_DROPPED_FROM_URLS = dict.fromkeys(map(ord, "\t\n\r"))


def read_fragments(tree: LexborHTMLParser, url: str, encoding: str) -> Fragments:
    """All but what `with_text` adds."""
    anchors = {node.id or "" for node in tree.css("[id]")}
    anchors.update(node.attributes["name"] or "" for node in tree.css("a[name]"))
    base_element = tree.css_first("base[href]")
    base = base_url(base_element.attributes["href"] if base_element else None, url, encoding)
    targets: dict[str, str | None] = {}
    links: dict[tuple[str, str], str] = {}
    for node in tree.css('a[href*="#"],area[href*="#"]'):
        href, fragment = split_fragment(node.attributes["href"] or "")
        if href not in targets:
            targets[href] = resolve(href, base, encoding)
        target = targets[href]
        if target is None or not target.startswith("http") or not fragment or links.get((target, fragment)):
            continue
        if len(links) < MAX_LINKS_PER_PAGE and not (target == url and is_anchor(fragment, anchors)):
            links[target, fragment] = tidy_text(node.text_lexbor() or node.attributes.get("alt") or "")
    found = [(target, fragment, label) for (target, fragment), label in links.items()]
    return Fragments(list(anchors), found, b"", tree.css_first(_SCRIPTS) is not None, False)


def with_text(fragments: Fragments, page: ParsedPage, body: LexborNode | None) -> Fragments:
    """`body` is as `take_visible_text` leaves it."""
    roots = body.css(_APP_ROOTS)[:10] if body is not None else []
    looks_scripted = fragments.has_scripts and (
        page.text_length(SHORT_TEXT) < SHORT_TEXT
        or any(not ParsedPage(text=root.text(separator=" ")).text_length(1) for root in roots)
    )
    return fragments._replace(text=zlib.compress(page.text.encode(), 1), looks_scripted=looks_scripted)


def split_fragment(href: str) -> tuple[str, str]:
    before, _, fragment = href.strip(URL_PADDING).partition("#")
    return before, fragment if fragment.isprintable() else fragment.translate(_DROPPED_FROM_URLS)


def is_anchor(fragment: str, anchors: Container[str]) -> bool:
    """By the HTML standard's "find a potential indicated element": as written, then decoded, then `top`."""
    name = fragment.partition(DIRECTIVE)[0]
    return name != "" and (name in anchors or unquote(name) in anchors or unquote(name).lower() == "top")


def is_quoted_text(fragment: str, page_text: bytes) -> bool:
    """Whether a text fragment, `:~:text=[prefix-,]start[,end][,-suffix]`, quotes the page.

    `page_text` is `Fragments.text`. Case, accents, spaces and punctuation are not compared.
    """
    name, _, directives = fragment.partition(DIRECTIVE)
    quotes = [each[5:] for each in directives.split("&") if each.startswith("text=")]
    if not quotes:
        return name == ""
    text = _comparable(zlib.decompress(page_text).decode())
    return any(
        _stand_in_order([_comparable(unquote(part)) for part in quote.split(",")], text) for quote in quotes
    )


def _stand_in_order(parts: list[str], text: str) -> bool:
    position = 0
    for part in parts:
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return True


def _comparable(text: str) -> str:
    return _NOT_COMPARED.sub("", unicodedata.normalize("NFKD", text).casefold())
