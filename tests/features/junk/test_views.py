"""How much evidence it takes to cut a view."""

from datetime import date, timedelta

import pytest

from crawlerproject.features.junk.address import address_of
from crawlerproject.features.junk.series import is_size
from crawlerproject.features.junk.views import count_children, count_view, is_tried, least_run
from tests.support.dynamic_sites import prose
from tests.support.generated_sites.simulation import Simulation
from tests.support.responses import ORIGIN


def having_tried(*paths, times=4):
    family = {}
    for path in paths * times:
        count_view(family, address_of(ORIGIN + path), is_new=False)
    return family


def is_cut(family, path):
    address = address_of(ORIGIN + path)
    return is_tried(family, address.view, address.parts, 4)


def test_a_view_that_only_mixes_tried_parts_is_cut_unseen():
    assert is_cut(having_tried("/s?colour=red&size=l", "/s?sort=name"), "/s?colour=blue&sort=price")


@pytest.mark.parametrize("path", ["/s?colour=red&model=7", "/s.csv?colour=red", "/s/more?colour=red"])
def test_a_view_with_an_untried_part_is_not(path):
    assert not is_cut(having_tried("/s?colour=red"), path)


def test_a_find_brings_back_its_view_and_no_other():
    family = having_tried("/s?colour=red", "/s?size=l", "/s?sort=name")
    count_view(family, address_of(ORIGIN + "/s?colour=red&size=l"), is_new=True)
    assert not is_cut(family, "/s?colour=blue&size=m")
    assert is_cut(family, "/s?colour=blue&sort=name")


def test_a_find_during_its_trial_keeps_a_part_in_every_view():
    family = having_tried("/s?sort=name")
    for is_new in (False, False, True, False, False, False, False):
        count_view(family, address_of(ORIGIN + "/s?model=7"), is_new=is_new)
    assert not is_cut(family, "/s?model=8&sort=name")


def test_names_that_never_repeat_share_a_tally():
    family = having_tried(*(f"/s?{'ab'[n % 2] * (n // 2 + 1)}=1" for n in range(510)), times=1)
    assert is_cut(family, "/s?other=1") and len(family["parts"]) <= 502


@pytest.mark.parametrize(
    ("pages", "children", "run"), [(19, 9, None), (20, 9, 4), (20, 1, 300), (20, 0, None)]
)
def test_only_what_breeds_is_cut(pages, children, run):
    breeding = {}
    for _ in range(pages):
        count_children(breeding, children)
    assert least_run(breeding) == run


def test_many_items_before_them_do_not_hide_that_views_breed():
    breeding = {}
    for children in [0] * 500 + [30] * 10:
        count_children(breeding, children)
    assert least_run(breeding) == 4


@pytest.mark.parametrize(
    ("own", "linked", "expected"),
    [
        (60, (30, 120), True),
        (7, (3, 14), True),
        (2, (1, 3, 4), False),
        (10, (0, 20), False),
        (20, (10, 30), False),
    ],
)
def test_a_size_is_told_from_a_position(own, linked, expected):
    assert is_size(f"{ORIGIN}/log?n={own}", [f"{ORIGIN}/log?n={number}" for number in linked]) is expected


def test_a_list_that_leads_to_new_posts_is_not_cut_because_their_urls_are_dates(tmp_path):
    days = [date(2026, 12, 1) - timedelta(9 * number) for number in range(200)]
    posts = [f"/{day:%Y/%m}/post_{day.day}.html" for day in days]

    def reply(path, tick):
        if path in posts:
            return f"<p>{prose(path)} word{'abcdefghij'[tick % 10]}{chr(0x3041 + tick % 80)}{tick}</p>"
        start = int(path.rpartition("=")[2]) if "=" in path else 0
        shown = posts[:50] if path == "/" else posts[start : start + 5]
        after = 0 if path == "/" else start + 5
        older = f'<a href="/label?until={days[after - 1]}&by=day&start={after}">Older</a>' * (after < 200)
        return "".join(f'<li><a href="{post}">Post</a>' for post in shown) + older

    assert set(posts) <= Simulation(reply, tmp_path, 1000).run().bodies.keys()
