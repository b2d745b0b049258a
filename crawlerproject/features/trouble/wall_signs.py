"""Whether a single page is a wall, by its build and its place in the site more than by its words."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cached_property
from statistics import median
from urllib.parse import unquote

from crawlerproject.core.model.entry import Entry
from crawlerproject.core.model.page import Form, ParsedPage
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
_LEARNED_PAGES = 20
_MOST_ACTIONS = 1000
_CAPTCHA = re.compile(r"captcha|turnstile|challenge", re.IGNORECASE)
# Only supporting evidence: no page fails for its words alone.
_MAINTENANCE = re.compile(
    r"maintenance|wartung|man[tu]+en[cçiz]|onderhoud|underhåll|vedlikehold|vedligehold|huolto|konserwac|údržb"
    r"|karbantart|bakım|обслуживани|технические работы|メンテナンス|维护|維護|점검|صيانة"
    r"|temporarily unavailable|try again later"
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
    NOTICE = "a notice in place of the page"


def folder_or_script_of(url: str) -> str:
    """The same for pages that stand side by side, or differ only in their query."""
    path, has_query, _ = address_of(url).partition("?")
    return path if has_query else path.rpartition("/")[0]


class Candidate(PageWords):
    """A page with what it was expected to be. `link_texts` gives the texts of an entry's links."""

    def __init__(
        self,
        entry: Entry,
        parsed: ParsedPage,
        headers: Mapping[str, str],
        link_texts: Callable[[Entry], list[str]],
    ) -> None:
        super().__init__(entry, parsed)
        # A redirect to a wall names the URL that was asked for, so that the visitor can be sent back.
        source = entry.parent_url if entry.hops else None
        self.asked_url = (
            source if source and holds_address(split_url(entry.url).query or "", source) else entry.url
        )
        self.asks_to_wait = "retry-after" in headers
        self._link_texts = link_texts

    @cached_property
    def is_short(self) -> bool:
        return (self.parsed.words or 0) <= MAX_SHORT_PAGE_WORDS and self.length <= _MOST_PROSE

    @cached_property
    def link_words(self) -> tuple[str, ...]:
        return words_in(" ".join(self._link_texts(self.entry)))

    @cached_property
    def folder(self) -> str:
        return folder_or_script_of(self.asked_url)

    @cached_property
    def names(self) -> set[str]:
        """The words of its link's text and of its URL's name that are long enough to look for."""
        words = {*names_in(self.asked_url), *self.link_words}
        return {word for word in words if len(word) > 2 or word.isdecimal() or max(word) >= _FIRST_IDEOGRAPH}

    @cached_property
    def is_as_linked(self) -> bool:
        """Whether it shows one of its `names`. A home page, and a page that has moved, need not."""
        if not address_of(self.url) or (self.entry.hops and self.asked_url == self.url):
            return True
        buttons = (form.buttons for form in self.parsed.forms)
        text = " ".join([self.parsed.title or "", *self.prose[:50], *buttons]).casefold()
        text = text.replace(split_url(self.asked_url).path.casefold().rstrip("/") or "\0", " ")
        numbers = {name for name in self.names if name.isdecimal()}
        stems = {one[:_STEM] for one in self.names - numbers if len(one) > 3 or max(one) >= _FIRST_IDEOGRAPH}
        # A word of three letters may be "the", so it counts only in the title.
        shown = {*re.findall(r"\d+", text), *words_in(self.heading)}
        return not self.names.isdisjoint(shown) or any(stem in text for stem in stems)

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

    @property
    def has_link_that_leads_back(self) -> bool:
        """Whether a link on its host takes along the URL that was asked for, as "Accept" does."""
        links = (split_url(url) for url in self.hyperlinks if "?" in url)
        return any(
            link.host == self.entry.host and holds_address(link.query or "", self.asked_url) for link in links
        )

    def goes_elsewhere(self, form: Form) -> bool:
        action, own = (address_of(url) for url in (form.action, self.asked_url))
        return action not in (own, own.partition("?")[0])


class Surroundings:
    """What the ordinary pages of an origin are like."""

    def __init__(self) -> None:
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
        if page.link_words and not page.entry.hops:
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
        return bool(page.link_words) and counts[True] >= _LEAST_SIBLINGS * max(counts[False], 1)

    def is_unusual(self, page: Candidate) -> bool:
        """For a page that is not as linked: whether most are, and it is bare or far shorter than they."""
        usual = [length for length, is_as_linked in self._pages if is_as_linked]
        if len(usual) < max(2, len(self._pages) / 2):
            return False
        return self.lacks_template(page) or 3 * page.length < median(usual)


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
    is_stranger = site.lacks_template(page)
    if any(_CAPTCHA.search(link.url) for link in page.parsed.links if link.kind == "embed"):
        is_only_a_test = all(form.other_fields <= 1 for form in forms)
        if is_only_a_test and (has_twin or is_stranger or any(map(page.leads_back, forms))):
            return Wall.CHALLENGE
    for form in forms:
        if not form.other_fields and (page.leads_back(form) or has_twin or is_stranger):
            return Wall.CONSENT
    return _notice_in(page, site, has_twin=has_twin, is_stranger=is_stranger)


def _notice_in(page: Candidate, site: Surroundings, *, has_twin: bool, is_stranger: bool) -> Wall | None:
    """A wall with no form needs two signs, since a short page may have any one of them."""
    if page.is_blank or _forwards(page):
        return None
    text, is_odd = " ".join([page.heading, *page.prose]).casefold(), site.is_odd_one_out(page)
    if (is_odd and _MAINTENANCE.search(page.heading)) or (
        (has_twin or is_stranger) and _MAINTENANCE.search(text)
    ):
        return Wall.MAINTENANCE
    # Where pages share nothing, none can lack it.
    if is_stranger or (is_odd and site.is_unusual(page) and not site.template()):
        if _BOT_TEST.search(text):
            return Wall.CHALLENGE
        if _COOKIES.search(text) or page.has_link_that_leads_back:
            return Wall.CONSENT
    is_notice = is_stranger and (has_twin or _is_odd_in_series(page, site))
    return Wall.NOTICE if is_notice and _says_only_a_little(page) else None


def _is_odd_in_series(page: Candidate, site: Surroundings) -> bool:
    """A page with a name may be a one-off, but one program makes all of /article/1, /article/2 and so on."""
    return site.is_odd_one_out(page) and any(name.isdecimal() for name in names_in(page.asked_url))


def is_doubtful(page: Candidate, site: Surroundings) -> bool:
    """Whether the page is strange enough to be requested once more, in case a wall was up for a moment."""
    if not page.is_short or page.is_start or page.is_as_linked:
        return False
    if not (_says_only_a_little(page) or (page.parsed.has_password_field and not names_login(page.url))):
        return False
    has_words = _MAINTENANCE.search(page.heading) is not None
    return has_words or (bool(page.names) and site.is_unusual(page))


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
