"""A URL as one step of a series, such as a calendar or a numbered list, and the URLs of its other steps."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from crawlerproject.core.urls.normal import origin_of

Span = tuple[int, int]

_YEAR_DAYS = 365.2425
_DAY_SECONDS = 86400
_MOST_DATES = 3
_LEAST_LEAP = 1000
_LONGEST_NUMBER = 15  # digits
# After 400 years the calendar repeats: the month, the weekday and the grid are the same.
_CYCLE_YEARS, _CYCLE_DAYS = 400, 146097
_CYCLES = (_CYCLE_DAYS, 12 * _CYCLE_YEARS)
_NUMBER = re.compile(r"%[0-9A-Fa-f]{2}|((?:(?<![^\W_])-)?\d+)")
# Digits that are no part of a word or an id.
_FREE_NUMBER = re.compile(r"%[0-9A-Fa-f]{2}|(\d+)(?![A-SU-Za-z\d])|[A-Za-z\d]+")
_YEAR = re.compile(r"1[3-9]\d\d|2\d\d\d")  # the Persian and the Thai era too
_PACKED_DATE = re.compile(rf"(?P<y>{_YEAR.pattern})(?P<m>0[1-9]|1[0-2])(?P<d>[0-3]\d)?")
# What parts a date's numbers: a separator, a sign such as 年, or both.
_SIGN = re.compile(r"(?=.)(?:(?:%[89A-F][0-9A-F]){3})?(?:[-/._]|%2F)?")
_IN_EITHER_ORDER = ("/", "%2F", "-")
_MONTH_PARAMETER = re.compile(r"(?:(?:[?&;_.\[-]|%5B)[mM]|[a-z]M)[^=&;/?]*=$")  # also as in cal_m or calMonth
_TOKEN = re.compile(r"(?:%[0-9A-Fa-f]{2}|[^\W_])+")
# The digits that follow this in a hexadecimal id are no number.
_HEX_ID_START, _LONGEST_ID = re.compile(r"[/=](?=[a-f]*\d)[\da-f]{8,}$", re.IGNORECASE), 64
_FIRST_SEGMENT = re.compile(r"/[^/;?]*")


class Spot(NamedTuple):
    """A series, and a position in it: in days for a date, and otherwise the number in the URL."""

    view: str  # the URL without its position
    position: int
    grain: str  # "day", "month" or "number"; "year" for a date of which only the year can be read

    @property
    def is_dated(self) -> bool:
        return self.grain != "number"


class Step(NamedTuple):
    """A URL of a series."""

    url: str
    spot: Spot
    fields: dict[str, Span]  # where the year, month, day or number stands in the URL

    @property
    def is_one_value(self) -> bool:
        """Of a date in several parameters, what looks like the day may be the number of a room."""
        start, end = min(self.fields.values())[0], max(self.fields.values())[1]
        return "=" not in self.url[start:end]

    def at(self, position: int, unit: int) -> str | None:
        """The URL of another step. None if there can be no such date."""
        if not self.spot.is_dated:
            return self._with({"n": position})
        if not 1000 * _YEAR_DAYS < position < 9000 * _YEAR_DAYS:
            return None
        day = date.fromordinal(position)
        # In a series of months, what looks like the day may be any number.
        return self._with({"y": day.year, "m": day.month} | ({"d": day.day} if unit < 28 else {}))

    def far_away(self, direction: int, unit: int) -> Iterator[list[str]]:
        """URLs so far off that nothing real can be there, the best first. All of one list must exist."""
        if self.spot.is_dated:
            year = int(self.url[slice(*self.fields["y"])])
            for years in dict.fromkeys((_CYCLE_YEARS * direction, _CYCLE_YEARS, 28)):
                yield [self._with({"y": year + years})]
            return
        position, period = self.spot.position, 84 * unit  # of weeks and of months
        if unit >= _DAY_SECONDS:
            seconds = _CYCLE_DAYS * _DAY_SECONDS
            yield from ([self._with({"n": position + seconds * times})] for times in (1, 1000))
        # Days or months from today. A long list may reach that far too, but has no negative pages.
        cycles = [[self._with({"n": position + sign * steps}) for sign in (-1, 1)] for steps in _CYCLES]
        yield from cycles[:1] * (unit == 1)
        sign = -1 if position < 0 else 1
        for distance in (10**9, 10**6, *[5000] * (1900 < position < 2200)):
            if distance > 50 * period:
                yield [self._with({"n": position + sign * (distance // period * period)})]
        yield from cycles[1:] * (unit == 1)

    def _with(self, values: dict[str, int]) -> str:
        url = self.url
        widths = {end - start for name, (start, end) in self.fields.items() if name in ("m", "d")}
        for name, (start, end) in sorted(self.fields.items(), key=lambda one: one[1], reverse=True):
            if name in values:
                # A month of 10 does not show whether others get a zero. Most servers take both.
                is_padded = url[start] == "0" or (name in ("m", "d") and 1 not in widths)
                url = url[:start] + str(values[name]).zfill((end - start) * is_padded) + url[end:]
        return url


@lru_cache(maxsize=4096)
def dates_of(url: str) -> tuple[Step, ...]:
    """One for each year in a URL, the most exact first. Any of them may be the one that moves."""
    start = len(origin_of(url))
    if not _YEAR.search(url, start):
        return ()
    spans = [found.span(1) for found in _FREE_NUMBER.finditer(url, start) if found[1]]
    dates = islice(filter(None, (_date_at(url, spans, at) for at in range(len(spans)))), _MOST_DATES)
    return tuple(sorted(dates, key=lambda step: len(step.fields), reverse=True))


def numbered_step(source: str, url: str) -> Step | None:
    """`url` as a step of a series, if it differs from `source` in one number, and not just in its sign."""
    ours, theirs = _NUMBER.split(url.removesuffix("/")), _NUMBER.split(source.removesuffix("/"))
    if ours[::2] != theirs[::2]:
        return None
    spans = [found.span(1) for found in _NUMBER.finditer(url)]
    differing = [span for span, a, b in zip(spans, ours[1::2], theirs[1::2], strict=True) if a != b]
    if url.replace("-", "") == source.replace("-", ""):
        return None
    if (
        len(differing) != 1
        or (span := differing[0])[1] - span[0] > _LONGEST_NUMBER
        or span[0] < len(origin_of(url))
    ):
        return None
    if _HEX_ID_START.search(url, max(span[0] - _LONGEST_ID, 0), span[0]):
        return None
    return _numbered(url, span)


def numbers_of(url: str) -> Iterator[Step]:
    """The URL as a step along each of the numbers in its query."""
    start = url.find("?")
    for found in _NUMBER.finditer(url, start) if start > 0 else ():
        if found[1] and len(found[1]) <= _LONGEST_NUMBER:
            yield _numbered(url, found.span(1))


def _numbered(url: str, span: Span) -> Step:
    return Step(url, Spot(_view(url, {"n": span}), int(url[slice(*span)]), "number"), {"n": span})


def is_size(url: str, links: Iterable[str]) -> bool:
    """Whether the links to "fewer" and "more" divide and multiply a number in `url`. That is no position."""
    others = defaultdict(list)
    for link in links:
        if (step := numbered_step(url, link)) and (back := numbered_step(link, url)):
            others[back.spot].append(step.spot.position)
    for own, positions in others.items():
        fewer = max((one for one in positions if one < own.position), default=0)
        more = min((one for one in positions if one > own.position), default=0)
        if fewer > 0 and more >= 2 * own.position and fewer == own.position**2 // more:
            return True
    return False


def leaps_at_random(source: str, url: str, links: Iterable[str]) -> bool:
    """Whether a number leaps far to this page, and by another distance from it, as a shuffle's seed does.

    A calendar's times leap by uneven distances too, but by whole minutes.
    """
    if not (step := numbered_step(source, url)):
        return False
    others = (step_in(step, one) for one in (source, *links))
    leaps = [abs(other.spot.position - step.spot.position) for other in others if other]
    return len(set(leaps)) > 1 and all(leap > _LEAST_LEAP and leap % 60 for leap in leaps)


def step_in(series: Step, url: str) -> Step | None:
    """`url` as another step of the same series."""
    steps = dates_of(url) if series.spot.is_dated else [numbered_step(series.url, url)]
    return next((step for step in steps if step and step.spot.view == series.spot.view), None)


def _date_at(url: str, spans: list[Span], at: int) -> Step | None:
    """If this number is a year, the month and the day are the small numbers beside it, if that is clear."""
    span = spans[at]
    if packed := _PACKED_DATE.fullmatch(url, *span):
        readings = [{name: packed.span(name) for name in "ymd" if packed[name]}]
    elif _YEAR.fullmatch(url, *span):
        readings = [*_readings(url, span, spans[at + 1 :]), *_readings(url, span, spans[:at][::-1])]
    else:
        return None
    for fields in readings:
        with suppress(ValueError):
            return _dated(url, fields)
    is_fraction = at > 0 and url[spans[at - 1][1] : span[0]] == "."
    return None if packed or is_fraction else _yearly(url, span)


def _readings(url: str, year: Span, beside: list[Span]) -> Iterator[dict[str, Span]]:
    """What the numbers on one side of a year may mean, the likeliest first. The nearest comes first."""
    small = list(takewhile(lambda span: span[1] - span[0] <= 2, beside[:2]))
    gaps = [url[min(a, b)[1] : max(a, b)[0]] for a, b in zip([year, *small], small, strict=False)]
    is_tight = [bool(_SIGN.fullmatch(gap)) for gap in gaps]
    if len(small) == 2 and all(is_tight) and small[0] < year and gaps[0] in _IN_EITHER_ORDER:
        return  # 1/8/2026 is in January or in August, and a wrong guess would cut the series too early
    # In /room/3?month=5&year=2027, the 3 is no day.
    if len(small) == 2 and is_tight[0] == is_tight[1] and "?" not in gaps[1]:
        # Nearly every language that names parameters begins "month" with an m.
        month, day = small[::-1] if _MONTH_PARAMETER.search(url, 0, small[1][0]) else small
        yield {"y": year, "m": month, "d": day}
        yield {"y": year, "m": day, "d": month}
    # With more between them, as in /2026/march/4, the number need not be the month.
    if small and (is_tight[0] or _MONTH_PARAMETER.search(url, 0, small[0][0])):
        yield {"y": year, "m": small[0]}


def _dated(url: str, fields: dict[str, Span]) -> Step:
    """Raises ValueError for a day that does not exist."""
    year, month, day = (int(url[slice(*fields[name])]) if name in fields else 15 for name in "ymd")
    grain = "day" if "d" in fields else "month"
    return Step(url, Spot(_view(url, fields), date(year, month, day).toordinal(), grain), fields)


def _yearly(url: str, year: Span) -> Step:
    """Any word may be the name of the month, so the view keeps only the first folder."""
    start = len(origin_of(url))
    first = _FIRST_SEGMENT.match(url, start)
    start = first.end() if first and first.end() <= year[0] else start
    view = url[:start] + _TOKEN.sub("#", url[start:]).removesuffix("/")
    return Step(url, Spot(view, date(int(url[slice(*year)]), 7, 1).toordinal(), "year"), {"y": year})


def _view(url: str, fields: dict[str, Span]) -> str:
    for start, end in sorted(fields.values(), reverse=True):
        url = f"{url[:start]}#{url[end:]}"
    return url.removesuffix("/")
