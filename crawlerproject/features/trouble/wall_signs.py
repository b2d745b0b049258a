"""Whether a single page is a wall, by its build and its place in the site more than by its words."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from enum import Enum
from functools import cached_property
from http import HTTPStatus
from urllib.parse import unquote

from crawlerproject.core.model.entry import Entry
from crawlerproject.core.model.page import Form, ParsedPage
from crawlerproject.core.urls.media import suffix_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.bounds import MAX_SHORT_PAGE_WORDS
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.page_words import PageWords, address_of, holds, holds_address, names_in, words_in
from crawlerproject.features.trouble.response import names_login

# In characters of prose.
_MOST_PROSE = 900
# So many letters of a word are compared, since most languages change its end.
_STEM = 5
_FIRST_IDEOGRAPH = "\u3000"
# Below its heading, a page must show one in so many words of a name, since any may have a "your".
_WORDS_PER_SHOWN = 3
_TITLE_SEPARATOR = re.compile(r"\s[-|:·•»–—]+\s|\|")
_LEARNED_PAGES = 20
_MOST_ACTIONS = 1000
_CAPTCHA = re.compile(r"captcha|turnstile|challenge", re.IGNORECASE)
# Only supporting evidence: no page fails for its words alone.
_MAINTENANCE = re.compile(
    r"maintenance|wartung|man[tu]+en[cçiz]|onderhoud|underhåll|vedlikehold|vedligehold|huolto|konserwac|údržb"
    r"|karbantart|bakım|обслуживани|технические работы|メンテナンス|维护|維護|점검|صيانة"
    r"|temporarily unavailable"
)
# A status by its standard name, which servers leave in English, or by its number. "500" may be any amount.
_STATUS_NAMES = "|".join(HTTPStatus(code).phrase.lower() for code in (401, 403, 429, 500, 502, 503, 504))
_STATUS_NAME = re.compile(rf"(?:\d{{3}}\W+)?(?:{_STATUS_NAMES})\W*")
_STATUS_NUMBER = re.compile(r"(?<![\d.,])(?:40[13]|429|50[234])(?![.,]?\d)")
# Both must be there, since a quiz says "try again" too.
_AGAIN, _LATER = (
    re.compile(
        r"try (?:\w+ )?again|versuch|réessa|int[eé]nt|tente |riprov|probeer|försök|prøv|yritä|spróbuj|tekrar"
        r"|попробуйте|повторите|お試し|再[试試]|시도"
    ),
    re.compile(
        r"later|again in |später|plus tard|m[aá]i?s tarde|più tardi|sen[ae]re|myöhemmin|później|sonra|позже"
        r"|しばらく|稍[后後]|잠시"
    ),
)
# Most languages borrow these.
_BOT_TEST, _COOKIES = re.compile(r"captcha|robot|\bbots?\b|ddos|робот"), re.compile(r"cookie")
_LEAST_SIBLINGS, _MOST_FOLDERS = 3, 1000


class Wall(Enum):
    """What a wall is called in a URL's reason."""

    LOGIN = "a login page"
    CONSENT = "a page that asks for consent"
    CHALLENGE = "a challenge page"
    MAINTENANCE = "a notice of maintenance"
    BUSY = "a notice to try again later"
    ERROR = "an error page with a success status"
    NOTICE = "a notice in place of the page"

    @property
    def is_passing(self) -> bool:
        """Whether it says that the site will be back."""
        return self in (Wall.MAINTENANCE, Wall.BUSY)


def folder_or_script_of(url: str) -> str:
    """The same for pages that stand side by side, or differ only in their query."""
    path, has_query, _ = address_of(url).partition("?")
    return path if has_query else path.rpartition("/")[0]


class Candidate(PageWords):
    """A page with what it was expected to be.

    `link_texts` gives the texts of an entry's links, and `site_name` the parts of a title that any page has.
    """

    def __init__(
        self,
        entry: Entry,
        parsed: ParsedPage,
        headers: Mapping[str, str],
        link_texts: Callable[[Entry], list[str]],
        site_name: Set[str] = frozenset(),
    ) -> None:
        super().__init__(entry, parsed)
        # A redirect to a wall names the URL that was asked for, so that the visitor can be sent back.
        source = entry.parent_url if entry.hops else None
        self.asked_url = (
            source if source and holds_address(split_url(entry.url).query or "", source) else entry.url
        )
        self.asks_to_wait = "retry-after" in headers
        self._link_texts, self._site_name = link_texts, site_name

    @cached_property
    def is_short(self) -> bool:
        return (self.parsed.words or 0) <= MAX_SHORT_PAGE_WORDS and self.length <= _MOST_PROSE

    @cached_property
    def labels(self) -> list[set[str]]:
        """The words of each link to it."""
        return [set(words) for text in self._link_texts(self.entry) if (words := words_in(text))]

    @cached_property
    def title_parts(self) -> list[str]:
        return [part.strip() for part in _TITLE_SEPARATOR.split((self.parsed.title or "").casefold())]

    @cached_property
    def folder(self) -> str:
        return folder_or_script_of(self.asked_url)

    @cached_property
    def names(self) -> list[set[str]]:
        """What its URL and each of its links call it, in the words that are long enough to look for."""
        return [name for words in (names_in(self.asked_url), *self.labels) if (name := _telling(words))]

    @cached_property
    def is_named_by_link(self) -> bool:
        """Whether a link has a word of its URL's name, and so says what it is, unlike "Read more"."""
        in_url = {word[:_STEM] for word in _telling(names_in(self.asked_url)) if not word.isdecimal()}
        return any(word[:_STEM] in in_url for label in self.labels for word in label)

    @cached_property
    def is_as_linked(self) -> bool:
        """Whether it shows one of its `names`. A home page, and a page that has moved, need not."""
        if not address_of(self.url) or (self.entry.hops and self.asked_url == self.url):
            return True
        first, *rest = self.title_parts
        title = " ".join(part for part in (first, *rest) if not rest or part not in self._site_name)
        buttons = (form.buttons for form in self.parsed.forms)
        text = " ".join([title, *self.prose[:50], *buttons]).casefold()
        text = text.replace(split_url(self.asked_url).path.casefold().rstrip("/") or "\0", " ")
        heading, numbers = f"{title} {self.parsed.h1}".casefold(), set(re.findall(r"\d+", text))
        # A word of three letters may be "the", so it counts only in the heading.
        whole_words = {*numbers, *words_in(heading)}
        return any(
            not name.isdisjoint(whole_words)
            or any(_has_stem(heading, word) for word in name)
            or _WORDS_PER_SHOWN * sum(_has_stem(text, word) for word in name) >= len(name)
            for name in self.names
        )

    @property
    def is_dead_end(self) -> bool:
        """Whether it has no picture or frame, and no link to another page of its host."""
        links = ((link, split_url(link.url)) for link in self.parsed.links if link.valid)
        return not any(
            suffix_of(parts.path).lstrip(".") not in ("js", "css")
            if link.kind == "embed"
            else parts.host == self.entry.host and link.url != self.url
            for link, parts in links
        )

    @cached_property
    def signature(self) -> int:
        """Equal for pages with the same words, pictures and links, apart from those that lead back."""
        own, links = address_of(self.url), (link.url for link in self.parsed.links)
        path, plain = own.partition("?")[0], unquote(own)
        kept = (
            url
            for url in links
            if not ((path in url and address_of(url) == own) or holds(unquote(url), plain))
        )
        return hash((*self.blocks, *kept))

    def leads_back(self, form: Form) -> bool:
        """Whether the form goes to another URL, and takes along the one that was asked for."""
        values = (*form.hidden_values, split_url(form.action).query or "")
        return self.goes_elsewhere(form) and any(holds_address(one, self.asked_url) for one in values)

    @cached_property
    def links_that_lead_back(self) -> set[str]:
        """Without their queries: the links on its host that take along the URL that was asked for."""
        links = ((url, split_url(url)) for url in self.hyperlinks if "?" in url)
        return {
            url.partition("?")[0]
            for url, link in links
            if link.host == self.entry.host and holds_address(link.query or "", self.asked_url)
        }

    def goes_elsewhere(self, form: Form) -> bool:
        action, own = (address_of(url) for url in (form.action, self.asked_url))
        return action not in (own, own.partition("?")[0])


class Surroundings:
    """What the ordinary pages of an origin are like."""

    def __init__(self) -> None:
        self.name_parts: frozenset[str] = frozenset()  # of the first page's title, which has the site's name
        self.ways_back: set[str] = set()  # the links by which ordinary pages lead back, as "Log in" does
        self._pages: list[tuple[int, bool]] = []  # the length of each, and whether it is as linked
        self._links: Counter[str] = Counter()
        self._linking_pages = 0
        self._texts_by_action: dict[str, set[int]] = {}
        self._furniture: set[str] = set()
        self._folders: Recent[str, Counter[bool]] = Recent(_MOST_FOLDERS)  # how many pages are as linked

    @property
    def is_learning(self) -> bool:
        return len(self._pages) < _LEARNED_PAGES

    def add(self, page: Candidate) -> None:
        if not self._pages:
            self.name_parts = frozenset(page.title_parts)
        if len(self.ways_back) < _MOST_ACTIONS and (not page.is_short or page.is_as_linked):
            self.ways_back |= page.links_that_lead_back
        for form in page.parsed.forms if len(self._texts_by_action) < _MOST_ACTIONS else ():
            texts = self._texts_by_action.setdefault(_action(form), set())
            if len(texts) < 3:
                texts.add(page.signature)
            # The login page and the wall may both have the login form, with other words around it.
            if page.is_start or not page.is_short or len(texts) > (2 if form.passwords else 1):
                self._furniture.add(_action(form))
        if page.parsed.has_password_field and not page.is_short:
            self._furniture.add("login box")
        if self.is_learning and (not page.is_short or page.is_as_linked):
            self._linking_pages += 1
            self._links.update({link.url for link in page.parsed.links})
        if page.labels and not page.entry.hops:
            self._folders.setdefault(page.folder, Counter())[page.is_as_linked] += 1
        if self.is_learning:
            self._pages.append((page.length, bool(page.names) and page.is_as_linked))

    def is_furniture(self, form: Form) -> bool:
        """Whether pages with other things to say have it too, such as a login box at the side."""
        return _action(form) in self._furniture or (form.passwords > 0 and "login box" in self._furniture)

    def lacks_template(self, page: Candidate) -> bool:
        """Whether it lacks most of the menus, styles and pictures that the site's pages share."""
        shared = self.template()
        return 2 * len(shared.intersection(link.url for link in page.parsed.links)) < len(shared)

    def template(self) -> set[str]:
        """The links that the site's pages share."""
        learned = max(self._links.values(), default=0)
        if 2 * learned < self._linking_pages:
            return set()
        return {url for url, count in self._links.items() if count >= max(2, 0.7 * learned)}

    def knows_little_of(self, folder: str) -> bool:
        return (self._folders.get(folder) or Counter()).total() < 3 * _LEAST_SIBLINGS

    def is_odd_one_out(self, page: Candidate) -> bool:
        """For a page that is not as linked: whether the others in its folder are, apart from very few."""
        counts = self._folders.get(page.folder) or Counter()
        return bool(page.labels) and counts[True] >= _LEAST_SIBLINGS * max(counts[False] - 1, 1)

    def is_unusual(self, page: Candidate) -> bool:
        """For a page that is not as linked: whether most are, and it is bare or far shorter than they."""
        usual = sum(is_as_linked for _, is_as_linked in self._pages)
        if usual < max(2, len(self._pages) / 2):
            return False
        return self.lacks_template(page) or self.is_far_shorter(page)

    def is_far_shorter(self, page: Candidate) -> bool:
        """Than the site's articles, beside which it may have as many short pages."""
        lengths = sorted(length for length, is_as_linked in self._pages if is_as_linked)
        return bool(lengths) and 3 * page.length < lengths[2 * len(lengths) // 3]


def wall_in(page: Candidate, site: Surroundings, *, has_twin: bool) -> Wall | None:
    """`has_twin` if an unrelated URL has brought the same page."""
    if not page.is_short:
        return None
    forms = [form for form in page.parsed.forms if not site.is_furniture(form)]
    if logins := [form for form in forms if form.passwords]:
        is_misplaced = has_twin or _is_odd_in_series(page, site)
        return Wall.LOGIN if _stands_in_for_page(page, logins[0], is_misplaced=is_misplaced) else None
    if page.asks_to_wait:
        return Wall.NOTICE
    if page.is_as_linked:
        return None
    if not page.length and page.parsed.reloads and page.is_dead_end:
        return Wall.CHALLENGE
    is_stranger = site.lacks_template(page)
    return _gate_in(page, site, forms, is_out_of_place=has_twin or is_stranger) or _notice_in(
        page, site, has_twin=has_twin, is_stranger=is_stranger
    )


def _gate_in(page: Candidate, site: Surroundings, forms: list[Form], *, is_out_of_place: bool) -> Wall | None:
    """A test, a button or a link that stands between the visitor and the page."""
    ways_on = [form.action for form in forms if page.leads_back(form) and form.other_fields <= 1]
    captchas = {link.url for link in page.parsed.links if link.kind == "embed" and _CAPTCHA.search(link.url)}
    is_misplaced = _is_odd_in_series(page, site) and site.is_unusual(page)
    if captchas and all(form.other_fields <= 1 for form in forms):
        # A form for a newsletter may have a captcha too.
        is_only_a_test = not any(form.other_fields for form in forms) and not captchas <= site.template()
        if ways_on or is_out_of_place or (is_misplaced and is_only_a_test):
            return Wall.CHALLENGE
    if any(not form.other_fields and (page.leads_back(form) or is_out_of_place) for form in forms):
        return Wall.CONSENT
    ways_on += page.links_that_lead_back - site.ways_back
    return Wall.LOGIN if is_misplaced and any(map(names_login, ways_on)) else None


def _notice_in(page: Candidate, site: Surroundings, *, has_twin: bool, is_stranger: bool) -> Wall | None:
    """A wall with no form needs two signs, since a short page may have any one of them."""
    if page.is_blank or _forwards(page):
        return None
    text, is_odd = " ".join([page.heading, *page.prose]).casefold(), site.is_odd_one_out(page)
    # Where pages share nothing, none can lack it.
    is_bare = is_stranger or (is_odd and site.is_unusual(page) and not site.template())
    # The folder of a page that is alone there cannot tell, but the site can.
    is_unexpected = is_odd or (page.is_named_by_link and site.is_unusual(page))
    if _MAINTENANCE.search(text if has_twin or is_stranger else page.heading if is_unexpected else ""):
        return Wall.MAINTENANCE
    if is_bare and _BOT_TEST.search(text):
        return Wall.CHALLENGE
    if is_bare and (_COOKIES.search(text) or page.links_that_lead_back):
        return Wall.CONSENT
    is_apart = has_twin or is_stranger or (is_unexpected and site.is_far_shorter(page))
    if is_apart and _AGAIN.search(text) and _LATER.search(text):
        return Wall.BUSY
    has_number = is_bare and is_unexpected and page.is_dead_end and _STATUS_NUMBER.search(page.heading)
    if is_apart and (
        has_number or any(map(_STATUS_NAME.fullmatch, [*page.title_parts, page.parsed.h1.casefold()]))
    ):
        return Wall.ERROR
    is_notice = is_stranger and (has_twin or _is_numbered_in_series(page, site))
    return Wall.NOTICE if is_notice and _says_only_a_little(page) else None


def _is_odd_in_series(page: Candidate, site: Surroundings) -> bool:
    return _is_numbered_in_series(page, site) or _is_named_in_series(page, site)


def _is_numbered_in_series(page: Candidate, site: Surroundings) -> bool:
    """One program makes all of /article/1, /article/2 and so on."""
    return site.is_odd_one_out(page) and any(name.isdecimal() for name in names_in(page.asked_url))


def _is_named_in_series(page: Candidate, site: Surroundings) -> bool:
    """The same for /news/spring, if its link says so too. A page at the top of a site may be a one-off."""
    return site.is_odd_one_out(page) and page.is_named_by_link and bool(page.folder)


def is_doubtful(page: Candidate, site: Surroundings) -> bool:
    """Whether the page is strange enough to be requested once more, in case a wall was up for a moment."""
    if not page.is_short or page.is_start or page.is_as_linked:
        return False
    if not (_says_only_a_little(page) or (page.parsed.has_password_field and not names_login(page.url))):
        return False
    has_words = _MAINTENANCE.search(page.heading) is not None
    return has_words or (bool(page.names) and site.is_unusual(page))


def may_be_notice(page: Candidate, site: Surroundings) -> bool:
    """For a page that is saved, since a poem or a stub looks the same: whether the user should know of it."""
    if not is_doubtful(page, site):
        return False
    return _is_odd_in_series(page, site) or (page.is_named_by_link and site.lacks_template(page))


def _says_only_a_little(page: Candidate) -> bool:
    """Unlike a blank page, one that forwards, or one whose scripts have not run yet."""
    has_unrun_scripts = page.parsed.script_signs is not None and not page.parsed.is_rendered
    return not (page.is_blank or has_unrun_scripts or _forwards(page))


def _forwards(page: Candidate) -> bool:
    return any(link.kind == "redirect" and link.url != page.url for link in page.parsed.links)


def _stands_in_for_page(page: Candidate, form: Form, *, is_misplaced: bool) -> bool:
    """As opposed to the login page at its own address, or a page for choosing a password."""
    if page.is_start or page.asked_url != page.url or form.passwords > 1 or names_login(page.url):
        return False
    return page.leads_back(form) or (not page.is_as_linked and (is_misplaced or page.goes_elsewhere(form)))


def _action(form: Form) -> str:
    return re.sub(r"\d+", "0", form.action.partition("?")[0])


def _telling(words: Iterable[str]) -> set[str]:
    return {word for word in words if len(word) > 2 or word.isdecimal() or max(word) >= _FIRST_IDEOGRAPH}


def _has_stem(text: str, word: str) -> bool:
    return not word.isdecimal() and (len(word) > 3 or max(word) >= _FIRST_IDEOGRAPH) and word[:_STEM] in text
