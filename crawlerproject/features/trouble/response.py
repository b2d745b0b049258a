"""A response as it bears on the question whether its host is in trouble."""

import re
import zlib
from functools import cached_property
from urllib.parse import parse_qsl, unquote

from crawlerproject.core.extract.comparison import signature_of, without_clocks, words_of
from crawlerproject.core.model.attempt import Analysis
from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.links import ExtractedLinks
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.urls.media import guess_type, suffix_of
from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.core.urls.shapes import is_opaque
from crawlerproject.core.utils.bounds import MAX_SHORT_PAGE_WORDS
from crawlerproject.crawling.page_words import address_of

# A wall is a challenge, login, consent or maintenance page that is sent in place of the real one.
MAX_WALL_BYTES = 256 << 10
_LEAST_WALL_WORDS, _MAX_WALL_WORDS = 8, 150
_MAX_LOGIN_LINKS = 5
_MAX_NOTE_BYTES = 500
_SPARE_WORDS, _NUMBER = 20, re.compile(r"\d+")
_TAIL_BYTES = 2000  # caches add comments after the end tag
_TEMPORARY = (302, 303, 307)

_CHALLENGE_HEADERS = {"cf-mitigated": ("challenge",), "x-amzn-waf-action": ("challenge", "captcha")}
_CHALLENGE_TITLE = re.compile(
    r"(?:just a moment|one moment,? please|attention required|checking (?:your browser|if the site)"
    r"|(?:please )?verify(?:ing)? (?:that )?you(?: a|.)re (?:a )?human|human verification"
    r"|are you a (?:robot|human)"
    r"|making sure you.re not a bot|pardon our interruption|ddos.guard|robot check|bot verification"
    r"|vercel security checkpoint|client challenge|request rejected)\b",
    re.IGNORECASE,
)
_LOGIN_WORD = re.compile(
    r"(?<![a-z])(?:(?:user)?log[-_ ]?[io]n|sign[-_ ]?[io]n|sso|saml2?|oauth2?|auth(?:orize|enticate)?"
    r"|sessions?/new|anmeld(?:en|ung)|connexion)(?![a-z])",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"denied|block|forbid|banned|maintenance|unavailable|captcha|robot|human|verif|checking|too many|limit"
    r"|later|wait|log ?in|sign ?in|members|expired|sorry"
)


class SeenResponse:
    """A response with a status under 400. Each property is worked out only if it is asked for."""

    def __init__(
        self,
        entry: Entry,
        response: Exchange,
        analysis: Analysis,
        links: ExtractedLinks | None,
        *,
        may_be_stand_in: bool = True,
    ) -> None:
        self.url = entry.url
        self.size = response.content.size
        self.title = links.title if links else None
        self.redirect = analysis.redirect.url if analysis.redirect else None
        self._headers = response.headers
        self._page = links if isinstance(links, ParsedPage) and links.size <= MAX_WALL_BYTES else None
        self._content = response.content
        self._note = _note_in(entry, response, analysis) if may_be_stand_in else None
        # By its form alone, it is not what was asked for.
        self.is_stand_in = may_be_stand_in and (
            self._note is not None or _is_out_of_place(entry, response, analysis)
        )

    @property
    def could_be_wall(self) -> bool:
        return self._page is not None or self.redirect is not None or self._note is not None

    @property
    def name(self) -> str:
        """What a reason calls it."""
        if self._note is not None:
            return "a short text" if self._note else "an empty response"
        return f"a redirect to {self.signature}" if self.redirect else f'the page "{self.title or ""}"'

    @property
    def word_count(self) -> int:
        return (self._page and self._page.words) or 0

    @cached_property
    def has_end_tag(self) -> bool | None:
        """None unless it is a whole HTML document. That XHTML has the tag says nothing of a site's habit."""
        if self._page is None or not self._page.is_whole or "xml" in self._headers.get("content-type", ""):
            return None
        return b"</html" in self._content.read()[-_TAIL_BYTES:].lower()

    @property
    def is_shell(self) -> bool:
        """Whether it looks like what an application sends for all its routes."""
        signs = self._page and self._page.script_signs
        return bool(signs and signs.is_shell)

    @property
    def is_brief(self) -> bool:
        """Whether it is a redirect or a short page, as far as that shows without reading it."""
        return self.word_count <= MAX_SHORT_PAGE_WORDS

    @cached_property
    def is_challenge(self) -> bool:
        """Whether it is known for a test that tells people from programs."""
        if has_challenge_header(self._headers):
            return True
        # An article may have such a title. But a test does not lead into the site that it guards.
        return bool(_CHALLENGE_TITLE.match(self.title or "")) and self._is_short and not self._leads_on

    @cached_property
    def asks_for_login(self) -> bool:
        """Whether a URL that is not the login page leads to one, or shows little but a password field."""
        asks = names_login(self.redirect) if self.redirect is not None else self.is_login_form
        return asks and not names_login(self.url)

    @cached_property
    def is_login_form(self) -> bool:
        """Whether the page is there for logging in, and does not just have a box for it at its side."""
        page = self._page
        if page is None or not asks_for_password(page):
            return False
        has_few_links = sum(link.kind == "link" and link.valid for link in page.links) <= _MAX_LOGIN_LINKS
        return self._is_short and (has_few_links or bool(_LOGIN_WORD.search(self.title or "")))

    @cached_property
    def signature(self) -> str | None:
        """Equal for responses that differ only in clocks, random ids and echoes of their own URL."""
        if self.redirect is not None:
            return self.redirect.partition("?")[0]
        if self._note is not None:
            return f"note:{zlib.crc32(self._note.translate(None, b'0123456789')):x}"
        return signature_of(self._page, self.url) + _filled_in(self._page, self.url) if self._page else None

    def resembles(self, title: str | None, size: int | None) -> bool:
        """A quick test that all pages with one signature pass."""
        return self.title == title and size is not None and abs(self.size - size) <= 200 + size // 10

    def is_much_like(self, title: str | None, size: int | None, words: int) -> bool:
        """Whether it may be that page with another counter, advertisement or quote."""
        if _NUMBER.sub("", self.title or "") != _NUMBER.sub("", title or ""):
            return False
        if words:
            return abs(self.word_count - words) <= _SPARE_WORDS + words // 10
        return self.resembles(self.title, size)

    @property
    def is_blank(self) -> bool:
        """Whether it is a page with too few words to tell a visitor why the real one does not come."""
        words = self._words
        return (
            self._page is not None and len(words) < _LEAST_WALL_WORDS and not _REFUSAL.search(" ".join(words))
        )

    def is_same_as(self, other: "SeenResponse") -> bool:
        """Whether two different URLs brought the same page, or the same redirect."""
        if self.url == other.url or (self.redirect is None and not self.resembles(other.title, other.size)):
            return False
        if self._page and self._page.has_password_field and _differ_in_way_back(self.url, other.url):
            return False
        is_same_kind = (self.redirect is None) == (other.redirect is None)
        return is_same_kind and self.signature is not None and self.signature == other.signature

    @cached_property
    def _words(self) -> list[str]:
        return [word for block in without_clocks(self._page) for word in block] if self._page else []

    @property
    def _leads_on(self) -> bool:
        """Whether it links to another page of its host than the home page, other than to come back here."""
        host, links = split_url(self.url).host, self._page.links if self._page else ()
        urls = (link.url for link in links if link.kind == "link" and link.valid)
        return any(
            split_url(url).host == host and address_of(url) not in ("", address_of(self.url))
            for url in urls
            if "?" not in url
        )

    @property
    def _is_short(self) -> bool:
        return self._page is not None and len(self._words) <= _MAX_WALL_WORDS


def _filled_in(page: ParsedPage, url: str) -> str:
    """The forms of two items may differ in nothing else. A search box may only echo the URL."""
    echo = set(words_of(unquote(url)))
    values = [one.value for one in page.inlays if not (one.size or is_opaque(one.value))]
    own = [value for value in values if " " in value and not echo.issuperset(words_of(value))]
    return f"{zlib.crc32(ascii(own).encode()):x}" if own else ""


def _differ_in_way_back(url: str, other: str) -> bool:
    """As the links of two pages to the form for logging in do."""
    ours, theirs = split_url(url), split_url(other)
    differing = set(parse_qsl(ours.query or "")) ^ set(parse_qsl(theirs.query or ""))
    return ours.path == theirs.path and all(value.startswith(("/", origin_of(url))) for _, value in differing)


def _note_in(entry: Entry, response: Exchange, analysis: Analysis) -> bytes | None:
    """The body, if the URL of a page or a picture has brought none, or only a line of plain text."""
    if response.status != 200 or response.synthetic or response.content.size > _MAX_NOTE_BYTES:
        return None
    is_picture = (guess_type(suffix_of(split_url(entry.url).path)) or "").startswith("image/")
    is_page = not (entry.is_file or entry.flags & Flag.EMBEDDED)
    if entry.flags & Flag.GUESSED or not (is_picture or is_page):
        return None
    body = response.content.read().strip()
    return body if not body or analysis.media_type == "text/plain" else None


def _is_out_of_place(entry: Entry, response: Exchange, analysis: Analysis) -> bool:
    """A page where a picture should be, or a link that leads to the home page for now."""
    if analysis.redirect is None:
        is_needed = entry.flags & (Flag.EMBEDDED | Flag.GUESSED) == Flag.EMBEDDED
        return analysis.is_page and entry.is_file and is_needed
    if response.status not in _TEMPORARY or not analysis.redirect.valid or entry.flags & Flag.START:
        return False
    target = analysis.redirect.url
    return split_url(target).host == entry.host and not address_of(target) and bool(address_of(entry.url))


def asks_for_password(page: ParsedPage) -> bool:
    """A password that is typed twice is being chosen."""
    fewest = min((form.passwords for form in page.forms if form.passwords), default=1)
    return page.has_password_field and fewest == 1


def has_challenge_header(headers: dict[str, str]) -> bool:
    return any(headers.get(name) in values for name, values in _CHALLENGE_HEADERS.items())


def names_login(url: str) -> bool:
    """By its host, its path, or a parameter's value as in `?do=login`. A return address does not count."""
    parts = split_url(url)
    values = (
        pair for pair in (parts.query or "").split("&") if "/" not in pair and "%2f" not in pair.lower()
    )
    return bool(_LOGIN_WORD.search(" ".join([parts.hostname, parts.path, *values])))
