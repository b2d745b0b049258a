"""Whole sites, crawled in this process: traps end, and their look-alikes are kept whole."""

import hashlib
import re
from datetime import date, timedelta
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode

import pytest

from crawlerproject.features.junk.address import address_of
from crawlerproject.features.junk.riders import places_of_sessions
from tests.support import dynamic_sites as sites
from tests.support.generated_sites import generate
from tests.support.generated_sites.examination import request_bound
from tests.support.generated_sites.simulation import Simulation

# For each trap: the site, the rule that ends it, and the most requests that it may take.
TRAPS = {
    "session id": (sites.carried_parameter("sid"), "parameter sid", 80),
    "counting parameter": (sites.counting_parameter(), "parameter visit", 80),
    "referring page": (
        sites.carried_parameter("via", lambda path: path.rpartition("/")[2], 40),
        "parameter via",
        110,
    ),
    "months": (sites.month_calendar(), "calendar /events/", 260),
    "months in Russian": (sites.month_calendar(sites.RUSSIAN_MONTHS, "события"), "calendar /события/", 260),
    "months, years and days": (sites.month_calendar(days=True), "calendar /events/", 800),
    "days": (sites.day_calendar(), "calendar /cal.php", 480),
    "filters": (sites.shop(), "filters /shop/", 480),
    "filters in the path": (sites.shop(in_path=True), "filters /shop/", 680),
    "pages past the end": (sites.endless_list(), "empty pages /list?page=#", 110),
}
LOOK_ALIKES = {
    "stories by sid": sites.numbered_stories("sid"),
    "stories after placeholders": sites.numbered_stories("story", 120, placeholders=60),
    "a diary": sites.diary(),
    "chapters and verses": sites.scripture(),
    "a long book": sites.long_book(),
    "parts with one canonical URL": sites.blog("/post/{post}?part={n}", 3, lambda *seed: sites.prose(seed))[
        ::2
    ],
    "print views": sites.blog("/post/{post}/print", 1)[::2],
    "the same words with another picture": sites.photos(),
    "a number like a counter": sites.yearbook(),
    "coordinates like tracking parameters": sites.stations(),
    "a temperature a day": sites.temperatures(),
}


def simulate(route, folder):
    return Simulation(lambda path, tick: route(SimpleNamespace(path=path)), folder, 2000).run()


@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_ends_with_every_real_page(tmp_path, name):
    (route, real), rule, most = TRAPS[name]
    crawl = simulate(route, tmp_path)
    assert set(real) <= {*crawl.bodies, *(path.partition("?")[0] for path in crawl.bodies)}
    assert len(crawl.requests) <= most
    assert f"junk: {rule}" in crawl.skipped.values()


def test_a_large_tree_of_pages_that_only_show_their_number_is_kept_whole(tmp_path):
    def reply(path, tick):
        number = int(path.removeprefix("/").removeprefix("p/") or 0)
        children = (f"/p/{child}" for child in (2 * number + 1, 2 * number + 2) if child < 1300)
        return f"<title>Page {number}</title>" + "".join(f'<a href="{url}">more</a>' for url in children)

    assert len(Simulation(reply, tmp_path, 2000).run().bodies) == 1300


def test_a_clock_that_first_moves_during_the_audit_withdraws_no_rule(tmp_path):
    route, _ = TRAPS["referring page"][0]

    def reply(path, tick):
        page = route(SimpleNamespace(path=path))
        return re.sub(r"\d\d:\d\d:\d\d", f"10:00:{tick // 70:02}", page) if isinstance(page, str) else page

    assert len(Simulation(reply, tmp_path, 2000).run().requests) <= 110


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_is_kept_whole(tmp_path, name):
    route, real = LOOK_ALIKES[name]
    assert set(real) <= simulate(route, tmp_path).bodies.keys()


@pytest.mark.parametrize("seed", [2, 5, 11, 25, 67, 100, 150, 169, 264, 463])
def test_a_generated_site_ends_with_all_its_content(tmp_path, seed):
    site = generate(seed)
    crawl = Simulation(site.reply, tmp_path, request_bound(site)).run()
    assert crawl.has_ended and site.missing_from(crawl.bodies) == [], site.description


@pytest.mark.parametrize(
    ("seed", "order"),
    [
        pytest.param(247, 1, id="a few links lack the session in the path"),
        pytest.param(209, 1, id="a timer hides the copies under a kept session"),
        pytest.param(243, 3, id="a quote of few words changes on empty pages"),
        pytest.param(83, 1, id="a quote makes a twin of another month seem right"),
        pytest.param(169, 1, id="readings share their script with a trap"),
    ],
)
def test_a_generated_site_ends_soon_when_its_responses_overtake_each_other(tmp_path, seed, order):
    site = generate(seed)
    crawl = Simulation(site.reply, tmp_path, request_bound(site) // 2, order).run()
    assert crawl.has_ended and site.missing_from(crawl.bodies) == [], site.description


@pytest.mark.parametrize(
    ("segment", "may_be_session"),
    [
        ("day_2025-05-02,view_list.html", False),
        ("The-Spring-Fair-of-2025-in-pictures", False),
        ("(S(6a6d039f401307e87a219c5a41))", True),
        ("kQ3-x9_LmPz4Rr8-TtVv2wXyZa", True),
        ("1767571200123", True),
    ],
)
def test_only_a_random_part_of_a_path_may_be_a_session(segment, may_be_session):
    assert bool(places_of_sessions(address_of(f"http://h/a/{segment}"))) == may_be_session


def test_each_room_has_its_calendar_walked_although_other_rooms_link_to_it_first(tmp_path):
    start, events = date(2026, 3, 1), {(1, 0), (2, 20), (3, 60), (3, -30)}

    def url(room, days):
        return f"/r?room={room}&day={start + timedelta(days)}"

    def reply(path, tick):
        query = dict(parse_qsl((url(1, 0) if path == "/" else path).partition("?")[2]))
        room, days = int(query["room"]), (date.fromisoformat(query["day"]) - start).days
        links = [url(room, days - 1), url(room, days + 1), *(url(other, days) for other in (1, 2, 3))]
        text = sites.prose((room, days)) if (room, days) in events else "Free"
        return f"<p>{text}</p>" + "".join(f'<a href="{one}">Go</a>' for one in links)

    crawl = Simulation(reply, tmp_path, 2000).run()
    assert crawl.has_ended and {url(*event) for event in events} <= crawl.bodies.keys()


def test_a_print_view_of_each_empty_month_does_not_keep_a_calendar_going(tmp_path):
    def reply(path, tick):
        path, _, months = path.partition("?m=")
        months = int(months or 0)
        name = f"{date(2026, months % 12 + 1, 1):%B} {2026 + months // 12}"
        if path == "/print":
            return f"<h1>The list for {name}</h1>"
        links = (f"/?m={months - 1}", f"/?m={months + 1}", f"/print?m={months}")
        return f"<h1>{name}</h1><p>No events</p>" + "".join(f'<a href="{one}">Go</a>' for one in links)

    assert len(Simulation(reply, tmp_path, 2000).run().requests) <= 500


@pytest.mark.parametrize("lone_day", [None, date(2026, 10, 3)])
def test_a_calendar_whose_days_drift_has_each_empty_month_fetched_once(tmp_path, lone_day):
    def reply(path, tick):
        day = date.fromisoformat(path.partition("=")[2] or "2026-12-31")
        months = (12 * day.year + day.month - 1 + step for step in (-12, -1, 1, 12))
        days = (date(month // 12, month % 12 + 1, 1) + timedelta(day.day - 1) for month in months)
        text = sites.prose(day) if day == lone_day else "No events"
        return f"<h1>{day:%B %Y}</h1><p>{text}</p>" + "".join(f'<a href="/?d={one}">Go</a>' for one in days)

    crawl = Simulation(reply, tmp_path, 2000).run()
    assert f"/?d={lone_day}" in crawl.bodies if lone_day else len(crawl.requests) <= 220


def test_copies_under_keys_that_do_not_spread_are_all_fetched(tmp_path):
    def reply(path, tick):
        path, _, key = path.partition("?")
        keys = (hashlib.sha256(f"{path}{n}".encode()).hexdigest()[:12] for n in range(3))
        links = (
            [f"/t/{n}" for n in range(40)]
            if path == "/"
            else [f"{path}?sid={one}" for one in keys if not key]
        )
        return f"<p>{sites.prose(path)}</p>" + "".join(f'<a href="{one}">Go</a>' for one in links)

    assert len(Simulation(reply, tmp_path, 2000).run().bodies) == 1 + 40 * 4


def test_a_trap_ends_although_the_articles_before_it_were_only_skimmed(tmp_path):
    def reply(path, tick):
        number = int(path.removeprefix("/").removeprefix("p/") or 0)
        text = (
            "".join(f"<p>{sites.prose((number, line))}" for line in range(4)) if number < 100 else "<p>Empty"
        )
        return f'{text}<p><a href="/p/{number + 1}">Next</a>'

    crawl = Simulation(reply, tmp_path, 2000).run()
    assert "/p/99" in crawl.bodies and len(crawl.requests) <= 200


def register(path, tick):
    """A list with sorts and filters that shows all there is of each item, apart from one item's history."""
    path, _, query = path.partition("?")
    if path == "/":
        return '<a href="/r/">Register</a>'
    if path.endswith("/history"):
        return "<p>Struck by lightning" if path == "/r/37/history" else "<p>No entries"
    if path != "/r/":
        number = path.removeprefix("/r/")
        return f'<p>{sites.prose(number)}</p><a href="{path}/history{"?" * bool(query)}{query}">History</a>'
    back = f"?{urlencode({'list': query})}" * bool(query)
    views = (
        urlencode(sorted((dict(parse_qsl(query)) | {name: value}).items()))
        for name in "abcde"
        for value in "xyz"
    )
    rows = (f'<p>{sites.prose(str(number))}</p><a href="/r/{number}{back}">Open</a>' for number in range(40))
    notice = f"<p>{sites.prose(query)}" * (query in ("a=x", "b=x", "c=x"))
    return "".join([notice, *rows, *(f'<a href="/r/?{view}">View</a>' for view in views)])


def test_the_pages_below_an_item_are_fetched_once_each_although_its_list_breeds(tmp_path):
    crawl = Simulation(register, tmp_path, 2000).run()
    assert {f"/r/{number}/history" for number in range(40)} <= crawl.bodies.keys()
    assert {"junk: filters /r/", "junk: parameter list"} <= set(crawl.skipped.values())
    assert len(crawl.requests) <= 300


def test_a_page_size_that_every_link_hands_on_is_one_rule(tmp_path):
    def reply(path, tick):
        path, _, size = path.partition("?rows=")
        carried, size = f"?rows={size}" * bool(size), int(size or 60)
        links = [f"/{name}/tip{carried}" for name in ("log", "graph", "tags", "files", "forks")]
        links += [f"{path}?rows={max(size // 2, 1)}", f"{path}?rows={2 * size}"]
        return f"<p>{sites.prose(path)}</p>" + "".join(f'<a href="{url}">Go</a>' for url in links)

    crawl = Simulation(reply, tmp_path, 2000).run()
    assert len(crawl.requests) <= 150
    assert len(set(crawl.skipped.values())) == 1


def test_a_revision_in_the_path_is_no_session_although_many_of_its_pages_are_alike(tmp_path):
    revisions = [hashlib.sha256(bytes([number])).hexdigest()[:12] for number in range(12)]

    def reply(path, tick):
        if path == "/":
            return "".join(f'<a href="/rev/{one}">Change</a>' for one in revisions)
        _, view, revision, *name = path.split("/")
        if view == "rev":
            text = "".join(f"<p>{sites.prose((revision, line))}</p>" for line in range(6))
            return text + "".join(f'<a href="/file/{revision}/{name}">Open</a>' for name in "abcde")
        return f"<p>{sites.prose(name[0])}" + "<p>Fixed" * (revision == revisions[-1])

    assert len(Simulation(reply, tmp_path, 2000).run().bodies) == 1 + 12 * 6
