"""The engine patches rely on who calls what inside Scrapy. These fail when a new Scrapy changes that."""

import inspect

import pytest
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.core.engine import ExecutionEngine
from scrapy.core.scraper import Scraper

from crawlerproject.errors import UsageError
from crawlerproject.scrapy_bridge import compat

# For each patch, a method of Scrapy's and the call in it that the patch intercepts or repeats.
CALLS = [
    ("on_request_finished", ExecutionEngine._remove_request, "._slot.remove_request(request)"),
    ("on_request_finished", ExecutionEngine._start_scheduled_request, "self._remove_request"),
    ("around_downloader_output", ExecutionEngine._start_scheduled_request, "self._handle_downloader_output,"),
    ("around_downloader_output", ExecutionEngine._handle_downloader_output, "self.crawl(result)"),
    ("add_in_progress", ExecutionEngine, "self._slot.add_request(request)"),
    ("add_in_progress", ExecutionEngine.spider_is_idle, "self.downloader.active"),
    ("download_handlers", DownloadHandlers._get_handler, "return self._handlers["),
    ("report_callback_error", Scraper._scrape, "handle_spider_error("),
    ("on_item_start", Scraper._process_spidermw_output_async, "self.start_itemproc_async(output, response="),
]


@pytest.mark.parametrize(("patch", "method", "call"), CALLS, ids=[row[0] for row in CALLS])
def test_scrapy_still_makes_the_call_that_a_patch_relies_on(patch, method, call):
    assert call in inspect.getsource(method), f"check compat.{patch} against {method.__qualname__}"


def test_a_scrapy_without_an_essential_name_is_refused(monkeypatch):
    monkeypatch.delattr(ExecutionEngine, "_handle_downloader_output")
    with pytest.raises(UsageError, match=r"has no ExecutionEngine\._handle_downloader_output"):
        compat.require_engine_hooks()
