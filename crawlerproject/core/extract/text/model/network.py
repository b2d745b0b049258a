"""A small neural network, written once for NumPy, which runs it, and for PyTorch, which trains it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from crawlerproject.core.extract.text.model.features import Features

Array = Any
ROUNDS = 2


class Operations(NamedTuple):
    """What the two libraries spell differently."""

    product: Callable[[Array, Array], Array]  # of two matrices
    rows: Callable[[Array, Array], Array]  # a table's rows at some indices, in the shape of those
    bag_sums: Callable[[Array, Array, Array], Array]  # the sums of a table's rows, for a `Grams`
    running_sums: Callable[[Array], Array]  # of the rows, from a first row of zeros
    side_by_side: Callable[[list[Array]], Array]
    activate: Callable[[Array], Array]


def log_odds(weights: Mapping[str, Array], page: Features, do: Operations) -> Array:
    """For each block, the log of the odds that it is main text, and then its vote for each `Genre`.

    The page's grams are rows of the tables.
    """

    def layer(name: str, inputs: Array) -> Array:
        outputs = do.product(inputs, weights[name])
        outputs += weights[f"{name} bias"]
        return outputs

    names = do.bag_sums(weights["names"], *page.names)
    boxes = do.side_by_side([page.box_numbers, do.rows(names, page.box_names)])
    boxes = do.activate(layer("boxes", boxes) + do.rows(weights["tags"], page.box_tags))
    opened, closed = do.running_sums(boxes), do.running_sums(do.rows(boxes, page.closing_order))
    inputs = [
        page.numbers,
        do.bag_sums(weights["openings"], *page.openings),
        do.rows(names, page.labels),
        do.rows(boxes, page.own_boxes).reshape(len(page.numbers), -1),
        (do.rows(opened, page.opened) - do.rows(closed, page.closed)) / 4,
    ]
    state = do.activate(layer("blocks", do.side_by_side(inputs)))
    # In each round every block says something, and hears the mean of what each of its contexts said.
    for turn in range(ROUNDS):
        said = do.product(state, weights[f"say {turn}"]) * page.weights
        said = do.running_sums(do.rows(said, page.members))
        heard = do.rows(said, page.ends)
        heard -= do.rows(said, page.starts)
        heard *= page.shares
        change = layer(f"keep {turn}", state)
        change += do.product(heard.reshape(len(state), -1), weights[f"hear {turn}"])
        state = state + do.activate(change)
    return layer("verdict", state)
