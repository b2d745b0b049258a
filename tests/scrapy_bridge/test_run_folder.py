"""Which folder a run of a project's spider gets."""

import sys

import pytest

from tests.support.site import page

SPIDER = """
    import time

    class Shop(scrapy.Spider):
        name = "shop"

        def __init__(self, url, category="a", **more):
            self.start_urls, self._category, self.began = [url], category, time.time()

        def parse(self, response):
            yield {"category": self._category}
"""
SCRIPT = """
import sys
import scrapy.crawler
from scrapy.utils.project import get_project_settings

settings = get_project_settings()
settings["FEED_MODE"] = "append"  # two of the runs share a feed
settings["FEEDS"] = {"items-%(_category)s.jsonl": {"format": "jsonlines"}}
process = getattr(scrapy.crawler, sys.argv[1])(settings)
for category in "aab":
    process.crawl("shop", sys.argv[2], category=category)
process.start()
"""


@pytest.fixture
def site(project, serve):
    project.add("settings.py", 'ADDONS = {"crawlerproject.Addon": 100}')
    project.spider(SPIDER)
    return serve({"/": page()})


def folders(project):
    return sorted(path.name for path in (project.path / "download").iterdir())


@pytest.mark.parametrize("process", ["CrawlerProcess", "AsyncCrawlerProcess"])
def test_each_run_in_a_process_has_its_own_and_finds_it_again(project, site, process):
    for _ in range(2):
        _, log = project.run(sys.executable, "-c", SCRIPT, process, site.url())
        assert site.paths == ["/"] * 3
        assert len(folders(project)) == 3
    assert {"shop", "shop-run2"} < set(folders(project))
    assert [len(project.items(f"items-{category}.jsonl")) for category in "ab"] == [2, 1]
    assert log.count("Nothing was fetched") == 3


def test_other_arguments_get_another_unless_the_command_names_one(project, site):
    project.crawl(url=site.url(), category="a", _job=1)
    log = project.crawl("-o", "items.jsonl", url=site.url(), category="b")
    assert project.items() == [{"category": "b"}]
    assert f"and so uses download/{folders(project)[1]}" in log
    assert "Nothing was fetched" in project.crawl(category="a", url=site.url(), _job=2)
    log = project.crawl("-sCRAWL_OUT=download/shop", url=site.url(), category="c")
    assert "The crawl in download/shop began with other arguments" in log
    assert len(folders(project)) == 2
