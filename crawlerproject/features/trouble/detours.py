"""A redirect to a wall. It is the URL that redirects whose page is missing, and that is to be tried again.

Only the target shows the wall, perhaps to another worker or a later run. So the source is marked and
requested once more, and fails if it then still leads to that place.
"""

from crawlerproject.core.frontier.contracts import Frontier
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Entry, State
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.page_words import carries_way_back
from crawlerproject.features.trouble.wall import Wall

# The key of each URL that began a detour, with the place of its first step.
Sources = dict[str, str]

_TEMPORARY = (302, 303, 307)
_MOST_PAGES, _MOST_SOURCES = 200, 200


def _place_of(url: str) -> str:
    """A wall's query may be another each time."""
    return url.partition("?")[0]


class Detours:
    """A target's record has its `sources` until its page has come, and whether that `is_login`.

    A source's record has the `place` of the wall that it met, and that wall's name while it is `due`.
    """

    def __init__(self, config: LiveConfig, frontier: Frontier) -> None:
        self._keys, self._frontier = config.url_keys, frontier
        self._targets = SharedNotes(frontier.state, "detour_to:")
        self._sources = SharedNotes(frontier.state, "detour_from:")
        self._pages: Recent[str, ParsedPage] = Recent(_MOST_PAGES)  # by key, those that may be walls

    def sources_via(self, attempt: Attempt, target: str) -> Sources:
        """Those that have led to a redirect. Or else its own URL, unless the page has moved for good."""
        entry, status = attempt.entry, attempt.response and attempt.response.status
        is_detour = status in _TEMPORARY or carries_way_back(target, entry.url)
        earlier = self._take_sources(entry) if entry.hops else {}
        return earlier or ({entry.key: _place_of(target)} if is_detour else {})

    def sources_of(self, entry: Entry, page: ParsedPage | None) -> Sources:
        """For a target that has come, with its page if that may be a wall."""
        self._pages.pop(entry.key, None)
        if page is not None:
            self._pages[entry.key] = page
        if page is not None and page.has_password_field:
            with self._targets.editing(entry.key) as record:
                record["is_login"] = True
        return self._take_sources(entry)

    def _take_sources(self, entry: Entry) -> Sources:
        with self._targets.editing(entry.key) as record:
            sources: Sources = record.pop("sources", {})
        return sources

    def page_at(self, target: str) -> ParsedPage | None:
        return self._pages.get(self._keys.key(target))

    def await_page(self, sources: Sources, target: str, hops: int) -> None:
        """A target that was fetched before is asked again if it may be a wall, since that may have gone."""
        key = self._keys.key(target)
        row = self._frontier.inspector.lookup(key)
        if row is not None and row.state > State.CLAIMED:
            was_met = any(self._sources.newest(one).get("place") == place for one, place in sources.items())
            is_wall = code_of(row.entry.reason or "") == Reason.WALL
            if not (was_met or is_wall or self._targets.newest(key).get("is_login")):
                return
            self._frontier.queue.repeat(key, hops)
        with self._targets.editing(key) as record:
            if len(record.setdefault("sources", {})) < _MOST_SOURCES:
                record["sources"] |= sources

    def mark(self, source: str, place: str, wall: Wall) -> None:
        with self._sources.editing(source) as record:
            # One that has led to two places since it last failed makes up a new one each time.
            record["is_anywhere"] = "due" in record and (record["is_anywhere"] or record["place"] != place)
            record.update(place=place, due=wall.name)

    def wall_due(self, source: Entry, target: str | None = None) -> Wall | None:
        """With the `target` to which the source now redirects, only if that is the same place."""
        if "due" not in (record := self._sources.newest(source.key)):
            return None
        is_same = target is None or record["is_anywhere"] or record["place"] == _place_of(target)
        return Wall[record["due"]] if is_same else None

    def note_failed(self, source: Entry) -> None:
        """A retry then follows the redirect anew."""
        with self._sources.editing(source.key) as record:
            record.pop("due", None)
