"""What a rendered page gives, and which pages are rendered."""

import re
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from tests.support.crawl import Output, crawler
from tests.support.sample import png
from tests.support.scripted import ALL_OUTPUTS, ARTICLE, application, data, script, shell
from tests.support.site import Reply, in_turn, page, redirect

NO_BROWSER = {"PATH": str(Path(sys.executable).parent)}

EVERYTHING = """
    show(`<p>${await get("/graphql", {method: "POST", body: "query"})}</p>`);
    await import("/" + "chunk.js");
    show("<x-card><b slot=name>slotted words</b></x-card><details><summary>More</summary></details>");
    customElements.define("x-card", class extends HTMLElement {
        connectedCallback() {
            this.attachShadow({mode: "open"}).innerHTML =
                "<a href=/from-shadow>shadow words</a> <slot name=name></slot>";
        }
    });
    document.querySelector("details").ontoggle = event => event.target.append("folded words");
    new Worker("/worker.js").onmessage = event => show(`<p>${event.data}</p>`);
    show("<section hidden style='display: none'>slide words</section>");
    setTimeout(() => show("<p>late words</p>"), 300);
    show("<iframe src=/framed></iframe><div style='height: 3000px'></div><img>");
    show("<div style='height: 3000px'></div>");
    const image = document.querySelector("img");
    new IntersectionObserver(([seen]) => seen.isIntersecting && (image.src = "/la" + "zy.png"))
        .observe(image);
    let loaded = 0;
    onscroll = async () => {
        if (scrollY + innerHeight > document.body.scrollHeight - 50 && loaded < 2)
            show(`<p style="height: 500px">${await get(`/more?page=${++loaded}`)}</p>`);
    };
    document.title = "Set by a script";
    document.head.insertAdjacentHTML("beforeend", "<meta name=description content='Also by a script'>");
    alert("Welcome");
"""


def test_a_rendered_page_gives_its_text_links_metadata_and_files(serve, crawl):
    site = serve({
        "/": shell(EVERYTHING),
        "/graphql": lambda hit: data(f"posted {hit.body.decode()}"),
        "/chunk.js": script("document.querySelector('#app').append('chunk words')"),
        "/worker.js": script("fetch('/for-worker').then(reply => reply.text()).then(postMessage)"),
        "/for-worker": data("worker words"),
        "/framed": page(text="framed words"),
        "/from-shadow": page(text=ARTICLE),
        "/lazy.png": Reply(png(1), type="image/png"),
        **{f"/more?page={number}": data(f"scrolled words {number}") for number in (1, 2)},
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", screenshots=True)

    home = out.documents(site)["/"]
    kinds = ("chunk", "shadow", "slotted", "folded", "worker", "late", "framed", "slide")
    phrases = ["posted query", "scrolled words 1", "scrolled words 2", *(f"{kind} words" for kind in kinds)]
    assert [phrase for phrase in phrases if phrase not in home["text"]] == []
    assert (home["title"], home["description"], home["rendered"]) == (
        "Set by a script",
        "Also by a script",
        True,
    )
    assert out.documents(site)["/from-shadow"]["rendered"] is False

    assert Counter(site.paths) == Counter(list(site.routes))
    assert {hit.headers["User-Agent"].partition("/")[0] for hit in site.hits} == {"crawlerproject"}
    got = set(site.routes) - {"/graphql"}
    assert {path for path, row in out.urls(site).items() if row["outcome"] == "done" and row["file"]} == got
    assert (out / out.urls(site)["/"]["file"]).read_text() == site.routes["/"]
    picture, markup = f"urn:fullPage:{site.url()}", f"urn:rendered:{site.url()}"
    assert sorted(out.archived()) == sorted([picture, markup, *map(site.url, ["/robots.txt", *site.routes])])
    (screenshot,) = out.files("screenshots").values()
    assert screenshot.startswith(b"\x89PNG") and screenshot == out.records("resource")[0][3]
    assert [row["url"] for row in out.table("pages.csv") if row["rendered"] == "true"] == [site.url()]
    assert "Rendered in a browser: 1 page" in out.stdout
    crawler("check", out)
    crawler(
        "extract", out / "warc", "--out", again := out.path.with_name("again"), "--text=all", "--parsers=1"
    )
    assert Output(again).documents(site)["/"]["text"] == home["text"]


def test_routes_are_pages_and_a_refresh_renders_them_again(serve, crawl):
    routes = {
        "/": ["/a", "/b", "/c", "#/x", "#/", "#top"],
        "/a": [],
        "/b": [],
        "/c": [],
        "/x": ["#/y"],
        "/y": [],
    }
    site = serve(application(routes))
    out = crawl(site.url(), outputs=ALL_OUTPUTS)
    titles = {path: document["title"] for path, document in out.documents(site).items()}
    assert titles == {
        path: f"Title of {path.removeprefix('/#')}" for path in ("/", "/a", "/b", "/c", "/#/x", "/#/y")
    }
    assert out.reasons(site) == {}
    assert site.paths.count("/app.js") == 1

    site.routes["/api?path=%2Fb"] = data({"title": "New", "text": ARTICLE, "links": []})
    unchanged = site.routes["*"]
    site.routes["*"] = lambda hit: Reply(status=304) if hit.headers["If-None-Match"] else unchanged
    out = crawl(refresh=True, outputs=ALL_OUTPUTS)
    assert out.documents(site)["/b"]["title"] == "New"
    assert site.paths.count("/app.js") == 2
    crawler("check", out)
    crawler("extract", out / "warc", "--out", again := out.path.with_name("again"), "--parsers=1")
    texts = {path: document["text"] for path, document in Output(again).documents(site).items()}
    assert texts.items() >= {path: document["text"] for path, document in out.documents(site).items()}.items()


def test_a_start_url_keeps_its_route_through_a_redirect(serve, crawl):
    site = serve(application({"/new/": [], "/caf%C3%A9": ["#/y"], "/y": [], "/z": []}))
    site.routes["/old/"] = redirect("/new/")
    site.routes["/api?path=%2Fcaf%25C3%25A9"] = site.routes["/api?path=%2Fcaf%C3%A9"]
    out = crawl(site.url("/old/#/café"), outputs=ALL_OUTPUTS)
    assert out.documents(site).keys() == {"/new/", "/new/#/caf%C3%A9", "/new/#/y"}
    assert "Queued 1 of 1" in crawler("add", out, "/new/#/z").stdout
    assert crawl(outputs=ALL_OUTPUTS).documents(site)["/new/#/z"]["title"] == "Title of /z"
    crawler("check", out)


def test_without_rendering_a_start_url_loses_its_route(serve, crawl):
    site = serve(application({"/": []}))
    crawl(site.url("/#/x"), render="never")
    assert site.paths.count("/") == 1


def test_a_fresh_start_removes_the_screenshots_of_the_crawl_and_no_other_file(serve, crawl):
    site = serve({"/": page(text=ARTICLE)})
    folder = crawl(site.url(), render="always", screenshots=True).path / "screenshots"
    (taken,) = folder.iterdir()
    mine = taken.with_name(f"copy-of-{taken.name}")
    mine.write_bytes(taken.read_bytes())
    crawl(site.url(), overwrite="remove")
    assert list(folder.iterdir()) == [mine]


def test_a_late_gain_brings_back_the_pages_passed_over_and_a_clock_is_none(serve, crawl):
    products, clocks = (
        [f"/{kind}/{number}" for number in range(size)] for kind, size in (("p", 6), ("c", 11))
    )
    boxed = "<div class=more></div><script src=/{}.js></script>"
    site = serve({
        "/": page(*products, *clocks, text=ARTICLE) + "<script>var counted = 1</script>",
        **{path: page(text=path + ARTICLE) + boxed.format("reviews") for path in products},
        **{path: page(text=path + ARTICLE) + boxed.format("clock") for path in clocks},
        "/reviews.js": script("const p = location.pathname; if (p > '/p/1') document.body.append('on' + p)"),
        "/clock.js": script("document.body.append(`It is ${new Date().toISOString()}`)"),
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", per_host=1)
    documents = out.documents(site)
    assert [path for path in products if f"on{path}" in documents[path]["text"]] == products[2:]
    assert sum(documents[path]["rendered"] for path in clocks) == 8 and not documents["/"]["rendered"]
    assert "(18 pages)" in out.stdout and "14 pages. 3 more with scripts went without" in out.stdout
    assert site.paths.count("/reviews.js") == 1
    crawler("check", out)


def test_a_saved_page_that_redirects_on_its_visit_with_the_browser_keeps_its_text(serve, crawl):
    paths = [f"/c/{number}" for number in range(11)]
    boxed = "<div class=more></div><script src=/clock.js></script>"
    site = serve({
        "/": page(*paths, text=ARTICLE),
        **{path: in_turn(page(text=path + ARTICLE) + boxed, redirect(f"{path}.txt")) for path in paths},
        **{f"{path}.txt": Reply(f"Moved from {path}", type="application/octet-stream") for path in paths},
        "/clock.js": script("document.body.append(`It is ${new Date().toISOString()}`)"),
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", per_host=1)
    assert any(site.paths.count(path) > 1 for path in paths)
    assert set(out.documents(site)) == {"/", *paths} and " 12 texts" in out.stdout


def test_the_links_of_a_start_page_do_not_wait_for_its_sample(serve, crawl):
    paths, reached = [f"/p/{number}" for number in range(20)], threading.Event()
    code = "fetch('/news').then(reply => reply.text()).then(html => more.innerHTML = html)"
    site = serve({
        "/": page(*paths, text=ARTICLE) + f"<div id=more></div><script>{code}</script>",
        "/news": lambda hit: data(f"<a href=/p/late>The crawl went on: {reached.wait(15)}</a>"),
        **dict.fromkeys([*paths, "/p/late"], lambda hit: reached.set() or page(text=hit.path[1:] + ARTICLE)),
    })  # fmt: skip
    documents = crawl(site.url(), outputs=ALL_OUTPUTS, text="all").documents(site)
    assert "The crawl went on: True" in documents["/"]["text"]
    assert documents.keys() == {"/", "/p/late", *paths}
    assert Counter(site.paths) == Counter(list(site.routes))


def test_data_that_mostly_shows_nothing_is_asked_for_without_the_browser(serve, crawl):
    paths, body = (
        [f"/p/{number}" for number in range(20)],
        "<div class=more></div><script src=/a.js></script>",
    )
    code = """const url = "/api?of=" + location.pathname.slice(3);
        fetch(url).then(reply => reply.json()).then(all => document.body.append(...all));"""
    site = serve({
        "/": page(*paths),
        **{path: page(text=path + ARTICLE) + body for path in paths},
        **{f"/api?of={number}": data([]) for number in range(20)},
        "/a.js": script(code),
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", per_host=1)
    assert sum(out.documents(site)[path]["rendered"] for path in paths) <= 10
    assert set(out.archived()) >= {site.url(f"/api?of={number}") for number in range(20)}
    crawler("check", out)

    site.routes["/api?of=17"] = data(["A fine kettle"])
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", per_host=1, overwrite="remove")
    assert "A fine kettle" in out.documents(site)["/p/17"]["text"]


RARE_REVIEWS = {
    "a script of its own": "const own = document.createElement('script'); own.src = '/api?of=' + id; "
    "window.put = text => document.body.append(text); document.head.append(own);",
    "a query by POST": "fetch('/graphql', {method: 'POST', body: `query { reviews(of: ${id}) }`})"
    ".then(reply => reply.json()).then(all => document.body.append(...all));",
}


@pytest.mark.parametrize("way", RARE_REVIEWS)
def test_rare_reviews_are_found_however_they_are_loaded(serve, crawl, way):
    reviews = {number: ["A fine kettle"] * (number == 13) for number in range(16)}
    site = serve({
        "/": page(*(f"/p/{number}" for number in reviews)),
        **{f"/p/{n}": page(text=f"{n}{ARTICLE}") + "<script src=/a.js></script>" for n in reviews},
        **{f"/api?of={number}": script(f"put({''.join(found)!r})") for number, found in reviews.items()},
        "/graphql": lambda hit: data(reviews[int(re.search(rb"\d+", hit.body)[0])]),
        "/a.js": script(f"const id = location.pathname.slice(3); {RARE_REVIEWS[way]}"),
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", per_host=1)
    assert "A fine kettle" in out.documents(site)["/p/13"]["text"]


def test_a_script_file_of_a_pages_own_is_read_once_and_tells_whether_the_page_needs_the_browser(serve, crawl):
    code = (
        "<script src=/a.js></script><script nomodule src=/old.js></script><script src='/c.js?k={}x'></script>"
    )
    site = serve({
        "/": page(*(f"/p/{n}" for n in range(30))),
        **{f"/p/{n}": page(text=f"{n}{ARTICLE}") + code.format(n) for n in range(30)},
        **{f"/c.js?k={n}x": script("show([])") for n in range(30)},
        "/a.js": script("show = all => document.body.append(...all)"),
        "/old.js": script("document.write('An old browser')"),
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", per_host=1)
    assert sum(one["rendered"] for one in out.documents(site).values()) <= 5
    assert sorted(path for path in site.paths if "c.js" in path) == sorted(f"/c.js?k={n}x" for n in range(30))
    crawler("check", out)

    site.routes["/c.js?k=23x"] = script("show(['A fine kettle that boils quickly'])")
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", per_host=1, overwrite="remove")
    assert "A fine kettle" in out.documents(site)["/p/23"]["text"]


def test_a_resumed_crawl_still_finds_a_cue(serve, crawl):
    rows = '<ul data-pages="{}"><li>Loppu</ul><script src=/a.js></script>'
    site = serve({
        "/": page(*(f"/c/{n}" for n in range(30))),
        **{f"/c/{n}": page(text=f"{n}{ARTICLE}") + rows.format(1 + (n == 23)) for n in range(30)},
        "/a.js": script("const list = document.querySelector('[data-pages]');"
                        "if (list.dataset.pages > 1) list.append('A fine kettle');"),
    })  # fmt: skip
    crawl(site.url(), outputs=ALL_OUTPUTS, text="all", per_host=1, max_pages=10)
    assert "A fine kettle" in crawl(outputs=ALL_OUTPUTS, max_pages=100).documents(site)["/c/23"]["text"]


def test_a_page_with_a_class_that_a_large_script_looks_for_is_rendered(serve, crawl):
    waiting = "<p class=arviot>Hetkinen</p>"
    code = """if (document.querySelector(".arviot"))
        fetch("/a").then(reply => reply.json()).then(text => document.body.append(text));"""
    site = serve({
        "/": page(*(f"/p/{n}" for n in range(30))),
        **{f"/p/{n}": page(text=f"{n}{ARTICLE}") + "<div>" * 5 + "Loppu" + waiting * (n == 23)
           + "<script src=/a.js></script>" for n in range(30)},
        "/a": data(["A fine kettle"]),
        "/a.js": script(code.ljust(10_000)),
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", per_host=1)
    assert "A fine kettle" in out.documents(site)["/p/23"]["text"]


def test_an_id_in_a_route_names_a_page_unless_it_only_scrolls(serve, crawl, tmp_path):
    code = """(onhashchange = () => app.innerHTML = `<h2 id=7><a href="#/?id=7">Ann</a></h2>
        <a href="#/users">All</a> <a href="#/users?id=7">One</a><p>Words of ${%s}`)()"""
    site = serve({
        "/": page("/app/", "/manual/"),
        "/app/": shell(code % "location.hash"),
        "/manual/": shell(code % "location.hash.split('?')[0].slice(2)"),
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all")
    routes = {path for path in out.urls(site) if "#" in path}
    assert routes == {"/app/#/?id=7", "/app/#/users", "/app/#/users?id=7", "/manual/#/users"}
    assert "Words of #/users?id=7" in out.documents(site)["/app/#/users?id=7"]["text"]
    crawler("export", out, "--mirror", tmp_path / "mirror")
    manual = next((tmp_path / "mirror").glob("*/manual/index.html")).read_text()
    assert 'href="index.html#7"' in manual and "http://" not in manual


def test_an_empty_page_that_only_reloads_itself_is_a_wall(serve, crawl):
    site = serve({"/": page("/report"), "/report": shell("document.cookie = 'ok=1'; location.reload()")})
    out = crawl(site.url(), retries=0)
    assert out.reasons(site) == {"/report": "blocked"} and out.stdout.startswith("Incomplete")


def test_the_served_text_stays_if_scripts_take_it_away(serve, crawl):
    site = serve(
        {"/": page(text=ARTICLE) + "<script>document.body.textContent = 'Application error'</script>"}
    )
    assert (
        ARTICLE.strip() in crawl(site.url(), outputs="content", render="always").documents(site)["/"]["text"]
    )


def test_without_a_browser_shells_are_kept_and_counted(serve, crawl):
    paths = [f"/route-{name}" for name in "abcdefgh"]
    menu = "".join(f"<a href={path}>{ARTICLE[:40]} {path}</a>" for path in paths)
    site = serve({"*": f"<title>App</title><nav>{menu}</nav><div id=root></div><script>start()</script>"})
    out = crawl(site.url(), env=NO_BROWSER)
    assert {row["outcome"] for row in out.urls(site).values()} == {"done"}
    assert sorted(site.paths) == ["/", *paths]
    assert "9 pages look empty without their scripts" in out.stdout and "Install Chromium" in out.stdout
    assert out.urls(site)["/"]["reason"] == "not_rendered: no browser" and out.stdout.startswith("Incomplete")

    out = crawl(site.url(), render="never", overwrite="remove")
    assert out.reasons(site) == {} and "Chromium" not in out.stdout


def test_a_missing_browser_is_refused_before_anything_changes(serve, crawl):
    site = serve({"/": page()})
    crawl(site.url())
    refused = crawl(site.url(), render="always", overwrite="remove", env=NO_BROWSER, status=2)
    assert "render=always needs a browser" in refused.stderr
    assert "/no/such/chrome is not a program" in crawl(site.url(), browser="/no/such/chrome", status=2).stderr
    assert site.paths == ["/"] and refused.urls(site)["/"]["outcome"] == "done"


def test_a_browser_that_does_not_start_is_named(serve, crawl, tmp_path):
    broken = tmp_path / "chrome"
    broken.write_text("#!/bin/sh\necho 'libnss3.so is missing' >&2\n")
    broken.chmod(0o755)
    site = serve({"/": shell("")})
    assert "libnss3.so is missing" in crawl(site.url(), browser=broken).stdout
    out = crawl(site.url(), browser=broken, render="always", overwrite="remove", status=1)
    assert "libnss3.so is missing" in out.stderr
    assert crawl(render="never").urls(site)["/"]["outcome"] == "done" and site.paths == ["/"] * 3


def test_the_one_list_with_further_pages_is_rendered(serve, crawl):
    rows = '<ul data-pages="{}"><li>Loppu</ul><script src=/a.js></script>'
    site = serve({
        "/": page(*(f"/c/{n}" for n in range(30))),
        **{f"/c/{n}": page(text=f"{n}{ARTICLE}") + rows.format(1 + (n == 23)) for n in range(30)},
        "/a.js": script(
            "const list = document.body.querySelector('ul');"
            "if (list.dataset.pages > 1) list.innerHTML += `<a href=/${'more'}>More</a>`;"
        ),
        "/more": page(text="The rest"),
    })  # fmt: skip
    crawl(site.url(), per_host=1)
    assert "/more" in site.paths
