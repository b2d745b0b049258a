"""Pages that only offer choices: a finite tree of them is fetched whole, and an endless one ends."""

import itertools
import random
import zlib
from urllib.parse import parse_qsl, urlencode

import pytest

from crawlerproject.features.junk.descents import count_page, is_finite
from tests.support.dynamic_sites import prose
from tests.support.generated_sites.simulation import Simulation

SPELLINGS = {
    "query": lambda chosen: "/find?" + urlencode(list(zip("abcde", chosen, strict=False))),
    "path": lambda chosen: "/find/" + "".join(f"{one}/" for one in chosen),
    "one value": lambda chosen: "/find?node=" + ".".join(chosen),
}


def links(urls):
    return "".join(f'<a href="{url}">Go</a>' for url in urls)


def finder(url, levels, choices, share):
    """By path, its pages. Only the last level has content, on this share of its pages."""
    pages, dice = {"/": links([url(())])}, random.Random(1)
    for level in range(levels + 1):
        for chosen in itertools.product(choices, repeat=level):
            if level < levels:
                pages[url(chosen)] = "<p>Please choose</p>" + links(url((*chosen, one)) for one in choices)
            else:
                pages[url(chosen)] = f"<p>{prose(chosen) if dice.random() < share else 'Nothing found'}"
    return pages


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(("levels", "width", "share"), [(5, 3, 1), (3, 7, 0.01)], ids=["deep", "sparse"])
def test_a_finite_tree_is_fetched_whole(tmp_path, spelling, levels, width, share):
    pages = finder(SPELLINGS[spelling], levels, "ash elm oak fir yew box bay".split()[:width], share)
    crawl = Simulation(lambda path, tick: pages.get(path, "<p>Unknown"), tmp_path, 2000).run()
    assert crawl.bodies.keys() == pages.keys()


def test_a_finite_tree_whose_pages_have_only_numbers_is_fetched_whole(tmp_path):
    pages = finder(lambda chosen: f"/find?id={zlib.crc32(repr(chosen).encode())}", 3, range(8), 0)
    crawl = Simulation(lambda path, tick: pages.get(path, "<p>Unknown"), tmp_path, 2000).run()
    assert crawl.bodies.keys() == pages.keys()


def test_a_tree_whose_levels_show_known_items_is_fetched_whole(tmp_path):
    pages = finder(SPELLINGS["one value"], 6, ["ash", "elm"], 1)
    for path in pages:
        offers = random.Random(path).sample(range(8), 4)
        pages[path] += "".join(f'<p><a href="/item/{number}">Offer {number}</a>' for number in offers)
    crawl = Simulation(lambda path, tick: pages.get(path) or prose(path), tmp_path, 2000).run()
    assert pages.keys() <= crawl.bodies.keys()


@pytest.mark.parametrize("form", ["/m/{:x}a0", "/m?door={:x}a0", "/m/{}"])
def test_an_endless_tree_ends(tmp_path, form):
    def reply(path, tick):
        return "<p>Choose a door</p>" + links(
            form.format(zlib.crc32(f"{n}{path}".encode())) for n in range(3)
        )

    assert len(Simulation(reply, tmp_path, 2000).run().requests) <= 300


def test_an_endless_map_ends_with_all_its_places(tmp_path):
    places = {(0, 0), (1, 0), (2, 3), (-4, 2)}

    def reply(path, tick):
        x, y = (int(dict(parse_qsl(path.partition("?")[2])).get(name, 0)) for name in "xy")
        near = (f"/?x={x + east}&y={y + north}" for east, north in ((0, 1), (0, -1), (1, 0), (-1, 0)))
        return f"<p>{prose((x, y)) if (x, y) in places else 'Open sea'}</p>{links(near)}"

    crawl = Simulation(reply, tmp_path, 2500).run()
    assert crawl.has_ended and {f"/?x={x}&y={y}" for x, y in places} <= crawl.bodies.keys()


@pytest.mark.parametrize(
    ("widths", "is_view", "expected"),
    [
        ([8, 8, 0], False, True),
        ([0], False, True),
        ([0], True, False),
        ([1] * 11, False, False),
        ([50, 50, 0], False, False),
    ],
)
def test_what_counts_as_finite(widths, is_view, expected):
    descent = {}
    for depth, width in enumerate(widths):
        count_page(descent, depth, ["/"] * width, is_view=is_view)
    assert is_finite(descent) is expected
