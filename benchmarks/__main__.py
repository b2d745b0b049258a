"""Run the benchmarks, on a machine that does nothing else. The exit status is 1 if a target is missed."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    big_file,
    big_queue,
    bundles,
    dynamic_sites,
    engine_patches,
    faults,
    generated_sites,
    growth,
    harness,
    junk_cost,
    link_check,
    logins,
    long_crawl,
    old_versions,
    pacing,
    protocols,
    replay_check,
    scrapy_suite,
    sites,
    startup,
    workers,
)
from benchmarks.scripted import clicks, cost, coverage


def _script(name: str) -> None:
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
        harness.missed.append(name)


def main() -> int:
    benchmarks = {
        "sites": lambda home, runs: sites.run(home, runs, arguments.chart),
        "startup": startup.run,
        "pacing": pacing.run,
        "dynamic-sites": dynamic_sites.run,
        "old-versions": old_versions.run,
        "logins": logins.run,
        "protocols": protocols.run,
        "junk-cost": junk_cost.run,
        "generated-sites": lambda home, runs: generated_sites.run(home),
        "outage": faults.run_outage,
        "faults": faults.run,
        "bundles": bundles.run,
        "replay-scripted": replay_check.run_scripted,
        "replay-manual": replay_check.run_manual,
        "replay-sample": replay_check.run_sample,
        "link-check": link_check.run,
        "scripted-sites": coverage.run,
        "clicks": clicks.run,
        "clicks-cost": clicks.run_cost,
        "render-static": cost.run_static,
        "render-gitea": cost.run_gitea,
        "render-mixed": cost.run_mixed,
        "render-memory": cost.run_memory,
        "engine-patches": engine_patches.run,
        "rerank": big_queue.run_rerank,
        "growth": growth.run,
        "big-file": big_file.run,
        "big-queue": big_queue.run,
        "long-crawl": long_crawl.run,
        "scrapy-suite": scrapy_suite.run,
        "report-scale": lambda home, runs: _script("report_scale"),
        "workers": workers.run,
        "redis-workers": lambda home, runs: _script("redis_workers"),
        "redis-cost": lambda home, runs: _script("redis_cost"),
        "redis-faults": lambda home, runs: _script("redis_faults"),
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of: {', '.join(benchmarks)} (default: all)"
    )
    parser.add_argument("--runs", type=int, default=5, help="rounds that a median is taken over")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the figures of `sites` as SVG")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - benchmarks.keys():
        parser.error(f"no such benchmark: {min(unknown)}")
    for name in arguments.names or benchmarks:
        print(f"\n== {name}", flush=True)
        with tempfile.TemporaryDirectory(prefix="crawler-bench-") as home:
            benchmarks[name](Path(home), arguments.runs)
    return 1 if harness.missed else 0


if __name__ == "__main__":
    sys.exit(main())
