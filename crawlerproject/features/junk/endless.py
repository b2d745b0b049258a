"""Calendars and numbered lists that always link to one more, with nothing on it.

A series is cut only if a page absurdly far off still links on. That page also shows what "empty" looks like.
"""

import random
from datetime import date
from itertools import chain
from urllib.parse import unquote

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.policy.shared_notes import Record, SharedNotes
from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk import evidence, gaps, stamps
from crawlerproject.features.junk.address import address_of
from crawlerproject.features.junk.far_off import Prober, neighbours_of
from crawlerproject.features.junk.looks import Look
from crawlerproject.features.junk.match import Match
from crawlerproject.features.junk.news import News
from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.rules import LearnedRules
from crawlerproject.features.junk.series import Spot, Step, dates_of, numbered_step, numbers_of, step_in

# Pages with no new word, after which the crawl looks whether the series has an end.
_QUIET_PAGES = 12
_LEAST_EMPTY_PAGES, _GUESS_AFTER = 20, 3
# Links of empty steps, such as the days of a month, that must be empty in a row. Many more are needed while
# no step has been seen to show what its links hold.
_EMPTY_DETAILS, _EMPTY_HIDDEN_DETAILS = 40, 400
_MOST_FORMS = 100
_NEAR_END = 300  # steps
_SHORTEST_MONTH, _MOST_MONTHS, _NEAR_DAYS = 28, 200, 92


class EndlessRule:
    """A series' record has its `islands` of content, `is_endless`, and the `cuts` at its shores."""

    def __init__(self, state: CrawlState, rules: LearnedRules) -> None:
        self._series = SharedNotes(state, "series:")
        self._rules = rules
        self._looks: Recent[str, Look] = Recent(200)
        self._probing: set[str] = set()  # views

    def step_of(self, source: str, url: str) -> Step | None:
        """A year may be an id, and a date may have pages, so one changed number comes first."""
        dates = dates_of(url)
        moved = (one for one in dates if (before := step_in(one, source)) and before.spot != one.spot)
        dated = next(chain(moved, filter(self.is_known, dates), dates), None)
        if dated is not None and self.is_known(dated):
            return dated
        numbered = numbered_step(source, url)
        if dated is None or numbered is None:
            # A month's page links to the days, which are a series of their own.
            return dated or numbered or next(filter(self.is_known, numbers_of(url)), None)
        start, end = numbered.fields["n"]
        is_in_date = any(start <= first < end for first, _ in dated.fields.values())
        return dated if is_in_date and dated.spot.grain != "year" else numbered

    def is_known(self, step: Step) -> bool:
        return step.spot.view in self._looks or bool(self._series.get(step.spot.view))

    def may_be_endless(self, spot: Spot | None) -> bool:
        """It then matters just where its content ends."""
        record = self._series.get(spot.view) if spot else {}
        return bool(record and record.get("is_endless", True))

    def is_endless(self, spot: Spot | None) -> bool:
        return spot is not None and bool(self._series.get(spot.view).get("is_endless"))

    def moves_along(self, source: str, step: Step | None) -> bool:
        """Whether a link only moves along a series, with one filter at most. Gaps are then looked across.

        So does one to the same day in another room's calendar, since it may be the first link to that day.
        """
        if step is None:
            return False
        if step_in(step, source) is None:
            is_same_day = any(one.spot[1:] == step.spot[1:] for one in dates_of(source))
            return (
                is_same_day and step.spot.grain != "year" and self.is_known(step) and _filters_in(step) <= 1
            )
        filters = set(address_of(source).pairs) & set(address_of(step.url).pairs)
        count = sum(not (step.spot.is_dated and value.isdigit()) for _, value in filters)
        return count <= 1 + (step.spot.grain == "year")

    def screen(self, url: str, step: Step | None, source: Spot | None) -> Match | None:
        """For a link of an empty page, which stands at `source` if it is in a series."""
        record = self._series.get(step.spot.view) if step else {}
        if step and _month_of(step.spot) in record.get("empty_months", ()) and _is_remote(record, step.spot):
            return Match(_rule(step.spot), "it has no end, and has shown these months empty under other days")
        if step and record.get("cuts"):
            found = _is_past_the_walk(record, step.spot) and record["cuts"].get(
                self._shore_name(record, step.spot)
            )
            if found:
                return Match(_rule(step.spot), found)
        if source is None or not _is_detail(step, source):
            return None
        record = self._series.get(source.view)
        run = record.get("details", {}).get("run", 0)
        if _cuts_details(record) and _has_tried_form(record, url):
            return Match(_rule(source), f"it has no end; {run:,} links of its empty pages had nothing either")
        return Match(_rule(source)) if run >= _GUESS_AFTER else None

    def looks_empty(self, page: Page, source: Spot, prober: Prober) -> bool:
        """Whether a link of an empty page has only what such pages have, as another view of it does."""
        look = self._looks.get(source.view)
        return look is not None and look.covers(page, prober)

    def observe_detail(self, url: str, step: Step | None, source: Spot, *, is_new: bool) -> None:
        """For a link of an empty page. A month that looks empty has content if one of its days has."""
        if not _is_detail(step, source) or not self._series.get(source.view):
            return
        with self._series.editing(source.view) as record:
            was_cut = _cuts_details(record)
            (evidence.count_find if is_new else evidence.count_barren)(record.setdefault("details", {}))
            forms = record.setdefault("empty_forms", {})
            if len(forms) < _MOST_FORMS:
                forms[_form_of(url)] = 0 if is_new else forms.get(_form_of(url), 0) + 1
        if is_new:
            self._add_content(source, source.position)
        if is_new and was_cut:
            self._rules.withdraw(split_url(source.view).host, _rule(source))

    async def observe(
        self, page: Page, step: Step, news: News, prober: Prober, *, entered_from: int | None
    ) -> bool:
        """Returns whether the page is empty. A page with content vouches for `entered_from`."""
        spot, neighbours = step.spot, neighbours_of(page, step)
        record = self._series.get(spot.view)
        if not record and not _leads_on(step, neighbours):
            return not news
        look = self._looks.setdefault(spot.view, Look())
        if news and "is_endless" not in record:
            look.keep_early(page, neighbours.keys(), prober)
        if not record and not stamps.is_quiet(news):
            return False
        look.members.append(step)
        if "is_endless" not in record:
            unit = record.get("unit") or gaps.unit_of(spot, list(neighbours.values()))
            await self._count_quiet(step, unit, news, prober, entered_from)
            return not news
        if record["is_endless"]:
            is_empty = await self._is_empty(page, step, news, prober)
        else:
            # What has an end is cheap, so a page's own number is enough.
            is_empty = not news and not (news.has_own_block and _is_only_number(step))
        with self._series.editing(spot.view) as record:
            if entered_from is not None:
                record["islands"] = gaps.with_content(record["islands"], entered_from, record["unit"])
            record["empty"] = record.get("empty", 0) + is_empty
            record["shows_content"] = record.get("shows_content") or not is_empty or look.has_early_content()
        if (
            record["is_endless"]
            and spot.grain == "day"
            and step.is_one_value
            and record["unit"] >= _SHORTEST_MONTH
        ):
            self._count_month(spot, is_empty=is_empty)
        if not is_empty:
            self._add_content(spot, spot.position)
        elif _is_past_the_walk(record, spot) and self._shore_name(record, spot) not in record.get("cuts", ()):
            await self._look_across(step, prober)
        return is_empty

    def _shore_name(self, record: Record, spot: Spot) -> str:
        """A refresh looks across again, since the series may have gained content out there."""
        return f"{self._rules.generation} {gaps.nearest_shore(record['islands'], spot.position)}"

    def _count_month(self, spot: Spot, *, is_empty: bool) -> None:
        """A month on from 31 January may be 3 March, so one month can come to have several URLs."""
        with self._series.editing(spot.view) as record:
            months = record.pop("empty_months", [])
            is_refuted = not is_empty and _month_of(spot) in months
            record["day_matters"] = record.get("day_matters") or is_refuted
            if not record["day_matters"]:
                record["empty_months"] = [*months[-_MOST_MONTHS:], *[_month_of(spot)] * is_empty]
        if is_refuted:
            self._rules.withdraw(split_url(spot.view).host, _rule(spot))

    async def _count_quiet(
        self, step: Step, unit: int, news: News, prober: Prober, entered_from: int | None
    ) -> None:
        """Until the series is known to be endless or not, anything new in it counts as content."""
        view = step.spot.view
        with self._series.editing(view) as record:
            found = [step.spot.position] if news or not record else []
            for position in found if entered_from is None else [*found, entered_from]:
                islands = record.get("islands", [])
                record["islands"] = gaps.with_content(islands, position, gaps.filled_gap(unit))
            record["unit"], record["quiet"] = unit, record.get("quiet", 0) + stamps.is_quiet(news)
        if record["quiet"] >= _QUIET_PAGES and view not in self._probing:
            self._probing.add(view)
            try:
                twin = await self._looks[view].fetch_twin(step, prober, direction=1, unit=unit)
            finally:
                self._probing.discard(view)
            with self._series.editing(view) as record:
                record["is_endless"] = twin is not None

    async def _is_empty(self, page: Page, step: Step, news: News, prober: Prober) -> bool:
        look, record = self._looks.setdefault(step.spot.view, Look()), self._series.get(step.spot.view)
        _, direction = gaps.nearest_shore(record["islands"], step.spot.position)
        return await look.is_empty(page, step, news, prober, direction=direction or 1, unit=record["unit"])

    def _add_content(self, spot: Spot, position: int) -> None:
        with self._series.editing(spot.view) as record:
            before = record["islands"]
            record["islands"] = gaps.with_content(before, position, gaps.filled_gap(record["unit"]))
            has_grown = record["islands"] != before
            had_cuts = has_grown and bool(record.pop("cuts", None))
            if has_grown:
                record["empty"] = 0
        if had_cuts:
            self._rules.withdraw(split_url(spot.view).host, _rule(spot))

    async def _look_across(self, step: Step, prober: Prober) -> None:
        """Probe the rest of the series. Content there keeps it going; otherwise it is cut at this shore."""
        view = step.spot.view
        if view in self._probing:
            return
        self._probing.add(view)
        try:
            record = self._series.newest(view)
            name, found = self._shore_name(record, step.spot), f"{record['empty']:,} in a row had nothing new"
            if record["is_endless"]:
                if (probes := await self._probe_beyond(step, record, prober)) is None:
                    return
                found = f"it has no end; {record['empty']:,} in a row and {probes:,} beyond them were empty"
            with self._series.editing(view) as record:
                record.setdefault("cuts", {})[name] = found
        finally:
            self._probing.discard(view)

    async def _probe_beyond(self, step: Step, record: Record, prober: Prober) -> int | None:
        """How many probes found nothing. None if the series is to be walked on."""
        spot, unit, islands = step.spot, record["unit"], record["islands"]
        shore, direction = gaps.nearest_shore(islands, spot.position)
        dice, probes, missing = random.Random(f"{spot.view}{shore}"), 0, 0
        has_content = bool(record.get("shows_content"))
        yearly = gaps.seasonal_positions(spot, unit, shore, direction, has_content=has_content)
        positions = {*yearly, *gaps.probe_positions(spot, unit, shore, direction, dice)}
        for position in sorted(positions, key=lambda one: abs(one - shore)):
            if gaps.nearest_shore(islands, position)[1] == 0:
                break
            pattern = dice.choice(self._looks[spot.view].members) if spot.grain == "year" else step
            url = pattern.at(position, unit)
            there = step_in(step, url) if url and (position >= 0 or spot.position < 0) else None
            if url and not there and spot.is_dated:
                continue  # such as 31 April, which says nothing of where the calendar ends
            page = await prober.fetch(there.url) if there else None
            page = None if page and _is_missing(page, step, prober) else page
            if there and page and not await self._is_empty(page, there, prober.novelty.judge(page), prober):
                self._add_content(spot, there.spot.position)
                return None
            probes, missing = probes + bool(page), 0 if page else missing + 1
            if missing == 3:
                if abs(position - shore) > _NEAR_END * unit:
                    break
                self._add_content(spot, position)  # it ends soon, and what is finite is cheap
                return None
        return probes


def own_step(page: Page, step: Step | None, source: Spot | None) -> Step | None:
    """A page may be a day of a calendar although a room's number or an empty month has led to it."""
    if step is None:
        return next((one for one in numbers_of(page.url) if source and neighbours_of(page, one)), None)
    dates = () if step.spot.is_dated else dates_of(page.url)
    return next((one for one in dates if one.spot.grain != "year" and neighbours_of(page, one)), step)


def _is_missing(probed: Page, series: Step, prober: Prober) -> bool:
    """A step that cannot exist, such as 29 February in most years, may redirect home or to a known page."""
    if probed.is_missing or step_in(series, probed.url):
        return probed.is_missing
    return not (address_of(probed.url).places and prober.novelty.judge(probed))


def _month_of(spot: Spot) -> str | None:
    return f"{date.fromordinal(spot.position):%Y-%m}" if spot.grain == "day" else None


def _filters_in(step: Step) -> int:
    """The parameters that hold no part of its position."""
    return sum("#" not in pair for pair in step.spot.view.partition("?")[2].split("&") if pair)


def _is_only_number(step: Step) -> bool:
    """Dates may end only far off, and with two numbers, as in a price range, there is no end of series."""
    return not step.spot.is_dated and len(list(numbers_of(step.url))) <= 1


def _leads_on(step: Step, neighbours: dict[str, int]) -> bool:
    """Where only a year can be read, more than a number must change, or the year may be any number."""
    return any(step.spot.grain != "year" or not numbered_step(step.url, url) for url in neighbours)


def _is_detail(step: Step | None, source: Spot) -> bool:
    """As a day is of its month."""
    return step is None or step.spot.view != source.view


def _cuts_details(record: Record) -> bool:
    least = _EMPTY_DETAILS if record.get("shows_content") else _EMPTY_HIDDEN_DETAILS
    return bool(record.get("is_endless")) and evidence.is_enough(record.get("details", {}), least)


def _has_tried_form(record: Record, url: str) -> bool:
    """That its days are empty says nothing of a link to an event, whose URL may hold a date too."""
    forms = record.get("empty_forms", {})
    return bool(len(forms) >= _MOST_FORMS or forms.get(_form_of(url), 0) >= _GUESS_AFTER)


def _form_of(url: str) -> str:
    address = address_of(url)
    return "/".join(address.kind[1:]) + address.view


def _is_past_the_walk(record: Record, spot: Spot) -> bool:
    unit, empty = record["unit"], record.get("empty", 0)
    distance = abs(spot.position - gaps.nearest_shore(record["islands"], spot.position)[0])
    if not record["is_endless"]:
        return bool(min(empty, distance // unit) > gaps.WALKED_STEPS_IF_FINITE)
    if spot.grain == "year" and distance and empty > gaps.WALKED_PAGES_BY_YEAR:
        return True
    return bool(empty >= _LEAST_EMPTY_PAGES and distance > gaps.walked_distance(spot, unit))


def _is_remote(record: Record, spot: Spot) -> bool:
    """Near content, a month is fetched under each of its days, since the day may matter."""
    return abs(spot.position - gaps.nearest_shore(record["islands"], spot.position)[0]) > _NEAR_DAYS


def _rule(spot: Spot) -> str:
    view = unquote(spot.view.removeprefix(origin_of(spot.view)))
    if not spot.is_dated:
        return f"empty pages {view}"
    return f"calendar {view.partition('?')[0].partition('#')[0]}"
