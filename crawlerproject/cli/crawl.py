"""`crawler crawl`."""

from crawlerproject.cli.crawl_flags import parse_crawl_arguments


def run_crawl(argv: list[str]) -> int:
    arguments, given_settings = parse_crawl_arguments(argv)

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
    return launch(process, process.create_crawler(SiteSpider), arguments)
