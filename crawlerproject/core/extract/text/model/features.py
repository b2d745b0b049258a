"""What the model is told of a page. Changing any of it calls for training the model again."""

import re
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from crawlerproject.core.extract.text.layout import PLAIN, Block, Box, Layout
from crawlerproject.core.extract.text.metadata import Declared
from crawlerproject.core.extract.text.model.characters import WIDE, Characters, Grams, grams_of
from crawlerproject.core.extract.text.model.outline import (
    Floats,
    Indices,
    Outline,
    field_of,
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
_NAMING_ATTRIBUTES = frozenset({"id", "role", "itemprop", "data-testid", "aria-label", "aria-hidden"})
_MAX_NAME_CHARS = 100
_OPENING_CHARS = 32
_MIN_PROSE_SIZE = 60
_MIN_LEAD_SIZE = 110


class Features(NamedTuple):
    """A page of at least one block. Each group of fields has a row for each of what its comment names."""

    # Blocks
    numbers: Floats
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


def describe(layout: Layout, declared: Declared, series: list[Series]) -> Features:
    """Amounts are given as logarithms, so that the model can take any ratio by subtracting."""
    outline, blocks = Outline(layout), layout.blocks
    texts = list(map(attrgetter("text"), blocks))
    characters = Characters(texts)
    # A Chinese character says as much as about three letters.
    size = characters.lengths + 2 * characters.counts[WIDE]
    linked = np.minimum(1, field_of(blocks, "link_chars") / characters.lengths)
    prose = size * (1 - linked) * ((size > _MIN_PROSE_SIZE) & (linked < 0.5))
    tags = np.array([_TAG_NUMBERS.get(box.tag, 0) for box in outline.boxes], np.intp)
    classes = [box.classes for box in outline.boxes]
    looks = first_places(zip(tags.tolist(), classes, strict=True))

    title = declared.title or ""
    in_title, in_description = characters.shared_with(title, declared.description or "")
    like_title = in_title / np.maximum(characters.lengths, len(title))
    headline = int(
        (like_title * (1.2 - 0.3 * linked) + 0.4 * (tags[outline.box_of] == _TAG_NUMBERS["h1"])).argmax()
    )
    members, starts, ends = outline.contexts(looks, headline)
    weights = np.sqrt(size) / 8
    totals = running_sums(np.array([np.ones(len(size)), size, size * linked, prose, weights]).T[members])
    around = totals.take(ends, 0) - totals.take(starts, 0)
    in_boxes = totals[outline.end, :4] - totals[outline.start, :4]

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
        *characters.counts[1:],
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
        *_seen_from(headline, outline, totals, in_boxes),
        *_seen_from(lead, outline, totals, in_boxes),
        *_seen_from(densest, outline, totals, in_boxes),
        *_of_markup(blocks),
        *_of_records(series, len(blocks)),
    ]
    facts = [declared.date is not None, *(bool(kind.search(declared.types)) for kind in _DECLARED_TYPES)]
    fractions = [
        linked,
        like_title,
        in_title / characters.lengths,
        in_description / characters.lengths,
        prose / (in_boxes[0, 3] + 1),
        totals[: len(blocks), 3] / (in_boxes[0, 3] + 1),
        *(around[:, :, 3] / (in_boxes[0, 3] + 1)),
        own_looks == own_looks[lead],
        own_looks == own_looks[densest],
        *characters.beginnings,
        *characters.endings,
    ]
    parts = [
        np.log1p(np.array(amounts, np.float32)).T,
        np.log1p(around[:, :, :4].transpose(1, 0, 2).astype(np.float32, order="C")).reshape(len(blocks), -1),
        np.array(fractions, np.float32).T,
        np.array([facts], np.float32).repeat(len(blocks), 0),
    ]

    names, box_names, labels = _names(outline.boxes, classes, blocks)
    return Features(
        numbers=np.concatenate(parts, 1),
        openings=grams_of([text[:_OPENING_CHARS].lower() for text in texts]),
        labels=labels,
        own_boxes=np.array([outline.box_of, hosts]).T,
        opened=outline.opened,
        closed=outline.closed,
        weights=weights.astype(np.float32)[:, None],
        starts=starts.T,
        ends=ends.T,
        shares=(1 / (around[:, :, 4].T + 0.1)).astype(np.float32, order="C")[:, :, None],
        box_numbers=_of_boxes(outline, in_boxes, looks, headline),
        box_tags=tags,
        box_names=box_names,
        closing_order=outline.closing_order,
        names=names,
        members=members,
    )


def _seen_from(block: int, outline: Outline, totals: Floats, in_boxes: Floats) -> list[Floats]:
    """How far each block is from this one: in blocks, in links, in prose, in boxes and in the tree."""
    shared, depth = outline.shared_boxes(block)
    steps = outline.places - block
    return [
        np.maximum(steps, 0),
        np.maximum(-steps, 0),
        *abs(totals[: len(steps), 2:4] - totals[block, 2:4]).T,
        abs(outline.boxes_before - outline.boxes_before[block]),
        outline.opened - outline.closed - depth,
        depth[block] - depth,
        *in_boxes[shared, 1::2].T,
    ]


def _of_markup(blocks: list[Block]) -> list[Indices]:
    styles = [block.runs[0][1] if block.runs else PLAIN for block in blocks]
    links, strong, emphasis, *_ = zip(*styles, strict=True)
    return [
        np.fromiter(map(len, map(attrgetter("runs"), blocks)), np.intp, len(blocks)),
        field_of(blocks, "has_time"),
        np.frombuffer(bytes(strong), np.uint8),
        np.frombuffer(bytes(emphasis), np.uint8),
        np.frombuffer(bytes([0 if to is None else 1 if to[:1] == "#" else 4 for to in links]), np.uint8),
    ]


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
    siblings = outline.parent * len(looks) + looks
    ordered = np.sort(siblings)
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


def _names(
    boxes: list[Box], classes: list[str | None], blocks: list[Block]
) -> tuple[Grams, Indices, Indices]:
    """The page's distinct names, and the one of each box and of each block's first inline element."""
    is_plain = _NAMING_ATTRIBUTES.isdisjoint
    names = [
        name or "" if is_plain(box.attributes) else _full_name(box.attributes)
        for box, name in zip(boxes, classes, strict=True)
    ]
    names += map(attrgetter("label"), blocks)
    distinct = dict(zip(dict.fromkeys(names), range(len(names)), strict=False))
    numbers = np.fromiter(map(distinct.__getitem__, names), np.intp, len(names))
    grams = grams_of([name[:_MAX_NAME_CHARS].lower() for name in distinct])
    return grams, numbers[: len(boxes)], numbers[len(boxes) :]


def _full_name(attributes: dict[str, str | None]) -> str:
    get = attributes.get
    hidden = "ariahidden" if get("aria-hidden") == "true" else None
    parts = (
        get("role"),
        get("itemprop"),
        get("id"),
        get("data-testid"),
        get("aria-label"),
        hidden,
        get("class"),
    )
    return " ".join(filter(None, parts))
