"""Which pages `render=auto` renders. All workers share the evidence, and the lists of pages passed over."""

import asyncio
import random
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import partial

from crawlerproject.core.extract.script_signs import inline_scripts
from crawlerproject.core.extract.skeleton import names_of_box
from crawlerproject.core.frontier.contracts import CrawlState, Frontier
from crawlerproject.core.model.entry import Entry, State
from crawlerproject.core.model.links import ScriptSigns
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.core.utils.recent import Recent
from crawlerproject.core.utils.spool import Spool
from crawlerproject.features.rendering.cues import Cues
from crawlerproject.features.rendering.evidence import (
    Choice,
    Evidence,
    PassedPage,
    Sample,
    hooks_of,
    is_ending,
    is_large,
    is_spot_check,
    template_of,
)
from crawlerproject.features.rendering.gains import speaks_of
from crawlerproject.features.rendering.triggers import has_trigger

# A family is the pages of a host that run the same scripts. If there are more, the further ones count as one.
_MOST_FAMILIES = 50
_RECENT_SIZES = 32
_LARGE = "+"


class PassedPages:
    """The pages of each family that got no browser, in one pass of the crawl."""

    def __init__(self, state: CrawlState, generation: int) -> None:
        self._state = state
        self._prefix = f"render.{generation}."
        self._listed: Recent[str, None] = Recent(5000)

    def add(self, family: str, page: PassedPage) -> bool:
        """False if it was passed over before."""
        if family not in self._listed:
            self._state.extend_list(f"{self._prefix}families", [family])
            self._listed[family] = None
        line = f"{page.template}{_LARGE * page.is_large} {page.key}"
        return self._state.extend_list(f"{self._prefix}passed:{family}", [line]) > 0

    def remove(self, family: str, pages: list[PassedPage]) -> None:
        self._state.extend_list(f"{self._prefix}repeated:{family}", [page.key for page in pages])

    def families(self) -> list[str]:
        return self._state.read_list(f"{self._prefix}families")

    def of(self, family: str) -> list[PassedPage]:
        repeated = set(self._state.read_list(f"{self._prefix}repeated:{family}"))
        lines = self._state.read_list(f"{self._prefix}passed:{family}")
        parts = (line.partition(" ") for line in lines)
        pages = (PassedPage(name.removesuffix(_LARGE), key, name.endswith(_LARGE)) for name, _, key in parts)
        return [page for page in pages if page.key not in repeated]


@dataclass
class _Family:
    """What this worker alone knows of a family."""

    passed: int = 0  # pages that are not large
    has_had_sample: bool = False
    sizes: deque[int] = field(default_factory=lambda: deque(maxlen=_RECENT_SIZES))
    running: list[ScriptSigns] = field(default_factory=list)  # samples
    sample_ended: asyncio.Event = field(default_factory=asyncio.Event)


class RenderChoice:
    """Applies the `Evidence` of each family to its pages. A refresh gathers its own."""

    def __init__(self, frontier: Frontier, generation: int) -> None:
        self._frontier = frontier
        self._families = SharedNotes(frontier.state, f"render.{generation}.host:")
        self._evidence = SharedNotes(frontier.state, f"render.{generation}.evidence:")
        self._cues = Cues(frontier.state, generation)
        self._passed = PassedPages(frontier.state, generation)
        self._here: Recent[str, _Family] = Recent(5000)
        self._scripts: Recent[str, Sequence[bytes]] = Recent(10)  # by family
        self._has_news, self._has_seen_end = True, False
        self._dice = random.Random()

    @asynccontextmanager
    async def turn(
        self,
        entry: Entry,
        signs: ScriptSigns,
        body: Spool,
        is_data_idle: Callable[[Evidence], Awaitable[bool]],
        on_wait: Callable[[], None],
    ) -> AsyncIterator[bool]:
        """Whether the page is to be rendered, which is then done within this."""
        family = self._family(entry, signs)
        here = self._here[family] = self._here.get(family) or _Family()
        here.sizes.append(body.size)
        large, is_named = is_large(body.size, here.sizes), partial(self._is_named, family, body)
        while (
            choice := self.evidence(entry, signs).choose(
                signs,
                here.running,
                is_large=large,
                is_named=is_named,
                has_scripts=here.has_had_sample,
            )
        ) == Choice.WAIT:
            on_wait()
            await here.sample_ended.wait()
        if choice == Choice.PASS_OVER and self._has_untried_trigger(entry, signs, body):
            choice = Choice.SAMPLE
        if choice == Choice.PASS_OVER and not large:
            is_cued = self._cues.begin_sample(family, entry, signs, body.read(), here.passed)
            choice = Choice.SAMPLE if is_cued else choice
        if choice == Choice.PASS_OVER and not await is_data_idle(self.evidence(entry, signs)):
            choice = Choice.RENDER
        if choice == Choice.PASS_OVER:
            yield not self._pass_over(family, here, PassedPage(template_of(signs), entry.key, large))
        elif choice == Choice.RENDER:
            yield True
        else:
            here.running.append(signs)
            try:
                yield True
            finally:
                here.running.remove(signs)
                here.has_had_sample = True
                self._cues.end_sample(entry.url)
                here.sample_ended.set()
                here.sample_ended.clear()

    def _has_untried_trigger(self, entry: Entry, signs: ScriptSigns, body: Spool) -> bool:
        untried = [name for name, is_tried in self.evidence(entry, signs).triggers.items() if not is_tried]
        markup = body.read() if untried else b""
        return any(has_trigger(markup, name) for name in untried)

    def _is_named(self, family: str, body: Spool, hook: str) -> bool:
        """False for an empty container of which neither the family's scripts nor the page's own speak."""
        if not (names := names_of_box(hook)) or family not in self._scripts:
            return True
        scripts = [*self._scripts[family], *inline_scripts(body.read())]
        return any(name.startswith("data-") or speaks_of(code, name) for name in names for code in scripts)

    def evidence(self, entry: Entry, signs: ScriptSigns) -> Evidence:
        """Only to be read."""
        return Evidence(**self._evidence.get(self._family(entry, signs)))

    def learn(self, entry: Entry, signs: ScriptSigns, sample: Sample) -> None:
        family, self._has_news = self._family(entry, signs), True
        if sample.scripts:
            self._scripts[family] = sample.scripts
        self._cues.read_scripts(family, sample.scripts, sample.markup)
        with self._editing(family) as evidence:
            was_proved, was_gaining = evidence.is_proved(signs), evidence.is_gaining
            patterns = len(evidence.patterns_for(signs))
            has_gained = evidence.learn(signs, sample)
        if not (has_gained or was_proved):
            self._cues.count_idle_sample(family, entry, signs, sample.markup)
        if has_gained and (followers := set(self._cues.followers_of(entry.url))):
            self._repeat(family, [page for page in self._passed.of(family) if page.key in followers])
        if len(evidence.patterns_for(signs)) > patterns:
            # Nobody has asked for their data.
            hooks = hooks_of(template_of(signs))
            self._repeat(
                family, [page for page in self._passed.of(family) if hooks_of(page.template) == hooks]
            )
        if evidence.is_gaining > was_gaining or evidence.is_proved(signs) > was_proved:
            # Not only at the end, which a crawl with a limit never comes to.
            self._repeat(family, evidence.owed(self._passed.of(family), self._dice))

    def catch_up_if_ending(self) -> None:
        """Once, so that the audit runs beside the last pages and not after them."""
        if self._has_news and self._here and not self._has_seen_end:
            counts = self._frontier.inspector.counts()
            left = counts[State.QUEUED] + counts[State.WAITING]
            self._has_seen_end = is_ending(counts[State.DONE], left)
            if self._has_seen_end:
                self.catch_up()

    def catch_up(self) -> None:
        """Queue again the pages that gains have called for since they were passed over, or else an audit."""
        has_news, self._has_news = self._has_news, False
        for family in self._passed.families() if has_news else ():
            passed = self._passed.of(family)
            with self._editing(family) as evidence:
                pages = evidence.owed(passed, self._dice) or evidence.audit(passed, self._dice)
                self._repeat(family, pages)

    def _pass_over(self, family: str, here: _Family, page: PassedPage) -> bool:
        """No page is passed over twice, so one that is queued again gets the browser."""
        self._has_news = True
        here.passed += not page.is_large
        return (page.is_large or not is_spot_check(here.passed)) and self._passed.add(family, page)

    def _repeat(self, family: str, pages: list[PassedPage]) -> None:
        if pages:
            for row in self._frontier.inspector.lookup_many(page.key for page in pages):
                if row.state in (State.CLAIMED, State.DONE):
                    self._frontier.queue.repeat(row.entry.key, row.entry.hops)
            self._passed.remove(family, pages)
            self._has_news = True

    def _family(self, entry: Entry, signs: ScriptSigns) -> str:
        scripts, known = f"{signs.scripts:x}", self._families.get(entry.host)
        if scripts not in known:
            if len(known) >= _MOST_FAMILIES:
                return entry.host
            with self._families.editing(entry.host) as record:
                record[scripts] = 1
        return f"{entry.host} {scripts}"

    @contextmanager
    def _editing(self, family: str) -> Iterator[Evidence]:
        with self._evidence.editing(family) as record:
            yield (evidence := Evidence(**record))
            record.update(vars(evidence))
