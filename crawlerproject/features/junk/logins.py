"""Each page may link to the login page with the way back to itself, which makes as many copies of that page.

A page's comments can have such a URL too, and nearly all be empty. So only a request for a password counts.
"""

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.page_words import holds_address
from crawlerproject.features.junk import evidence
from crawlerproject.features.junk.address import address_of
from crawlerproject.features.junk.match import Match
from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.rules import LearnedRules

_LEAST_COPIES = 8
_MOST_LOGIN_PAGES = 20


class LoginRule:
    """A host's record has a tally for each page that has asked for a password, by its rule's name."""

    def __init__(self, state: CrawlState, rules: LearnedRules) -> None:
        self._hosts = SharedNotes(state, "logins:")
        self._rules = rules
        self._open_pages: Recent[int, None] = Recent(20_000)

    def note_open_page(self, url: str) -> None:
        """For a page with no password field. Where all have a login box, the field says nothing."""
        self._open_pages[hash(url)] = None

    def screen(self, url: str, parent_url: str | None) -> Match | None:
        tallies = self._hosts.get(split_url(url).host) if "?" in url else None
        if not tallies or not (rule := _rule(url, parent_url)):
            return None
        if not evidence.is_enough(tally := tallies.get(rule, {}), _LEAST_COPIES):
            return None
        return Match(rule, f"it asked for a password in the same words under {tally['run']:,} ways back")

    def observe(self, page: Page, parent_url: str | None, *, is_new: bool) -> None:
        if not (rule := _rule(page.url, parent_url)):
            return
        tallies = self._hosts.get(host := split_url(page.url).host)
        if is_new or not page.has_password_field:
            if rule in tallies:
                with self._hosts.editing(host) as record:
                    evidence.count_find(record.setdefault(rule, {}))
                self._rules.withdraw(host, rule)
        elif hash(parent_url) in self._open_pages and (rule in tallies or len(tallies) < _MOST_LOGIN_PAGES):
            with self._hosts.editing(host) as record:
                evidence.count_barren(record.setdefault(rule, {}))


def _rule(url: str, parent_url: str | None) -> str | None:
    """The URL with its way back left open. None if it has none."""
    pairs = address_of(url).pairs
    ways_back = [name for name, value in pairs if parent_url and holds_address(value, parent_url)]
    if not ways_back:
        return None
    query = "&".join(f"{name}={'*' if name in ways_back else value}" for name, value in pairs)
    return f"login page {split_url(url).path}?{query}"
