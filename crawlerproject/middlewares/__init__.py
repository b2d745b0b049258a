"""Downloader middlewares. Each works alone, in any Scrapy project."""

from crawlerproject.middlewares.priority import PriorityRuleMiddleware
from crawlerproject.middlewares.retry import DelayedRetryMiddleware
from crawlerproject.middlewares.robots import RobotsMiddleware

__all__ = ["DelayedRetryMiddleware", "PriorityRuleMiddleware", "RobotsMiddleware"]
