"""The wall that each URL has brought. A run that only tries it again sees no ordinary page to compare."""

import zlib

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.crawling.page_words import PageWords
from crawlerproject.features.trouble.wall import Wall


class MetWalls:
    """A note for each such URL, and one for each host that has any."""

    def __init__(self, state: CrawlState, prefix: str) -> None:
        self._state, self._prefix, self._hosts = state, prefix, SharedNotes(state, f"host_with_{prefix}")

    def add(self, page: PageWords, wall: Wall) -> None:
        self._state.put_note(self._prefix + _note_name(page), wall.name)
        if not self._hosts.get(page.entry.host):
            with self._hosts.editing(page.entry.host) as record:
                record["has_walls"] = True

    def recognise(self, page: PageWords) -> Wall | None:
        name = self._hosts.get(page.entry.host) and self._state.note(self._prefix + _note_name(page))
        return Wall[name] if name else None


def _note_name(page: PageWords) -> str:
    """The same for a URL that brings the same words, whatever the time or the id of the request."""
    words = " ".join(word for block in page.blocks for word in block if word.isalpha())
    return f"{zlib.crc32(words.encode(errors='replace')):x}:{page.entry.key}"
