"""Save no wall as a page, also where it meets only a few URLs of a host that works."""

from collections import deque
from dataclasses import dataclass, field

from crawlerproject.core.model.attempt import Attempt, Retry
from crawlerproject.core.model.entry import Entry, Flag, State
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
from crawlerproject.crawling.page_words import PageWords, carries_way_back, names_in
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.trouble.candidate import Candidate, folder_or_script_of
from crawlerproject.features.trouble.detours import Detours, Sources
from crawlerproject.features.trouble.doubts import Doubts, describe_doubts
from crawlerproject.features.trouble.entrances import Entrances
from crawlerproject.features.trouble.link_texts import LinkTexts
from crawlerproject.features.trouble.met_walls import MetWalls
from crawlerproject.features.trouble.surroundings import Surroundings
from crawlerproject.features.trouble.wall import Wall
from crawlerproject.features.trouble.wall_signs import is_doubtful, leads_to_login, wall_behind, wall_in

# An origin's pages are doubted in vain only this often. Most are real, so they wait only briefly.
_MOST_DOUBTS, _DOUBT_SECONDS = 3, 1.0


@dataclass
class _Origin:
    site: Surroundings = field(default_factory=Surroundings)
    first_with: Recent[int, Candidate] = field(default_factory=lambda: Recent(50))  # by signature
    twins: Recent[int, bool] = field(default_factory=lambda: Recent(1000))  # by signature
    # Short pages that were saved, and that later pages may yet show to be walls.
    saved: deque[Candidate] = field(default_factory=lambda: deque(maxlen=20))
    doubted: set[str] = field(default_factory=set)  # the keys of those that have not turned out otherwise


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
        return [] if workspace.config.options.check_links else describe_doubts(workspace)

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        workspace = crawl.workspace
        self._config, self._queue = workspace.config, workspace.frontier.queue
        self._inspector = workspace.frontier.inspector
        self._origins: Recent[str, _Origin] = Recent(50)
        self._links, self._detours = LinkTexts(workspace), Detours(workspace.config, workspace.frontier)
        self._entrances = Entrances(workspace.config, workspace.frontier)
        self._first_looks: Recent[str, bool] = Recent(10_000)  # the keys of URLs that get a second
        self._doubts, state = Doubts(workspace), workspace.frontier.state
        self._met, self._skipped = MetWalls(state, "wall:"), MetWalls(state, "skipped_wall:")

    async def before_request(self, attempt: Attempt) -> Verdict:
        """A URL that has led to a wall, and that must not be sent again, fails without a request."""
        entry = attempt.entry
        if not (entry.flags & Flag.REPEATED and self._config.stored.is_logged_in):
            return None
        if (wall := self._detours.wall_due(entry)) is None or self._may_repeat(wall):
            return None
        self._detours.note_failed(entry)
        return Refuse(self._reason_for(wall))

    async def on_response(self, attempt: Attempt) -> Verdict:
        if attempt.wall_reason:
            return Refuse(attempt.wall_reason)
        if not self._is_judged(attempt):
            return None
        target = attempt.redirect_target
        if target and target != attempt.entry.url and (verdict := self._judge_redirect(attempt, target)):
            return verdict
        if attempt.page is None:
            return None
        self._entrances.note_page(attempt)
        if attempt.previous and attempt.previous.digest:
            verdict = self._judge_again(attempt.entry, attempt.page)
        else:
            verdict = self._judge_page(attempt, attempt.page)
        return verdict or self._judge_target(attempt.entry, attempt.page)

    def _origin_of(self, entry: Entry) -> _Origin:
        name = origin_of(entry.url)
        origin = self._origins[name] = self._origins.get(name) or _Origin()
        return origin

    def _judge_page(self, attempt: Attempt, parsed: ParsedPage) -> Verdict:
        entry, origin = attempt.entry, self._origin_of(attempt.entry)
        self._links.add(entry, parsed.links)
        folder = folder_or_script_of(entry.url) if origin.saved else ""
        is_sibling = origin.site.knows_little_of(folder) and any(one.folder == folder for one in origin.saved)
        is_watched = origin.site.is_learning or is_sibling or entry.key in origin.doubted
        is_watched = is_watched or self._doubts.names(entry)
        if not (is_watched or _is_short(parsed)):
            return None
        assert attempt.response is not None
        page = Candidate(
            entry, parsed, attempt.response.headers, self._links.texts_of, origin.site.name_parts
        )
        is_first_look = self._is_first_look(attempt)
        is_new_twin = page.is_short and self._note_twin(origin, page)
        if entry.key not in self._first_looks:
            origin.site.add(page)
        if entry.key in origin.doubted and not is_doubtful(page, origin.site):
            origin.doubted.remove(entry.key)
        verdict = self._verdict(origin, page, is_first_look=is_first_look) if page.is_short else None
        if origin.site.is_learning or is_new_twin or is_sibling:
            self._look_again_at_saved(origin)
        if verdict is None and is_first_look and page.is_short and not page.is_as_linked:
            origin.saved.append(page)
        if verdict is None:
            self._doubts.note_saved(page, origin.site)
        return verdict

    def _judge_again(self, entry: Entry, parsed: ParsedPage) -> Verdict:
        """A refresh compares a page with the one before, which shows nothing if that was a wall too."""
        wall = self._met.recognise(PageWords(entry, parsed)) if _is_short(parsed) else None
        return Refuse(self._reason_for(wall)) if wall else None

    def _judge_redirect(self, attempt: Attempt, target: str) -> Verdict:
        entry, detours = attempt.entry, self._detours
        self._entrances.note_redirect(attempt, target)
        wall = detours.wall_due(entry, target)
        if wall is None and (sources := detours.sources_via(attempt, target)):
            if parsed := detours.page_at(target):
                self._mark_sources(sources, parsed, target, entry)
                wall = detours.wall_due(entry, target)
            else:
                detours.await_page(sources, target, entry.hops + 1)
        if wall is None:
            return None
        if self._is_first_look(attempt) and self._config.options.retries and self._may_repeat(wall):
            self._first_looks[entry.key] = True
            return Requeue(retry=Retry(self._reason_for(wall), backoff(self._config.options, 0)))
        detours.note_failed(entry)
        return Refuse(self._reason_for(wall))

    def _judge_target(self, entry: Entry, parsed: ParsedPage) -> Verdict:
        if not (entry.hops or parsed.has_password_field):
            return None
        sources = self._detours.sources_of(entry, parsed if _is_short(parsed) else None)
        if not _is_short(parsed):
            return None
        page = PageWords(entry, parsed)
        walls = self._mark_sources(sources, parsed, entry.url, entry)
        # At its own address, a login page is real.
        own = (
            wall for url, wall in walls.items() if wall is not Wall.LOGIN or carries_way_back(entry.url, url)
        )
        if wall := next(own, None) or self._skipped.recognise(page):
            self._skipped.add(page, wall)
            return Refuse(Reason.WALL.because(wall.value))
        return None

    def _mark_sources(
        self, sources: Sources, parsed: ParsedPage, target: str, current: Entry
    ) -> dict[str, Wall]:
        """Those for which the page is a wall are asked again. Returns that wall by their URLs."""
        entries = [row.entry for row in self._inspector.lookup_many(sources)]
        found, walls = [self._wall_behind(source, parsed, target) for source in entries], {}
        # The page is then skipped, and so is missing for all. Only a login page is also the target of forms.
        common = next((wall for wall in found if wall not in (None, Wall.LOGIN)), None)
        for source, own in zip(entries, found, strict=True):
            if wall := own or common:
                walls[source.url] = wall
                self._detours.mark(source.key, sources[source.key], wall)
                if source.key != current.key:
                    self._queue.repeat(source.key, source.hops)
        return walls

    def _wall_behind(self, source: Entry, parsed: ParsedPage, target: str) -> Wall | None:
        origin = self._origin_of(source)
        page = Candidate(source, parsed, {}, self._links.texts_of, origin.site.name_parts, target)
        if wall := self._wall_in(origin, page):
            self._met.add(page, wall)
            return wall
        if origin.site.knows_little_of(page.folder) and source.key not in self._first_looks:
            origin.saved.append(page)
        if leads_to_login(page) and not self._config.stored.is_logged_in:
            self._doubts.note_login_redirect(source)
        return None

    def _is_first_look(self, attempt: Attempt) -> bool:
        return attempt.entry.key not in self._first_looks and not (attempt.claim and attempt.claim.attempts)

    def _is_judged(self, attempt: Attempt) -> bool:
        """Frames, routes and shells are always short."""
        entry, parsed = attempt.entry, attempt.page
        if attempt.analysis is None or attempt.analysis.reason:
            return False
        if attempt.response is None or attempt.response.synthetic or entry.request is not None:
            return False
        signs = parsed and not (parsed.is_rendered or parsed.reloads) and parsed.script_signs
        is_shell = signs and signs.is_shell
        return not (entry.flags & (Flag.EMBEDDED | Flag.GUESSED) or is_route(entry.url) or is_shell)

    def _verdict(self, origin: _Origin, page: Candidate, *, is_first_look: bool) -> Verdict:
        wall, options = self._wall_in(origin, page), self._config.options
        reason = self._reason_for(wall or Wall.NOTICE)
        # Maintenance may be the first sign of the whole host's trouble, for which no URL must fail.
        may_repeat = options.retries or (wall and wall.is_passing)
        if is_first_look and may_repeat and self._deserves_second_look(origin, page, wall):
            self._expect_second_look(origin, page, wall)
            wait = backoff(options, 0)
            return Requeue(retry=Retry(reason, wait if wall else min(wait, _DOUBT_SECONDS)))
        if wall is None:
            return None
        self._met.add(page, wall)
        return Refuse(reason)

    def _reason_for(self, wall: Wall) -> str:
        if wall is Wall.GONE:
            return Reason.SOFT_404
        is_logged_out = wall is Wall.LOGIN and self._config.stored.is_logged_in
        return (Reason.LOGGED_OUT if is_logged_out else Reason.BLOCKED).because(wall.value)

    def _may_repeat(self, wall: Wall | None) -> bool:
        """With a login, any other page may be the answer of a link that acts."""
        return not self._config.stored.is_logged_in or wall is Wall.LOGIN or bool(wall and wall.is_passing)

    def _deserves_second_look(self, origin: _Origin, page: Candidate, wall: Wall | None) -> bool:
        may_doubt = page.target is None and len(origin.doubted) < _MOST_DOUBTS
        return self._may_repeat(wall) and (wall is not None or (may_doubt and is_doubtful(page, origin.site)))

    def _wall_in(self, origin: _Origin, page: Candidate) -> Wall | None:
        has_twin = not page.target and origin.twins.get(page.signature, False)
        wall = (
            wall_behind(page, origin.site) if page.target else wall_in(page, origin.site, has_twin=has_twin)
        )
        wall = wall or self._met.recognise(page)
        if wall is Wall.GONE and (
            self._config.options.junk == "keep" or SOFT_404_RULE in self._config.stored.kept_junk
        ):
            return None
        if not self._config.stored.is_logged_in:
            return wall
        # Bare and equal pages are then mostly the answers of links that act. And no second look can show
        # that the button of a page with the site's menus is on others too.
        is_button = wall is Wall.CONSENT and not (has_twin or origin.site.lacks_template(page))
        return None if is_button or (wall is Wall.NOTICE and not page.asks_to_wait) else wall

    def _note_twin(self, origin: _Origin, page: Candidate) -> bool:
        """Whether the page is the second with its signature. A real page that has two names is no wall."""
        first = origin.first_with.setdefault(page.signature, page)
        if page.signature in origin.twins or names_in(first.url) == names_in(page.url):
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
            elif page.target is None:
                self._doubts.note_saved(page, origin.site)

    def _expect_second_look(self, origin: _Origin, page: Candidate, wall: Wall | None) -> None:
        self._first_looks[page.entry.key] = True
        if wall is None:
            origin.doubted.add(page.entry.key)


def _is_short(parsed: ParsedPage) -> bool:
    return (parsed.words or 0) <= MAX_SHORT_PAGE_WORDS
