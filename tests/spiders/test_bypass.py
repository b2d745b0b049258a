"""The generic spider's links go past Scrapy's engine only while nobody could tell."""

import json
import subprocess
import sys

import pytest

from tests.support.crawl import environment
from tests.support.site import Reply, in_turn, page, redirect

SCRIPT = """
import json, sys
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings
from crawlerproject.scrapy_bridge.bypass import Bypass
from crawlerproject.spiders import SiteSpider

url, signal = sys.argv[1:]
heard, bypassed, carry = [], set(), Bypass._carry
Bypass._carry = lambda self, request, *rest: bypassed.add(request.url) or carry(self, request, *rest)

def hear(response):
    heard.append([response.url, response.text])

settings = Settings()
settings.setmodule("crawlerproject.settings")
process = AsyncCrawlerProcess(settings)
crawler = process.create_crawler(SiteSpider)
if signal:
    crawler.signals.connect(hear, getattr(signals, signal))
process.crawl(crawler, url=url, out="out", outputs="warc", retry_wait="10ms", render="never")
process.start()
with open("seen.json", "w") as file:
    json.dump([heard, sorted(bypassed), crawler.stats.get_stats()], file, default=str)
"""


@pytest.mark.parametrize("signal", ["", "response_received", "item_scraped"])
def test_stats_and_signal_handlers_miss_no_response(serve, tmp_path, signal):
    later = in_turn(Reply(status=500), page(text="At the second try."))
    site = serve({"/": page("/hop", "/later"), "/hop": redirect("/end"), "/end": page(), "/later": later})
    command = [sys.executable, "-c", SCRIPT, site.url(), signal]
    subprocess.run(command, cwd=tmp_path, env=environment(), check=True, timeout=120)
    heard, bypassed, stats = json.loads((tmp_path / "seen.json").read_text())
    urls = sorted(map(site.url, ["/", "/hop", "/end", "/later"]))
    assert (stats["item_scraped_count"], stats["retry/count"]) == (4, 1)
    assert stats["response_received_count"] == len(site.hits) + len(site.made_up) - 1
    assert bypassed == ([] if signal else urls)
    if signal:
        assert set(urls) <= set(dict(heard))
        assert "At the second try." in dict(heard)[site.url("/later")]
