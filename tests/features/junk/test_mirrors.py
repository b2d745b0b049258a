"""Sites that show each of their pages under ever more URLs, and honest ones that look like them."""

import itertools
import random
import re
from urllib.parse import parse_qsl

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
