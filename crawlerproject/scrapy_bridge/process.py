"""Run Scrapy in this process. Importing this does not import Scrapy."""

import gc
import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.options import OPTIONS, parse_options
from crawlerproject.core.options.scalars import switch
from crawlerproject.core.utils.wording import shown
from crawlerproject.crawling.locking import require_writable_log
from crawlerproject.crawling.summary import Summary
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.errors import UsageError

if TYPE_CHECKING:
    from scrapy.crawler import Crawler, CrawlerProcessBase

# By this argument a caller hands the generic spider a crawl that it has opened itself.
WORKSPACE_ARGUMENT = "crawlerproject_workspace"
DOWNLOADED_ATTRIBUTE = "crawlerproject_downloaded"
_COMPONENT_LISTS = ("ADDONS", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES", "EXTENSIONS")
_SPIDER = "crawlerproject.spiders.SiteSpider"
_EARLIER_DOWNLOADS = "crawlerproject.scrapy_bridge.earlier_downloads.EarlierDownloads"
_PROGRESS = "crawlerproject.extensions.progress.Progress"


class SiteProcess:
    """Scrapy, set up for the generic spider. Bad settings are refused here, before `out` is touched."""

    def __init__(self, given_settings: Mapping[str, str], out: str | None) -> None:
        # Imports make many objects and no garbage, so the collector is spared them, now and later.
        gc.disable()
        from scrapy.crawler import AsyncCrawlerProcess
        from scrapy.settings import Settings
        from scrapy.utils.misc import load_object

        from crawlerproject.scrapy_bridge.runtime import check_scrapy

        spider = load_object(_SPIDER)
        settings = Settings()
        settings.setmodule("crawlerproject.settings", "project")
        # The log starts once the folder is known.
        settings.setdict({"LOG_ENABLED": False, "SPIDER_MODULES": []}, "project")
        for name, text in given_settings.items():
            settings.set(name, _checked_setting(name, text, settings[name]), "cmdline")
        check_scrapy(settings, out)
        self._process = AsyncCrawlerProcess(settings)
        gc.freeze()
        gc.enable()
        self.crawler = self._process.create_crawler(spider)

    def override(self, **values: object) -> None:
        """Set these settings, whatever was given."""
        from scrapy.settings import SETTINGS_PRIORITIES

        self.crawler.settings.setdict(values, SETTINGS_PRIORITIES["cmdline"] + 1)

    def reuse(self, downloaded: Mapping[str, Exchange]) -> None:
        """Take these responses in place of the first download of their URLs."""
        setattr(self.crawler, DOWNLOADED_ATTRIBUTE, dict(downloaded))
        middlewares = self.crawler.settings.getdict("DOWNLOADER_MIDDLEWARES")
        self.override(DOWNLOADER_MIDDLEWARES=middlewares | {_EARLIER_DOWNLOADS: 999})

    def run(
        self, workspace: Workspace, build_progress: Callable[[], object], *, handles_signals: bool = True
    ) -> Summary:
        """`build_progress` makes the extension that takes the place of the usual progress display."""
        self.override(
            EXTENSIONS=self.crawler.settings.getdict("EXTENSIONS") | {_PROGRESS: None, build_progress: 0}
        )
        arguments = {WORKSPACE_ARGUMENT: workspace}
        summary = run_to_end(self._process, self.crawler, arguments, handles_signals=handles_signals)
        if summary is None:
            raise KeyboardInterrupt
        return summary


def run_to_end(
    process: "CrawlerProcessBase",
    crawler: "Crawler",
    arguments: Mapping[str, Any],
    *,
    handles_signals: bool = True,
) -> Summary | None:
    """Raises what kept the crawl from starting. None if it was abandoned, or used none of our components."""
    import asyncio

    from twisted.internet.defer import Deferred

    from crawlerproject.scrapy_bridge import compat
    from crawlerproject.scrapy_bridge.runtime import find_runtime

    # A page makes thousands of short-lived objects; at the default of 700 most would be scanned in vain.
    gc.set_threshold(20_000, 10, 10)
    errors: list[BaseException | None] = []
    crawling = process.crawl(crawler, **arguments)
    if isinstance(crawling, Deferred):
        crawling.addErrback(lambda failure: errors.append(failure.value))
    compat.stop_at_second_signal(process)
    process.start(install_signal_handlers=handles_signals)
    if isinstance(crawling, asyncio.Future) and crawling.done() and not crawling.cancelled():
        errors.append(crawling.exception())
    if error := next(filter(None, errors), None):
        raise error
    runtime = find_runtime(crawler)
    return runtime.summary if runtime else None


def _checked_setting(name: str, text: str, default: object) -> object:
    """Scrapy reads a setting only when it needs it, and answers a bad one with a traceback."""
    if name == "LOG_LEVEL":
        return parse_options({"log_level": text})["log_level"]
    if name == "LOG_FILE" and text:
        require_writable_log(text)
    if any(option.setting == name for option in OPTIONS.values()):
        return text
    try:
        if isinstance(default, bool):
            return switch(text)
        if isinstance(default, int | float):
            float(text)
        elif isinstance(default, Mapping):
            dict(json.loads(text))
    except (ValueError, TypeError):
        wanted = "a JSON object" if isinstance(default, Mapping) else f"a value like {default}"
        raise UsageError(f"{name}: {shown(text)} is not {wanted}") from None
    if name in _COMPONENT_LISTS:
        _require_classes(name, dict(json.loads(text)))
    return text


def _require_classes(name: str, places: Mapping[str, object]) -> None:
    from scrapy.utils.misc import load_object

    for path, place in places.items():
        try:
            if place is not None:
                load_object(path)
        except (ImportError, NameError, ValueError) as error:
            raise UsageError(f"{name}: cannot load {shown(path)}: {error}") from None
