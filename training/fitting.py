"""Fit the network's weights with PyTorch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from crawlerproject.core.extract.text.genre import Genre
from crawlerproject.core.extract.text.model.characters import GRAM_BITS, Grams
from crawlerproject.core.extract.text.model.features import TAGS, Features
from crawlerproject.core.extract.text.model.network import ROUNDS, Operations, log_odds
from crawlerproject.core.extract.text.model.outline import CONTEXTS, Floats, Indices
from crawlerproject.core.extract.text.model.scorer import GRAM_TABLES, Model, Vocabulary

MIN_SITES_PER_GRAM = 24
GRAM_WIDTHS = {"names": 8, "openings": 4}
BOX_WIDTH = 16
STATE_WIDTH = 64
SAID_WIDTH = 8

EPOCHS = 20
BATCH_PAGES = 8
LEARNING_RATE = 0.006
GRAM_LEARNING_RATE = 0.003
WEIGHT_DECAY = 0.15
GRAM_DECAY = 1.0
DROPOUT = 0.2
GENRE_WEIGHT = 0.25
# One of these shares of a page's names is hidden, and one of its openings, anew each time that it is seen.
HIDDEN_SHARES = {"names": (0.1, 0.1, 0.1, 0.5, 1), "openings": (0.1, 0.1, 0.5, 1)}
# A word of an unknown language is not just unknown: some of its grams are those of other words.
FOREIGN_SHARE = 0.6
# A page with more blocks is seen less often.
USUAL_BLOCKS = 600


class Example(NamedTuple):
    """For each block, `target` is its share of main text and `weight` what a mistake costs."""

    page: Features
    target: Floats
    weight: Floats
    genre: Genre


class Lesson(NamedTuple):
    """A labelled page as it is, and its altered copies."""

    site: str
    original: Example
    copies: list[Example]
    altered_share: float


def _rows(table: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
    return table.index_select(0, indices.reshape(-1)).reshape(*indices.shape, -1)


def _bag_sums(table: torch.Tensor, indices: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
    """The gradient of `embedding_bag` sorts the indices, and takes longer."""
    bags = torch.repeat_interleave(starts.diff(append=torch.tensor([len(indices)])))
    return torch.zeros(len(starts), table.shape[1]).index_add(0, bags, table.index_select(0, indices))


_TORCH = Operations(
    product=torch.matmul,
    rows=_rows,
    bag_sums=_bag_sums,
    running_sums=lambda rows: functional.pad(rows.cumsum(0), (0, 0, 1, 0)),
    side_by_side=lambda parts: torch.cat(parts, 1),
    # This makes the mask faster than `dropout` does.
    activate=lambda values: values.relu() * torch.rand(values.shape).gt_(DROPOUT).div_(1 - DROPOUT),
)


def fit(lessons: Sequence[Lesson]) -> Model:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    vocabulary = _common_grams(lessons)
    scales = {
        field: _mean_and_spread([getattr(lesson.original.page, field) for lesson in lessons])
        for field in ("numbers", "box_numbers")
    }
    weights = _first_weights(vocabulary, lessons[0].original.page)
    tables = [weights[name] for name in GRAM_TABLES]
    others = [weight for name, weight in weights.items() if name not in GRAM_TABLES]
    groups = [
        {"params": others, "weight_decay": WEIGHT_DECAY},
        {"params": tables, "weight_decay": GRAM_DECAY},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    batches = [batch for _ in range(EPOCHS) for batch in _batches(lessons, random)]
    rates = [LEARNING_RATE, GRAM_LEARNING_RATE]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rates, len(batches), pct_start=0.1, cycle_momentum=False
    )
    for batch in batches:
        page = _as_one([_partly_hidden(example.page, vocabulary, random) for example in batch])
        page = page._replace(
            **{name: (getattr(page, name) - mean) / spread for name, (mean, spread) in scales.items()}
        )
        target = torch.from_numpy(np.concatenate([example.target for example in batch]))
        weight = torch.from_numpy(np.concatenate([example.weight for example in batch]))
        genre = torch.from_numpy(np.concatenate([np.full(len(one.target), one.genre) for one in batch]))
        odds = log_odds(weights, page, _TORCH)
        loss = functional.binary_cross_entropy_with_logits(odds[:, 0], target, weight, reduction="sum")
        # A block votes as far as it may be kept, so an article's comments learn not to vote for a thread.
        say = weight * torch.maximum(target, odds[:, 0].detach().sigmoid())
        loss += GENRE_WEIGHT * say @ functional.cross_entropy(odds[:, 1:], genre, reduction="none")
        optimiser.zero_grad()
        (loss / BATCH_PAGES).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        # The first layers take over the scaling.
        for name, (mean, spread) in zip(("blocks", "boxes"), scales.values(), strict=True):
            weights[name][: len(mean)] /= spread[:, None]
            weights[f"{name} bias"] -= mean @ weights[name][: len(mean)]
    return Model(vocabulary, {name: weight.detach().numpy() for name, weight in weights.items()})


def _common_grams(lessons: Sequence[Lesson]) -> Vocabulary:
    slots = {}
    for table in GRAM_TABLES:
        by_site = defaultdict(list)
        for lesson in lessons:
            by_site[lesson.site].append(getattr(lesson.original.page, table).slots)
        used = np.concatenate([np.unique(np.concatenate(pages)) for pages in by_site.values()])
        slots[table] = np.flatnonzero(np.bincount(used, minlength=1 << GRAM_BITS) >= MIN_SITES_PER_GRAM)
    return Vocabulary(slots)


def _mean_and_spread(pages: list[Floats]) -> tuple[torch.Tensor, torch.Tensor]:
    rows = torch.from_numpy(np.concatenate([page[:: 1 + len(page) // 50] for page in pages]))
    return rows.mean(0), rows.std(0) + 0.1


def _first_weights(vocabulary: Vocabulary, page: Features) -> dict[str, torch.Tensor]:
    names, openings = GRAM_WIDTHS.values()
    shapes = {
        "boxes": (page.box_numbers.shape[1] + names, BOX_WIDTH),
        "blocks": (page.numbers.shape[1] + openings + names + 3 * BOX_WIDTH, STATE_WIDTH),
        "verdict": (STATE_WIDTH, 1 + len(Genre)),
    }
    shapes |= {f"keep {turn}": (STATE_WIDTH, STATE_WIDTH) for turn in range(ROUNDS)}
    weights = {f"{name} bias": torch.zeros(shape[1]) for name, shape in shapes.items()}
    for turn in range(ROUNDS):
        shapes[f"say {turn}"] = (STATE_WIDTH, SAID_WIDTH)
        shapes[f"hear {turn}"] = (CONTEXTS * SAID_WIDTH, STATE_WIDTH)
    weights |= {name: torch.randn(shape) * 0.6 / shape[0] ** 0.5 for name, shape in shapes.items()}
    weights["tags"] = torch.randn(TAGS, BOX_WIDTH) * 0.3
    weights |= {
        name: torch.zeros(len(slots) + 1, GRAM_WIDTHS[name]) for name, slots in vocabulary.slots.items()
    }
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def _batches(lessons: Sequence[Lesson], random: np.random.Generator) -> Iterator[list[Example]]:
    examples = []
    for index in random.permutation(len(lessons)):
        _, example, copies, altered_share = lessons[index]
        if random.random() < altered_share:
            example = copies[random.integers(len(copies))]
        if random.random() * len(example.target) < USUAL_BLOCKS:
            examples.append(example)
    return (examples[start : start + BATCH_PAGES] for start in range(0, len(examples), BATCH_PAGES))


def _partly_hidden(page: Features, vocabulary: Vocabulary, random: np.random.Generator) -> Features:
    """Leaves out or garbles whole strings. The grams that have no row count for nothing, and go too."""
    hidden, looked_up = {}, vocabulary.look_up(page)
    for table, shares in HIDDEN_SHARES.items():
        rows, starts = getattr(looked_up, table)
        is_shown = random.random(len(starts)) >= random.choice(shares)
        others = np.zeros_like(rows)
        if random.random() < FOREIGN_SHARE:
            known = len(vocabulary.slots[table])
            others = getattr(page, table).slots * (2 * random.integers(1 << 20) + 1) // 64 % (6 * known)
            others *= others <= known
        rows = np.where(is_shown.repeat(np.diff(starts, append=len(rows))), rows, others)
        is_kept = rows > 0
        hidden[table] = Grams(rows[is_kept].astype(np.intp), np.append(0, is_kept.cumsum())[starts])
    return page._replace(**hidden)


def _as_one(pages: list[Features]) -> Features:
    """Pages one after the other, as tensors. Indices move on by the length of what they point into."""

    def joined(parts: list[Indices], into: list[Indices] | None = None) -> torch.Tensor:
        if into is not None:
            offsets = np.cumsum([0, *map(len, into[:-1])])
            parts = [part + offset for part, offset in zip(parts, offsets, strict=True)]
        return torch.from_numpy(np.concatenate(parts))

    all_of = dict(zip(Features._fields, map(list, zip(*pages, strict=True)), strict=True))
    into = dict.fromkeys(("own_boxes", "opened", "closed", "closing_order"), all_of["box_tags"])
    into |= {name: [page.names.starts for page in pages] for name in ("labels", "box_names")}
    into |= {"starts": all_of["members"], "ends": all_of["members"], "members": all_of["numbers"]}
    fields = {}
    for table in GRAM_TABLES:
        rows, starts = map(list, zip(*all_of.pop(table), strict=True))
        fields[table] = Grams(joined(rows), joined(starts, rows))
    return Features(**fields, **{name: joined(parts, into.get(name)) for name, parts in all_of.items()})
