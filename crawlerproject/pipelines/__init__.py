"""Item pipelines, one for each output. Each works alone, in any Scrapy project and with any items."""

from crawlerproject.pipelines.content import ContentPipeline
from crawlerproject.pipelines.mirror import MirrorPipeline
from crawlerproject.pipelines.site_map import SiteMapPipeline
from crawlerproject.pipelines.warc import WarcPipeline

__all__ = ["ContentPipeline", "MirrorPipeline", "SiteMapPipeline", "WarcPipeline"]
