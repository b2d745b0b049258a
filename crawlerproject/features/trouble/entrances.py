"""A start page that only offers a way in, such as "I am over 18". That sets a cookie and leads back to it."""

from crawlerproject.core.frontier.contracts import Frontier
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Flag
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.bounds import MAX_SHORT_PAGE_WORDS
from crawlerproject.core.utils.recent import Recent

_MOST_LINKS = 10


class Entrances:
    """Has such a page fetched once more, since the site's real first page is at the same URL."""

    def __init__(self, config: LiveConfig, frontier: Frontier) -> None:
        self._keys, self._queue = config.url_keys, frontier.queue
        self._pages: Recent[str, int | None] = Recent(1000)  # their hops by key; None once one is repeated

    def note_page(self, attempt: Attempt) -> None:
        entry, page = attempt.entry, attempt.page
        if page and entry.flags & Flag.START and (page.words or 0) <= MAX_SHORT_PAGE_WORDS:
            links = {one.url for one in page.links if one.kind == "link" and one.valid}
            if sum(split_url(url).host == entry.host for url in links) <= _MOST_LINKS:
                self._pages.setdefault(entry.key, entry.hops)
                if entry.hops and entry.parent_url:  # the way in may lead back to the URL that redirected
                    self._pages.setdefault(self._keys.key(entry.parent_url), entry.hops - 1)

    def note_redirect(self, attempt: Attempt, target: str) -> None:
        sets_cookie = attempt.response is not None and "set-cookie" in attempt.response.headers
        if sets_cookie and (hops := self._pages.get(key := self._keys.key(target))) is not None:
            self._pages[key] = None
            self._queue.repeat(key, hops)
