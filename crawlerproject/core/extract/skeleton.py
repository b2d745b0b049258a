"""What a page is built of, as far as its scripts may care: its outer elements, boxes and data attributes."""

import re
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawlerproject.core.extract.labels import label_of
from crawlerproject.core.extract.settings import setting, settings_in_markup
from crawlerproject.core.model.links import CONTROL, Setting

_OUTER_LEVELS, _MOST_OUTER_ELEMENTS = 4, 120
_MOST_BOXES, _MOST_CONTROLS = 100, 400
_MOST_DATA_ATTRIBUTES, _VALUES_AT_EACH_END, _SEARCHED_BYTES = 100, 5, 1 << 20
_LONGEST_NAME = 100
_BOXES = ":blank:is(div,section,article,aside,main,ul,ol,dl,table,tbody,p):is([id],[class])"
_CONTROLS = ":is(button,[role=button],[role=tab],[onclick],[onchange],a[href^='javascript:' i])"
# Elsewhere an id is mostly an anchor, which differs from page to page.
_NAMED_BY_ID = ("div", "ul", "ol", "table", "aside", "main")
_LONGEST_WORD = 40
_DATA_ATTRIBUTE = re.compile(
    rb"""data-(?<=\sdata-)([\w-]{1,40}+)=(?:["']([^"'>]{0,%d})|([^\s>]{0,%d}))"""
    % (_LONGEST_WORD, _LONGEST_WORD)
)
# As hx-get, x-data or wire:poll. The prefixes that are left out are those of HTML and SVG themselves.
_DIRECTIVE = re.compile(rb""" ([a-z]{1,4}+[-:][a-z][\w-]{0,40}+)[\w:.-]{0,40}+=["']""")
_STANDARD_PREFIX = re.compile(rb"(?:aria|data|http|xml|fill|clip|stop|font|text|line|mask|word)[-:]")
_CALL = re.compile(r"([\w$]++)\(")
_NO_VALUES = ("", "0", "false")
# And ids, which are hexadecimal or have digits in several places.
_NUMBERS = re.compile(
    r"(?<![^\W_])(?:(?=[a-f]*\d)[\da-f]{6,}|[a-zA-Z]*+(?:\d++[a-zA-Z]++){2}[^\W_]*+)(?![^\W_])|\d+"
)


class Skeleton(NamedTuple):
    """A page without its text and its numbers."""

    layout: set[str]  # its outer elements
    hooks: set[str]  # where a script may put or find something: empty containers, controls and attributes
    boxes: set[str]  # the ids and classes of its empty containers
    settings: set[Setting]


def skeleton_of(body: LexborNode | None, markup: bytes) -> Skeleton:
    if body is None:
        return Skeleton(set(), set(), set(), set())
    hooks: set[str] = set()
    boxes: set[str] = set()
    settings = set(settings_in_markup(body, markup))
    for box in body.css(_BOXES)[:_MOST_BOXES]:
        attributes = box.attributes
        names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"[:_LONGEST_NAME].split()
        boxes.update(names)
        hooks.add(" ".join(["empty", *names, *(name for name in attributes if name.startswith("data-"))]))
    for control in body.css(_CONTROLS)[:_MOST_CONTROLS]:
        attributes = control.attributes
        name = (attributes.get("class") or "").strip().partition(" ")[0] or attributes.get("id")
        code = attributes.get("onclick") or attributes.get("onchange") or attributes.get("href") or ""
        if not name and (call := _CALL.search(code[:_LONGEST_NAME])):
            name = call[1]
        hooks.add(hook := f"{CONTROL}{control.tag} {attributes.get('role') or ''} {name or ''}")
        settings.add(setting(_NUMBERS.sub("", hook[:_LONGEST_NAME]), label_of(control)[:_LONGEST_WORD]))
    for name, value in _data_attributes(markup):
        # A long value, or one with words, may be content, where another page has only an id or nothing.
        is_text = " " in value or len(value) == _LONGEST_WORD
        hooks.add(f"{name}={'words' if is_text else 'nothing' if value in _NO_VALUES else 'word'}")
        settings.add(setting(name, "," * ("," in value) if is_text else value))
    hooks.update(_directives(markup))
    return Skeleton(_without_numbers(_outer_elements(body)), _without_numbers(hooks), boxes, settings)


def names_of_box(hook: str) -> list[str]:
    """The classes, id and data attributes of the empty container that a hook stands for, if it does."""
    kind, *names = hook.split() or [""]
    return names if kind == "empty" else []


def _data_attributes(markup: bytes) -> list[tuple[str, str]]:
    """A few values of each name, so that the rows of a large menu leave room for the rest."""
    values: dict[bytes, list[bytes]] = {}
    for name, quoted, bare in dict.fromkeys(_DATA_ATTRIBUTE.findall(markup[:_SEARCHED_BYTES])):
        values.setdefault(name, []).append(quoted or bare)
    return [
        (f"data-{name.decode()}", value.decode("latin-1"))
        for name, of_name in islice(values.items(), _MOST_DATA_ATTRIBUTES)
        for value in {*of_name[:_VALUES_AT_EACH_END], *of_name[-_VALUES_AT_EACH_END:]}
    ]


def _directives(markup: bytes) -> list[str]:
    """The attributes by which a page gives orders to a library."""
    names = dict.fromkeys(_DIRECTIVE.findall(markup[:_SEARCHED_BYTES]))
    return [name.decode() for name in names if not _STANDARD_PREFIX.match(name)][:_MOST_DATA_ATTRIBUTES]


def _without_numbers(traits: set[str]) -> set[str]:
    return {_NUMBERS.sub("", trait[:_LONGEST_NAME]) for trait in traits}


def _outer_elements(body: LexborNode) -> set[str]:
    """Deeper down lies the text, whose elements say little about the template."""
    traits: set[str] = set()
    level, left = [body], _MOST_OUTER_ELEMENTS
    for _ in range(_OUTER_LEVELS):
        level = list(islice((child for parent in level for child in parent.iter()), left))
        left -= len(level)
        for node in level:
            tag = node.tag or ""
            if not tag.startswith("-"):  # a comment
                attributes = node.attributes
                name = (attributes.get("class") or "").strip().partition(" ")[0]
                name = name or (tag in _NAMED_BY_ID and attributes.get("id")) or ""
                if name or "-" in tag:
                    traits.add(f"{tag}.{name}")
    return traits
