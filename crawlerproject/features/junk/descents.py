"""An audit that goes on below its samples, to see what a rule has cut off there.

A page that only offers choices is no view of known rows. Content may lie further down, as in a finder that
shows nothing until five things are chosen. And if the choices come to an end, they are cheap to fetch.
"""

import math
import statistics
from collections.abc import Sequence

from crawlerproject.core.policy.shared_notes import Record
from crawlerproject.features.junk.address import address_of
from crawlerproject.features.junk.evidence import PATIENCE

_DEEPEST = 10
# At each depth, this many pages each lead on to this many of their links. One alone might be a dead end.
_PAGES_OF_A_LEVEL, _LINKS_OF_A_PAGE = 3, 2
_MOST_PAGES_BELOW_A_SAMPLE = 2000
_WALKS, _LONGEST_WALK = 3, 5


def count_page(descent: Record, depth: int, links: Sequence[str], *, is_view: bool) -> Sequence[str]:
    """For a barren page of an audit, with its unknown links in random order. Returns those to fetch."""
    if depth == 0:
        descent["lead"] = descent.get("lead", 0) + (-1 if is_view else 1)
    # A list with filters links to views of many kinds. With one kind, it may be a level of a tree.
    if not links or (is_view and len({address_of(url).view for url in links}) > 1):
        return ()
    widths = descent.setdefault("widths", {}).setdefault(str(depth), [])
    if len(widths) >= (1 if is_view else _PAGES_OF_A_LEVEL):
        return ()
    widths.append(len(links))
    return links[:_LINKS_OF_A_PAGE] if depth < _DEEPEST else ()


def walk_on(descent: Record, depth: int, url: str, links: Sequence[str], refutations: int) -> Sequence[str]:
    """For a view that `count_page` does not descend from: a link that adds a filter, for a few of them.

    A rule skips only the first mixes beyond those that were fetched, and content may begin further down.
    """
    walks, terms = descent.setdefault("walks", {}), len(address_of(url).terms())
    if depth >= _LONGEST_WALK or walks.get(str(depth), 0) >= _WALKS * PATIENCE**refutations:
        return ()
    narrower = [link for link in links if len(address_of(link).terms()) > terms][:1]
    walks[str(depth)] = walks.get(str(depth), 0) + len(narrower)
    return narrower


def is_finite(descent: Record) -> bool:
    """Whether most samples were no views, and all the ways down from them soon ended."""
    widths = descent.get("widths", {})
    size = math.prod(map(statistics.fmean, widths.values()))
    return descent.get("lead", 0) > 0 and str(_DEEPEST) not in widths and size <= _MOST_PAGES_BELOW_A_SAMPLE
