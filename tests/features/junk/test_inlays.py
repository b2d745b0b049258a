"""Pages whose content is neither text nor a link, and traps whose markup only seems to have some."""

import base64
import json
import random
from datetime import date, timedelta

import pytest

from tests.support.generated_sites.simulation import Simulation
from tests.support.responses import parsed

FIRST_DAY, DAYS = date(2026, 1, 1), 170
TREES = "alder birch cedar elm fir hazel larch maple oak pine rowan spruce willow yew ash beech".split()


def chart(dice):
    return f'<svg><polyline points="{" ".join(f"{x},{dice.randrange(99)}" for x in range(24))}"/></svg>'


def picture(dice):
    return f'<img src="data:image/png;base64,{base64.b64encode(dice.randbytes(300)).decode()}">'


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


def test_a_parameter_that_chooses_only_a_drawing_is_no_session(tmp_path):
    keys = [random.Random(n).randbytes(8).hex() for n in range(20)]

    def reply(path, tick):
        place, _, key = path.partition("?d=")
        later = keys[keys.index(key) + 1 if key else 0 :][:1]
        links = "".join(f'<a href="/{tree}?d={one}">{tree}</a>' for tree in TREES[:8] for one in later)
        return f"<title>Station {place}</title>{chart(random.Random(path))}{links}"

    assert len(Simulation(reply, tmp_path, 2000).run().bodies) == 1 + 8 * 20


def test_a_drawing_is_the_same_under_other_names_for_its_parts():
    drawing = '<svg id="{0}"><clipPath id="{0}"/><svg><path d="M{1}" clip-path="url(#{0})"/></svg></svg>'
    first, renamed, other = (parsed("/", drawing.format(*one)).inlays for one in ["a1", "b1", "a2"])
    assert len(first) == 1 and first == renamed != other


def test_only_fields_that_show_their_value_are_inlays():
    markup = "<input type=hidden value=a><input type=PASSWORD value=b><input name=q value=c><input value=' '>"
    assert [inlay.value for inlay in parsed("/", markup).inlays] == ["c"]


def test_a_data_url_ends_at_its_own_quote():
    markup = """<img src="data:image/svg+xml,<svg a='1' b='{}'/>"><p style="x: url(data:image/png,ab)">{}"""
    first, other, same = (parsed("/", markup.format(*one)).inlays for one in ["1x", "2x", "1y"])
    assert len(first) == 2 and first == same != other
