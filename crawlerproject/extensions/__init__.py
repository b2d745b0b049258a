"""Scrapy extensions: progress and limits."""
