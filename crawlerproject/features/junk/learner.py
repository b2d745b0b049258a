"""Judge each page, and screen each claimed URL by all that was learned while it waited.

A page with nothing new is *barren*. Only its links are ever skipped, and copies of a page that is saved.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from crawlerproject.core.frontier.contracts import Frontier
from crawlerproject.core.model.entry import Entry, State
from crawlerproject.core.model.links import Link
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk.address import Address, address_of
from crawlerproject.features.junk.barren import Barren, BarrenPages
from crawlerproject.features.junk.breeding import Breeding
from crawlerproject.features.junk.controls import Controls
from crawlerproject.features.junk.far_off import Probe, Prober
from crawlerproject.features.junk.logins import LoginRule
from crawlerproject.features.junk.match import Match
from crawlerproject.features.junk.memory import Memory
from crawlerproject.features.junk.news import News
from crawlerproject.features.junk.page import Page, hyperlinks
from crawlerproject.features.junk.rules import AUDITED, VOUCHED, LearnedRules
from crawlerproject.features.junk.series import dates_of
from crawlerproject.features.junk.sessions import SessionRule
from crawlerproject.features.junk.shown import Shown
from crawlerproject.features.junk.skimming import Streaks

# These have the menus' pages, to which other pages hand on their parameters.
_EARLY_PAGES = 200
_LEAST_OFFSPRING = 3


class _Visit(NamedTuple):
    """A response, and the way to it."""

    served: Page
    page: Page  # without sessions in its URLs
    parent_url: str | None
    plain_parent: str  # its own URL if it has no parent
    source: Barren | None  # the parent, if that is barren
    is_audited: bool


class JunkLearner:
    """`parent_url` is always the page that links to a URL, or to the redirects that lead there."""

    def __init__(self, config: LiveConfig, frontier: Frontier) -> None:
        self.rules = LearnedRules(config, frontier)
        self._config, self._inspector = config, frontier.inspector
        self._memory = Memory()
        self._shown = Shown(config, frontier.state, self._memory)
        self._barren = BarrenPages(config, frontier.state)
        self._breeding = Breeding(frontier.state, self.rules, self._memory)
        self._sessions = SessionRule(config, frontier, self.rules)
        self._logins = LoginRule(frontier.state, self.rules)
        self._controls, self._streaks = Controls(), Streaks()
        self._captions: Recent[str, frozenset[str]] = Recent(2000)  # of empty steps, by URL

    def screen(self, entry: Entry, *, can_wait: bool) -> Match | None:
        """The rule that holds this URL back, or if it `can_wait`, the guess that lets it."""
        match = self._match_of(entry, can_wait=can_wait)
        if match and match.evidence:
            self._shown.catch_up(entry.host)
            if self._shown.has_had_news(self._config.url_keys.without_dropped(entry.url)):
                return None
        return match

    def _match_of(self, entry: Entry, *, can_wait: bool) -> Match | None:
        match = self._unless_let_through(self._logins.screen(entry.url), entry) or self._screen_offspring(
            entry
        )
        if match and (match.evidence or can_wait):
            return match
        # Last, because a URL that passes here stands for its page under every other session.
        return self._unless_let_through(self._sessions.screen(entry), entry)

    def _unless_let_through(self, match: Match | None, entry: Entry) -> Match | None:
        is_let_through = match and (
            self.rules.is_kept(match.rule) or self.rules.pass_of(entry.key) == AUDITED
        )
        return None if is_let_through else match

    def _screen_offspring(self, entry: Entry) -> Match | None:
        if entry.parent_url is None or not ("?" in entry.url or self._barren.any_on(entry.host)):
            return None
        url, parent_url = self._plain_url(entry.url), self._plain_url(entry.parent_url)
        match = self._breeding.screen(url, parent_url, self._barren.get(entry.parent_url))
        return None if not match or self.rules.is_kept(match.rule) or self.rules.pass_of(entry.key) else match

    def is_compared(self, url: str) -> bool:
        """A path with a name of its own and no number cannot be one of endless many. Most pages are such."""
        address = address_of(url)
        is_familiar = self._shown.on(address.host).is_familiar(address)
        return is_familiar or bool(address.pairs) or any(map(str.isdigit, "".join(address.segments)))

    def may_have_views(self, url: str, links: Iterable[Link]) -> bool:
        """Whether a page may come again under a query. The first such view must then not pass for new."""
        novelty, own = self._shown.on(address_of(url).host), f"{url}?"
        is_early = novelty.has_queries and novelty.pages < _EARLY_PAGES
        return is_early or any(link.url.startswith(own) for link in links)

    def remember(self, page: Page) -> None:
        """For a page that is not compared, but that others are compared with."""
        novelty = self._shown.on(address_of(page.url).host)
        novelty.remember(page.with_urls(self._plain_url))
        self._sessions.note_plain(page, novelty.volatility)

    def is_offspring(self, parent_url: str | None) -> bool:
        return self._barren.get(parent_url) is not None

    def is_at_stake(self, url: str, parent_url: str | None) -> bool:
        """Whether this response may count for a rule or against it, even if it is a file or an error."""
        return (
            self.is_offspring(parent_url)
            or self._sessions.has_tally(address_of(url))
            or self._is_audited(url)
        )

    def skim(self, page: Page, parent_url: str | None) -> bool:
        """Take a page in without judging it, if it is plainly new and no rule is at stake. False if not."""
        address = address_of(page.url)
        if not self._streaks.may_skim(address) or self.is_offspring(parent_url):
            return False
        step, novelty = (
            self._breeding.endless.step_of(parent_url or page.url, page.url),
            self._shown.on(address.host),
        )
        if self._sessions.is_watching(address.host) or self._breeding.endless.may_be_endless(
            step and step.spot
        ):
            return False
        if not novelty.skim(page):
            return False
        self._streaks.count(address, has_new_text=True)
        self.rules.count_page(address.host, is_new=True)
        self._barren.mark(page.url, None)
        return True

    async def observe(self, page: Page, parent_url: str | None, probe: Probe) -> None:
        """Learn from a response before its links are queued."""

        async def plain_probe(url: str, earlier: Page | None = None) -> Page | None:
            found = await probe(url, earlier)
            return found and found.with_urls(self._plain_url)

        visit = self._visit_of(page, parent_url)
        page, served, source, host = visit.page, visit.served, visit.source, address_of(page.url).host
        novelty = self._shown.on(host)
        self._shown.read_volatility(host)
        novelty.volatility.places.update(self._sessions.proven_places(host))
        news = novelty.judge(page)
        if may_breed := source is not None or self._may_breed(address_of(page.url), news):
            self._shown.catch_up(host)
        if self._shown.has_had_news(served.url):
            novelty.remember(page)
            return
        news = await self._steady_news(visit, self._shown.unknown_elsewhere(page, news), plain_probe)
        self._streaks.count(address_of(served.url), has_new_text=bool(news.blocks))
        is_view = bool(source and source.is_view) or (not news and novelty.is_view(page))
        is_copy = not news and novelty.has_shown_without_query(page)
        items = novelty.remember(page)
        await self._count_for_copies(visit, news, probe)
        prober = Prober(plain_probe, partial(self._shown.measure, plain_probe), novelty)
        barren = await self._breeding.observe(page, visit.plain_parent, source, news, prober)
        if may_breed:
            self._shown.share(served.url, items, has_news=not barren)
        self._count_for_audits(visit, news, barren, is_view=is_view)
        self._mark(visit, barren and barren._replace(is_view=is_view, is_item=barren.is_item and not is_copy))

    def _visit_of(self, page: Page, parent_url: str | None) -> _Visit:
        served = page.with_urls(self._config.url_keys.without_dropped)
        page = served.with_urls(self._sessions.plain)
        plain_parent = self._plain_url(parent_url or page.url)
        page = page._replace(
            echo=self._captions.get(parent_url or "", frozenset()),
            has_grown=address_of(page.url).has_grown_from(address_of(plain_parent)),
        )
        source = self._barren.get(parent_url)
        return _Visit(served, page, parent_url, plain_parent, source, self._is_audited(served.url))

    async def _steady_news(self, visit: _Visit, news: News, probe: Probe) -> News:
        """What is left without clocks, tokens and stamps."""
        page = visit.page
        if await self._may_find_volatility(visit, news, probe):
            news = self._shown.unknown_elsewhere(page, self._shown.on(address_of(page.url).host).judge(page))
        # A barren page is asked too, since it counts towards a run of dated pages.
        if self._has_only_a_stamp(page, visit.plain_parent, news) and news:
            return News(items=news.items, links=news.links, offspring=news.offspring)
        return news

    async def _count_for_copies(self, visit: _Visit, news: News, probe: Probe) -> None:
        """For the rules that tell one page under many URLs."""
        served, address = visit.served, address_of(visit.served.url)
        novelty = self._shown.on(address.host)
        self._logins.observe(served, visit.parent_url, is_new=bool(news))
        self._sessions.observe(served, visit.parent_url, news, novelty.volatility)
        await self._sessions.probe_values(served.url, probe)
        if novelty.has_queries and not address.pairs:
            self._sessions.note_plain(served, novelty.volatility)

    def _count_for_audits(self, visit: _Visit, news: News, barren: Barren | None, *, is_view: bool) -> None:
        served, parent_url, is_find = visit.served, visit.parent_url, news and not barren
        self.rules.count_page(address_of(served.url).host, is_new=not barren)
        if not visit.is_audited:
            if is_find and visit.source and parent_url and not is_view and self._is_audited(parent_url):
                self.rules.count_find(parent_url)  # it was the way to this page
            return
        self.rules.count_compared(served.url)
        if is_find:
            self.rules.count_find(served.url)
        # Along an endless series, probes have looked further than a descent would.
        elif not (barren and self._breeding.endless.is_endless(barren.spot)):
            unknown = set(news.offspring)
            links = [url for url in served.links if self._sessions.plain(url) in unknown]
            self.rules.count_barren(served.url, links, is_view=is_view)

    def _mark(self, visit: _Visit, barren: Barren | None) -> None:
        page, url = visit.page, visit.served.url
        if barren and barren.spot:
            self._captions[url] = self._shown.on(address_of(url).host).caption_of(page)
        if barren and barren.is_item and visit.source and self._pass_of(page.url) != VOUCHED:
            barren = barren._replace(is_item=False)  # no page with content links to it
        self._barren.mark(url, barren if page.links else None)

    def note_fetched(self, url: str, page: ParsedPage | None) -> None:
        """For each response with links, once it has been observed or passed over."""
        self._breeding.views.note_fetched(address_of(self._plain_url(url)))
        if page and not page.has_password_field:
            self._logins.note_open_page(url)

    def vouch_for(self, page_url: str, links: Sequence[Link]) -> None:
        """If this page has content, its links are fetched even if a barren page was first to find them."""
        host = address_of(page_url).host
        if not self._barren.any_on(host) or self._barren.get(page_url):
            return
        fresh = [url for url in hyperlinks(links) if not self._memory.has(host, ("vouched", url))]
        self._memory.add(host, (("vouched", url) for url in fresh))
        for row in self._inspector.lookup_many(map(self._config.url_keys.key, fresh)):
            entry = row.entry
            is_skipped = row.state == State.DECLINED and code_of(entry.reason or "") == Reason.JUNK
            if (is_skipped or row.state == State.QUEUED) and self.is_offspring(entry.parent_url):
                self.rules.let_through(entry, self.rules.pass_of(entry.key) or VOUCHED)

    def _may_breed(self, address: Address, news: News) -> bool:
        """Only what such a page shows is worth sharing. Most pages of most hosts are not such."""
        if not news or len(news.offspring) >= _LEAST_OFFSPRING:
            return True
        return self._breeding.views.is_watched(address) or self._sessions.is_watching(address.host)

    def _has_only_a_stamp(self, page: Page, parent_url: str, news: News) -> bool:
        """Such as the date of a step whose URL cannot be read, or the id that a list gives to one mix."""
        address, parent = address_of(page.url), address_of(parent_url)
        if address.family != parent.family:
            return False
        # A date or a number in the URL lets probes look along the series.
        is_readable = dates_of(page.url) or any(value.isdigit() for _, value in address.places[-1:])
        novelty = self._shown.on(address.host)
        if not is_readable and novelty.has_only_another_date(page, news):
            return True
        is_mix = (
            news.is_slight and len(address.pairs) > 1 and self._breeding.views.is_filtered(address, parent)
        )
        return is_mix and novelty.has_only_another_id(page, news)

    def _plain_url(self, url: str) -> str:
        """Without the parameters that are known, or were found, to change nothing."""
        return self._sessions.plain(self._config.url_keys.without_dropped(url))

    async def _may_find_volatility(self, visit: _Visit, news: News, probe: Probe) -> bool:
        """Fetch a control again if a clock or a token may be all that keeps pages from being barren."""
        page, served = visit.page, visit.served
        is_on_trial = visit.source is not None and self._breeding.views.is_watched(
            address_of(visit.parent_url or page.url)
        )
        control, measure = self._controls.of(page), partial(self._shown.measure, probe)
        volatility = self._shown.on(address_of(page.url).host).volatility
        if control.is_check_due() and volatility.may_reach(page) and await measure(control.page):
            return True
        if (news.has_new_words and not news.is_slight) or control.page is page:
            return False
        if news.has_only_known_parts and self._sessions.is_unlike_its_twin(served, volatility):
            return await control.doubt(page, news, measure, is_at_stake=True)
        if not news:
            return False
        if visit.is_audited:
            await measure(control.page)  # a rule must not fall because a clock has moved on
            return True
        is_at_stake = is_on_trial or self._sessions.is_at_stake(address_of(served.url))
        return await control.doubt(page, news, measure, is_at_stake=is_at_stake)

    def _is_audited(self, url: str) -> bool:
        return ("?" in url or self._barren.any_on(address_of(url).host)) and self._pass_of(url) == AUDITED

    def _pass_of(self, url: str) -> str | None:
        return self.rules.pass_of(self._config.url_keys.key(url))
