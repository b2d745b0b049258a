"""Score and time text extraction on two labelled test sets and on the code blocks of a manual.

    python benchmarks/text_quality.py WCXB ARTICLES PYTHON_DOCS [--only scores|times]

WCXB and ARTICLES are checkouts of Murrough-Foley/web-content-extraction-benchmark and of
scrapinghub/article-extraction-benchmark, whose own `evaluate.py` gives the scores. The exit status is 1
when a target is missed. docs/performance.md explains the method.
"""

import argparse
import contextlib
import gzip
import io
import json
import runpy
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from crawlerproject.core.extract.text import MODES, extract_text

BATCH_PAGES = 10
# What a target says, and whether it is met.
Targets = dict[str, bool]


class Page(NamedTuple):
    """A page in UTF-8."""

    url: str
    body: bytes


def load_wcxb(folder: Path) -> dict[str, Page]:
    pages = {}
    for path in sorted((folder / "test/ground-truth").glob("*.json")):
        body = gzip.decompress((folder / "test/html" / f"{path.stem}.html.gz").read_bytes())
        pages[path.stem] = Page(json.loads(path.read_bytes()).get("url") or "https://site.example/", body)
    return pages


def load_manual(folder: Path) -> list[Page]:
    return [
        Page(f"https://docs.example/{path.relative_to(folder)}", path.read_bytes())
        for path in sorted(folder.rglob("*.html"))
    ]


def score_wcxb(folder: Path, mode: str) -> dict[str, float]:
    """F1 for all pages, and for each kind of page."""
    theirs = runpy.run_path(str(folder / "evaluate.py"))
    texts = {name: extract_text(page.body, page.url, mode).text for name, page in load_wcxb(folder).items()}
    with contextlib.redirect_stdout(io.StringIO()):
        results = theirs["evaluate_results"](theirs["load_ground_truth"]("test"), texts)
    scores = defaultdict(list)
    for result in results:
        scores["all"].append(result["f1"])
        scores[result["page_type"]].append(result["f1"])
    return {kind: fmean(values) for kind, values in scores.items()}


def score_articles(folder: Path, mode: str) -> dict[str, float]:
    truth = json.loads((folder / "ground-truth.json").read_bytes())
    texts = {}
    for name, entry in truth.items():
        body = gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes())
        texts[name] = {"articleBody": extract_text(body, entry["url"], mode).text}
    scores = runpy.run_path(str(folder / "evaluate.py"))["evaluate"](truth, texts, n_bootstrap=0)
    return {name: scores[name] for name in ("f1", "precision", "recall")}


def trim_lines(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")


def code_blocks(page: Page) -> list[str]:
    blocks = (trim_lines(node.text()) for node in LexborHTMLParser(page.body).css("pre"))
    return [block for block in blocks if "\n" in block]


def count_intact(blocks: list[str], text: str) -> int:
    """Count the blocks found as whole lines, blank ones too, each with its own indentation."""
    lines = f"\n{trim_lines(text)}\n"
    return sum(f"\n{block}\n" in lines for block in blocks)


def report_scores(wcxb: Path, articles: Path, manual: list[Page]) -> Targets:
    def listed(scores: dict[str, float]) -> str:
        return ", ".join(f"{name} {value:.3f}" for name, value in scores.items())

    blocks = [code_blocks(page) for page in manual]
    kinds, news, intact = {}, {}, {}
    for mode in MODES:
        kinds[mode], news[mode] = score_wcxb(wcxb, mode), score_articles(articles, mode)
        texts = [extract_text(page.body, page.url, mode).text for page in manual]
        intact[mode] = sum(map(count_intact, blocks, texts)) / sum(map(len, blocks))
        print(f"{mode}\n  WCXB: {listed(kinds[mode])}\n  articles: {listed(news[mode])}")
        print(f"  code blocks intact: {intact[mode]:.1%} of {sum(map(len, blocks)):,}")
    return {
        "main: F1 on WCXB at least 0.905": kinds["main"]["all"] >= 0.905,
        "main: F1 on WCXB's worst kind of page at least 0.75": min(kinds["main"].values()) >= 0.75,
        "main: F1 on the articles at least 0.959": news["main"]["f1"] >= 0.959,
        "main: at least 99% of code blocks intact": intact["main"] >= 0.99,
        "fast: F1 on the articles at least 0.92": news["fast"]["f1"] >= 0.92,
    }


def time_in_turns(pages: list[Page]) -> dict[str, float]:
    """CPU seconds for each mode, taken batch by batch, so that a change in load touches all alike."""
    seconds: dict[str, float] = defaultdict(float)
    extract_text(b"<p>Warming<p>up", pages[0].url, "main")
    for start in range(0, len(pages), BATCH_PAGES):
        for mode in MODES:
            started = time.thread_time()
            for page in pages[start : start + BATCH_PAGES]:
                extract_text(page.body, page.url, mode)
            seconds[mode] += time.thread_time() - started
    return seconds


def report_times(name: str, pages: list[Page]) -> None:
    times = ", ".join(
        f"{mode} {1000 * spent / len(pages):.1f}" for mode, spent in time_in_turns(pages).items()
    )
    print(f"ms a page on {name}: {times}")


def main() -> int:
    parser = argparse.ArgumentParser(description="Score and time text extraction.")
    parser.add_argument("wcxb", type=Path, help="a checkout of web-content-extraction-benchmark")
    parser.add_argument("articles", type=Path, help="a checkout of article-extraction-benchmark")
    parser.add_argument("python_docs", type=Path, help="Python's documentation as HTML")
    parser.add_argument("--only", choices=("scores", "times"))
    args = parser.parse_args()
    for folder in (args.wcxb, args.articles):
        if not (folder / "evaluate.py").is_file():
            parser.error(f"{folder} has no evaluate.py")
    manual = load_manual(args.python_docs)
    if not any(map(code_blocks, manual)):
        parser.error(f"{args.python_docs} has no HTML with code blocks")

    targets: Targets = {}
    if args.only != "times":
        targets |= report_scores(args.wcxb, args.articles, manual)
    if args.only != "scores":
        report_times("WCXB", list(load_wcxb(args.wcxb).values()))
        report_times("Python's docs", manual)
    for target, met in targets.items():
        print("met   " if met else "MISSED", target)
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
