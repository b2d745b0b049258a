"""What the browser costs: on manuals, on Gitea, with a few scripted pages, and over a long crawl."""

import json
import os
import re
import statistics
import time
from functools import partial
from pathlib import Path

from benchmarks.harness import CRAWLER, claim, medians, start, timed
from benchmarks.scripted.build import TOOLS, install_tools
from benchmarks.servers import nginx
from benchmarks.sites import SITES
from tests.support.browser import QUIET_FLAGS, chromium_path
from tests.support.crawl import Output
from tests.support.software import Gitea

_MIXED_PAGES, _LONG_PAGES = 200, 1000
_MODES = {"auto": [], "no-clicks": ["--no-clicks"], "never": ["--render=never"]}
_WORD = re.compile(r"\b[^\W\d]+\b")
_SCRIPT = """fetch(location.pathname.replace("html", "json")).then(reply => reply.json())
    .then(html => document.getElementById("app").innerHTML = html);"""


def _write_site(root: Path, pages: int, scripted_every: int) -> None:
    """Page n links to its four children in a tree."""
    root.mkdir()
    (root / "app.js").write_text(_SCRIPT)
    for number in range(pages):
        children = range(4 * number + 1, min(4 * number + 5, pages))
        body = f"<p>{f'Words of page {number}. ' * 100}</p>" + "".join(
            f'<a href="/{n}.html">page {n}</a> ' for n in children
        )
        if (number + 1) % scripted_every == 0:
            (root / f"{number}.json").write_text(json.dumps(body))
            body = "<div id=app></div><script src=/app.js></script>"
        (root / f"{number}.html").write_text(f"<!doctype html><title>Page {number}</title><body>{body}")


def _crawl(url: str, *flags: str) -> list[object]:
    return [
        CRAWLER,
        "crawl",
        url,
        "--out=out",
        "--overwrite=remove",
        "--per-host=8",
        "--no-outside-files",
        *flags,
    ]


def _compare(name: str, crawl: list[object], home: Path, runs: int, most: float) -> None:
    """Leaves the last crawl of each mode in a folder of that name."""
    crawls = {
        mode: partial(timed, [*crawl, f"--out={mode}", "--overwrite=remove", *flags], home)
        for mode, flags in _MODES.items()
    }
    seconds = medians(crawls, runs)
    pages, never = Output(home / "auto").table("pages.csv"), seconds["never"]
    claim(
        seconds["auto"] <= most * never,
        f"{name}: the defaults take {seconds['auto'] / never:.2f} times as long as never ({never:.1f} s), "
        f"and {seconds['no-clicks'] / never:.2f} without clicks; target {most}. "
        f"{sum(row['rendered'] == 'true' for row in pages)} of {len(pages)} pages are rendered",
    )


def run_static(home: Path, runs: int) -> None:
    for name, root in SITES.items():
        with nginx(home, root) as origin:
            crawl = [CRAWLER, "crawl", f"{origin}/index.html", "--per-host=8", "--no-outside-files"]
            _compare(name, [*crawl, "--outputs=sitemap,warc"], home, runs, 1.1)


def run_gitea(home: Path, runs: int) -> None:
    with Gitea(home / "site") as site:
        crawl = [CRAWLER, "crawl", site.url, "--no-outside-files"]
        _compare("Gitea", crawl, home, runs, 2)
        timed([*crawl, "--out=always", "--render=always"], home)
    auto, always = (_words(home / mode) for mode in ("auto", "always"))
    # A word that samples have too, such as a menu's or a month's name, is no page's own text.
    lost = sorted(always - auto)
    claim(not lost, f"Gitea: {len(lost)} words are only in a crawl that renders all {' '.join(lost[:20])}")


def _words(out: Path) -> set[str]:
    return {word for one in Output(out).documents().values() for word in _WORD.findall(one["text"].lower())}


def run_mixed(home: Path, runs: int) -> None:
    install_tools()
    home.chmod(0o755)
    _write_site(home / "site", _MIXED_PAGES, 10)
    launch = {"executable_path": chromium_path(), "args": QUIET_FLAGS, "chromium_sandbox": os.geteuid() != 0}

    def ours(mode: str) -> float:
        seconds = timed(_crawl(url, f"--render={mode}"), home)
        assert (
            sum("Words of" in one["text"] for one in Output(home / "out").documents().values())
            == _MIXED_PAGES
        )
        return seconds

    def peer(pages: str) -> float:
        spider = Path(__file__).with_name("playwright_spider.py")
        words = [
            "-a",
            f"url={url}",
            "-a",
            f"pages={pages}",
            "-O",
            "feed.jsonl",
            "-s",
            "CONCURRENT_REQUESTS_PER_DOMAIN=8",
        ]
        words += ["-s", f"PLAYWRIGHT_LAUNCH_OPTIONS={json.dumps(launch)}", "-L", "INFO"]
        seconds = timed([TOOLS / "bin/python", "-m", "scrapy", "runspider", spider, *words], home)
        assert len((home / "feed.jsonl").read_text().splitlines()) == _MIXED_PAGES
        return seconds

    contenders = {
        "auto": partial(ours, "auto"),
        "always": partial(ours, "always"),
        "scrapy-playwright, every page": partial(peer, "all"),
        "scrapy-playwright, empty pages only": partial(peer, "empty"),
    }
    with nginx(home, home / "site") as origin:
        url = f"{origin}/0.html"
        seconds = medians(contenders, runs)
    auto = seconds.pop("auto")
    for name, other in seconds.items():
        least = 3 if name == "always" else 1
        claim(other / auto >= least, f"{name} takes {other / auto:.1f} times as long as auto ({auto:.1f} s)")


def _family_mb(pid: int) -> float:
    """The proportional memory of a process and all its descendants."""
    try:
        tasks = Path(f"/proc/{pid}/task").iterdir()
        children = [int(child) for task in tasks for child in (task / "children").read_text().split()]
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    except OSError:
        return 0.0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6
    return own + sum(map(_family_mb, children))


def run_memory(home: Path, runs: int) -> None:
    home.chmod(0o755)
    _write_site(home / "site", _LONG_PAGES, 1)
    samples = []
    with nginx(home, home / "site") as origin, start(_crawl(f"{origin}/0.html"), home) as process:
        while process.poll() is None:
            samples.append(_family_mb(process.pid))
            time.sleep(1)
    assert sum(one["rendered"] for one in Output(home / "out").documents().values()) == _LONG_PAGES
    # A tab grows until it is replaced, so each half must span several such cycles.
    half = len(samples) // 2
    first, second = (statistics.quantiles(part, n=10)[-1] for part in (samples[:half], samples[half:]))
    claim(
        second < 1.1 * first,
        f"crawler and browser hold {first:.0f} MB in the first half, {second:.0f} MB in the second",
    )
