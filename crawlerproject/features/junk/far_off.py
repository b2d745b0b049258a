"""Fetch steps of a series that lie so far off that nothing real can be there."""

import math
from collections.abc import Iterable, Set
from typing import NamedTuple, Protocol

from crawlerproject.features.junk import gaps
from crawlerproject.features.junk.address import address_of
from crawlerproject.features.junk.controls import Measure
from crawlerproject.features.junk.novelty import Novelty
from crawlerproject.features.junk.page import Page, own_embeds
from crawlerproject.features.junk.series import Spot, Step, step_in

# A walk lasts a month past its last find, and so meets whatever comes each week or month.
_STEPS_IN_VAIN, _LONGEST_WALK = 32, 400
_MOST_WEIGHED_FILES, _STEP_OF_SIZES = 2, 1.3


class Probe(Protocol):
    """Gives the page at a URL that no link named, or that brought the `earlier` page. None if it cannot."""

    async def __call__(self, url: str, earlier: Page | None = None) -> Page | None: ...


class Prober(NamedTuple):
    """What it takes to fetch and read other steps of a host's series."""

    fetch: Probe
    measure: Measure
    novelty: Novelty


class Twin(NamedTuple):
    """A step far off, with its links to other steps."""

    page: Page
    step: Step
    neighbours: dict[str, int]

    def traits(self, prober: Prober) -> set[object]:
        return gaps.traits_of(self.page, prober.novelty.volatility, self.neighbours.keys())


def neighbours_of(page: Page, step: Step) -> dict[str, int]:
    """The page's links to other steps, with their positions."""
    steps = (
        step_in(step, url) for url in page.links if url != step.url and abs(len(url) - len(step.url)) < 60
    )
    return {other.url: other.spot.position for other in steps if other}


async def twins_at(urls: list[str], step: Step, prober: Prober) -> list[Twin]:
    """None of them, unless each is a step that links further on."""
    twins = []
    for url in urls:
        twin = await _twin_at(url, step, prober)
        if not (twin and _leads_away(twin.step.spot, step.spot, twin.neighbours.values())):
            return []
        twins.append(twin)
    return twins


async def walk_on(start: Twin, content: Set[object], prober: Prober) -> set[object]:
    """The traits of the steps after a twin, for as long as they have `content` that near steps had."""
    found: set[object] = set()
    twin: Twin | None = start
    walked, in_vain = {start.step.url}, 0
    while twin and in_vain < _STEPS_IN_VAIN and len(walked) <= _LONGEST_WALK:
        fresh = twin.traits(prober) - found
        found |= fresh
        in_vain = in_vain + (not fresh) if fresh.isdisjoint(content) else 0
        onward = [
            (abs(at - twin.step.spot.position), url)
            for url, at in twin.neighbours.items()
            if url not in walked
        ]
        if not onward:
            break
        walked.add(url := min(onward)[1])
        twin = await _twin_at(url, start.step, prober)
    return found


async def traits_of_own_files(page: Page, prober: Prober) -> set[object]:
    """Each day may embed a picture named after it. Its size tells a photo from an error or a title card."""
    traits: set[object] = set()
    for url in own_embeds(page)[:_MOST_WEIGHED_FILES]:
        if (file := await prober.fetch(url)) is None:
            traits.add(url)
        else:
            traits.add((address_of(url).view, round(math.log(file.size + 1, _STEP_OF_SIZES))))
    return traits


async def _twin_at(url: str, step: Step, prober: Prober) -> Twin | None:
    page, far = await prober.fetch(url), step_in(step, url)
    return Twin(page, far, neighbours_of(page, far)) if page and far else None


def _leads_away(far: Spot, home: Spot, neighbours: Iterable[int]) -> bool:
    """A server may answer any number, and still link only as far as its last real page."""
    distance = abs(far.position - home.position)
    return any(abs(other - home.position) >= distance + (far.grain != "year") for other in neighbours)
