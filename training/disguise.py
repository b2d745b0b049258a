"""Altered copies of a page. Most labelled pages are recent and tidy, and much of the web is neither."""

from collections import defaultdict
from dataclasses import replace
from itertools import compress
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlerproject.core.extract.text.layout import HEADINGS, Block, Box, Layout, text_size
from crawlerproject.core.extract.text.metadata import Declared
from crawlerproject.core.extract.text.model.outline import Floats
from crawlerproject.core.extract.text.records import look_of

_SEMANTIC_TAGS = frozenset("main article section aside header footer figure figcaption".split())
_MIN_CLUTTER_PROSE = 150
_MAX_CLUTTER_BLOCKS = 150
_MIN_PROSE_SIZE = 60
# Of a page's classes and ids.
_NAMED_SHARES = (1, 1, 0.6, 0.3, 0)
_MAX_JOINED_BLOCKS = 12
_MAX_JOINED_CHARS = 900
_BRIEF_SIZES = 200, 1_200


class Clutter(NamedTuple):
    """A box with all that it holds, numbered as if it were a page."""

    boxes: list[Box]
    blocks: list[Block]


def in_old_markup(layout: Layout, declared: Declared, random: Random) -> tuple[Layout, Declared]:
    """Without HTML5, ARIA and schema.org, and at times with cells, <br> and <b> for boxes and headings."""
    tags = dict.fromkeys(_SEMANTIC_TAGS, "div")
    if random.random() < 0.25:
        tags = dict.fromkeys([*tags, "div"], "td")
    if random.random() < 0.4:
        tags |= dict.fromkeys(HEADINGS, "div") if random.random() < 0.5 else {"h1": "h2"}
    share = random.choice(_NAMED_SHARES)
    is_named = defaultdict[str | None, bool](lambda: random.random() < share)
    boxes = []
    for box in layout.boxes:
        classes, name = (
            one if one and is_named[one] else None for one in (box.classes, box.attributes.get("id"))
        )
        attributes = {"id": name} if name else {}
        boxes.append(Box(tags.get(box.tag, box.tag), attributes, box.parent, box.start, box.end, classes))
    blocks = [replace(block, has_time=False) for block in layout.blocks]
    if random.random() < 0.3:
        for block in blocks:
            if (box := boxes[block.box]).tag == "p":
                block.box, box.end = box.parent, box.start
        for box in boxes:
            if boxes[box.parent].tag == "p":
                box.parent = boxes[box.parent].parent
    description = declared.description if random.random() < 0.5 else None
    return _layout(boxes, blocks, layout.pictures), declared._replace(
        types="", date=None, description=description
    )


def with_line_breaks(layout: Layout, shares: Floats, random: Random) -> tuple[Layout, Floats]:
    """Some kinds of small box become one block with <br> in it, as old teasers, comments and menus are."""
    is_joined = defaultdict[tuple[str, str], bool](lambda: random.random() < 0.4)
    blocks, is_kept, end = list(layout.blocks), np.ones(len(shares), bool), 0
    for index, box in enumerate(layout.boxes):
        if box.start >= end and 1 < box.end - box.start <= _MAX_JOINED_BLOCKS:
            own = blocks[box.start : box.end]
            text = "\n".join(block.text for block in own)
            if (
                len(text) <= _MAX_JOINED_CHARS
                and not shares[box.start : box.end].any()
                and is_joined[look_of(box)]
            ):
                runs = [run for block in own for run in block.runs]
                blocks[box.start] = Block(index, text, runs, sum(block.link_chars for block in own))
                is_kept[box.start + 1 : box.end], end = False, box.end
    return _only(_layout(layout.boxes, blocks, layout.pictures), is_kept), shares[is_kept]


def shortened(layout: Layout, shares: Floats, random: Random) -> tuple[Layout, Floats]:
    """A brief of a few paragraphs, which is no longer the page's largest text."""
    prose = np.cumsum(np.array([*map(_prose, layout.blocks)]) * (shares > 0.5))
    last = int(prose.searchsorted(random.uniform(*_BRIEF_SIZES)))
    (main,) = (shares != 0).nonzero()
    is_kept = np.ones(len(shares), bool)
    is_kept[last + 1 : main[-1] + 1] = False
    return _only(layout, is_kept), shares[is_kept]


def flattened(clutter: Clutter, random: Random) -> Clutter:
    """With no box around each record: its lines follow each other as an article's paragraphs do."""
    root = clutter.boxes[0]
    if random.random() < 0.5:
        return Clutter([root], [replace(block, box=0) for block in clutter.blocks])
    boxes = [
        replace(clutter.boxes[block.box], parent=0, start=index, end=index + 1)
        for index, block in enumerate(clutter.blocks)
    ]
    return Clutter([root, *boxes], [replace(block, box=at) for at, block in enumerate(clutter.blocks, 1)])


def clutter_of(layout: Layout, shares: Floats) -> list[Clutter]:
    """The largest boxes that have prose and no main text: comments, teasers, notices and the like."""
    prose = np.cumsum([0, *map(_prose, layout.blocks)])
    wanted = np.cumsum([0, *(shares != 0)])
    found, end = [], 0
    for index, box in enumerate(layout.boxes):
        is_small = box.end - box.start <= _MAX_CLUTTER_BLOCKS
        if box.start >= end and is_small and wanted[box.end] == wanted[box.start]:
            size = sum(text_size(block.text) for block in layout.blocks[box.start : box.end])
            if prose[box.end] - prose[box.start] > max(_MIN_CLUTTER_PROSE, size / 3):
                found.append(_cut_out(layout, index))
                end = box.end
    return found


def thread_of(layout: Layout, records: list[range]) -> Clutter:
    """The smallest box around a forum's posts. Under an article, they would be its comments."""
    first, last = records[0].start, records[-1].stop
    return _cut_out(
        layout, max(i for i, box in enumerate(layout.boxes) if box.start <= first and last <= box.end)
    )


def with_clutter(layout: Layout, shares: Floats, clutter: Clutter, random: Random) -> tuple[Layout, Floats]:
    """Another page's clutter, put after the main text or now and then before it, and often close to it."""
    (main,) = (shares != 0).nonzero()
    is_after = random.random() < 0.85
    anchor = layout.blocks[main[-1] if is_after else main[0]].box
    for _ in range(random.choice((0, 1, 1, 2, 2, 3, 4) if is_after else (2, 3, 4))):
        anchor = layout.boxes[anchor].parent or anchor
    if not anchor:
        return layout, shares
    beside = layout.boxes[anchor]
    at, place = (_after(layout, anchor), beside.end) if is_after else (anchor, beside.start)
    more_boxes, more_blocks = len(clutter.boxes), len(clutter.blocks)

    def moved(box: int) -> int:
        return box + more_boxes * (box >= at)

    boxes = [replace(box) for box in layout.boxes]
    for box in boxes[at:]:
        box.parent, box.start, box.end = moved(box.parent), box.start + more_blocks, box.end + more_blocks
    holder = anchor
    while holder:
        holder = layout.boxes[holder].parent
        boxes[holder].end += more_blocks
    boxes[at:at] = [
        replace(b, parent=b.parent + at, start=b.start + place, end=b.end + place) for b in clutter.boxes
    ]
    boxes[at].parent = beside.parent
    blocks = [replace(block, box=moved(block.box)) for block in layout.blocks]
    blocks[place:place] = [replace(block, box=block.box + at) for block in clutter.blocks]
    pictures = [(index + more_blocks * (index > place), picture) for index, picture in layout.pictures]
    return _layout(boxes, blocks, pictures), np.insert(shares, place, np.zeros(more_blocks))


def _prose(block: Block) -> int:
    size = text_size(block.text)
    return size if size > _MIN_PROSE_SIZE and block.link_chars < len(block.text) / 2 else 0


def _after(layout: Layout, index: int) -> int:
    """The first box after those that this one holds."""
    later = range(index + 1, len(layout.boxes))
    return next((other for other in later if layout.boxes[other].parent < index), len(layout.boxes))


def _cut_out(layout: Layout, index: int) -> Clutter:
    first, last = layout.boxes[index].start, layout.boxes[index].end
    boxes = [
        replace(box, parent=box.parent - index, start=box.start - first, end=box.end - first)
        for box in layout.boxes[index : _after(layout, index)]
    ]
    return Clutter(boxes, [replace(block, box=block.box - index) for block in layout.blocks[first:last]])


def _only(layout: Layout, is_kept: NDArray[np.bool_]) -> Layout:
    """Without the other blocks, and the boxes that held nothing else."""
    places = [0, *is_kept.cumsum().tolist()]
    blocks = list(compress(layout.blocks, is_kept))
    is_needed = [False] * len(layout.boxes)
    for block in blocks:
        is_needed[block.box] = True
    for index, box in reversed(list(enumerate(layout.boxes))):
        is_needed[index] |= box.start == box.end and bool(is_kept[max(0, box.start - 1)])
        is_needed[box.parent] |= is_needed[index]
    numbers = (np.cumsum(is_needed) - 1).tolist()
    boxes = [
        Box(box.tag, box.attributes, numbers[box.parent], places[box.start], places[box.end], box.classes)
        for box in compress(layout.boxes, is_needed)
    ]
    pictures = [(places[at], picture) for at, picture in layout.pictures if is_kept[max(0, at - 1)]]
    return _layout(boxes, [replace(block, box=numbers[block.box]) for block in blocks], pictures)


def _layout(boxes: list[Box], blocks: list[Block], pictures: list[tuple[int, Block]]) -> Layout:
    tagged = defaultdict(list)
    for index, box in enumerate(boxes):
        tagged[box.tag].append(index)
    return Layout(boxes, blocks, pictures, tagged)
