"""Which pages had nothing new. It is stored with the crawl, since their links are screened much later."""

import json
from typing import NamedTuple

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.features.junk.address import address_of
from crawlerproject.features.junk.series import Spot


class Barren(NamedTuple):
    """What is noted of such a page."""

    spot: Spot | None
    has_no_position: bool  # the number in its URL is a size or a seed, so its links are no steps
    is_item: bool  # a page with content links to it, and it has few links of its own
    is_view: bool = False  # it shows known rows again, or is a further filter of a page that does
    is_off_axis: bool = False  # it turned off one numbered series along another, as on a map
    is_chained: bool = False  # it has no unknown link but those to the pages before and after it
    has_relative_menu: bool = False  # its links lead below it, and one of them names it again


class BarrenPages:
    """A note for each, and one for each host that has any."""

    def __init__(self, config: LiveConfig, state: CrawlState) -> None:
        self._config, self._state = config, state
        self._hosts = SharedNotes(state, "barren_host:")

    def any_on(self, host: str) -> bool:
        """Most hosts have none, and so need no look-up for each URL."""
        return bool(self._hosts.get(host))

    def get(self, url: str | None) -> Barren | None:
        if url is None or not self.any_on(address_of(url).host):
            return None
        if not (note := self._state.note(self._name(url))):
            return None
        spot, *flags = json.loads(note)
        return Barren(spot and Spot(*spot), *flags)

    def mark(self, url: str, barren: Barren | None) -> None:
        """None is for a page with content, which may have been barren before a refresh."""
        name, host = self._name(url), address_of(url).host
        if barren is not None:
            self._state.put_note(name, json.dumps(barren))
            if not self.any_on(host):
                with self._hosts.editing(host) as record:
                    record["has_barren_pages"] = True
        elif self._config.stored.generation and self._state.note(name):
            self._state.put_note(name, "")

    def _name(self, url: str) -> str:
        return f"barren:{self._config.url_keys.key(url)}"
