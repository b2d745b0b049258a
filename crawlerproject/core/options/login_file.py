"""A saved login, in the format of Playwright's `storage_state`. It is a secret, so no message quotes it."""

import json
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from crawlerproject.core.model.session import AREAS, CROSS_SITE_LINE, StoredItem
from crawlerproject.core.options.cookies import cookie_line, require_live_cookie
from crawlerproject.core.options.textfile import decode_file, file_name, read_bytes
from crawlerproject.core.urls.normal import origin_of, resolve
from crawlerproject.errors import UsageError

_MOST_BYTES = 20 << 20
# Other tools pass over this member. It tells how the file was made.
_OWN = "crawler"


class Login(NamedTuple):
    """What a login file holds."""

    lines: list[str]  # as in a cookies.txt, the stored items too
    renewal: str  # the command that makes the file anew


def read_login(path: str) -> Login:
    name, data = file_name(path), read_bytes(path)
    if len(data) > _MOST_BYTES:
        raise UsageError(f"{name} has more than {_MOST_BYTES >> 20} MiB, which is too much for a login")
    try:
        state = json.loads(decode_file(data, path))
    except (json.JSONDecodeError, RecursionError) as error:
        place = f" (line {error.lineno})" if isinstance(error, json.JSONDecodeError) else ""
        raise UsageError(f"{name} is not JSON{place}; if it is a cookies.txt, give it as `cookies`") from None
    if not isinstance(state, dict) or not {"cookies", "origins"} & state.keys():
        raise UsageError(f"{name} has neither `cookies` nor `origins`: make it with `crawler login`")
    made = state.get(_OWN)
    renewal = renewal_command(path, made if isinstance(made, dict) else {})
    try:
        cookies = [_cookie(number, one) for number, one in enumerate(_objects(state, "cookies"), 1)]
        items = [item.line() for origin in _objects(state, "origins") for item in _items(origin)]
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None
    if not items:
        require_live_cookie([lines[-1] for lines in cookies], path, f"run {renewal}")
    return Login([*(line for lines in cookies for line in lines), *items], renewal)


def renewal_command(path: str, made: Mapping[str, Any]) -> str:
    flags = [
        word
        for name in ("user", "user-agent", "ca-file", "client-cert", "client-key")
        if isinstance(made.get(name), str)
        for word in (f"--{name}", made[name])
    ]
    url = made["url"] if isinstance(made.get("url"), str) else "URL"
    return shlex.join(["crawler", "login", url, "--save", "FILE" if path == "-" else path, *flags])


def login_json(
    cookies: Iterable[Mapping[str, Any]], items: Iterable[StoredItem], made: Mapping[str, str]
) -> str:
    """`cookies` are as DevTools gives them. `made` has the `url` and the flags for `renewal_command`."""
    fields = ("name", "value", "domain", "path", "expires", "httpOnly", "secure")
    origins: dict[str, dict[str, Any]] = {}
    for origin, area, name, value in items:
        stored = origins.setdefault(origin, {"origin": origin, "localStorage": []})
        stored.setdefault(area, []).append({"name": name, "value": value})
    state = {
        "cookies": [
            {**{name: one[name] for name in fields}, "sameSite": one.get("sameSite", "Lax")}
            for one in cookies
        ],
        "origins": list(origins.values()),
        _OWN: made,
    }
    return json.dumps(state, indent=2) + "\n"


def _objects(owner: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    found = owner.get(name) or []
    if not isinstance(found, list) or not all(isinstance(one, dict) for one in found):
        raise UsageError(f"`{name}` is not a list of objects")
    return found


def _texts(owner: Mapping[str, Any], what: str, *names: str) -> list[str]:
    if missing := [name for name in names if not isinstance(owner.get(name), str)]:
        raise UsageError(f"{what} has no text as its `{missing[0]}`")
    return [owner[name] for name in names]


def _cookie(number: int, cookie: Mapping[str, Any]) -> list[str]:
    domain, name, value = _texts(cookie, f"cookie {number}", "domain", "name", "value")
    expires = cookie.get("expires", -1)
    if not isinstance(expires, int | float) or not -1 <= expires < 1e18:
        raise UsageError(f"cookie {number} has no time as its `expires`")
    owner = "#HttpOnly_" * bool(cookie.get("httpOnly")) + domain
    wide, secure = str(domain.startswith(".")), str(bool(cookie.get("secure")))
    try:
        line = cookie_line(
            [owner, wide, str(cookie.get("path") or "/"), secure, str(int(expires)), name, value]
        )
    except UsageError:
        raise UsageError(f"cookie {number} has a bad domain or path, or a control character") from None
    return [CROSS_SITE_LINE, line] if cookie.get("sameSite") == "None" else [line]


def _items(stored: Mapping[str, Any]) -> Iterator[StoredItem]:
    url = resolve(_texts(stored, "an entry of `origins`", "origin")[0])
    if url is None:
        raise UsageError("an `origin` is not a URL")
    for area in AREAS:
        for item in _objects(stored, area):
            yield StoredItem(origin_of(url), area, *_texts(item, f"an item of `{area}`", "name", "value"))
