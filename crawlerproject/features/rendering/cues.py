"""Within one template, a script may do more on the few pages with another setting, label, class or folder."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawlerproject.core.extract.script_signs import inline_scripts, writes_content
from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.model.entry import Entry
from crawlerproject.core.model.links import CONTROL, ScriptSigns, Setting
from crawlerproject.core.policy.shared_notes import Record, SharedNotes
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.rendering.gains import MAX_COMPARED_CHARS, is_small_writer
from crawlerproject.features.rendering.triggers import has_trigger, selectors_in

# An id or a token has another value on each page.
_SAMPLES_PER_NAME = 2
_FIRST_SAMPLES, _PAGES_PER_SAMPLE = 6, 200
_MOST_FAMILIES, _MOST_NAMES, _MOST_VALUES = 50, 500, 30
# A cue on more pages than this is a common one, which the template's gains lead to.
_MOST_FOLLOWERS = 500
_WORD, _JOINT = re.compile(rb"[\w-]{2,40}"), re.compile(rb"[-_]")
_PATH = re.compile(rb"""["'`](/[\w./%-]{2,200})""")
_ONE_WORD = re.compile(rb"""["'`]([\w%-]{2,40})["'`]""")


class Vocabulary:
    """The names and paths in the scripts of a family. No other can matter to them."""

    def __init__(self, scripts: Sequence[bytes]) -> None:
        self._words = {_spelling(word) for code in scripts for word in set(_WORD.findall(code))}
        self.paths = {path.decode() for code in scripts for path in _PATH.findall(code)}
        # Any library has many strings and selectors that are meant for no page.
        own = list(filter(is_small_writer, scripts))
        self.folders = {word.decode() for code in own for word in _ONE_WORD.findall(code)}
        self.folders |= {path.split("/")[1] for path in self.paths if path.rstrip("/").count("/") == 1}
        self.selectors = {name for code in own for name in selectors_in(code)}

    def knows(self, name: str) -> bool:
        """As `data-max-pages`, `dataset.maxPages` or `max_pages`. Any control may have a handler."""
        word = _spelling(name.rstrip(",").encode(errors="replace"))
        return name.startswith(CONTROL) or word in self._words or word.removeprefix(b"data") in self._words


class _Running(NamedTuple):
    """A sample that is under way."""

    family: str
    cues: set[tuple[str, str]]
    followers: list[str]  # the keys of the pages with one of its cues that were passed over meanwhile


class Cues:
    """A family's record has the `values` of each name that samples had in vain, and its `misses`.

    They are digests, since a page may print a secret.
    """

    def __init__(self, state: CrawlState, generation: int) -> None:
        self._families = SharedNotes(state, f"render.{generation}.cues:")
        self._vocabularies: Recent[str, Vocabulary] = Recent(_MOST_FAMILIES)
        self._running: dict[str, _Running] = {}  # by URL

    def read_scripts(self, family: str, files: Sequence[bytes], markup: bytes) -> None:
        """Those of a sample. An inline script that only holds settings would know all their names."""
        if family not in self._vocabularies and markup:
            scripts = [*files, *filter(writes_content, inline_scripts(markup))]
            self._vocabularies[family] = Vocabulary([code[:MAX_COMPARED_CHARS] for code in scripts])

    def begin_sample(self, family: str, entry: Entry, signs: ScriptSigns, markup: bytes, passed: int) -> bool:
        """Whether the page is to be one for its cues, after so many of its family were `passed` over."""
        record = self._families.get(family)
        room = _FIRST_SAMPLES + passed // _PAGES_PER_SAMPLE - record.get("in_vain", 0)
        if room <= 0:
            return False
        running = [one for one in self._running.values() if one.family == family]
        untried = set(self._untried(family, record, entry.url, signs, markup))
        # To wait for a result would hold up the crawl, since most pages may have that cue.
        for sample in running:
            if untried & sample.cues and len(sample.followers) < _MOST_FOLLOWERS:
                sample.followers.append(entry.key)
        tries = Counter(name for sample in running for name in dict(sample.cues))
        tries.update(record.get("misses", {}))
        cues = {
            (name, value)
            for name, value in untried.difference(*(sample.cues for sample in running))
            # A name's first value is its usual one, and no miss.
            if tries[name] < _SAMPLES_PER_NAME + (name not in record.get("values", {}))
        }
        if cues and len(running) < room:
            self._running[entry.url] = _Running(family, cues, [])
        return entry.url in self._running

    def followers_of(self, url: str) -> list[str]:
        """The keys of the pages that need the browser too, if this sample gains."""
        return self._running[url].followers if url in self._running else []

    def end_sample(self, url: str) -> None:
        self._running.pop(url, None)

    def count_idle_sample(self, family: str, entry: Entry, signs: ScriptSigns, markup: bytes) -> None:
        """The cues of a page that gains stay untried, so the next page with them is a sample too."""
        with self._families.editing(family) as record:
            untried = set(self._untried(family, record, entry.url, signs, markup))
            values, misses = record.setdefault("values", {}), record.setdefault("misses", {})
            record["in_vain"] = record.get("in_vain", 0) + (entry.url in self._running)
            for name in {name for name, _ in untried if name in values}:
                misses[name] = misses.get(name, 0) + 1
            for name, value in untried:
                if name in values or len(values) < _MOST_NAMES:
                    values[name] = [*values.get(name, ())[-_MOST_VALUES:], value]

    def _untried(
        self, family: str, record: Record, url: str, signs: ScriptSigns, markup: bytes
    ) -> Iterator[tuple[str, str]]:
        if (vocabulary := self._vocabularies.get(family)) is None:
            return
        values, path = record.get("values", {}), split_url(url).path
        folder, _, rest = path[1:].partition("/")
        # A search of the markup is the costly part.
        selectors = (name for name in vocabulary.selectors if _digest(f".{name}") not in values)
        found: list[Setting] = [
            *(one for one in signs.settings if vocabulary.knows(one[0])),
            *((f".{name}", "") for name in selectors if has_trigger(markup, name)),
            *[(f"/{folder}/", "")] * (bool(rest) and folder in vocabulary.folders),
            *[("/", path)] * (path in vocabulary.paths),
        ]
        for name, value in found:
            if _digest(value) not in values.get(_digest(name), ()):
                yield _digest(name), _digest(value)


def _spelling(word: bytes) -> bytes:
    return _JOINT.sub(b"", word).lower()


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):x}"
