"""Render one attempt's page in a tab, and tell what came of it."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import NamedTuple

from crawlerproject.core.extract.labels import tidy_text
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Entry, Flag, State
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.links import Link
from crawlerproject.core.urls.media import is_file_suffix, suffix_of
from crawlerproject.core.urls.normal import resolve, split_url
from crawlerproject.core.urls.referrers import policy_as_sent
from crawlerproject.core.urls.routes import document_url, route_url, split_heading
from crawlerproject.core.utils.recent import Recent
from crawlerproject.core.utils.spool import Spool
from crawlerproject.crawling.parts import Crawl
from crawlerproject.features.rendering.browser.cookies import CookieSync
from crawlerproject.features.rendering.browser.messages import (
    MAX_BODY_BYTES,
    Breakdown,
    Hang,
    NavigatedAway,
    PageRequest,
    RenderError,
    Reply,
    Snapshot,
    StartError,
)
from crawlerproject.features.rendering.browser.pool import TabPool
from crawlerproject.features.rendering.browser.tab import Showing
from crawlerproject.features.rendering.client import PageClient
from crawlerproject.features.rendering.credentials import Credentials
from crawlerproject.features.rendering.exploring.explorer import Explorer
from crawlerproject.features.rendering.exploring.memory import ControlMemory
from crawlerproject.features.rendering.exploring.trials import Trials
from crawlerproject.features.rendering.failures import Problem
from crawlerproject.features.rendering.held import HeldResponses, reply_from
from crawlerproject.features.rendering.loader import Data, PageLoader, SharedLoading
from crawlerproject.features.rendering.preloaded import PreloadedFiles
from crawlerproject.features.rendering.rules import RequestRules
from crawlerproject.features.rendering.session import PageSession

logger = logging.getLogger(__name__)

_LEAST_HANG_SECONDS, _MOST_HANG_SECONDS = 5, 20
# A hang costs far more time than a crash.
_TRIES, _TRIES_IF_HANGING = 4, 2
# A page is loaded again each time that a click has lost it.
_MOST_STARTS = 20
# Nothing else would end an application that always links to one more route.
MOST_ROUTES = 5000


class Visit(NamedTuple):
    """What the browser made of a page."""

    snapshot: Snapshot | None
    routes: list[Link]  # and the other pages that it leads to without a link
    destination: Link | None  # where it tried to navigate to
    requested: list[Link]
    downloaded: list[tuple[Entry, Exchange]]
    problem: Problem  # why there is no snapshot, or what the page had to do without
    data: dict[str, Data]  # that it asked its own site for
    scripts: dict[str, tuple[bytes, bool]]  # by URL, with whether its own site sent it
    has_broken_down: bool = False  # in every try, the tab crashed or hung
    forget_doubtful: Callable[[], str | None] = lambda: None  # see `PageLoader`
    has_asked_for_data: bool = False  # of any host, and whether or not that was sent
    reloads: bool = False  # it tried to navigate to itself


class Renderer:
    """Joins the browser to the crawl."""

    def __init__(self, crawl: Crawl, program: str, preloaded: PreloadedFiles) -> None:
        workspace, self._jar = crawl.workspace, crawl.client.jar
        held = HeldResponses(workspace, crawl.tracker, crawl.committer)
        client = PageClient(crawl.client, workspace.config)
        self._crawl, self._frontier = crawl, workspace.frontier
        self._tabs = TabPool(program, crawl.engine.user_agent)
        trials = Trials(workspace.frontier.state, is_shared=workspace.is_shared)
        self._shared = SharedLoading(workspace.config, crawl.tracker, client, held, preloaded, trials)
        self._routes: Recent[str, set[int]] = Recent(100)
        self._with_headings_by_id: Recent[str, None] = Recent(100)  # documents
        self._controls: Recent[tuple[str, int], ControlMemory] = Recent(100)  # by host and scripts

    async def close(self) -> None:
        await self._tabs.close()

    async def visit(self, attempt: Attempt, *, is_later: bool = False) -> Visit:
        """Raises StartError if there is no browser that works. See `Showing` for `is_later`."""
        loader = PageLoader(self._shared, attempt)
        try:
            snapshot, explorer = await self._render_with_retries(attempt, loader, is_later)
        except StartError:
            raise
        except RenderError as error:
            logger.info("Cannot render %s: %s", attempt.entry.url, error)
            destination, problem = _destination(error, attempt.entry), Problem(str(error), True, False)
            loaded = list(loader.links), loader.downloaded
            visit = Visit(None, [], destination, *loaded, problem, {}, {}, isinstance(error, Breakdown))
            return visit._replace(reloads=_is_reload(error, attempt.entry))
        if snapshot.screenshot is not None:
            self._shared.tracker.record_auxiliary(attempt, _screenshot_record(attempt, snapshot.screenshot))
        routes = self._links(snapshot, explorer.destinations, document_url(attempt.entry.url))
        problem = loader.failures.problem or Problem(None, False, False)
        if not problem.is_own and (cause := explorer.bound or loader.guard.held):
            problem = Problem(cause, True, False)
        loaded = list(loader.links), loader.downloaded
        visit = Visit(snapshot, routes, None, *loaded, problem, loader.data, loader.scripts)
        return visit._replace(
            forget_doubtful=loader.forget_doubtful, has_asked_for_data=loader.has_asked_for_data
        )

    async def fetch_data(self, attempt: Attempt, url: str) -> Exchange | None:
        """Ask as the page's script would, under the same rules, but without a browser."""
        request, entry = self._own_request(attempt, url, "Fetch")
        return await self._download(request, entry, attempt) if entry else None

    async def fetch_script(self, attempt: Attempt, url: str) -> bytes | None:
        """Likewise. The response then serves both the browser and the crawl."""
        (request, entry), shared = self._own_request(attempt, url, "Script"), self._shared
        if entry is None or attempt.entry.flags & Flag.WITHOUT_LOGIN:
            return None
        async with shared.locks.setdefault(entry.key, asyncio.Lock()):
            reply = shared.held.cached(entry.key) or await shared.held.find(entry, is_static=True)
            if reply is None and (exchange := await self._download(request, entry, attempt)):
                if (reply := reply_from(exchange)) and reply.status == 200:
                    shared.held.remember(entry.key, reply)
                shared.preloaded.put(entry, exchange)
                self._queue_ahead([entry])
        return reply.body if reply and reply.status == 200 else b""

    def _own_request(self, attempt: Attempt, url: str, kind: str) -> tuple[PageRequest, Entry | None]:
        request = PageRequest(url, "GET", {"Referer": attempt.entry.url}, b"", kind)
        ruling = RequestRules(self._shared.config, attempt.entry).apply(request)
        return request, ruling.entry if ruling.is_saved and ruling.is_own_host else None

    async def _download(self, request: PageRequest, entry: Entry, attempt: Attempt) -> Exchange | None:
        credentials = Credentials(not attempt.entry.flags & Flag.WITHOUT_LOGIN)
        download = await self._shared.client.download(request, entry, attempt, credentials, is_outside=False)
        return download.whole

    def archive_files(self, visit: Visit) -> None:
        """For a visit whose result is not kept."""
        for entry, _ in visit.downloaded:
            self._shared.preloaded.archive(entry.key)

    def queue_files(self, visit: Visit, in_markup: list[Link]) -> list[Link]:
        """Queue the page's downloads. Returns the links that only the browser knows."""
        preloaded, entries = self._shared.preloaded, []
        linked = {link.url for link in in_markup if link.kind == "link"}
        # A router may load a page ahead, and get only a part of it. The crawl fetches the whole by itself.
        pages = {entry.url for entry, _ in visit.downloaded if entry.url in linked and not _names_file(entry)}
        for entry, _ in visit.downloaded:
            if entry.url in pages:
                preloaded.archive(entry.key)
            else:
                entries.append(entry)
        if entries:
            self._queue_ahead(entries)
        requested = [link for link in visit.requested if link.url not in linked]
        return [*visit.routes, *filter(None, [visit.destination]), *requested]

    def _queue_ahead(self, preloaded: list[Entry]) -> None:
        """Of other URLs, so that no response is held for long."""
        for entry in preloaded:
            entry.rank = 0
        self._frontier.queue.add(preloaded)
        for row in self._frontier.inspector.lookup_many(entry.key for entry in preloaded):
            if row.state not in (State.QUEUED, State.CLAIMED):
                self._shared.preloaded.archive(row.entry.key)

    async def _render_with_retries(
        self, attempt: Attempt, loader: PageLoader, is_later: bool
    ) -> tuple[Snapshot, Explorer]:
        """Each try has a new tab, and a new browser if that has ended. Another page may be at fault."""
        hangs = 0
        for _ in range(_TRIES - 1):
            try:
                return await self._explore(attempt, loader, is_later)
            except Breakdown as error:
                if (hangs := hangs + isinstance(error, Hang)) >= _TRIES_IF_HANGING:
                    raise
                logger.info("Rendering %s again: %s", attempt.entry.url, error)
        return await self._explore(attempt, loader, is_later)

    async def _explore(
        self, attempt: Attempt, loader: PageLoader, is_later: bool
    ) -> tuple[Snapshot, Explorer]:
        options, signs = self._shared.config.options, attempt.page and attempt.page.script_signs
        family = attempt.entry.host, signs.scripts if signs else 0
        if (memory := self._controls.get(family)) is None:
            other = next((one for name, one in self._controls.items() if name[0] == family[0]), None)
            memory = self._controls[family] = ControlMemory(other)
        # Another site's page may be an advertisement.
        has_clicks = options.clicks and self._shared.config.policy.is_in_scope(attempt.entry)
        explorer = Explorer(loader, memory.page() if has_clicks else None)
        hang_seconds = min(max(options.timeout, _LEAST_HANG_SECONDS), _MOST_HANG_SECONDS)
        showing = Showing(explorer, hang_seconds, options.screenshots and not is_later, is_later)
        try:
            for _ in range(_MOST_STARTS):
                snapshot = await self._render(attempt, loader, showing)
                if not explorer.has_lost_page:
                    break
            else:
                explorer.bound = f"{_MOST_STARTS} clicks led to other pages, with no way back"
            explorer.finish()
            return snapshot, explorer
        except RenderError as error:
            has_crashed = isinstance(error, Breakdown) and not isinstance(error, Hang)
            if explorer.before_clicks is None or has_crashed:
                raise
            explorer.bound = f"after a click, {error}"
            return explorer.before_clicks, explorer

    async def _render(self, attempt: Attempt, loader: PageLoader, showing: Showing) -> Snapshot:
        url = attempt.entry.url
        assert attempt.response is not None and attempt.page is not None
        served = reply_from(attempt.response)
        if served is None:
            raise RenderError(f"it is larger than {MAX_BODY_BYTES:,} bytes")
        # The browser is told the encoding that we found, so that it reads the same text.
        is_xml = "xml" in attempt.response.headers.get("content-type", "").partition(";")[0]
        media_type = f"{'application/xhtml+xml' if is_xml else 'text/html'}; charset={attempt.page.encoding}"
        headers = [field for field in served.headers if field[0].lower() != "content-type"]
        document = Reply(200, [*headers, ("Content-Type", media_type)], served.body)
        async with self._tabs.tab() as tab:
            jar = None if attempt.entry.flags & Flag.WITHOUT_LOGIN else self._jar
            cookies = loader.cookies = CookieSync(jar, tab, url)
            await cookies.start()
            session = PageSession(self._crawl, attempt, loader)
            async with session.in_tab(tab):
                snapshot = await tab.render(url, document, session.respond, showing)
            await cookies.from_browser()
        return snapshot

    def _links(self, snapshot: Snapshot, destinations: dict[str, str], document: str) -> list[Link]:
        """Its links to routes, and where its controls lead."""
        if snapshot.names_headings_by_id:
            self._with_headings_by_id[document] = None
        found = [(self._route(href), text) for href, text in snapshot.routes]
        found += [(self._route(href) or resolve(href), text) for href, text in destinations.items()]
        return [
            Link(url, "link", tidy_text(text.encode(errors="replace").decode()), False, False, True)
            for url, text in found
            if url is not None and url.startswith("http") and url != document
        ]

    def _route(self, href: str) -> str | None:
        if document_url(href) in self._with_headings_by_id:
            href = split_heading(href)[0]
        if not (url := route_url(href)) or resolve(url) != document_url(url) or not url.isprintable():
            return None
        known = self._routes[document_url(url)] = self._routes.get(document_url(url), set())
        if hash(url) not in known and len(known) >= MOST_ROUTES:
            return None
        known.add(hash(url))
        return url


def _names_file(entry: Entry) -> bool:
    return is_file_suffix(suffix_of(split_url(entry.url).path))


def _is_reload(error: RenderError, page: Entry) -> bool:
    return isinstance(error, NavigatedAway) and resolve(error.request.url) == document_url(page.url)


def _destination(error: RenderError, page: Entry) -> Link | None:
    """A script that sets the location does what a meta refresh does."""
    if not isinstance(error, NavigatedAway) or error.request.method != "GET":
        return None
    target = resolve(error.request.url)
    if target is None or _is_reload(error, page):
        return None
    policy = policy_as_sent(error.request.header("referer"), error.request.referrer_policy, page.url)
    return Link(target, "redirect", "", False, False, True, referrer_policy=policy)


def _screenshot_record(attempt: Attempt, image: bytes) -> Exchange:
    """A resource record, under the name that other archiving tools give the picture of a whole page."""
    body, url = Spool(image), f"urn:fullPage:{attempt.entry.url}"
    return Exchange(url, time.time(), b"", b"", 200, {"content-type": "image/png"}, body, body, body)
