"""What counts as added by scripts."""

import pytest

from crawlerproject.core.extract.links.extractor import extract_links
from crawlerproject.features.rendering import gains
from crawlerproject.features.rendering.gains import only_adds_cache_buster

SERVED = "<h2>Copper kettle 7</h2><p>It holds <code>two.litres</code> of water.</p>"


def parsed(markup):
    return extract_links("http://h/", f"{markup}<script></script>".encode(), "html", {})


def added(markup):
    return gains.added_text(parsed(SERVED), parsed(markup))


@pytest.mark.parametrize(
    ("rendered", "text"),
    [
        (SERVED + "<div>Review of kettle 7</div>", ["review of kettle 7"]),
        (SERVED + "<p>19.90 €", ["19.90"]),
        (SERVED + "<p>很好的水壶", ["很好的水壶"]),
        (SERVED.replace("7", "7 <i>Permalink</i>"), ["permalink"]),
        (SERVED.replace("two.litres", "<b>two</b>.<b>litres</b>"), []),
        (SERVED + "<ul><li>Copper kettle</ul><button>»</button>", []),
    ],
)
def test_added_text(rendered, text):
    assert list(map(" ".join, added(rendered))) == text


def test_what_a_second_visit_does_not_bring_is_left_out():
    first, second = (
        added(f"{SERVED}<p>Now {time}<p>{time}<p>Price 19.90") for time in ("12:13:14", "13:14:21")
    )
    assert gains.steady_text(first, second) == [("now",), ("price", "19.90")]


def test_a_second_visit_is_made_only_if_a_gain_rests_on_digits():
    clock, review = [("now", "12:00")], [("very", "good")]
    assert gains.needs_second_visit([], clock, [], set())
    assert gains.needs_second_visit([], [], ["/pixel.gif?r=4711"], set())
    assert not gains.needs_second_visit([], review, ["/item/7"], set())
    assert not gains.needs_second_visit([], clock, [], set(gains.items_of([], clock, [])))
    assert not gains.needs_second_visit(["/reviews/7"], clock, [], set())


def test_a_cache_buster_does_not_make_data_a_pages_own():
    urls = ["/menu?_=1798700000123", "/menu?_=0.48151623421", "/menu?_=7"]
    first, second, third = (gains.items_of([url], [], []) for url in urls)
    assert first == second != third


@pytest.mark.parametrize(
    ("data", "script", "holds_back"),
    [
        ('{"/p/9": "A very fine lantern"}', "", True),
        ('{"/p/9": "\\u5f88\\u597d\\u7684"}', "", True),
        ('[["/kettle-of-copper.html", "Copper kettle"]]', "", False),
        ("", 'query(".more").append({9: "A very fine lantern"}[id])', True),
        ("", 'query(".more").append(new Date())', False),
        ("", 'throw Error("There is no more room")', False),
    ],
)
def test_text_that_is_held_back(data, script, holds_back):
    rendered = parsed(SERVED + "<div class=more></div>")
    assert gains.holds_text_back(rendered, [data.encode()], [script.encode()]) == holds_back


@pytest.mark.parametrize(
    ("script", "may_load"),
    [
        ("if (parts > 1) fetch(next).then(reply => reply.text()).then(text => main.append(text))", True),
        ("box.addEventListener('input', () => fetch(index).then(found => list.append(found)))", False),
        ("if (isNew) fetch('/count')", False),
        ("main.append(year)", False),
        ("fetch(next).then(text => main.append(text));" + "var unused;" * 1000, False),
    ],
    ids=range(5),
)
def test_a_small_script_that_may_load_text_on_another_page(script, may_load):
    assert gains.may_load_text(script.encode()) == may_load


def test_a_date_that_scripts_spell_out_is_no_added_text():
    text = [("3", "days", "ago"), ("a", "review", "3", "days", "ago")]
    assert gains.without_dates(text, ["3 days ago"]) == text[1:]


def test_what_is_left_of_a_breadcrumb_is_the_same_on_each_page():
    text = [
        ("you", "are", "here", "old", "oak"),
        ("cite", "http", "h", "oak"),
        ("old", "oak"),
        ("oak", "bark"),
    ]
    rest = [("you", "are", "here"), ("cite",), ("oak", "bark")]
    assert gains.without_echoes(text, ["Old oak", "", "http://h/oak"]) == rest


@pytest.mark.parametrize(
    ("kept", "shown", "is_better"),
    [(20, "19.90 €", True), (20, "", False), (20, "3 days ago", False), (10, "Application error", False)],
)
def test_a_short_text_may_replace_a_longer_placeholder(kept, shown, is_better):
    line = "<p>The kettle is made of copper."
    served = parsed(f"{line * 20}<p>Please wait while the price is loading")
    assert gains.shows_more(parsed(f"{line * kept}<p>{shown}"), served, ["3 days ago"]) == is_better


@pytest.mark.parametrize(
    ("url", "page_url", "expected"),
    [
        ("/log/?_=1798744218842", "/log/", True),
        ("/log/?page=2&&0.123456789", "/log/?page=2", True),
        ("/log/?page=2&_=1798744218842", "/log/", False),
        ("/log/?_=1798744218842", "/log/?page=2", False),
        ("/log/?id=1700000002", "/log/?id=1700000001", False),
        ("/data?_=1798744218842", "/log/", False),
        ("/log/", "/log/", False),
    ],
)
def test_a_url_may_be_its_pages_own_with_a_cache_buster(url, page_url, expected):
    assert only_adds_cache_buster(url, page_url) == expected


def test_a_highlighter_that_cuts_an_address_into_pieces_adds_nothing():
    served, shown = (parsed(f"<pre>Listen {one}</pre>") for one in ("127.0.0.1", "127.0<b>.</b> 0.1"))
    assert gains.added_text(served, shown) == []
