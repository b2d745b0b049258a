"""What a site's ordinary pages are like, against which a wall stands out."""

import re
from collections import Counter

from crawlerproject.core.model.page import Form
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.trouble.candidate import Candidate

_LEARNED_PAGES = 20
_MOST_ACTIONS = 1000
_LEAST_SIBLINGS, _MOST_FOLDERS = 3, 1000
_LEAST_MENU_LINKS = 10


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
        self._unlike_links: Recent[str, set[int]] = Recent(_MOST_FOLDERS)  # the headings of the others
        self._bare_pages: Recent[str, int] = Recent(_MOST_FOLDERS)  # as linked, but without the menus

    @property
    def is_learning(self) -> bool:
        return len(self._pages) < _LEARNED_PAGES

    @property
    def is_unknown(self) -> bool:
        """Whether too few ordinary pages have come for any to stand out."""
        return self._linking_pages < _LEAST_SIBLINGS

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
            if (
                not page.is_as_linked
                and len(self._unlike_links.setdefault(page.folder, set())) < _LEARNED_PAGES
            ):
                self._unlike_links[page.folder].add(hash(page.heading))
            if page.is_short and page.is_as_linked and self.lacks_template(page):
                self._bare_pages[page.folder] = self._bare_pages.get(page.folder, 0) + 1
        if self.is_learning:
            self._pages.append((page.length, bool(page.names) and page.is_as_linked))

    def is_furniture(self, form: Form) -> bool:
        """Whether pages with other things to say have it too, such as a login box at the side."""
        return _action(form) in self._furniture or (form.passwords > 0 and "login box" in self._furniture)

    def lacks_template(self, page: Candidate) -> bool:
        """Whether it lacks most of the menus, styles and pictures that the site's pages share.

        One with a menu of its own is of another part of the site, such as its administration.
        """
        if sum(split_url(url).host == page.entry.host for url in page.hyperlinks) >= _LEAST_MENU_LINKS:
            return False
        # A menu's links may carry a session, or the name of the page that they are on.
        shared, own = self.template(), {link.url.partition("?")[0] for link in page.parsed.links}
        return 2 * sum(url.partition("?")[0] in own for url in shared) < len(shared)

    def has_bare_siblings(self, page: Candidate) -> bool:
        """Whether the real pages of its folder lack the menus too, as slides do."""
        as_linked = (self._folders.get(page.folder) or Counter())[True]
        return self._bare_pages.get(page.folder, 0) >= max(_LEAST_SIBLINGS, as_linked / 2)

    def has_other_names(self, page: Candidate) -> bool:
        """Whether the pages of its folder go by other names than their links, as error codes do."""
        counts = self._folders.get(page.folder) or Counter()
        return len(self._unlike_links.get(page.folder, ())) > max(_LEAST_SIBLINGS, counts[True])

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

    def is_odd_in_series(self, page: Candidate) -> bool:
        """Of numbers, or of names that links have too. A page at the top of a site may be a one-off."""
        return self.is_odd_one_out(page) and (
            page.is_numbered or (page.is_named_by_link and bool(page.folder))
        )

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


def _action(form: Form) -> str:
    return re.sub(r"\d+", "0", form.action.partition("?")[0])
