"""Request a URL that worked before, to see whether its host still serves it."""

import asyncio
import math
import time
from typing import NamedTuple

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.policy.admission import new_entry
from crawlerproject.core.urls.normal import split_url
from crawlerproject.crawling.engine import SideRequest
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.responses import process_response
from crawlerproject.features.trouble.known_good import KnownGood
from crawlerproject.features.trouble.response import MAX_WALL_BYTES, SeenResponse
from crawlerproject.features.trouble.symptoms import (
    Kind,
    Symptom,
    guess,
    is_network_failure,
    symptom_of_failure,
    symptom_of_wall,
)

# For this long, one test of our network answers for all the hosts that ask.
_NETWORK_TEST_LIFE = 5.0


class _NetworkTest(NamedTuple):
    time: float
    is_down: bool


_UNTESTED = _NetworkTest(-math.inf, False)


class HealthChecker:
    """Sends health checks. Its methods raise Stopping when the crawl stops."""

    def __init__(self, crawl: Crawl, known_good: KnownGood) -> None:
        self._crawl = crawl
        self._config, self._holds = crawl.workspace.config, crawl.workspace.holds
        self._known_good = known_good
        self._network = _UNTESTED
        self._network_lock = asyncio.Lock()

    async def test(self, url: str, wall_signature: str | None, attempt: Attempt) -> Symptom | None:
        """What is wrong with the response to `url`, or None. `attempt` lends its connection."""
        claim = attempt.claim
        if claim in self._crawl.tracker.connections and claim and claim.entry.host == split_url(url).host:
            self._crawl.workspace.frontier.pacing.hold_host(claim)  # no more URLs are put at risk meanwhile
        if not isinstance(seen := await self.look_at(url, attempt), SeenResponse):
            return seen
        is_same_wall = wall_signature is not None and seen.signature == wall_signature
        return guess(Kind.REPETITION, seen) if is_same_wall else None

    async def look_at(self, url: str, attempt: Attempt) -> SeenResponse | Symptom | None:
        """The response, unless it is a failure or a known wall. None for an error that is the URL's own."""
        is_logged_in = self._config.stored.is_logged_in
        download = await self._crawl.client.fetch(SideRequest(url, is_repeat=True), attempt)
        if (response := download.whole) is None:
            return symptom_of_failure(download.failure or "", None, is_logged_in=is_logged_in)
        entry = new_entry(url, self._config.url_keys)
        analysis = process_response(entry, response)
        if analysis.reason is not None:
            return symptom_of_failure(analysis.reason, response, is_logged_in=is_logged_in)
        is_small = response.content.size <= MAX_WALL_BYTES
        page = await self._crawl.parser.page_of(response, analysis) if is_small else None
        seen = SeenResponse(entry, response, analysis, page)
        return symptom_of_wall(seen, is_logged_in=is_logged_in) or seen

    def saw_response(self) -> None:
        self._network = _NetworkTest(time.monotonic(), False)

    def saw_no_response(self, host: str) -> None:
        """If that is the host that worked last, its responses no longer show that our network works."""
        good = self._known_good.latest
        if good is not None and not self._network.is_down and split_url(good.url).host == host:
            self._network = _UNTESTED

    async def is_network_down(self, attempt: Attempt) -> bool:
        """Whether the host that worked last is out of reach too."""
        async with self._network_lock:
            good = self._known_good.latest
            if good is None:
                return False
            if hold := self._holds.of(split_url(good.url).host):
                return is_network_failure(hold.reason)
            if time.monotonic() > self._network.time + _NETWORK_TEST_LIFE:
                symptom = await self.test(good.url, None, attempt)
                self._network = _NetworkTest(
                    time.monotonic(), bool(symptom and symptom.kind is Kind.NO_RESPONSE)
                )
            return self._network.is_down
