"""Whether a redirect may be followed, and what the crawl remembers of its redirects."""

from crawlerproject.core.frontier.contracts import Frontier
from crawlerproject.core.model.entry import Entry, Flag, State
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.urls.normal import resolve
from crawlerproject.core.urls.referrers import referrer_after
from crawlerproject.core.utils.bounds import MAX_REDIRECTS

# A redirect loop that sets cookies may be a cookie check, so it is followed for this many hops.
MAX_HOPS_IN_COOKIE_LOOP = 8
_SPELLING = "spelling:"


class Redirects:
    """Keeps each redirect in the frontier, so that a loop shows whichever URL or worker closes it."""

    def __init__(self, frontier: Frontier, config: LiveConfig) -> None:
        self._frontier = frontier
        self._state = frontier.state
        self._config = config

    def check(self, entry: Entry, target_url: str, *, sets_cookie: bool) -> str | None:
        """Record a redirect. Returns why it must not be followed, or None."""
        target = self._config.url_keys.key(target_url)
        self._state.put_note(self._note_name(entry.key), f"{sets_cookie:d}{target}")
        key, length = target, 1
        while (
            key != entry.key and length <= MAX_REDIRECTS and (note := self._state.note(self._note_name(key)))
        ):
            sets_cookie, key, length = sets_cookie or note[0] == "1", note[1:], length + 1
        if key != entry.key:
            return Reason.TOO_MANY_REDIRECTS if entry.hops >= MAX_REDIRECTS else None
        if entry.hops < MAX_HOPS_IN_COOKIE_LOOP and (
            self._change_spelling(target, target_url) or sets_cookie
        ):
            self._frontier.queue.repeat(target, entry.hops + 1)
            return None
        return Reason.REDIRECT_LOOP

    def leads_back(self, url: str, location: str) -> bool:
        """Whether a redirect leads to another URL that was fetched, as that of a language switch does."""
        if not location or (target := resolve(location, url)) is None:
            return False
        row = self._frontier.inspector.lookup(key := self._config.url_keys.key(target))
        if (
            key == self._config.url_keys.key(url)
            or row is None
            or row.state not in (State.CLAIMED, State.DONE)
        ):
            return False
        return not self._state.note(self._note_name(key))  # a check for cookies redirects on

    def url_to_request(self, entry: Entry) -> str:
        """A server may have redirected the URL to another spelling with the same key, as `%7E` to `~`."""
        return (self._state.note(_SPELLING + entry.key) if entry.hops else None) or entry.url

    def linking_page(self, entry: Entry) -> str | None:
        """The page that links to this URL, or to the HTTP redirects that lead to it. None for a start URL."""
        return self._chain_to(entry)[0].parent_url

    def referrer(self, entry: Entry) -> str | None:
        """What the request may tell of the linking page."""
        chain = self._chain_to(entry)
        hops = [(hop.url, hop.referrer_policy) for hop in chain]
        return referrer_after(hops, chain[0].parent_url, self._config.options.referer)

    def _chain_to(self, entry: Entry) -> list[Entry]:
        """The HTTP redirects that lead to this entry, and then the entry."""
        chain = [entry]
        for _ in range(entry.hops):
            key = self._config.url_keys.key(chain[0].parent_url or "")
            was_redirect = chain[0].flags & Flag.REDIRECTED and self._state.note(self._note_name(key))
            if not was_redirect or (row := self._frontier.inspector.lookup(key)) is None:
                break
            chain.insert(0, row.entry)
        return chain

    def _change_spelling(self, key: str, url: str) -> bool:
        """Request `key` as `url` from now on. False if that is no change."""
        row = self._frontier.inspector.lookup(key)
        if row is None or self.url_to_request(row.entry) == url:
            return False
        self._state.put_note(_SPELLING + key, url)
        return True

    def _note_name(self, key: str) -> str:
        return f"redirect:{self._config.stored.generation}:{key}"
