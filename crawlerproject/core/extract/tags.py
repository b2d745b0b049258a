"""Find the tags in HTML source, for jobs that need positions or must come before the real parser."""

import html
import re
from collections.abc import Iterable, Iterator
from html.entities import html5
from typing import NamedTuple

_RAW_TEXT = ("script", "style", "title", "textarea", "xmp", "iframe", "noembed", "noframes")
_RAW_TEXT_END = {name: re.compile(rf"</{name}[\t\n\f\r />]", re.I | re.A) for name in _RAW_TEXT}
_SCRIPT_TOKEN = re.compile(r"<!(?=--)|-->|</?script[\t\n\f\r />]", re.I | re.A)

# Each branch runs to the end of the input rather than fail, so that nothing is scanned twice.
_MARKUP = re.compile(
    r"""<(?: (/?)([A-Za-z][^\s/>]*) ([^>=]* (?: =\s*(?:"[^"]*"?|'[^']*'?|[^\s>]*) [^>=]* )*) (>?)
           | !--(?:-?>|.*?(?:--!?>|\Z))
           | [!?/][^>]*>? )""",
    re.X | re.S | re.A,
)
_ATTRIBUTE = re.compile(r"""([^\s/][^\s/=]*)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|(\S*)))?""", re.A)
_REFERENCE = re.compile(r"&(?:#[0-9]{1,20};?|#[xX][0-9A-Fa-f]{1,20};?|[A-Za-z0-9]+[;=]?)")


class Tag(NamedTuple):
    """A start or end tag, with its place in the markup."""

    name: str
    is_end: bool
    attribute_source: str
    start: int
    end: int
    text_end: int
    """Where the content of a raw-text element such as `style` ends; `end` for any other tag."""


class Attribute(NamedTuple):
    """An attribute, with its place in the markup."""

    name: str
    value: str
    start: int
    end: int


def run_of_plain_tags(attributes: str, but: Iterable[str]) -> re.Pattern[str]:
    """For `scan_tags` to pass over: text, and the tags with such attributes, but for these names."""
    names = "|".join((*_RAW_TEXT, "svg", "math", *but))
    # Not `(?:...)*+`: in early releases of Python 3.11, that keeps a part of the round that failed.
    return re.compile(rf"(?>(?:[^<]*+</?+(?!(?:{names})[ >])[a-z][a-z0-9]*+{attributes}>)*)")


def scan_tags(source: str, *, xml: bool = False, skipped: re.Pattern[str] | None = None) -> Iterator[Tag]:
    """Every tag outside comments and raw text. With `xml`, as inside SVG, any tag may close itself."""
    position = foreign_depth = 0
    while True:
        if skipped and (run := skipped.match(source, position)):
            position = run.end()
        if not (match := _MARKUP.search(source, position)):
            return
        start, position = match.span()
        slash, name, attribute_source, closed = match.groups()
        if not closed:
            if (xml or foreign_depth) and source.startswith("<![CDATA[", start):
                position = source.find("]]>", start) + 1 or len(source)
            continue
        name, end = name.lower(), position
        if name in ("svg", "math") and not attribute_source.endswith("/"):
            foreign_depth = max(0, foreign_depth + (-1 if slash else 1))
        elif name in _RAW_TEXT_END and not slash:
            is_foreign = xml or foreign_depth > 0
            if not is_foreign or (name in ("style", "script") and not attribute_source.endswith("/")):
                position = _end_of_raw_text(source, name, end)
        yield Tag(name, slash == "/", attribute_source, start, end, position)


def _end_of_raw_text(source: str, name: str, start: int) -> int:
    if name != "script":
        match = _RAW_TEXT_END[name].search(source, start)
        return match.start() if match else len(source)
    # Inside "<!--", a script may write a whole script element without ending itself.
    in_comment = in_inner_script = False
    for match in _SCRIPT_TOKEN.finditer(source, start):
        token = match[0]
        if token == "<!":
            in_comment = True
        elif token == "-->":
            in_comment = in_inner_script = False
        elif token[1] != "/":
            in_inner_script = in_comment
        elif in_inner_script:
            in_inner_script = False
        else:
            return match.start()
    return len(source)


def scan_attributes(attribute_source: str) -> Iterator[Attribute]:
    for match in _ATTRIBUTE.finditer(attribute_source):
        value = match[2] or match[3] or match[4] or ""
        yield Attribute(match[1].lower(), unescape(value), *match.span())


def attribute_values(attribute_source: str) -> dict[str, str]:
    """Values by name; the first of two with one name wins."""
    values: dict[str, str] = {}
    for attribute in scan_attributes(attribute_source):
        values.setdefault(attribute.name, attribute.value)
    return values


def unescape(value: str) -> str:
    """Undo character references as in an attribute, where the `&copy=1` of a query is not one."""
    return _REFERENCE.sub(_character, value) if "&" in value else value


def _character(match: re.Match[str]) -> str:
    reference = match[0]
    return html.unescape(reference) if reference[1] == "#" else html5.get(reference[1:], reference)
