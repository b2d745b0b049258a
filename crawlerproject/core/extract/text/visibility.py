"""What the markup itself hides. Style sheets are not read."""

import re
from collections.abc import Mapping
from functools import cached_property

from selectolax.lexbor import LexborNode

Attributes = Mapping[str, str | None]

NEVER_SHOWN = frozenset(
    """script style template title iframe noembed noframes datalist rp desc metadata defs symbol
    path""".split()
)
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)")
_PANEL_NAME = re.compile(r"accordion|collaps|tab-?pane|tabs?[-_]+content|toggle|expander|faq", re.IGNORECASE)
_MIN_PAGE_CHARS = 1_000
_MAX_FALLBACK_NODES = 100
_SEGMENT_ID = re.compile(r"(.*)S:([0-9a-f]+)")


def is_hidden(attributes: Attributes) -> bool:
    if "hidden" in attributes:
        return (attributes["hidden"] or "").lower() != "until-found"
    style = (attributes.get("style") or "").lower()
    return ("none" in style or "hidden" in style) and _HIDING_STYLE.search(style) is not None


def is_folded_panel(attributes: Attributes, classes: str | None) -> bool:
    """Tell a closed tab or accordion, whose text is a click away, as that of <details> is."""
    role = attributes.get("role")
    if role is not None:
        return role == "tabpanel" or (role == "region" and "aria-labelledby" in attributes)
    names = f"{attributes.get('id')} {classes}"
    return _PANEL_NAME.search(names) is not None


def holds_the_page(element: LexborNode) -> bool:
    """Tell a wrapper that stays hidden only until the page's scripts have loaded."""
    if element.css_first("h1, main") is None:
        return False
    return len("".join(element.text().split())) >= _MIN_PAGE_CHARS


class StreamedSegments:
    """The parts that React streams after a page's shell.

    Each arrives as `<div hidden id="S:1">`, and a script moves it to `<template id="B:1">` (or `P:1`).
    """

    def __init__(self, body: LexborNode) -> None:
        self._body = body

    @cached_property
    def _waiting(self) -> dict[str, LexborNode]:
        return {node.id or "": node for node in self._body.css('[id*="S:"]')}

    def take(self, name: str | None) -> LexborNode | None:
        """The segment with this id, unless it was taken before."""
        return self._waiting.pop(name, None) if name and _SEGMENT_ID.fullmatch(name) else None

    def take_for(self, placeholder: LexborNode) -> LexborNode | None:
        kind, _, number = (placeholder.id or "").rpartition(":")
        return self.take(f"{kind[:-1]}S:{number}") if kind.endswith(("B", "P")) else None


def after_fallback(placeholder: LexborNode) -> LexborNode | None:
    """The node after the "Loading" text that a segment replaces, which `<!--/$-->` ends."""
    opening, node = placeholder.prev, placeholder.next
    if opening is None or not opening.is_comment_node or opening.comment_content != "$?":
        return node
    depth = 1
    for _ in range(_MAX_FALLBACK_NODES):
        if node is None:
            break
        if node.is_comment_node:
            mark = node.comment_content or ""
            depth += mark.startswith("$") - (mark == "/$")
        node = node.next
        if not depth:
            return node
    return placeholder.next
