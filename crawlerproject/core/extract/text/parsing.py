"""Parse a page in time and memory that grow no faster than the page."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from crawlerproject.core.extract.links.collector import LimitPassed
from crawlerproject.core.extract.links.nesting import check_nesting

# The full check costs more than the rest of `fast`. Below these bounds the parser needs a second at worst.
_FEW_TAGS = 3_000
_SOME_TAGS = 20_000
_HARMLESS_COPIES = 500_000
# The lookahead only saves time: it turns away most tags by their first letter.
_FORMATTING_TAG = re.compile(
    rb"<(?=[bcefinstuBCEFINSTU])(?i:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/][^<>]*+"
)
_TAG = re.compile(rb"<(/?)([A-Za-z][A-Za-z0-9-]*+)[^<>]*+>?")
_MAX_TAG_BYTES = 4_096
# These open no element that another could nest in.
_FLAT = frozenset(b"title meta base script style textarea iframe noembed noframes br img p".split())
_INLINE = frozenset(b"a abbr b big cite code em font i kbd mark q small span strong tt u var".split())


def parse(markup: bytes) -> LexborHTMLParser:
    """A page that nests too deep for the parser loses its structure, and keeps its text."""
    if not _is_harmless(markup):
        try:
            check_nesting(markup)
        except LimitPassed:
            markup = _flatten(markup)
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def _is_harmless(markup: bytes) -> bool:
    """A tag can make the parser walk all open elements, and copy each distinct open <b>, <font> or kin."""
    tags = len(markup) - len(markup.replace(b"<", b""))  # faster than `count`, which looks at each byte
    if tags <= _FEW_TAGS or tags > _SOME_TAGS:
        return tags <= _FEW_TAGS
    return len(set(_FORMATTING_TAG.findall(markup))) * tags <= _HARMLESS_COPIES


def _flatten(markup: bytes) -> bytes:
    in_code = False

    def replace(tag: re.Match[bytes]) -> bytes:
        nonlocal in_code
        slash, name = tag[1], tag[2].lower()
        if name in _FLAT:
            return tag[0] if len(tag[0]) <= _MAX_TAG_BYTES else b"<%s%s>" % (slash, name)
        if name == b"pre" and in_code == bool(slash):
            in_code = not in_code
            return b"<%spre>" % slash
        return b"" if name in _INLINE else b" " if name in (b"td", b"th") else b"<br><br>"

    return _TAG.sub(replace, markup)
