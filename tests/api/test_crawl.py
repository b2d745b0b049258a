"""`crawlerproject.crawl` and `crawlerproject.extract`."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import crawlerproject
from crawlerproject.core.exports.text_feed import TextFeed
from crawlerproject.core.storage.folder import Folder
from tests.support.dynamic_sites import prose
from tests.support.site import Reply, page, wait_until


def chain(serve, pages, wait=0):
    routes = {
        f"/{n}": page(f"/{min(n + 1, pages - 1)}", text=prose(n), title=f"Page {n}") for n in range(pages)
    }
    return serve(routes, wait=wait)


def processes_with(text):
    def environment(path):
        try:
            return path.read_bytes()
        except OSError:
            return b""

    return [path for path in Path("/proc").glob("[0-9]*/environ") if str(text).encode() in environment(path)]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The temporary folder. Its name in their environment tells the crawl's processes."""
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_pages_come_in_a_thread_and_under_asyncio_and_leave_nothing_behind(serve, scratch):
    site = chain(serve, 3)
    before = signal.getsignal(signal.SIGINT), list(logging.root.handlers)

    async def collect():
        return [one async for one in crawlerproject.crawl(site.url("/0"), max_pages=2)]

    with ThreadPoolExecutor(1) as thread:
        in_thread = thread.submit(list, crawlerproject.crawl(site.url("/0"), text_format="markdown"))
        assert sorted(one.title for one in asyncio.run(collect())) == ["Page 0", "Page 1"]
    pages = sorted(in_thread.result(), key=lambda one: one.url)  # they come as their texts get ready
    assert [one.url for one in pages] == [site.url(f"/{n}") for n in range(3)]
    assert prose(2) in pages[2].text and pages[2].metadata["url_depth"] == 2
    assert before == (signal.getsignal(signal.SIGINT), logging.root.handlers)
    assert os.listdir(scratch) == []


def test_leaving_the_loop_stops_a_crawl_that_can_be_resumed(serve, tmp_path, scratch):
    site = chain(serve, 40, wait=0.05)
    pages = crawlerproject.crawl(site.url("/0"), out=tmp_path / "out", outputs="content")
    for first in pages:
        assert first.url == site.url(f"/{first.title.removeprefix('Page ')}")
        break
    assert len(site.paths) < 40
    wait_until(lambda: not processes_with(scratch))
    assert sorted(one.title for one in pages) == sorted(f"Page {n}" for n in range(40))


def test_leaving_a_with_block_stops_a_loop_that_is_still_held(serve, scratch):
    with crawlerproject.crawl(chain(serve, 1000, wait=0.05).url("/0")) as pages:
        titles = (one.title for one in pages)
        assert next(titles).startswith("Page ")
    assert os.listdir(scratch) == []
    wait_until(lambda: not processes_with(scratch))


def test_a_page_that_is_committed_again_with_the_same_text_comes_once(serve, tmp_path):
    list(crawlerproject.crawl(chain(serve, 2).url("/0"), out=tmp_path / "out", outputs="content"))
    feed = TextFeed(folder := Folder(tmp_path / "out"), 0)
    assert len(list(feed.new())) == 2
    with closing(folder.connect()) as db:
        db.execute("UPDATE documents SET rowid = rowid + 10")
    assert list(feed.rest()) == []


def test_a_script_with_no_main_guard_that_is_killed_leaves_nothing(serve, scratch):
    site = chain(serve, 1000, wait=0.05)
    code = f"from crawlerproject import crawl\nfor page in crawl({site.url('/0')!r}): print(page.title)"
    with subprocess.Popen([sys.executable, "-uc", code], stdout=subprocess.PIPE, text=True) as script:
        assert script.stdout.readline().startswith("Page ")
        script.kill()
    wait_until(lambda: not processes_with(scratch) and not os.listdir(scratch))


def test_errors_name_their_cause(serve):
    with pytest.raises(crawlerproject.UsageError, match="did you mean max_pages"):
        crawlerproject.crawl("example.com", max_page=1)
    with pytest.raises(crawlerproject.UsageError, match="nothing to crawl"):
        crawlerproject.crawl([])
    with pytest.raises(crawlerproject.CrawlError, match="404"):
        list(crawlerproject.crawl(serve({"/": Reply(status=404)}).url()))


def test_extract_takes_text_or_bytes_and_loads_no_scrapy():
    html = "<meta charset=latin-1><title>Café</title><nav>Menu</nav>"
    html += f"<article><p>{prose(1)} <a href=b>é</a></article>"
    for given in (html, html.encode("latin-1")):
        found = crawlerproject.extract(given, url="https://example.com/a", text_format="markdown")
        assert found.title == "Café" and found.text.strip() == f"{prose(1)} [é](https://example.com/b)"
    with pytest.raises(crawlerproject.CrawlError, match="cannot be read"):
        crawlerproject.extract("<div>" * 3000)
    code = "import crawlerproject, sys; crawlerproject.extract('<p>Hi'); sys.exit('scrapy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
