"""A crawl of one page against stock Scrapy's, and `crawler status`."""

import shutil
from pathlib import Path

from benchmarks.harness import CRAWLER, claim, medians, stock_scrapy, timed
from benchmarks.servers import GeneratedSite


def run(home: Path, runs: int) -> None:
    with GeneratedSite(1) as site:

        def ours(*options: str) -> float:
            shutil.rmtree(home / "one", ignore_errors=True)
            site.arrivals.clear()
            seconds = timed([CRAWLER, "crawl", site.url(), "--out=one", *options], home)
            assert [arrival.path for arrival in site.arrivals] == ["/robots.txt", "/0"]
            return seconds

        seconds = medians(
            {
                "default options": ours,
                "outputs=sitemap,warc": lambda: ours("--outputs=sitemap,warc"),
                "status": lambda: timed([CRAWLER, "status", "one"], home),
                "Scrapy": lambda: timed(stock_scrapy([site.url()]), home),
            },
            runs,
        )
    peer, status = seconds.pop("Scrapy"), seconds.pop("status")
    for name, own in seconds.items():
        claim(own <= peer, f"one page, {name}: {own:.2f} s, {own / peer:.2f} of Scrapy's {peer:.2f} s")
    claim(status < 0.3, f"crawler status: {status:.2f} s")
