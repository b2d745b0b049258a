"""Where a series has content, how far past that it is walked, and where it is probed beyond."""

import random
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import pairwise

from crawlerproject.features.junk.address import address_of, family_of, has_id, words_of
from crawlerproject.features.junk.page import Page, is_tracker, own_embeds
from crawlerproject.features.junk.series import Spot
from crawlerproject.features.junk.volatility import Volatility

# The first and last position of a stretch that is fetched whole.
Island = list[int]

# How far the crawl walks on after the last content, in days.
_WALKED_DAYS = {"day": 92, "month": 3 * 366, "year": 4 * 366}
_WALKED_STEPS = 25
_SHORTEST_SEASON, _WEEK, _YEAR = 3, 7, 365  # days
# A series that has an end costs little, so it is walked this much further.
WALKED_STEPS_IF_FINITE = 1000
# Where only the year can be read, this many pages are a year of days in both directions.
WALKED_PAGES_BY_YEAR = 750
_FARTHEST_DAYS, _FARTHEST_STEPS = 30 * 366, 2000
# Each probe lies this share of its distance beyond the one before. Content that is wider is always found.
_STRIDE = 1 / 6
_LONGEST_FILLED_GAP = 4000  # steps
# Such a block counts as a whole, even if each word is on an empty page too. So does one with no number.
_LEAST_PROSE_WORDS = 25
_MOST_ISLANDS = 50
# Such as ticks and chessmen. Punctuation comes and goes with the numbers that it parts.
_SIGN = re.compile(r"[^\w\s.,:()'’-]")


def unit_of(spot: Spot, neighbours: Sequence[int]) -> int:
    """The length of one step, from the positions that its page links to."""
    if spot.grain in ("month", "year"):
        return 31
    return min((abs(other - spot.position) for other in neighbours if other != spot.position), default=1)


def walked_distance(spot: Spot, unit: int) -> int:
    return max(_WALKED_DAYS.get(spot.grain, 0), _WALKED_STEPS * unit)


def seasonal_positions(spot: Spot, unit: int, shore: int, direction: int, *, has_content: bool) -> list[int]:
    """Further probes for a calendar of days or weeks, whose content may come only once a year.

    A festival comes again on the same date or weekday. A calendar that shows nothing may be out of season.
    """
    if spot.grain != "day" or unit > _WEEK:
        return []
    if has_content:
        distances = [years * days for years in (1, 2) for days in (52 * _WEEK, _YEAR) if days % unit == 0]
    else:
        year = range(0, _YEAR + 1, _SHORTEST_SEASON if unit == 1 else unit) if direction < 0 else ()
        distances = [days for days in year if days > walked_distance(spot, unit)]
    return [shore + direction * days for days in distances]


def with_content(islands: Sequence[Island], position: int, reach: int) -> list[Island]:
    """Add a position, and join the islands that lie within `reach` of it."""
    near = [one for one in islands if one[0] - reach <= position <= one[1] + reach]
    joined = [min([position, *(one[0] for one in near)]), max([position, *(one[1] for one in near)])]
    result = sorted([*(one for one in islands if one not in near), joined])
    if len(result) > _MOST_ISLANDS:
        first, second = min(pairwise(result), key=lambda pair: pair[1][0] - pair[0][1])
        return with_content(result, first[1], second[0] - first[1])
    return result


def filled_gap(unit: int) -> int:
    """Nothing is cut between two pages with content that lie closer together than this."""
    return _LONGEST_FILLED_GAP * unit


def nearest_shore(islands: Sequence[Island], position: int) -> tuple[int, int]:
    """The nearest position on an island, and the direction from there: 1, -1, or 0 on the island itself."""
    shore = min(
        (min(max(position, first), last) for first, last in islands), key=lambda at: abs(at - position)
    )
    return shore, (position > shore) - (position < shore)


def probe_positions(spot: Spot, unit: int, shore: int, direction: int, dice: random.Random) -> Iterator[int]:
    """Positions past the walk, ever further apart. Each is drawn by chance, so together they are a sample."""
    distance = walked_distance(spot, unit) // unit
    farthest = _FARTHEST_DAYS // unit if spot.is_dated else _FARTHEST_STEPS
    offset = dice.random()
    while distance < farthest:
        stride = max(int(distance * _STRIDE), 2)
        yield shore + direction * round(
            (distance + 1 + int(offset * stride)) * (30.437 if unit == 31 else unit)
        )
        distance += stride


def traits_of(page: Page, volatility: Volatility, ignored: Set[str]) -> set[object]:
    """What a page has, apart from the values of its numbers, which a page far off has too.

    So "Showing 561 to 570" tells nothing, while "12.5 °C" does unless empty pages have a temperature too.
    The `ignored` links are left out, with their texts, and so are the files that follow from its URL.
    """
    traits: set[object] = set()
    labels = {page.links[url] for url in ignored} | {text for url, text in page.other_texts if url in ignored}
    for at in (at for at, block in enumerate(page.blocks) if block not in labels):
        steady = volatility.steady(page, at)
        words = ["#" if word[0].isdigit() and word != "0" else word for word in words_of(steady)]
        traits.update(_SIGN.findall(steady))
        traits.update(words, (pair for pair in pairwise(words) if pair.count("#") == 1))
        if (words and "#" not in words) or len(words) - words.count("#") >= _LEAST_PROSE_WORDS:
            traits.add(" ".join(words))
        if set(words) == {"#"}:
            traits.add(min(len(words), 4))
    for url in {url for url in page.embeds if not is_tracker(url, page)}.difference(own_embeds(page)):
        traits.add(frozenset(place for place in address_of(url).places if place[0] not in volatility.places))
    return traits | {link_trait(url, volatility) for url in page.links.keys() - ignored}


def link_trait(url: str, volatility: Volatility) -> object:
    """The kind of a link, with or without a session in its path."""
    address = address_of(url)
    kept = [
        one for at, one in enumerate(address.segments) if not (f"/{at}" in volatility.places and has_id(one))
    ]
    address = replace(address, segments=tuple(kept))
    return frozenset((address.host, family_of(kept, is_folder=False), address.view))


def is_link(trait: object) -> bool:
    """Whether it stands for a kind of link or an embedded file."""
    return isinstance(trait, frozenset)
