"""Save no wall as a page, also where it meets only a few URLs of a host that works."""

from collections import OrderedDict, deque
from dataclasses import dataclass, field

from crawlerproject.core.model.attempt import Attempt, Retry
from crawlerproject.core.model.entry import Entry, Flag, State
from crawlerproject.core.model.links import Link
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.model.reasons import SOFT_404_RULE, Reason, code_of
from crawlerproject.core.policy.backoff import backoff
from crawlerproject.core.storage.queries.summary import reason_total
from crawlerproject.core.urls.normal import origin_of
from crawlerproject.core.urls.routes import is_route
from crawlerproject.core.utils.bounds import MAX_SHORT_PAGE_WORDS
from crawlerproject.core.utils.recent import Recent
from crawlerproject.core.utils.wording import counted
from crawlerproject.crawling.feature import Feature, Refuse, Requeue, Verdict
from crawlerproject.crawling.page_words import names_in
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.trouble.candidate import Candidate, folder_or_script_of
from crawlerproject.features.trouble.surroundings import Surroundings
from crawlerproject.features.trouble.wall_signs import Wall, is_doubtful, may_be_notice, wall_in

# An origin's pages are doubted in vain only this often. Most are real, so they wait only briefly.
_MOST_DOUBTS, _DOUBT_SECONDS = 3, 1.0
_MOST_KEPT_LINKS, _LINKS_OF_LATEST_PAGES, _LEAST_KEPT_PAGES = 2000, 10_000, 50


@dataclass
class _Origin:
    site: Surroundings = field(default_factory=Surroundings)
    first_with: Recent[int, Candidate] = field(default_factory=lambda: Recent(50))  # by signature
    twins: Recent[int, bool] = field(default_factory=lambda: Recent(1000))  # by signature
    # Short pages that were saved, and that later pages may yet show to be walls.
    saved: deque[Candidate] = field(default_factory=lambda: deque(maxlen=20))
    doubted: set[str] = field(default_factory=set)  # the keys of those that have not turned out otherwise


class _LatestLinks:
    """Of the latest pages, which may not be stored yet. Where they have few links, many pages are kept."""

    def __init__(self) -> None:
        self.by_page: OrderedDict[str, list[Link]] = OrderedDict()
        self._count = 0

    def add(self, url: str, links: list[Link]) -> None:
        if links:
            self._count += len(links) - len(self.by_page.pop(url, ()))
            self.by_page[url] = links
        while self._count > _LINKS_OF_LATEST_PAGES and len(self.by_page) > _LEAST_KEPT_PAGES:
            self._count -= len(self.by_page.popitem(last=False)[1])


class Walls(Feature):
    """Requests a page that looks like a wall once more, and fails it if it still is one."""

    @classmethod
    def shortfalls(cls, workspace: Workspace) -> list[str]:
        lost = reason_total(workspace.db, State.FAILED, [Reason.BLOCKED, Reason.LOGGED_OUT])
        if lost is None or workspace.config.options.check_links:
            return []
        needs_login = lost.reason.endswith(Wall.LOGIN.value) or code_of(lost.reason) == Reason.LOGGED_OUT
        return [
            f"For {counted(lost.urls, 'URL')} the site sent another page than the real one, such as "
            f"{lost.example[:120]} ({lost.reason[:200]}). To try again{' with a login' * needs_login}: "
            f"{workspace.command} --retry-failed{' --login FILE' * needs_login}"
        ]

    @classmethod
    def summary_lines(cls, workspace: Workspace) -> list[str]:
        state, name = workspace.frontier.state, _notices_name(workspace)
        cleared = set(state.read_list(f"{name}:cleared"))
        rows = workspace.frontier.inspector.lookup_many(set(state.read_list(name)) - cleared)
        urls = sorted(row.entry.url for row in rows if row.state == State.DONE)
        if not urls or workspace.config.options.check_links:
            return []
        return [
            f"Saved, but short and unlike their links, so perhaps notices: {counted(len(urls), 'page')}, "
            f"such as {urls[0][:120]}. To ask again, add --refresh."
        ]

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        workspace = crawl.workspace
        self._config, self._catalog, self._queue = (
            workspace.config,
            workspace.catalog,
            workspace.frontier.queue,
        )
        self._origins: Recent[str, _Origin] = Recent(50)
        self._links = _LatestLinks()
        # Of the latest parents, by a link's URL. A page's links are fetched at about the same time.
        self._texts: Recent[str, dict[str, list[str]]] = Recent(4)
        self._first_looks: Recent[str, bool] = Recent(10_000)  # the keys of URLs that get a second
        self._notices: Recent[str, bool] = Recent(10_000)  # the keys of those that the summary names

    async def on_response(self, attempt: Attempt) -> Verdict:
        entry, parsed = attempt.entry, attempt.page
        if attempt.wall_reason:
            return Refuse(attempt.wall_reason)
        if parsed is None or not self._is_judged(attempt, parsed):
            return None
        name = origin_of(entry.url)
        origin = self._origins[name] = self._origins.get(name) or _Origin()
        if len(parsed.links) <= _MOST_KEPT_LINKS or entry.flags & Flag.START:
            self._links.add(entry.url, parsed.links)
        folder = folder_or_script_of(entry.url) if origin.saved else ""
        is_sibling = origin.site.knows_little_of(folder) and any(one.folder == folder for one in origin.saved)
        is_watched = origin.site.is_learning or is_sibling or entry.key in origin.doubted
        is_watched = is_watched or entry.key in self._notices
        if not is_watched and (parsed.words or 0) > MAX_SHORT_PAGE_WORDS:
            return None
        assert attempt.response is not None
        page = Candidate(entry, parsed, attempt.response.headers, self._link_texts, origin.site.name_parts)
        is_first_look = entry.key not in self._first_looks and not (attempt.claim and attempt.claim.attempts)
        is_new_twin = page.is_short and self._note_twin(origin, page)
        if entry.key not in self._first_looks:
            origin.site.add(page)
        if entry.key in origin.doubted and not is_doubtful(page, origin.site):
            origin.doubted.remove(entry.key)
        verdict = self._verdict(origin, page, is_first_look=is_first_look)
        if origin.site.is_learning or is_new_twin or is_sibling:
            self._look_again_at_saved(origin)
        if verdict is None and is_first_look and page.is_short and not page.is_as_linked:
            origin.saved.append(page)
        if verdict is None:
            self._note_notice(origin, page)
        return verdict

    def _is_judged(self, attempt: Attempt, parsed: ParsedPage) -> bool:
        """A refresh compares a page with the stored one. Frames, routes and shells are always short."""
        entry, previous, signs = attempt.entry, attempt.previous, parsed.script_signs
        if attempt.analysis is None or attempt.analysis.reason or (previous and previous.digest):
            return False
        if attempt.response is None or attempt.response.synthetic or entry.request is not None:
            return False
        is_shell = signs is not None and signs.is_shell and not (parsed.is_rendered or parsed.reloads)
        return not (entry.flags & (Flag.EMBEDDED | Flag.GUESSED) or is_route(entry.url) or is_shell)

    def _verdict(self, origin: _Origin, page: Candidate, *, is_first_look: bool) -> Verdict:
        if not page.is_short:
            return None
        wall, options = self._wall_in(origin, page), self._config.options
        reason = self._reason_for(wall or Wall.NOTICE)
        # Maintenance may be the first sign of the whole host's trouble, for which no URL must fail.
        may_repeat = options.retries or (wall and wall.is_passing)
        if is_first_look and may_repeat and self._deserves_second_look(origin, page, wall):
            self._expect_second_look(origin, page, wall)
            wait = backoff(options, 0)
            return Requeue(retry=Retry(reason, wait if wall else min(wait, _DOUBT_SECONDS)))
        return Refuse(reason) if wall else None

    def _reason_for(self, wall: Wall) -> str:
        if wall is Wall.GONE:
            return Reason.SOFT_404
        is_logged_out = wall is Wall.LOGIN and self._config.stored.is_logged_in
        return (Reason.LOGGED_OUT if is_logged_out else Reason.BLOCKED).because(wall.value)

    def _deserves_second_look(self, origin: _Origin, page: Candidate, wall: Wall | None) -> bool:
        if self._config.stored.is_logged_in and not (wall is Wall.LOGIN or (wall and wall.is_passing)):
            return False  # it may be the answer of a link that acts
        if wall is not None:
            return True
        return len(origin.doubted) < _MOST_DOUBTS and is_doubtful(page, origin.site)

    def _wall_in(self, origin: _Origin, page: Candidate) -> Wall | None:
        wall = wall_in(page, origin.site, has_twin=origin.twins.get(page.signature, False))
        if wall is Wall.GONE and (
            self._config.options.junk == "keep" or SOFT_404_RULE in self._config.stored.kept_junk
        ):
            return None
        # With a login, bare and equal pages are mostly the answers of links that act.
        return (
            None
            if self._config.stored.is_logged_in and wall is Wall.NOTICE and not page.asks_to_wait
            else wall
        )

    def _note_twin(self, origin: _Origin, page: Candidate) -> bool:
        """Whether the page is the second with its signature. A real page that has two names is no wall."""
        first = origin.first_with.setdefault(page.signature, page)
        if page.signature in origin.twins or names_in(first.asked_url) == names_in(page.asked_url):
            return False
        has_gate = any(form.passwords for form in page.parsed.forms)
        origin.twins[page.signature] = has_gate or not (first.is_as_linked or page.is_as_linked)
        return True

    def _look_again_at_saved(self, origin: _Origin) -> None:
        for page in list(origin.saved):
            if self._deserves_second_look(origin, page, wall := self._wall_in(origin, page)):
                origin.saved.remove(page)
                self._expect_second_look(origin, page, wall)
                self._queue.repeat(page.entry.key, page.entry.hops)
            else:
                self._note_notice(origin, page)

    def _note_notice(self, origin: _Origin, page: Candidate) -> None:
        workspace, key = self.crawl.workspace, page.entry.key
        if key not in self._notices and may_be_notice(page, origin.site):
            self._notices[key] = True
            workspace.frontier.state.extend_list(_notices_name(workspace), [key])
        elif key in self._notices and page.is_as_linked:
            workspace.frontier.state.extend_list(f"{_notices_name(workspace)}:cleared", [key])

    def _expect_second_look(self, origin: _Origin, page: Candidate, wall: Wall | None) -> None:
        self._first_looks[page.entry.key] = True
        if wall is None:
            origin.doubted.add(page.entry.key)
        if page.asked_url != page.url:  # it is the URL that redirected whose page is missing
            self._queue.repeat(self._config.url_keys.key(page.asked_url), page.entry.hops - 1)

    def _link_texts(self, entry: Entry) -> list[str]:
        parent = entry.parent_url
        if parent is not None and parent not in self._texts:
            links = self._links.by_page.get(parent) or self._catalog.links(self._config.url_keys.key(parent))
            for link in links:
                self._texts.setdefault(parent, {}).setdefault(link.url, []).append(link.text)
        return self._texts.get(parent or "", {}).get(entry.url, [])


def _notices_name(workspace: Workspace) -> str:
    return f"notices:{workspace.config.stored.generation}"
