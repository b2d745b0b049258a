"""What the model is told of a page. Changing any of it calls for training the model again."""

import re
from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

from crawlerproject.core.extract.text.layout import PLAIN, Block, Layout
from crawlerproject.core.extract.text.metadata import Declared
from crawlerproject.core.extract.text.model.characters import WIDE, Characters, Grams, grams_of
from crawlerproject.core.extract.text.model.outline import (
    Floats,
    Indices,
    Outline,
    as_indices,
    first_places,
    running_sums,
)
from crawlerproject.core.extract.text.records import Series

_TAG_GROUPS = """div p h1 h2 h3 h4 h5,h6 li ul,menu ol dl dt dd table tr td,th,caption pre blockquote figure
figcaption main article section aside header footer form,fieldset,search,dialog nav,select,option,optgroup
details,summary noscript address,center body""".split()
_TAG_NUMBERS = {tag: number for number, group in enumerate(_TAG_GROUPS) for tag in group.split(",")}
TAGS = len(_TAG_GROUPS)
_DECLARED_TYPES = tuple(
    map(
        re.compile,
        ("article|blogposting", "newsarticle", "product", "collectionpage|itemlist", "discussion|qapage"),
    )
)
_MAX_NAME_CHARS = 100
_OPENING_CHARS = 32
_MIN_PROSE_SIZE = 60
_MIN_LEAD_SIZE = 110


class Features(NamedTuple):
    """A page of at least one block. Each group of fields has a row for each of what its comment names."""

    # Blocks
    numbers: Floats
    lengths: Indices
    openings: Grams
    labels: Indices  # among `names`
    own_boxes: Indices  # its own, and the nearest that it shares
    opened: Indices
    closed: Indices
    weights: Floats  # what it counts for in a context
    starts: Indices  # of its contexts, among `members`
    ends: Indices
    shares: Floats  # one over each context's weight
    # Boxes
    box_numbers: Floats
    box_tags: Indices
    box_names: Indices  # among `names`
    closing_order: Indices
    # Others
    names: Grams
    members: Indices

    @property
    def settings(self) -> list[int]:
        """A number for each block, the same for those whose box and the two around it look alike."""
        settings: list[int] = self.starts[:, -1].tolist()
        return settings


def describe(layout: Layout, declared: Declared, series: list[Series]) -> Features:
    """Amounts are given as logarithms, so that the model can take any ratio by subtracting."""
    outline, blocks = Outline(layout), layout.blocks
    texts = [block.text for block in blocks]
    characters = Characters(texts)
    # A Chinese character says as much as about three letters.
    size = characters.lengths + 2 * characters.counts[WIDE]
    linked = np.minimum(1, as_indices([block.link_chars for block in blocks]) / characters.lengths)
    prose = size * (1 - linked) * ((size > _MIN_PROSE_SIZE) & (linked < 0.5))
    tags = as_indices([_TAG_NUMBERS.get(box.tag, 0) for box in outline.boxes])
    looks = first_places([box.classes for box in outline.boxes]) * TAGS + tags

    title = declared.title or ""
    in_title, in_description = characters.shared_with(title, declared.description or "")
    like_title = in_title / np.maximum(characters.lengths, len(title))
    headline = int(
        (like_title * (1.2 - 0.3 * linked) + 0.4 * (tags[outline.box_of] == _TAG_NUMBERS["h1"])).argmax()
    )
    members, starts, ends = outline.contexts(looks, headline)
    weights = np.sqrt(size) / 8
    totals = running_sums(np.array([size > 0, size, size * linked, prose]).T.take(members, 0))
    around = totals.take(ends, 0) - totals.take(starts, 0)
    in_boxes = totals.take(outline.end, 0) - totals.take(outline.start, 0)

    hosts, own_looks = outline.levels[0], looks[outline.box_of]
    # An article opens soon after its headline, even where the comments or teasers are longer.
    lead = headline + int((prose[headline:] > max(_MIN_LEAD_SIZE, size[headline])).argmax())
    marks = np.concatenate([[0], outline.boxes_before, [len(layout.boxes)]])
    gaps = marks[1:] - marks[:-1]
    densest = int((prose * (hosts == np.bincount(hosts, prose).argmax())).argmax())
    copies = first_places(texts)
    pictures = np.bincount([place for place, _ in layout.pictures], minlength=len(blocks) + 1)

    amounts = [
        size,
        characters.counts[1:],
        *characters.times_and_years(),
        *characters.outer_lines(),
        gaps[:-1],
        gaps[1:],
        np.bincount(copies)[copies],
        outline.places - copies,
        pictures[:-1],
        pictures[1:],
        outline.opened - outline.closed,
        outline.places - outline.start[hosts],
        outline.end[hosts] - outline.places,
        _seen_from([headline, lead, densest], outline, totals, in_boxes),
        *_of_markup(blocks),
        _of_records(series, len(blocks)),
        around.transpose(0, 2, 1),
    ]
    facts = [declared.date is not None, *(bool(kind.search(declared.types)) for kind in _DECLARED_TYPES)]
    all_prose = in_boxes[0, 3] + 1
    fractions = [
        linked,
        like_title,
        in_title / characters.lengths,
        in_description / characters.lengths,
        prose / all_prose,
        totals[: len(blocks), 3] / all_prose,
        around[:, :, 3] / all_prose,
        own_looks == own_looks[lead],
        own_looks == own_looks[densest],
        characters.beginnings,
        characters.endings,
        np.array(facts).repeat(len(blocks)),
    ]
    numbers = np.concatenate([*amounts, *fractions], axis=None, dtype=np.float32)
    logarithms = numbers[: sum([amount.size for amount in amounts])]
    logarithms += 1  # `log1p` is not vectorised on most processors
    np.log(logarithms, out=logarithms)

    names, box_names, labels = _names(outline.of_filled(layout.names), blocks)
    # The network reads these a block at a time.
    starts, ends = starts.T.copy(), ends.T.copy()
    masses = running_sums(weights[members, None])[:, 0]
    return Features(
        numbers=numbers.reshape(-1, len(blocks)).T,
        lengths=characters.lengths,
        openings=grams_of([text[:_OPENING_CHARS].lower() for text in texts]),
        labels=labels,
        own_boxes=np.array([outline.box_of, hosts]).T,
        opened=outline.opened,
        closed=outline.closed,
        weights=weights.astype(np.float32)[:, None],
        starts=starts,
        ends=ends,
        shares=(1 / (masses[ends] - masses[starts] + 0.1)).astype(np.float32)[:, :, None],
        box_numbers=_of_boxes(outline, in_boxes, looks, headline),
        box_tags=tags,
        box_names=box_names,
        closing_order=outline.closing_order,
        names=names,
        members=members,
    )


def _seen_from(anchors: list[int], outline: Outline, totals: Floats, in_boxes: Floats) -> Floats:
    """How far each block is from each of these: in blocks, in links, in prose, in boxes and in the tree."""
    size = len(outline.places)
    positions = np.array(
        [outline.places, -outline.places, totals[:size, 2], totals[:size, 3], outline.boxes_before]
    )
    steps = positions - positions.T.take(anchors, 0)[:, :, None]
    rows = np.empty((len(anchors), 9, size), np.float32)
    rows[:, :2], rows[:, 2:5] = np.maximum(steps[:, :2], 0), abs(steps[:, 2:])
    own_depth, sizes = outline.opened - outline.closed, in_boxes[:, 1::2].copy()
    for row, anchor in zip(rows, anchors, strict=True):
        shared, depth = outline.shared_boxes(anchor)
        row[5], row[6], row[7:] = own_depth - depth, depth[anchor] - depth, sizes.take(shared, 0).T
    return rows


def _of_markup(blocks: list[Block]) -> list[Indices]:
    styles = [block.runs[0][1] if block.runs else PLAIN for block in blocks]
    marks = [
        *[block.has_time for block in blocks],
        *[style.strong for style in styles],
        *[style.emphasis for style in styles],
        *[0 if style.href is None else 1 if style.href[:1] == "#" else 4 for style in styles],
    ]
    return [as_indices([len(block.runs) for block in blocks]), np.frombuffer(bytes(marks), np.uint8)]


def _of_records(all_series: list[Series], blocks: int) -> Floats:
    """How many records a block's series has and of what kind, and whether a dated one has ended before it."""
    rows = np.zeros((5, blocks), np.float32)
    for series in all_series:
        facts = np.array([[len(series.records), series.is_dated, series.is_boxed, series.is_titled]]).T
        rows[:4, series.start : series.end] = facts
        if series.is_dated:
            rows[4, series.end :] = 1
    return rows


def _of_boxes(outline: Outline, sums: Floats, looks: Indices, headline: int) -> Floats:
    siblings = outline.parent * (TAGS * len(looks)) + looks
    ordered = siblings[siblings.argsort(kind="stable")]
    twins = ordered.searchsorted(siblings, "right") - ordered.searchsorted(siblings)
    rows = [
        np.log(sums[:, 0]),
        np.log(sums[:, 1]),
        np.log(twins),
        sums[:, 2] / sums[:, 1],
        sums[:, 1] / sums[0, 1],
        sums[:, 3] / (sums[0, 3] + 1),
        (outline.start <= headline) & (headline < outline.end),
        outline.outermost == np.arange(len(looks)),
    ]
    return np.array(rows, np.float32).T


def _names(box_names: list[str], blocks: list[Block]) -> tuple[Grams, Indices, Indices]:
    """The page's distinct names, and the one of each box and of each block's first inline element."""
    distinct: dict[str, int] = defaultdict(count().__next__)
    numbers = as_indices(list(map(distinct.__getitem__, box_names + [block.label for block in blocks])))
    grams = grams_of([name[:_MAX_NAME_CHARS].lower() for name in distinct])
    return grams, numbers[: len(box_names)], numbers[len(box_names) :]
