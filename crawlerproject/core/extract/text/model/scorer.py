"""The trained model, and the choice that its chances lead to."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlerproject.core.extract.text.genre import Genre
from crawlerproject.core.extract.text.layout import Layout
from crawlerproject.core.extract.text.model.characters import GRAM_BITS
from crawlerproject.core.extract.text.model.features import Features
from crawlerproject.core.extract.text.model.network import Operations, log_odds
from crawlerproject.core.extract.text.model.outline import Floats, Indices

MODEL_FILE = Path(__file__).with_name("weights.npz")
GRAM_TABLES = ("names", "openings")
_STACK = 24
# The network is too sure of itself on sites that it has not seen.
# Cross-validation chose these, for each `Genre`.
_TEMPERATURES = np.array([1.4, 1.5, 2.0])
_BIASES = np.array([0.3, 0.1, 0.6])


def _chances(odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-np.maximum(odds, -50)))
    return chances


def _running_sums(rows: Floats) -> Floats:
    sums = np.zeros((len(rows) + 1, rows.shape[1]), np.float32)
    rows.cumsum(0, out=sums[1:])
    return sums


def _product(rows: Floats, matrix: Floats) -> Floats:
    """A few rows at a time. For more, OpenBLAS wakes its threads, which doubles the CPU time of a page."""
    result = np.empty((len(rows), matrix.shape[1]), np.float32)
    end = len(rows) - len(rows) % _STACK
    np.matmul(
        rows[:end].reshape(-1, _STACK, len(matrix)),
        matrix,
        out=result[:end].reshape(-1, _STACK, result.shape[1]),
    )
    np.matmul(rows[end:], matrix, out=result[end:])
    return result


_NUMPY = Operations(
    product=_product,
    rows=lambda table, indices: table.take(indices, 0),
    bag_sums=lambda table, indices, starts: np.add.reduceat(table.take(indices, 0), starts),
    running_sums=_running_sums,
    side_by_side=lambda parts: np.concatenate(parts, 1),
    activate=lambda values: np.maximum(values, 0, out=values),
)


@dataclass(frozen=True)
class Vocabulary:
    """For each of `GRAM_TABLES`, the slots of the grams that have a row in it. Row 0 is for all others."""

    slots: dict[str, Indices]

    @cached_property
    def _rows(self) -> dict[str, NDArray[np.uint16]]:
        rows = {table: np.zeros(1 << GRAM_BITS, np.uint16) for table in self.slots}
        for table, slots in self.slots.items():
            rows[table][slots] = np.arange(1, len(slots) + 1)
        return rows

    def look_up(self, page: Features) -> Features:
        return page._replace(
            names=page.names._replace(slots=self._rows["names"].take(page.names.slots)),
            openings=page.openings._replace(slots=self._rows["openings"].take(page.openings.slots)),
        )


class Judgement(NamedTuple):
    """What the model makes of a page, with each block's chance of being main text."""

    genre: Genre
    chances: Floats


@dataclass(frozen=True)
class Model:
    """The network with its weights."""

    vocabulary: Vocabulary
    weights: dict[str, Floats]

    def judge(self, page: Features) -> Judgement:
        odds = log_odds(self.weights, self.vocabulary.look_up(page), _NUMPY)
        say = _chances(odds[:, :1]) * page.weights
        votes = (say * odds[:, 1:]).sum(0) / say.sum()
        genres = np.exp(votes - votes.max())
        genres /= genres.sum()
        temperature, bias = float(genres @ _TEMPERATURES), float(genres @ _BIASES)
        return Judgement(Genre(genres.argmax()), _chances(odds[:, 0] / temperature + bias))

    def save(self, file: IO[bytes]) -> None:
        arrays: dict[str, Any] = dict(self.weights)
        for table, slots in self.vocabulary.slots.items():
            arrays |= {table: arrays[table].astype(np.float16), f"{table} slots": slots.astype(np.int32)}
        np.savez(file, **arrays)

    @classmethod
    def load(cls, file: IO[bytes]) -> "Model":
        with np.load(file) as stored:
            arrays = dict(stored)
        vocabulary = Vocabulary({table: arrays.pop(f"{table} slots") for table in GRAM_TABLES})
        return cls(vocabulary, {name: array.astype(np.float32) for name, array in arrays.items()})


def best_choice(chances: Floats, layout: Layout) -> list[bool]:
    """The likeliest blocks, as many as give the best expected F1. So a page in doubt keeps more."""
    order = np.argsort(-chances, kind="stable")
    sizes = np.array([len(block.text) for block in layout.blocks])[order]
    right = np.cumsum(chances[order] * sizes)
    last = (right / (np.cumsum(sizes) + right[-1])).argmax()
    chosen: list[bool] = (chances >= chances[order[last]]).tolist()
    return chosen


@cache
def shipped_model() -> Model:
    with MODEL_FILE.open("rb") as file:
        return Model.load(file)
