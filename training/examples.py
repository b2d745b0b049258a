"""Turn labelled pages into what the model learns from."""

import zlib
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from crawlerproject.core.extract.text.genre import Genre
from crawlerproject.core.extract.text.layout import Layout, text_size
from crawlerproject.core.extract.text.metadata import Declared, guess_language, read_declared
from crawlerproject.core.extract.text.model.features import describe
from crawlerproject.core.extract.text.model.outline import Floats
from crawlerproject.core.extract.text.page import page_layout
from crawlerproject.core.extract.text.parsing import parse
from crawlerproject.core.extract.text.records import find_series
from training.corpora import LabelledPage, site_of
from training.disguise import (
    Clutter,
    clutter_of,
    flattened,
    in_old_markup,
    shortened,
    thread_of,
    with_clutter,
    with_line_breaks,
)
from training.fitting import Example, Lesson
from training.labels import doubt_omissions, label_blocks, label_from_passages, tokens, word_f1

FOLDS = 4
# How many altered copies are made, and how often one stands for the page. Most old pages are articles.
_COPIES = {Genre.ARTICLE: (4, 0.6), Genre.THREAD: (3, 0.45), Genre.OTHER: (2, 0.25)}
_ARTICLE_KINDS = frozenset(
    {"article", "news", "world news", "old news", "old pages", "Chinese article", "reader view", "passages"}
)
_MAX_THREAD_BLOCKS = 300
# Sets whose labels are partial, or made by a program, or follow other conventions, count for less.
_KIND_WEIGHTS = {
    "passages": 0.5,
    "old news": 0.5,
    "forum posts": 0.7,
    "reader view": 0.5,
    "Chinese article": 0.5,
    "Chinese forum": 0.5,
}
# Most labelled pages are articles, and the other kinds are the hard ones.
_KIND_WEIGHTS |= dict.fromkeys(("forum", "product", "collection", "listing", "old pages"), 1.5)
# A page whose labelled text is largely not in its markup counts for little.
_MIN_REACHABLE_F1 = 0.75
_UNREACHABLE_WEIGHT = 0.1
_MAX_BLOCK_WEIGHT = 0.12
_MAX_PAGE_WEIGHT = 4
# Added to each block's size and each text's, so that short ones count for something, and not for too much.
_BLOCK_PADDING = 18
_TEXT_PADDING = 300
_PASSAGES_PADDING = 800


class ReadPage(NamedTuple):
    """A labelled page as the extractor sees it. `shares` is each block's share of main text, or NaN."""

    source: LabelledPage
    layout: Layout
    declared: Declared
    shares: Floats
    reachable_f1: float
    language: str

    @property
    def site(self) -> str:
        return site_of(self.source.url) or self.source.name

    @property
    def genre(self) -> Genre:
        kind = self.source.kind
        return Genre.ARTICLE if kind in _ARTICLE_KINDS else Genre.THREAD if "forum" in kind else Genre.OTHER

    @property
    def fold(self) -> int:
        """English is split by site. Any other language is left out as a whole."""
        return zlib.crc32((self.site if self.language == "en" else self.language).encode()) % FOLDS


def read(page: LabelledPage) -> ReadPage | None:
    tree = parse(page.markup)
    layout = page_layout(tree, "main")
    if not layout.blocks:
        return None
    if page.unwanted:
        shares, reachable = label_from_passages(layout, page.text.split("\n"), page.unwanted), 1.0
    else:
        blocks, wanted = [tokens(block.text) for block in layout.blocks], tokens(page.text)
        shares = label_blocks(blocks, wanted)
        best = [word for block, share in zip(blocks, shares, strict=True) if share > 0.5 for word in block]
        reachable = word_f1(best, wanted)
        if page.kind in ("news", "old news", "Chinese article"):
            shares = doubt_omissions(layout, shares)
    declared = read_declared(tree)
    language = (guess_language(page.text) or declared.language or "en").partition("-")[0]
    return ReadPage(page._replace(markup=b""), layout, declared, shares.astype(float), reachable, language)


def as_lessons(pages: Sequence[ReadPage]) -> list[Lesson]:
    """Clutter moves only among the pages of one fold, so that a fold that is left out stays unseen."""
    clutter: list[list[Clutter]] = [[] for _ in range(FOLDS)]
    threads: list[list[Clutter]] = [[] for _ in range(FOLDS)]
    for page in pages:
        if page.genre == Genre.THREAD:
            threads[page.fold] += _threads(page)
        elif page.genre == Genre.ARTICLE:
            clutter[page.fold] += clutter_of(page.layout, page.shares)
    random, lessons = Random(0), []
    for page in pages:
        count, share = _COPIES[page.genre]
        copies = (altered(page, clutter[page.fold], threads[page.fold], random) for _ in range(count))
        lessons.append(Lesson(page.site, _as_example(page), list(map(_as_example, copies)), share))
    return lessons


def altered(page: ReadPage, clutter: list[Clutter], threads: list[Clutter], random: Random) -> ReadPage:
    layout, declared, shares = page.layout, page.declared, page.shares
    if page.genre == Genre.ARTICLE and (shares > 0.5).any():
        if random.random() < 0.3:
            layout, shares = shortened(layout, shares, random)
        for _ in range(random.choice((0, 1, 1, 2, 3))):
            added = random.choice(threads if threads and random.random() < 0.25 else clutter)
            if random.random() < 0.2:
                added = flattened(added, random)
            layout, shares = with_clutter(layout, shares, added, random)
    if random.random() < 0.35:
        layout, shares = with_line_breaks(layout, shares, random)
    if random.random() < 0.75:
        layout, declared = in_old_markup(layout, declared, random)
    return page._replace(layout=layout, declared=declared, shares=shares)


def _threads(page: ReadPage) -> Iterator[Clutter]:
    for series in find_series(page.layout):
        if (
            series.is_dated
            and len((thread := thread_of(page.layout, series.records)).blocks) < _MAX_THREAD_BLOCKS
        ):
            yield thread


def _as_example(page: ReadPage) -> Example:
    """A block weighs about what a mistake on it would cost its page's F1."""
    layout, source = page.layout, page.source
    size = np.array([text_size(block.text) + _BLOCK_PADDING for block in layout.blocks])
    target = np.nan_to_num(page.shares)
    whole = size @ target + (_PASSAGES_PADDING if source.unwanted else _TEXT_PADDING)
    weight = np.minimum(_MAX_BLOCK_WEIGHT, size / whole) * ~np.isnan(page.shares)
    weight *= _MAX_PAGE_WEIGHT / max(_MAX_PAGE_WEIGHT, weight.sum()) * _KIND_WEIGHTS.get(source.kind, 1)
    if page.reachable_f1 < _MIN_REACHABLE_F1:
        weight *= _UNREACHABLE_WEIGHT
    features = describe(layout, page.declared, find_series(layout))
    return Example(features, target.astype(np.float32), weight.astype(np.float32), page.genre)
