"""What an empty step of a series looks like. Its twin shows that: the same step, absurdly far off."""

from collections import Counter, deque
from collections.abc import Iterable, Set
from itertools import islice
from typing import NamedTuple, Protocol

from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk import gaps, marks
from crawlerproject.features.junk.controls import Measure
from crawlerproject.features.junk.news import News
from crawlerproject.features.junk.novelty import Novelty
from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.series import Spot, Step, step_in
from crawlerproject.features.junk.volatility import Volatility

# A month's name or a weekday is a few traits. To see whether it is one, its twin is fetched.
_MOST_TRAITS_OF_A_NAME, _MOST_TWINS, _TWINS_IN_EVERY_WAY = 8, 60, 4
_KEPT_PAGES, _KEPT_STEPS, _MOST_CONTENT_TRAITS = 24, 400, 1000
_KEPT_PATTERNS = 5000
_LISTS_ITEMS = object()  # a trait


class Probe(Protocol):
    """Gives the page at a URL that no link named, or that brought the `earlier` page. None if it cannot."""

    async def __call__(self, url: str, earlier: Page | None = None) -> Page | None: ...


class Prober(NamedTuple):
    """What it takes to fetch and read other steps of a host's series."""

    fetch: Probe
    measure: Measure
    novelty: Novelty


class Look:
    """What the empty pages of one series have, and what only pages with content do."""

    def __init__(self) -> None:
        self.members: deque[Step] = deque(maxlen=_KEPT_STEPS)
        self._empty: set[object] = set()
        self._content: set[object] = set()
        self._early: list[set[object]] = []  # of its first pages, before an empty one was known
        self._twins = 0
        self._searches = _TWINS_IN_EVERY_WAY  # that are left
        self._doubts = Counter[str]()  # by their cause
        self._patterns: Recent[int, None] = Recent(_KEPT_PATTERNS)  # of items, and of labels
        self._signs: set[bool] = set()  # of the twins' positions, since negative ones may look different
        self._way = 0  # which of the ways to a far step has worked

    def keep_early(self, page: Page, neighbours: Set[str], prober: Prober) -> None:
        if len(self._early) < _KEPT_PAGES:
            self._early.append(gaps.traits_of(page, prober.novelty.volatility, neighbours))

    def has_early_content(self) -> bool:
        """By a link or a file, or by more words than a month's name accounts for."""
        owns = [traits - self._empty for traits in self._early if self._empty]
        return any(len(own) > _MOST_TRAITS_OF_A_NAME or any(map(gaps.is_link, own)) for own in owns)

    def covers(self, page: Page, prober: Prober) -> bool:
        """Whether another page has only what empty steps have, apart from its links."""
        return gaps.traits_of(page, prober.novelty.volatility, page.links.keys()) <= self._empty

    async def is_empty(
        self, page: Page, step: Step, news: News, prober: Prober, *, direction: int, unit: int
    ) -> bool:
        is_new_choice = self._is_first(hash(frozenset(news.items - news.links)))
        if is_known_list := bool(news.items and not news):
            # Each day's menu is another choice of dishes. An event that recurs is not, and has no end.
            if is_new_choice and _LISTS_ITEMS not in self._empty and self._is_due("items"):
                await self.fetch_twin(step, prober, direction=direction, unit=unit)
            if is_new_choice and _LISTS_ITEMS not in self._empty:
                return False
        traits = _traits_near(page, step, news, prober.novelty.volatility, is_known_list=is_known_list)
        own = traits - self._empty
        # The little that empty pages lack may be a quote or a counter's image that changes each time.
        cause = "marks" if _marks_among(own) == own else "text"
        if own and news.is_slight and self._is_due(cause) and await prober.measure(page):
            return await self.is_empty(page, step, news, prober, direction=direction, unit=unit)
        name = own if len(own) <= _MOST_TRAITS_OF_A_NAME else set()
        is_first = not self._empty or (step.spot.position < 0) not in self._signs
        is_untried = bool(name) and name.isdisjoint(self._content)
        if name and not is_untried and self._is_due("name"):
            # A way that was chosen by chance takes a month's name for content, and the series would not end.
            self._way, self._searches, is_first = 0, 1, True
        if own and (is_untried or is_first) and (self._twins < _MOST_TWINS or self._searches > 0):
            await self.fetch_twin(step, prober, direction=direction, unit=unit, name=name)
            if len(self._content) < _MOST_CONTENT_TRAITS:
                self._content |= traits - self._empty
        return not self._is_content(traits - self._empty, page)

    async def fetch_twin(
        self, step: Step, prober: Prober, *, direction: int, unit: int, name: Set[object] = frozenset()
    ) -> bool:
        """False if the series does not reach so far.

        A number may count days or months. The way that is right for it leads to a twin of the same `name`.
        """
        self._twins += 1
        self._searches -= 1
        self._signs.add(step.spot.position < 0)
        ways, has_twin = enumerate(step.far_away(direction, unit)), False
        for way, urls in islice(ways, 0 if step.spot.is_dated else self._way, None):
            if (traits := await _traits_far_off(step, urls, prober)) is None:
                continue
            if name <= traits or not has_twin:
                self._empty, self._way, has_twin = self._empty | traits, way, True
            if name <= traits or step.spot.is_dated or self._searches < 0:
                break
        return has_twin

    def _is_content(self, own: Set[object], page: Page) -> bool:
        """`own` are the traits of the page that no empty one has."""
        if (found := _marks_among(own)) != own:
            return True
        parts = marks.telling_parts(found)
        return self._is_first(marks.pattern_of_labels(page)) if parts == {marks.LABELS} else bool(parts)

    def _is_first(self, pattern: int) -> bool:
        is_first, self._patterns[pattern] = pattern not in self._patterns, None
        return is_first

    def _is_due(self, cause: str) -> bool:
        """At the 2nd, 4th, 8th doubt and so on, so that a series with real content costs few requests."""
        self._doubts[cause] += 1
        return self._doubts[cause] > 1 and self._doubts[cause].bit_count() == 1


def neighbours_of(page: Page, step: Step) -> dict[str, int]:
    """The page's links to other steps, with their positions."""
    steps = (
        step_in(step, url) for url in page.links if url != step.url and abs(len(url) - len(step.url)) < 60
    )
    return {other.url: other.spot.position for other in steps if other}


def _marks_among(traits: Set[object]) -> set[marks.Mark]:
    return {trait for trait in traits if isinstance(trait, marks.Mark)}


def _traits_near(
    page: Page, step: Step, news: News, volatility: Volatility, *, is_known_list: bool
) -> set[object]:
    """Those of a step that may have content. What a list says of its known items is none."""
    found = marks.marks_of(page, volatility.places, with_inlays=bool(news.inlays))
    if is_known_list:
        return {mark for mark in found if mark.part not in (marks.CODE, marks.LABELS)}
    # A link that is known, such as one to a random article, is no content of this page.
    ignored = page.links.keys() - news.links | neighbours_of(page, step).keys()
    return gaps.traits_of(page, volatility, ignored) | found


async def _traits_far_off(step: Step, urls: list[str], prober: Prober) -> set[object] | None:
    """None unless each of these is a step that links further on."""
    traits: set[object] = set()
    for url in urls:
        twin, far = await prober.fetch(url), step_in(step, url)
        neighbours = neighbours_of(twin, far) if twin and far else {}
        if not (twin and far and _leads_away(far.spot, step.spot, neighbours.values())):
            return None
        traits |= gaps.traits_of(twin, prober.novelty.volatility, neighbours.keys())
        traits |= marks.marks_of(twin, prober.novelty.volatility.places)
        traits.add(gaps.link_trait(url, prober.novelty.volatility))
        if prober.novelty.judge(twin).items:
            traits.add(_LISTS_ITEMS)
    return traits


def _leads_away(far: Spot, home: Spot, neighbours: Iterable[int]) -> bool:
    """A server may answer any number, and still link only as far as its last real page."""
    distance = abs(far.position - home.position)
    return any(abs(other - home.position) >= distance + (far.grain != "year") for other in neighbours)
