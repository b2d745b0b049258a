"""Telling formats apart, and the formats that are lists: sitemaps, feeds and FTP listings."""

import gzip

import pytest

from crawlerproject.core.extract.links.extractor import extract_links
from crawlerproject.core.extract.sniffing import sniff
from crawlerproject.core.utils import bounds

URLS = ["http://h/a?x=1&y=2", "http://h/b"]
SITEMAP = b"""<?xml version="1.0"?><!-- <loc>http://h/no</loc> -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc> http://h/a?x=1&amp;y=2 </loc></url><url><loc> <![CDATA[http://h/b]]> </loc></url></urlset>"""
TEXT_LIST = "\r\n".join(URLS).encode()


@pytest.mark.parametrize(
    ("name", "content_type", "head", "expected"),
    [
        ("x", "Text/HTML; charset=utf-8", b"words", ("text/html", "html")),
        ("x", 'text/plain, text/html; a="b, c/d"', b"", ("text/html", "html")),
        ("x", "application/xhtml+xml", b"", ("application/xhtml+xml", "html")),
        ("x", "text/xml", b"<?xml version='1.0'?><html>", ("text/xml", "html")),
        ("x", None, b"\xef\xbb\xbf\n<!DOCTYPE html>", ("text/html", "html")),
        ("x", "junk", b"<p>a", ("text/html", "html")),
        ("x", "*/*", b"%PDF-1.7", ("application/pdf", "other")),
        ("x", "", b"\x89PNG\r\n\x1a\n", ("image/png", "other")),
        ("x", None, b"<?xml version='1.0'?><svg>", ("image/svg+xml", "svg")),
        ("x", None, b"\0\1\2", ("application/octet-stream", "other")),
        ("x", None, b"", ("text/plain", "other")),
        ("x.html", "text/plain", b"<html>", ("text/plain", "other")),
        ("x.css?v=1", "text/plain", b"p{}", ("text/plain", "css")),
        ("x.css", "text/html", b"<h1>Not found", ("text/html", "html")),
        ("x", "text/html", SITEMAP, ("application/xml", "sitemap")),
        ("x", "text/plain", TEXT_LIST, ("text/plain", "other")),
        ("x", "text/xml", b"<rss>", ("text/xml", "other")),
        ("x.gz", "application/gzip", b"\x1f\x8bjunk", ("application/gzip", "other")),
    ],
)
def test_sniff(name, content_type, head, expected):
    assert sniff(f"http://h/{name}", content_type, head) == expected


@pytest.mark.parametrize("head", [b"", b"See\nhttp://h/a\nfor more\n", b"<html><a href='http://h/'>"])
def test_not_all_that_is_expected_to_be_a_sitemap_is_one(head):
    assert sniff("http://h/sitemap.xml", "text/plain", head, sitemap_expected=True)[1] == "other"


BODIES = {
    "xml": SITEMAP,
    "gzip": gzip.compress(SITEMAP),
    "gzip-twice": gzip.compress(gzip.compress(SITEMAP)),
    "gzip-members": gzip.compress(SITEMAP[:180]) + gzip.compress(SITEMAP[180:]) + b"\0\0\0\0",
    "utf16": SITEMAP.decode().encode("utf-16"),
    "careless": b"\n " + SITEMAP.replace(b"&amp;", b"&").removesuffix(b"</urlset>"),
    "prefixed": SITEMAP.replace(b"<u", b"<s:u").replace(b"<loc", b"<s:loc"),
    "text": b"\xef\xbb\xbf" + TEXT_LIST,
    "text-gzip": gzip.compress(TEXT_LIST),
    "rss": b"<rss><item><link>http://h/a?x=1&amp;y=2</link></item><item><link>/b</link></item></rss>",
    "atom": b"<feed><entry><link href='/a?x=1&amp;y=2'/></entry><entry><link href='b'/></entry></feed>",
}


@pytest.mark.parametrize("form", BODIES)
def test_every_form_of_sitemap_gives_the_same_urls(form):
    assert (
        sniff("http://h/s", "application/octet-stream", BODIES[form], sitemap_expected=True)[1] == "sitemap"
    )
    links = extract_links("http://h/s", BODIES[form], "sitemap", {"x-robots-tag": "noindex, nofollow"}).links
    assert links == [(url, "link", "", False, False, True, False, False, 0, False) for url in URLS]


def test_an_index_names_sitemaps_and_an_extension_names_files():
    index = extract_links("http://h/", SITEMAP.replace(b"urlset", b"sitemapindex"), "sitemap", {})
    assert [(link.url, link.is_sitemap) for link in index.links] == [(url, True) for url in URLS]
    body = b"<urlset><url><loc>/a</loc><image:image><image:loc>/i</image:loc></image:image></url></urlset>"
    assert [link.is_file for link in extract_links("http://h/", body, "sitemap", {}).links] == [False, True]


def test_sitemap_limits(monkeypatch):
    monkeypatch.setattr(bounds, "MAX_SITEMAP_BYTES", 10_000)
    monkeypatch.setattr(bounds, "MAX_SITEMAP_URLS", 1)
    bomb = gzip.compress(SITEMAP + b" " * 1_000_000)
    entities = (
        b'<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><urlset><url><loc>/&b;</loc></url></urlset>'
    )
    readings = [extract_links("http://h/", body, "sitemap", {}) for body in (bomb, entities, SITEMAP)]
    assert [(len(reading.links), reading.remark) for reading in readings] == [
        (0, "not_parsed: the sitemap is larger than 10,000 bytes"),
        (0, "not_parsed: the sitemap declares XML entities"),
        (1, "too_many_links: only the first 1 were read"),
    ]


def test_ftp_listings():
    lines = {
        b"total 12": None,
        b"drwxr-xr-x 2 ftp ftp 4096 Jan  5 12:00 ..": None,
        b"drwxr-xr-x+ 2 ftp ftp 4096 Jan  5  2020 old files": "old%20files/",
        b"-rw-r--r-- 1 1000 10 Dec 25 06:00 a#1?%.txt": "a%231%3F%25.txt",
        b"-rw-r--r-- 1 ftp ftp 10 Dec 25 06:00 c:\xe9 5 May 1 2020 x": "c%3A%E9%205%20May%201%202020%20x",
        b"-rw-r--r-- 1 ftp ftp 10 2020-01-05 12:00 iso": "iso",
        b"lrwxrwxrwx 1 ftp ftp 3 Jan  5  2020 latest -> v2": "latest",
        b"01-05-20  12:00PM       <DIR>          My Folder": "My%20Folder/",
        b"01-05-2020  09:15AM             1234 1 a.zip": "1%20a.zip",
    }
    links = extract_links("ftp://h/pub", b"\r\n".join(lines), "listing", {}).links
    assert [link.url for link in links] == [f"ftp://h/pub/{name}" for name in lines.values() if name]
