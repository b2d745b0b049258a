"""Show each response to the junk learner, send its probes, and have its rules audited before the end."""

from functools import partial

from crawlerproject.core.model.attempt import Analysis, Attempt
from crawlerproject.core.model.entry import Claim, Entry, Flag
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.policy.admission import new_entry
from crawlerproject.core.policy.software import content_rules_with
from crawlerproject.crawling.compared import may_hide_content
from crawlerproject.crawling.engine import SideRequest
from crawlerproject.crawling.feature import Feature, Refuse, Requeue, Verdict
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.redirects import Redirects
from crawlerproject.crawling.responses import process_response
from crawlerproject.features.junk.learner import JunkLearner
from crawlerproject.features.junk.match import Match
from crawlerproject.features.junk.page import Page, file_from, hyperlinks, page_from
from crawlerproject.features.junk.refusals import Refusals
from crawlerproject.features.junk.screening import LAST_PRIORITY, SUSPECT_PRIORITY, can_wait, verdict_on
from crawlerproject.features.junk.served_files import ServedFiles

_MOST_PROBE_REDIRECTS = 2
# Larger pages are not compared, and so their links are all fetched.
_MOST_COMPARED_BYTES = 2 << 20
# The site or the user has named these, or a page needs them.
_NEVER_JUNK = Flag.START | Flag.SITEMAP | Flag.EMBEDDED


class Junk(Feature):
    """Learns from each response, and screens each URL by all that was learned while it waited."""

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        config, frontier = crawl.workspace.config, crawl.workspace.frontier
        self._config = config
        self._learner = JunkLearner(config, frontier)
        self._redirects = Redirects(frontier, config)
        self._files, self._refusals = ServedFiles(), Refusals()

    def open(self) -> None:
        self._learner.rules.withdraw_unaudited()

    def screen(self, claim: Claim) -> Verdict:
        entry, config, mode = claim.entry, self._config, self._config.options.junk
        if mode == "last" and claim.waited_at == LAST_PRIORITY:
            return self._screen_last(entry)
        if mode == "last" and (rule := config.policy.junk_rule(entry)):
            place = SUSPECT_PRIORITY if content_rules_with(rule) else LAST_PRIORITY
            return Requeue(place) if claim.waited_at > place else None
        # A redirect's target, a retry and a refreshed URL have passed this check before.
        if not self._is_judged(entry) or entry.hops or claim.attempts:
            return None
        # Old versions that the user has asked for are finite, and one may differ only in what it lacks.
        if config.stored.kept_junk and config.policy.is_old_version(entry):
            return None
        if config.stored.generation and self.crawl.workspace.catalog.result(entry.key):
            return None
        match = self._learner.screen(entry, can_wait=can_wait(claim))
        verdict = verdict_on(match, mode)
        if verdict is None and can_wait(claim, LAST_PRIORITY) and self._refusals.is_likely(entry.url):
            return Requeue(LAST_PRIORITY)
        if match and match.evidence and isinstance(verdict, Refuse):
            self._learner.rules.note_skip(entry, match)
        return verdict

    async def on_response(self, attempt: Attempt) -> Verdict:
        entry, response, analysis = attempt.entry, attempt.response, attempt.analysis
        if response is None or analysis is None or response.synthetic or not self._is_watched(entry):
            return None
        self._refusals.note(entry.url, response.status)
        if attempt.may_have_acted:
            return None
        parent_url = self._redirects.linking_page(entry) if entry.hops else entry.parent_url
        # A file or an error tells nothing, unless a rule could have cut it.
        if not (attempt.page or analysis.redirect or self._learner.is_at_stake(entry.url, parent_url)):
            return None
        if may_hide_content(attempt, self._config.options.render) or self._files.is_new_file(entry, response):
            return None
        is_compared = self._learner.is_compared(entry.url)
        if not (
            is_compared or (attempt.page and self._learner.may_have_views(entry.url, attempt.page.links))
        ):
            return None
        page = _compared(entry.url, response, analysis, attempt.page)
        if page and not is_compared:
            self._learner.remember(page)
        elif page and not self._learner.skim(page, parent_url):
            await self._learner.observe(page, parent_url, partial(self._probe, attempt))
        return None

    def on_links(self, attempt: Attempt) -> None:
        if attempt.links is not None and self._config.options.junk != "keep":
            self._learner.vouch_for(attempt.entry.url, attempt.links.links)
            self._learner.note_fetched(attempt.entry.url, attempt.page)

    def on_drained(self) -> None:
        self._learner.rules.audit()

    def _screen_last(self, entry: Entry) -> Verdict:
        """Junk of junk may be endless, so it ends at a page with nothing new."""
        learner, config = self._learner, self._config
        if entry.hops or not learner.is_offspring(entry.parent_url) or learner.rules.pass_of(entry.key):
            return None
        parent = self.crawl.workspace.frontier.inspector.lookup(config.url_keys.key(entry.parent_url or ""))
        match = learner.screen(entry, can_wait=False)
        rule = config.policy.junk_rule(entry) or (match.rule if match and match.evidence else None)
        if rule is None or parent is None or parent.entry.priority != LAST_PRIORITY:
            return None
        learner.rules.note_skip(entry, Match(rule, "only junk with nothing new links to them"))
        return Refuse(Reason.JUNK.because(rule))

    def _is_watched(self, entry: Entry) -> bool:
        is_needed_file = entry.flags & Flag.EMBEDDED and entry.is_file
        return self._config.options.junk != "keep" and entry.request is None and not is_needed_file

    def _is_judged(self, entry: Entry) -> bool:
        return self._is_watched(entry) and not entry.flags & _NEVER_JUNK

    async def _probe(
        self, attempt: Attempt, url: str, earlier: Page | None = None, hops: int = 0
    ) -> Page | None:
        """The page at a URL that is asked for only to compare it. It is not saved.

        It gets the browser if the page that it is compared with had one. Otherwise all that scripts fill in
        would pass for volatile, and no script's content would be found beyond a gap.
        """
        entry = new_entry(url, self._config.url_keys)
        self._config.policy.evaluate(entry)
        is_forbidden = (entry.reason or "").startswith((Reason.DENIED, Reason.IGNORED, Reason.ACTION))
        if is_forbidden or entry.host != attempt.entry.host:
            return None
        request = SideRequest(url, is_repeat=url == attempt.entry.url, max_bytes=_MOST_COMPARED_BYTES)
        if (response := (await self.crawl.client.fetch(request, attempt)).whole) is None:
            return None
        analysis = process_response(entry, response)
        if analysis.redirect is not None and analysis.redirect.valid and hops < _MOST_PROBE_REDIRECTS:
            return await self._probe(attempt, analysis.redirect.url, earlier, hops + 1)
        if analysis.redirect is not None:
            return None
        parsed = await self.crawl.parser.page_of(response, analysis) if analysis.has_content else None
        if parsed and (earlier.is_rendered if earlier else attempt.rendering):
            probe = Attempt(entry, attempt.claim, response=response, analysis=analysis, links=parsed)
            parsed = await self.crawl.render_probe(probe, attempt)
        return _compared(url, response, analysis, parsed)


def _compared(url: str, response: Exchange, analysis: Analysis, parsed: ParsedPage | None) -> Page | None:
    """None for a response that does not tell what the URL holds, such as a server's error."""
    if analysis.redirect is not None:
        return Page(url, [], hyperlinks([analysis.redirect]), [])
    if response.status in (400, 404, 410, 422):
        return Page(url, [], {}, [])
    if analysis.reason or not analysis.has_content:
        return None
    if parsed is not None:
        return page_from(url, parsed) if parsed.size <= _MOST_COMPARED_BYTES else None
    return None if analysis.is_page else file_from(url, response, analysis.media_type or "")
