"""A single response that looks as if the server broke down: it is empty, cut off, or far too short."""

from enum import Enum, auto

from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.trouble.page_kinds import LEAST_WORDS, PageKinds
from crawlerproject.features.trouble.response import SeenResponse


class Oddity(Enum):
    """What is odd about a response."""

    STAND_IN = auto()  # its form is not what was asked for
    CUT = auto()
    STUNTED = auto()


class Oddities:
    """Learns what each host's good responses are like. A stub looks odd too, so this only brings a check."""

    def __init__(self, kinds: PageKinds) -> None:
        self._kinds = kinds
        self._hosts_with_text: Recent[str, None] = Recent(1000)
        self._end_tags: Recent[str, int] = Recent(1000)  # by host, how many more pages had one than none

    def learn(self, entry: Entry, seen: SeenResponse, *, is_first: bool) -> None:
        """For a response that is not odd. It `is_first` if no other URL has brought it."""
        if seen.has_end_tag is not None:
            self._end_tags[entry.host] = self._end_tags.get(entry.host, 0) + (1 if seen.has_end_tag else -1)
        if seen.word_count >= LEAST_WORDS:
            self._hosts_with_text[entry.host] = None
        if is_first and seen.redirect is None and not (seen.is_stand_in or entry.flags & Flag.START):
            self._kinds.add(entry.url, seen.word_count)

    def has_text(self, host: str) -> bool:
        """Whether an empty response would stand out."""
        return host in self._hosts_with_text

    def of(self, entry: Entry, seen: SeenResponse) -> Oddity | None:
        if not seen.could_be_wall or seen.is_shell:
            return None
        if seen.is_stand_in or seen.redirect is not None:
            return Oddity.STAND_IN if seen.is_stand_in else None
        if self._end_tags.get(entry.host, 0) > 0 and seen.has_end_tag is False:
            return Oddity.CUT
        return Oddity.STUNTED if self._kinds.is_stunted(entry.url, seen.word_count) else None
