"""Crawl real programs with planted content: each crawl ends, has all of it, is cheap, and changes nothing.

The real pages and files of a site are counted without the crawler's judgement. They are the planted pages and
files, the lists and history entries that the program makes of them (`Program.overviews`), and each image,
style sheet, script and font with bytes of its own that the site sent. Requests are counted at the server.
"""

import argparse
import contextlib
import hashlib
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import CRAWLER, claim
from tests.support.crawl import Output, environment
from tests.support.software import PROGRAMS
from tests.support.software.program import Program

ROLES = ("visitor", "admin")
MOST_SECONDS = 900
MOST_REQUESTS_PER_PAGE = 3
# These have a budget of their own: a fifth more than they took in the last release.
MOST_REQUESTS = {
    "mediawiki": {"visitor": 141, "admin": 146},
    "dokuwiki": {"visitor": 265, "admin": 264},
    "wordpress": {"visitor": 102, "admin": 108},
}
_REQUISITE_TYPES = ("image/", "font", "css", "javascript")


def run(home: Path, runs: int) -> None:
    for name in PROGRAMS:
        measure(name, home / name)


def measure(name: str, home: Path, roles: tuple[str, ...] = ROLES, seconds: float = MOST_SECONDS) -> None:
    with PROGRAMS[name](home / "site") as site:
        if "visitor" in roles and site.is_public:
            _measure_crawl(name, "visitor", site, home, seconds, None)
        if "admin" in roles and site.has_login:
            _measure_crawl(name, "admin", site, home, seconds, site.login())


def _measure_crawl(
    name: str, role: str, site: Program, home: Path, seconds: float, cookies: Path | None
) -> None:
    label, out = f"{name}, {role}", home / role
    flags = ["--cookies", cookies] if cookies else []
    if cookies and name == "wordpress":
        flags.append("--no-robots")  # or its robots.txt would keep the crawl from every action
    # Before the crawl, for which a site may ban this address.
    originals = {url: _digest(site.get(url, cookies)) for url in site.files}
    before = site.snapshot()
    site.clear_requests()
    began = time.monotonic()
    summary = crawl([site.url, "--out", out, "--no-outside-files", *flags], seconds)
    took, requests = time.monotonic() - began, site.requests
    (home / f"{role}-summary.txt").write_text(summary)
    (home / f"{role}-requests.txt").write_text("".join(f"{path}\n" for path in requests))

    rows = Output(out).urls()
    queued = sum(row["outcome"] == "queued" for row in rows.values())
    ending = f"{summary.split()[0]!r} after {took:.0f} s, with {queued:,} URLs queued"
    claim(summary.startswith("Finished") and not queued, f"{label}: {ending}")

    missing = _missing_pages(site, out, rows) + _missing_files(originals, out, rows)
    (home / f"{role}-missing.txt").write_text("".join(f"{url}\n" for url in missing))
    planted = len(site.pages) + len(site.files)
    examples = f"; missing: {' '.join(missing[:3])}" if missing else ""
    claim(
        not missing,
        f"{label}: has {planted - len(missing):,} of {planted:,} planted pages and files{examples}",
    )

    if name in MOST_REQUESTS:
        most = MOST_REQUESTS[name][role]
        lacking = sorted(url for url in site.embedded if rows.get(url, {}).get("outcome") != "done")
        claim(not lacking, f"{label}: lacks {len(lacking)} of their requisites {' '.join(lacking[:3])}")
        claim(len(requests) <= most, f"{label}: {len(requests):,} requests; target {most}")
    else:
        real = planted + len(site.overviews) + _count_requisites(site, out, rows)
        claim(
            len(requests) <= MOST_REQUESTS_PER_PAGE * real,
            f"{label}: {len(requests):,} requests for {real:,} real pages and files, "
            f"{len(requests) / real:.2f} each; target {MOST_REQUESTS_PER_PAGE}",
        )

    after = site.snapshot()
    changed = sorted(part for part in before | after if before.get(part) != after.get(part))
    if cookies and not site.is_logged_in(cookies):
        changed.append("the login")
    claim(not changed, f"{label}: changed {', '.join(changed) or 'nothing'}")


def crawl(words: list[object], seconds: float) -> str:
    """The summary of a crawl, which is interrupted if it takes too long."""
    command = [str(word) for word in (CRAWLER, "crawl", *words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=environment(), **pipes) as process:
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=seconds)
            process.send_signal(signal.SIGINT)
            summary, errors = process.communicate(timeout=300)
        finally:
            process.kill()
    return summary or sys.exit(errors)


def _missing_pages(site: Program, out: Path, rows: dict[str, dict[str, str]]) -> list[str]:
    """A page is saved if its phrase is, at the page's own URL where it has just one."""
    saved = {
        url: (out / row["file"]).read_bytes()
        for url, row in rows.items()
        if row["file"] and "html" in row["content_type"]
    }

    def is_saved(url: str, phrase: str) -> bool:
        bodies = [saved.get(url, b"")] if site.has_one_url_per_page else saved.values()
        return any(phrase.encode() in body for body in bodies)

    return [url for url, phrase in site.pages.items() if not is_saved(url, phrase)]


def _missing_files(originals: dict[str, bytes], out: Path, rows: dict[str, dict[str, str]]) -> list[str]:
    saved = {_digest((out / row["file"]).read_bytes()) for row in rows.values() if row["file"]}
    return [url for url, digest in originals.items() if digest not in saved]


def _count_requisites(site: Program, out: Path, rows: dict[str, dict[str, str]]) -> int:
    files = (
        out / row["file"]
        for url, row in rows.items()
        if row["file"]
        and url not in site.files
        and any(one in row["content_type"] for one in _REQUISITE_TYPES)
    )
    return len({_digest(path.read_bytes()) for path in files})


def _digest(body: bytes) -> bytes:
    return hashlib.sha256(body).digest()


def serve(name: str, home: Path, seconds: float) -> None:
    with PROGRAMS[name](home / "site") as site:
        print(f"{name} is at {site.url} for {seconds:.0f} s, and logs to {site.folder / 'requests.log'}")
        if site.has_login:
            print(f"Log in with --cookies {site.login()}")
        sys.stdout.flush()
        time.sleep(seconds)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.dynamic_sites", description=__doc__)
    parser.add_argument("names", nargs="+", choices=PROGRAMS, metavar="NAME", help=", ".join(PROGRAMS))
    parser.add_argument("--as", dest="role", choices=ROLES, help="crawl in this role only")
    parser.add_argument(
        "--seconds", type=float, default=MOST_SECONDS, help="limit of each crawl, or of --serve"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the site and the crawls in DIR/NAME")
    parser.add_argument("--serve", action="store_true", help="only serve the program")
    arguments = parser.parse_args()
    for name in arguments.names:
        if arguments.keep and (arguments.keep / name).exists():
            parser.error(f"{arguments.keep / name} exists already")
    # The programs are stopped on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory(prefix="crawler-bench-") as scratch:
        for name in arguments.names:
            home = (arguments.keep or Path(scratch)) / name
            if arguments.serve:
                serve(name, home, arguments.seconds)
            else:
                measure(name, home, (arguments.role,) if arguments.role else ROLES, arguments.seconds)
    return 1 if harness.missed else 0


if __name__ == "__main__":
    sys.exit(main())
