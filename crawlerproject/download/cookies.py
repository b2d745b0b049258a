"""The cookies of a crawl, after RFC 6265bis.

libcurl's own engine leaves out cookies past 8 KB, and searches all of a large jar for each request.
"""

import itertools
import re
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from crawlerproject.core.model.session import CROSS_SITE_LINE
from crawlerproject.core.storage.cookie_file import CookieFile, SharedCookieFile, cookie_lines
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.urls.scope import public_suffixes
from crawlerproject.core.wire.set_cookie import parse_set_cookie

# Common servers take a header line of up to 8 KB.
SAFE_HEADER_BYTES = 8000

_HEADING = "# Netscape HTTP Cookie File\n"
_HTTP_ONLY = "#HttpOnly_"
_CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_PREFIX = re.compile("__(secure|host)-", re.IGNORECASE | re.ASCII)
_LONGEST_LIFE = 400 * 86400
_EXPIRED = 1
# The limit of browsers, though they count a domain's cookies over all of its paths.
_MAX_PER_PATH = 180
_SHORTEST_SESSION, _LONGEST_SESSION_ID = 16, 100
_SETTING = re.compile(rb"lang|locale|culture|currency|theme", re.IGNORECASE)


class _Cookie(NamedTuple):
    domain: str
    has_subdomains: bool
    path: str
    is_secure: bool
    expires: int  # Unix time, or 0 for a session cookie
    name: str
    value: str
    is_http_only: bool
    is_cross_site: bool  # SameSite=None. As in Chromium, a cookie that does not say counts as Lax.
    serial: int = 0  # counts up as cookies are set
    first_serial: int = 0  # stays when it is set again

    @property
    def pair(self) -> str:
        """As the Cookie header has it."""
        return f"{self.name}={self.value}" if self.name else self.value

    def line(self) -> str:
        owner = _HTTP_ONLY * self.is_http_only + "." * self.has_subdomains + self.domain
        wide, secure = str(self.has_subdomains).upper(), str(self.is_secure).upper()
        line = f"{owner}\t{wide}\t{self.path}\t{secure}\t{self.expires}\t{self.name}\t{self.value}\n"
        return f"{CROSS_SITE_LINE}\n{line}" if self.is_cross_site else line


class CookieJar:
    """Holds cookies by domain and path, so that a request costs the same however many others there are."""

    def __init__(self) -> None:
        self._domains: dict[str, dict[str, dict[tuple[str, bool], _Cookie]]] = {}
        self._changes: dict[tuple[str, str, str, bool], _Cookie] = {}
        self._secure_domains: dict[
            tuple[str, ...], set[str]
        ] = {}  # by `_family`; some may have none any more
        self._serials = itertools.count()
        self._limited_hosts: set[str] = set()

    def load(self, lines: Iterable[str]) -> None:
        """Add the cookies in these lines of a cookies.txt. A later line replaces an earlier one."""
        for cookie in filter(None, itertools.starmap(_from_line, cookie_lines(lines))):
            self._put(cookie)

    def dump(self) -> str:
        """A whole cookies.txt, session cookies too. Bytes that are not UTF-8 are surrogate escapes."""
        now = time.time()
        groups = (group for _, paths in sorted(self._domains.items()) for group in paths.values())
        cookies = (cookie for group in groups for cookie in group.values() if not 0 < cookie.expires <= now)
        return _HEADING + "".join(cookie.line() for cookie in cookies)

    def take_changes(self) -> str:
        """The lines that bring a cookies.txt up to date since the last call. A removed cookie is expired."""
        changes, self._changes = self._changes, {}
        return "".join(cookie.line() for cookie in changes.values())

    def accept(self, url: str, set_cookie_values: Iterable[bytes]) -> None:
        """Take the cookies that a response from `url` sets."""
        host, path, is_secure = _target_of(url)
        for value in set_cookie_values:
            cookie = _from_header(value, host, path)
            if cookie is not None and (is_secure or not (cookie.is_secure or self._shadows_secure(cookie))):
                self._put(cookie)

    def renewals(self, url: str, set_cookie_values: Iterable[bytes]) -> list[bytes]:
        """Those that give a cookie which the URL has a value as long as a session's."""
        names = {name.encode() for name, _ in self.pairs_for(url)}
        pairs = ((one, *_pair_in(one)) for one in set_cookie_values)
        return [one for one, name, value in pairs if name in names and len(value) >= _SHORTEST_SESSION]

    def header_for(self, url: str) -> bytes:
        """The value of a request's Cookie header; empty if it needs none."""
        if not self._domains:
            return b""
        host, path, is_secure = _target_of(url)
        now = time.time()
        cookies = [
            cookie
            for cookie in self._matching(host, path)
            if (is_secure or not cookie.is_secure) and not 0 < cookie.expires <= now
        ]
        if host in self._limited_hosts:
            cookies = list(_fitting(cookies))
        cookies.sort(key=lambda cookie: (-len(cookie.path), cookie.first_serial))
        return "; ".join(one.pair for one in cookies).encode(errors="surrogateescape")

    def pairs_for(self, url: str) -> list[tuple[str, str]]:
        """The name and value of each cookie that this URL's host may get, at any path."""
        labels = _target_of(url)[0].split(".")
        domains = (self._domains.get(".".join(labels[first:]), {}) for first in range(len(labels)))
        cookies = (cookie for paths in domains for group in paths.values() for cookie in group.values())
        return [(one.name, one.value) for one in sorted(cookies, key=lambda one: one.serial)]

    def limit_header(self, url: str) -> None:
        """From now on, send this URL's host only as many cookies as fit in `SAFE_HEADER_BYTES`."""
        self._limited_hosts.add(_target_of(url)[0])

    def _matching(self, host: str, path: str) -> Iterator[_Cookie]:
        domain = host
        while domain:
            if paths := self._domains.get(domain):
                for prefix in _prefixes(path):
                    if group := paths.get(prefix):
                        yield from (one for one in group.values() if one.has_subdomains or domain == host)
            domain = "" if _is_address(host) else domain.partition(".")[2]

    def _shadows_secure(self, cookie: _Cookie) -> bool:
        """Whether a Secure cookie of its name is on its path, in its domain or in one above or below."""
        own, now = f".{cookie.domain}", time.time()
        domains = self._secure_domains.get(_family(cookie), ())
        related = (one for one in domains if own.endswith(f".{one}") or one.endswith(own))
        groups = (self._domains[one].get(path, {}) for one in related for path in _prefixes(cookie.path))
        others = (group.get((cookie.name, is_wide)) for group in groups for is_wide in (False, True))
        return any(other and other.is_secure and not 0 < other.expires <= now for other in others)

    def _put(self, cookie: _Cookie) -> None:
        if 0 < cookie.expires <= time.time():
            self._remove(cookie)
            return
        group = self._domains.setdefault(cookie.domain, {}).setdefault(cookie.path, {})
        key = cookie.name, cookie.has_subdomains
        old, serial, now = group.get(key), next(self._serials), time.time()
        if old is None or old[:-2] != cookie[:-2]:
            self._changes[cookie.domain, cookie.path, *key] = cookie
        group[key] = cookie._replace(serial=serial, first_serial=old.first_serial if old else serial)
        if cookie.is_secure:
            self._secure_domains.setdefault(_family(cookie), set()).add(cookie.domain)
        if len(group) > _MAX_PER_PATH:
            self._remove(
                min(group.values(), key=lambda one: (not 0 < one.expires <= now, one.is_secure, one.serial))
            )

    def _remove(self, cookie: _Cookie) -> None:
        key = cookie.name, cookie.has_subdomains
        if self._domains.get(cookie.domain, {}).get(cookie.path, {}).pop(key, None):
            self._changes[cookie.domain, cookie.path, *key] = cookie._replace(expires=_EXPIRED, value="")


class SharedCookieJar(CookieJar):
    """One worker's copy of a crawl's cookies. A cookie that any worker gets goes with the next request."""

    def __init__(self, file: SharedCookieFile) -> None:
        super().__init__()
        self._file = file

    def load(self, lines: Iterable[str]) -> None:
        self._read_changes()
        super().load(lines)
        self._write_changes()

    def accept(self, url: str, set_cookie_values: Iterable[bytes]) -> None:
        self._read_changes()
        super().accept(url, set_cookie_values)
        self._write_changes()

    def dump(self) -> str:
        self._read_changes()
        return super().dump()

    def header_for(self, url: str) -> bytes:
        self._read_changes()
        return super().header_for(url)

    def pairs_for(self, url: str) -> list[tuple[str, str]]:
        self._read_changes()
        return super().pairs_for(url)

    def _read_changes(self) -> None:
        if lines := self._file.load():
            super().load(lines)
            self._changes.clear()

    def _write_changes(self) -> None:
        if changes := self.take_changes():
            self._file.append(changes)


def open_jar(file: CookieFile) -> CookieJar:
    """The crawl's cookies, which are saved in `file` from now on."""
    if isinstance(file, SharedCookieFile):
        return SharedCookieJar(file)
    jar = CookieJar()
    jar.load(file.load())
    file.track(jar)
    return jar


def without_settings(url: str, set_cookie_values: Iterable[bytes]) -> list[bytes]:
    """Without those for the language and the like. A session that is too long for an id holds them itself."""
    is_switch = _SETTING.search(split_url(url).path.encode()) is not None
    pairs = ((one, *_pair_in(one)) for one in set_cookie_values)
    return [
        one
        for one, name, value in pairs
        if not (
            _SETTING.search(name)
            or (is_switch and b"sess" in name.lower() and len(value) > _LONGEST_SESSION_ID)
        )
    ]


def _pair_in(set_cookie: bytes) -> tuple[bytes, bytes]:
    name, _, value = set_cookie.partition(b";")[0].partition(b"=")
    return name.strip(), value.strip()


def _fitting(cookies: list[_Cookie]) -> Iterator[_Cookie]:
    """Logins are mostly HttpOnly, so those come first, and then the latest."""
    room = SAFE_HEADER_BYTES
    for cookie in sorted(cookies, key=lambda one: (one.is_http_only, one.serial), reverse=True):
        size = len(f"{cookie.pair}; ".encode(errors="surrogateescape"))
        if size <= room:
            room -= size
            yield cookie


def _prefixes(path: str) -> list[str]:
    """The cookie paths that match a request's path."""
    ends = {end for slash in re.finditer("/", path) for end in slash.span()}
    return [path[:end] for end in sorted(ends | {len(path)}) if end]


def _target_of(url: str) -> tuple[str, str, bool]:
    """Host, path, and whether Secure cookies may travel. As in browsers, they may to localhost."""
    parts = split_url(url)
    host = parts.hostname.strip("[]")
    is_local = host in ("127.0.0.1", "::1") or f".{host}".endswith(".localhost")
    return host, parts.path or "/", parts.scheme == "https" or is_local


def _from_line(line: str, is_cross_site: bool) -> _Cookie | None:
    fields = line.rstrip("\r\n").removeprefix(_HTTP_ONLY).split("\t", 6)
    if len(fields) not in (6, 7) or fields[0].startswith("#"):
        return None
    domain, wide, path, secure, expires, name, value = [*fields, ""][:7]
    if not re.fullmatch("[0-9]{1,19}", expires) or _CONTROLS.search(name + value):
        return None
    return _Cookie(
        domain.lower().removeprefix(".").strip("[]"),
        wide.upper() == "TRUE",
        path if path.startswith("/") else "/",
        secure.upper() == "TRUE",
        int(expires),
        name,
        value,
        line.startswith(_HTTP_ONLY),
        is_cross_site,
    )


def _from_header(header: bytes, host: str, request_path: str) -> _Cookie | None:
    """The storage model of RFC 6265bis, but for what depends on the connection or on other cookies."""
    now = int(time.time())
    if (parsed := parse_set_cookie(header, now)) is None:
        return None
    name, value, attributes, life = parsed
    domain, path = attributes.get("domain", "").removeprefix("."), attributes.get("path", "")
    if not path.startswith("/"):
        path = request_path.rpartition("/")[0] or "/"
    is_secure, is_cross_site = "secure" in attributes, attributes.get("samesite", "").lower() == "none"
    # A cookies.txt has room for a tab only in its last field.
    if not domain.isascii() or "\t" in name + path or (is_cross_site and not is_secure):
        return None
    domain = domain.lower()
    is_wide = bool(domain) and _is_registrable(domain)
    if domain and domain != host and not (is_wide and host.endswith(f".{domain}")):
        return None
    # A server takes the value of a cookie without a name for one.
    if prefix := _PREFIX.match(name or value):
        is_for_whole_host = not domain and "path" in attributes and path == "/"
        if not (name and is_secure and (is_for_whole_host or prefix[1].lower() == "secure")):
            return None
    expires = 0 if life is None else now + int(min(life, _LONGEST_LIFE)) if life > 0 else _EXPIRED
    owner, is_http_only = domain if is_wide else host, "httponly" in attributes
    return _Cookie(owner, is_wide, path, is_secure, expires, name, value, is_http_only, is_cross_site)


def _family(cookie: _Cookie) -> tuple[str, ...]:
    """Equal for two cookies if one of them could stand in for the other."""
    return cookie.name, *cookie.domain.split(".")[-2:]


def _is_address(host: str) -> bool:
    return ":" in host or host.rpartition(".")[2].isdigit()


@lru_cache(maxsize=1024)
def _is_registrable(domain: str) -> bool:
    """Neither a public suffix nor the end of an IP address."""
    return "." in domain and not _is_address(domain) and bool(public_suffixes()(domain).domain)
