"""Crawl a site with the real frontier, parser and junk feature, but in this process and with no socket."""

import asyncio
import random
from contextlib import closing
from types import SimpleNamespace

from crawlerproject.core.frontier.records import Acknowledgement
from crawlerproject.core.frontier.sqlite import SqliteFrontier
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import State
from crawlerproject.core.policy.admission import Admission
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.storage.folder import Folder
from crawlerproject.crawling.feature import Refuse, Requeue
from crawlerproject.crawling.responses import process_response
from crawlerproject.features.junk.feature import Junk
from crawlerproject.features.junk.screening import LAST_PRIORITY
from tests.support.responses import ORIGIN, exchange, parsed


class Simulation:
    """`reply(path, tick)` is the site. After `run`, `requests` has every path and `bodies` the saved ones.

    With an `order`, which is a seed, several URLs are under way at once and overtake each other, as in a
    real crawl. After each `run_length` pages, all is forgotten that a resumed crawl would not have. The run
    is killed once after it has judged the path `killed_at`, which is then the last to be claimed again.
    """

    def __init__(self, reply, path, most_requests, order=None, run_length=None, killed_at=None):
        self._killed_at = killed_at
        self._dice = None if order is None else random.Random(order)
        self.requests, self.bodies, self.skipped = [], {}, {}
        self._reply, self._most_requests = reply, most_requests
        self._folder = folder = Folder(path)
        folder.take()
        self._db = folder.connect()
        self.frontier = SqliteFrontier(self._db, lambda: False)
        self._config = LiveConfig(self.frontier, {})
        # The crawl's id decides which samples its audits draw.
        self._config.update_rules(lambda stored: setattr(stored, "id", str(order)))
        self._admission = Admission(self._config, self.frontier)
        self._run_length, self._junk = run_length, self._new_feature()

    def _new_feature(self):
        workspace = SimpleNamespace(config=self._config, frontier=self.frontier)
        return Junk(SimpleNamespace(workspace=workspace, client=self, parser=self))

    @property
    def has_ended(self):
        return len(self.requests) < self._most_requests

    def run(self):
        with closing(self._db):
            self.frontier.join()
            self._admission.add_start_urls([ORIGIN + "/"])
            with self._db.writing():  # one transaction is much faster than one for each note
                asyncio.run(self._crawl_in_any_order() if self._dice else self._crawl())
            self.skipped = dict(self._db.execute("SELECT url, reason FROM urls WHERE reason IS NOT NULL"))
        self._folder.unlock()
        return self

    async def fetch(self, request, attempt):
        await self._dawdle()
        return SimpleNamespace(whole=self._send(request.url))

    async def page_of(self, response, analysis):
        path = response.url.removeprefix(ORIGIN)
        await self._dawdle()
        return parsed(path, response.content.read().decode()) if analysis.is_page else None

    def _send(self, url):
        self.requests.append(path := url.removeprefix(ORIGIN))
        return exchange(path, self._reply(path, len(self.requests)))

    async def _crawl(self):
        queue = self.frontier.queue
        while self.has_ended:
            if not (claims := queue.claim(2)):
                self._junk.on_drained()
                if queue.is_finished():
                    return
            for claim in claims:
                self.frontier.pacing.release(claim)
            queue.finish([await self._attempt(claim) for claim in claims])

    async def _crawl_in_any_order(self):
        queue, running, width = self.frontier.queue, set(), self._dice.choice([2, 4, 8, 16])
        while self.has_ended or running:
            while self.has_ended and len(running) < width and (claims := queue.claim(1)):
                self.frontier.pacing.release(claims[0])
                running.add(asyncio.create_task(self._attempt(claims[0])))
            if not running:
                self._junk.on_drained()
                if queue.is_finished():
                    return
                continue
            done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            queue.finish(sorted((task.result() for task in done), key=lambda one: one.claim.id))

    async def _dawdle(self):
        for _ in range(int(self._dice.expovariate(1 / 4)) if self._dice else 0):
            await asyncio.sleep(0)

    async def _attempt(self, claim):
        match self._junk.screen(claim):
            case Refuse(reason):
                return Acknowledgement(claim, State.DECLINED, reason)
            case Requeue(priority):
                return Acknowledgement(claim, State.QUEUED, priority=priority)
        entry, response = claim.entry, self._send(claim.entry.url)
        analysis = process_response(entry, response)
        page = await self.page_of(response, analysis) if analysis.has_content else None
        attempt = Attempt(entry, response=response, analysis=analysis, links=page)
        await self._junk.on_response(attempt)
        if entry.url == f"{ORIGIN}{self._killed_at}":
            self._killed_at, self._junk = None, self._new_feature()
            return Acknowledgement(claim, State.QUEUED, priority=LAST_PRIORITY)
        self.bodies[entry.url.removeprefix(ORIGIN)] = response.content.read()
        if page is not None:
            self._junk.on_links(attempt)
        links = page.links if page else [analysis.redirect] if analysis.redirect else []
        self._admission.add_links(entry, links, is_page=analysis.is_page)
        if self._run_length and len(self.bodies) % self._run_length == 0:
            self._junk = self._new_feature()
        return Acknowledgement(claim, State.DONE)
