"""Turn a Scrapy request into libcurl's options."""

import base64
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

import pycurl
from scrapy import Request
from scrapy.settings import BaseSettings
from scrapy.utils.httpobj import urlparse_cached

from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.wire.auth import Challenge
from crawlerproject.download.certificates import REPORT_CERTIFICATES
from crawlerproject.download.context import DownloadContext
from crawlerproject.download.errors import Failed, UnsupportedScheme, explain
from crawlerproject.download.proxies import EnvironmentProxies
from crawlerproject.download.tls import CaBundle, tls_options
from crawlerproject.download.versions import Version

Options = list[tuple[int, Any]]
Fields = dict[bytes, list[bytes]]

_UNSENDABLE = re.compile(r"[^\x21-\x7e]+")
_URL_PARTS = re.compile(r"(?P<scheme>\w+)://(?:[^/?#]*@)?(?P<host>[^/?#]*)(?P<path>[^?#]*)(?P<query>[^#]*)")
_LOWER_ESCAPE = re.compile(r"%.?[a-f]")
_ONE_LINE = bytes.maketrans(b"\0\r\n", b"   ")
_CURL_DEFAULTS = (b"Accept", b"Content-Type", b"Expect", b"User-Agent")


@dataclass(slots=True)
class Plan:
    """The libcurl options for one request."""

    url: str
    is_ftp: bool
    headers: list[bytes]
    # Beyond the common options. A handle serves again while both lists stay the same.
    route: Options  # how to reach the host
    message: Options  # what to ask of it
    is_proxied: bool
    passwords: list[str]  # to be kept out of reasons
    version: Version
    shows_certificate: bool = False
    wants_certificate: bool = False
    cookie_bytes: int = 0  # of the jar's cookies in the request


def common_options(settings: BaseSettings) -> Options:
    """A value of None unsets the option."""
    options: Options = [
        (pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS | pycurl.PROTO_FTP | pycurl.PROTO_FTPS),
        (pycurl.PATH_AS_IS, 1),
        (pycurl.NOSIGNAL, 1),
        (pycurl.BUFFERSIZE, 512 * 1024),
        (pycurl.FTP_SKIP_PASV_IP, 1),
        # The environment is read by us, because the address guard must know of a proxy beforehand.
        (pycurl.PROXY, ""),
        (pycurl.NOPROXY, ""),
        # Transfer has the clock.
        (pycurl.CONNECTTIMEOUT, 86_400),
    ]
    return options + tls_options(settings)


class Planner:
    """Makes a Plan from a Scrapy request, the settings and the environment's proxies."""

    def __init__(self, settings: BaseSettings) -> None:
        self._environment = EnvironmentProxies()
        self._bind_address = settings.get("DOWNLOAD_BIND_ADDRESS")
        self._ftp_login = (settings.get("FTP_USER"), settings.get("FTP_PASSWORD"))
        ca_file = settings.get("CRAWL_CA_FILE")
        self._ca_bundle = CaBundle(os.path.expanduser(ca_file)) if ca_file else None

    def plan(
        self,
        request: Request,
        context: DownloadContext,
        version: Version,
        challenge: Challenge | None,
        more_headers: Fields,
    ) -> Plan:
        """`challenge` is to be answered with the context's credentials."""
        if context.unmask is not None:
            request = _unmasked(request, context.unmask)
        url = request.url
        scheme = url[: url.find(":")].lower()
        if scheme not in ("http", "https", "ftp", "ftps"):
            raise UnsupportedScheme(explain(Reason.UNSUPPORTED_SCHEME, scheme))
        try:
            proxy = self._proxy_for(request, scheme)
            url = _UNSENDABLE.sub(lambda match: quote(match[0]), url)
        except ValueError as error:
            raise Failed(explain(Reason.INVALID_URL, error)) from None
        plan = Plan(url, scheme.startswith("ftp"), [], [], [], bool(proxy), [], version)
        plan.route.append((pycurl.HTTP_VERSION, version))
        if proxy:
            _add_proxy(plan, proxy, request.headers.get(b"Proxy-Authorization"))
        if ca_bundle := context.ca_bundle or self._ca_bundle:
            plan.route += ca_bundle.options
        if (certificate := context.client_certificate) and scheme in ("https", "ftps"):
            # libcurl reuses a connection or a TLS session only for the same certificate.
            plan.shows_certificate = True
            plan.route += [(pycurl.SSLCERT_BLOB, certificate.chain), (pycurl.SSLKEY_BLOB, certificate.key)]
        if context.wants_certificate and scheme == "https":
            plan.wants_certificate = True
            plan.route += REPORT_CERTIFICATES
        if bind := request.meta.get("bindaddress") or self._bind_address:
            host, port = (bind, 0) if isinstance(bind, str) else bind
            plan.route += [(pycurl.INTERFACE, f"host!{host}"), (pycurl.LOCALPORT, port)]
        if request.method == "HEAD":
            plan.message.append((pycurl.NOBODY, 1))
        if plan.is_ftp:
            self._add_ftp_login(plan, request, context)
        else:
            if challenge and context.credentials:
                answer = challenge.answer(context.credentials, request.method, _target_of(url), request.body)
                more_headers = more_headers | {b"Authorization": [answer]}
            _add_headers(plan, request, context, more_headers)
            _add_method(plan, request)
            if "%" in url:
                _keep_escapes(plan, proxy)
        return plan

    def _proxy_for(self, request: Request, scheme: str) -> str | None:
        if "proxy" in request.meta or not self._environment:
            return request.meta.get("proxy")
        parts = urlparse_cached(request)
        return self._environment.proxy_for(scheme, parts.hostname or "", parts.port)

    def _add_ftp_login(self, plan: Plan, request: Request, context: DownloadContext) -> None:
        parts = urlparse_cached(request)
        user, password = self._ftp_login
        if context.credentials:
            user, password = context.credentials
        elif parts.username:
            user, password = unquote(parts.username), unquote(parts.password or "")
        else:
            user, password = request.meta.get("ftp_user", user), request.meta.get("ftp_password", password)
        if re.search(r"[\0\r\n]", user + password):
            raise Failed(Reason.FTP_ERROR.because("the login holds a control character"))
        plan.message += [(pycurl.USERNAME, user.encode()), (pycurl.PASSWORD, password.encode())]
        if user != "anonymous":
            plan.passwords.append(password)


def _unmasked(request: Request, unmask: Callable[[bytes], bytes]) -> Request:
    url, body = unmask(request.url.encode()).decode(), unmask(request.body)
    headers = {name: list(map(unmask, values)) for name, values in request.headers.items()}
    # The record holds the masked body, under the length that was sent.
    body = body if len(body) == len(request.body) else request.body
    meta = request.meta | {"verbatim_url": True}
    return Request(url, method=request.method, headers=headers, body=body, meta=meta)


def _add_proxy(plan: Plan, proxy: str, authorization: bytes | None) -> None:
    plan.route.append((pycurl.PROXY, proxy.encode()))
    if password := proxy.split("://", 1)[-1].rpartition("@")[0].partition(":")[2]:
        plan.passwords += [password, unquote(password)]
    if plan.is_ftp:
        plan.route.append((pycurl.HTTPPROXYTUNNEL, 1))
    if authorization is None:
        return
    # Scrapy's proxy middleware moves the login to this header, which SOCKS would not see.
    kind, _, token = authorization.partition(b" ")
    if kind.lower() == b"basic":
        user, _, secret = base64.b64decode(token).partition(b":")
        plan.route += [(pycurl.PROXYUSERNAME, user), (pycurl.PROXYPASSWORD, secret)]
    else:
        line = b"Proxy-Authorization: " + authorization.translate(_ONE_LINE)
        plan.route.append((pycurl.PROXYHEADER, [line]))


def _add_headers(plan: Plan, request: Request, context: DownloadContext, more: Fields) -> None:
    fields = request.headers.copy()
    fields.update(more)
    fields.pop(b"Proxy-Authorization", None)
    fields.pop(b"Content-Length", None)
    if context.cookies is not None and (cookies := context.cookies.header_for(plan.url)):
        plan.cookie_bytes = len(cookies)
        fields[b"Cookie"] = [b"; ".join([cookies, *fields.getlist(b"Cookie")])]
    # To libcurl, "Name;" is a header without a value, and "Name:" turns off one of its own.
    plan.headers = [
        (name + b": " + value if value else name + b";").translate(_ONE_LINE)
        for name, values in fields.items()
        for value in values
    ]
    plan.headers += [name + b":" for name in _CURL_DEFAULTS if not fields.getlist(name)]


def _target_of(url: str) -> str:
    parts = _URL_PARTS.match(url)
    return (parts["path"] or "/") + parts["query"] if parts else "/"


def _keep_escapes(plan: Plan, proxy: str | None) -> None:
    """libcurl puts the escapes of a path in upper case, unless it is given the target outright."""
    parts = _URL_PARTS.match(plan.url)
    if not parts or not _LOWER_ESCAPE.search(parts["path"]):
        return
    target = parts["path"] + parts["query"]
    if proxy and not proxy.lower().startswith("socks") and parts["scheme"].lower() == "http":
        target = f"http://{parts['host']}{target}"
    plan.message.append((pycurl.REQUEST_TARGET, target))


def _add_method(plan: Plan, request: Request) -> None:
    method = request.method
    if method == "HEAD" or (method == "GET" and not request.body):
        return
    if request.body or method in ("POST", "PUT", "PATCH"):
        plan.message += [(pycurl.POSTFIELDSIZE_LARGE, len(request.body)), (pycurl.POSTFIELDS, request.body)]
    plan.message.append((pycurl.CUSTOMREQUEST, method.encode().translate(_ONE_LINE)))
