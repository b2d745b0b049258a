"""The trained model, and the choice that its chances lead to."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from operator import mul
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlerproject.core.extract.text.genre import Genre
from crawlerproject.core.extract.text.model.characters import GRAM_BITS, Grams
from crawlerproject.core.extract.text.model.features import Features
from crawlerproject.core.extract.text.model.network import Operations, log_odds
from crawlerproject.core.extract.text.model.outline import Floats, Indices

MODEL_FILE = Path(__file__).with_name("weights.npz")
GRAM_TABLES = ("names", "openings")
_STACK = 24
_MOST_FOR_ONE_THREAD = 1 << 18  # multiplications
# The network is too sure of itself on sites that it has not seen.
# Cross-validation chose these, for each `Genre`.
_TEMPERATURES = 1.4, 1.5, 2.0
_BIASES = 0.3, 0.1, 0.6


def _chances(odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-np.maximum(odds, -50)))
    return chances


def _pairs(rows: Floats) -> NDArray[np.complex64]:
    """NumPy adds up one column at a time. Taken as complex numbers, the columns are half as many."""
    return rows.view(np.complex64)


def _running_sums(rows: Floats) -> Floats:
    sums = np.zeros((len(rows) + 1, rows.shape[1]), np.float32)
    np.add.accumulate(_pairs(rows), out=_pairs(sums)[1:])
    return sums


def _bag_sums(table: Floats, indices: Indices, starts: Indices) -> Floats:
    sums: Floats = np.add.reduceat(_pairs(table).take(indices, 0), starts).view(np.float32)
    return sums


def _product(rows: Floats, matrix: Floats) -> Floats:
    """A few rows at a time. For more, OpenBLAS wakes its threads, which doubles the CPU time of a page."""
    if len(rows) * matrix.size <= _MOST_FOR_ONE_THREAD:
        return rows @ matrix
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
    bag_sums=_bag_sums,
    running_sums=_running_sums,
    side_by_side=lambda parts: np.concatenate(parts, 1),
    # Only against an array is the maximum vectorised.
    activate=lambda values: np.maximum(values, np.zeros(values.shape, np.float32), out=values),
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
            names=Grams(self._rows["names"].take(page.names.slots), page.names.starts),
            openings=Grams(self._rows["openings"].take(page.openings.slots), page.openings.starts),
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
        say = _chances(odds[:, 0]) * page.weights[:, 0]
        votes = (say @ odds).tolist()[1:]
        most, total = max(votes), float(say.sum())
        likelihoods = [math.exp((vote - most) / total) for vote in votes]
        temperature, bias = (
            sum(map(mul, values, likelihoods)) / sum(likelihoods) for values in (_TEMPERATURES, _BIASES)
        )
        return Judgement(Genre(votes.index(most)), _chances(odds[:, 0] / temperature + bias))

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


def best_choice(chances: Floats, lengths: Indices) -> list[bool]:
    """The likeliest blocks, as many as give the best expected F1. So a page in doubt keeps more."""
    order = (-chances).argsort(kind="stable")
    sizes = lengths[order]
    right = (chances[order] * sizes).cumsum()
    last = (right / (sizes.cumsum() + right[-1])).argmax()
    chosen: list[bool] = (chances >= chances[order[last]]).tolist()
    return chosen


@cache
def shipped_model() -> Model:
    with MODEL_FILE.open("rb") as file:
        return Model.load(file)
