"""Days of an endless calendar whose content is easily missed, and empty ones that seem to have some."""

import base64
import json
import random
import re
from datetime import date, timedelta

import pytest

from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.features.junk.endless import EndlessRule
from crawlerproject.features.junk.series import dates_of
from tests.support.dynamic_sites import prose
from tests.support.generated_sites.simulation import Simulation
from tests.support.responses import ORIGIN
from tests.support.site import Reply, redirect

FIRST_DAY, DAYS = date(2026, 1, 1), 170
TREES = "alder birch cedar elm fir hazel larch maple oak pine rowan spruce willow yew ash beech".split()
KEY = f"<p>Key: {', '.join(TREES)}</p>"


def chart(dice):
    return f'<svg><polyline points="{" ".join(f"{x},{dice.randrange(99)}" for x in range(24))}"/></svg>'


def picture(dice):
    return f'<img src="data:image/png;base64,{base64.b64encode(dice.randbytes(300)).decode()}">'


def rain(tenths):
    return f"<p>Rain: {tenths / 10} mm</p>"


def hours(mark):
    return "".join(f"<li {mark()}>{hour}:00</li>" for hour in range(8, 20))


# What a day with content has, and what an empty one has.
CONTENT = {
    "a drawing": (chart, "<svg></svg>"),
    "a picture in a data URL": (picture, ""),
    "digits in fields": (
        lambda dice: "".join(f'<input value="{dice.randrange(1, 10)}">' for _ in range(20)),
        "<input>" * 20,
    ),
    "classes": (
        lambda dice: hours(lambda: f"class={dice.choice(['free', 'booked'])}"),
        hours(lambda: "class=free"),
    ),
    "tooltips": (lambda dice: hours(lambda: f'title="{dice.choice(TREES)}"'), hours(str)),
    "numbers in a script": (
        lambda dice: f"<script>var rain = {json.dumps(dice.sample(range(999), 24))}</script>",
        "<script>var rain = []</script>",
    ),
    "a diagram of signs": (lambda dice: f"<pre>{''.join(dice.choices('♔♕♖♙·', k=64))}</pre>", "<pre></pre>"),
    "words that its key has too": (lambda dice: f"{KEY}<p>{' '.join(dice.choices(TREES, k=6))}</p>", KEY),
    "a reading where empty days have zero": (lambda dice: rain(dice.randrange(1, 300)), rain(0)),
    "another choice of known items": (
        lambda dice: "".join(f'<a href="/dish/{tree}">{tree}</a>' for tree in dice.sample(TREES, 5)),
        "",
    ),
}
# What each day has, from its date and from the request's own dice.
ORNAMENTS = {
    "a code of its own address": lambda day, dice: picture(random.Random(str(day))),
    "a captcha": lambda day, dice: picture(dice),
    "a field for the date": lambda day, dice: f'<input name="d" value="{day:%d %B %Y}">',
    "a class for the past": lambda day, dice: hours(lambda: "class=past" * (1970 < day.year < 2026)),
    "a tooltip with the date": lambda day, dice: f'<p title="{day:%A %d %B}">Today</p>',
    "a random class": lambda day, dice: hours(lambda: f"class={''.join(dice.choices('abcdefgh', k=6))}"),
    "random advice in a script": lambda day, dice: f"<script>tips = {dice.sample(TREES, 4)}</script>",
    "a tracker with its address": lambda day, dice: f'<img src="/count.gif?url=%2Fday%2F{day}">',
    "the moon's phase": lambda day, dice: f'<img src="/moon-{int(day.toordinal() % 29.53 / 3.7)}.png">',
    "one of fifty quotes": lambda day, dice: " ".join(
        random.Random(day.toordinal() % 50).choices(TREES, k=30)
    ),
    "a text every other week": lambda day, dice: "<p>Choir in the hall</p>" * (day.toordinal() % 14 == 0),
    "an event every other week": lambda day, dice: (
        '<a href="/dish/oak">oak</a>' * (day.toordinal() % 14 == 0)
    ),
}


def calendar(body):
    def reply(path, tick):
        if not path.startswith("/day/"):
            return f'<title>{path}</title><a href="/day/{FIRST_DAY}">Calendar</a>'
        day = date.fromisoformat(path.removeprefix("/day/"))
        links = (f'<a href="/day/{day + timedelta(by)}">{text}</a>' for by, text in [(-1, "<"), (1, ">")])
        return f"<title>{day}</title>{''.join(links)}{body(day, random.Random(tick))}"

    return reply


@pytest.mark.parametrize("name", CONTENT)
def test_a_calendar_keeps_each_day_whose_content_is_in_its_markup(tmp_path, name):
    full, empty = CONTENT[name]
    days = [FIRST_DAY + timedelta(n) for n in range(DAYS)]
    reply = calendar(lambda day, dice: full(random.Random(str(day))) if day in days else empty)
    crawl = Simulation(reply, tmp_path, 750).run()
    assert crawl.has_ended and {f"/day/{day}" for day in days} <= crawl.bodies.keys()


@pytest.mark.parametrize("name", ORNAMENTS)
def test_an_empty_calendar_ends_whatever_its_markup_has(tmp_path, name):
    assert Simulation(calendar(ORNAMENTS[name]), tmp_path, 600).run().has_ended


@pytest.mark.parametrize("direction", [1, -1])
def test_readings_are_kept_where_any_later_or_earlier_day_shows_the_nearest_one(tmp_path, direction):
    days = sorted(FIRST_DAY + timedelta(direction * n) for n in range(DAYS))
    reply = calendar(
        lambda day, dice: rain(random.Random(str(min(max(day, days[0]), days[-1]))).randrange(300))
    )
    crawl = Simulation(reply, tmp_path, 750).run()
    assert crawl.has_ended and {f"/day/{day}" for day in days} <= crawl.bodies.keys()


def test_a_picture_that_each_day_names_is_content_only_where_it_exists(tmp_path):
    photos = {f"/cam.png?d={FIRST_DAY + timedelta(n)}" for n in range(DAYS)}
    pages = calendar(lambda day, dice: f'<img src="/cam.png?d={day}">')

    def reply(path, tick):
        if not path.startswith("/cam"):
            return pages(path, tick)
        return Reply(random.Random(path).randbytes(99), 200 if path in photos else 404, "image/png")

    crawl = Simulation(reply, tmp_path, 2000).run()
    assert crawl.has_ended and photos <= crawl.bodies.keys()


def test_a_calendar_with_a_name_for_each_day_of_the_year_ends(tmp_path):
    reply = calendar(lambda day, dice: "".join(random.Random(f"{day:%m%d}").choices("aeiolmnrst", k=8)))
    assert Simulation(reply, tmp_path, 2000).run().has_ended


def test_a_parameter_that_chooses_only_a_drawing_is_no_session(tmp_path):
    keys = [random.Random(n).randbytes(8).hex() for n in range(20)]

    def reply(path, tick):
        place, _, key = path.partition("?d=")
        later = keys[keys.index(key) + 1 if key else 0 :][:1]
        links = "".join(f'<a href="/{tree}?d={one}">{tree}</a>' for tree in TREES[:8] for one in later)
        return f"<title>Station {place}</title>{chart(random.Random(path))}{links}"

    assert len(Simulation(reply, tmp_path, 2000).run().bodies) == 1 + 8 * 20


@pytest.mark.parametrize("today", [date(2026, 7, 11), date(2027, 1, 2)], ids=["in season", "out of season"])
def test_a_festival_is_found_in_each_year(tmp_path, today):
    days = [date(year, 7, day) for year in (2023, 2024, 2025, 2026) for day in (10, 11, 12)]

    def reply(path, tick):
        day = date.fromisoformat(path[7:]) if "=" in path else today
        links = "".join(f'<a href="/?date={day + timedelta(step)}">{step}</a>' for step in (-1, 1))
        return f"<h1>{day}</h1><p>{prose(day) if day in days else 'Nothing is on.'}</p>{links}"

    crawl = Simulation(reply, tmp_path, 2500).run()
    assert crawl.has_ended and [day for day in days if f"/?date={day}" not in crawl.bodies] == []


def test_empty_days_do_not_speak_for_a_link_of_another_form(tmp_path):
    crawl = Simulation(lambda path, tick: "", tmp_path, 1)  # for its frontier, which `run` closes
    state, month = crawl.frontier.state, dates_of(f"{ORIGIN}/cal/2026/1")[0].spot
    with SharedNotes(state, "series:").editing(month.view) as record:
        record.update(is_endless=True, shows_content=True)
    rule = EndlessRule(state, rules=None)
    for day in range(50):
        rule.observe_detail(f"{ORIGIN}/cal/2026/1/{day}", None, month, is_new=False)
    assert rule.screen(f"{ORIGIN}/cal/2026/2/5", None, month).evidence
    assert not rule.screen(f"{ORIGIN}/event/2026/2/5/7", None, month).evidence
    crawl.run()


def test_a_probe_that_is_sent_to_the_home_page_has_found_nothing(tmp_path):
    pages = calendar(lambda day, dice: f"<p>{prose(day)}" * (day == FIRST_DAY))

    def reply(path, tick):
        if path == "/":
            return f'<p>{prose("home")}</p><a href="/day/{FIRST_DAY}">Calendar</a>'
        return redirect("/") if re.match(r"/day/20[13]\d-\d\d-1", path) else pages(path, tick)

    assert Simulation(reply, tmp_path, 600).run().has_ended
