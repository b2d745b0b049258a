"""Refuse markup on which the HTML parser would need more than linear time or memory.

The standard's tree builder walks its open elements for most tags, compares each attribute with those before
it, and clones unclosed formatting elements into every later block. It cannot be interrupted, so the source
is looked over first: by counting brackets, if in doubt by counting tag names, and only then tag by tag.
"""

import re
from collections import Counter
from itertools import islice

from crawlerproject.core.extract.links.collector import LimitPassed
from crawlerproject.core.extract.tags import Tag, attribute_values, scan_attributes, scan_tags
from crawlerproject.core.utils import bounds

_CHUNK = 4096
_MANY_TAGS = 120_000
_MAX_CLONES = 1_000_000


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEVER_OPEN = _names(
    "area base basefont bgsound br col embed frame hr image img input keygen link meta param source track wbr"
    " head"
)
# Never open, or ended by the next of their kind: leaving these unclosed builds no depth.
_FLAT = frozenset(name.encode() for name in _NEVER_OPEN | _names("p li td th tr option"))
_TAG_NAME = re.compile(rb"<(?!(?:path|circle|polygon|rect|line)\s[^<>]*/>)(/?[a-z][^\s/>]*)")
_FORMATTING = _names("b big code em font i s small strike strong tt u")
_CELLS = _names("td th caption")
_TABLE_PARTS = _CELLS | _names("table tbody thead tfoot tr colgroup")
_SCOPES = _CELLS | _names("table object applet marquee template")
_BLOCKS = _SCOPES | _names(
    "address article aside blockquote center dd details div dl dt fieldset figure footer header li main menu"
    " nav ol p pre section select summary ul button form h1 h2 h3 h4 h5 h6"
)
_LISTS = _SCOPES | _names("ul ol dl")
_FOREIGN = _names("svg math")
_TABLES = _names("table template")
# A start tag ends the first set's elements, unless one of the second set's was opened since.
_IMPLIED_ENDS = {
    **dict.fromkeys(_BLOCKS - _SCOPES, (_names("p"), _SCOPES)),
    **dict.fromkeys(_CELLS, (_CELLS, _TABLES)),
    **dict.fromkeys(("tbody", "thead", "tfoot"), (_names("tbody thead tfoot"), _TABLES)),
    **dict.fromkeys(("dd", "dt"), (_names("dd dt"), _LISTS)),
    **dict.fromkeys(("rt", "rp"), (_names("rt rp"), _names("ruby"))),
    **{name: (_names(name), _BLOCKS) for name in ("a", "nobr", "option", "optgroup")},
    "li": (_names("li"), _LISTS),
    "tr": (_names("tr"), _TABLES),
}


def check_nesting(markup: bytes) -> None:
    """Raise LimitPassed if `markup` is not safe to parse."""
    if _is_plainly_shallow(markup):
        return
    elements = _OpenElements()
    root_attributes: set[str] = set()
    for tag in scan_tags(markup.decode("latin-1")):
        if len(tag.attribute_source) > _CHUNK and _has_too_many_attributes(tag):
            raise LimitPassed(f"a tag has more than {bounds.MAX_NESTING:,} attributes")
        if tag.is_end:
            elements.end(tag.name)
        elif tag.name in ("html", "body"):
            # The attributes of all such tags gather on one element.
            root_attributes.update(attribute_values(tag.attribute_source))
            if len(root_attributes) > bounds.MAX_NESTING:
                raise LimitPassed(f"a tag has more than {bounds.MAX_NESTING:,} attributes")
        elif tag.name not in _NEVER_OPEN:
            elements.start(tag)
        if len(elements.stack) > bounds.MAX_NESTING:
            raise LimitPassed(f"elements are nested more than {bounds.MAX_NESTING:,} deep")
        if elements.clones > _MAX_CLONES + len(markup) // 4:
            raise LimitPassed("too many links or formatting elements are left open")


def _is_plainly_shallow(markup: bytes) -> bool:
    tags = depth = peak = tagless_chunks = 0
    for start in range(0, len(markup), _CHUNK):
        brackets = markup.count(b"<", start, start + _CHUNK)
        depth = max(0, depth + brackets - 2 * markup.count(b"</", start, start + _CHUNK + 1))
        peak = max(peak, depth)
        tags += brackets
        tagless_chunks += not brackets
    # End tags that close nothing fool any count, so counts are trusted only while the harm would be small.
    if tags > _MANY_TAGS or tagless_chunks > 16:
        return False
    if tags <= bounds.MAX_NESTING:
        return True
    safe_depth = min(bounds.MAX_NESTING // 4, 4 * _MAX_CLONES // (tags + 1))
    return peak < safe_depth or _peak_depth_by_names(markup) < safe_depth


def _peak_depth_by_names(markup: bytes) -> int:
    unclosed: dict[bytes, int] = {}
    depth = peak = start = 0
    while start < len(markup):
        end = markup.find(b"<", start + _CHUNK) % (len(markup) + 1)
        counts = Counter(_TAG_NAME.findall(markup[start:end].lower()))
        for name in {name.removeprefix(b"/") for name in counts} - _FLAT:
            before = unclosed.get(name, 0)
            unclosed[name] = max(0, before + counts[name] - counts[b"/" + name])
            depth += unclosed[name] - before
        peak, start = max(peak, depth), end
    return peak


def _has_too_many_attributes(tag: Tag) -> bool:
    return any(islice(scan_attributes(tag.attribute_source), bounds.MAX_NESTING, None))


class _OpenElements:
    """An estimate of the tree builder's stack, at a constant cost per tag."""

    def __init__(self) -> None:
        self.stack: list[Tag] = []
        self.clones = 0
        self._positions: dict[str, list[int]] = {}
        self._left_open: set[tuple[str, str]] = set()

    def start(self, tag: Tag) -> None:
        # Each link around an element walks over it for its text, which is far cheaper than a clone.
        self.clones += len(self._positions.get("a", ())) // 32
        is_foreign = self._innermost(_FOREIGN) >= 0
        if is_foreign and tag.attribute_source.endswith("/"):
            return
        if (implied := _IMPLIED_ENDS.get(tag.name)) and not (is_foreign and tag.name == "a"):
            self._close(self._innermost(implied[0]), implied[1])
        self._positions.setdefault(tag.name, []).append(len(self.stack))
        self.stack.append(tag)

    def end(self, name: str) -> None:
        positions = self._positions.get(name)
        if not positions:
            return
        if positions[-1] == len(self.stack) - 1:
            positions.pop()
            self.stack.pop()
            self.clones += len(self._left_open)
        elif name in _TABLE_PARTS:
            self._close(positions[-1], _TABLES)
        else:
            self._close(positions[-1], _SCOPES if name in _BLOCKS or name in _FORMATTING else _BLOCKS)

    def _innermost(self, names: frozenset[str]) -> int:
        innermost = -1
        for name in names:
            if (found := self._positions.get(name)) and found[-1] > innermost:
                innermost = found[-1]
        return innermost

    def _close(self, position: int, barriers: frozenset[str]) -> None:
        if position < 0 or (position < len(self.stack) - 1 and self._innermost(barriers) > position):
            return
        closed, *inner = self.stack[position:]
        del self.stack[position:]
        self._positions[closed.name].pop()
        for tag in inner:
            self._positions[tag.name].pop()
            # The parser forgets them at the end of a cell, and keeps only a few that are alike.
            if tag.name in _FORMATTING and closed.name not in _TABLE_PARTS:
                self._left_open.add((tag.name, tag.attribute_source))
        self.clones += len(self._left_open)
