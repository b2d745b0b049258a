"""Pages that misbehave, browsers that crash, and crawls that are killed or shared."""

import os
import signal
import tempfile
import threading
import time
from contextlib import suppress

import pytest

from tests.support.crawl import Output, crawler
from tests.support.scripted import ALL_OUTPUTS, ARTICLE, application, browser_processes, data, shell
from tests.support.site import Reply, page, redirect, wait_until


@pytest.fixture
def temporary():
    """A TMPDIR by which the crawl's browser is told from others. Chromium needs a short path."""
    with tempfile.TemporaryDirectory() as path:
        yield path


def test_a_bad_page_costs_only_its_own_rendering(serve, crawl, temporary):
    bad = {
        "/hangs": ("for (;;);", "hangs"),
        "/dialogs": ("for (;;) confirm('Sure?');", "dialogs|hangs"),
        "/leaves": ("location = '/' + 'elsewhere'", "navigates to"),
        "/grows": ("app.hidden = true; app.append('x'.repeat(22e6))", "grows past|hangs"),
        "/eats": ("for (const all = [];;) all.push(new Array(1e7).fill(0.5));", "memory|hangs"),
    }
    served = "<p>Served words</p><div id=app></div>"
    clock = "(function tick() { app.title = Date.now(); setTimeout(tick, 10); })(); show('Ticking')"
    site = serve({
        "/": page(*bad, "/good", "/ticks", "/sticks"),
        **{path: shell(code, body=served) for path, (code, _) in bad.items()},
        "/good": shell(f"show('{ARTICLE}')"),
        "/ticks": shell(clock),
        "/sticks": shell("show('<p>Drawn</p><button>Go</button>'); app.onclick = () => { for (;;); }"),
        "/elsewhere": page(text=ARTICLE),
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", timeout=5, per_host=4, env={"TMPDIR": temporary})
    rows, documents = out.urls(site), out.documents(site)
    for path, (_, causes) in bad.items():
        has_broken_down = "hangs" in rows[path]["reason"] or "crashed" in rows[path]["reason"]
        assert rows[path]["outcome"] == ("failed" if has_broken_down else "done")
        assert rows[path]["reason"].startswith("not_rendered: ")
        assert any(cause in rows[path]["reason"] for cause in causes.split("|"))
        assert (documents[path]["text"].strip(), documents[path]["rendered"]) == ("Served words", False)
    assert documents["/good"]["rendered"] and "Ticking" in documents["/ticks"]["text"]
    assert rows["/sticks"]["reason"] == "partly_rendered: after a click, it hangs for 5 s"
    assert "Drawn" in documents["/sticks"]["text"]
    assert rows["/elsewhere"]["outcome"] == "done"
    assert out.stdout.startswith("Incomplete") and "The browser broke down on " in out.stdout
    assert "pages could not be rendered" in out.stdout and out.table("broken_links.csv") == []
    wait_until(lambda: not browser_processes(temporary), 10)
    assert os.listdir(temporary) == []


def held_application(serve):
    """The data of /b is sent only once `go` is set."""
    site, asked, go = (
        serve(application({"/": ["/a", "/b"], "/a": [], "/b": []})),
        threading.Event(),
        threading.Event(),
    )
    reply = site.routes["/api?path=%2Fb"]
    site.routes["/api?path=%2Fb"] = lambda hit: (asked.set(), go.wait(60), reply)[-1]
    return site, asked, go


def assert_complete(site, *outs):
    titles = {path: one["title"] for out in outs for path, one in out.documents(site).items()}
    assert titles == {path: f"Title of {path}" for path in ("/", "/a", "/b")}


def test_a_crash_or_a_freeze_is_retried_and_then_left_to_a_retry(serve, crawl, temporary):
    def after_killing(kinds, reply):
        def respond(hit):
            kind = next(kinds, None)
            for pid, line in browser_processes(temporary).items() if kind else ():
                is_browser = "--type=" not in line and not line.startswith("/bin/sh")
                if "crashpad_handler" in line:
                    continue  # it runs apart from the browser, and ends by itself
                if kind == "frozen":
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGSTOP)
                elif is_browser if kind == "browser" else "--type=renderer" in line:
                    os.kill(pid, signal.SIGKILL)
            return reply

        return respond

    # Each try asks for another URL, so each meets the next killing.
    code = "show(await get(`/data${location.pathname}?${Math.random()}`))"
    killings = {"/a": iter(["browser", "frozen", "tab"]), "/b": iter(["tab"] * 4)}
    site = serve(
        {
            "/": page("/a", "/b"),
            **{path: shell(code, f"<p>Served {path}<div id=app></div>") for path in killings},
        }
    )
    site.routes["*"] = lambda hit: after_killing(killings[hit.path[5:7]], data("Loaded"))(hit)
    options = {"outputs": ALL_OUTPUTS, "text": "all", "per_host": 1, "env": {"TMPDIR": temporary}}
    out = crawl(site.url(), **options)
    assert [out.urls(site)[path]["outcome"] for path in killings] == ["done", "failed"]
    assert ["Loaded" in out.documents(site)[path]["text"] for path in killings] == [True, False]
    assert "broke down on 1 page" in out.stdout and "--retry-failed" in out.stdout
    wait_until(lambda: not browser_processes(temporary), 10)
    crawler("check", out)

    out = crawl(retry_failed=True, **options)
    assert "Loaded" in out.documents(site)["/b"]["text"]
    assert out.stdout.startswith("Finished") and "(3 pages), 0 failed" in out.stdout


def test_a_page_is_tried_again_if_its_data_met_a_block(serve, crawl):
    blocks = {"/a": Reply("No", 403), "/b": page(title="One moment"), "/c": redirect("/login")}
    code = "show((await (await fetch('/data' + location.pathname)).json()).text)"
    site = serve({"/": page(*blocks, "/closed"), "/closed": shell(code), "/data/closed": Reply("No", 403)})
    for path, block in blocks.items():
        site.routes[path], first = shell(code), iter([block])
        site.routes[f"/data{path}"] = lambda hit, first=first: next(first, data({"text": ARTICLE}))
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", retry_wait="50ms")
    assert [out.documents(site)[path]["text"].strip() for path in blocks] == [ARTICLE.strip()] * 3
    assert out.reasons(site).keys() == {"/closed", "/data/closed"}
    assert site.paths.count("/closed") <= 4  # with one retry, and a health check for each of the two URLs
    crawler("check", out)


@pytest.mark.parametrize("block", [Reply("No", 403), page(title="One moment")], ids=["403", "challenge"])
def test_two_blocks_that_each_begin_at_a_pages_data_do_not_pass_for_its_answer(serve, crawl, block):
    application = shell("show((await (await fetch('/data')).json()).html)")
    site = serve({"/": page("/app"), "/after": page(text=ARTICLE)})

    def is_blocked():
        """The second block is still on for the request after the data's."""
        return site.paths.count("/data") == 2 and not checks

    def send_page(hit):
        if is_blocked():
            checks.append(hit)
            return block
        return application

    checks, answer = [], data({"html": f"<p>{ARTICLE}<a href=/after>On</a>"})
    site.routes["/app"] = send_page
    site.routes["/data"] = lambda hit: block if site.paths.count("/data") <= 2 else answer
    out = crawl(site.url(), outputs=ALL_OUTPUTS, retry_wait="50ms")
    assert "/after" in out.documents(site) and not out.reasons(site)


def test_only_one_page_waits_for_a_long_poll(serve, crawl):
    paths, over = [f"/{name}" for name in "abcd"], threading.Event()
    code = f"get('/po' + 'll?_=' + Date.now()); show(`<p>${{location.pathname}} {ARTICLE}`)"
    site = serve(
        {"/": page(*paths), **dict.fromkeys(paths, shell(code)), "*": lambda hit: over.wait(90) and None}
    )
    try:
        out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", timeout=2, per_host=1)
    finally:
        over.set()
    assert all(ARTICLE.strip() in out.documents(site)[path]["text"] for path in paths)
    assert sum(path.startswith("/poll") for path in site.paths) == 1
    assert all("long poll" in out.urls(site)[path]["reason"] for path in paths)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_no_browser_outlives_a_crawl_and_the_next_run_finishes_it(serve, crawl, temporary, stop):
    site, asked, go = held_application(serve)
    process = crawl.start(site.url(), outputs=ALL_OUTPUTS, env={"TMPDIR": temporary})
    assert asked.wait(60) and browser_processes(temporary)
    process.send_signal(stop)
    process.wait(20)
    wait_until(lambda: not browser_processes(temporary) and not os.listdir(temporary), 20)
    go.set()
    out = crawl(outputs=ALL_OUTPUTS)
    assert_complete(site, out)
    assert stop == signal.SIGKILL or site.paths.count("/app.js") == 1
    crawler("check", out)


def test_a_page_waits_for_another_workers_connection_to_a_cdn(serve, crawl, server, tmp_path):
    page_asked, file_asked = threading.Event(), threading.Event()

    def slow_file(hit):
        file_asked.set()
        page_asked.wait(60)
        # Time for the page to be rendered, and for its request to arrive if it does not wait.
        time.sleep(3)
        return Reply(b"PK", type="application/zip")

    def app(hit):
        file_asked.wait(60)
        page_asked.set()
        return shell(f"show(await get('{cdn.url('/data')}'))")

    words = data(ARTICLE, headers={"Access-Control-Allow-Origin": "*"})
    cdn = serve({"/a.zip": slow_file, "/data": words}, host="127.0.0.2")
    site = serve({"/": page(cdn.url("/a.zip"), "/app"), "/app": app})
    outs = [Output(tmp_path / name) for name in ("one", "two")]
    # With one request each, the file and the page are with different workers.
    job = {"redis": server.url, "job": "j", "per_host": 1, "concurrency": 1, "outputs": ALL_OUTPUTS}
    workers = [crawl.start(site.url(), out=out, **job) for out in outs]
    assert [worker.wait(90) for worker in workers] == [0, 0]
    assert cdn.most_busy == 1 and {"/a.zip", "/data"} <= set(cdn.paths)


def test_redis_workers_render_and_share_the_connection_limit(serve, crawl, server, tmp_path):
    paths = [f"/page-{name}" for name in "abcdefgh"]
    site = serve(application({"/": paths} | {path: [] for path in paths}), wait=0.03)
    outs = [Output(tmp_path / name) for name in ("one", "two")]
    workers = [
        crawl.start(site.url(), out=out, outputs=ALL_OUTPUTS, redis=server.url, job="j") for out in outs
    ]
    assert [worker.wait(90) for worker in workers] == [0, 0]
    assert {path for out in outs for path, one in out.documents(site).items() if one["rendered"]} == {
        "/",
        *paths,
    }
    assert site.most_busy <= 2 and site.paths.count("/app.js") <= 3
    for out in outs:
        crawler("check", out)


def test_a_page_that_is_slow_to_parse_is_taken_whole(serve, crawl):
    stall = "for (const end = Date.now() + 100; Date.now() < end; );"
    parts = (f"<script>{stall} document.write('<p>Part ' + {n} + '.')</script>" for n in range(90))
    site = serve({"/": "<title>Slow</title><body>" + "".join(parts)})
    out = crawl(site.url(), outputs="content", render="always", text="all")
    assert "Part 89." in out.documents(site)["/"]["text"]
