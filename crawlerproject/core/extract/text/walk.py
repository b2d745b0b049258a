"""One walk over a page's tree, which splits what a reader sees into blocks."""

import re
import sys
from collections.abc import Callable
from functools import partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlerproject.core.extract.text import formulas
from crawlerproject.core.extract.text.code import LINE_NUMBER_CLASSES, PREFORMATTED, code_language, code_text
from crawlerproject.core.extract.text.layout import (
    HEADINGS,
    LINE_BREAK,
    PLAIN,
    USED_ATTRIBUTES,
    Block,
    Box,
    Layout,
    Run,
    Style,
    join_runs,
)
from crawlerproject.core.extract.text.names import MARKING_CLASSES
from crawlerproject.core.extract.text.tables import merge_rows
from crawlerproject.core.extract.text.visibility import (
    NEVER_SHOWN,
    Attributes,
    StreamedSegments,
    after_fallback,
    holds_the_page,
    is_folded_panel,
    is_hidden,
)

_BOXES = HEADINGS | frozenset(
    """address article aside blockquote caption center dd details dialog div dl dt fieldset figcaption figure
    footer form header hgroup hr legend li main menu nav noscript ol optgroup option p search section select
    summary table td textarea th thead tr ul""".split()
)
_STYLES = {
    **dict.fromkeys(("b", "strong"), "strong"),
    **dict.fromkeys(("i", "em"), "emphasis"),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), "code"),
    **dict.fromkeys(("del", "s", "strike"), "deleted"),
    "sup": "raised",
}
_STYLE_FIELDS = {tag: Style._fields.index(name) for tag, name in _STYLES.items()}
_SPACED = frozenset({"button", "input", "label", "text", "del", "s", "strike"})
_WITH_CLOSER = _SPACED | {"sup", "sub"}
_MAX_SCRIPT_RUNS = 16
# HTML has no CDATA sections: the parser swallows the opening as a comment, and may leave the end as text.
_CDATA_END = re.compile(r"(?://\s?|/\*\s?|-->)?\]\]>(?:\s?\*/)?")

# A formula's second form, and the numbers beside code.
_REPEAT_CLASSES = LINE_NUMBER_CLASSES - {"ln"} | {"katex-html", "MathJax_Preview", "MJX_Assistive_MathML"}
# What only works as a button, in headings, in notes and on code.
_CONTROL_CLASSES = frozenset(
    """headerlink hash-link header-anchor anchor-link mw-editsection mw-cite-backlink mw-jump-link
    footnote-backref footnote-back reversefootnote viewcode-link copybutton""".split()
)
# A site's menus, as WordPress and Bootstrap name them. A plain "menu" may be a restaurant's.
_MENU_CLASSES = frozenset(
    """menu-item-type-post_type menu-item-type-taxonomy menu-item-type-custom sub-menu dropdown-menu
    navbar-nav""".split()
)
_TELLING_CLASSES = _REPEAT_CLASSES | _CONTROL_CLASSES | _MENU_CLASSES | MARKING_CLASSES
_MENU_ROLES = frozenset({"navigation", "menu", "menubar"})
# A <footer> in one of these is not the page's.
_WITH_OWN_FOOTER = frozenset({"article", "main", "section", "blockquote", "figure", "li"})
_MAX_FOOTER_DEPTH = 12
# The tag of the last formula, and how many blocks and runs there were after it.
_NO_FORMULA = ("", -1, 0)
_SPACE: Run = (" ", PLAIN)
_BREAK: Run = (LINE_BREAK, PLAIN)

Closer = Callable[[], None]
# The constructors of a named tuple and of a data class are Python code, and take three times as long.
_new_tuple = tuple.__new__
_UNSTYLED, _NO_EMPHASIS = PLAIN[1:], PLAIN[1:-2]
_new_object = object.__new__
# The kinds of element. The walk tells them apart by identity, which takes half as long as equality.
_INLINE, _LINK, _STYLED, _BOX, _ODD_BOX, _CLOSED_INLINE, _LEAF, _UNREAD = (object() for _ in range(8))
_KINDS = {
    "a": _LINK,
    **dict.fromkeys(_STYLES, _STYLED),
    **dict.fromkeys(_BOXES, _BOX),
    **dict.fromkeys(("nav", "footer", "select", "dialog", "noscript"), _ODD_BOX),
    **dict.fromkeys(_WITH_CLOSER, _CLOSED_INLINE),
    **dict.fromkeys((*PREFORMATTED, "br", "img", "math"), _LEAF),
    **dict.fromkeys((*NEVER_SHOWN, "-", "-comment", "-doctype", "-document"), _UNREAD),
}
# The parser numbers the tags of the standards alike on all pages. Any other tag's number is an address.
_MAX_STANDARD_TAG_ID = 1_000
_TEXT_ID = LexborHTMLParser("text").css("body")[0].first_child.tag_id  # type: ignore[union-attr]
_TAGS_BY_ID: dict[int, tuple[str, object]] = {}
_NO_ATTRIBUTES: Attributes = {}
_are_unused = USED_ATTRIBUTES.isdisjoint


def _tag_and_kind(node: LexborNode) -> tuple[str, object]:
    tag = sys.intern(node.tag or "-")
    found = tag, _KINDS.get(tag, _INLINE)
    if node.tag_id < _MAX_STANDARD_TAG_ID:
        _TAGS_BY_ID[node.tag_id] = found
    return found


def _with_style(style: Style, tag: str) -> Style:
    fields = list(style)
    fields[_STYLE_FIELDS[tag]] = True
    return _new_tuple(Style, fields)


_ALONE = {tag: _with_style(PLAIN, tag) for tag in _STYLES}


def read_layout(body: LexborNode, *, everything: bool) -> Layout:
    """Only `everything` has menus, "edit" links and the like."""
    start = partial(_Walk, body, everything)
    walk = start(revealed=None)
    layout = walk.run()
    if not layout.tagged["h1"]:
        for element in filter(holds_the_page, walk.hidden_boxes):
            layout = start(revealed=element.mem_id).run()
            break
    merge_rows(layout)
    return layout


class _Walk:
    """The state of a walk: the open box, and the runs of the block that is being read."""

    def __init__(self, body: LexborNode, everything: bool, revealed: int | None) -> None:
        self.hidden_boxes: list[LexborNode] = []
        self._body = body
        self._skips_menus = not everything
        self._skipped_classes = _REPEAT_CLASSES if everything else _REPEAT_CLASSES | _CONTROL_CLASSES
        self._revealed = revealed
        self._segments = StreamedSegments(body)
        attributes = body.attributes
        self._layout = Layout([Box("body", attributes, 0, 0, classes=attributes.pop("class", None))])
        self._box = 0
        self._runs: list[Run] = []
        self._link_chars = 0
        self._label = ""
        self._has_picture = False
        self._has_time = False
        self._is_in_cdata = False
        self._last_formula = _NO_FORMULA

    def run(self) -> Layout:
        """This loop is most of the time that a page's text takes, so its common cases make no call."""
        runs, layout, known_tag = self._runs, self._layout, _TAGS_BY_ID.get
        boxes, blocks, tagged = layout.boxes, layout.blocks, layout.tagged
        # Boxes of the same classes share one string, which later steps then hash and compare at no cost.
        plain_classes: dict[str, str] = {}
        # A stack rather than recursion, as pages nest deeper than Python does.
        stack: list[tuple[LexborNode | None, Style, Box | Closer | None]] = [(None, PLAIN, boxes[0])]
        node, style = self._body.first_child, PLAIN
        # Whether one element has ended and its sibling begun, with no text between them.
        just_closed = adjacent = False
        while True:
            while node is None:
                if not stack:
                    return layout
                node, style, ended = stack.pop()
                just_closed = True
                if ended is None:
                    continue
                if type(ended) is Box:
                    if runs:
                        self._end_block()
                    ended.end, self._box, self._label = len(blocks), ended.parent, ""
                else:
                    ended()  # type: ignore[operator]
            if (tag_id := node.tag_id) == _TEXT_ID:
                if runs or not node.is_empty_text_node:
                    text = node.text_content or ""
                    if "]]>" in text and not style.code:
                        text = self._without_cdata_end(text)
                    if runs or not text.isspace():
                        if adjacent and runs and not style.code and _are_two_words(runs[-1], text, style):
                            runs.append(_SPACE)
                        runs.append((text, style))
                        if style[0] is not None:
                            self._link_chars += len(text.strip())
                just_closed = adjacent = False
                node = node.next
                continue
            tag, kind = known_tag(tag_id) or _tag_and_kind(node)
            if kind is _UNREAD:
                if tag == "template" and (segment := self._segments.take_for(node)):
                    stack.append((after_fallback(node), style, None))
                    node = segment.first_child
                    continue
                if tag == "-comment" and (comment := node.comment_content or "").startswith("[CDATA["):
                    self._is_in_cdata = not comment.endswith("]]")
                elif tag == "script" and (node.attrs.get("type") or "").startswith("math/tex"):
                    self._add_formula(tag, formulas.tex_source(node.text()), style)
                node = node.next
                continue
            names, is_marked = None, False
            if attributes := node.attributes:
                if names := attributes.pop("class", None):
                    if names in plain_classes:
                        names = plain_classes[names]
                    elif _TELLING_CLASSES.isdisjoint(classes := names.split()):
                        plain_classes[names] = names
                    elif not self._skipped_classes.isdisjoint(classes):
                        node = node.next
                        continue
                    elif _MENU_CLASSES.isdisjoint(classes):
                        is_marked = True
                    elif kind is _BOX:
                        kind = _ODD_BOX
                if attributes:
                    if "role" in attributes:
                        is_marked = True
                        if kind is _BOX and attributes["role"] in _MENU_ROLES:
                            kind = _ODD_BOX
                    may_be_hidden = "hidden" in attributes or "style" in attributes
                    if (
                        may_be_hidden
                        and is_hidden(attributes)
                        and self._stays_hidden(node, attributes, names)
                    ):
                        node = node.next
                        continue
            child = node.first_child
            # A picture's <noscript> may stand inside a sentence.
            if kind is _BOX or (kind is _ODD_BOX and (tag != "noscript" or not child or child.tag != "img")):
                if kind is _ODD_BOX and tag != "noscript" and self._stays_shut(node, tag, attributes, names):
                    child = None
                if runs:
                    self._end_block()
                box = _new_object(Box)
                box.tag, box.parent, box.start = tag, self._box, len(blocks)
                is_used = attributes and not _are_unused(attributes)
                box.attributes, box.classes = attributes if is_used else _NO_ATTRIBUTES, names
                self._box, self._label = len(boxes), ""
                tagged[tag].append(self._box)
                if is_marked:
                    layout.marked.append(self._box)
                boxes.append(box)
                stack.append((node.next, style, box))
                node = child
                continue
            if just_closed:
                adjacent = True
            if names and not self._label:
                self._label = names
            following = node.next
            if kind is _LEAF:
                self._read_leaf(node, tag, attributes, names, style)
                child, just_closed = following, True
            elif kind is _CLOSED_INLINE:
                stack.append((following, style, self._open_inline(tag)))
                if tag in _STYLES:
                    style = _with_style(style, tag)
            else:
                # After a last child its parent ends, and restores the style.
                if following is not None:
                    stack.append((following, style, None))
                if kind is _LINK:
                    if "href" in attributes:
                        rest = _UNSTYLED if style is PLAIN else style[1:]
                        style = _new_tuple(Style, (attributes["href"] or "",) + rest)  # noqa: RUF005
                elif kind is _STYLED:
                    style = _ALONE[tag] if style is PLAIN else _with_style(style, tag)
                elif tag == "time":
                    self._has_time = True
            node = child

    def _without_cdata_end(self, text: str) -> str:
        """A text about XML shows the opening too, or has the end within a sentence."""
        is_stray = self._is_in_cdata or text.rstrip().endswith("]]>") or _CDATA_END.match(text.lstrip())
        if not is_stray or any("CDATA" in shown for shown, _ in (*self._runs[-8:], (text, PLAIN))):
            return text
        self._is_in_cdata = False
        return _CDATA_END.sub("", text) or " "

    def _stays_hidden(self, node: LexborNode, attributes: Attributes, names: str | None) -> bool:
        if self._segments.take(attributes.get("id")):
            return False
        if node.tag in _BOXES:
            if node.mem_id == self._revealed or is_folded_panel(attributes, names):
                return False
            self.hidden_boxes.append(node)
        return True

    def _stays_shut(self, node: LexborNode, tag: str, attributes: Attributes, names: str | None) -> bool:
        if tag == "dialog":
            return "open" not in attributes
        if tag == "footer" and not self._is_page_footer(attributes.get("role"), names):
            return False
        # A <nav> that was never closed holds the rest of the page.
        if self._skips_menus and node.css_first("h1, main, article, pre") is not None:
            self._skips_menus = False
        return self._skips_menus

    def _is_page_footer(self, role: str | None, names: str | None) -> bool:
        boxes, index = self._layout.boxes, self._box
        for _ in range(_MAX_FOOTER_DEPTH):
            if boxes[index].tag in _WITH_OWN_FOOTER:
                return False
            index = boxes[index].parent
        return not index and "note" not in f"{role} {names}"

    def _read_leaf(
        self, node: LexborNode, tag: str, attributes: Attributes, names: str | None, style: Style
    ) -> None:
        """Read an element whose children need no walk."""
        if tag == "br":
            self._add_break()
        elif tag == "img":
            self._add_image(node, attributes, names, style)
        elif tag == "math":
            self._add_formula(tag, formulas.mathml_text(node), style)
        else:
            self._add_code(node, attributes, names)

    def _open_inline(self, tag: str) -> Closer:
        if tag in _SPACED:
            self._add_space()
            return self._add_space
        return partial(self._close_script, tag, len(self._layout.blocks), len(self._runs))

    def _close_script(self, tag: str, blocks: int, start: int) -> None:
        runs = self._runs
        if blocks != len(self._layout.blocks) or not 0 < len(runs) - start <= _MAX_SCRIPT_RUNS:
            return
        text, style = join_runs(runs[start:]), runs[start][1]
        if tag == "sub":
            # With no word before it, it is small print.
            if start and text and not runs[start - 1][0][-1:].isspace() and len(text) <= _MAX_SCRIPT_RUNS:
                runs[start:] = [(formulas.subscript(text), style)]
        elif link := next((run[1] for run in runs[start:] if run[1].href is not None), None):
            runs[start:] = [(f"[{text}]" if text.isalnum() else text, link)]
        elif start or len(text) <= _MAX_SCRIPT_RUNS:
            before, after = formulas.superscript(text)
            runs.insert(start, (before, style))
            runs.append((after, style))

    def _add_space(self) -> None:
        if self._runs:
            self._runs.append(_SPACE)

    def _add_break(self) -> None:
        runs = self._runs
        while runs and runs[-1][0].isspace() and runs[-1][1].image is None:
            runs.pop()
        if runs and runs[-1] is _BREAK:
            self._end_block()
        elif runs:
            runs.append(_BREAK)

    def _add_image(self, node: LexborNode, attributes: Attributes, names: str | None, style: Style) -> None:
        alt = attributes.get("alt") or ""
        if alt and formulas.is_picture_of_text(alt, f"{names} {(node.parent or node).attrs.get('class')}"):
            self._add_formula("img", formulas.tex_source(alt), style)
        elif attributes.get("width") not in ("0", "1"):
            source = attributes.get("data-src") or attributes.get("data-lazy-src") or attributes.get("src")
            # A lazily loaded picture is given again for browsers without scripts.
            if not (runs := self._runs) or source not in [earlier.image for _, earlier in runs[-2:]]:
                runs.append((" ", _new_tuple(Style, (style.href, *_NO_EMPHASIS, source or "", alt))))
                self._has_picture = True

    def _add_formula(self, tag: str, text: str, style: Style) -> None:
        """Pages give a formula in two forms, one after the other, for different browsers."""
        last_tag, blocks, end = self._last_formula
        is_next = blocks == len(self._layout.blocks) and 0 <= len(self._runs) - end <= 2
        if is_next and tag != last_tag and not join_runs(self._runs[end:]):
            self._last_formula = _NO_FORMULA
            return
        is_emoji = not any(map(str.isalnum, text))
        self._runs.append((text, style if is_emoji else style._replace(code=True)))
        self._last_formula = (tag, len(self._layout.blocks), len(self._runs))

    def _add_code(self, node: LexborNode, attributes: Attributes, names: str | None) -> None:
        if self._runs:
            self._end_block()
        boxes, blocks = self._layout.boxes, self._layout.blocks
        parent = boxes[self._box]
        box = Box("pre", attributes, self._box, len(blocks), classes=names)
        if text := code_text(node):
            around = (box, parent, boxes[parent.parent])
            blocks.append(Block(len(boxes), text, [], language=code_language(node, around)))
        box.end, self._label = len(blocks), ""
        self._layout.tagged["pre"].append(len(boxes))
        boxes.append(box)

    def _end_block(self) -> None:
        layout, runs = self._layout, self._runs
        if text := join_runs(runs):
            block = _new_object(Block)
            block.box, block.text, block.runs = self._box, text, runs[:]
            block.link_chars, block.label, block.has_time = self._link_chars, self._label, self._has_time
            block.cells = block.language = None
            layout.blocks.append(block)
        elif self._has_picture:
            layout.pictures.append((len(layout.blocks), Block(self._box, "", runs[:])))
        runs.clear()
        self._link_chars, self._label = 0, ""
        self._has_picture = self._has_time = False


def _are_two_words(before: Run, text: str, style: Style) -> bool:
    """Style sheets set neighbouring elements apart: <a>Home</a><a>Shop</a>, <b>Price</b><span>20</span>."""
    last, first = before[0][-1:], text[:1]
    if style.raised or not last.isalnum():
        return False
    if not first.isalnum():
        return first == "/" and last.isupper()
    two_links = style.href is not None and before[1].href not in (None, style.href)
    return two_links or (not last.isupper() and first.isupper()) or (last.islower() and first.isdigit())
