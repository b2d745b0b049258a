"""One crawl inside Scrapy: open its workspace, have it assembled, and run it along with the spider."""

import asyncio
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import is_asyncio_available

from crawlerproject import assembly
from crawlerproject.core.model.entry import State
from crawlerproject.core.storage.sink import Sink
from crawlerproject.core.utils.interrupts import interruptible
from crawlerproject.core.utils.progress import Progress, no_progress
from crawlerproject.crawling.closing import finish_run
from crawlerproject.crawling.commit import Committed
from crawlerproject.crawling.masking import LogMask
from crawlerproject.crawling.opening import open_workspace
from crawlerproject.crawling.run_plan import RunPlan
from crawlerproject.crawling.summary import Summary
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.errors import UsageError
from crawlerproject.scrapy_bridge import compat
from crawlerproject.scrapy_bridge import signals as runtime_signals
from crawlerproject.scrapy_bridge.context import RUNTIME_ATTRIBUTE, MiddlewareContext
from crawlerproject.scrapy_bridge.downloader_output import DownloaderOutputHook
from crawlerproject.scrapy_bridge.downloads import ActiveDownloads
from crawlerproject.scrapy_bridge.engine import ScrapyClient, ScrapyEngine
from crawlerproject.scrapy_bridge.feeds import check_feed_targets, feed_sinks
from crawlerproject.scrapy_bridge.modes.base import SpiderMode
from crawlerproject.scrapy_bridge.modes.foreign import ForeignMode
from crawlerproject.scrapy_bridge.modes.site import SiteMode
from crawlerproject.scrapy_bridge.processor import ResponseProcessor
from crawlerproject.scrapy_bridge.run_folder import open_in_own_folder
from crawlerproject.scrapy_bridge.scrapy_settings import foreign_options, settings_given, uses_frontier
from crawlerproject.scrapy_bridge.shared_frontier import open_shared_frontier

TICK = 0.1


def find_runtime(crawler: Crawler) -> "CrawlRuntime | None":
    runtime: CrawlRuntime | None = getattr(crawler, RUNTIME_ATTRIBUTE, None)
    return runtime


class CrawlRuntime:
    """Scrapy builds each component from the crawler alone, so this is where they find the crawl.

    `site_parse` is the generic spider's `parse`, or None for another project's spider.
    """

    def __init__(
        self,
        crawler: Crawler,
        workspace: Workspace,
        site_parse: Callable[..., Any] | None = None,
    ) -> None:
        self._crawler, self.workspace = crawler, workspace
        self.summary: Summary | None = None
        self.closing_progress: Progress = no_progress
        self.downloads = ActiveDownloads()
        build_client = partial(ScrapyClient, crawler, self.downloads) if site_parse else None
        with interruptible():
            crawl, chain = assembly.assemble(workspace, ScrapyEngine(crawler), build_client, self._on_commit)
        self.crawl, self.chain = crawl, chain
        self.processor = ResponseProcessor(crawl)
        self.mode: SpiderMode = (
            SiteMode(crawler, site_parse, crawl, chain, self.processor)
            if site_parse
            else ForeignMode(crawler, crawl, chain, self.processor)
        )
        self.output_hook = DownloaderOutputHook(crawl.tracker, self.processor, self.mode, crawl.shutdown)
        self.context = MiddlewareContext(
            workspace.config,
            workspace.frontier,
            workspace.admission,
            crawl.tracker,
            self.mode,
            workspace.holds,
        )
        self._log_mask = LogMask(crawl.tracker.masker)
        self._timer: asyncio.TimerHandle | None = None
        self._config_version = -1
        self._is_closing = False
        self._ended = asyncio.Event()
        setattr(crawler, RUNTIME_ATTRIBUTE, self)
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)
        crawler.signals.connect(self._wait_for_close, signals.engine_stopped)

    @classmethod
    def of(cls, crawler: Crawler) -> "CrawlRuntime":
        """The generic spider builds its own runtime. For any other, the first component to need one does."""
        runtime = find_runtime(crawler)
        if runtime is None:
            if compat.is_one_off(crawler):
                raise NotConfigured("this command saves nothing")
            if not is_asyncio_available():
                raise UsageError("crawlerproject needs asyncio: leave TWISTED_REACTOR at Scrapy's default")
            assert crawler.spider is not None
            given = foreign_options(crawler.settings) | compat.pacing_attributes(crawler.spider)
            runtime = cls(crawler, open_for_spider(crawler, given, crawler.spider.name, is_generic=False))
        return runtime

    def _open(self) -> None:
        sinks: list[Sink] = [*self.workspace.sinks, *self.chain.sinks()]
        if uses_frontier(self._crawler.settings):
            sinks += feed_sinks(self._crawler)
        self.crawl.committer.open(sinks)
        if self.mode.open():
            self.output_hook.install(self._crawler)
        for feature in self.chain.features:
            feature.open()
        self.workspace.stop_waiting_for_redis()
        self._tick()

    def _tick(self) -> None:
        crawl, shutdown, config = self.crawl, self.crawl.shutdown, self.workspace.config
        self._timer = asyncio.get_running_loop().call_later(TICK, self._tick)
        self._log_mask.install()
        if shutdown.is_stopping:
            crawl.gate.close()
            self.downloads.cancel_after_grace()
        with shutdown.failing_on(Exception):
            if shutdown.error is None:
                config.reload()
                crawl.heartbeat.beat_if_due(len(crawl.tracker.connections), self.chain.status)
        if self._config_version != config.version:
            self._config_version = config.version
            crawl.gate.wake()
        for feature in self.chain.features:
            with shutdown.failing_on(Exception):
                feature.tick()
        self._crawler.signals.send_catch_log(runtime_signals.ticked)
        crawl.engine.wake()

    def _on_commit(self, batch: list[Committed]) -> None:
        for committed in batch:
            self.crawl.tracker.release(committed.attempt.claim)
            if committed.attempt.state == State.EXCLUDED:
                self.workspace.admission.settle_wrong_guess(committed.attempt.entry.key)
        self._crawler.signals.send_catch_log(runtime_signals.committed, batch=batch)
        self.crawl.engine.wake()

    async def _close(self, reason: str) -> None:
        crawl, workspace, shutdown = self.crawl, self.workspace, self.crawl.shutdown
        self._is_closing = True
        await crawl.tracker.wait_until_finished()
        crawl.parser.close()
        for feature in self.chain.features:
            with shutdown.failing_on(Exception):
                await feature.close()
        await crawl.committer.drain()
        if self._timer is not None:
            self._timer.cancel()
        summary = Summary(workspace.folder, reason)
        with shutdown.failing_on(Exception):
            crawl.committer.close()
            if shutdown.error is None and not workspace.folder.worker:
                crawl.heartbeat.sample()
                finish_run(
                    workspace,
                    summary,
                    crawl.outputs,
                    assembly.feature_classes(),
                    self.closing_progress,
                    is_full=crawl.committer.is_full,
                    was_idle=not crawl.committer.has_committed,
                )
        for feature in self.chain.features:
            with shutdown.failing_on(Exception):
                await feature.finish(summary)
        if shutdown.error is not None:
            summary.lines.clear()  # they may name files that were not written
        with shutdown.failing_on(Exception):
            workspace.close()
        summary.seconds = time.time() - workspace.started
        summary.error = shutdown.error or summary.error
        self.summary = summary  # only now, since a run that is abandoned while it closes has none
        self._crawler.signals.send_catch_log(runtime_signals.ended, summary=summary)
        self._ended.set()

    async def _wait_for_close(self) -> None:
        """After a signal, Scrapy before 2.20 does not wait for a spider that is already closing."""
        if self._is_closing:
            await self._ended.wait()


def check_scrapy(settings: BaseSettings, out: str | None) -> None:
    compat.require_engine_hooks()
    check_feed_targets(settings, out)


def open_for_spider(
    crawler: Crawler, given: Mapping[str, Any], folder_name: str | None, *, is_generic: bool
) -> Workspace:
    """For a spider that is handed no workspace. One that has its own start requests gives `folder_name`."""
    check_scrapy(crawler.settings, given.get("out"))
    assembly.check_options(given, is_generic=is_generic)  # before `overwrite` acts
    spider = folder_name or getattr(crawler.spidercls, "name", None)
    owner = None if spider == "site" and is_generic else spider
    open_shared = partial(open_shared_frontier, settings_given(crawler.settings))

    def open_with(options: Mapping[str, Any]) -> Workspace:
        return open_workspace(RunPlan(options, folder_name), open_shared, spider=owner)

    with interruptible():
        return open_with(given) if is_generic else open_in_own_folder(crawler, given, open_with)
