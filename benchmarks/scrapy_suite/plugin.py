"""A pytest plugin for Scrapy's test suite: it puts our parts in place of Scrapy's, and keeps to loopback."""

import ast
import inspect
import re
import socket
from contextlib import asynccontextmanager

import pytest

HANDLER = "crawlerproject.download.handler.CurlDownloadHandler"
_LOOPBACK = re.compile(r"(localhost|127\.[\d.]+|::1)$")
_HOST = re.compile(r"://([\w.-]+)")
_real_getaddrinfo = socket.getaddrinfo


def _getaddrinfo(host, *args, **kwargs):
    if host and not _LOOPBACK.match(host.decode() if isinstance(host, bytes) else host):
        raise socket.gaierror(socket.EAI_NONAME, "only loopback names are resolved")
    return _real_getaddrinfo(host, *args, **kwargs)


# At import, since importing Scrapy's tests already looks up a name.
socket.getaddrinfo = _getaddrinfo


def pytest_addoption(parser):
    parser.addoption("--part")


def _names_outside_host(item):
    if item.get_closest_marker("requires_internet") or item.get_closest_marker("requires_mitmproxy"):
        return True
    if "resolve_to_loopback" in item.fixturenames:  # libcurl would ask the real resolver
        return True
    source = inspect.getsource(inspect.unwrap(item.function))
    tree = ast.parse("class Method:\n" + source if source.startswith(" ") else source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    texts = [
        node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings
    ]
    return any(not _LOOPBACK.match(host) for host in _HOST.findall(" ".join(map(str, texts))))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    # The other suites only build requests, and download nothing.
    if config.getoption("--part") in ("handler", "crawl"):
        items[:] = [item for item in items if not _names_outside_host(item)]


@pytest.fixture(autouse=True)
def our_part(request, monkeypatch, tmp_path):
    install = globals()[f"_install_{request.config.getoption('--part')}"]
    install(request, monkeypatch, tmp_path)


def _install_handler(request, monkeypatch, tmp_path):
    """The tests are those of Scrapy's aiohttp handler, without the allowances that it is given."""
    from scrapy.utils.misc import load_object

    mixin = request.module.AiohttpDownloadHandlerMixin
    monkeypatch.setattr(mixin, "download_handler_cls", load_object(HANDLER))
    monkeypatch.setattr(mixin, "settings_dict", {"DOWNLOAD_HANDLERS": {"http": HANDLER, "https": HANDLER}})
    monkeypatch.setattr(request.cls, "handler_supports_bindaddress_meta", True, raising=False)
    monkeypatch.setattr(request.cls, "handler_bad_header_handling", "skip-bad", raising=False)


def _install_retry(request, monkeypatch, tmp_path):
    from crawlerproject.middlewares import DelayedRetryMiddleware

    monkeypatch.setattr(request.module, "RetryMiddleware", DelayedRetryMiddleware)


def _install_robots(request, monkeypatch, tmp_path):
    from crawlerproject.middlewares import RobotsMiddleware, robots
    from crawlerproject.scrapy_bridge import context

    monkeypatch.setattr(request.module, "RobotsTxtMiddleware", RobotsMiddleware)
    # The tests' crawler is a mock that has every attribute, and so would seem to run a crawl of ours.
    for module in (context, robots):
        monkeypatch.setattr(module, "find_context", lambda crawler: None)


def _install_scheduler(request, monkeypatch, tmp_path):
    """Our scheduler needs a real engine, where the tests have a mock."""
    from scrapy import Spider
    from scrapy.core.engine import ExecutionEngine
    from scrapy.utils.test import get_crawler

    from crawlerproject.scrapy_bridge import run_folder

    @asynccontextmanager
    async def create_scheduler(priority_queue_cls, jobdir):
        run_folder._used_by_this_process.clear()  # each scheduler stands for a run of its own process
        settings = {"SCHEDULER": "crawlerproject.scheduler.FrontierScheduler", "CRAWL_OUT": str(tmp_path)}
        crawler = get_crawler(Spider, settings)
        crawler.spider = Spider.from_crawler(crawler, name="spider")
        crawler.engine = ExecutionEngine(crawler)
        await crawler.engine.open_spider_async(close_if_idle=False)
        try:
            yield crawler.engine.scheduler
        finally:
            await crawler.engine.close_spider_async()

    monkeypatch.setattr(request.module, "create_scheduler", create_scheduler)


def _install_crawl(request, monkeypatch, tmp_path):
    from scrapy.crawler import Crawler

    apply_settings = Crawler._apply_settings

    def with_addon(crawler):
        if not crawler.settings.frozen:
            crawler.settings["ADDONS"]["crawlerproject.Addon"] = 100
            crawler.settings.setdict({"CRAWL_OUT": str(tmp_path / "out"), "CRAWL_RETRY_WAIT": "10ms"})
        apply_settings(crawler)

    monkeypatch.setattr(Crawler, "_apply_settings", with_addon)
