"""What the engine patches that exist for speed gain: each crawl with its patch, and without."""

import sys
from functools import partial
from pathlib import Path

from benchmarks.harness import claim, medians, timed
from benchmarks.servers import GeneratedSite

_MAIN = """
import sys
from crawlerproject.scrapy_bridge import compat
if sys.argv[1] != "none":
    setattr(compat, sys.argv[1], lambda *arguments: {{}})
from {module} import {function} as main
sys.argv[1:] = sys.argv[2:]
sys.exit(main())
"""
_SPIDER = """
import asyncio, scrapy

class SlowPipeline:
    async def process_item(self, item):
        await asyncio.sleep(0.05)
        return item

class Spider(scrapy.Spider):
    name = "slow"
    start_urls = [{url!r}]
    custom_settings = {{
        "ADDONS": {{"crawlerproject.Addon": 100}}, "ITEM_PIPELINES": {{SlowPipeline: 100}},
        "CRAWL_OVERWRITE": "remove", "CONCURRENT_REQUESTS_PER_DOMAIN": 2, "COOKIES_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False,
    }}

    def parse(self, response):
        yield from response.follow_all(css="a")
        yield {{"url": response.url}}
"""


def _gain(patch: str, main: str, words: list[object], home: Path, runs: int) -> None:
    module, _, function = main.partition(":")
    python = [sys.executable, "-c", _MAIN.format(module=module, function=function)]
    seconds = medians({off: partial(timed, [*python, off, *words], home) for off in ("none", patch)}, runs)
    ratio = seconds[patch] / seconds["none"]
    claim(ratio > 1, f"without {patch}, the crawl takes {ratio:.2f} times as long")


def run(home: Path, runs: int) -> None:
    with GeneratedSite(3000) as site:
        words = [
            "crawl",
            site.url(),
            "--out=out",
            "--overwrite=remove",
            "--outputs=sitemap,warc",
            "--per-host=8",
        ]
        _gain("download_handlers", "crawlerproject.cli:main", words, home, runs)
    with GeneratedSite(300) as site:
        (home / "slow.py").write_text(_SPIDER.format(url=site.url()))
        _gain("on_item_start", "scrapy.cmdline:execute", ["runspider", "slow.py"], home, runs)
