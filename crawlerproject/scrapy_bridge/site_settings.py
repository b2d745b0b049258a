"""Set Scrapy up for the generic spider: our options in its settings, and only the parts that we need."""

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from crawlerproject.core.options import OPTIONS, Options
from crawlerproject.core.storage.folder import Folder
from crawlerproject.core.storage.site_folder import FOLDERS_SETTING
from crawlerproject.crawling.locking import require_writable_log
from crawlerproject.scrapy_bridge import compat
from crawlerproject.scrapy_bridge.feeds import append_to_local_feeds
from crawlerproject.scrapy_bridge.requests.headers import default_headers
from crawlerproject.scrapy_bridge.scrapy_settings import install

_ABOVE_ALL = SETTINGS_PRIORITIES["cmdline"] + 1
_HANDLER = "crawlerproject.download.handler.CurlDownloadHandler"
_FEATURES = "crawlerproject.scrapy_bridge.feature_middleware.FeatureMiddleware"
_SITE_FOLDERS = "crawlerproject.scrapy_bridge.site_folders.SiteFolderMiddleware"
_STOCK_REFERER = "scrapy.spidermiddlewares.referer.RefererMiddleware"
# Each built-in costs time at start and for every request. Those that we do not replace stay on
# when one of these settings asks for them.
_OPTIONAL = {
    "HttpCacheMiddleware": ["HTTPCACHE_ENABLED"],
    "HttpAuthMiddleware": ["HTTPAUTH_USER"],
    "FeedExporter": ["FEEDS", "FEED_URI"],
    "MemoryUsage": ["MEMUSAGE_LIMIT_MB", "MEMUSAGE_WARNING_MB"],
    "MemoryDebugger": ["MEMDEBUG_ENABLED"],
    "AutoThrottle": ["AUTOTHROTTLE_ENABLED"],
    "TelnetConsole": ["TELNETCONSOLE_ENABLED"],
    "RemoteControl": ["REMOTE_CONTROL_ENABLED"],
}
_ALWAYS = {"CoreStats", "LogCount", "CloseSpider"}
# A subclass may send requests with callbacks of its own, which expect Scrapy's usual treatment.
_FOR_SUBCLASSES = {
    "RedirectMiddleware",
    "HttpErrorMiddleware",
    "StartSpiderMiddleware",
    "DownloaderStats",
}


def configure(settings: BaseSettings, options: Options, folder: Folder, *, is_subclass: bool) -> None:
    for option in OPTIONS.values():
        if option.has_scrapy_setting:
            settings.set(option.setting, getattr(options, option.name), _ABOVE_ALL)
    log_file = options.log_file or str(folder.log)
    require_writable_log(log_file, folder)
    overrides = {
        "LOG_FILE": log_file,
        "USER_AGENT": default_headers(options.user_agent, settings)["User-Agent"],
        "CLOSESPIDER_TIMEOUT": 0,  # ours can be changed while the crawl runs
    }
    settings.setdict(overrides, _ABOVE_ALL)
    defaults = {
        "CONCURRENT_ITEMS": 4 if is_subclass else 1,
        "RETRY_GIVE_UP_LOG_LEVEL": "INFO",  # the summary and urls.csv report failed URLs
        "DOWNLOAD_MAXSIZE": 0,
        "DOWNLOAD_WARNSIZE": 0,
        compat.active_size_setting(settings): 64 << 20,
        "WARN_ON_GENERATOR_RETURN_VALUE": is_subclass,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "REFERRER_POLICY": "strict-origin-when-cross-origin",
    }
    settings.setdict(defaults, "addon")
    append_to_local_feeds(settings)
    if options.log_level != "DEBUG":
        settings.set("LOG_FORMATTER", "crawlerproject.logformatter.QuietLogFormatter", "addon")
    settings["DOWNLOADER_MIDDLEWARES"].setdefault(_FEATURES, 1)
    if settings[FOLDERS_SETTING]:
        settings["DOWNLOADER_MIDDLEWARES"].setdefault(_SITE_FOLDERS, 50)
    # No other scheme has a handler, so no link or redirect can reach a local file.
    settings["DOWNLOAD_HANDLERS_BASE"].clear()
    for scheme in ("http", "https", "ftp", "ftps"):
        settings["DOWNLOAD_HANDLERS"].setdefault(scheme, _HANDLER)
    _keep_only_needed(settings, _ALWAYS | (_FOR_SUBCLASSES if is_subclass else set()))
    if is_subclass and _STOCK_REFERER not in settings["SPIDER_MIDDLEWARES"]:
        settings["SPIDER_MIDDLEWARES_BASE"]["crawlerproject.scrapy_bridge.referer.PageRefererMiddleware"] = (
            700
        )
    install(settings, "ADDONS", "crawlerproject.Addon", 100)
    for extension in ("progress.Progress", "verbose.Verbose"):
        settings["EXTENSIONS"].setdefault(f"crawlerproject.extensions.{extension}", 0)


def _keep_only_needed(settings: BaseSettings, needed: set[str]) -> None:
    for name, switches in _OPTIONAL.items():
        if any(
            str(settings[switch]).lower() not in ("0", "false", "none", "") and settings[switch]
            for switch in switches
        ):
            needed.add(name)
    for base in ("DOWNLOADER_MIDDLEWARES_BASE", "SPIDER_MIDDLEWARES_BASE", "EXTENSIONS_BASE"):
        for path in list(settings[base]):
            if path.rpartition(".")[2] not in needed:
                del settings[base][path]
