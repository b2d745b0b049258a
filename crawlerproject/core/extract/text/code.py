"""The text and the language of a code block."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from crawlerproject.core.extract.text.layout import Box
from crawlerproject.core.extract.text.visibility import NEVER_SHOWN, is_hidden

PREFORMATTED = frozenset({"pre", "listing", "xmp", "plaintext"})
LINE_NUMBER_CLASSES = frozenset(
    {"linenos", "lineno", "lnt", "ln", "line-numbers-rows", "rouge-gutter", "hljs-ln-numbers"}
)

_LINES = frozenset({"div", "p", "li", "tr"})
_MORE_THAN_COLOUR = (
    ":not(span, a, code, b, i, em, strong, pre), [hidden], [style], .line, .linenos, .lineno, .lnt, .ln"
)
_LANGUAGE_CLASS = re.compile(
    r"(?:\b(?:language|lang|highlight-source|highlight|src)-|brush:\s*|\bsourceCode\s+)"
    r"(?!lang-|source-)([A-Za-z][\w+#-]{0,30})"
)
_LANGUAGE_NAME = re.compile(r"[A-Za-z][\w+#-]{0,30}")
_MAX_CLASS_CHARS = 300
_NO_LANGUAGE = frozenset({"default", "none", "plain", "plaintext", "text", "undefined", "auto"})


def code_text(element: LexborNode) -> str:
    # Most blocks hold only highlighting, and need no walk.
    text = element.text() if element.css_first(_MORE_THAN_COLOUR) is None else _text_by_lines(element)
    return "\n".join([line.rstrip() for line in text.split("\n")]).strip("\n")


def code_language(element: LexborNode, around: Iterable[Box]) -> str:
    """The language that a highlighter's markup names on the block, inside it or on the boxes around it."""
    inner = element.first_child
    named = [(box.attributes, box.classes) for box in around]
    if inner is not None and inner.tag == "code":
        named.insert(0, (own := inner.attributes, own.get("class")))
    for attributes, classes in named:
        in_class = _LANGUAGE_CLASS.search((classes or "")[:_MAX_CLASS_CHARS])
        name = attributes.get("data-lang") or attributes.get("data-language") or (in_class and in_class[1])
        if name and _LANGUAGE_NAME.fullmatch(name):
            return "" if name.lower() in _NO_LANGUAGE else name.lower()
    return ""


def _text_by_lines(element: LexborNode) -> str:
    """Highlighters end a line with <br>, or wrap it in an element, with or without a newline as well."""
    pieces: list[str] = []
    line_ended = False
    # For each open element: where to go on, and where in `pieces` it began if it is a line.
    stack: list[tuple[LexborNode | None, int | None]] = []
    node = element.first_child
    while node is not None or stack:
        if node is None:
            node, start = stack.pop()
            if start is not None and (len(pieces) == start or not pieces[-1].endswith("\n")):
                pieces.append("\n")
                line_ended = True
            continue
        tag, following = node.tag, node.next
        if tag in ("-text", "br"):
            text = "\n" if tag == "br" else node.text_content or ""
            if text := text.removeprefix("\n") if line_ended else text:
                pieces.append(text)
            line_ended = False
        elif node.is_element_node and tag not in NEVER_SHOWN and tag != "button":
            attributes = node.attributes
            classes = (attributes.get("class") or "").split()
            if not is_hidden(attributes) and LINE_NUMBER_CLASSES.isdisjoint(classes):
                is_line = tag in _LINES or "line" in classes
                stack.append((following, len(pieces) if is_line else None))
                following = node.first_child
        node = following
    return "".join(pieces)
