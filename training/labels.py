"""Find which blocks of a page its labelled text was taken from."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crawlerproject.core.extract.text.layout import Layout

# Chinese, Japanese and Thai put no spaces between words, so each character counts as one.
_TOKEN = re.compile(
    r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+"
)
_RUN = 4


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def word_f1(found: list[str], wanted: list[str]) -> float:
    return 2 * (Counter(found) & Counter(wanted)).total() / (len(found) + len(wanted) or 1)


def label_blocks(blocks: list[list[str]], wanted: list[str]) -> NDArray[np.float32]:
    """The share of each block's words that belong to the labelled text.

    The longest common passages are matched first, and each labelled word is used once. So a heading is
    credited where it stands among its paragraphs, and not again in the table of contents.
    """
    page = [word for block in blocks for word in block]
    owner = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    matched, used = np.zeros(len(page), bool), np.zeros(len(wanted), bool)
    for start, place, length in sorted(_common_passages(page, wanted), key=lambda passage: -passage[2]):
        free = ~matched[start : start + length] & ~used[place : place + length]
        if free.sum() >= min(length, _RUN):
            matched[start : start + length] |= free
            used[place : place + length] |= free
    shares = np.bincount(owner, matched, len(blocks)) / np.maximum(1, [len(block) for block in blocks])
    _match_short_blocks(
        blocks, shares, [word if free else "" for word, free in zip(wanted, ~used, strict=True)]
    )
    # A block with no words, such as "* * *", goes with its neighbours.
    for index in range(1, len(blocks) - 1):
        if not blocks[index]:
            shares[index] = min(shares[index - 1], shares[index + 1])
    return shares.astype(np.float32)


def _common_passages(page: list[str], wanted: list[str]) -> list[tuple[int, int, int]]:
    places: dict[tuple[str, ...], list[int]] = {}
    for place in range(len(wanted) - _RUN + 1):
        places.setdefault(tuple(wanted[place : place + _RUN]), []).append(place)
    passages = []
    for start in range(len(page) - _RUN + 1):
        for place in places.get(tuple(page[start : start + _RUN]), ())[:40]:
            if not (start and place and page[start - 1] == wanted[place - 1]):
                length, longest = _RUN, min(len(page) - start, len(wanted) - place)
                while length < longest and page[start + length] == wanted[place + length]:
                    length += 1
                passages.append((start, place, length))
    return passages


def _match_short_blocks(blocks: list[list[str]], shares: NDArray[np.float64], left: list[str]) -> None:
    """Give the words that are left to short blocks that spell them, nearest to matched blocks first."""
    anchors = np.flatnonzero(shares > 0.5)
    if not len(anchors):
        return
    rest = f" {' '.join(left)} "
    short = [index for index, block in enumerate(blocks) if 0 < len(block) < _RUN and shares[index] < 0.5]
    for distance, index in sorted((np.abs(anchors - index).min(), index) for index in short):
        if distance <= 8 and (words := f" {' '.join(blocks[index])} ") in rest:
            rest = rest.replace(words, "  ", 1)
            shares[index] = 1


def label_from_passages(layout: Layout, wanted: list[str], unwanted: Sequence[str]) -> NDArray[np.float32]:
    """Widen a few labelled passages to the blocks that are almost sure to share their label. NaN is unknown.

    Main text is what lies between the wanted passages, in boxes like theirs. What lies outside the box that
    holds them all is not, except between the heading and that box, where a lead may stand.
    """
    blocks, boxes = layout.blocks, layout.boxes
    shares = np.full(len(blocks), np.nan, np.float32)

    def holding(passage: str) -> list[int]:
        return [index for index, block in enumerate(blocks) if " ".join(passage.split()) in block.text]

    found = sorted({places[0] for places in map(holding, wanted) if len(places) == 1})
    if len(found) < 2:
        return shares
    around = [box for box in boxes if box.start <= found[0] and found[-1] < box.end][-1]
    looks = [(box.tag, box.classes, box.parent) for box in (boxes[b.box] for b in blocks)]
    wanted_looks = {looks[index] for index in found}
    heading = max(
        (i for i in range(around.start) if boxes[blocks[i].box].tag == "h1"), default=around.start - 8
    )
    shares[: max(0, heading)] = shares[around.end + 2 :] = 0
    for index in range(found[0], found[-1] + 1):
        if looks[index] in wanted_looks or boxes[blocks[index].box].tag in ("p", "h2", "h3", "pre"):
            shares[index] = 1
    shares[[index for passage in unwanted for index in holding(passage)]] = 0
    shares[found] = 1
    return shares


def doubt_omissions(layout: Layout, shares: NDArray[np.float32]) -> NDArray[np.float32]:
    """Mark as unknown the paragraphs of a label that was cut short: many, and just like the labelled ones."""
    boxes = [layout.boxes[block.box] for block in layout.blocks]
    looks = [(box.tag, box.classes, layout.boxes[box.parent].classes) for box in boxes]
    long = np.array([len(block.text) > 150 for block in layout.blocks])
    labelled = {look for look, chosen in zip(looks, long & (shares > 0.5), strict=True) if chosen}
    omitted = long & (shares < 0.5) & [look in labelled for look in looks]
    if omitted.sum() < 4:
        return shares
    first, *_, last = np.flatnonzero(omitted)
    index = np.arange(len(shares))
    return np.where((first <= index) & (index <= last) & (shares < 0.5), np.float32("nan"), shares)
