"""Crawl generated sites with the real command, and judge what its output holds."""

import contextlib
import itertools
import re
import signal
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from urllib.parse import unquote

from warcio.archiveiterator import ArchiveIterator

from tests.support.crawl import CRAWLER, Output, environment, flags
from tests.support.generated_sites.simulation import Simulation
from tests.support.generated_sites.site import GeneratedSite
from tests.support.responses import ORIGIN
from tests.support.site import Reply, Site

SILENT_SECONDS = 90
STOP_SECONDS = 60


def request_bound(site):
    """A crawl that asks a site for more than this does not end."""
    return 1500 + 10 * len(site.real)


@dataclass
class Result:
    site: GeneratedSite
    requests: list[str]
    rows: dict[str, dict]  # Of urls.csv, by path.
    lost: list
    fault: str  # Why the crawl does not count as ended, if so.

    @property
    def has_passed(self):
        return not self.fault and not self.lost

    @property
    def report(self):
        lines = [f"seed {self.site.seed}: {len(self.requests)} requests", self.site.description]
        if self.fault:
            shapes = Counter(map(_shape, self.requests)).most_common(5)
            lines += [f"DID NOT END: {self.fault}", *(f"  {count:5} {shape}" for shape, count in shapes)]
        for section in self.site.sections:
            if lost := [item for item in section.content if item in self.lost]:
                lines.append(f"LOST {len(lost)} of {len(section.content)} in {section.kind}")
                # A page that no row names lies behind one that was left out, so those with a row come first.
                fates = [(self._fate(item.path), item) for item in lost]
                fates.sort(key=lambda pair: not pair[0])
                lines += [
                    f"  {item.kind} {item.path}: {fate or 'not in urls.csv'}" for fate, item in fates[:4]
                ]
                if not fates[0][0]:
                    left = ((path, self._fate(path)) for path in section.real.values())
                    left = [
                        f"  on the way, {path}: {fate}" for path, fate in left if fate and "done" not in fate
                    ]
                    lines += left[:3]
        return "\n".join(lines).replace("\n", "\n  ")

    def _fate(self, path):
        wanted = self.site.identity(path)
        rows = (row for spelling, row in self.rows.items() if self.site.identity(spelling) == wanted)
        return "; ".join(sorted({f"{row['outcome']} {row['reason']}".strip() for row in rows}))


def _shape(path):
    shape = re.sub(r"[0-9a-f]{10,}|\d+", "#", unquote(path))
    return re.sub(r"=[^&;]*", "=*", shape)[:120]


def _serve(site):
    """Past its bound a site has no more pages, so that the crawl can run out and finish the others."""
    ticks = itertools.count()

    def route(hit):
        tick = next(ticks)
        return site.reply(hit.path, tick) if tick < request_bound(site) else Reply("Gone", status=410)

    return Site({"*": route})


def _watch(process, servers):
    """Wait for the crawl's end, or stop it. Returns what went wrong, if anything."""
    requests, heard = 0, time.monotonic()
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = process.wait(0.2)
            return f"exit status {status}" if status else ""
        if (now := sum(len(server.hits) for server in servers.values())) > requests:
            requests, heard = now, time.monotonic()
        is_flooded = any(len(server.hits) > 2 * request_bound(site) for site, server in servers.items())
        if is_flooded or time.monotonic() - heard > SILENT_SECONDS:
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            return "stopped" if is_flooded else f"no request for {SILENT_SECONDS} s"


def _archived_bodies(out):
    """By URL. A revisit record stands for the body of an earlier one."""
    digests, bodies = {}, {}
    for path in sorted((out / "warc").glob("*.warc.gz")):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                if record.rec_type in ("response", "revisit"):
                    digest = record.rec_headers["WARC-Payload-Digest"]
                    digests[record.rec_headers["WARC-Target-URI"]] = digest
                    if record.rec_type == "response":
                        bodies[digest] = record.content_stream().read()
    return {url: bodies.get(digest, b"") for url, digest in digests.items()}


def _judge(site, server, rows, bodies, fault):
    rows = {url.removeprefix(server.origin): row for url, row in rows.items() if url.startswith(server.url())}
    held = {path: bodies.get(server.url(path), b"") for path, row in rows.items() if row["outcome"] == "done"}
    if len(server.paths) > request_bound(site):
        fault = f"more than {request_bound(site)} requests"
    elif not fault and (queued := sum(row["outcome"] == "queued" for row in rows.values())):
        fault = f"{queued} URLs are still queued"
    return Result(site, server.paths[: request_bound(site)], rows, site.missing_from(held), fault)


def examine(sites, folder):
    """One crawl of all the sites, each on a port of its own. What it prints goes to FOLDER.txt."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        servers = {site: stack.enter_context(contextlib.closing(_serve(site))) for site in sites}
        terminal = stack.enter_context(folder.with_suffix(".txt").open("w"))
        terminal.writelines(f"seed {site.seed}: {server.url()}\n" for site, server in servers.items())
        terminal.flush()
        options = flags(out=folder, overwrite="remove", outputs="sitemap,warc", outside_files=False)
        command = [*CRAWLER, "crawl", *(server.url() for server in servers.values()), *options]
        process = stack.enter_context(
            subprocess.Popen(command, env=environment(), stdout=terminal, stderr=terminal)
        )
        stack.callback(process.kill)
        fault = _watch(process, servers)
    out = Output(folder)
    rows, bodies = (out.urls(), _archived_bodies(out)) if (out / "urls.csv").exists() else ({}, {})
    results = {site: _judge(site, server, rows, bodies, fault) for site, server in servers.items()}
    # An endless site stopped the crawl before the others had their audit, so they get a crawl without it.
    cut_short = [site for site, result in results.items() if result.fault == "stopped"]
    if cut_short:
        results |= zip(cut_short, examine(cut_short, folder.with_name(f"{folder.name}+")), strict=True)
    return list(results.values())


def examine_simulated(sites, folder, run_length=None):
    """The same with only the frontier, the parser and the junk feature, which is three times as fast."""
    for site in sites:
        path = folder / str(site.seed)
        crawl = Simulation(site.reply, path, request_bound(site), site.seed, run_length).run()
        rows = {path: {"outcome": "done", "reason": ""} for path in crawl.bodies}
        rows |= {
            url.removeprefix(ORIGIN): {"outcome": "skipped", "reason": why}
            for url, why in crawl.skipped.items()
        }
        fault = "" if crawl.has_ended else f"more than {request_bound(site)} requests"
        yield Result(site, crawl.requests, rows, site.missing_from(crawl.bodies), fault)
