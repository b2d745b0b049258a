import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlerproject.features.actions.evidence import (
    Tried,
    has_lost_no_row,
    has_vanished,
    is_list_again,
    is_respelling,
    shape_to_hold,
)
from crawlerproject.features.actions.shapes import is_of_known_kind, shapes_of
from crawlerproject.features.actions.visitor import shape_of_command

NAMES = "apple pear plum fig lime kiwi".split()


def on_site(*paths):
    return [f"http://h{path}" for path in paths]


def rows(*templates):
    return on_site(*(one.format(n=n, name=name) for n, name in enumerate(NAMES, 1) for one in templates))


@pytest.mark.parametrize(
    ("link", "page", "links", "wide"),
    [
        ("/e/1/weg", "/", rows("/e/{n}/weg", "/e/{n}/zeig"), "/e/#/weg"),
        ("/e/apple/weg", "/e/", rows("/e/{name}/weg", "/e/{name}/zeig"), "/*/*/weg"),
        ("/e/1/apple/weg", "/", rows("/e/{n}/{name}/weg"), "/e/#/*/weg"),
        ("/e/apple/weg", "/e/apple", on_site("/e/apple/zeig", "/e/apple/druck"), "/*/*/weg"),
        ("/e/1/weg", "/", on_site("/e/1/zeig"), "/e/#/weg"),
        ("/e/1/weg", "/", on_site("/e/1/zeig", "/e/1/druck", "/e/2/weg", "/e/2/zeig"), "/e/#/weg"),
        ("/i?id=1&a=2", "/", rows("/i?a=1&id={n}", "/i?id={n}&a=2"), "/i?a=2&id=#"),
        ("/?weg=apple", "/", rows("/?weg={name}"), "/?weg=*"),
        ("/weg-1.php", "/", rows("/weg-{n}.php"), "/weg-#.php"),
        ("/wiki/fig", "/wiki/Main", rows("/wiki/{name}"), "/*/fig"),
        ("/item/2", "/item/1", [], "/item/#"),
        ("/i?a=weg;id=1", "/", rows("/i?a=weg;id={n}"), "/i?a=weg&id=#"),
        ("/commit/8f446f", "/log", [], "/commit/#"),
        ("/x/add123", "/log", [], "/x/add#"),
        ("/get/a@b-4D3LTHIXVBSSSARD.gz", "/", [], "/get/a@b-#.gz"),
    ],
)
def test_the_wide_shape_leaves_the_item_open(link, page, links, wide):
    assert str(shapes_of(*on_site(link, page), links).wide) == f"h{wide}"


values = st.sampled_from(["", "1", "27", "a", "b", "a1", "9f3a9f3a9f", "%2F", "*", "#"]).map(
    lambda value: value.replace("#", "%23")
)
urls = st.builds(
    lambda path, query: f"http://h/{'/'.join(path)}?{'&'.join(map('='.join, query))}",
    st.lists(values, max_size=3),
    st.lists(st.lists(values, min_size=1, max_size=2), max_size=2),
)


@settings(derandomize=True, max_examples=500)
@given(urls, urls, st.lists(urls, max_size=8))
def test_both_shapes_cover_their_own_link(link, page, links):
    shapes = shapes_of(link, page, links)
    assert shapes.wide.covers(link) and shapes.narrow.covers(link)


def held(link, links, tried=(), target="http://h/"):
    [url], page = on_site(link), "http://h/"
    return str(shape_to_hold(url, shapes_of(url, page, links), links, [page, target], tried, target))


def test_buttons_are_held_together_but_not_a_menu():
    assert held("/x/fig", {url: f"{url[11:]} löschen" for url in rows("/x/{name}")}) == "h/x/*"
    assert held("/x/fig", {url: url[11:] for url in rows("/x/{name}")}) == "h/x/fig"


def test_a_shape_that_has_brought_something_else_is_spared():
    links = dict.fromkeys(rows("/go/{n}"), "")
    assert held("/go/2", links, [Tried("http://h/go/1", None)]) == "h/go/2"
    assert held("/go/2", links, [Tried("http://h/go/1", "http://h/one")]) == "h/go/2"
    assert held("/go/2", links, [Tried("http://h/go/1", "http://h/")]) == "h/go/#"


def test_only_a_link_that_leaves_alone_has_vanished():
    before = rows("/w/{n}")
    shape = shapes_of(before[0], "http://h/", before).wide
    assert has_vanished(before[0], shape, before, [*before[1:], "http://h/w/7"])
    assert not has_vanished(before[0], shape, before, before)
    assert not has_vanished(before[0], shape, before, before[2:])
    assert not has_vanished(before[0], shape, before[:1], [])


def is_view_of_list(url, page, shape, before, shown):
    return is_list_again(url, page, before, shown) and has_lost_no_row(url, shape, before, shown)


def test_a_list_that_comes_back_as_a_view_needs_no_second_look():
    page, before = "http://h/l", rows("/l?x={n}")
    url, shape = before[0], shapes_of(before[0], page, before).wide
    further = rows("/l?x=1&y={n}")
    assert is_view_of_list(url, page, shape, before, further)
    assert is_view_of_list(url, page, shape, before, before + further)
    for shown in (before, before[1:], before[1:] + further, [page]):
        assert not is_view_of_list(url, page, shape, before, shown)
    assert not is_view_of_list(url, "http://h/other", shape, before, further)


@pytest.mark.parametrize(
    ("link", "page", "other", "is_alike"),
    [
        ("/order/7/delete", "/order/7/edit", "/order/8/delete", True),
        ("/order/7/delete", "/order/7/edit", "/order/8/remove", False),
        ("/git/reset", "/git/", "/svn/reset", False),
        ("/logout?next=/tasks", "/tasks?page=2", "/logout?next=/books", True),
        ("/do?verb=reset&next=/tasks", "/tasks", "/do?verb=show&next=/books", False),
    ],
)
def test_a_command_about_an_item_stands_for_that_of_the_other_items(link, page, other, is_alike):
    link, page, other = on_site(link, page, other)
    assert shape_of_command(link, page, {link: "Go"}).covers(other) is is_alike


def test_a_respelling_drops_nothing():
    assert all(is_respelling("http://h/a/7", one) for one in on_site("/a/7/", "/en/A/7.html", "/a/name/7"))
    assert not is_respelling(*on_site("/a/7/toggle", "/a/7"))


def test_a_kind_is_known_after_ten_that_differ_in_one_place():
    tried = on_site(*(f"/i?a=1&id={n}" for n in range(10)))
    assert is_of_known_kind("http://h/i?a=1&id=500", tried)
    assert not is_of_known_kind("http://h/i?a=1&id=500", tried[1:])
    assert not is_of_known_kind("http://h/i?a=2&id=50", tried)
