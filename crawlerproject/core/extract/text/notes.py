"""Footnotes: the marks in a page's text, and the boxes that they lead to."""

import re
from collections.abc import Sequence
from itertools import compress
from urllib.parse import unquote

from crawlerproject.core.extract.text.layout import Block, Layout, Run

_MARK = re.compile(r"\[?\w{0,5} ?\w{1,4}\]?|[\[\]*†‡]+")
_NOTE_TAGS = frozenset({"li", "aside", "div", "p", "dd"})
_NOTE_NAME = re.compile("note|fn|ftn", re.IGNORECASE)
_MAX_NOTE_BLOCKS = 12


def note_target(run: Run) -> str | None:
    """The id that a run links to, if it looks like a note's mark."""
    text, style = run
    if not style.href or style.href[0] != "#" or not _MARK.fullmatch(text := text.strip()):
        return None
    is_mark = style.raised or text[0] == "[" or text == "]" or (text.isdigit() and len(text) < 4)
    return unquote(style.href[1:]) if is_mark or (len(text) < 3 and _NOTE_NAME.search(style.href)) else None


def find_notes(layout: Layout, chosen: Sequence[bool]) -> dict[str, int]:
    """The box of each note that a chosen block refers to, by its id."""
    first_marks: dict[str, int] = {}
    for index, block in compress(enumerate(layout.blocks), chosen):
        if block.link_chars:
            for run in _runs(block):
                if (href := run[1].href) and href[0] == "#" and (target := note_target(run)):
                    first_marks.setdefault(target, index)
    notes: dict[str, int] = {}
    end = 0
    for index, box in enumerate(layout.boxes if first_marks else ()):
        name = box.attributes.get("id") or ""
        if name not in first_marks or name in notes or box.tag not in _NOTE_TAGS:
            continue
        if box.start >= max(end, first_marks[name] + 1) and 0 < box.end - box.start <= _MAX_NOTE_BLOCKS:
            notes[name], end = index, box.end
    return notes


def _runs(block: Block) -> list[Run]:
    return [run for cell in block.cells for run in cell.runs] if block.cells else block.runs
