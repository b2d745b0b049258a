"""A wall with no sign of its own comes and goes. No URL is left with it."""

import itertools
import threading

import pytest

from tests.support.site import page
from tests.support.troubled_site import TroubledSite

WALLS = ["unknown page", "unknown redirect", "unknown notice", "unknown long page"]


@pytest.fixture
def site():
    site = TroubledSite(40)
    yield site
    site.close()


def flap(site, wall, *spans):
    """The wall is up for the requests in these ranges."""
    site.on_request = lambda count: site.begin(wall) if any(count in one for one in spans) else site.end()


def assert_has_every_page(out, site):
    saved = set(out.files().values())
    assert [path for path, body in site.routes.items() if body.encode() not in saved] == []
    assert out.stdout.startswith("Finished")


@pytest.mark.parametrize("wall", WALLS)
@pytest.mark.parametrize("options", [{"per_host": 1}, {}, {"headers": "Cookie: session=1"}], ids=str)
def test_the_urls_that_met_it_are_fetched_again(site, crawl, wall, options):
    flap(site, wall, range(7, 10), range(12, 15), range(17, 19), range(24, 25))
    assert_has_every_page(crawl(site.url(), **options), site)


@pytest.mark.parametrize("wall", WALLS)
def test_one_that_has_often_passed_is_still_noticed_when_it_stays(site, crawl, wall):
    flap(site, wall, range(6, 10), range(11, 15), range(16, 20), range(21, 1000))
    assert not crawl(site.url(), patience=0, status=1).stdout.startswith("Finished")
    site.on_request = lambda count: site.end()
    assert_has_every_page(crawl(), site)


@pytest.mark.parametrize("wall", WALLS)
def test_one_that_meets_only_the_last_urls_is_waited_out(site, crawl, wall):
    def on_request(count):
        if site.hits[-1].path == "/a/38.html" and not site.troubled_hits:
            site.begin(wall)
            threading.Timer(2, site.end).start()

    site.on_request = on_request
    assert_has_every_page(crawl(site.url(), per_host=1), site)


def test_real_duplicates_cost_few_requests(serve, crawl):
    """Each of sixty texts is at two URLs."""
    texts = {
        f"/{folder}/{folder}{number}": page(
            text=f"Here are a good many words about the thing with number {number}."
        )
        for number in range(60)
        for folder in ("old", "new")
    }
    site = serve({"/": page(*texts), **texts})
    out = crawl(site.url())
    assert out.reasons() == {} and len(out.files()) == 121
    assert len(site.paths) <= 121 + 10


def test_a_counter_in_the_title_does_not_make_a_wall_of_real_duplicates(serve, crawl):
    paths, visits = [f"/shelf/{number}" for number in range(60)], itertools.count()
    text = "This shelf is empty at the moment, and so are a good many of the others."
    site = serve(
        {
            "/": page(*paths),
            **dict.fromkeys(paths, lambda hit: page(title=f"Shelf ({next(visits)})", text=text)),
        }
    )
    assert crawl(site.url()).reasons() == {}
    assert len(site.paths) <= 61 + 15


def test_forms_that_differ_only_in_their_fields_cost_no_checks(serve, crawl):
    form = page(text="Change what you like in this form, and then press the button to save it.")
    forms = {f"/{name}": f'{form}<input name=title value="Tree {ord(name)}">' for name in "abcdefghijkl"}
    site = serve({"/": page(*forms), **forms})
    crawl(site.url())
    assert [site.paths.count(path) for path in forms] == [1] * len(forms)


def test_with_a_login_the_same_answer_is_not_asked_for_twice(serve, crawl):
    done = page(text="Your request was carried out, and there is nothing more for you to do here.")
    paths = [f"/{name}" for name in ("archive-all", "rebuild", "notify-members")]
    site = serve({"/": page(*paths), **dict.fromkeys(paths, done)})
    crawl(site.url(), headers="Cookie: session=1")
    assert [site.paths.count(path) for path in paths] == [1, 1, 1]
