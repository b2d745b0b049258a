"""Requests as JSON."""

import dataclasses
import enum
import json
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scrapy import Field, Item, Request, Spider
from scrapy.http import JsonRequest
from scrapy.link import Link

from crawlerproject.download.context import DownloadContext
from crawlerproject.errors import CrawlError
from crawlerproject.scrapy_bridge.requests.codec import RequestCodec, copy_of
from crawlerproject.scrapy_bridge.requests.shared_values import SharedValues
from crawlerproject.scrapy_bridge.requests.values import Unstorable

URL = "http://shop.test/a"
Point = namedtuple("Point", "x y")
Size = enum.Enum("Size", {"SMALL": "s"}, type=str)


class Product(Item):
    name = Field()


@dataclasses.dataclass(frozen=True, slots=True)
class Offer:
    price: Decimal
    product: Product


@attrs.define
class Count:
    doubled: int = attrs.field(converter=lambda number: number * 2)


class Shop(Spider):
    name = "shop"

    def got(self, response):
        pass

    def __hidden(self, failure):
        pass


SPIDER = Shop()
CODEC = RequestCodec(SPIDER)


def restored(request):
    return CODEC.load(CODEC.dump(request, "id"))


@pytest.mark.parametrize(
    "value",
    [
        *(Point(1, (2,)), Size.SMALL, Count(2), Offer(Decimal("1.10"), Product(name=b"\xff"))),
        *(datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin")), datetime(2020, 1, 1)),
        *(datetime(2020, 1, 1, tzinfo=UTC), date(2020, 2, 29), time(1, 2, 3), timedelta(-1, 2, 3)),
        *(OrderedDict(b=1, a=2), Counter("aab"), defaultdict(list, a=[1]), deque([1], 5), range(1, 9, 2)),
        *({"$": ["set", [1]]}, {(1, 2): {None: 1}}, float("inf"), "\ud800", 10**30, bytearray(b"a")),
        *(UUID(int=7), Path("a/b"), Link(URL, "text", "part", True), SPIDER.got, frozenset([1])),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_keeps_its_type(value):
    back = restored(Request(URL, meta={"value": value})).meta["value"]
    assert (type(back), repr(back)) == (type(value), repr(value))


KEYS = st.none() | st.booleans() | st.integers() | st.text() | st.just("$") | st.binary()
VALUES = st.recursive(
    KEYS | st.floats(allow_nan=False) | st.frozensets(KEYS) | st.sets(KEYS),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner),
    max_leaves=10,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(VALUES, st.binary())
def test_any_nesting_survives(value, body):
    request = Request(URL, SPIDER.got, "PUT", {"A": [b"\xe9", b"b"], "Cookie": None}, body, meta={1: value})
    request.errback = SPIDER._Shop__hidden
    before, after = (one.to_dict(spider=SPIDER) | {"id": None} for one in (request, restored(request)))
    assert after == before  # Scrapy gives each object an id of its own


def test_what_a_download_added_is_not_stored():
    meta = {
        "crawl_download_context": DownloadContext(),
        "download_slot": "frontier",
        "crawl_not_before": 1,
        "crawl_id": 7,
    }
    meta |= {"_scheme_proxy": True, "proxy": "http://proxy.test"}
    back = restored(Request(URL, meta=meta, headers={"Proxy-Authorization": "Basic c2VjcmV0"}))
    assert (back.meta, back.headers) == ({"crawl_id": 7}, {})


def circle():
    values = []
    values.append(values)
    return values


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"callback": lambda response: None}, "callback is <lambda>, which is not a method of the spider"),
        ({"errback": Shop().got}, "errback is got, which is not a method of the spider"),
        ({"cb_kwargs": {"a": {"b": [object()]}}}, "cb_kwargs['a']['b'] is of the type object"),
        ({"meta": {"a": namedtuple("Local", "x")(1)}}, "meta['a'] is of the class Local, which cannot be"),
        ({"meta": {"a": circle()}}, "meta['a'] is nested too deeply, or holds itself"),
    ],
)
def test_what_has_no_json_form_is_named(fields, cause):
    with pytest.raises(Unstorable) as caught:
        CODEC.dump(Request(URL, **fields), "id")
    assert str(caught.value).startswith(cause)


class Browsed(Request):
    __slots__ = ("__dict__", "wait")

    def __init__(self, url, wait, script, **more):
        super().__init__(url + "?browsed", **more)
        self.wait, self.script = wait, script


@pytest.mark.parametrize("through", [restored, copy_of])
def test_a_subclass_keeps_its_own_attributes(through):
    back = through(Browsed(URL, 3, {"scroll": (0, 9)}, priority=2))
    assert (type(back), back.url, back.priority) == (Browsed, URL + "?browsed", 2)
    assert (back.wait, back.script) == (3, {"scroll": (0, 9)})
    back = through(JsonRequest(URL, data={"b": 1, "a": 2}, dumps_kwargs={"indent": 0}))
    assert (back.body, back.replace(data=[1]).body) == (b'{\n"a": 2,\n"b": 1\n}', b"[\n1\n]")


def test_a_shared_value_stays_one_object_however_long_the_queue():
    codec, item = RequestCodec(SPIDER, SharedValues(has_other_workers=False)), Product()
    stored = [codec.dump(Request(URL, cb_kwargs={"item": item}), "id") for _ in range(3)]
    alone = {}
    early = codec.dump(Request(URL, meta={"own": alone}), "id")
    for text in stored:
        for _ in range(2500):
            codec.dump(Request(URL, meta={"own": {}}), "id")
        assert codec.load(text).cb_kwargs["item"] is item
    assert codec.load(early).meta["own"] is not alone  # it took no memory while it was queued


def test_a_shared_value_that_became_copies_is_named_once(caplog):
    before, after = (RequestCodec(SPIDER, SharedValues(has_other_workers=False)) for _ in range(2))
    item = Product(name="a")
    stored = [before.dump(Request(URL, cb_kwargs={"item": item}), "id") for _ in range(3)]
    assert [after.load(text).cb_kwargs["item"] for text in stored] == [item] * 3
    assert caplog.text.count("Several requests shared one Product as cb_kwargs['item']") == 1


@pytest.mark.parametrize(
    "tagged", [["method", "renamed"], ["shop.gone:Product", {}], ["builtins:print", "x"]]
)
def test_a_stored_name_that_no_longer_fits_is_an_error(tagged):
    stored = json.loads(CODEC.dump(Request(URL), "id"))
    stored["fields"]["meta"] = {"a": {"$": tagged}}
    with pytest.raises(CrawlError, match=f"cannot restore the request <GET {URL}>"):
        CODEC.load(json.dumps(stored))
