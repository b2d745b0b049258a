"""The handler's shortcuts give what Scrapy's public API does."""

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers

from crawlerproject.core.wire.head import parse_head
from crawlerproject.download import compat


def test_headers_equal_those_that_scrapy_builds():
    head = parse_head(b"HTTP/1.1 200 OK\r\nset-COOKIE: a=1\r\nx-thing: 2\r\nSet-Cookie: b=2\r\n\r\n")
    headers = compat.headers_from(head.fields)
    assert headers == Headers({"Set-Cookie": ["a=1", "b=2"], "X-Thing": "2"})
    assert headers.getlist("set-cookie") == [b"a=1", b"b=2"] and headers.copy()["x-thing"] == b"2"


def test_a_listener_is_seen_from_its_connection_to_its_disconnection():
    def listener():
        pass

    crawler, other = Crawler(Spider), Crawler(Spider)
    crawler.signals.connect(listener, signals.bytes_received)
    assert compat.has_listeners(crawler, signals.bytes_received)
    assert not compat.has_listeners(other, signals.bytes_received)
    crawler.signals.disconnect(listener, signals.bytes_received)
    assert not compat.has_listeners(crawler, signals.bytes_received)
