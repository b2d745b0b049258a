"""The links of one document: resolved once, distinct, in order."""

from collections.abc import Iterable

from crawlerproject.core.model.links import ExtractedLinks, Link
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.urls.normal import URL_PADDING, resolve, split_url
from crawlerproject.core.utils import bounds

# These name nothing that a server holds.
_INLINE_SCHEMES = ("javascript:", "data:", "blob:", "about:")
_MAX_CACHED = 50_000
_MAX_CACHED_LENGTH = 300


# How a document uses a URL: the link's kind, and whether it is a file.
Role = tuple[str, bool]
LINK: Role = ("link", False)
LINKED_FILE: Role = ("link", True)
FILE: Role = ("embed", True)
GUESS: Role = ("guess", True)
FRAME: Role = ("embed", False)
REDIRECT: Role = ("redirect", False)

# A link before it is resolved: href, role, text, nofollow.
Mention = tuple[str, Role, str, bool]


class LimitPassed(Exception):
    """A document is past one of the limits in `bounds`, or cannot be read. The message says why."""


def check_base(base: str, url: str) -> None:
    """Each relative link holds a copy of the base that the document at `url` has set."""
    if len(base) > max(bounds.MAX_BASE_CHARS, len(url)):
        raise LimitPassed(f"the base URL is {len(base):,} characters long")


class _FolderCache:
    """Resolved hrefs by base folder, since the pages of a folder repeat each other's links."""

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, str]] = {}
        self._size = 0

    def of(self, base: str) -> dict[str, str]:
        parts = split_url(base)
        if not parts.hostname or not parts.path.startswith("/") or len(base) > _MAX_CACHED_LENGTH:
            return {}
        return self._folders.setdefault(base.partition("?")[0].rpartition("/")[0], {})

    def grew(self, entries: int) -> None:
        self._size += entries + 1
        if self._size > _MAX_CACHED:
            self._folders, self._size = {}, 0


_cache = _FolderCache()


def _holds_for_folder(href: str, url: str) -> bool:
    """Whether `href` means the same on every page of a folder, in every encoding."""
    if len(url) > _MAX_CACHED_LENGTH or len(href) > _MAX_CACHED_LENGTH:
        return False
    path, _, query = href.partition("#")[0].partition("?")
    path = path.strip(URL_PADDING)
    # "", "?q", "http:" and "http:?q" all keep the page's own name.
    return path != "" and not path.endswith(":") and query.isascii()


class LinkList:
    """Collects links, up to `limit` distinct ones."""

    def __init__(self, limit: int | None = None) -> None:
        self._limit = bounds.MAX_LINKS_PER_PAGE if limit is None else limit
        self._links: dict[tuple[str, str, str], Link] = {}
        self._chars = 0
        self.remark: str | None = None

    def add(self, mentions: Iterable[Mention], base: str, encoding: str = "utf-8") -> None:
        links, limit, new_link = self._links, self._limit, tuple.__new__
        shared = _cache.of(base)
        known_before = len(shared)
        own: dict[str, str | None] = {}
        for href, (kind, is_file), text, nofollow in mentions:
            url = shared.get(href)
            valid = True
            if url is None:
                if href not in own:
                    url = resolve(href, base, encoding) if len(href) <= bounds.MAX_URL_CHARS else None
                    own[href] = url
                    if url and not url.startswith(_INLINE_SCHEMES):
                        self._chars += len(url)
                    if self._chars > bounds.MAX_LINK_CHARS:
                        self.remark = Reason.TOO_MANY_LINKS.because(
                            f"their URLs have more than {bounds.MAX_LINK_CHARS:,} characters"
                        )
                        break
                url = own[href]
                if url is None:
                    url, valid = href[: bounds.MAX_URL_CHARS], False
                    if kind == "guess" or href.lstrip(URL_PADDING)[:11].lower().startswith(_INLINE_SCHEMES):
                        continue
                elif url.startswith(_INLINE_SCHEMES):
                    continue
                elif _holds_for_folder(href, url):
                    shared[href] = url
            key = (url, kind, text)
            if key not in links:
                if len(links) >= limit:
                    self.remark = Reason.TOO_MANY_LINKS.because(f"only the first {limit:,} were read")
                    break
                # The generated constructor costs twice as much.
                links[key] = new_link(
                    Link, (url, kind, text, is_file, nofollow, valid, False, False, 0, False)
                )
            elif not nofollow and links[key].nofollow:
                links[key] = links[key]._replace(nofollow=False)
        _cache.grew(len(shared) - known_before)

    def result(self) -> ExtractedLinks:
        links = list(self._links.values())
        if any(kind == "guess" for _, kind, _ in self._links):
            named = {link.url for link in links if link.kind != "guess"}
            links = [link for link in links if link.kind != "guess" or link.url not in named]
        return ExtractedLinks(links, remark=self.remark)


def apply_referrer_policies(extracted: ExtractedLinks, of_document: int, by_url: dict[str, int]) -> None:
    extracted.referrer_policy = of_document
    if of_document or by_url:
        new_link = tuple.__new__
        extracted.links = [
            new_link(Link, (*link[:-2], by_url.get(link.url, of_document), link.asks_first))
            for link in extracted.links
        ]
