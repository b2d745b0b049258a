"""The one generic spider, and how it dresses its requests."""

from crawlerproject.spiders.site import SiteSpider

__all__ = ["SiteSpider"]
