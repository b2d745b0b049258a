"""A layout's boxes and blocks as arrays, and the stretches of the page that each block is seen against."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from itertools import compress, count
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from crawlerproject.core.extract.text.layout import Layout

Floats = NDArray[np.floating]
Indices = NDArray[np.integer]
_Item = TypeVar("_Item")

_LEVELS = 3
_LOOK_BITS = 21
# The block before and after, the five before and after, and all before and after.
_ALL = 1 << 30
_WINDOW_STARTS = np.array([[-1], [1], [-5], [1], [-_ALL], [1]])
_WINDOW_ENDS = np.array([[0], [2], [0], [6], [0], [_ALL]])
CONTEXTS = _LEVELS + len(_WINDOW_STARTS) + 3


class Outline:
    """The boxes that hold text, numbered anew, and each block's place among them. Box 0 is the body."""

    def __init__(self, layout: Layout) -> None:
        boxes = layout.boxes
        start, end = as_indices([box.start for box in boxes]), as_indices([box.end for box in boxes])
        is_filled = end > start
        # For each box, and for the end, how many filled ones come before.
        number = np.zeros(len(boxes) + 1, np.intp)
        np.add.accumulate(is_filled.astype(np.intp), out=number[1:])
        self._is_filled = is_filled.tobytes()
        self.boxes = self.of_filled(boxes)
        self.start, self.end = start[is_filled], end[is_filled]
        self.parent: Indices = number[as_indices([box.parent for box in self.boxes])]
        self.box_of: Indices = number[as_indices([block.box for block in layout.blocks])]
        self.places = np.arange(len(layout.blocks))
        # Empty boxes count here: a rule, a form or a banner parts two blocks too.
        self.boxes_before: Indices = start.searchsorted(self.places, "right")

        # Wrappers around the same blocks follow each other, and count as one level.
        blocks = self.end - self.start
        self.outermost = np.maximum.accumulate(np.arange(len(blocks)) * (blocks[self.parent] > blocks))
        up = self.parent[self.outermost]
        self.levels: list[Indices] = [np.where(blocks > 1, np.arange(len(blocks)), up)[self.box_of]]
        for _ in range(_LEVELS - 1):
            self.levels.append(up[self.levels[-1]])

        # The boxes around a block are those that have opened before it, less those that have closed.
        self.closing_order: Indices = self.end.argsort(kind="stable")
        self.opened: Indices = number[self.boxes_before]
        self.closed: Indices = self.end[self.closing_order].searchsorted(self.places, "right")

    def of_filled(self, for_each_box: list[_Item]) -> list[_Item]:
        return list(compress(for_each_box, self._is_filled))

    def contexts(self, looks: Indices, headline: int) -> tuple[Indices, Indices, Indices]:
        """A list of blocks, and where each of a block's `CONTEXTS` starts and ends in that list.

        They are the boxes around it, its neighbours, what lies between it and the headline, its siblings,
        and the blocks whose boxes look like its own. The list has the page three times over, so sorted that
        each context is one stretch.
        """
        size, parent, levels = len(self.places), self.parent, np.array(self.levels)
        above = looks[parent]
        lineage = (looks << 2 * _LOOK_BITS) ^ (above << _LOOK_BITS) ^ above[parent]
        groups = np.concatenate([~self.levels[0], abs(lineage[self.box_of])])
        order = groups.argsort(kind="stable")
        ordered = groups[order]
        # Sorted keys are found much faster.
        firsts, lasts = np.empty_like(order), np.empty_like(order)
        firsts[order], lasts[order] = ordered.searchsorted(ordered), ordered.searchsorted(ordered, "right")
        starts = [
            self.start[levels],
            np.maximum(self.places + _WINDOW_STARTS, 0),
            np.minimum(self.places + 1, headline)[None],
            size + firsts.reshape(2, size),
        ]
        ends = [
            self.end[levels],
            np.minimum(self.places + _WINDOW_ENDS, size),
            np.maximum(self.places, headline)[None],
            size + lasts.reshape(2, size),
        ]
        return np.concatenate([self.places, order % size]), np.concatenate(starts), np.concatenate(ends)

    def shared_boxes(self, block: int) -> tuple[Indices, Indices]:
        """For each block, the innermost box that holds both it and `block`, and that box's depth."""
        (around,) = (self.end[: self.opened[block]] > block).nonzero()
        depth = np.minimum(
            self.start[around].searchsorted(self.places, "right"),
            (-self.end[around]).searchsorted(-self.places),
        )
        return around[depth - 1], depth


def as_indices(numbers: Sequence[int]) -> Indices:
    """Several times as fast as `np.array`, which looks at each item's type first. None may be negative."""
    return np.frombuffer(array("L", numbers), np.intp)


def first_places(keys: Iterable[Hashable]) -> Indices:
    """For each key, the place of the first that equals it."""
    places: dict[Hashable, int] = {}
    return as_indices(list(map(places.setdefault, keys, count())))


def running_sums(rows: Floats) -> Floats:
    """The sum of the rows from `start` up to `end` is the result's row `end` less its row `start`."""
    sums = np.zeros((len(rows) + 1, rows.shape[1]))
    np.add.accumulate(rows, out=sums[1:])
    return sums
