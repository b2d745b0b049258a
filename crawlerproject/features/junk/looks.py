"""What an empty step of a series looks like. Its twin shows that: the same step, absurdly far off."""

from collections import Counter, deque
from collections.abc import Set
from itertools import islice

from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk import far_off, gaps, marks
from crawlerproject.features.junk.far_off import Prober, Twin, neighbours_of
from crawlerproject.features.junk.figures import Figures
from crawlerproject.features.junk.news import News
from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.series import Step

# A month's name or a weekday is a few traits. To see whether it is one, its twin is fetched.
_MOST_TRAITS_OF_A_NAME, _MOST_TWINS, _TWINS_IN_EVERY_WAY = 8, 60, 4
_KEPT_PAGES, _KEPT_STEPS, _KEPT_PATTERNS, _MOST_CONTENT_TRAITS = 24, 400, 5000, 10_000
# Steps with only known content, before the first walk far off. After one in vain, so many times as many.
_REPEATS_BEFORE_A_WALK, _PATIENCE = 8, 16
# Traits that no word stands for.
_LISTS_ITEMS, _HAS_OTHER_FIGURES = object(), object()


class Look:
    """What the empty pages of one series have, and what only pages with content do."""

    def __init__(self) -> None:
        self.members: deque[Step] = deque(maxlen=_KEPT_STEPS)
        self._empty: set[object] = set()
        self._content: set[object] = set()
        self._recurring: set[object] = set()  # what a walk far off has met, if that was content too
        self._figures = Figures()
        self._early: list[set[object]] = []  # of its first pages, before an empty one was known
        self._patterns: Recent[int, None] = Recent(_KEPT_PATTERNS)  # of items, and of labels
        self._doubts = Counter[str]()  # by their cause
        self._next_walk = _REPEATS_BEFORE_A_WALK
        self._twins = 0
        self._searches = _TWINS_IN_EVERY_WAY  # that are left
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
        # Each day's menu is another choice of known dishes. An event that recurs is not.
        is_new_choice = self._is_first(hash(frozenset(news.items - news.links))) and news.is_known_list
        if is_new_choice and _LISTS_ITEMS not in self._empty and self._is_due("items"):
            await self.fetch_twin(step, prober, direction=direction, unit=unit)
        if is_new_choice and _LISTS_ITEMS not in self._empty:
            return False
        traits = _traits_near(page, step, news, prober) | await far_off.traits_of_own_files(page, prober)
        own = self._own(traits, page, news, prober, direction)
        # The little that empty pages lack may be a quote or a counter's image that changes each time.
        cause = "marks" if _marks_among(own) == own else "text"
        if own and news.is_slight and self._is_due(cause) and await prober.measure(page):
            return await self.is_empty(page, step, news, prober, direction=direction, unit=unit)
        if own and (name := self._name_to_look_for(own, step, direction)) is not None:
            await self.fetch_twin(step, prober, direction=direction, unit=unit, name=name)
            own = self._own(traits, page, news, prober, direction)
        if len(self._content) < _MOST_CONTENT_TRAITS:
            self._content |= own
        if not news.has_new_words and own - self._recurring:
            await self._count_repeat(step, prober, direction=direction, unit=unit)
        return not self._is_content(own if news.has_new_words else own - self._recurring, page)

    async def fetch_twin(
        self, step: Step, prober: Prober, *, direction: int, unit: int, name: Set[object] = frozenset()
    ) -> Twin | None:
        """None if the series does not reach so far.

        A number may count days or months. The way that is right for it leads to a twin of the same `name`.
        """
        self._twins, self._searches = self._twins + 1, self._searches - 1
        self._signs.add(step.spot.position < 0)
        ways, found = enumerate(step.far_away(direction, unit)), None
        for way, urls in islice(ways, 0 if step.spot.is_dated else self._way, None):
            if not (twins := await far_off.twins_at(urls, step, prober)):
                continue
            traits: set[object] = set()
            for twin in twins:
                traits |= await _traits_far_off(twin, prober)
                self._figures.learn(
                    twin.page, 1 if twin.step.spot > step.spot else -1, prober.novelty.volatility
                )
            if name <= traits or not found:
                self._empty, self._way, found = self._empty | traits, way, twins[-1]
            if name <= traits or step.spot.is_dated or self._searches < 0:
                break
        return found

    def _own(
        self, traits: Set[object], page: Page, news: News, prober: Prober, direction: int
    ) -> set[object]:
        """The traits of a page that no empty one has."""
        has_figures = not news.is_known_list and self._figures.differ_in(
            page, direction, prober.novelty.volatility
        )
        return {*traits - self._empty, *[_HAS_OTHER_FIGURES] * has_figures}

    def _name_to_look_for(self, own: Set[object], step: Step, direction: int) -> Set[object] | None:
        """What the page's twin may turn out to have too. None if it needs no twin."""
        is_short = len(own) <= _MOST_TRAITS_OF_A_NAME
        is_untried = is_short and own.isdisjoint(self._content)
        is_first = (step.spot.position < 0) not in self._signs or not self._empty
        is_first |= _HAS_OTHER_FIGURES in own and not self._figures.are_settled(direction)
        if is_short and not is_untried and self._is_due("name"):
            # A way that was chosen by chance takes a month's name for content, and the series would not end.
            self._way, self._searches = 0, 1
        elif not (is_untried or is_first) or self._twins >= _MOST_TWINS:
            return None
        return own - {_HAS_OTHER_FIGURES} if is_short else frozenset()

    async def _count_repeat(self, step: Step, prober: Prober, *, direction: int, unit: int) -> None:
        """For a step whose content is known. It may be a reading that was there before, or a weekly event."""
        self._doubts["repeats"] += 1
        if (repeats := self._doubts["repeats"]) < self._next_walk:
            return
        self._next_walk, content = _PATIENCE * repeats, self._content - self._empty - self._recurring
        twin = await self.fetch_twin(step, prober, direction=direction, unit=unit)
        if twin and not content.isdisjoint(found := await far_off.walk_on(twin, content, prober)):
            self._recurring, self._next_walk = self._recurring | found, repeats + _REPEATS_BEFORE_A_WALK

    def _is_content(self, own: Set[object], page: Page) -> bool:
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


def _marks_among(traits: Set[object]) -> set[marks.Mark]:
    return {trait for trait in traits if isinstance(trait, marks.Mark)}


def _traits_near(page: Page, step: Step, news: News, prober: Prober) -> set[object]:
    """Those of a step that may have content. What a list says of its known items is none."""
    volatility = prober.novelty.volatility
    found = marks.marks_of(page, volatility.places, with_inlays=bool(news.inlays))
    if news.is_known_list:
        return {mark for mark in found if mark.part not in (marks.CODE, marks.LABELS)}
    # A link that is known, such as one to a random article, is no content of this page.
    ignored = page.links.keys() - news.links | neighbours_of(page, step).keys()
    return gaps.traits_of(page, volatility, ignored) | found


async def _traits_far_off(twin: Twin, prober: Prober) -> set[object]:
    page, novelty = twin.page, prober.novelty
    return {
        *twin.traits(prober),
        *marks.marks_of(page, novelty.volatility.places),
        *await far_off.traits_of_own_files(page, prober),
        gaps.link_trait(twin.step.url, novelty.volatility),
        *[_LISTS_ITEMS] * bool(novelty.judge(page).items),
    }
