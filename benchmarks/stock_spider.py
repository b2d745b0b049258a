"""The peer of the benchmarks: stock Scrapy, as its tutorial would have it crawl a site."""

from urllib.parse import urlsplit

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class StockSpider(CrawlSpider):
    name = "stock"
    rules = (Rule(LinkExtractor(), follow=True),)

    def __init__(self, urls: str) -> None:
        super().__init__()
        self.start_urls = urls.split()
        self.allowed_domains = [urlsplit(url).hostname for url in self.start_urls]
