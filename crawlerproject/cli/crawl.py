"""`crawler crawl`."""

import gc

from crawlerproject.cli.crawl_flags import parse_crawl_arguments


def run_crawl(argv: list[str]) -> int:
    arguments, given_settings = parse_crawl_arguments(argv)

    # Imports make many objects and no garbage, so the collector is spared them, now and later.
    gc.disable()
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.settings import Settings

    from crawlerproject.launch import launch
    from crawlerproject.spiders import SiteSpider

    settings = Settings()
    settings.setmodule("crawlerproject.settings", "project")
    # The log starts once the folder is known.
    settings.setdict({"LOG_ENABLED": False, "SPIDER_MODULES": []}, "project")
    settings.setdict(given_settings, "cmdline")
    process = AsyncCrawlerProcess(settings)
    gc.freeze()
    gc.enable()
    status = launch(process, process.create_crawler(SiteSpider), arguments)
    gc.freeze()  # everything is closed, and the process ends sooner without a last collection
    return status
