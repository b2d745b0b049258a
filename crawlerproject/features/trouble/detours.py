"""A redirect to a wall. It is the URL that redirects whose page is missing, and that is to be tried again."""

from crawlerproject.core.frontier.contracts import Frontier
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Entry, State
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.page_words import holds_address
from crawlerproject.features.trouble.wall_signs import Wall

_TEMPORARY = (302, 303, 307)
_MOST_TARGETS, _MOST_SOURCES = 200, 200


def detour_of(attempt: Attempt) -> str | None:
    """The target of a redirect, unless the page has moved there for good."""
    links = attempt.links.links if attempt.links and attempt.response else ()
    target = next((link.url for link in links if link.kind == "redirect" and link.valid), None)
    if target is None or target == attempt.entry.url or attempt.response is None:
        return None
    is_detour = attempt.response.status in _TEMPORARY or carries_way_back(target, attempt.entry.url)
    return target if is_detour else None


def carries_way_back(target: str, source: str) -> bool:
    return holds_address(split_url(target).query or "", source)


class Detours:
    """Brings the URLs that redirect together with the page at their target, whichever comes first."""

    def __init__(self, config: LiveConfig, frontier: Frontier) -> None:
        self._config, self._frontier = config, frontier
        # By a target's key.
        self._sources: Recent[str, dict[str, Entry]] = Recent(_MOST_TARGETS)
        self._pages: Recent[str, ParsedPage | None] = Recent(_MOST_TARGETS)

    def add_source(self, source: Entry, target: str) -> None:
        if len(sources := self._sources.setdefault(self._key(target), {})) < _MOST_SOURCES:
            sources[source.key] = source

    def add_target(self, entry: Entry, page: ParsedPage | None) -> list[Entry]:
        """With its page if that may be a wall. Returns the URLs that have led to it since it last came."""
        if page or entry.key in self._pages:
            self._pages[entry.key] = page
        sources = self._sources.pop(entry.key, {})
        # Another worker or an earlier run may have had the redirect.
        if not sources and entry.hops and entry.parent_url and carries_way_back(entry.url, entry.parent_url):
            return [row.entry for row in self._frontier.inspector.lookup_many([self._key(entry.parent_url)])]
        return list(sources.values())

    def page_at(self, target: str) -> ParsedPage | None:
        return self._pages.get(self._key(target))

    def wall_at(self, target: str) -> Wall | None:
        """As which the target is skipped."""
        row = self._frontier.inspector.lookup(self._key(target))
        reason = row.entry.reason if row and row.state == State.DECLINED else None
        return Wall(reason.partition(": ")[2]) if reason and code_of(reason) == Reason.WALL else None

    def ask_again(self, source: Entry, target: str) -> None:
        """A redirect may be as it should, while its target was out of order."""
        self._frontier.queue.repeat(self._key(target), source.hops + 1)

    def _key(self, url: str) -> str:
        return self._config.url_keys.key(url)
