"""What only the newest Scrapy offers works with our parts too. The oldest Scrapy does not run these."""

import signal
import sqlite3
import threading

import pytest

from tests.support.site import Reply, page, wait_until

ADDON = 'ADDONS = {"crawlerproject.Addon": 100}\nROBOTSTXT_OBEY = False'
HANDLER = 'DOWNLOAD_HANDLERS = {"http": "crawlerproject.download.handler.CurlDownloadHandler"}'
FOLLOWS = """
    class Shop(scrapy.Spider):
        name = "shop"

        async def start(self):
            yield scrapy.Request(self.url, headers={"cookie": "session=6f1d0c9a7be24455a1"})

        def parse(self, response):
            yield {"got": response.url.rpartition("/")[2]}
            yield from response.follow_all(css="a")
"""


def got(project):
    return sorted(item["got"] for item in project.items())


def test_a_feed_that_exists_stops_a_new_crawl_before_any_item_is_lost(project, serve):
    site = serve({"/start": page("/a"), "/a": page()})
    project.add("settings.py", ADDON + '\nFEED_MODE = "create"\nCOMMANDS_MODULE = "crawlerproject.commands"')
    project.spider(FOLLOWS)
    (feed := project.path / "items.jsonl").write_text("mine")
    log = project.crawl("-o", "items.jsonl", url=site.url("/start"), status=1, tracebacks=True)
    assert "the feed items.jsonl exists already" in log
    assert feed.read_text() == "mine"
    feed.unlink()
    project.crawl("-o", "items.jsonl", url=site.url("/start"), tracebacks=True)
    assert got(project) == ["a", "start"]


def test_a_download_that_a_fast_stop_drops_is_fetched_by_the_next_run(project, serve):
    release = threading.Event()
    site = serve({"/start": page("/slow"), "/slow": lambda hit: release.wait(60) and page()})
    project.add("settings.py", ADDON)
    project.spider(FOLLOWS)
    process = project.start("-o", "items.jsonl", url=site.url("/start"))
    wait_until(lambda: "/slow" in site.paths)
    process.send_signal(signal.SIGINT)
    wait_until(lambda: "Closing spider" in (project.path / "stderr").read_text())
    process.send_signal(signal.SIGINT)
    assert "Fast shutdown dropped 1" in project.finish(process)
    release.set()
    project.crawl("-o", "items.jsonl", url=site.url("/start"))
    assert got(project) == ["slow", "start"]


def test_a_spider_that_closes_with_an_error_fails_the_command(project, serve):
    project.add("settings.py", ADDON + '\nCOMMANDS_MODULE = "crawlerproject.commands"')
    project.spider(
        """
        class Shop(scrapy.Spider):
            name = "shop"

            async def start(self):
                yield scrapy.Request(self.url)

            def parse(self, response):
                raise scrapy.exceptions.CloseSpider("banned", error=True)
        """
    )
    assert "Spider closed (banned)" in project.crawl(url=serve({"/": page()}).url(), status=1)


def test_a_cookie_header_in_lower_case_stays_out_of_the_queue(project, serve):
    site = serve({"/start": page()})
    project.add("settings.py", ADDON + "\nCOOKIES_ENABLED = False")
    project.spider(FOLLOWS)
    project.crawl(url=site.url("/start"))
    assert site.hits[0].headers["Cookie"] == "session=6f1d0c9a7be24455a1"
    with sqlite3.connect(project.out / "crawl.sqlite3") as db:
        ((stored,),) = db.execute("SELECT request FROM urls")
    assert "6f1d0c9a7be24455a1" not in stored


@pytest.mark.parametrize("handler", ["", HANDLER], ids=["stock handler", "our handler"])
def test_a_body_in_a_file_an_awaited_request_and_one_more_try(project, serve, handler):
    site = serve({"/start": page(), "/big": Reply(b"x" * 5000, type="application/zip"), "/side": page()})
    project.add("settings.py", f"{ADDON}\n{handler}")
    project.spider(
        """
        class Shop(scrapy.Spider):
            name = "shop"

            async def start(self):
                yield scrapy.Request(self.url + "/start")

            async def parse(self, response):
                if not response.meta.get("retry_times"):
                    yield scrapy.downloadermiddlewares.retry.get_retry_request(response.request, spider=self)
                    return
                yield {"side": (await response.follow("/side")).status}
                yield response.follow("/big", self.saved, meta={"body_file": "big.zip"})

            def saved(self, response):
                yield {"file": response.body_file}
        """
    )
    project.crawl("-o", "items.jsonl", url=site.origin)
    assert site.paths == ["/start", "/start", "/side", "/big"]
    assert project.items() == [{"side": 200}, {"file": "big.zip"}]
    assert (project.path / "big.zip").read_bytes() == b"x" * 5000
    assert any(b"x" * 5000 in block for *_, block in project.out.records("response"))
