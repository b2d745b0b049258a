"""What a link shows of whether fetching it would change something on the site, or log out."""

import re
from urllib.parse import parse_qsl

from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.urls.commands import COMMAND_NAMES, commands_in_path, commands_in_query, words_of
from crawlerproject.core.urls.media import is_file_suffix, suffix_of
from crawlerproject.core.urls.normal import Parts, split_url

# Names that mean nothing but an anti-forgery token.
_SURE_TOKEN_NAME = re.compile(
    r"_?(?:anti)?[cx]srf[-_]?(?:middleware|protection)?[-_]?(?:token|key|hash)|_wpnonce|_ajax_nonce|sectok"
    r"|sesskey|authenticity_token|__requestverificationtoken"
)
# With these the value decides.
_TOKEN_NAME = re.compile(r"_token|form_?(?:key|hash|token)|(?:atl|security|logout|edit|action|l)_?token")
_TOKEN_WORD = re.compile(r"(?:wp)?nonce|\w*[cx]srf\w*|(?:anti)?forgery")
_PLAIN_VALUE = re.compile(r".{,5}|\d{6,7}|[^\W\d_][a-z]{,14}(?:[-_ ](?:[^\W\d_][a-z]{,14}|\d{1,4}))*")
_HEX = re.compile(r"[0-9a-f]{8,}(?:-[0-9a-f]+)*")
# This one also signs download links, so it counts only beside other evidence.
_PLAIN_TOKEN = "token"
_TOKEN_IN_PATH = re.compile(r"/(form_key|csrf_?token)/\w{8}")

# As in /posts/7/vote.json, these may only say how a command is to reply.
_FORMATS_OF_REPLIES = ("json", "js", "xml")

_CART = r"(?:cart|basket|bag|wishlist|wish[-_]list|compare)"
_CART_NAME = re.compile(rf"(?:add[-_]?to|remove[-_]?from)[-_]?{_CART}|(?:remove|undo)[-_]item|buy[-_]now")
_CART_VERB = rf"/{_CART}/(?:index/)?(?:add|remove|delete|change|update|clear|empty)"
# Without an item or a script, as in /docs/add-to-cart or /api/cart/add, it may be a page about it.
_CART_PATH = re.compile(
    rf"/(?:add[-_]?to|remove[-_]?from)[-_]?{_CART}(?:\.\w+)?(?:/?\?.|/\w*\d|\.php)"
    rf"|{_CART_VERB}(?:\.php|\.js|/?\?.|/[^?])"
)
_BARE_CART_PATH = re.compile(rf"{_CART_VERB}/?$")


def action_evidence(entry: Entry, parts: Parts, *, is_logged_in: bool) -> str | None:
    """What shows that this URL acts, or None. Words alone do not: see `suspicion`."""
    if entry.flags & Flag.ACTION_MARKUP:
        return "its link asks for confirmation or names another method"
    path = parts.path.lower()
    if not (parts.query or "/form_key/" in path or "csrf" in path or _may_name_cart(path)):
        return None
    is_static = is_file_suffix(suffix_of(path))
    # A browser loads these by itself, so a site that acted on them would act on every visit.
    is_requisite = entry.is_file and entry.flags & (Flag.EMBEDDED | Flag.REDIRECTED)
    if is_requisite and is_static and not is_logged_in:
        return None
    pairs = parse_qsl(parts.query or "")
    if not (is_requisite and (is_static or entry.flags & Flag.EMBEDDED)):
        # Sites sign their downloads with tokens too.
        is_download = (
            is_static and suffix_of(path) not in _FORMATS_OF_REPLIES
        ) or entry.flags & Flag.DOWNLOAD_TEXT
        is_harmless = not is_logged_in and (is_download or _turns_page(parts, entry.parent_url))
        if evidence := (None if is_harmless else _token(path, pairs)) or _cart(path, parts.query):
            return evidence
        if is_logged_in and not is_static and _is_signed(pairs):
            return "it carries a token"
    has_token = any(name.lower() == _PLAIN_TOKEN or is_token(name, value) for name, value in pairs)
    return f"it says {command}" if has_token and (command := command_in(parts)) else None


def suspicion(entry: Entry, parts: Parts) -> str | None:
    """What the words of a link suggest. It matters only with a login, which gives a command its power."""
    if command := command_in(parts):
        return f"it says {command}"
    return "its link's text is a command" if entry.flags & Flag.ACTION_TEXT else None


def command_in(parts: Parts) -> str | None:
    path = parts.path.lower()
    in_path = [] if is_file_suffix(suffix_of(path)) else commands_in_path(parts)
    cart = _BARE_CART_PATH.search(path)
    return next(iter([*in_path, *commands_in_query(parts)]), cart[0].strip("/") if cart else None)


def is_token(name: str, value: str) -> bool:
    """Whether a parameter guards an action against forgery."""
    if _SURE_TOKEN_NAME.fullmatch(name.lower()):
        return bool(value)
    is_named = _TOKEN_NAME.fullmatch(name.lower()) or any(map(_TOKEN_WORD.fullmatch, words_of(name)))
    return bool(is_named) and _looks_like_token(value)


def _looks_like_token(value: str) -> bool:
    """Not a word, a slug or a small number."""
    return bool(_HEX.fullmatch(value)) or not _PLAIN_VALUE.fullmatch(value)


def _turns_page(link: Parts, page_url: str | None) -> bool:
    """A search form may put its token into the URL, which a pager then hands on with one other number."""
    if page_url is None or (page := split_url(page_url)).path != link.path:
        return False
    added = set(parse_qsl(link.query or "")) - set(parse_qsl(page.query or ""))
    numbers = [value for name, value in added if value.isdecimal() and not is_token(name, value)]
    return len(added) == len(numbers) == 1


def _is_signed(pairs: list[tuple[str, str]]) -> bool:
    return any(name.lower() == _PLAIN_TOKEN and _looks_like_token(value) for name, value in pairs)


def _may_name_cart(path: str) -> bool:
    return "cart" in path or "basket" in path or "bag" in path or "wish" in path or "compare" in path


def _token(path: str, pairs: list[tuple[str, str]]) -> str | None:
    is_single_sign_on = any(name == "client_id" for name, _ in pairs)  # its `nonce` guards no action
    names = [name for name, value in pairs if is_token(name, value)]
    names = [name for name in names if not (name == "nonce" and is_single_sign_on)]
    names += _TOKEN_IN_PATH.findall(path)
    return f"it carries the token {names[0].lower()[:40]}" if names else None


def _cart(path: str, query: str | None) -> str | None:
    pairs = parse_qsl((query or "").lower(), keep_blank_values=True)
    commands = [value for name, value in pairs if COMMAND_NAMES.fullmatch(name)]
    is_named = any(map(_CART_NAME.fullmatch, [*dict(pairs), *commands]))
    is_script = re.search(rf"/{_CART}(?:\.php|/)?$", path) and {"add", "remove", "delete"} & set(commands)
    return (
        "it changes a cart" if is_named or is_script or _CART_PATH.search(f"{path}?{query or ''}") else None
    )
