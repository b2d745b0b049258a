"""What the samples have shown of the pages that run the same scripts, and which of them get the browser."""

import random
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from crawlerproject.core.model.links import Need, ScriptSigns
from crawlerproject.features.rendering.idle_data import Pattern

# How many samples in a row must bring nothing before the pages with these scripts lose the browser.
_FIRST_SAMPLES = {Need.NONE: 1, Need.UNLIKELY: 1, Need.POSSIBLE: 2, Need.LIKELY: 5, Need.CERTAIN: 5}
_SAMPLES_AFTER_ADDITION = 5
_SAMPLES_IF_TEXT_IS_HELD_BACK = 30
# A manual has many layouts, which its scripts do not care about. So only a few may be sampled in vain.
_IDLE_LAYOUTS = 3
# A template with the same hooks as others that gain must show for itself that it does not.
_SAMPLES_PER_SIBLING = 3
_PAGES_PER_GAIN = 50
# A gain that took many samples to find is rare, so the next is looked for this many times as long.
_GAPS_PER_GAIN = 15
# A template with this many gains keeps the browser for good.
_ENOUGH_GAINS = 5
_PAGES_PER_AUDITED_PAGE, _LARGEST_AUDIT = 500, 50
_GROWTH_PER_AUDIT = 1.5
_MOST_LAST_PAGES = 150
_SMALL_PAGE = 50_000
_MOST_PATTERNS, _MOST_IDLE_ANSWERS = 3, 50
_ITEMS_PER_GAIN, _MOST_SEEN, _MOST_TRAITS, _MOST_TEMPLATES = 32, 2000, 600, 100


class Choice(IntEnum):
    """What becomes of a page."""

    PASS_OVER = 0
    SAMPLE = 1  # its result may spare the next page the browser
    RENDER = 2
    WAIT = 3  # for a sample that is under way


class Sample(NamedTuple):
    """What came of rendering one page."""

    items: Sequence[int] = ()  # the data that it asked for, and the text and links that it added
    holds_text_back: bool = False
    scripts: Sequence[bytes] = ()  # the files that it ran
    idle_data: Sequence[tuple[Pattern, str]] = ()  # each with the name of its answer
    triggers: Sequence[tuple[str, bool]] = ()  # those of its scripts, each with whether the page had it
    markup: bytes = b""
    script_kinds: Sequence[str] = ()  # of the files of its own site


class PassedPage(NamedTuple):
    """A page that was saved as it was served."""

    template: str
    key: str
    is_large: bool = False


def template_of(signs: ScriptSigns) -> str:
    """Its hooks, a dash, and its layout."""
    parts = (zlib.crc32(" ".join(part).encode(errors="replace")) for part in (signs.hooks, signs.layout))
    return "{:x}-{:x}".format(*parts)


def hooks_of(template: str) -> str:
    return template.partition("-")[0]


@dataclass
class Evidence:
    """A gain is what one page had and no other. A menu is on the next sample too, which takes the gain back.

    All fields are plain JSON values.
    """

    dry: int = 0  # samples in a row that brought nothing new
    patience: int = 0  # how many of those it takes, if that is more than the first samples
    tried: dict[str, int] = field(default_factory=dict)  # the hooks and layouts of the samples, as a set
    idle_layouts: int = 0  # samples that were taken only for their layout, and did not gain
    seen: list[int] = field(default_factory=list)  # their items, the latest last
    rendered: dict[str, int] = field(default_factory=dict)  # pages, by template
    gains: dict[str, list[list[int]]] = field(default_factory=dict)  # by template: the items of each
    gaps: dict[str, int] = field(default_factory=dict)  # by template: the samples before its first gain
    audited: int = 0  # how many pages the audit drew from, if there was one since the last gain
    patterns: dict[str, list[Pattern]] = field(default_factory=dict)  # of idle data, by a template's hooks
    idle_answers: list[str] = field(default_factory=list)
    idle_scripts: list[str] = field(default_factory=list)  # the kinds of file of the samples without a gain
    triggers: dict[str, bool] = field(default_factory=dict)  # with whether a sample has had it

    def choose(
        self,
        signs: ScriptSigns,
        running: Sequence[ScriptSigns] = (),
        *,
        is_large: bool = False,
        is_named: Callable[[str], bool] = bool,
        has_scripts: bool = True,
    ) -> Choice:
        """`running` are the samples under way.

        A large page is a sample only for a new hook that `is_named` by its scripts. Small ones do the rest.
        A worker looks for cues only once it `has_scripts`, so it needs one sample of its own.
        """
        template = template_of(signs)
        if self._pages_due(template) > 0:
            if self.is_proved(signs):
                return Choice.RENDER
            # The next result may take a gain back, so their number at a time only doubles.
            most = max(1, self.rendered.get(template, 0)) if self.is_gaining else 1
            return Choice.SAMPLE if [*map(template_of, running)].count(template) < most else Choice.WAIT
        if self.tried and not has_scripts and not is_large:
            return Choice.WAIT if running else Choice.SAMPLE
        if self.is_gaining:
            running = [one for one in running if template_of(one) not in self.gains]
        if is_large and running and not self.dry:
            return Choice.WAIT  # the result may spare it
        hooks = [hook for hook in signs.hooks if hook not in self.tried and (not is_large or is_named(hook))]
        if self._is_untried(hooks, *(one.hooks for one in running)):
            return Choice.SAMPLE
        if self._is_untried(hooks):
            # If that sample gained, a page that had gone ahead would be fetched twice.
            return Choice.WAIT
        missing = 0 if self.is_gaining else max(self.patience, _FIRST_SAMPLES[signs.need]) - self.dry
        has_new_layout = self.idle_layouts + len(running) < _IDLE_LAYOUTS and self._is_untried(
            signs.layout, *(one.layout for one in running)
        )
        if (missing > len(running) or has_new_layout) and not (is_large and self.dry):
            return Choice.SAMPLE
        return Choice.WAIT if missing > 0 and not self.dry else Choice.PASS_OVER

    def _is_untried(self, traits: Sequence[str], *being_tried: Sequence[str]) -> bool:
        untried = {trait for trait in traits if trait not in self.tried}
        return len(self.tried) < _MOST_TRAITS and bool(untried.difference(*being_tried))

    @property
    def is_gaining(self) -> bool:
        """One gain alone may yet turn out to be a menu."""
        return sum(map(len, self.gains.values())) > 1

    def is_proved(self, signs: ScriptSigns) -> bool:
        return len(self.gains.get(template_of(signs), ())) >= _ENOUGH_GAINS

    def learn(self, signs: ScriptSigns, sample: Sample) -> bool:
        """Returns whether the page gained."""
        template, items, seen = template_of(signs), set(sample.items), set(self.seen)
        own = [item for item in sample.items if item not in seen]
        self.seen = [*(item for item in self.seen if item not in items), *sample.items][-_MOST_SEEN:]
        for name, gains in list(self.gains.items()):
            if len(gains) < _ENOUGH_GAINS:
                self.gains[name] = [rest for gain in gains if (rest := [i for i in gain if i not in items])]
        self.gains = {name: gains for name, gains in self.gains.items() if gains}
        if has_gained := bool(own) and not self.is_proved(signs):
            if template not in self.gains:
                self.gaps[template] = self.rendered.get(template, 0)
            self.gains.setdefault(template, []).append(own[:_ITEMS_PER_GAIN])
            self.audited = 0
        self.dry = 0 if own else self.dry + 1
        if sample.holds_text_back or items:
            # Data that only this page asked for holds nothing for the others.
            least = (
                _SAMPLES_IF_TEXT_IS_HELD_BACK
                if sample.holds_text_back and not own
                else _SAMPLES_AFTER_ADDITION
            )
            self.patience = max(self.patience, least)
        if len(self.tried) < _MOST_TRAITS:
            is_for_layout = self._is_untried(signs.layout) and not self._is_untried(signs.hooks)
            self.idle_layouts += is_for_layout and not own
            self.tried |= dict.fromkeys((*signs.layout, *signs.hooks), 1)
        if not own:
            self.idle_scripts = [*dict.fromkeys((*self.idle_scripts, *sample.script_kinds))][-_MOST_TRAITS:]
        self._learn_idle_data(hooks_of(template), sample)
        for name, is_present in sample.triggers if len(self.triggers) < _MOST_TRAITS else ():
            self.triggers[name] = is_present or self.triggers.get(name, False)
        self.rendered[template] = self.rendered.pop(template, 0) + 1
        if len(self.rendered) > _MOST_TEMPLATES:
            # A template that is forgotten is only sampled again.
            del self.rendered[oldest := next(iter(self.rendered))]
            self.gains.pop(oldest, None)
            self.gaps.pop(oldest, None)
        return has_gained

    def has_room_for(self, signs: ScriptSigns, pattern: Pattern) -> bool:
        known = self.patterns_for(signs)
        return pattern in known or (len(known) < _MOST_PATTERNS and len(self.patterns) < _MOST_TEMPLATES)

    def patterns_for(self, signs: ScriptSigns) -> list[Pattern]:
        """The data to ask for before such a page is passed over."""
        return self.patterns.get(hooks_of(template_of(signs)), []) if self.patterns else []

    def _learn_idle_data(self, hooks: str, sample: Sample) -> None:
        for pattern, answer in sample.idle_data:
            if pattern not in (known := self.patterns.setdefault(hooks, [])):
                known.append(pattern)
            if answer not in self.idle_answers:
                self.idle_answers = [*self.idle_answers, answer][-_MOST_IDLE_ANSWERS:]

    def owed(self, passed: Sequence[PassedPage], dice: random.Random) -> list[PassedPage]:
        """The pages that were passed over, and that would get the browser if they came now."""
        taken: Counter[str] = Counter()
        pages = []
        for page in dice.sample(passed, len(passed)) if self.gains else ():
            if taken[page.template] < self._pages_due(page.template):
                taken[page.template] += 1
                pages.append(page)
        return pages

    def audit(self, passed: Sequence[PassedPage], dice: random.Random) -> list[PassedPage]:
        """Random pages, of all and of the templates that had no sample. Again after a gain, or many more."""
        if len(passed) <= self.audited * _GROWTH_PER_AUDIT:
            return []
        self.audited = len(passed)
        size = max(1, self.patience // 2, min(len(passed) // _PAGES_PER_AUDITED_PAGE, _LARGEST_AUDIT))
        passed = [page for page in passed if not page.is_large] or passed
        unseen = [page for page in passed if page.template not in self.rendered]
        draws = (passed, size), (unseen, min(size, _IDLE_LAYOUTS))
        return list({page: None for pool, most in draws for page in dice.sample(pool, min(most, len(pool)))})

    def _pages_due(self, template: str) -> float:
        """How many more pages of the template the gains so far call for."""
        gains = len(self.gains.get(template, ()))
        if gains >= _ENOUGH_GAINS:
            return float("inf")
        hooks = hooks_of(template)
        by_siblings = sum(len(each) for name, each in self.gains.items() if name.startswith(f"{hooks}-"))
        per_gain = max(_PAGES_PER_GAIN, _GAPS_PER_GAIN * self.gaps.get(template, 0))
        due = gains * per_gain if gains else _SAMPLES_PER_SIBLING if by_siblings > 1 else 0
        return due - self.rendered.get(template, 0)


def is_large(size: int, recent: Sequence[int]) -> bool:
    """Among the latest pages of its family. The browser's time grows with a page's size."""
    return size > _SMALL_PAGE and size > 2 * sorted(recent)[len(recent) // 4]


def is_ending(done: int, left: int) -> bool:
    """Whether an audit would miss little if it began now. In a small crawl, that is only at its end."""
    return done > _MOST_LAST_PAGES and left <= min(done // 4, _MOST_LAST_PAGES)


def is_spot_check(passed: int) -> bool:
    """The 32nd, 256th, 2048th... page is rendered after all: a limit may come before the audit."""
    return passed >= 32 and passed.bit_count() == 1 and passed.bit_length() % 3 == 0
