"""What a page tells its scripts, such as `data-pages="3"` or `loadReviews(17)`."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from crawlerproject.core.model.links import Setting

_MOST_OF_A_KIND, _MOST_IN_CODE, _SEARCHED_BYTES = 100, 200, 128 << 10
# An element with an id, and a count or a truth as its text or its value.
_COUNT = re.compile(
    rb"""id=(?<=\sid=)["']?([a-zA-Z][\w-]{1,40}+)[^<>]{0,200}?(?:>|\svalue=["']?)"""
    rb"""\(?(\d{1,9}|(?i:true|false|yes|no|[yn]))\)?["'<\s>]"""
)
_META = re.compile(
    rb"""<meta (?:name|itemprop|property)=["']?([\w:-]{1,40}+)["']? content=["']([\w-]{0,20})["']"""
)
_IN_CODE = re.compile(
    rb"""(?<![\w$])([a-zA-Z_]{2,40}+)["']?\s?(?:[:(]|=(?!=))\s?"""
    rb"""(?:(\[\]|\{\}|""|null\b)|["']?((?:(?:\d{1,9}|true|false)\b(?:,\s?)?){1,4}))?"""
)
_DIGITS = re.compile(r"\d+")


def setting(name: str, value: str) -> Setting:
    """Of a number, a script mostly asks whether it is none, one or more."""
    is_small = value in ("0", "1")
    return name, value if is_small else _DIGITS.sub("#", value)


def _settings_of(name: bytes, values: bytes) -> Iterator[Setting]:
    """Each argument of a call such as `init(17, 0)` is one. The name gets a comma for each before it."""
    for at, value in enumerate(values.decode().replace(",", " ").split() or [""]):
        yield setting(name.decode() + "," * at, value)


def settings_in_code(code: bytes) -> tuple[Setting, ...]:
    """The names that an inline script sets or calls, each with its number or truth, or 0 if it is empty."""
    found = dict.fromkeys(_IN_CODE.findall(code[:_SEARCHED_BYTES]))
    settings = (one for name, empty, value in found for one in _settings_of(name, b"0" if empty else value))
    return tuple(islice(dict.fromkeys(settings), _MOST_IN_CODE))


def settings_in_markup(body: LexborNode, markup: bytes) -> Iterator[Setting]:
    for name in (body.attributes.get("class") or "").split()[:_MOST_OF_A_KIND]:
        yield _DIGITS.sub("", name), ""
    for found in islice(_COUNT.finditer(markup), _MOST_OF_A_KIND):
        yield setting(_DIGITS.sub("", found[1].decode()), found[2].decode())
    for found in islice(_META.finditer(markup), _MOST_OF_A_KIND):
        yield setting(found[1].decode(), found[2].decode())
