"""All that each host has shown, to this run and to others, and what was measured to change by itself."""

from collections.abc import Hashable, Sequence

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk.address import address_of
from crawlerproject.features.junk.far_off import Probe
from crawlerproject.features.junk.memory import Memory
from crawlerproject.features.junk.news import News
from crawlerproject.features.junk.novelty import Novelty
from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.rows import Rows
from crawlerproject.features.junk.shared_memory import SharedMemory

_MOST_HOSTS = 200
_HAD_NEWS = "had news"


class Shown:
    """What others have shared counts once `catch_up` has read it."""

    def __init__(self, config: LiveConfig, state: CrawlState, memory: Memory) -> None:
        self._memory, self._rows = memory, Rows()
        self._shared = SharedMemory(config, state, memory)
        self._volatile = SharedNotes(state, "volatile:")
        self._novelties: Recent[str, Novelty] = Recent(_MOST_HOSTS)

    def on(self, host: str) -> Novelty:
        novelty = self._novelties[host] = self._novelties.get(host) or Novelty(host, self._memory, self._rows)
        return novelty

    def read_volatility(self, host: str) -> None:
        """Take in what other workers and earlier runs have measured."""
        self.on(host).volatility.add_record(self._volatile.get(host))

    def catch_up(self, host: str) -> None:
        self._shared.catch_up(host)

    def unknown_elsewhere(self, page: Page, news: News) -> News:
        """What is left of a page's news beside all that other workers and earlier runs have seen."""
        host = address_of(page.url).host
        if not (news and self._shared.knows(host)):
            return news
        with self._shared.consulted(host):
            return self.on(host).judge(page)

    def share(self, url: str, items: Sequence[Hashable], *, has_news: bool) -> None:
        self._shared.share(address_of(url).host, [(_HAD_NEWS, url), *items] if has_news else items)

    def has_had_news(self, url: str) -> bool:
        """For a URL that is not yet stored: whether a killed run has shared its news, which now seems old."""
        return self._shared.has_elsewhere(address_of(url).host, (_HAD_NEWS, url))

    async def measure(self, probe: Probe, earlier: Page) -> bool:
        """Fetch a page again. Returns whether that showed anything volatile that was not known."""
        host = address_of(earlier.url).host
        novelty, again = self.on(host), await probe(earlier.asked_url, earlier)
        # What a redirect leads to is another page, and all its text would pass for volatile.
        if again is None or again.is_missing or again.asked_url != earlier.asked_url:
            return False
        if not novelty.volatility.learn(earlier, again):
            return False
        with self._volatile.editing(host) as record:
            record.update(novelty.volatility.to_record())
        novelty.remember_steady_parts(again)
        return True
