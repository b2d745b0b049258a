"""What is new in a page, and what is only volatile."""

import base64
import json
from urllib.parse import quote

import pytest

from crawlerproject.features.junk.address import decoded
from crawlerproject.features.junk.memory import Memory
from crawlerproject.features.junk.novelty import Novelty
from crawlerproject.features.junk.page import file_from, page_from
from crawlerproject.features.junk.rows import Rows
from crawlerproject.features.junk.rules import Sampler, audit_result
from crawlerproject.features.junk.volatility import Volatility
from tests.support.responses import HOST, ORIGIN, exchange, parsed
from tests.support.site import Reply

ROWS = [f'<li><a href="/item/{name}">{name}</a>' for name in ("Tea", "Cups", "Jugs", "Pots", "Trays", "Lids")]
LIST = "<h1>Shop</h1>" + "".join(ROWS)


def page(path, markup):
    return page_from(ORIGIN + path, parsed(path, markup))


def having_seen(*pages):
    novelty = Novelty(HOST, Memory(), Rows())
    for path, markup in pages:
        novelty.remember(page(path, markup))
    return novelty


@pytest.mark.parametrize(
    "more",
    [
        "<p>Closed on Mondays",
        "<p>31,200",
        "<footer>12:30:05</footer>",
        '<img src="/i/7.png">',
        '<a href="/get?file=7">Tea</a>',
    ],
)
def test_anything_more_is_new(more):
    assert having_seen(("/shop", LIST)).judge(page("/shop?sort=name", LIST + more))


@pytest.mark.parametrize(
    "markup",
    [
        "<h1>Shop</h1>" + "".join(reversed(ROWS)),
        LIST + "<p>Tea / Jugs / Lids",
        LIST + '<a href="/shop?sort=name&amp;page=2">2</a>',
        LIST + "<p>name",
    ],
    ids=["another order", "known names in a line", "its own kind of link", "its own filter"],
)
def test_what_follows_from_the_url_is_not(markup):
    assert not having_seen(("/shop", LIST)).judge(page("/shop?sort=name", markup))


@pytest.mark.parametrize(
    "caption",
    [
        "{}の検索結果は{}件です",
        "For {} we have found {} fine things in our shop, and will gladly send any of them at no extra cost",
    ],
    ids=["no spaces", "a long sentence"],
)
def test_a_caption_that_names_other_filters_is_not_new(caption):
    def view(colour, count):
        return f"/shop?colour={quote(colour)}", f"{LIST}<p>{caption.format(colour, count)}"

    novelty = having_seen(("/shop?colour=none", "<h1>Shop</h1>"), view("赤", 12))
    assert not novelty.judge(page(*view("水色", 7)))


def test_a_counter_in_many_rows_is_volatile_in_every_row():
    def posts(first, views):
        return page("/", "".join(f"<p>Post {'x' * n} ({views + n} views)" for n in range(first, first + 40)))

    volatility = Volatility()
    assert volatility.learn(posts(1, 100), posts(1, 200))
    assert volatility.steady(posts(50, 300), 0) == f"Post {'x' * 50} views)"
    assert volatility.steady(page("/room", "<p>A room with 3 views"), 0) == "A room with 3 views"


def test_a_number_that_counts_the_pages_is_not_new():
    novelty = having_seen(("/l?c=af", "<h1>Page 32</h1>"), ("/l?c=e1", "<h1>Page 33</h1>"))
    assert not novelty.judge(page("/l?c=b7", "<h1>Page 34</h1>"))
    assert novelty.judge(page("/l?c=b7", "<h1>Page 71</h1>"))


def table(columns, people=("Anna 1701 Ulm", "Bert 1702 Ulm", "Cleo 1703 Aue", "Dirk 1704 Aue")):
    rows = ("".join(f"<td>{person.split()[at]}" for at in columns) for person in people)
    return f'<a href="/t?more">More</a><table><tr>{"<tr>".join(rows)}</table>'


def test_known_rows_with_other_columns_are_not_new():
    novelty = having_seen(("/t", table([0, 1])), ("/t?town", table([0, 2])))
    assert not novelty.judge(page("/t?all", table([2, 1, 0])))
    swapped = ("Anna 1702 Ulm", "Bert 1701 Aue", "Cleo 1704 Ulm", "Dirk 1703 Ulm")
    assert novelty.judge(page("/t?all", table([2, 1, 0], swapped)))


def test_a_view_shows_known_rows_and_a_choice_does_not():
    novelty = having_seen(("/shop", LIST), ("/shop?colour=none", "<h1>Shop</h1>"))
    assert novelty.is_view(page("/shop?sort=name", LIST))
    assert not novelty.is_view(
        page("/shop?size=l", '<h1>Shop</h1><a href="/shop?size=l&amp;cut=slim">Slim</a>')
    )


def test_a_counter_is_volatile_only_where_it_was_measured():
    def museum(year, fact, counter):
        return (
            f"/m?y={year}",
            f"<h1>Museum</h1><p>{fact} visitors<p>Open daily<p>Imprint<p>{counter} visitors",
        )

    novelty = having_seen(museum(1, "31,200", "5,001"))
    assert novelty.judge(page(*museum(1, "31,200", "5,002")))
    assert novelty.volatility.learn(page(*museum(1, "31,200", "5,001")), page(*museum(1, "31,200", "5,002")))
    novelty.remember(page(*museum(1, "31,200", "5,002")))
    assert not novelty.judge(page(*museum(1, "31,200", "5,003")))
    assert novelty.judge(page(*museum(2, "28,950", "5,004"))).blocks == ["28,950 visitors"]


def test_what_was_measured_can_be_stored_and_holds_no_text():
    first, second, third = (
        page("/", f'<p>Hello SECRET, {n} online<a href="/a?t={n}">a</a>') for n in (7, 8, 9)
    )
    volatility, other = Volatility(), Volatility()
    volatility.learn(first, second)
    stored = json.dumps(volatility.to_record())
    other.add_record(json.loads(stored))
    assert "SECRET" not in stored
    assert other.places == {"t"} and other.steady(third, 0) == "Hello SECRET, online"


def test_the_sample_is_the_same_in_any_order():
    def sample_of(keys):
        sampler = Sampler("salt")
        return sampler.sample_of(filter(sampler.admits, keys))

    keys = [f"/list?{n}" for n in range(600)]
    assert sample_of(keys) == sample_of(reversed(keys)) and len(sample_of(keys)) == 300


def test_the_audit_states_the_rule_of_three():
    assert audit_result(300) == "nothing new in 300 random samples, so under 1% can have any"
    assert audit_result(4) == "nothing new in 4 random samples"


def test_a_file_is_new_unless_another_has_its_bytes():
    def file(path, body):
        return file_from(ORIGIN + path, exchange(path, Reply(body)), "application/zip")

    novelty = Novelty(HOST, Memory(), Rows())
    novelty.remember(file("/a", b"one"))
    assert novelty.judge(file("/b", b"two")) and not novelty.judge(file("/c", b"one"))


def test_a_paragraph_that_changes_in_one_part_of_a_site_is_text_in_another():
    def quote_page(path, quote):
        return page(path, f"<h1>Daily</h1><p>{quote}</p><footer>Kept by us</footer>")

    volatility, story = Volatility(), quote_page("/story/7", "The mill burned down in May")
    volatility.learn(quote_page("/quote", "Haste makes waste"), quote_page("/quote", "Look before you leap"))
    assert volatility.steady(quote_page("/quote?a=1", "Better late than never"), 1) == ""
    assert volatility.steady(story, 1) == "The mill burned down in May"
    volatility.learn(quote_page("/shop", "Still waters run deep"), quote_page("/shop", "Time will tell"))
    assert volatility.steady(story, 1) == ""


@pytest.mark.parametrize("address", ["http://site.test/shop", "/shop?limit=9", "/?limit=9"])
def test_an_address_in_base64_is_read(address):
    assert decoded(base64.urlsafe_b64encode(address.encode()).decode().replace("=", ",")) == address


def test_links_that_all_say_more_are_rows_unless_every_page_has_the_same():
    def with_rows(count, numbers):
        return f"<p>{count} in stock</p>" + "".join(f'<a href="/item/{one}">More</a>' for one in numbers)

    lists = having_seen(("/shop", with_rows(9, range(9))), ("/shop?a=1", with_rows(4, range(4))))
    assert not lists.judge(page("/shop?a=2", with_rows(37, (5, 6))))
    teasers = having_seen(("/shop", with_rows(9, range(4))), ("/shop?a=1", with_rows(4, range(4))))
    assert teasers.judge(page("/shop?a=2", with_rows(37, range(4))))


def test_a_list_keeps_its_filters_where_a_mix_links_to_only_one():
    def with_filters(count, *queries):
        return LIST + "".join(f'<a href="/shop?{query}">Red</a> ({count})' for query in queries)

    novelty = having_seen(("/shop?a=1", with_filters("1,200", "a=1,2", "a=1&b=1", "a=1&c=1")))
    assert not novelty.judge(page("/shop?a=1,2&b=1", with_filters("7,318", "a=1,2&b=1&c=1")))
