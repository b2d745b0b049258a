"""What is learned in one part of a site holds there, and costs another part nothing."""

import hashlib
from datetime import date
from urllib.parse import parse_qsl

import pytest

from tests.support.dynamic_sites import prose
from tests.support.generated_sites.simulation import Simulation
from tests.support.site import Reply

POSTS = range(30)


def key(*seed):
    return hashlib.sha256(repr(seed).encode()).hexdigest()[:32]


def links(*urls):
    return "".join(f'<a href="{url}">Go</a>' for url in urls)


@pytest.mark.parametrize("has_index", [True, False])
def test_a_script_that_chooses_its_page_by_the_name_of_a_session_keeps_its_pages(tmp_path, has_index):
    stories = [f"/story.php?sid={key(number)}" for number in range(20)]

    def reply(path, tick):
        home, plain = f"/?sid={key('session', tick)}", path.partition("?")[0]
        if plain == "/":
            return links(home, *(f"/post/{number}{home[1:]}" for number in POSTS))
        if path in stories:
            return f"<p>{prose(path)}</p>" + links(*stories[stories.index(path) + 1 :][:1])
        onward = {"/post/29": ["/old"], "/old": stories if has_index else stories[:1]}.get(plain, [])
        return f"<p>{prose(plain)}</p>" + links(home, *onward)

    crawl = Simulation(reply, tmp_path, 300).run()
    assert crawl.has_ended and set(stories) <= crawl.bodies.keys()
    assert "junk: parameter sid" in crawl.skipped.values()


def test_a_link_for_another_picture_with_a_random_number_ends(tmp_path):
    def reply(path, tick):
        plain = path.partition("?")[0]
        if plain == "/":
            return links(*(f"/post/{number}" for number in POSTS))
        again = f"{plain}?r={int(key(tick), 16) % 10**8}"
        return f'<p>{prose(plain)}</p><img src="/riddle?id={key(tick)}">' * (plain != "/riddle") + links(
            again
        )

    assert Simulation(reply, tmp_path, 600).run().has_ended


def calendars(top, events=()):
    """Each post has a calendar at its side, and so has the home page if `top`."""

    def reply(path, tick):
        plain, _, query = path.partition("?")
        given = dict(parse_qsl(query))
        month = 12 * int(given.get("cal_y", 2026)) + int(given.get("cal_m", 6)) - 1
        arrows = (f"{plain}?cal_m={one % 12 + 1}&cal_y={one // 12}" for one in (month - 1, month + 1))
        side = f"<h2>{date(month // 12, month % 12 + 1, 1):%B %Y}</h2>{links(*arrows)}"
        if plain == "/":
            return links(*(f"/post/{number}" for number in range(12))) + side * top
        return f"<p>{prose(plain)}</p>{side}" + f"<p>{prose(path)}" * (path in events)

    return reply


def test_a_calendar_at_the_side_of_every_page_is_walked_once(tmp_path):
    crawl = Simulation(calendars(top=True), tmp_path, 400).run()
    assert crawl.has_ended and "junk: calendar *?cal_m=#&cal_y=#" in crawl.skipped.values()


def test_the_calendar_of_each_item_is_walked_where_the_page_above_has_none(tmp_path):
    events = {"/post/11?cal_m=2&cal_y=2028", "/post/7?cal_m=1&cal_y=2025"}
    assert events <= Simulation(calendars(False, events), tmp_path, 700).run().bodies.keys()


@pytest.mark.parametrize("form", ["/doc/{page}?v={version}", "/{version}/doc/{page}"])
def test_snapshots_under_hashes_are_no_sessions_although_nearly_all_their_pages_are_alike(tmp_path, form):
    pages = {
        form.format(page=page, version=key(version)): (version, page)
        for version in range(7)
        for page in POSTS
    }
    urls = {place: url for url, place in pages.items()}

    def reply(path, tick):
        if path == "/":
            return links(urls[0, 0])
        if path not in pages:
            return "<p>Unknown"
        version, page = pages[path]
        onward = [urls[version, other] for other in (POSTS if page == 0 else range(3))]
        older = [urls[version + 1, 0]] if page == 29 and version < 6 else []
        return (
            f"<p>{prose(page)}</p>" + "<p>Withdrawn" * ((version, page) == (6, 17)) + links(*onward, *older)
        )

    assert pages.keys() <= Simulation(reply, tmp_path, 500).run().bodies.keys()


def test_files_that_one_script_chooses_by_the_name_of_its_session_are_all_saved(tmp_path):
    files = [f"/index.php?do=file&s={key(number)}" for number in range(25)]

    def reply(path, tick):
        if path in files:
            return Reply(b"%PDF" + path.encode(), type="application/pdf")
        number = int(dict(parse_qsl(path.partition("?")[2])).get("post", 0))
        posts = (
            f"/index.php?post={one}&s={key('session', tick)}" for one in (*range(5), min(number + 1, 20))
        )
        return f"<p>{prose(number)}</p>" + links(*posts, *files * (number == 20))

    crawl = Simulation(reply, tmp_path, 200).run()
    assert crawl.has_ended and set(files) <= crawl.bodies.keys()


def test_a_session_and_a_checksum_that_change_together_end(tmp_path):
    def reply(path, tick):
        number = int(dict(parse_qsl(path.partition("?")[2])).get("id", 0))
        queries = (f"id={one}&u={key(tick)}" for one in (*range(3), min(number + 1, 20)))
        return f"<p>{prose(number)}</p>" + links(*(f"/?{one}&check={key(one)}" for one in queries))

    crawl = Simulation(reply, tmp_path, 250).run()
    assert crawl.has_ended and prose(20).encode() in b"".join(crawl.bodies.values())
