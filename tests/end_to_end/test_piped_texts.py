"""`crawler get`, and JSON lines from a running crawl."""

import json
import subprocess
import sys

from tests.support.crawl import CRAWLER, crawler, environment
from tests.support.dynamic_sites import prose
from tests.support.site import Reply, in_turn, page, redirect


def test_get_prints_each_text_in_order_and_names_the_failures(serve, tmp_path):
    site = serve(
        {
            "/moved": redirect("/a"),
            "/a": f"<article><h2>Part</h2><p>{prose(1)} <a href=/next>Next</a></article>",
            "/app": f"<div id=app></div><script>app.innerHTML = '<p>{prose(2)}'</script>",
            "/notes.txt": Reply(prose(3), type="text/plain"),
        }
    )
    urls = [site.url(path) for path in ("/notes.txt", "/moved", "/gone", "/app")]
    done = crawler("get", *urls, cwd=tmp_path, status=1)
    assert done.stdout.index(prose(3)) < done.stdout.index("## Part") < done.stdout.index(prose(2))
    assert done.stderr == f"error: {site.url('/gone')}: http_error: 404 Not Found\n"
    assert "/next" not in site.paths and list(tmp_path.iterdir()) == []


def test_get_needs_no_scrapy_for_a_plain_page_and_prints_what_a_crawl_would(serve):
    site = serve({"/": f"<h1>Part</h1><p>{prose(1)} <a href=/next>Next</a>"})
    program = "import sys; from crawlerproject.cli import main; main(); sys.exit('scrapy' in sys.modules)"
    command = [sys.executable, "-c", program, "get", site.url()]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == crawler("get", site.url(), "--render=auto").stdout


def test_get_renders_a_long_page_to_which_a_script_adds_text(serve):
    story = "".join(f"<p>{prose(number)}" for number in range(12))
    code = f"document.querySelector('article').insertAdjacentHTML('beforeend', '<p>{prose(20)}')"
    site = serve(
        {
            "/": f"<article>{story}</article><script src=/a.js></script>",
            "/a.js": Reply(code, type="text/javascript"),
        }
    )
    assert prose(20) in crawler("get", site.url()).stdout
    assert site.paths == ["/", "/a.js"]


def test_a_crawl_that_takes_over_from_get_repeats_no_request(serve):
    site = serve({"/": redirect("/a", **{"Set-Cookie": "seen=1"}), "/b": prose(1)})
    site.routes["/a"] = Reply("<meta http-equiv=refresh content='0; url=/b'>")
    assert prose(1) in crawler("get", site.url()).stdout
    assert [hit.path for hit in site.hits] == ["/robots.txt", "/", "/a", "/b"]
    assert site.hits[-1].headers["Cookie"] == "seen=1"


def test_get_obeys_the_wait_that_its_first_request_was_told(serve):
    site = serve({"/": in_turn(Reply(status=503, headers={"Retry-After": "2"}), prose(1))})
    assert crawler("get", site.url()).stdout == f"{prose(1)}\n"
    first, second = (hit.time for hit in site.hits if hit.path == "/")
    assert second - first >= 2


def test_lines_are_those_of_the_export_and_a_resumed_run_has_them_all(serve, crawl, tmp_path):
    site = serve({"/": page("/1", "/2", "/copy"), "/1": prose(1), "/2": prose(2), "/copy": prose(2)})
    first = crawl(site.url(), jsonl="-", outputs="content", max_pages=2)
    assert len(list(map(json.loads, first.stdout.splitlines()))) == 2 and "Reached max_pages" in first.stderr
    crawl(jsonl=tmp_path / "texts.jsonl", outputs="content", max_pages=0)
    lines = list(map(json.loads, (tmp_path / "texts.jsonl").read_text().splitlines()))
    exported = list(map(json.loads, crawler("export", crawl.out, "--jsonl", "-").stdout.splitlines()))
    assert sorted(row["text"] for row in lines) == sorted(row["text"] for row in exported)
    assert len(lines) == 3 and lines[0].keys() == exported[0].keys()
    assert "crawl" in crawl(jsonl=crawl.out / "crawl.sqlite3", outputs="content", status=2).stderr
    crawler("check", crawl.out)


def test_a_closed_pipe_stops_the_crawl(serve, tmp_path):
    site = serve({f"/{n}": page(f"/{n + 1}", text=prose(n)) for n in range(1000)}, wait=0.02)
    command = [*CRAWLER, "crawl", site.url("/0"), "--out", tmp_path / "out", "--jsonl", "-"]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert json.loads(run.stdout.readline())["url"].startswith(site.url("/"))
        run.stdout.close()
        assert b"Interrupted" in run.stderr.read() and run.wait() == 130
    assert len(site.paths) < 500
