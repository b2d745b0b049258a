"""URLs that carry a growing list or a range, and pages that only put known things together."""

from urllib.parse import parse_qsl

import pytest

from crawlerproject.features.junk.address import address_of
from tests.support.dynamic_sites import prose
from tests.support.generated_sites.simulation import Simulation
from tests.support.responses import ORIGIN

ITEMS = range(14)


@pytest.mark.parametrize(
    ("before", "after", "has_grown"),
    [
        ("/c?ids=3,7", "/c?ids=3,5,7", True),
        ("/c?id=3", "/c?id=3&id=7", True),
        ("/p/4?trail=1.2.3.9", "/p/8?trail=2.3.9.4", True),
        ("/c", "/c?ids=3", False),
        ("/c?at=3,7", "/c?at=3,8", False),
        ("/day?d=2026-03-04", "/day?d=2026-03-05", False),
        ("/c?ids=3", "/other?ids=3,7", False),
    ],
)
def test_a_list_in_a_url_grows(before, after, has_grown):
    assert address_of(ORIGIN + after).has_grown_from(address_of(ORIGIN + before)) == has_grown


def name(number):
    return prose(("name", number), 2).strip(".")


def link(url, number):
    return f'<a href="{url}">{name(number)}</a>'


def comparison(number, query):
    if number is not None:
        return f'<p>£{1000 + 13 * number}</p><a href="/?ids={number}">Compare</a>'
    chosen = [int(one) for one in query.get("ids", "").split(",") if one]
    row = "".join(f"<td>£{1000 + 13 * one}</td>" for one in chosen)
    more = (link(f"/?ids={query['ids']},{one}", one) for one in ITEMS if chosen and one not in chosen)
    return f"<table><tr>{row}</tr></table>{''.join(more)}"


def trail(number, query):
    seen = [one for one in query.get("trail", "").split(".") if one]
    longer, others = ".".join([*seen, str(number or 0)][-8:]), ((number or 0) + by for by in (1, 5))
    onward = (link(f"/item/{one % len(ITEMS)}?trail={longer}", one % len(ITEMS)) for one in others)
    return f"<p>Seen before: {', '.join(name(int(one)) for one in seen)}</p>{''.join(onward)}"


def price_range(number, query):
    low, high = int(query.get("min", 0)), int(query.get("max", 5000))
    ranges = (
        (low, (low + high) // 2),
        ((low + high) // 2, high),
        (low, high + 500),
        (max(low - 500, 0), high),
    )
    filters = "".join(f'<a href="/?min={a}&max={b}">£{a} to £{b}</a>' for a, b in ranges)
    return f"<h1>From £{low} to £{high}</h1>{filters}" * (number is None)


@pytest.mark.parametrize("trap", [comparison, trail, price_range])
def test_it_ends_with_every_item(tmp_path, trap):
    def reply(path, tick):
        path, _, query = path.partition("?")
        if path == "/":
            items = (link(f"/item/{number}", number) for number in ITEMS if not query)
            return "".join(items) + trap(None, dict(parse_qsl(query)))
        number = int(path.removeprefix("/item/"))
        return f"<h1>{name(number)}</h1><p>{prose(number)}</p>" + trap(number, dict(parse_qsl(query)))

    crawl = Simulation(reply, tmp_path, 700).run()
    assert crawl.has_ended and {f"/item/{number}" for number in ITEMS} <= crawl.bodies.keys()


def test_a_filter_that_is_added_again_is_cut(tmp_path):
    def reply(path, tick):
        path, _, query = path.partition("?")
        filters = [f"{query}&{query.partition('&')[0]}"] if query else [f"f=kind{one}" for one in range(60)]
        return f"<p>{prose(path)}</p>" + "".join(f'<a href="/?{one}">Filter</a>' for one in filters)

    crawl = Simulation(reply, tmp_path, 170).run()
    assert crawl.has_ended and set(crawl.skipped.values()) == {"junk: repeats ?f="}
