"""Which files are kept, and under what names."""

import gzip
import time

from tests.support.site import Raw, Reply, page

HUGE = 1 << 30


def image(size, **more):
    return Reply(b"\x89PNG\r\n\x1a\n".ljust(size, b"."), type="image/png", **more)


def huge(media_type, sent, *, announced):
    def chunks():
        kind = f"Content-Type: {media_type}\r\n" if media_type else ""
        length = f"Content-Length: {HUGE}\r\n" if announced else ""
        yield f"HTTP/1.1 200 OK\r\n{kind}{length}\r\n".encode()
        for _ in range(HUGE >> 16):
            sent.append(1 << 16)
            yield bytes(1 << 16)
            time.sleep(0.002)  # or the sockets' buffers alone may take 36 MB before the crawler has a turn

    return lambda hit: Raw(chunks())


def test_types_and_sizes_choose_files_and_stop_unwanted_downloads_early(serve, crawl):
    sent = []
    routes = {
        "/least.png": image(1000),
        "/most.png": image(5000),
        "/small.png": image(999),
        "/large.png": image(5001),
        "/packed.png": Reply(
            gzip.compress(image(2000).body), type="image/png", headers={"Content-Encoding": "gzip"}
        ),
        "/no-suffix": image(2000),
        "/paper.pdf": Reply(b"%PDF-".ljust(2000), type="application/pdf"),
        "/notes.txt": Reply("words " * 400, type="text/plain"),
        "/film.mp4": huge("video/mp4", sent, announced=True),
        "/announced.png": huge("image/png", sent, announced=True),
        "/unannounced.png": huge("image/png", sent, announced=False),
        "/untyped.png": huge(None, sent, announced=False),
        "/untyped": huge(None, sent, announced=True),
    }
    site = serve(
        {
            "/": page("/gallery") + "<link rel=stylesheet href=/s.css>",
            "/gallery": page(*routes, text="long " * 2000),
            "/s.css": Reply("p { background: url(/behind-css.png) }", type="text/css"),
            "/behind-css.png": image(3000),
            **routes,
        }
    )
    out = crawl(site.url(), types="image,application/pdf", min_size="1kB", max_size=5000, flat=True)
    kept = {"least.png", "most.png", "packed.png", "no-suffix", "paper.pdf", "behind-css.png"}
    assert set(out.files()) == kept
    assert out.files()["packed.png"] == image(2000).body
    reasons = {
        "/small.png": "min_size",
        "/large.png": "max_size",
        "/announced.png": "max_size",
        "/unannounced.png": "max_size",
        "/untyped.png": "max_size",
        "/untyped": "max_size",
        "/notes.txt": "type",
        "/film.mp4": "type",
    }
    assert out.reasons(site) == reasons
    assert {out.urls(site)[path]["outcome"] for path in reasons} == {"skipped"}
    assert sum(sent) < HUGE / 10
    assert not set(map(site.url, reasons)) & set(out.archived())

    site.hits.clear()
    assert "from an earlier run" in crawl(max_size=500, status=2).stderr
    out = crawl(min_size=0)
    assert site.paths == ["/small.png"] and "--refresh" in out.stdout
    assert set(out.files()) == kept | {"small.png"}


def test_suffixes_spare_the_request_and_flat_names_are_numbered(serve, crawl):
    texts = {f"/{folder}/a.txt": Reply(folder, type="text/plain") for folder in ("x", "y", "z")}
    site = serve(
        {
            "/": page("/more", "/i.png", "/script"),
            "/more": page(*texts, "/B.TXT", "/c.pdf"),
            "/script": Reply("1 + 1", type="text/javascript"),
            "/B.TXT": Reply("b", type="text/plain"),
            "/c.pdf": Reply("%PDF-", type="application/pdf"),
            **texts,
        }
    )
    out = crawl(site.url(), suffixes="txt pdf", types=1, flat=True, concurrency=1)
    assert out.files() == {"a.txt": b"x", "a_(2).txt": b"y", "a_(3).txt": b"z", "B.TXT": b"b"}
    assert out.urls(site)["/y/a.txt"]["file"] == "files/a_(2).txt"
    assert out.reasons(site) == {"/i.png": "suffix", "/script": "suffix", "/c.pdf": "type"}
    assert "/i.png" not in site.paths
