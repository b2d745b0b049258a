"""A server breaks down with the status 200, and what only that response linked to must not be lost."""

import time

import pytest

from tests.support.site import Reply, in_turn, redirect
from tests.support.stand_ins import prose
from tests.support.troubled_site import LOGIN_FORM

NOTICE = (
    "<html><title>Wartung</title><p>Wir sind gleich wieder da, bitte haben Sie etwas Geduld mit uns.</html>"
)
LOGIN = {"headers": "Cookie: session=1"}


def document(title, body):
    menu = '<a href="/">Home</a>'
    return (
        f"<!doctype html><html><title>{title}</title>{menu}<h1>{title}</h1>{body}<footer>Club</footer></html>"
    )


def blog():
    """Six lists in a chain, each with five articles that have a picture."""
    routes = {"/": document("Club", f'<p>{prose(0)}<a href="/news/page/1">News</a>')}
    for number in range(1, 7):
        names = [f"story-{chr(96 + number)}{letter}" for letter in "abcde"]
        for name in names:
            routes[f"/news/{name}"] = document(name, f'<p>{prose(name)}<img src="/{name}.png">')
            routes[f"/{name}.png"] = Reply(b"\x89PNG\r\n\x1a\n" + name.encode(), type="image/png")
        rows = "".join(f'<p><a href="/news/{name}">{name}</a> {prose(name, 20)}' for name in names)
        older = f'<a href="/news/page/{number + 1}">Older</a>' * (number < 6)
        routes[f"/news/page/{number}"] = document(f"News {number}", rows + older)
    return routes


BREAKDOWNS = {
    "empty": lambda real: "",
    "a line of text": lambda real: Reply("Rate limit exceeded", type="text/plain"),
    "cut off": lambda real: real[: len(real) * 3 // 4],
    "an error under the real heading": lambda real: (
        real.partition("</h1>")[0] + "</h1><p>SQLSTATE 2002</html>"
    ),
    "home": lambda real: redirect("/"),
}


def assert_has(out, routes):
    saved = set(out.files().values())
    bodies = {path: one.body if isinstance(one, Reply) else one.encode() for path, one in routes.items()}
    assert [path for path, body in bodies.items() if body not in saved] == []
    pages = sum(isinstance(one, str) for one in routes.values())
    assert out.stdout.startswith("Finished") and f"({pages} pages)" in out.stdout


@pytest.mark.parametrize("breakdown", BREAKDOWNS)
def test_one_list_breaks_down_once(serve, crawl, breakdown):
    real = blog()["/news/page/3"]
    site = serve(blog() | {"/news/page/3": in_turn(BREAKDOWNS[breakdown](real), real)})
    assert_has(crawl(site.url()), blog())


@pytest.mark.parametrize("breakdown", ["empty", "a line of text"])
def test_the_whole_site_does_for_a_while(serve, crawl, breakdown):
    routes, began = blog(), []

    def route(hit):
        if hit.path == "/news/page/3" and not began:
            began.append(time.monotonic())
        return (
            BREAKDOWNS[breakdown]("") if began and time.monotonic() < began[0] + 2 else routes.get(hit.path)
        )

    assert_has(crawl(serve({"*": route}).url()), routes)


def test_a_picture_that_got_a_page_leaves_no_text(serve, crawl):
    site = serve(blog() | {"/story-ba.png": in_turn(NOTICE, blog()["/story-ba.png"])})
    out = crawl(site.url(), outputs="sitemap,files,content", text="all")
    assert_has(out, blog())
    assert not any(
        b"Wartung" in body or b"Geduld" in body for body in (out.files() | out.files("content")).values()
    )


@pytest.mark.parametrize("real", [redirect("/news/story-aa"), Reply("", status=404)], ids=["moved", "gone"])
def test_a_url_without_a_page_of_its_own_keeps_nothing_of_the_wall(serve, crawl, real):
    routes = blog() | {"/news/story-db": real}
    walled = {path: in_turn(NOTICE, routes[path]) for path in ("/news/story-db", "/news/story-dd")}
    out = crawl(serve(routes | walled).url(), outputs="sitemap,files,content", text="all", per_host=1)
    assert not any(b"Geduld" in body for body in (out.files() | out.files("content")).values())
    assert "(36 pages)" in out.stdout and f" {len(out.files())} files" in out.stdout
    assert f" {len(out.documents())} texts" in out.stdout


def test_a_redirect_that_broke_down_is_followed_after_all(serve, crawl):
    cut = BREAKDOWNS["cut off"](blog()["/news/story-dc"])
    moved = document("Moved", f"<p>{prose('moved')}")
    site = serve(blog() | {"/news/story-dc": in_turn(cut, redirect("/moved")), "/moved": moved})
    assert moved.encode() in crawl(site.url()).files().values()


def test_real_stubs_cost_few_requests(serve, crawl):
    stubs = {
        path: document(path[6:], f'<p>To do.<img src="{path[5:]}.png">')
        for path in blog()
        if path.endswith(("b", "d"))
    }
    site = serve(blog() | stubs)
    assert_has(crawl(site.url()), blog() | stubs)
    assert len(site.paths) <= len(site.routes) + 6


def test_a_notice_at_the_start_url_is_not_the_site(serve, crawl):
    notice = "<title>Maintenance</title><p>We will be back soon. Please try again later."
    site = serve(blog() | {"/": in_turn(notice, blog()["/"])})
    assert_has(crawl(site.url()), blog())


@pytest.mark.parametrize("wall", ["redirect", "form"])
def test_public_lists_do_not_vouch_for_a_lapsed_login(serve, crawl, wall):
    routes, lapsed = blog(), []

    def route(hit):
        lapsed.extend([hit] * (hit.path == "/news/page/4" and "session=1" in hit.headers["Cookie"]))
        if hit.path.startswith("/news/story") and lapsed and "session=1" in hit.headers["Cookie"]:
            return redirect(f"/login?next={hit.path}") if wall == "redirect" else LOGIN_FORM
        return LOGIN_FORM if hit.path.startswith("/login") else routes.get(hit.path)

    site = serve({"*": route})
    out = crawl(site.url(), **LOGIN, patience="2s", status=1)
    assert "logged the crawl out" in out.stderr and "works again" not in out.stderr
    assert_has(crawl(headers="Cookie: session=2"), routes)
