"""A crawl of one page against stock Scrapy's, `crawler status`, and `crawler get` against trafilatura."""

import compileall
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import crawlerproject
from benchmarks.harness import CRAWLER, claim, medians, processor_seconds, stock_scrapy, timed
from benchmarks.servers import GeneratedSite, nginx

_MANUAL = Path("/usr/share/doc/python3.11/html")
# Pages with scripts, of about 20, 50 and 200 kB.
_PAGES = ("tutorial/appetite.html", "tutorial/errors.html", "library/re.html")


def run(home: Path, runs: int) -> None:
    # As an installation does, even where Python is told to write no bytecode.
    compileall.compile_dir(Path(crawlerproject.__file__).parent, quiet=1)
    _crawl_of_one_page(home, runs)
    _get(home, runs)


def _get(home: Path, runs: int) -> None:
    """trafilatura fetches nothing from loopback, so it reads each page from its file, which is less work."""
    peer = shutil.which("trafilatura") or _install_trafilatura(home / "trafilatura")
    with nginx(home, _MANUAL) as origin:
        for page in _PAGES:
            url = f"{origin}/{page}"
            commands: dict[str, list[object]] = {
                "get": [CRAWLER, "get", url, "--no-outside-files"],
                "peer": ["sh", "-c", 'exec "$0" --markdown < "$1"', peer, _MANUAL / page],
            }
            own, other = medians(
                {name: partial(_cpu_seconds, one) for name, one in commands.items()}, runs
            ).values()
            claim(
                own <= other,
                f"crawler get {page}: {own:.2f} s of CPU, {own / other:.2f} of trafilatura's {other:.2f} s",
            )


def _cpu_seconds(command: list[object]) -> float:
    before = processor_seconds()
    timed(command)
    return processor_seconds() - before


def _install_trafilatura(folder: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", "trafilatura==2.4.0"], check=True)
    return folder / "bin/trafilatura"


def _crawl_of_one_page(home: Path, runs: int) -> None:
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
