"""Reason codes in plain words."""

from crawlerproject.core.model.reasons import Reason, code_of

_DESCRIPTIONS: dict[str, str] = {
    Reason.INVALID_URL: "Not a valid URL",
    Reason.UNSUPPORTED_SCHEME: "Not http or ftp: a mail address, say",
    Reason.OUT_OF_SCOPE: "Outside the part of the web that was asked for",
    Reason.NOT_ALLOWED: "Matches no --allow pattern",
    Reason.DENIED: "Matches a --deny pattern",
    Reason.IGNORED: "Matches an ignore pattern",
    Reason.STATIC_ONLY: "Has a query string, and --static-only is on",
    Reason.MAX_DEPTH: "More links from the start than --max-depth",
    Reason.MAX_URL_LENGTH: "Longer than --max-url-length",
    Reason.MAX_SLASHES: "In more folders than --max-slashes",
    Reason.MAX_QUEUE: "Found while the queue was at --max-queue",
    Reason.TRAP: "Repeats itself, as in a trap",
    Reason.NOFOLLOW: "Marked nofollow",
    Reason.SUFFIX: "Its suffix is not among --suffixes",
    Reason.NOT_NEEDED: "A file, when only text is kept",
    Reason.ACTION: "Would change something on the site, or log out",
    Reason.JUNK: "Matches a junk rule",
    Reason.SOFT_404: "A not-found page, sent with a success status",
    Reason.WRONG_GUESS: "Looked like a file's name in a script or an attribute, but was none",
    Reason.ROBOTS: "Forbidden by robots.txt",
    Reason.PRIVATE_ADDRESS: "On a private address",
    Reason.TYPE: "Its type is not among --types",
    Reason.MIN_SIZE: "Smaller than --min-size",
    Reason.MAX_SIZE: "Larger than --max-size",
    Reason.MAX_PAGES: "A page beyond --max-pages",
    Reason.DROPPED: "Dropped by a middleware or pipeline",
    Reason.SITEMAP_LIMIT: "Past the limits on sitemap indexes",
    Reason.WALL: "Stands in for a page that redirects to it",
    Reason.OTHER_WORKER: "Left to another worker",
    Reason.HOST_DOWN: "The host was down",
    Reason.BLOCKED: "The host blocked the crawl",
    Reason.LOGGED_OUT: "The host asked for a login",
    Reason.HTTP_ERROR: "The server answered with an error",
    Reason.FTP_ERROR: "The FTP server answered with an error",
    Reason.ROBOTS_UNREACHABLE: "The host's robots.txt could not be read",
    Reason.DNS: "The host name was not found",
    Reason.CONNECTION: "The connection failed",
    Reason.TLS: "No secure connection could be made",
    Reason.PROXY: "The proxy failed",
    Reason.TIMEOUT: "No response in time",
    Reason.TRUNCATED: "The response was cut short",
    Reason.BAD_RESPONSE: "The response could not be understood",
    Reason.TOO_LARGE: "The response was too large",
    Reason.REDIRECT_LOOP: "Redirects in a circle",
    Reason.TOO_MANY_REDIRECTS: "Too many redirects",
    Reason.ERROR: "An unexpected error: see crawl.log",
}


def describe_reason(reason: str) -> str:
    code = code_of(reason)
    return _DESCRIPTIONS.get(code, code.replace("_", " ").capitalize() or "No reason was given")


def describe_failure(reason: str) -> str:
    """An HTTP error is described by its status, such as `404 Not Found`."""
    code, _, detail = reason.partition(": ")
    return detail if code == Reason.HTTP_ERROR and detail else describe_reason(code)
