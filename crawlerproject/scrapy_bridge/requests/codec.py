"""A Scrapy request as JSON, and back."""

import json
from pkgutil import resolve_name
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Headers

from crawlerproject.core.model import meta_keys
from crawlerproject.core.urls.normal import split_credentials
from crawlerproject.core.utils.wording import printable
from crawlerproject.errors import CrawlError
from crawlerproject.scrapy_bridge.requests.shared_values import SharedValues
from crawlerproject.scrapy_bridge.requests.values import ValueCodec, name_of
from crawlerproject.scrapy_bridge.scrapy_settings import FRONTIER_SLOT


def identity_in(stored: str | None) -> str | None:
    return json.loads(stored)["id"] if stored else None


def describe(method: str, url: str) -> str:
    return printable(f"<{method} {split_credentials(url)[0][:200]}>")


def _without_download_state(request: Request) -> tuple[dict[str, Any], Headers]:
    """Meta and headers, less what a download has added and the next one will add again."""
    meta = {key: value for key, value in request.meta.items() if key not in meta_keys.ALL}
    headers = request.headers.copy()
    if meta.get("download_slot") == FRONTIER_SLOT:
        del meta["download_slot"]
    meta.pop("cached_response", None)
    if meta.pop("_scheme_proxy", None):  # the environment's proxy
        meta.pop("proxy", None)
        meta.pop("_auth_proxy", None)
        headers.pop(b"Proxy-Authorization", None)
    return meta, headers


def _own_attributes(request: Request) -> dict[str, Any]:
    """What a subclass has added, in its `__dict__` or its slots."""
    state = object.__getstate__(request)
    parts = state if isinstance(state, tuple) else (state,)
    return {
        name: value for part in parts for name, value in (part or {}).items() if name not in Request.__slots__
    }


def _assemble(kind: type[Request], fields: dict[str, Any], attributes: dict[str, Any]) -> Request:
    """Without the subclass's `__init__`, which has done its work and may need other arguments."""
    request = object.__new__(kind)
    Request.__init__(request, **fields)
    for name, value in attributes.items():
        object.__setattr__(request, name, value)
    return request


def copy_of(request: Request) -> Request:
    """Unlike `Request.copy`, it keeps all attributes of a subclass."""
    fields = {name: getattr(request, name) for name in Request.attributes}
    return _assemble(type(request), fields, _own_attributes(request))


class RequestCodec:
    """Turns a spider's requests into JSON text and back."""

    def __init__(self, spider: Spider, shared: SharedValues | None = None) -> None:
        self._values = ValueCodec(spider)
        self._shared = shared

    def dump(self, request: Request, identity: str) -> str:
        """Raises Unstorable for a request that has no JSON form."""
        fields = {name: getattr(request, name) for name in Request.attributes}
        fields["meta"], headers = _without_download_state(request)
        del fields["headers"]
        stored: dict[str, Any] = {
            "id": identity,
            "class": name_of(type(request), "it"),
            "headers": {
                name.decode("latin-1"): [value.decode("latin-1") for value in values]
                for name, values in headers.items()
            },
            "fields": self._dump_each(fields),
        }
        if type(request) is not Request:
            stored["attributes"] = self._dump_each(_own_attributes(request))
        if self._shared is not None and (references := self._shared.remember(request)):
            stored["references"] = references
        return json.dumps(stored, separators=(",", ":"))

    def _dump_each(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self._values.dump(value, name) for name, value in values.items()}

    def load(self, text: str) -> Request:
        stored = json.loads(text)
        try:
            request = self._build(stored)
        except (ValueError, TypeError, LookupError, ImportError, AttributeError) as error:
            named = describe(stored["fields"]["method"], stored["fields"]["url"])
            raise CrawlError(
                f"cannot restore the request {named}: {printable(str(error))}. "
                "Bring that code back, or start afresh with CRAWL_OVERWRITE=backup"
            ) from None
        if self._shared is not None and "references" in stored:
            self._shared.restore(request, stored["references"])
        return request

    def _build(self, stored: dict[str, Any]) -> Request:
        kind: type[Request] = resolve_name(stored["class"])
        if not issubclass(kind, Request):
            raise ValueError(f"{stored['class']} is not a Request")
        fields = self._values.load(stored["fields"])
        fields["headers"] = {
            name.encode("latin-1"): [value.encode("latin-1") for value in values]
            for name, values in stored["headers"].items()
        }
        if "attributes" not in stored:  # a plain Request, or any that format 1 stored
            return kind(**fields)
        return _assemble(kind, fields, self._values.load(stored["attributes"]))
