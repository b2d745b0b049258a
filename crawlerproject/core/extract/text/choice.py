"""Choose the blocks that make up a page's main text."""

from typing import TYPE_CHECKING, NamedTuple

from crawlerproject.core.extract.text.comments import set_comments_apart
from crawlerproject.core.extract.text.completion import add_headline, complete
from crawlerproject.core.extract.text.genre import Genre
from crawlerproject.core.extract.text.layout import WRITING_TAGS, Box, Layout
from crawlerproject.core.extract.text.metadata import Declared
from crawlerproject.core.extract.text.records import find_series
from crawlerproject.core.extract.text.regions import (
    Boilerplate,
    boilerplate_names,
    box_sums,
    declared_main,
    known_document,
)
from crawlerproject.core.extract.text.related import without_related_stories

if TYPE_CHECKING:
    from crawlerproject.core.extract.text.model.scorer import Model

# The model's features take about 2 kB a block.
_MAX_MODEL_BLOCKS = 50_000
_LINK_COST = 1.5
_BLOCK_COST = 8
_MIN_GAIN = 300
_ARTICLE_SHARE = 0.85
_PAGE_SHARE = 0.95
_TEASER_LINK_SHARE = 0.8


class Choice(NamedTuple):
    """For each block whether it is main text, and the blocks of each reader's comment."""

    main: list[bool]
    comments: list[range]


def choose_main(layout: Layout, declared: Declared, model: "Model | None" = None) -> Choice:
    """The model's choice, completed by rules. A wiki's or a manual's page needs no model."""
    if len(layout.blocks) > _MAX_MODEL_BLOCKS:
        return choose_fast(layout, declared)
    if chosen := known_document(layout):
        return Choice(add_headline(layout, declared, chosen), [])
    from crawlerproject.core.extract.text.model.features import describe
    from crawlerproject.core.extract.text.model.scorer import best_choice, shipped_model

    series = find_series(layout)
    features = describe(layout, declared, series)
    genre, chances = (model or shipped_model()).judge(features)
    likely = best_choice(chances, features.lengths)
    chosen = complete(layout, declared, genre, likely, chances.tolist(), features.settings)
    chosen, comments = set_comments_apart(layout, declared, series, chosen, genre)
    if genre == Genre.ARTICLE or comments:
        chosen = without_related_stories(layout, series, chosen)
    return Choice(chosen, comments)


def choose_fast(layout: Layout, declared: Declared) -> Choice:
    """All but the boilerplate in one box: the smallest that has nearly all the prose."""
    if chosen := known_document(layout):
        return Choice(add_headline(layout, declared, chosen), [])
    boilerplate = Boilerplate(layout, boilerplate_names(declared))
    outside = [boilerplate[block.box] for block in layout.blocks]
    if declared.is_news:
        outside = [
            out or block.link_chars > _TEASER_LINK_SHARE * len(block.text)
            for block, out in zip(layout.blocks, outside, strict=True)
        ]
    is_article = declared.is_article
    box = (None if is_article else declared_main(layout)) or _prose_box(layout, outside, is_article)
    chosen = [box.start <= index < box.end and not out for index, out in enumerate(outside)]
    chosen = add_headline(layout, declared, chosen)
    return Choice(*set_comments_apart(layout, declared, find_series(layout), chosen))


def _prose_box(layout: Layout, outside: list[bool], is_article: bool) -> Box:
    """Words count for a box. Links, and the short lines that they come in, count against it."""
    values = [
        0 if out else len(block.text) - _LINK_COST * block.link_chars - _BLOCK_COST
        for block, out in zip(layout.blocks, outside, strict=True)
    ]
    gains = box_sums(layout, values)
    enough = max(_MIN_GAIN, max(gains) * (_ARTICLE_SHARE if is_article else _PAGE_SHARE))
    holders = (box for box, gain in zip(layout.boxes[::-1], gains[::-1], strict=True) if gain >= enough)
    return next(
        (box for box in holders if box.end - box.start > 1 and box.tag not in WRITING_TAGS), layout.boxes[0]
    )
