"""Reading a URL as a step of a series, and where a series is walked and probed."""

import random
from datetime import date
from itertools import pairwise

import pytest

from crawlerproject.features.junk import gaps
from crawlerproject.features.junk.series import Spot, dates_of, numbered_step, step_in

SITE = "http://site.test:2026"


@pytest.mark.parametrize(
    ("path", "day", "grain"),
    [
        ("/e/2026/03/14", (2026, 3, 14), "day"),
        ("/e/14.03.2026", (2026, 3, 14), "day"),
        ("/e/03-14-2026", (2026, 7, 1), "year"),  # since its neighbour 03-04-2026 could be in April
        ("/e/2026/3%E6%9C%88/4", (2026, 3, 4), "day"),
        ("/e/1405/3", (1405, 3, 15), "month"),
        ("/e?m=3&d=4&y=2026", (2026, 3, 4), "day"),
        ("/e?nen=2026&tsuki=3&hi=4", (2026, 3, 4), "day"),
        ("/e/x,day_20260304.html", (2026, 3, 4), "day"),
        ("/e/2026%E5%B9%B43%E6%9C%88", (2026, 3, 15), "month"),
        ("/e?month=2026-03&room=2", (2026, 3, 15), "month"),
        ("/room/7?cal_m=3&cal_y=2026", (2026, 3, 15), "month"),
        ("/e?calYear=2026&calMonth=3", (2026, 3, 15), "month"),
        ("/e?y=2026&mois=3", (2026, 3, 15), "month"),
        ("/e/2026/march/4", (2026, 7, 1), "year"),
        ("/e/vuosi-2026/kk-kes%C3%A4kuu/", (2026, 7, 1), "year"),
    ],
)
def test_dates(path, day, grain):
    spot = dates_of(SITE + path)[0].spot
    assert (date.fromordinal(spot.position), spot.grain) == (date(*day), grain)


@pytest.mark.parametrize("path", ["/", "/item/77", "/p/9f2026ab", "/p/120260", "/%2026", "/map?lat=52.2500"])
def test_no_date(path):
    assert not dates_of(SITE + path)


@pytest.mark.parametrize("start", ["/e?today=2026-12-31&show=", "/fair2019/2019/e?show="])
def test_the_date_that_moves_need_not_be_the_first(start):
    steps = (step_in(step, f"{SITE}{start}2027-01-06") for step in dates_of(f"{SITE}{start}2027-01-05"))
    assert date(2027, 1, 6).toordinal() in [step.spot.position for step in steps if step]


def test_months_by_name_are_one_series():
    assert step_in(dates_of(f"{SITE}/e/2026/m%C3%A4rz")[0], f"{SITE}/e/2027/mai")
    assert not step_in(dates_of(f"{SITE}/e/2026/m%C3%A4rz")[0], f"{SITE}/news/2027/mai")


@pytest.mark.parametrize(
    ("source", "path", "position"),
    [
        ("/l?p=2&n=5", "/l?p=3&n=5", 3),
        ("/d/0", "/d/-1", -1),
        ("/l/p-2/", "/l/p-3/", 3),
        ("/1/2", "/2/3", None),
    ],
)
def test_numbered_steps(source, path, position):
    step = numbered_step(SITE + source, SITE + path)
    assert (step and step.spot.position) == position


def test_another_step_reads_as_the_position_asked_for():
    dice = random.Random(1)
    for path in ("/e/2026/03/14", "/e?y=2026&m=3&d=4", "/e/20260304"):
        step = dates_of(SITE + path)[0]
        for _ in range(100):
            position = step.spot.position + dice.randrange(-9000, 9000)
            assert step_in(step, step.at(position, 1)).spot.position == position


def test_probes_leave_no_stretch_wider_than_a_sixth_of_its_distance():
    for seed in range(20):
        spot = Spot("/l?p=#", 0, "number")
        positions = list(gaps.probe_positions(spot, 1, 0, 1, random.Random(seed)))
        assert positions[0] <= 30 and positions[-1] > 1500
        assert all(later - earlier <= later / 5 for earlier, later in pairwise(positions))


def test_nothing_between_two_near_pages_with_content_is_off_an_island():
    dice, islands = random.Random(2), []
    positions = dice.sample(range(3000), 40)
    for position in positions:
        islands = gaps.with_content(islands, position, gaps.filled_gap(1))
    assert islands == [[min(positions), max(positions)]]
    assert gaps.nearest_shore(islands, 5000) == (max(positions), 1)
