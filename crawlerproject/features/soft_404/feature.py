"""Fail a page that is what its site sends for a URL that cannot exist."""

import asyncio

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.links import Link
from crawlerproject.core.model.reasons import SOFT_404_RULE, Reason
from crawlerproject.core.policy.admission import new_entry
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.crawling.compared import MAX_COMPARED_BYTES, may_be_shell
from crawlerproject.crawling.engine import SideRequest
from crawlerproject.crawling.feature import Feature, Refuse, Requeue, Verdict
from crawlerproject.crawling.page_words import PageWords
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.responses import process_response
from crawlerproject.features.soft_404.detector import Answer, Probe, Soft404Detector, is_same_page
from crawlerproject.features.soft_404.judging import folder_above, is_only_an_echo

_TICK_SECONDS = 1.05  # after which a clock shows another time


class Soft404(Feature):
    """Shows each page to the detector, and requests the made-up URLs that it asks for."""

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        self._config, self._frontier = crawl.workspace.config, crawl.workspace.frontier
        prefix = f"not_found:{self._config.stored.generation}:"
        self._detector = Soft404Detector(SharedNotes(self._frontier.state, prefix))
        self._probing: dict[str, asyncio.Event] = {}  # by origin

    async def on_response(self, attempt: Attempt) -> Verdict:
        analysis, parsed, options = attempt.analysis, attempt.page, self._config.options
        if analysis is None or parsed is None or analysis.reason or parsed.size > MAX_COMPARED_BYTES:
            return None
        # A folder on disk has no soft 404s.
        is_checked = options.check_links and not (attempt.response and attempt.response.synthetic)
        if not (options.junk != "keep" or is_checked) or SOFT_404_RULE in self._config.stored.kept_junk:
            return None
        if may_be_shell(attempt) or not attempt.entry.url.startswith("http"):
            return None
        page = PageWords(attempt.entry, parsed)
        if attempt.may_have_acted:
            return Refuse(Reason.SOFT_404) if self._detector.is_like_made_up_url(page) else None
        if await self._ask_site(page, attempt):
            return Requeue()
        is_soft_404 = self._detector.is_soft_404(page) or await self._leads_nowhere(page, attempt)
        for entry in self._detector.revealed(page):
            self._frontier.queue.repeat(entry.key, entry.hops)
        return Refuse(Reason.SOFT_404) if is_soft_404 else None

    async def _ask_site(self, page: PageWords, attempt: Attempt) -> bool:
        """Whether that has shown the page to be a wall."""
        origin, twin = origin_of(page.url), self._detector.see(page)
        top, is_forced = self._top_folder(page.url), self._config.options.check_links
        tried, is_wall = set(), False
        while probe := self._detector.next_probe(page, twin, top, is_forced=is_forced):
            if origin in self._probing:
                await self._probing[origin].wait()
                continue
            if probe.place in tried:
                break
            tried.add(probe.place)
            self._probing[origin] = asyncio.Event()
            try:
                is_wall |= await self._send(probe, page, attempt)
            finally:
                self._probing.pop(origin).set()
        return is_wall

    async def _leads_nowhere(self, page: PageWords, attempt: Attempt) -> bool:
        # With a login, a link may act.
        kinds = ("embed",) if self._config.stored.is_logged_in else ("embed", "link")
        links = self._detector.links_to_try(page)
        links = [link for link in links if link.kind in kinds and self._may_request(link.url)]
        for link in links:
            if not await self._is_missing(link, page, attempt):
                self._detector.note_real_copy(page)
                return False
        return bool(links)

    async def _is_missing(self, link: Link, page: PageWords, attempt: Attempt) -> bool:
        """Whether it brings a 404, a page in place of a file, or the linking page once more."""
        if (response := (await self.crawl.client.fetch(SideRequest(link.url), attempt)).whole) is None:
            return False
        entry = new_entry(link.url, self._config.url_keys)
        analysis = process_response(entry, response)
        if not analysis.is_page or link.kind == "embed":
            return analysis.is_page or response.status in (404, 410)
        parsed = await self.crawl.parser.page_of(response, analysis)
        return parsed is not None and [*parsed.blocks()] == [*page.parsed.blocks()]

    def _may_request(self, url: str) -> bool:
        entry = new_entry(url, self._config.url_keys)
        self._config.policy.evaluate(entry)
        return not (entry.reason or "").startswith((Reason.DENIED, Reason.IGNORED, Reason.ACTION))

    def _top_folder(self, url: str) -> str:
        """The highest of the URL's folders that is in scope."""
        parts = split_url(url)
        folder = parts.path.rpartition("/")[0] + "/"
        while folder != "/" and self._config.policy.scope.contains(
            parts._replace(path=folder_above(folder), query=None)
        ):
            folder = folder_above(folder)
        return folder

    async def _send(self, probe: Probe, page: PageWords, attempt: Attempt) -> bool:
        """A second request for the made-up URL shows what changes by itself, such as a counter.

        Returns whether the page is a wall: the start page brings it too, or the made-up URL only once.
        """
        url = probe.made_up.url
        first = again = control = Answer()
        if self._may_request(url):
            first = await self._fetch(url, attempt)
        if first.page or first.redirect:
            could_be_wall = first.page is None or not first.page.is_blank
            if could_be_wall and (real := self._detector.control_for(page)):
                control = await self._fetch(real.url, attempt)
                if self._detector.note_wall(page, first, control):
                    return is_same_page(page, first)
            if first.page and first.page.times:
                await asyncio.sleep(_TICK_SECONDS)
            again = await self._fetch(url, attempt)
        self._detector.record(page, probe, first, again, control)
        return again.page is None and is_same_page(page, first)

    async def _fetch(self, url: str, attempt: Attempt) -> Answer:
        if (response := (await self.crawl.client.fetch(SideRequest(url), attempt)).whole) is None:
            return Answer()
        entry = new_entry(url, self._config.url_keys)
        analysis = process_response(entry, response)
        if analysis.redirect is not None:
            return Answer(redirect=analysis.redirect.url.partition("?")[0])
        parsed = await self.crawl.parser.page_of(response, analysis)
        if parsed is None or parsed.size > MAX_COMPARED_BYTES:
            return Answer()
        if parsed.fragments is not None and parsed.fragments.looks_scripted:
            return Answer()  # an application sends this same shell for its real routes
        page = PageWords(entry, parsed)
        return Answer() if is_only_an_echo(page) else Answer(page)
