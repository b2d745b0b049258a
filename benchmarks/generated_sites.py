"""Generated sites that mix traps with honest look-alikes: no content is lost, and every crawl ends."""

import argparse
import re
import statistics
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.harness import claim, missed
from tests.support.generated_sites import KINDS, generate
from tests.support.generated_sites.examination import Result, examine, examine_simulated

SEEDS = range(1, 501)
SITES_PER_CRAWL = 10


def run(
    home: Path, seeds: range = SEEDS, kind: str | None = None, batch: int = SITES_PER_CRAWL, crawl=examine
) -> None:
    site_costs, costs = [], {}
    sites, lost, endless = Counter(), Counter(), Counter()
    content = ended = 0
    failed = []
    for first in range(0, len(seeds), batch):
        some = seeds[first : first + batch]
        for result in crawl([generate(seed, kind) for seed in some], home / f"seeds-{some[0]}-{some[-1]}"):
            if not result.has_passed:
                print(result.report, flush=True)
                failed.append(result.site.seed)
            content += len(result.site.content)
            ended += not result.fault
            site_costs.append((len(result.requests) / len(result.site.real), result.site.seed))
            requests = _requests_by_kind(result)
            for section in result.site.sections:
                sites[section.kind] += 1
                lost[section.kind] += sum(item in result.lost for item in section.content)
                cost = requests[section.kind] / len(section.real)
                costs.setdefault(section.kind, []).append((cost, result.site.seed))
            if result.fault and requests:
                endless[requests.most_common(1)[0][0]] += 1
        print(f"-- {first + len(some)} of {len(seeds)} sites, {len(failed)} failed", flush=True)

    print(f"\n{'Kind of section':26} Sites   Lost  Endless  Requests for each real page")
    for name in sorted(sites):
        print(f"{name:26} {sites[name]:5} {lost[name]:6} {endless[name]:8}  {_spread(costs[name])}")
    print(f"\nRequests for each real page of a site: {_spread(site_costs)}")
    if failed:
        print(f"Failed seeds: {' '.join(map(str, failed))}")
    claim(not lost.total(), f"{lost.total():,} of {content:,} items of content are lost; target 0")
    claim(ended == len(seeds), f"{ended} of {len(seeds)} crawls end")


def _requests_by_kind(result: Result) -> Counter[str]:
    return Counter(section.kind for section in map(result.site.section_of, result.requests) if section)


def _spread(costs: list[tuple[float, int]]) -> str:
    worst, seed = max(costs)
    return f"median {statistics.median(cost for cost, _ in costs):.1f}, worst {worst:.1f} (seed {seed})"


def _seeds(text: str) -> range:
    found = re.fullmatch(r"(\d+)(?:-(\d+))?", text)
    if not found or not (seeds := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a seed or a rising range, such as 7 or 1-20")
    return seeds


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.generated_sites", description=__doc__)
    parser.add_argument("--seeds", type=_seeds, default=SEEDS, metavar="A-B", help="default: 1-500")
    parser.add_argument("--kind", choices=KINDS, metavar="NAME", help=f"only one of: {', '.join(KINDS)}")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the outputs of the crawls here")
    parser.add_argument("--batch", type=int, default=SITES_PER_CRAWL, metavar="N", help="sites in one crawl")
    parser.add_argument("--simulated", action="store_true", help="crawl in this process, with no socket")
    parser.add_argument("--resume-every", type=int, metavar="N", help="pages; only with --simulated")
    arguments = parser.parse_args()
    if arguments.resume_every and not arguments.simulated:
        parser.error("--resume-every needs --simulated")
    if arguments.batch < 1:
        parser.error("--batch must be at least 1")
    crawl = partial(examine_simulated, run_length=arguments.resume_every) if arguments.simulated else examine
    with tempfile.TemporaryDirectory(prefix="crawler-bench-") as home:
        run(arguments.keep or Path(home), arguments.seeds, arguments.kind, arguments.batch, crawl)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
