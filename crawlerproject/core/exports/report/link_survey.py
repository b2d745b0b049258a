"""Everything that the report and pages.csv learn from the link graph, in one pass over it."""

from collections import defaultdict
from typing import NamedTuple

from crawlerproject.core.model.entry import State
from crawlerproject.core.policy.stored_config import StoredConfig
from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.graph import PageLinks, page_links
from crawlerproject.core.storage.keys import stored_key_policy
from crawlerproject.core.storage.queries.failures import Failure, ever_removed_links, failures
from crawlerproject.core.storage.queries.pages import LinkCounts
from crawlerproject.core.storage.queries.results import latest_generation, redirects
from crawlerproject.core.storage.queries.runs import has_whole_link_graph, stored_config_json
from crawlerproject.core.utils.bounds import MAX_REDIRECTS

_MAX_SOURCES, _MAX_LINKS_OF_A_SOURCE = 100, 5


class Source(NamedTuple):
    """A page that links to a URL."""

    page: str
    text: str
    detour: str | None  # the link, if it leads to the URL through a redirect
    generation: int
    others: tuple[tuple[str, str | None], ...] = ()  # the text and detour of its further links to that URL


class Sources:
    """How many pages link to a URL, and the first of them."""

    __slots__ = ("count", "first")

    def __init__(self) -> None:
        self.count = 0
        self.first: list[Source] = []

    def add(self, source: Source) -> None:
        self.count += 1
        if self.count <= _MAX_SOURCES:
            self.first.append(source)


class Hop(NamedTuple):
    """One step of a redirect chain."""

    url: str
    label: str  # the status, or `refresh`
    target: str
    generation: int


class LinkSurvey:
    """Finds who links to broken URLs, to redirects and to insecure files, and counts each page's links.

    Give it every page with `add`, and then call `finish`. Its memory grows with the findings, not the crawl.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self.url_key = stored_key_policy(db).key
        stored = StoredConfig.from_json(stored_config_json(db))
        self.generation = max(stored.generation, latest_generation(db))
        self.is_whole = has_whole_link_graph(db)
        self.has_sitemap = False  # whether the crawl read one of the site's
        # All of these are by URL key.
        self.broken = {failure.key: failure for failure in failures(db)}
        self.unlinked: dict[str, Failure] = {}  # broken, but a refresh has found no link to it any more
        self.hops: dict[str, Hop] = {}
        self.to_broken: defaultdict[str, Sources] = defaultdict(Sources)
        self.to_redirects: defaultdict[str, Sources] = defaultdict(Sources)
        self.to_insecure: defaultdict[str, Sources] = defaultdict(Sources)
        self._next: dict[str, str] = {}
        for key, url, state, status, target, generation in redirects(db):
            self.hops[key] = Hop(url, str(status), target, generation)
            if state != State.FAILED:
                self._next[key] = self.url_key(target)
        self._watched = {key: self.end_of(key) for key in (*self.broken, *self._next)}
        self._counts = LinkCounts(db)

    def end_of(self, key: str) -> str:
        """The key at which a URL's HTTP redirects end."""
        for _ in range(MAX_REDIRECTS + 1):
            if key not in self._next or key in self.broken:
                break
            key = self._next[key]
        return key

    def add(self, page: PageLinks) -> None:
        if page.key in self.hops:
            return
        watched, is_secure = self._watched, page.url.startswith("https:")
        targets: set[str] = set()
        to_broken: dict[str, Source] = {}
        to_redirects: dict[str, Source] = {}
        for (key, kind), (url, _, text) in page.links.items():
            if kind == "guess":
                continue
            end = key
            if key in watched:
                end = watched[key]
                if end != key:
                    to_redirects.setdefault(key, Source(page.url, text, None, page.generation))
                if end in self.broken and (end not in to_broken or not to_broken[end].text):
                    to_broken[end] = Source(page.url, text, url if end != key else None, page.generation)
            if kind == "embed":
                if is_secure and url.startswith("http:"):
                    self.to_insecure[key].add(Source(page.url, text, None, page.generation))
                continue
            targets.add(end)
            if kind == "redirect" and key != page.key:
                self.hops.setdefault(page.key, Hop(page.url, "refresh", url, page.generation))
        if to_broken:
            self._add_other_links(page, to_broken)
        for found, sources in ((to_broken, self.to_broken), (to_redirects, self.to_redirects)):
            for key, source in found.items():
                sources[key].add(source)
        targets.discard(page.key)
        if page.is_page:
            self._counts.add_page(page.key, targets)
        elif page.is_sitemap:
            self.has_sitemap = True
            self._counts.add_sitemap(targets)

    def _add_other_links(self, page: PageLinks, to_broken: dict[str, Source]) -> None:
        for url, kind, text, _ in page.listed:
            key = self.url_key(url)
            if (source := to_broken.get(end := self._watched.get(key, key))) and kind != "guess":
                named = (text, url if end != key else None)
                is_other = any(named) and named not in ((source.text, source.detour), *source.others)
                if is_other and len(source.others) < _MAX_LINKS_OF_A_SOURCE:
                    to_broken[end] = source._replace(others=(*source.others, named))

    def _forget_sources(self, pages: set[str]) -> None:
        for key, sources in list(self.to_broken.items()):
            kept = [source for source in sources.first if self.url_key(source.page) not in pages]
            sources.count, sources.first = sources.count - len(sources.first) + len(kept), kept
            if not sources.count:
                del self.to_broken[key]

    def finish(self) -> None:
        self._counts.flush()
        if self.generation and self.is_whole:
            # A refresh still fetches a page whose last link was removed, but no visitor comes by it.
            removed = (self.end_of(self.url_key(url)) for url in ever_removed_links(self._db))
            self._forget_sources(set(filter(self._counts.is_unreachable, removed)))
            for key, failure in list(self.broken.items()):
                if failure.was_linked and key not in self.to_broken:
                    self.unlinked[key] = self.broken.pop(key)


def survey_links(db: Database) -> LinkSurvey:
    survey = LinkSurvey(db)
    for page in page_links(db):
        survey.add(page)
    survey.finish()
    return survey
