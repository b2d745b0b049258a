"""Archive Debian's Python docs, then verify replay, WACZ, mirror and refresh, and measure the exports.

Run it from the checkout as `python -m benchmarks.replay`. It needs nginx, chromium, python3.11-doc and
.venv-replay, and exits with 1 if a claim does not hold.
"""

import json
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchmarks.harness import claim, missed
from benchmarks.servers import nginx
from tests.support.browser import chromium
from tests.support.crawl import BIN, CRAWLER, Output, crawler, environment
from tests.support.replay import local_failures, mirror_links, pywb, read_index, validate_wacz

DOCS = Path("/usr/share/doc/python3.11/html")
COPIES = 10
# The pages of each copy differ by a comment, or the WARCs would hold them only once.
COPY_PATHS = rf'location ~ ^/copy\d+/(.*)$ {{ alias {DOCS}/$1; sub_filter </body> "<!-- $uri --></body>"; }}'
# A small launcher, because a child's peak memory starts from its parent's.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def crawl(out, *words):
    crawler(
        "crawl", *words, f"--out={out}", "--no-outside-files", "--per-host=8", "--outputs=sitemap,files,warc"
    )
    return Output(out)


def original(url):
    path = DOCS / unquote(urlsplit(url).path)[1:]
    return (path / "index.html" if path.is_dir() else path).read_bytes()


def verify_replay(out, when):
    index = out / "warc/index.cdxj"
    captures, wrong = read_index(index), []
    with pywb(docs=index) as server:
        for capture in captures:
            url, expected = capture["url"], int(capture["status"])
            status, headers, body = server.get("docs", url, capture["timestamp"])
            # For a redirect that only adds a slash, pywb sends one of its own.
            adds_slash = (expected, status) == (301, 307) and headers["Location"].endswith(f"{url}/")
            is_right = status == expected or adds_slash
            if not is_right or (status == 200 and body != original(url)):
                wrong.append(url)
    done = {url for url, row in out.urls().items() if row["outcome"] == "done"}
    wrong += done - {capture["url"] for capture in captures}
    claim(not wrong, f"{when}: pywb replays {len(captures)} captures; wrong or missing: {wrong[:5]}")
    passes = subprocess.run([BIN / "warcio", "check", *warcs(out)]).returncode == 0
    claim(passes, f"{when}: warcio check passes")
    crawler("check", out)


def warcs(out):
    return list((out / "warc").glob("*.warc.gz"))


def verify_wacz(out, path):
    validate_wacz(path)
    with zipfile.ZipFile(path) as package:
        _, *pages = map(json.loads, package.read("pages/pages.jsonl").splitlines())
    rows = out.urls().items()
    html = {url for url, row in rows if row["status"] == "200" and row["content_type"] == "text/html"}
    titled = {page["url"] for page in pages if page["title"] != page["url"]}
    claim(
        titled == html, f"the WACZ is valid, and lists {len(titled)} of {len(html)} pages with their titles"
    )


def verify_mirror(mirror):
    count, broken = mirror_links(mirror)
    claim(not broken, f"the mirror has {count:,} relative links; broken: {broken[:5]}")
    pages = sorted(mirror.glob("*/**/*.html"))[::10]
    with chromium() as browser:
        failed = local_failures(browser, pages)
    claim(not failed, f"Chromium loads {len(pages)} of its pages; failed local requests: {failed[:5]}")


def measure_exports(out):
    """Seconds and peak MB of each command."""
    commands = {
        "export": ["export", out],
        "export --wacz": ["export", out, "--wacz", f"{out}.wacz"],
        "export --mirror": ["export", out, "--mirror", f"{out}-mirror"],
        "check": ["check", out],
    }
    figures = {}
    for name, words in commands.items():
        start = time.monotonic()
        peak = subprocess.check_output(
            [sys.executable, "-c", PEAK_MEMORY, *CRAWLER, *words], env=environment()
        )
        figures[name] = (time.monotonic() - start, int(peak) / 1024)
    return figures


def main():
    with tempfile.TemporaryDirectory() as scratch, nginx(home := Path(scratch), DOCS, COPY_PATHS) as origin:
        out = crawl(home / "one", origin, f"{origin}/library")
        verify_replay(out, "first crawl")
        small = measure_exports(out)
        verify_wacz(out, home / "one.wacz")
        verify_mirror(home / "one-mirror")

        before = sum(path.stat().st_size for path in warcs(out))
        crawl(out, "--refresh")
        added = sum(path.stat().st_size for path in warcs(out)) - before
        claim(0 < added < before / 10, f"a refresh adds {added:,} bytes to {before:,}: {added / before:.1%}")
        verify_replay(out, "after the refresh")

        tenfold = crawl(home / "ten", *(f"{origin}/copy{number}/index.html" for number in range(COPIES)))
        print(f"     {len(tenfold.files()):,} files in the tenfold crawl")
        for name, (seconds, peak) in measure_exports(tenfold).items():
            usual = "{:.1f} s, {:.0f} MB".format(*small[name])
            claim(peak < 1.5 * small[name][1], f"{name}: {usual}; tenfold {seconds:.1f} s, {peak:.0f} MB")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
