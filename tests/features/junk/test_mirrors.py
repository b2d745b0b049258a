"""Sites that show each of their pages under ever more URLs, and honest ones that look like them."""

import itertools
import random
import re
from urllib.parse import parse_qsl, quote

import pytest

from tests.support.dynamic_sites import prose
from tests.support.generated_sites.simulation import Simulation
from tests.support.site import Reply, redirect

TREES = "alder birch cedar elm fir hazel larch maple oak pine rowan spruce".split()


def assert_ends_with(texts, reply, folder, most_requests):
    crawl = Simulation(reply, folder, most_requests).run()
    saved = b"".join(crawl.bodies.values()).decode()
    assert crawl.has_ended and [text for text in texts if text not in saved] == []


def test_a_relative_menu_on_a_server_that_reads_only_the_last_name(tmp_path):
    def reply(path, tick):
        menu = "".join(f'<a href="{tree}/">{tree}</a>' for tree in TREES)
        return f"{menu}<p>{prose(path.strip('/').rpartition('/')[2])}"

    assert_ends_with(map(prose, TREES), reply, tmp_path, 500)


@pytest.mark.parametrize("depth", [3, 4])
def test_an_index_by_letters_is_no_such_menu(tmp_path, depth):
    paths = ["/names/" + "/".join(letters) + "/" for letters in itertools.product("abcde", repeat=depth)]
    filled = random.Random(depth).sample(paths, 3)

    def reply(path, tick):
        if path.count("/") == depth + 2:
            return f"<p>{prose(path) if path in filled else 'Nobody has such a name.'}"
        return "".join(f'<a href="{name}/">{name}</a>' for name in ("abcde" if path != "/" else ["names"]))

    assert_ends_with(map(prose, filled), reply, tmp_path, 1000)


def stories(link):
    """Forty stories, each with links to three others. `link(path, asked)` makes the URL of each."""

    def reply(path, tick):
        found = re.match(r"/story/(\d+)", path)
        others = [(int(found[1]) + step) % 40 for step in (1, 7, 13)] if found else range(20)
        links = (f'<a href="{link(f"/story/{one}", path, tick)}">{prose(one, 4)}</a>' for one in others)
        return f"<p>{prose(found[0]) if found else 'News'}</p>{''.join(links)}"

    return reply


STORIES = [prose(f"/story/{number}") for number in range(40)]


def test_a_session_of_grouped_digits(tmp_path):
    def link(path, asked, tick):
        dice = random.Random(tick)
        return f"{path}/{dice.randrange(100, 999)}-{dice.randrange(10**7):07}-{dice.randrange(10**7):07}"

    assert_ends_with(STORIES, stories(link), tmp_path, 300)


def test_a_counter_that_each_link_renews_by_a_redirect(tmp_path):
    show = stories(lambda path, asked, tick: f"{path}?{asked.partition('?')[2]}-1.link")

    def reply(path, tick):
        base, _, query = path.partition("?")
        return show(path, tick) if query.isdigit() else redirect(f"{base}?{tick}")

    assert_ends_with(STORIES, reply, tmp_path, 500)


def test_a_choice_that_all_links_carry_and_a_box_shows(tmp_path):
    def reply(path, tick):
        base, _, query = path.partition("?")
        chosen = dict(parse_qsl(query)).get("with", "").split(",") if query else []
        box = f"<p>Comparing: {', '.join(chosen)}</p>" * bool(chosen)
        if base != "/":
            return f"<p>{prose(base)}</p>{box}" if base[6:] in TREES else Reply(status=404)
        more = [tree for tree in TREES if tree not in chosen and len(chosen) < 4]
        items = (f'<a href="/tree/{tree}{"?" * bool(query)}{query}">{prose(tree, 3)}</a>' for tree in TREES)
        return box + "".join(
            [*items, *(f'<a href="/?with={",".join([*chosen, one])}">+</a>' for one in more)]
        )

    assert_ends_with([prose(f"/tree/{tree}") for tree in TREES], reply, tmp_path, 300)


def articles(handed_on=lambda query, tick: "", widget=lambda path, query: ""):
    """Each page links to all twelve, with a query that it hands on, and has a further link of its own."""

    def reply(path, tick):
        place, _, text = path.partition("?")
        query = dict(parse_qsl(text))
        menu = "".join(f'<a href="/a/{tree}{handed_on(query, tick)}">{tree}</a>' for tree in TREES)
        return f'{menu}<a href="/{handed_on(query, tick)}">Home</a><p>{prose(place)}</p>{widget(path, query)}'

    return reply


def larger_and_smaller(path, query):
    sizes = {"Larger": int(query.get("font", 100)) + 10, "Smaller": int(query.get("font", 100)) - 10}
    return "".join(f'<a href="?font={size}">{text}</a>' for text, size in sizes.items())


WIDGETS = {
    "two counters": (articles(lambda query, tick: f"?req={tick}&amp;seq={7 * tick}"), 120),
    "three tokens": (articles(lambda query, tick: f"?a=x{tick}&amp;b={tick:x}y&amp;c={tick}z"), 120),
    "a way back to the way back": (
        articles(widget=lambda path, query: f'<a href="/a/oak?from={quote(path)}">Report</a>'),
        120,
    ),
    "a text size": (
        articles(lambda query, tick: "".join(f"?font={one}" for one in query.values()), larger_and_smaller),
        130,
    ),
    "a text size that lasts for one page": (articles(widget=larger_and_smaller), 130),
    "a count of the pages seen": (
        articles(
            lambda query, tick: f"?step={int(query.get('step', 0)) + 1}",
            lambda path, query: f"<p>You have seen {query.get('step', 0)} pages",
        ),
        1500,
    ),
}


@pytest.mark.parametrize("name", WIDGETS)
def test_a_widget_on_every_page(tmp_path, name):
    reply, most_requests = WIDGETS[name]
    assert_ends_with([prose(f"/a/{tree}") for tree in TREES], reply, tmp_path, most_requests)


def test_a_pager_that_repeats_short_threads_for_ever_is_no_setting(tmp_path):
    def reply(path, tick):
        place, _, number = path.partition("?page=")
        if place == "/":
            return "".join(f'<a href="/thread/{one}">{prose(one, 3)}</a>' for one in range(20))
        return f'<p>{prose(place)}</p><a href="?page={int(number or 1) + 1}">Next</a>'

    # A long thread that turned up later would lose its pages to that rule.
    assert "junk: parameter page" not in Simulation(reply, tmp_path, 400).run().skipped.values()


def test_a_shuffle_with_a_new_seed_each_time(tmp_path):
    def reply(path, tick):
        if path.startswith("/a/"):
            return f"<p>{prose(path)}"
        dice = random.Random(tick)
        rows = "".join(f'<li><a href="/a/{tree}">{tree}</a>' for tree in dice.sample(TREES, len(TREES)))
        return f'<a href="/?seed={dice.randrange(10**9)}">Shuffle</a><ul>{rows}</ul>'

    assert_ends_with([prose(f"/a/{tree}") for tree in TREES], reply, tmp_path, 120)


def test_endless_lists_below_an_endless_list_are_each_looked_across(tmp_path):
    def reply(path, tick):
        place, _, number = path.partition("?page=")
        menu = "".join(f'<a href="/{tree}">{tree}</a>' for tree in TREES)
        has_rows = not number or (place, number) == ("/spruce", "22")
        rows = prose(path) if has_rows else "None"
        return f'{menu}<p>{rows}</p><a href="?page={int(number or 1) + 1}">Next</a>'

    assert_ends_with([prose("/spruce?page=22")], reply, tmp_path, 2000)
