"""A date or an id that only says which page this is keeps no trap going, and a fact beside it is kept."""

import calendar
import hashlib
import random
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode

import pytest

from crawlerproject.features.junk import novelty
from crawlerproject.features.junk.stamps import without_dates
from tests.support.dynamic_sites import prose
from tests.support.generated_sites.simulation import Simulation
from tests.support.site import Reply


def digest(value):
    return "a" + hashlib.sha256(repr(value).encode()).hexdigest()[:11]


@pytest.mark.parametrize(
    "label",
    [
        "Events 2031-03-04",
        "4.3.2031",
        "Tuesday, March 4th, 2031",
        "4. März 2031",
        "4 de marzo de 2031",
        "2031年3月4日",
        "March 2031",
        "4 March 2031 to 11 March 2031",
    ],
)
def test_a_date_is_found_in_its_label(label):
    assert without_dates(label) in ("", " to ")


@pytest.mark.parametrize("label", ["4 March 2031: 12 °C", "2031-03-04 12", "Order 120311", "12 visitors"])
def test_another_number_is_no_part_of_a_date(label):
    assert "12" in without_dates(label)


def diary(text, last=None):
    """A page a day, under URLs that cannot be read."""
    days = {digest(number): number for number in range(3000)}

    def reply(path, tick):
        number = days.get(path.partition("=")[2], 0)
        onward = f'<a href="/day?c={digest(number + 1)}">Next</a>' * (number != last)
        return text(date(2026, 1, 1) + timedelta(number), random.Random(number)) + onward

    return reply


def test_a_calendar_with_cursors_ends(tmp_path):
    reply = diary(lambda day, dice: f"<h1>Events for {day}</h1><p>None</p>")
    assert Simulation(reply, tmp_path, 700).run().has_ended


@pytest.mark.parametrize("form", ["<h1>{}: {} °C</h1>", "<h1>{}</h1><p>{} °C", "<h1>{0}: {2}</h1>"])
def test_the_weather_of_each_day_is_kept_whole(tmp_path, form):
    reply = diary(lambda day, dice: form.format(day, dice.randint(1, 25), dice.choice(["Sun", "Rain"])), 650)
    assert len(Simulation(reply, tmp_path, 2000).run().bodies) == 651


def filters(top, names="abcde", rows=20):
    def reply(path, tick):
        path, _, query = path.partition("?")
        if path.startswith("/item/"):
            return f"<p>{prose(path)}"
        chosen = dict(parse_qsl(query))
        shown = (row for row in range(rows) if all(digest((row, one)) > "a3" for one in chosen.items()))
        mixes = (chosen | {name: value} for name in names for value in ("ash", "elm", "oak", "fir"))
        return (
            top(digest(sorted(chosen.items())))
            + "".join(f'<li><a href="/item/{row}">{prose(row, 3)}</a>' for row in shown)
            + "".join(f'<p><a href="/?{urlencode(sorted(mix.items()))}">Filter</a>' for mix in mixes)
        )

    return reply


@pytest.mark.parametrize("top", ["<p>Search id {}</p>", '<a href="/short/{}">Permalink</a>'])
def test_a_large_list_that_gives_each_mix_an_id_ends(tmp_path, top, monkeypatch):
    monkeypatch.setattr(novelty, "_LEAST_MIXES_WITH_ID", 10)
    assert len(Simulation(filters(top.format), tmp_path, 2000).run().requests) <= 700


def test_a_small_list_whose_mixes_each_have_a_code_is_kept_whole(tmp_path):
    crawl = Simulation(filters("<p>Order code {}</p>".format, "abcd"), tmp_path, 2000).run()
    assert len(crawl.bodies) == 5**4 + 20


def test_a_finder_whose_result_is_an_id_is_kept_whole(tmp_path):
    crawl = Simulation(filters("<p>Part {}</p>".format, "abcd", rows=0), tmp_path, 2000).run()
    assert len(crawl.bodies) == 5**4


def months(address):
    """A calendar of months whose URLs cannot be made up."""
    known = {address(*divmod(number, 12)): number for number in range(12 * 1800, 12 * 2300)}

    def reply(path, tick):
        if path != "/" and path not in known:
            return Reply(status=404)
        year, month = divmod(number := known.get(path, 12 * 2026), 12)
        weeks = calendar.monthcalendar(year, month + 1)
        rows = "".join(f"<tr><td>{'<td>'.join(str(day or '') for day in week)}" for week in weeks)
        steps = (divmod(number + step, 12) for step in (-1, 1))
        links = "".join(f'<a href="{address(*one)}">{calendar.month_name[one[1] + 1]}</a>' for one in steps)
        return f"<h1>{calendar.month_name[month + 1]} {year}</h1><table>{rows}</table>{links}"

    return reply


@pytest.mark.parametrize("form", ["/cal?y={0}&m={1}&check={2}", "/cal?state={2}"])
def test_a_grid_of_days_keeps_no_calendar_going(tmp_path, form):
    reply = months(lambda year, month: form.format(year, month + 1, digest((year, month))))
    assert Simulation(reply, tmp_path, 2500).run().has_ended
