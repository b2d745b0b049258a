"""Which guesses are of one kind, and when a kind is given up."""

from typing import NamedTuple

from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.urls.media import guess_type, suffix_of
from crawlerproject.core.urls.normal import origin_of, split_url

# A picture or a document is content, and always worth its request.
_CODE_SUFFIXES = ("js", "mjs", "css", "wasm")
_FOLDER_LEVELS = 3
_MOST_MISSES = 8


class Score(NamedTuple):
    """How the guesses of one kind have fared."""

    misses: int = 0
    hits: int = 0

    @property
    def is_hopeless(self) -> bool:
        return self.misses >= _MOST_MISSES and not self.hits


def kind_of(entry: Entry) -> str | None:
    """The upper folders and the suffix of a guess at code or at a font. None for any other URL."""
    if not entry.flags & Flag.GUESSED or entry.hops:
        return None
    path = split_url(entry.url).path
    suffix = suffix_of(path)
    if suffix not in _CODE_SUFFIXES and not (guess_type(suffix) or "").startswith("font/"):
        return None
    folders = "".join(f"/{name}" for name in path.split("/")[1:-1][:_FOLDER_LEVELS])
    return f"{origin_of(entry.url)}{folders}/*.{suffix}"


def is_probe(skipped: int) -> bool:
    """Whether the guess with this number, among those of a hopeless kind, is tried all the same."""
    return skipped >= 4 and skipped.bit_count() == 1
