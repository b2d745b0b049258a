"""Each page may link to the login page with the way back to itself, which makes as many copies of that page.

A page's comments can have such a URL too, and nearly all be empty. So only a request for a password counts.
"""

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.page_words import holds_address
from crawlerproject.features.junk import evidence
from crawlerproject.features.junk.address import address_of
from crawlerproject.features.junk.match import Match
from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.rules import LearnedRules

# Some of the copies must be linked from the page that they lead back to. The forms link to the rest.
_LEAST_COPIES, _LEAST_LINKING_PAGES = 8, 3
_MOST_LOGIN_PAGES = 20


class LoginRule:
    """A host's record has a tally for each page that has asked for a password.

    The pages for logging in, signing up and the like each need their own, but share a rule and its audit.
    """

    def __init__(self, state: CrawlState, rules: LearnedRules) -> None:
        self._hosts = SharedNotes(state, "logins:")
        self._rules = rules
        self._open_pages: Recent[int, None] = Recent(20_000)

    def note_open_page(self, url: str) -> None:
        """For a page with no password field. Where all have a login box, the field says nothing."""
        self._open_pages[hash(url)] = None

    def screen(self, url: str) -> Match | None:
        """Whichever page links to it, since the forms for logging in and signing up hand a way back on."""
        tallies = self._hosts.get(split_url(url).host) if "?" in url else None
        if not tallies or not (form := _form_of(url)):
            return None
        tally = tallies.get(form, {})
        if tally.get("linking_pages", 0) < _LEAST_LINKING_PAGES or not evidence.is_enough(
            tally, _LEAST_COPIES
        ):
            return None
        return Match(
            _rule_for(form), f"it asked for a password in the same words under {tally['run']:,} ways back"
        )

    def observe(self, page: Page, parent_url: str | None, *, is_new: bool) -> None:
        if not (form := _form_of(page.url)):
            return
        tallies = self._hosts.get(host := split_url(page.url).host)
        if is_new or not page.has_password_field:
            if form in tallies:
                with self._hosts.editing(host) as record:
                    evidence.count_find(record.setdefault(form, {}))
                self._rules.withdraw(host, _rule_for(form))
            return
        leads_back = self._leads_back(page.url, parent_url)
        if form in tallies or (leads_back and len(tallies) < _MOST_LOGIN_PAGES):
            with self._hosts.editing(host) as record:
                evidence.count_barren(tally := record.setdefault(form, {}))
                tally["linking_pages"] = tally.get("linking_pages", 0) + leads_back

    def _leads_back(self, url: str, parent_url: str | None) -> bool:
        if parent_url is None or hash(parent_url) not in self._open_pages:
            return False
        return any(holds_address(value, parent_url) for _, value in address_of(url).pairs)


def _form_of(url: str) -> str | None:
    """The URL with the addresses in its query left open. None if it has none."""
    pairs, starts = address_of(url).pairs, ("/", origin_of(url))
    if not any(value.startswith(starts) for _, value in pairs):
        return None
    query = "&".join(f"{name}={'*' if value.startswith(starts) else value}" for name, value in pairs)
    return f"{split_url(url).path}?{query}"


def _rule_for(form: str) -> str:
    return f"login page ?{form.partition('?')[2]}"
