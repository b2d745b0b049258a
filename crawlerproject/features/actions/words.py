"""Give the login to a link that reads like a command only if it proves to be a page."""

import time
from itertools import islice

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Claim, Entry, Flag, State
from crawlerproject.core.model.exchange import PERMANENT_REDIRECTS
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.model.reasons import NEEDS_CERTIFICATE, Reason, held_as_action, junk_rule_of
from crawlerproject.core.policy.actions import command_in
from crawlerproject.core.policy.admission import new_entry
from crawlerproject.core.policy.secrets import SPIDER_LOGIN
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.core.policy.suspects import Suspects
from crawlerproject.core.urls.commands import is_command_label, mentions_command, words_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.bounds import MAX_PRIORITY, PAGES_OF_A_KIND
from crawlerproject.core.utils.recent import Recent
from crawlerproject.core.utils.wording import counted
from crawlerproject.crawling.engine import SideRequest
from crawlerproject.crawling.feature import Feature, Refuse, Requeue, Verdict
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.responses import process_response
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.actions import evidence, kinds, visitor
from crawlerproject.features.actions.pages import LinkingPages
from crawlerproject.features.actions.shapes import Shape

# Suspects wait here, just ahead of junk, so that the pages which they may be like are known by then.
_WAITING_PRIORITY = 2 - MAX_PRIORITY
_MOST_PAGES_READ = 2000
_CACHE_SECONDS = 5
_HOSTS_TROUBLE = (408, 429)


class WordGuard(Feature):
    """Any other suspect is fetched as a visitor would fetch it. A public page is saved, and an action fails.

    A shape's record has its `misses`, `is_page`, `is_checked`, `is_held`, and any URL that `went` and acted.
    """

    @classmethod
    def summary_lines(cls, workspace: Workspace) -> list[str]:
        frontier = workspace.frontier
        rows = frontier.inspector.lookup_many(Suspects(workspace.config, frontier.state).withheld())
        if not (saved := [row.entry.url for row in rows if row.state == State.DONE]):
            return []
        urls = counted(len(saved), "URL")
        return [
            f"Saved without the login, for words that suggest a command: {urls}, such as {saved[0][:120]}"
        ]

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        config, frontier = crawl.workspace.config, crawl.workspace.frontier
        self._config, self._frontier, self._catalog = config, frontier, crawl.workspace.catalog
        self._suspects = Suspects(config, frontier.state)
        self._shapes = SharedNotes(frontier.state, "visitor:")
        self._pages = LinkingPages(crawl)
        self._labelled: Recent[str, bool] = Recent(10_000)  # the URLs of links whose text is a command
        self._of_kind: Recent[kinds.Kind, tuple[float, list[str]]] = Recent(1000)
        self._dead_ends: Recent[str, bool] = Recent(1000)
        self._done_when_reviewed = -1

    def screen(self, claim: Claim) -> Verdict:
        entry = claim.entry
        suspicion = self._config.policy.suspicion(entry)
        if suspicion is None or self._proves_to_be_page(entry):
            entry.flags &= ~Flag.WITHOUT_LOGIN
            return None
        if entry.priority <= 0 and claim.waited_at > _WAITING_PRIORITY and not entry.hops:
            return Requeue(_WAITING_PRIORITY)
        self._suspects.withhold_login(entry.key)
        # A spider may log in by means that we cannot leave out.
        if SPIDER_LOGIN in self._config.stored.secrets or visitor.may_carry_key(entry.url):
            return Refuse(Reason.ACTION.because(suspicion))
        if refusal := self._refusal(entry):
            return refusal
        goes_alone = not self._shapes.newest(str(self._shape(entry))).get("is_page")
        if goes_alone and not self._frontier.pacing.hold_host(claim):
            return Requeue()
        entry.flags |= Flag.WITHOUT_LOGIN
        return None

    async def before_request(self, attempt: Attempt) -> Verdict:
        """Another worker may have held the shape since the URL was screened."""
        return self._refusal(attempt.entry) if attempt.entry.flags & Flag.WITHOUT_LOGIN else None

    async def on_response(self, attempt: Attempt) -> Verdict:
        entry, response, analysis = attempt.entry, attempt.response, attempt.analysis
        if not entry.flags & Flag.WITHOUT_LOGIN or response is None or analysis is None:
            return None
        if response.status >= 500 or response.status in _HOSTS_TROUBLE:
            return None
        shape = self._shape(entry)
        if analysis.redirect is None:
            is_page = visitor.is_content(entry.url, response.status, attempt.page)
        else:
            has_moved = response.status in PERMANENT_REDIRECTS
            is_page = has_moved or await self._leads_on(analysis.redirect.url, attempt)
        may_have_acted = response.status < 400 and not self._shapes.newest(str(shape)).get("is_checked")
        has_acted = may_have_acted and await self._has_vanished(entry, shape, attempt)
        with self._shapes.editing(str(shape)) as record:
            record["is_checked"] = record.get("is_checked") or may_have_acted
            visitor.count(record, response.status, is_page=is_page, went=entry.url if has_acted else None)
        return None if is_page and not has_acted else self._no_page(entry)

    async def on_failure(self, attempt: Attempt, reason: str) -> Verdict:
        is_turned_away = attempt.entry.flags & Flag.WITHOUT_LOGIN and reason == NEEDS_CERTIFICATE
        return self._no_page(attempt.entry) if is_turned_away else None

    def on_links(self, attempt: Attempt) -> None:
        """A page is no command just because a form's "Cancel" was the first link to it."""
        if not self._config.stored.is_logged_in or attempt.links is None:
            return
        self._pages.remember(attempt)
        links = [link for link in attempt.links.links if link.kind == "link"]
        for link in links:
            if is_command_label(link.text):
                self._labelled.setdefault(link.url, True)
        for link in links:
            if self._labelled.get(link.url) and words_of(link.text) and not mentions_command(link.text):
                self._labelled[link.url] = False
                if not command_in(split_url(link.url)) and not attempt.entry.flags & Flag.WITHOUT_LOGIN:
                    self._clear(new_entry(link.url, self._config.url_keys))

    def on_drained(self) -> None:
        """The pages that a suspect is like may have come after it."""
        if self._done_when_reviewed == (done := self._frontier.inspector.counts()[State.DONE]):
            return
        self._done_when_reviewed, self._of_kind = done, Recent(1000)
        for row in self._frontier.inspector.lookup_many(self._suspects.withheld()):
            if self._is_like_known_pages(row.entry):
                self._clear(row.entry)

    def _clear(self, entry: Entry) -> None:
        was_withheld = self._suspects.is_withheld(entry.key)
        self._suspects.clear(entry.key)
        if was_withheld:
            self._frontier.queue.repeat(entry.key, entry.hops)

    def _proves_to_be_page(self, entry: Entry) -> bool:
        if self._suspects.is_cleared(entry.key):
            return True
        if is_page := self._is_like_known_pages(entry):
            self._suspects.clear(entry.key)
        return is_page

    def _is_like_known_pages(self, entry: Entry) -> bool:
        url, parent_url = entry.url, entry.parent_url
        if parent_url is None or self._suspects.is_login_withheld(parent_url):
            return False
        if not entry.flags & (Flag.ACTION_TEXT | Flag.WITHOUT_LOGIN) and kinds.is_carried_over(
            url, parent_url
        ):
            return True
        links = self._pages.stored(parent_url)
        label = links.get(url, "")
        for kind in kinds.kinds_of(url, label, links):
            others = [page for page in self._pages_of(kind, entry.key) if page != entry.key]
            if len(others) >= kind.least and kinds.is_one_of(
                kind, url, label, list(map(self._pages.stored, others))
            ):
                return True
        return False

    def _pages_of(self, kind: kinds.Kind, key: str) -> list[str]:
        """Some that were fetched with the login."""
        cached = self._of_kind.get(kind)
        if cached is None or cached[0] < time.monotonic():
            pages = kind.names(self._catalog.pages_like(kinds.glob_of(kind, key), _MOST_PAGES_READ)).values()
            trusted = (page for page in pages if not self._suspects.is_withheld(page))
            cached = time.monotonic() + _CACHE_SECONDS, list(islice(trusted, 2 * PAGES_OF_A_KIND + 1))
            self._of_kind[kind] = cached
        return cached[1]

    def _shape(self, entry: Entry) -> Shape:
        page_url = entry.parent_url or entry.url
        return visitor.shape_of_command(entry.url, page_url, self._pages.stored(page_url))

    def _refusal(self, entry: Entry) -> Refuse | None:
        shape = self._shape(entry)
        record = self._shapes.newest(str(shape))
        if not record.get("went"):
            return self._no_page(entry) if record.get("is_held") and not record.get("is_page") else None
        reason = held_as_action(shape, record["went"])
        return None if junk_rule_of(reason) in self._config.stored.kept_junk else Refuse(reason)

    def _no_page(self, entry: Entry) -> Refuse:
        flags = entry.flags if entry.hops else entry.flags & ~Flag.WITHOUT_LOGIN
        suspicion = self._config.policy.suspicion(
            new_entry(entry.url, self._config.url_keys, flags & ~Flag.START)
        )
        return Refuse(Reason.ACTION.because(f"{suspicion}, and a visitor gets no page there"))

    async def _leads_on(self, target: str, attempt: Attempt) -> bool:
        """Whether a redirect leads to public content that the crawl does not know, and not to a login."""
        entry, place = new_entry(target, self._config.url_keys), target.partition("?")[0]
        entry.outside = self._config.policy.hops_outside(attempt.entry, split_url(attempt.entry.url))
        entry.flags |= Flag.REDIRECTED
        self._config.policy.evaluate(entry)
        if entry.reason or place in self._dead_ends or self._frontier.inspector.lookup(entry.key):
            return False
        if entry.is_file or evidence.is_respelling(attempt.entry.url, place):
            return True
        response = (await self.crawl.client.fetch(SideRequest(target, as_visitor=True), attempt)).whole
        page: ParsedPage | None = None
        if response is not None:
            page = await self.crawl.parser.page_of(response, process_response(entry, response))
        if response is None or response.status != 200 or not visitor.is_content(target, 200, page):
            self._dead_ends[place] = True
        return place not in self._dead_ends

    async def _has_vanished(self, entry: Entry, shape: Shape, attempt: Attempt) -> bool:
        """Some sites act for anyone who asks."""
        page_url = entry.parent_url or entry.url
        before = self._pages.stored(page_url)
        if entry.url not in before or not evidence.siblings_of(entry.url, shape, before):
            return False
        return evidence.has_vanished(entry.url, shape, before, await self._pages.now(page_url, attempt) or {})
