"""Which equal responses are checked, and when."""

import pytest

from crawlerproject.features.trouble.page_kinds import kind_of
from crawlerproject.features.trouble.repetitions import Repetitions
from tests.support.responses import entry
from tests.support.site import page
from tests.support.troubled_site import article

NOTICE = page(title="Hetki", text="Palvelu on ruuhkautunut juuri nyt, ja sivua ei voitu ladata kokonaan.")
HOST = entry("/").host


@pytest.fixture
def repetitions():
    return Repetitions()


@pytest.fixture
def accept(repetitions, seen):
    return lambda path, reply: repetitions.remember(entry(path), seen(path, reply), is_repetition=False)


def due(repetitions, *, can_wait=False, may_repeat=lambda entry: True):
    found = repetitions.take_due(HOST if can_wait else None, may_repeat)
    return found and found[1].url


def test_a_check_waits_for_ten_other_pages(repetitions, accept):
    accept("/news/spring", NOTICE)
    accept("/news/autumn", NOTICE)
    for number in range(10):
        assert due(repetitions, can_wait=True) is None
        accept(f"/a/{number}", article(number))
    assert due(repetitions, can_wait=True) == entry("/news/autumn").url


def test_a_page_under_its_own_name_with_a_query_is_no_group(repetitions, accept):
    for path in ("/news/spring", "/news/spring?print=1", "/news/spring/"):
        accept(path, NOTICE)
    assert due(repetitions) is None


def test_a_check_that_differs_only_in_a_count_shows_no_wall(repetitions, accept, seen):
    shelves = [page(title=title, text="Nothing is on this shelf now.") for title in ("Shelf", "Shelf (12)")]
    accept("/north", shelves[0])
    accept("/south", shelves[1])
    group = repetitions.group_of(HOST, seen("/south", shelves[1]))
    assert all(group.may_include(seen("/north", one)) for one in shelves)


def test_checks_come_at_doubling_sizes(repetitions, accept):
    checked = [size for size in range(1, 101) if (accept(f"/a/{size}", NOTICE), due(repetitions))[1]]
    assert checked == [2, 4, 8, 16, 32, 64]


def test_only_a_url_that_may_be_repeated_is_checked(repetitions, accept):
    accept("/a/7", NOTICE)
    accept("/rebuild", NOTICE)
    assert due(repetitions, may_repeat=lambda one: False) is None
    assert due(repetitions, may_repeat=lambda one: "/a/" in one.url) == entry("/a/7").url


@pytest.mark.parametrize(
    ("one", "other", "are_alike"),
    [
        ("/wiki/Oak", "/wiki/Elm/", True),
        ("/show.php?id=7", "/show.php?id=812", True),
        ("/topic/7/replies", "/topic/8/replies", True),
        ("/topic/7/replies", "/topic/7/lock", False),
        ("/index.php?do=show&id=7", "/index.php?do=drop&id=7", False),
        ("/about", "/rebuild", False),
    ],
)
def test_a_kind_leaves_open_the_item_and_never_the_verb(one, other, are_alike):
    assert (kind_of(entry(one).url) == kind_of(entry(other).url)) == are_alike
