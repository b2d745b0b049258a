"""How much of the permitted rate is used on 200 hosts at one request a second, five of them slow."""

import itertools
from collections import defaultdict
from pathlib import Path

from benchmarks.harness import CRAWLER, claim, medians, stock_scrapy, timed
from benchmarks.servers import GeneratedSite

ADDRESSES = [f"127.0.1.{n}" for n in range(1, 201)]
SLOW = set(ADDRESSES[::40])
WARM_UP, WINDOW = 3, 15


def run(home: Path, runs: int) -> None:
    least_gap = {"crawler": 1e9, "Scrapy": 1e9}

    def share_used(who: str) -> float:
        with GeneratedSite(10_000, ADDRESSES, wait=lambda address: 2 * (address in SLOW)) as site:
            urls, seconds = [site.url(address) for address in ADDRESSES], WARM_UP + WINDOW + 2
            command = [CRAWLER, "crawl", *urls, "--out=paced", "--overwrite=remove", "--outputs=sitemap,warc"]
            command += ["--delay=1", "--concurrency=64", f"--max-time={seconds}"]
            if who == "Scrapy":
                settings = {"DOWNLOAD_DELAY": 1, "DOWNLOAD_DELAY_JITTER": 0, "CLOSESPIDER_TIMEOUT": seconds}
                command = stock_scrapy(
                    urls, CONCURRENT_REQUESTS=64, CONCURRENT_REQUESTS_PER_DOMAIN=2, **settings
                )
            timed(command, home)
        times = defaultdict(list)
        for arrival in site.arrivals:
            times[arrival.address].append(arrival.time)
        gaps = (later - earlier for host in times.values() for earlier, later in itertools.pairwise(host))
        least_gap[who] = min(least_gap[who], *gaps)
        opens = site.arrivals[0].time + WARM_UP
        return (
            sum(opens <= arrival.time < opens + WINDOW for arrival in site.arrivals) / WINDOW / len(ADDRESSES)
        )

    share = medians({who: lambda who=who: share_used(who) for who in least_gap}, runs)
    claim(
        share["crawler"] >= 0.9, f"{share['crawler']:.1%} of the permitted rate; Scrapy {share['Scrapy']:.1%}"
    )
    claim(
        least_gap["crawler"] >= 1,
        f"least gap on a host {least_gap['crawler']:.4f} s; Scrapy {least_gap['Scrapy']:.4f} s",
    )
