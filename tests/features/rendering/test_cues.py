"""Which pages of a template are samples for a setting, a label, a class or a folder of their own."""

from contextlib import closing

import pytest

from crawlerproject.core.frontier.sqlite import SqliteFrontier
from crawlerproject.core.model.entry import Entry
from crawlerproject.core.storage.folder import Folder
from crawlerproject.features.rendering.cues import Cues
from tests.support.responses import ORIGIN, parsed

CODE = b"""if (list.dataset.maxPages > 1 || params.has_more || count.value > 0) loadMore(list.dataset.id);
    routes = {single_event: true}; if (location.pathname.startsWith('/jobs/')) go(TREE['/a/tree']);
    document.querySelector('.transcript').append('Read');"""

MENU = "".join(f'<a data-track="to-{"x" * (at % 30)}{at}">' for at in range(500))


@pytest.fixture
def cues(tmp_path):
    folder = Folder(tmp_path)
    folder.take()
    with closing(folder.connect()) as db:
        cues = Cues(SqliteFrontier(db, lambda: False).state, 0)
        cues.read_scripts("family", [CODE], b"<p>")
        yield cues
    folder.unlock()


def page(markup, path="/a/oak"):
    markup += "<script src=/app.js></script>"
    return "family", Entry(path, ORIGIN + path, "host"), parsed(path, markup).script_signs, markup.encode()


def sample_in_vain(cues, *page):
    if is_sample := cues.begin_sample(*page, 0):
        cues.count_idle_sample(*page)
        cues.end_sample(page[1].url)
    return is_sample


@pytest.mark.parametrize(
    ("usual", "other", "is_sample"),
    [
        ("<ul data-max-pages=1>", "<ul data-max-pages=4>", True),
        ("<ul data-max-pages=3>", "<ul data-max-pages=40>", False),
        ("<ul data-colour=red>", "<ul data-colour=blue>", False),
        (
            '<script>params = {"has_more": false}</script>',
            '<script>params = {"has_more": true}</script>',
            True,
        ),
        ("<script>start()</script>", "<script>start(); loadMore(17)</script>", True),
        ("<script>loadMore(16, 0)</script>", "<script>loadMore(17, 1)</script>", True),
        ("<script>loadMore(16, 0)</script>", "<script>loadMore(17, 0)</script>", False),
        ("<input id=count value=0>", "<input id=count value=2>", True),
        ("<input id=count value=False>", "<input id=count value=True>", True),
        ('<b id="count">0</b>', '<b id="count">12</b>', True),
        ("<body class='single-post'>", "<body class='single-event'>", True),
        ("<body class='postid-7'>", "<body class='postid-8 tag-oak'>", False),
        ("<button>Share</button>", "<button>Share</button><button>Answers</button>", True),
        ('<script>{"params": []}</script>', '<script>{"params": [{"a": "Text"}]}</script>', True),
        ('<meta name="count" content="0">', '<meta name="count" content="3">', True),
        pytest.param(f"{MENU}<ul data-max-pages=1>", f"{MENU}<ul data-max-pages=4>", True, id="a menu"),
        ("<p class=a>", "<p class='a transcript'>", True),
    ],
)
def test_only_what_the_scripts_can_tell_apart_is_a_cue(cues, usual, other, is_sample):
    cues.count_idle_sample(*page(usual))
    assert not cues.begin_sample(*page(usual), 0)
    assert cues.begin_sample(*page(other), 0) == is_sample


@pytest.mark.parametrize(("path", "is_sample"), [("/jobs/cook", True), ("/a/tree", True), ("/news/x", False)])
def test_a_path_is_a_cue_if_a_script_names_it(cues, path, is_sample):
    assert cues.begin_sample(*page("", path), 0) == is_sample


def test_an_id_costs_few_samples_and_leaves_room_for_a_rare_cue(cues):
    names = ["ash", "elm", "fir", "oak", "yew", "box"]
    assert sum(sample_in_vain(cues, *page(f"<p data-id={name}>")) for name in names) == 3
    assert cues.begin_sample(*page("<p data-id=bay class=transcript>"), 0)


def test_one_sample_runs_for_a_cue_and_the_cue_stays_unless_that_was_in_vain(cues):
    first, second = (page("<p class=transcript>", path) for path in ("/a/1", "/a/2"))
    assert cues.begin_sample(*first, 0) and not cues.begin_sample(*second, 0)
    cues.end_sample(first[1].url)
    assert sample_in_vain(cues, *second) and not cues.begin_sample(*first, 0)


def test_a_sample_that_is_under_way_hides_no_other_value_and_notes_who_shares_its_own(cues):
    cues.count_idle_sample(*page("<button>Search</button>"))
    first, second = (page("<button>Print</button>", path) for path in ("/a/1", "/a/2"))
    assert cues.begin_sample(*first, 0) and not cues.begin_sample(*second, 0)
    assert cues.begin_sample(*page("<button>Print</button><button>Answer</button>", "/a/3"), 0)
    assert cues.followers_of(first[1].url) == ["/a/2", "/a/3"]


def test_an_id_costs_no_more_samples_if_they_run_at_once(cues):
    names = ["ash", "elm", "fir", "oak", "yew", "box"]
    assert sum(cues.begin_sample(*page(f"<p data-id={name}>", f"/a/{name}"), 0) for name in names) == 3


def test_samples_in_vain_grow_with_the_site(cues):
    pages = [page(f"<button class={'x' * size}>Go</button>") for size in range(1, 20)]
    assert sum(sample_in_vain(cues, *one) for one in pages) == 6
    assert cues.begin_sample(*pages[-1], 200)
