"""The links of barren pages. Each is a step along a series or another view, and goes to the rule for that."""

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.urls.traps import repeated_part
from crawlerproject.features.junk.address import Address, address_of
from crawlerproject.features.junk.barren import Barren
from crawlerproject.features.junk.endless import EndlessRule, own_step
from crawlerproject.features.junk.far_off import Prober
from crawlerproject.features.junk.match import Match
from crawlerproject.features.junk.memory import Memory
from crawlerproject.features.junk.news import News
from crawlerproject.features.junk.novelty import Novelty
from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.rules import LearnedRules
from crawlerproject.features.junk.series import Step, is_size, leaps_at_random, step_in
from crawlerproject.features.junk.side_calendars import SideCalendarRule
from crawlerproject.features.junk.views import ViewRule

_MOST_LINKS_OF_AN_ITEM = 4


class Breeding:
    """All URLs here are without their sessions. `source` is None unless the linking page was barren."""

    def __init__(self, state: CrawlState, rules: LearnedRules, memory: Memory) -> None:
        self.views = ViewRule(state, rules, memory)
        self.endless = EndlessRule(state, rules)
        self._side_calendars = SideCalendarRule(state, rules)
        self._rules = rules

    def screen(self, url: str, parent_url: str, source: Barren | None) -> Match | None:
        address, parent = address_of(url), address_of(parent_url)
        waiting = Match("") if self.views.is_filtered(address, parent) else None
        if source is None:
            return waiting
        step, _ = self._step_to(url, parent_url, source)
        moves_along = self._moves_along(parent_url, step, source)
        match = self._loop(url, parent, source) or self.endless.screen(
            url, step, None if moves_along else source.spot
        )
        # The links to other pages may hand its position on.
        at_the_side = self._side_calendars.screen(step) if step else None
        if proven := next((one for one in (match, at_the_side) if one and one.evidence), None):
            return proven
        if step and moves_along:
            return self.views.screen_step(step) or at_the_side or match
        return self.views.screen(address, parent, is_item=source.is_item) or match or waiting

    async def observe(
        self, page: Page, parent_url: str, source: Barren | None, news: News, prober: Prober
    ) -> Barren | None:
        """Count the page towards the rules. None if it has content."""
        address, is_barren, spot = address_of(page.url), not news, source and source.spot
        self.views.notice_filters(address, news.offspring)
        has_no_position = is_barren and _is_size_or_seed(page, parent_url, news, prober.novelty)
        step, is_off_axis = (None, False) if has_no_position else self._step_to(page.url, parent_url, source)
        step = None if has_no_position or is_off_axis else own_step(page, step, spot)
        if news.has_own_value and spot and self.endless.looks_empty(page, spot, prober):
            news.has_own_value, is_barren = False, True
        if step is not None and page.blocks and not page.is_data:
            entered_from = None if source else (step_in(step, parent_url) or step).spot.position
            is_barren = await self.endless.observe(page, step, news, prober, entered_from=entered_from)
            # An empty page of a list may be a gap. Only a number that changes nothing is at the side.
            is_own = not (step.spot.is_dated or prober.novelty.has_shown_without_query(page))
            is_new = is_own or (bool(news) and not is_barren)
            self._side_calendars.observe(step, is_new=is_new, is_endless=self.endless.is_endless(step.spot))
        if spot:
            self.endless.observe_detail(page.url, step, spot, is_new=not is_barren)
        has_few_links = len(news.offspring) <= _MOST_LINKS_OF_AN_ITEM
        is_chained = step is not None and has_few_links and all(step_in(step, url) for url in news.offspring)
        own = Barren(
            step and step.spot,
            has_no_position,
            has_few_links,
            is_off_axis=is_off_axis,
            is_chained=is_chained,
            has_relative_menu=is_barren and _has_relative_menu(address, news.offspring),
        )
        if source:
            along = step if self._moves_along(parent_url, step, source) else None
            self._count_children(page, parent_url, along, own, news.offspring, is_new=not is_barren)
        if source and not is_barren and news.has_new_words and news.blocks and not page.is_data:
            self.views.observe_way(address_of(parent_url), address)
        return own if is_barren else None

    def _moves_along(self, parent_url: str, step: Step | None, source: Barren) -> bool:
        """A chain that lists no known rows is no mix of filters, however many parameters it has."""
        is_chain = source.is_chained and not source.is_view
        return bool(is_chain and step and step_in(step, parent_url)) or self.endless.moves_along(
            parent_url, step
        )

    def _loop(self, url: str, parent: Address, source: Barren) -> Match | None:
        """Relative links make such URLs where every path leads to a page, and so do filters that add up."""
        address = address_of(url)
        is_mirrored = source.has_relative_menu and parent.is_above(address)
        name = address.repeated_parameter(parent)
        # Such a menu, or such a link, is the same in every folder. So one audit speaks for all.
        rule = f"repeats {'/*/' if is_mirrored else f'?{name}=' if name else parent.family}"
        is_loop = is_mirrored or name or repeated_part(split_url(url))
        if not is_loop or self._rules.refutations(parent.host, rule):
            return None
        return Match(
            rule, "a part of the URL repeats, and the page before it had nothing new", may_descend=True
        )

    def _step_to(self, url: str, parent_url: str, source: Barren | None) -> tuple[Step | None, bool]:
        """The link as a step, and whether it is off the axis. On a map, each row would be another series."""
        step = None if source and source.has_no_position else self.endless.step_of(parent_url, url)
        if step is None or source is None or step.spot.is_dated or self.endless.is_known(step):
            return step, False
        turns = source.spot and not source.spot.is_dated and source.spot.view != step.spot.view
        return (None, True) if turns or source.is_off_axis else (step, False)

    def _count_children(
        self, page: Page, parent_url: str, step: Step | None, own: Barren, links: list[str], *, is_new: bool
    ) -> None:
        """A step's children are further steps, and a view's are the other unknown links."""
        steps = sum(self.endless.moves_along(page.url, self._step_to(url, page.url, own)[0]) for url in links)
        if step:
            self.views.observe_step(step, is_new=is_new, children=steps)
        else:
            children = max(len(links) - steps, 2 * own.has_no_position)  # it is no list with a gap
            self.views.observe(address_of(page.url), address_of(parent_url), is_new=is_new, children=children)


def _has_relative_menu(page: Address, links: list[str]) -> bool:
    """As /a/b/ has with links to /a/b/a/, /a/b/b/ and /a/b/c/. Yes and no, or numbers, repeat anyway."""
    if len(page.segments) < 2 or page.segments[-1].isdigit():
        return False
    below = {one.segments[-1] for one in map(address_of, links) if one.segments[:-1] == page.segments}
    return len(below) > 2 and below.issuperset(page.segments[-2:])


def _is_size_or_seed(page: Page, parent_url: str, news: News, novelty: Novelty) -> bool:
    """Whether the number that a barren page's links change is no position in a series."""
    if address_of(page.url).pairs and is_size(page.url, _alike(page)):
        return True
    return leaps_at_random(parent_url, page.url, news.offspring) and novelty.is_view(page)


def _alike(page: Page) -> list[str]:
    """A quick choice of the links that may differ from the page's own URL in just one value."""
    start = page.url.partition("=")[0]
    return [url for url in page.links if url.startswith(start) and abs(len(url) - len(page.url)) <= 2]
