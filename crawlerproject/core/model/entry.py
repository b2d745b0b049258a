"""A URL as the frontier stores it and hands it out."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Final


class State(IntEnum):
    """Where a URL stands. The numbers are stored, so they never change."""

    QUEUED = 0
    WAITING = 1  # for its next try
    CLAIMED = 2
    DONE = 3
    FAILED = 4
    EXCLUDED = 5  # at admission; evaluated again whenever the options change
    DECLINED = 6  # after it was claimed: by robots.txt, type or size

    @property
    def outcome(self) -> str:
        return ("queued", "queued", "queued", "done", "failed", "skipped", "skipped")[self]


class Flag:
    """The stored bits of `Entry.flags`. Plain integers: IntFlag is too slow for every link."""

    START: Final = 1
    EMBEDDED: Final = 2
    REDIRECTED: Final = 4
    SITEMAP: Final = 8
    NOFOLLOW: Final = 16
    INVALID: Final = 32
    ACTION_MARKUP: Final = 64  # its link has data-method or asks for confirmation
    ACTION_TEXT: Final = 128  # its link says "Log out", "Delete" or the like
    GUESSED: Final = 256  # from a string that only looks like the path of a file
    REFERRER_SHIFT: Final = 9
    REFERRER_POLICY: Final = 7 << REFERRER_SHIFT  # that of its link at `parent_url`
    WITHOUT_LOGIN: Final = 1 << 12  # it may be a command, or one redirects here
    REPEATED: Final = 1 << 13  # it was queued once more on purpose
    DOWNLOAD_TEXT: Final = 1 << 14  # its link says only "Download"; set only for a URL that may have a token


@dataclass(slots=True)
class Entry:
    """A URL, and how the crawl came to it."""

    key: str  # the deduplication key
    url: str
    host: str  # the unit of pacing
    is_file: bool = False
    flags: int = 0
    depth: int = 0
    outside: int = 0  # how many hops out of scope the linking page lies
    hops: int = 0  # redirects in a row that led here
    parent_url: str | None = None
    sponsor_url: str | None = None  # whose rule applies when none matches this URL
    base_priority: int = 0  # applies when no rule does
    priority: int = 0  # higher goes first
    rank: int = 0  # within one priority lower goes first, then earlier arrival; 0 to MAX_RANK
    reason: str | None = None  # set on an entry to add, it makes the entry EXCLUDED
    request: str | None = None  # a whole Scrapy request, as JSON

    @property
    def referrer_policy(self) -> int:
        return (self.flags & Flag.REFERRER_POLICY) >> Flag.REFERRER_SHIFT


MAX_RANK = (1 << 20) - 1


@dataclass(slots=True)
class Row:
    """An entry as the frontier holds it now."""

    entry: Entry
    state: State
    attempts: int = 0


@dataclass(slots=True, eq=False)
class Claim:
    """The right to fetch one entry. It holds a connection until `release`, and the entry until `finish`."""

    id: int
    entry: Entry
    attempts: int  # failed tries so far
    paced: bool = False  # the host has a delay, and gets no new claim until `sent` is called
    token: str = ""  # lets a backend fence off a worker whose lease ran out
    waited_at: int = field(
        init=False
    )  # the entry's priority in the queue, before the rules are applied again

    def __post_init__(self) -> None:
        self.waited_at = self.entry.priority
