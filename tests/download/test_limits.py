"""Vetoes, sizes, clocks, cancelling and the disk."""

import asyncio
import gzip
import itertools
import threading
import time
import tracemalloc

import pytest
from scrapy.exceptions import DownloadCancelledError, DownloadTimeoutError

from crawlerproject.core.utils import bounds
from crawlerproject.download.context import DownloadContext
from crawlerproject.download.errors import StorageError
from tests.support.site import Raw, Reply, wait_until

MIB = bounds.MIB
heads = pytest.mark.parametrize(
    "head", [b"HTTP/1.1 200 OK\r\n", b"HTTP/1.1 200 OK\r\nno colon\r\n"], ids=["libcurl", "lenient"]
)


def stream(start, piece, times, pause=0):
    def pieces():
        yield start
        for _ in range(times):
            time.sleep(pause)
            yield piece

    return lambda hit: Raw(pieces())


@pytest.fixture
def then_silence():
    over = threading.Event()

    def pieces(start):
        yield start
        over.wait(120)

    yield lambda start: lambda hit: Raw(pieces(start))
    over.set()


@heads
def test_a_veto_ends_the_transfer_at_the_head(get, serve, head, then_silence):
    def veto(*facts):
        asked.append(facts)
        return "type: video/mp4"

    asked = []
    site = serve({"/": then_silence(head + b"Content-Length: 900\r\n\r\nstart")})
    result = get(site.url(), DownloadContext(check_headers=veto))
    assert asked == [(200, {"content-length": "900"}, 900)]
    assert isinstance(result.error, DownloadCancelledError)
    assert (result.reason, result.verdict) == ("type: video/mp4", ("type", False))
    assert (result.exchange.truncated, result.exchange.body.size) == ("unspecified", 0)


@heads
def test_the_veto_may_set_a_size_limit(get, serve, head):
    site = serve({"/": stream(head + b"\r\n", bytes(MIB), 50), "/fits": Raw(head + b"\r\n" + bytes(1000))})
    context = DownloadContext(check_headers=lambda *facts: setattr(context, "max_bytes", 1000))
    result = get(site.url(), context)
    assert (result.verdict, result.exchange.truncated) == (("max_size", False), "length")
    assert 1000 < context.received == result.exchange.body.size < MIB
    assert get(site.url("/fits"), DownloadContext(max_bytes=1000)).error is None


def test_a_callbacks_own_error_comes_out(get, serve):
    url = serve({"/": "hi"}).url()
    for name in "check_headers", "on_sent", "allows_address":
        assert isinstance(get(url, DownloadContext(**{name: lambda *facts: 1 / 0})).error, ZeroDivisionError)
    assert get(url).error is None


def test_silence_and_trickles_time_out(get, serve, then_silence):
    ok = b"HTTP/1.1 200 OK\r\n"
    routes = {
        "/silent": then_silence(b""),
        "/stalled": then_silence(ok + b"\r\n" + bytes(5000)),
        "/stalled-odd": then_silence(ok + b"no colon\r\n\r\n" + bytes(5000)),
        "/trickling-head": stream(ok, b"A: " + b"b" * 50 + b"\r\n", 600, 0.05),
        "/trickling-body": stream(ok + b"\r\n", b"x", 600, 0.05),
    }
    site = serve(routes)
    results = get.all(map(site.url, routes), meta={"download_timeout": 1.5})
    for result in results:
        assert isinstance(result.error, DownloadTimeoutError) and result.verdict == ("timeout", True)
    cuts = [[exchange.truncated for exchange in result.exchanges] for result in results]
    assert cuts == [[], ["time"], ["time"], [], ["time"]]


def test_a_flowing_download_is_cut_only_if_it_may_be_endless(get, serve, monkeypatch):
    monkeypatch.setattr(bounds, "MAX_UNANNOUNCED_TIMEOUTS", 1)
    site = serve(
        {
            "/long": stream(b"HTTP/1.1 200 OK\r\nContent-Length: 50000\r\n\r\n", bytes(1000), 50, 0.05),
            "/radio": stream(b"HTTP/1.1 200 OK\r\n\r\n", bytes(1000), 600, 0.05),
        }
    )
    long, radio = get.all([site.url("/long"), site.url("/radio")], meta={"download_timeout": 1.5})
    assert len(long.response.body) == 50_000
    assert (radio.verdict, radio.exchange.truncated) == (("too_large", False), "time")


def test_unannounced_and_decompressed_sizes_are_bounded(get, serve, monkeypatch):
    monkeypatch.setattr(bounds, "MAX_UNANNOUNCED_BYTES", MIB)
    monkeypatch.setattr(bounds, "MAX_DECODED_BYTES", 6 * MIB)
    site = serve(
        {
            "/endless": stream(b"HTTP/1.1 200 OK\r\n\r\n", bytes(MIB), 50),
            "/announced": Reply(bytes(2 * MIB)),
            "/bomb": Reply(gzip.compress(bytes(7 * MIB)), headers={"Content-Encoding": "gzip"}),
        }
    )
    endless, announced, bomb = get.all(map(site.url, site.routes))
    assert (endless.verdict, endless.exchange.truncated) == (("too_large", False), "length")
    assert announced.error is None
    assert (bomb.verdict, bomb.exchange.truncated) == (("too_large", False), None)


@heads
@pytest.mark.parametrize("way", ["context", "task", "close"])
def test_a_transfer_can_be_ended_at_once(get, serve, head, way, then_silence):
    site = serve({"/": then_silence(head + b"\r\nstart"), "/next": "hi"})
    context, exchanges = DownloadContext(), []

    async def interrupt():
        task = asyncio.ensure_future(get.fetch(site.url(), context))
        await asyncio.sleep(0)
        context.on_exchange = exchanges.append
        while not (context.received or task.done()):
            await asyncio.sleep(0.005)
        if way == "close":
            await get.handler.close()
        else:
            (context if way == "context" else task).cancel()
        await asyncio.wait([task])
        return task

    task = get.run(interrupt())
    assert task.cancelled() if way == "task" else isinstance(task.result().error, DownloadCancelledError)
    assert [(each.truncated, each.body.read()) for each in exchanges] == [("unspecified", b"start")]
    assert way == "close" or get(site.url("/next")).response.body == b"hi"


def test_a_download_cancelled_beforehand_does_not_start(get, serve):
    site, context = serve(), DownloadContext()
    context.cancel()
    assert isinstance(get(site.url(), context).error, DownloadCancelledError) and not site.hits


def test_a_large_body_lives_only_on_disk(get, serve, tmp_path):
    member = gzip.compress(bytes(MIB), compresslevel=0)
    chunks = itertools.repeat(b"%x\r\n%s\r\n" % (len(member), member), 48)
    head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n\r\n"
    site = serve({"/": Raw(itertools.chain([head], chunks, [b"0\r\n\r\n"]))})
    tracemalloc.start()
    try:
        result = get(site.url(), DownloadContext(spool_folder=tmp_path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.response.body == b"" and peak < 24 * MIB
    assert result.exchange.content.path.stat().st_size == 48 * MIB
    assert len(list(tmp_path.iterdir())) == 3
    del result
    wait_until(lambda: not list(tmp_path.iterdir()))  # the thread that decoded it lets go a moment later


def test_a_body_that_cannot_be_stored(get, serve, tmp_path):
    site = serve(
        {
            "/": Reply(bytes(5 * MIB)),
            "/packed": Reply(gzip.compress(bytes(5 * MIB)), headers={"Content-Encoding": "gzip"}),
        }
    )
    for path in site.routes:
        result = get(site.url(path), DownloadContext(spool_folder=tmp_path / "missing"))
        assert isinstance(result.error, StorageError) and isinstance(result.error.cause, FileNotFoundError)
        assert result.verdict == ("error", False)
