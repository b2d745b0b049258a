"""What a page holds in its markup that is neither text nor a link. Two pages may differ in nothing else."""

import re
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from crawlerproject.core.extract.script_signs import inline_scripts
from crawlerproject.core.model.page import CONTACT, Inlay

_MOST_INLAYS = 500
_LONGEST_VALUE, _LONGEST_TEXT = 200, 128 << 10
_NOT_FOR_TYPING = frozenset("hidden password submit reset button image checkbox radio".split())
# Frameworks number the parts of a drawing anew for each page.
_NAMES_IN_A_DRAWING = re.compile(r' (?:id|class|aria-\w+)="[^"]*"|url\(#[^)"]*|href="#[^"]*')
_DATA_URL = re.compile(rb"data:([a-z]+/[\w.+-]{1,40})[;,]")
_URL_END = {b'"': re.compile(rb'"'), b"'": re.compile(rb"'"), b"(": re.compile(rb"\)")}
_UNQUOTED_URL_END = re.compile(rb"[\s>]")
_LABEL = re.compile(rb"""\s(?:class|title|alt|aria-label|style)=(?:"([^"]*)|'([^']*)|([^\s>]*))""")


def inlays_of(tree: LexborHTMLParser, markup: bytes) -> tuple[Inlay, ...]:
    """Its drawings, the files in its `data:` URLs, the values of its fields, and whom its links contact."""
    found = chain(_drawings_and_fields(tree), _data_urls(markup), _contacts(tree, markup))
    return tuple(islice(found, _MOST_INLAYS))


def code_of(markup: bytes) -> str:
    """Its inline scripts, which may hold the data that it draws."""
    return b"\n".join(inline_scripts(markup))[:_LONGEST_TEXT].decode(errors="replace")


def labels_of(markup: bytes) -> str:
    """Its classes, styles and tooltips, which may be all that marks a day as booked."""
    values = b"\n".join(map(b"".join, _LABEL.findall(markup, 0, _LONGEST_TEXT)))
    return values.decode(errors="replace")


def _drawings_and_fields(tree: LexborHTMLParser) -> Iterator[Inlay]:
    for node in tree.css("svg:not(svg svg), input[value]"):
        if node.tag == "svg":
            yield _picture("svg", _NAMES_IN_A_DRAWING.sub("", node.html or "").encode(errors="replace"))
            continue
        field = node.attributes
        value = (field.get("value") or "").strip()[:_LONGEST_VALUE]
        if value and (field.get("type") or "").lower() not in _NOT_FOR_TYPING:
            yield Inlay(f"input {field.get('name') or ''}"[:_LONGEST_VALUE], value, 0)


def _contacts(tree: LexborHTMLParser, markup: bytes) -> Iterator[Inlay]:
    """Without a subject or a body, which may name the page."""
    if b"mailto:" in markup or b"tel:" in markup:
        for link in tree.css('a:is([href^="mailto:"],[href^="tel:"])'):
            address = unquote((link.attributes.get("href") or "").partition(":")[2].partition("?")[0])
            if address:
                yield Inlay(CONTACT, address[:_LONGEST_VALUE], 0)


def _data_urls(markup: bytes) -> Iterator[Inlay]:
    start = 0
    while found := _DATA_URL.search(markup, start):
        opening = markup[found.start() - 1 : found.start()]
        end = _URL_END.get(opening, _UNQUOTED_URL_END).search(markup, found.end())
        start = end.start() if end else len(markup)
        yield _picture(found[1].decode(), markup[found.end() : start])


def _picture(kind: str, content: bytes) -> Inlay:
    return Inlay(kind, f"{zlib.crc32(content):08x}", len(content))
