"""Decide whether a page is rendered, and give its attempt the rendered source and links."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from crawlerproject.core.extract.script_signs import SHORT_TEXT
from crawlerproject.core.model.attempt import Attempt, Retry
from crawlerproject.core.model.exchange import RENDERED_PREFIX, Exchange
from crawlerproject.core.model.links import ExtractedLinks, Link, Need, ScriptSigns
from crawlerproject.core.model.page import NO_BROWSER, ParsedPage, RenderResult
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.policy.backoff import backoff
from crawlerproject.core.storage.renderings import has_rendering
from crawlerproject.core.urls.routes import is_route
from crawlerproject.core.utils.spool import Spool
from crawlerproject.crawling.feature import Feature, Refuse, Requeue, Verdict
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.errors import CrawlError, Stopping
from crawlerproject.features.rendering import gains
from crawlerproject.features.rendering.aside import Aside
from crawlerproject.features.rendering.browser.locate import check_browser, find_browser
from crawlerproject.features.rendering.browser.messages import StartError
from crawlerproject.features.rendering.loaded_pages import is_only_data
from crawlerproject.features.rendering.preloaded import PreloadedFiles
from crawlerproject.features.rendering.sampling import Rendered, Sampling, added_links, read_snapshot
from crawlerproject.features.rendering.sink import RenderingSink
from crawlerproject.features.rendering.summary import describe_renderings, pages_without_browser

if TYPE_CHECKING:
    from crawlerproject.features.rendering.renderer import Renderer, Visit

logger = logging.getLogger(__name__)

_MOST_KEPT_DATA = 16 << 10
# Most pages are done by then. To fetch further ahead of the browser would gain nothing for those.
_SECONDS_WITH_CONNECTION = 3


class Rendering(Feature):
    """Gives a page that needs a browser its rendered form, in place of the served one."""

    @classmethod
    def check_options(cls, given: Mapping[str, Any], *, is_generic: bool) -> None:
        if is_generic:
            check_browser(given.get("render"), given.get("browser"))

    @classmethod
    def summary_lines(cls, workspace: Workspace) -> list[str]:
        return describe_renderings(workspace)

    @classmethod
    def shortfalls(cls, workspace: Workspace) -> list[str]:
        return pages_without_browser(workspace)

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        self._config, self._tracker, self._shutdown = crawl.workspace.config, crawl.tracker, crawl.shutdown
        keeps_bodies = not {"files", "warc"}.isdisjoint(self._config.options.outputs)
        self.sinks = [RenderingSink(crawl.committer.staging, crawl.committer.db, keeps_markup=keeps_bodies)]
        self._preloaded = PreloadedFiles(crawl.tracker)
        self._aside = Aside(crawl)
        self._sampling = Sampling(crawl, self._aside)
        self._renderer: Renderer | None = None
        self._unavailable: str | None = None  # why no page can be rendered
        self._visits: set[asyncio.Task[Visit]] = set()
        self._gone_ahead: Attempt | None = None

    async def before_request(self, attempt: Attempt) -> Verdict:
        """A file that a rendered page has loaded is not requested again."""
        if exchange := await self._preloaded.take(attempt.entry.key):
            self._tracker.record_response(attempt, exchange, was_sent=False)
        return None

    async def on_response(self, attempt: Attempt) -> Verdict:
        if attempt.page is None or attempt.analysis is None or attempt.analysis.reason or attempt.wall_reason:
            return None
        signs = attempt.page.script_signs
        if is_route(attempt.entry.url):
            # Its response is that of the page without the fragment, which is saved and listed already.
            self._tracker.record_analysis(attempt, attempt.analysis._replace(is_wanted=False, in_scope=False))
        if not self._may_need_browser(attempt, signs):
            return None
        if signs is None or not self._is_a_choice(attempt, signs):
            return await self._render(attempt, signs)
        if self._gone_ahead is None and self._sampling.may_go_ahead(attempt, signs):
            self._gone_ahead = attempt
            return None
        return await self._render_if_chosen(attempt, signs, lambda: None)

    async def on_accepted(self, attempt: Attempt, follow: Callable[[], None]) -> Verdict:
        if attempt is not self._gone_ahead:
            return None
        assert attempt.page is not None and attempt.page.script_signs is not None
        return await self._render_if_chosen(attempt, attempt.page.script_signs, follow)

    async def _render_if_chosen(
        self, attempt: Attempt, signs: ScriptSigns, follow: Callable[[], None]
    ) -> Verdict:
        assert self._renderer is not None
        async with self._sampling.turn(attempt, signs, follow, self._renderer) as is_chosen:
            return await self._render(attempt, signs) if is_chosen else None

    async def render_probe(self, probe: Attempt, lender: Attempt) -> ParsedPage | None:
        """Its clock runs ahead, so that a second visit to a page shows what tells the time."""
        before = probe.page
        assert before is not None
        if not self._may_need_browser(probe, before.script_signs) or not (renderer := self._find_renderer()):
            return before
        try:
            visit = await self._visit_later(renderer, probe)
        except StartError:
            return None
        # A later page may get these from the cache, and they must then be in the archive.
        for exchange in probe.auxiliary:
            self._tracker.record_auxiliary(lender, exchange)
        if visit.snapshot is None or visit.problem.may_pass:
            return None
        _, after = await read_snapshot(self.crawl, probe, before, visit.snapshot)
        chosen = _better_of(before, after, visit)
        return self._joined(chosen, visit, before, after, [*visit.routes, *visit.requested])

    @property
    def _is_choosing(self) -> bool:
        return self._config.options.render == "auto" and self._unavailable is None

    def on_drained(self) -> None:
        if self._is_choosing:
            self._sampling.choice.catch_up()

    def tick(self) -> None:
        if self._shutdown.is_stopping:
            for visit in self._visits:
                visit.cancel()
            self._visits.clear()
        elif self._is_choosing and not self.crawl.workspace.is_shared:
            self._sampling.choice.catch_up_if_ending()
        self._preloaded.archive_overdue(all_of_them=False)

    async def close(self) -> None:
        self._preloaded.archive_overdue(all_of_them=True)
        if self._renderer is not None:
            await self._renderer.close()

    def _may_need_browser(self, attempt: Attempt, signs: ScriptSigns | None) -> bool:
        assert attempt.page is not None
        mode, entry = self._config.options.render, attempt.entry
        if mode == "never" or (mode == "auto" and signs is None) or not entry.url.startswith("http"):
            return False
        if is_only_data(entry, attempt.page, self.crawl.workspace):
            return False
        if mode == "always" or signs is None or is_route(entry.url):
            return True
        is_forwarding = any(link.kind == "redirect" for link in attempt.page.links[:20])
        return signs.need > Need.NONE and not (is_forwarding and signs.need >= Need.LIKELY)

    def _is_a_choice(self, attempt: Attempt, signs: ScriptSigns) -> bool:
        """A page that had the browser before gets it again, in a refresh or a retry."""
        return (
            self._is_sampled(attempt, signs)
            and self._find_renderer() is not None
            and not has_rendering(self.crawl.workspace.db, attempt.entry.key)
        )

    def _is_sampled(self, attempt: Attempt, signs: ScriptSigns) -> bool:
        is_auto = self._config.options.render == "auto"
        return is_auto and signs.need < Need.CERTAIN and not is_route(attempt.entry.url)

    async def _render(self, attempt: Attempt, signs: ScriptSigns | None) -> Verdict:
        if (renderer := self._find_renderer()) is not None:
            try:
                return await self._apply(attempt, signs, await self._visit(renderer, attempt), renderer)
            except StartError as error:
                self._on_start_error(error)
        if self._config.options.render == "always":
            self._shutdown.fail(CrawlError(f"render=always needs a browser: {self._unavailable}"))
            return Requeue()
        if signs is not None and signs.need >= Need.LIKELY:
            title = attempt.links.title if attempt.links else None
            self._tracker.record_rendering(attempt, RenderResult(False, title, self._unavailable))
        return None

    async def _visit(self, renderer: "Renderer", attempt: Attempt, *, is_later: bool = False) -> "Visit":
        if self._shutdown.is_stopping:
            raise Stopping
        visit = asyncio.create_task(renderer.visit(attempt, is_later=is_later))
        self._visits.add(visit)
        with self._aside.place_for(attempt) as step_aside:
            while not (await asyncio.wait([visit], timeout=_SECONDS_WITH_CONNECTION))[0]:
                step_aside()
        self._visits.discard(visit)
        if visit.cancelled():
            raise Stopping
        return visit.result()

    def _find_renderer(self) -> "Renderer | None":
        if self._renderer is None and self._unavailable is None:
            if program := find_browser(self._config.options.browser):
                # Imported here, so that a crawl without scripted pages does not load the browser's code.
                from crawlerproject.features.rendering.renderer import Renderer

                self._renderer = Renderer(self.crawl, program, self._preloaded)
            else:
                self._unavailable = NO_BROWSER
        return None if self._unavailable else self._renderer

    def _on_start_error(self, error: StartError) -> None:
        if self._unavailable is None:
            logger.warning("No page can be rendered: %s", error)
        self._unavailable = str(error)

    async def _apply(
        self, attempt: Attempt, signs: ScriptSigns | None, visit: "Visit", renderer: "Renderer"
    ) -> Verdict:
        before, snapshot = attempt.page, visit.snapshot
        assert before is not None
        if visit.has_broken_down and attempt.previous is not None:
            # What the earlier pass saved is better than the served page.
            return Refuse(Reason.NOT_RENDERED.because(visit.problem.text))
        rendered_markup = None
        after: ExtractedLinks = before
        if snapshot is not None:
            rendered_markup, after = await read_snapshot(self.crawl, attempt, before, snapshot)
        chosen = _better_of(before, after, visit)
        is_empty = chosen.text_length(SHORT_TEXT) < SHORT_TEXT
        if is_empty and (retry := self._retry(attempt, visit)):
            return retry
        if rendered_markup is not None and chosen is not before:
            self._tracker.record_auxiliary(attempt, _markup_record(attempt, rendered_markup))
        from_browser = renderer.queue_files(visit, [*before.links, *after.links])
        self._tracker.record_links(attempt, self._joined(chosen, visit, before, after, from_browser))

        new_links, new_text = added_links(before, after, visit), gains.added_text(before, chosen)
        problem = visit.problem.text if visit.problem.is_own or is_empty else None
        # If scripts added nothing, the served page is the better copy for a mirror: its scripts still work.
        has_more = new_text or new_links or chosen.size > gains.MAX_COMPARED_CHARS
        markup = rendered_markup if chosen is not before and has_more else None
        screenshot = snapshot.screenshot if snapshot else None
        # To a link check, a page that its site has sent is not broken.
        has_failed = visit.has_broken_down and not self._config.options.check_links
        rendering = RenderResult(snapshot is not None, before.title, problem, markup, screenshot, has_failed)
        self._tracker.record_rendering(attempt, rendering)

        if signs is not None and self._is_sampled(attempt, signs):
            visit_later = partial(self._visit_later, renderer, attempt)
            await self._sampling.learn(
                attempt, signs, Rendered(before, chosen, visit, new_text, new_links), visit_later
            )
        return None

    def _joined(
        self, chosen: ParsedPage, visit: "Visit", before: ParsedPage, after: ExtractedLinks, more: list[Link]
    ) -> ParsedPage:
        """The chosen form with the links of both, the `more` that only the browser knows, and its data."""
        mask = self._tracker.masker.mask_text
        in_markup = [*before.links, *(after.links if after is not before else ())]
        links = _merged(in_markup, [link._replace(url=mask(link.url)) for link in more], after)
        remark = chosen.remark if isinstance(after, ParsedPage) else after.remark
        data = {url: one.body for url, one in visit.data.items() if 0 < len(one.body) <= _MOST_KEPT_DATA}
        is_rendered, reloads = visit.snapshot is not None, before.reloads or visit.reloads
        return replace(
            chosen, links=links, remark=remark, data=data, is_rendered=is_rendered, reloads=reloads
        )

    async def _visit_later(self, renderer: "Renderer", attempt: Attempt) -> "Visit":
        renderer.archive_files(later := await self._visit(renderer, attempt, is_later=True))
        return later

    def _retry(self, attempt: Attempt, visit: "Visit") -> Verdict:
        """For an empty page whose site may have failed to send a script or data.

        If the whole site is in trouble, the page's next request shows that, and is waited for.
        """
        options, failures = self._config.options, attempt.claim.attempts if attempt.claim else 0
        if failures >= options.retries:
            return None
        cause = visit.forget_doubtful() or (visit.problem.may_pass and visit.problem.text)
        if not cause:
            return None
        return Requeue(retry=Retry(Reason.PARTLY_RENDERED.because(cause), backoff(options, failures)))


def _better_of(served: ParsedPage, rendered: ExtractedLinks, visit: "Visit") -> ParsedPage:
    if visit.snapshot is None or not isinstance(rendered, ParsedPage):
        return served
    return rendered if gains.shows_more(rendered, served, visit.snapshot.dates) else served


def _markup_record(attempt: Attempt, markup: bytes) -> Exchange:
    """A resource record, from which `crawler extract` gets the page's text without a browser."""
    body, url = Spool(markup), RENDERED_PREFIX + attempt.entry.url
    return Exchange(url, time.time(), b"", b"", 200, {"content-type": "text/html"}, body, body, body)


def _merged(in_markup: list[Link], from_browser: list[Link], page: ExtractedLinks) -> list[Link]:
    """Each link once. One that the markup marks as an action or as nofollow stays so."""
    links: dict[tuple[str, str, str], Link] = {}
    for link in in_markup:
        if link[:3] not in links or link.is_action or link.asks_first:
            links[link[:3]] = link
    embedded = {link.url for link in in_markup if link.kind == "embed"}
    is_nofollow = not page.robots.isdisjoint(("nofollow", "none"))
    for link in from_browser:
        if link.kind != "embed" or link.url not in embedded:
            policy = page.referrer_policy if link.kind == "link" else link.referrer_policy
            links.setdefault(link[:3], link._replace(nofollow=is_nofollow, referrer_policy=policy))
    return list(links.values())
