"""Why a URL was not fetched, or not kept: the stable codes of the `reason` column."""

import re
from enum import StrEnum
from typing import NamedTuple


class Reason(StrEnum):
    """A code of the `reason` column. docs/outputs.md explains each."""

    # Decided before any request.
    INVALID_URL = "invalid_url"
    UNSUPPORTED_SCHEME = "unsupported_scheme"
    OUT_OF_SCOPE = "out_of_scope"
    NOT_ALLOWED = "not_allowed"
    DENIED = "denied"
    IGNORED = "ignored"
    STATIC_ONLY = "static_only"
    MAX_DEPTH = "max_depth"
    MAX_URL_LENGTH = "max_url_length"
    MAX_SLASHES = "max_slashes"
    MAX_QUEUE = "max_queue"
    TRAP = "trap"
    NOFOLLOW = "nofollow"
    SUFFIX = "suffix"
    NOT_NEEDED = "not_needed"
    ACTION = "action"
    JUNK = "junk"
    # Decided when the URL is claimed, or from its response.
    ROBOTS = "robots"
    PRIVATE_ADDRESS = "private_address"
    TYPE = "type"
    MIN_SIZE = "min_size"
    MAX_SIZE = "max_size"
    MAX_PAGES = "max_pages"
    DROPPED = "dropped"
    WRONG_GUESS = "wrong_guess"
    SITEMAP_LIMIT = "sitemap_limit"
    WALL = "wall"
    OTHER_WORKER = "other_worker"
    # Why a URL is still queued when a run has ended; MAX_PAGES too.
    MAX_DOCS = "max_docs"
    MAX_STORAGE = "max_storage"
    MAX_TIME = "max_time"
    INTERRUPTED = "interrupted"
    HOST_DOWN = "host_down"
    BLOCKED = "blocked"  # also a failure, if only some URLs meet the wall
    LOGGED_OUT = "logged_out"  # the same
    # Failures.
    HTTP_ERROR = "http_error"
    FTP_ERROR = "ftp_error"
    ROBOTS_UNREACHABLE = "robots_unreachable"
    DNS = "dns"
    CONNECTION = "connection"
    TLS = "tls"
    PROXY = "proxy"
    TIMEOUT = "timeout"
    TRUNCATED = "truncated"
    BAD_RESPONSE = "bad_response"
    TOO_LARGE = "too_large"
    REDIRECT_LOOP = "redirect_loop"
    TOO_MANY_REDIRECTS = "too_many_redirects"
    SOFT_404 = "soft_404"
    MISSING_FRAGMENT = "missing_fragment"  # only of a link, in a link check
    ERROR = "error"
    # Remarks on a URL that is done.
    NOT_PARSED = "not_parsed"
    TOO_MANY_LINKS = "too_many_links"
    NOT_RENDERED = "not_rendered"
    PARTLY_RENDERED = "partly_rendered"
    NO_TEXT = "no_text"
    OPT_OUT = "opt_out"

    def because(self, detail: object) -> str:
        """The code with a detail after a colon, on one line."""
        return f"{self}: {' '.join(str(detail).split())}"


class ReasonCount(NamedTuple):
    """How many URLs have one reason, and one of them."""

    reason: str
    urls: int
    example: str


SOFT_404_RULE = "soft 404"
# The codes of the reasons that `junk_rule_of` may name a rule for.
RULED = (Reason.JUNK, Reason.SOFT_404, Reason.ACTION)
_HELD = re.compile(rf"{Reason.ACTION}: like (.+), after (\S+)")


def held_as_action(shape: object, went: str) -> str:
    """The reason of the URLs that have the shape of one which went, and responded as an action does."""
    return Reason.ACTION.because(f"like {shape}, after {went}")


def action_that_went(reason: str) -> str | None:
    return held[2] if (held := _HELD.fullmatch(reason)) else None


def junk_rule_of(reason: str) -> str | None:
    """The name of the rule behind a reason, if the user can undo it with `crawler junk`."""
    if held := _HELD.fullmatch(reason):
        return f"action {held[1]}"
    code, _, detail = reason.partition(": ")
    return SOFT_404_RULE if code == Reason.SOFT_404 else detail if code == Reason.JUNK else None


def code_of(reason: str) -> str:
    return reason.partition(":")[0]


NEEDS_CERTIFICATE = Reason.TLS.because(
    "the server wants a client certificate; give it as client_cert (--client-cert)"
)
