"""The URLs that stand in event handlers, `javascript:` links, and menus made of a `select`."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawlerproject.core.extract.labels import label_of

_ATTRIBUTES = ("onclick", "ondblclick", "onmousedown", "onmouseup", "onchange", "href")
_WITH_CODE = ",".join([*(f"[{name}]" for name in _ATTRIBUTES[:-1]), "a[href^='javascript:' i]"])
_GOES_TO = (
    r"(?:\blocation(?:\.href)?\s*=|\blocation\.(?:assign|replace)\s*\("
    r"|(?:\b(?:window|self|top)\.|(?<![\w.]))open\s*\()\s*"
)
# The word alone is common in prose. "&" may begin a character reference.
_MAY_SET_LOCATION = re.compile(rb"location(?:\.(?:href|assign|replace)|\s*+[=&])")
# A search is quickest if it begins with a rare character.
_MAY_OPEN_WINDOW = re.compile(rb"\((?<=open\()")
_SELECT = re.compile(rb"<(?:select|SELECT)")
_STRING = r"""(?P<quote>["'`])(?P<text>(?>(?:(?!(?P=quote))[^\s$<>]){0,2000}))(?P=quote)"""
_WHOLE_URL = re.compile(rf"{_GOES_TO}{_STRING}(?!\s*[+.])")
# As in `location = '/year/' + this.value`, with or without the first string.
_CHOSEN_URL = re.compile(
    rf"""{_GOES_TO}(?:{_STRING}\s*\+\s*)?[\w.\[\]()]{{0,100}}?\bvalue\b\)?+"""
    r"""(?:\s*\+\s*["'](?P<end>[^"'\s]*)["'])?(?!\s*\+)"""
)
_URL_VALUE = re.compile(r"(?:https?://|\.{0,2}/)\S*|\S+\.(?:html?|php|aspx?|pdf)(?:\?\S*)?")
_MOST_ELEMENTS = 10_000


class HandlerLink(NamedTuple):
    """Where a control leads."""

    href: str
    text: str
    code: str  # which may ask for confirmation first


def handler_links(root: LexborNode, markup: bytes) -> Iterator[HandlerLink]:
    selectors = ",".join(_selectors_for(markup))
    for node in islice(root.css(f":is({selectors})"), _MOST_ELEMENTS) if selectors else ():
        attributes = node.attributes
        code = ";".join(attributes.get(name) or "" for name in _ATTRIBUTES)
        for found in _WHOLE_URL.finditer(code):
            yield HandlerLink(found["text"].replace("\\/", "/"), label_of(node), code)
        if node.tag == "select":
            yield from _options(node, code)


def _selectors_for(markup: bytes) -> Iterator[str]:
    """Each is tried on every element, which takes longer than a look at the markup."""
    if _SELECT.search(markup):
        yield "select"
    if _MAY_SET_LOCATION.search(markup) or _MAY_OPEN_WINDOW.search(markup):
        yield _WITH_CODE


def _options(select: LexborNode, code: str) -> Iterator[HandlerLink]:
    """A `select` with a name and no handler is a field of a form."""
    chosen = _CHOSEN_URL.search(code)
    if chosen is None and "name" in select.attributes and "onchange" not in select.attributes:
        return
    start, end = (chosen["text"] or "", chosen["end"] or "") if chosen else ("", "")
    for option in islice(select.css("option[value]"), _MOST_ELEMENTS):
        value = option.attributes.get("value") or ""
        if value and (start or _URL_VALUE.fullmatch(value + end) or (chosen and re.search(r"[/?]", value))):
            yield HandlerLink(start + value + end, label_of(option), code)
