"""Which headers, cookies and form fields are credentials, and which values are worth searching for."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from urllib.parse import unquote, unquote_plus

from crawlerproject.core.wire.auth import challenges

SHORTEST_SECRET = 8
# Applications keep whole caches of data in web storage too.
_LONGEST_STORED_SECRET, _DEEPEST_STORED_SECRET, _MOST_MEMBERS = 16 << 10, 4, 50

_ORDINARY_HEADER = re.compile(
    r"accept(-.*)?|user-agent|referer|origin|host|from|content-.*|cache-control|pragma|connection|dnt|te"
    r"|range|if-.*|sec-.*|priority|upgrade-insecure-requests|x-requested-with",
    re.IGNORECASE,
)
_CREDENTIAL_NAME = re.compile(
    r"sess|token|secret|jwt|[cx]srf|passw|authoriz|authentication-info|(?:auth|sid|[-_]key|apikey)(?![a-z])",
    re.IGNORECASE,
)
_IDENTITY_NAME = re.compile(r"user|log(?:ged|in)|sign|admin|member|account|remember|uid|role", re.IGNORECASE)
_PREFERENCE_NAME = re.compile(
    r"consent|gdpr|ccpa|optanon|cookie.?(?:notice|law|banner|policy|pref|accept|agree|ok|bar|control|yes)"
    r"|(?<![a-z])(?:accept(?:ed)?|agreed?|lang|language|locale|theme|currency|country|tz|timezone|age|over18"
    r"|socs|_ga|_gid|_fbp)(?![a-z])",
    re.IGNORECASE,
)
_ANSWER = re.compile(r"(?<![a-z])(?:yes|true|false|allow|deny|dismiss(?:ed)?)(?![a-z])", re.IGNORECASE)
_RUN = re.compile(r"[A-Za-z0-9_-]+")
_CHOICE = re.compile(r"all|accept(?:ed)?|oui|[a-z]{2}(?:[-_][a-z]{2})?", re.IGNORECASE)
_PASSWORD_NAME = re.compile(
    r"pass(?:wor[dt]|wd|phrase|code)|client_?secret|(?<![a-z])(?:pass|pwd?)(?![a-z])", re.IGNORECASE
)
_FORM_FIELD = re.compile(rb"(?:^|&)([\w%.\[\]$:+-]+)=([^&]+)")
_JSON_FIELD = re.compile(rb'"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)+)"')
_MULTIPART_FIELD = re.compile(rb'; name="([^"\r\n]+)"\r\n(?:[^\r\n]+\r\n){0,4}\r\n([^\r\n]+)')
_PASSWORD_INPUT = re.compile(rb"<input\s[^<>]*?type\s*=\s*[\"']?password[^<>]*", re.IGNORECASE)
_INPUT_NAME = re.compile(rb"\sname\s*=\s*[\"']?([^\s\"'>]+)", re.IGNORECASE)
_LONG_RUN = re.compile(r"[A-Za-z0-9_-]{20,}")
_ADDRESS = re.compile(r"\w+://|/[\w.~-]*(?:[/?]|$)")


def is_ordinary_header(name: str) -> bool:
    """Whether any client may send it, so that it is no login even if the user gave it."""
    return _ORDINARY_HEADER.fullmatch(name) is not None


def is_preference(name: str, value: str) -> bool:
    """Whether a cookie only records a choice, such as consent or a language. In doubt it is a login."""
    if is_credential_name(name):
        return False
    if _PREFERENCE_NAME.search(name) or ("cookie" in name.lower() and "consent" in value.lower()):
        return True
    return not _IDENTITY_NAME.search(name) and (
        bool(_CHOICE.fullmatch(value)) or _lists_answers(unquote(value))
    )


def _lists_answers(value: str) -> bool:
    """As "!maps=true!video=false" does. It names no user, and has nothing that would be hard to guess."""
    if (
        _IDENTITY_NAME.search(value)
        or is_credential_name(value)
        or any(map(looks_random, _RUN.findall(value)))
    ):
        return False
    return bool(_ANSWER.search(value) or _PREFERENCE_NAME.search(value))


def may_be_login(name: str, value: str) -> bool:
    """For a header that the user gave."""
    if name.lower() == "cookie":
        return not all(is_preference(*pair) for pair in cookie_pairs(value) if any(pair))
    is_choice = _PREFERENCE_NAME.search(name) and _CHOICE.fullmatch(value) and not is_credential_name(name)
    return not (is_ordinary_header(name) or is_choice)


def is_credential_name(name: str) -> bool:
    return _CREDENTIAL_NAME.search(name) is not None


def is_credential_header(name: str) -> bool:
    return is_credential_name(name) and not is_ordinary_header(name)


def is_password_name(name: str) -> bool:
    return _PASSWORD_NAME.search(name) is not None


def looks_random(text: str) -> bool:
    """Words, dates and slugs seldom switch between digits, small letters and capitals."""
    switches = sum(
        a.isdigit() != b.isdigit() or (a.islower() and b.isupper())
        for a, b in pairwise(text)
        if a.isalnum() and b.isalnum()
    )
    return len(text) >= 12 and switches >= 4


def is_long_secret(value: str, *, is_credential: bool) -> bool:
    """Whether a page that holds this value must have got it from the login, and not by chance."""
    is_word = value.isalpha() and len(value) < 16 and value[1:].islower()
    is_number = value.isdigit() and len(value) < 16
    if len(value) < SHORTEST_SECRET or is_word or is_number:
        return False
    if is_credential:
        return len(value) >= 20 or not _ADDRESS.match(value) or looks_random(value)
    if _ADDRESS.match(value) or " " in value:
        return False
    has_long_run = any(
        len(run) >= 24 or run.isalnum() or not re.sub("[-_]", "", run).isalpha()
        for run in _LONG_RUN.findall(value)
    )
    return has_long_run or looks_random(value)


def secrets_in(value: str, *, is_credential: bool) -> list[str]:
    """The texts to search for: the value, and any token inside it, as in `user|expiry|TOKEN`."""
    value = value.strip('"')
    plain = unquote(value)
    whole = [value] if is_long_secret(plain, is_credential=is_credential) else []
    tokens = [] if _ADDRESS.match(plain) else _LONG_RUN.findall(plain)
    return whole + [token for token in tokens[:8] if token != plain and looks_random(token)]


def stored_secrets(name: str, value: object, depth: int = 0) -> Iterator[tuple[str, str]]:
    """The secrets in an item of web storage, each with a name. JSON may hold more JSON, as text."""
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str):
        is_credential = is_credential_name(name.rpartition("/")[2])
        if len(value) <= _LONGEST_STORED_SECRET:
            for number, secret in enumerate(
                secrets_in(value.removeprefix("Bearer "), is_credential=is_credential)
            ):
                yield f"{name} {number}", secret
    elif isinstance(value, dict | list) and depth < _DEEPEST_STORED_SECRET:
        for key, member in islice(
            value.items() if isinstance(value, dict) else enumerate(value), _MOST_MEMBERS
        ):
            yield from stored_secrets(f"{name}/{key}", member, depth + 1)


def cookie_pairs(header: str) -> Iterator[tuple[str, str]]:
    for pair in header.split(";"):
        name, equals, value = pair.partition("=")
        yield (name.strip(), value.strip()) if equals else ("", name.strip())


def header_credentials(value: str) -> list[str]:
    """A header's value without a scheme such as `Bearer`. For Basic, the password too."""
    scheme, _, token = value.partition(" ")
    if not (token and scheme.isalpha()):
        return [value]
    if scheme.lower() == "digest":  # its other parameters, such as the URL's path, may be in any page
        return [found["response"] for _, found in challenges(value) if "response" in found]
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(token).decode().partition(":")
            return [token, password or user]
    return [token]


def body_fields(body: bytes) -> Iterator[tuple[str, str, tuple[int, int]]]:
    """Name, value and the value's place, for each text field of a form or of JSON."""
    start = body[:64].lstrip()
    is_json, is_multipart = start.startswith((b"{", b"[")), start.startswith(b"--")
    pattern = _JSON_FIELD if is_json else _MULTIPART_FIELD if is_multipart else _FORM_FIELD
    for field in pattern.finditer(body):
        name, value = (part.decode(errors="replace") for part in field.groups())
        if is_json:
            with suppress(ValueError):
                value = json.loads(f'"{value}"')
        elif not is_multipart:
            name, value = unquote_plus(name), unquote_plus(value)
        yield name, value, field.span(2)


def password_inputs(markup: bytes) -> list[str]:
    """The names of a page's password fields, which may be in any language."""
    names = (_INPUT_NAME.search(tag) for tag in _PASSWORD_INPUT.findall(markup))
    return [name[1].decode(errors="replace") for name in names if name]
