"""What a 2 GB download adds to peak memory, against stock Scrapy with a quarter of it."""

import shutil
import time
from pathlib import Path

from benchmarks.harness import CRAWLER, MOST_SECONDS, claim, memory_mb, start, stock_scrapy
from benchmarks.servers import nginx

SIZES = {"small.bin": 1_000, "quarter.bin": 500_000_000, "whole.bin": 2_000_000_000}


def peak_mb(command: list[object], home: Path) -> float:
    peak, deadline = 0.0, time.monotonic() + MOST_SECONDS
    with start(command, home) as process:
        while process.poll() is None and time.monotonic() < deadline:
            peak = max(peak, memory_mb(process.pid))
            time.sleep(0.005)
        process.kill()
    assert process.returncode == 0
    return peak


def run(home: Path, runs: int) -> None:
    """One run: peak memory hardly varies."""
    root, out = home / "big", home / "big-out"
    root.mkdir()
    for name, size in SIZES.items():
        with (root / name).open("wb") as file:
            file.truncate(size)
    with nginx(home, root) as origin:
        ours = {}
        for name in ("small.bin", "whole.bin"):
            ours[name] = peak_mb([CRAWLER, "crawl", f"{origin}/{name}", f"--out={out}"], home)
            assert next(out.glob(f"files/*/{name}")).stat().st_size == SIZES[name]
            shutil.rmtree(out)
        small, quarter = (peak_mb(stock_scrapy([f"{origin}/{name}"]), home) for name in list(SIZES)[:2])
    added = ours["whole.bin"] - ours["small.bin"]
    claim(
        added < 50,
        f"2 GB adds {added:.0f} MB to peak memory; 500 MB adds {quarter - small:.0f} MB to Scrapy's",
    )
