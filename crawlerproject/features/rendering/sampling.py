"""Take samples beside the crawl, and tell what each has gained."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from crawlerproject.core.extract.script_signs import inline_scripts, kind_of_script
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Flag
from crawlerproject.core.model.links import ExtractedLinks, Need, ScriptSigns
from crawlerproject.core.model.page import ParsedPage, RenderResult
from crawlerproject.core.urls.normal import split_url
from crawlerproject.crawling.parts import Crawl
from crawlerproject.features.rendering import gains, idle_data
from crawlerproject.features.rendering.aside import Aside
from crawlerproject.features.rendering.browser.messages import Snapshot
from crawlerproject.features.rendering.choice import RenderChoice
from crawlerproject.features.rendering.evidence import Evidence, Sample
from crawlerproject.features.rendering.own_scripts import OwnScripts
from crawlerproject.features.rendering.triggers import has_trigger, triggers_in

if TYPE_CHECKING:
    from crawlerproject.features.rendering.renderer import Renderer, Visit

_LINKS_OF_WHOLE_PAGE = 20

# Shows the page again, with its clock set ahead.
VisitLater = Callable[[], Awaitable["Visit"]]


class Rendered(NamedTuple):
    """A page before and after its visit, and what that added."""

    served: ParsedPage
    shown: ParsedPage
    visit: "Visit"
    text: list[gains.Words]
    links: set[str]


class Sampling:
    """Joins the `RenderChoice` to the crawl."""

    def __init__(self, crawl: Crawl, aside: Aside) -> None:
        self._crawl, self._config, self._tracker = crawl, crawl.workspace.config, crawl.tracker
        self.choice = RenderChoice(crawl.workspace.frontier, self._config.stored.generation)
        self._aside, self._own_scripts = aside, OwnScripts()

    def may_go_ahead(self, attempt: Attempt, signs: ScriptSigns) -> bool:
        """Whether the other features may judge it as it was served, and its links need not wait for it.

        A start page with text and many links is neither junk nor a wall. With a login, its
        scripts may yet mark a link as an action.
        """
        assert attempt.page is not None
        is_whole = signs.need < Need.LIKELY and len(attempt.page.links) >= _LINKS_OF_WHOLE_PAGE
        is_open = not (self._config.stored.is_logged_in or attempt.page.has_password_field)
        return bool(attempt.entry.flags & Flag.START) and is_whole and is_open and self._aside.has_room

    @asynccontextmanager
    async def turn(
        self, attempt: Attempt, signs: ScriptSigns, follow: Callable[[], None], renderer: "Renderer"
    ) -> AsyncIterator[bool]:
        """Whether the page is to be rendered, which is then done within this."""

        assert attempt.response is not None
        body, is_idle = attempt.response.content, partial(self._is_data_idle, renderer, attempt, signs)
        with self._aside.place_for(attempt, follow) as step_aside:
            async with self.choice.turn(attempt.entry, signs, body, is_idle, step_aside) as is_chosen:
                if is_chosen:
                    step_aside()
                yield is_chosen

    async def _is_data_idle(
        self, renderer: "Renderer", attempt: Attempt, signs: ScriptSigns, evidence: Evidence
    ) -> bool:
        """Whether the page's own scripts and data are what showed nothing on the samples."""
        assert attempt.page is not None
        fetch = partial(renderer.fetch_script, attempt)
        if not await self._own_scripts.are_idle(
            attempt.entry.url, attempt.page, evidence.idle_scripts, fetch
        ):
            return False
        answers = []
        for pattern in evidence.patterns_for(signs):
            url = idle_data.url_for(pattern, attempt.entry.url)
            answer = await renderer.fetch_data(attempt, url) if url else None
            if answer is None or answer.status != 200:
                return False
            if idle_data.answer_name(pattern, answer.content.read()) not in evidence.idle_answers:
                return False
            answers.append(answer)
        for answer in answers:
            self._tracker.record_auxiliary(attempt, answer)
        if answers:  # so that a refresh looks again, even if the page itself has not changed
            self._tracker.record_rendering(attempt, RenderResult(False, attempt.page.title))
        return True

    async def learn(
        self, attempt: Attempt, signs: ScriptSigns, result: Rendered, visit_later: VisitLater
    ) -> None:
        is_proved = self.choice.evidence(attempt.entry, signs).is_proved(signs)
        sample = Sample() if is_proved else await self._sample(attempt, result, visit_later)
        self._own_scripts.note_rendered(attempt.entry.url, result.served)
        self.choice.learn(attempt.entry, signs, sample)

    async def _sample(self, attempt: Attempt, result: Rendered, visit_later: VisitLater) -> Sample:
        """What the page gained. If that is new and could be a clock, a second visit tells."""
        served, rendered, visit, text, links = result
        assert attempt.response is not None and served.script_signs is not None
        evidence = self.choice.evidence(attempt.entry, served.script_signs)
        text = gains.without_dates(text, visit.snapshot.dates if visit.snapshot else ())
        text = gains.without_echoes(text, (served.title or "", served.h1 or "", attempt.entry.url))
        # A router loads linked pages ahead.
        data = visit.data.keys() - {
            link.url for link in served.links if link.kind == "link" and not link.is_file
        }
        links = {url for url in links - {attempt.entry.url} if split_url(url).host == attempt.entry.host}
        if gains.needs_second_visit(data, text, links, set(evidence.seen)):
            later = await visit_later()
            if later.snapshot is not None:
                _, again = await read_snapshot(self._crawl, attempt, served, later.snapshot)
                if isinstance(again, ParsedPage):
                    text = gains.steady_text(text, gains.added_text(served, again))
                    links &= added_links(served, again, later)
        idle = {
            name: (pattern, idle_data.answer_name(pattern, visit.data[name].body))
            for name in data
            if visit.data[name].is_plain and not text
            if (pattern := idle_data.pattern_of(attempt.entry.url, name))
            and evidence.has_room_for(served.script_signs, pattern)
        }
        own = {
            url: code[: gains.MAX_COMPARED_CHARS] for url, (code, is_own) in visit.scripts.items() if is_own
        }
        scripts = [*own.values(), *inline_scripts(markup := attempt.response.content.read())]
        triggers = {name: has_trigger(markup, name) for name in triggers_in(scripts)}
        holds_back = gains.holds_text_back(
            rendered, (visit.data[name].body for name in data - idle.keys()), scripts
        ) or (not visit.has_asked_for_data and any([*triggers.values(), *map(gains.may_load_text, scripts)]))
        # A POST cannot be sent without the browser, to see whether another page would get another answer.
        holds_back |= any(visit.data[name].is_query for name in data)
        items = gains.items_of((idle[name][1] if name in idle else name for name in data), text, links)
        return Sample(
            items,
            holds_back,
            [code for code, _ in visit.scripts.values()],
            list(idle.values()),
            list(triggers.items()),
            markup,
            [kind_of_script(url, code) for url, code in own.items()],
        )


async def read_snapshot(
    crawl: Crawl, attempt: Attempt, served: ParsedPage, snapshot: Snapshot
) -> tuple[bytes, ExtractedLinks]:
    """Its markup, with the secrets masked that scripts have put in, and what the parser makes of that."""
    assert attempt.response is not None
    markup = crawl.tracker.masker.mask_scripted(attempt.response.url, snapshot.markup)
    return markup, await crawl.parser.parse_rendered(markup, served, attempt.response)


def added_links(served: ParsedPage, rendered: ExtractedLinks, visit: "Visit") -> set[str]:
    shown = {link.url for link in (*rendered.links, *visit.routes, visit.destination) if link}
    return shown - {link.url for link in served.links}
