"""`scrapy crawl`, with one-line errors and an exit status that tells when the crawl failed."""

import argparse
import logging
import sys

from scrapy.commands import crawl

from crawlerproject.crawling.summary import INTERRUPTED
from crawlerproject.errors import CrawlError
from crawlerproject.scrapy_bridge import compat
from crawlerproject.scrapy_bridge.process import run_to_end
from crawlerproject.scrapy_bridge.runtime import find_runtime


class Command(crawl.Command):
    """Scrapy's `crawl` command, run as `crawler crawl` runs one process."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        if args == ["site"] and self.settings is not None:
            # Its log starts once its folder is known, and the terminal is for the progress display.
            self.settings.set("LOG_ENABLED", False, "command")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1 or self.crawler_process is None:
            super().run(args, opts)
            return
        process, crawler = self.crawler_process, compat.create_crawler(self, args[0])
        try:
            summary = run_to_end(process, crawler, opts.spargs)
            if summary is None:
                self.exitcode = INTERRUPTED if find_runtime(crawler) else int(process.bootstrap_failed)
            elif summary.error is None:
                self.exitcode = summary.exit_status
            else:
                raise summary.error
            self.exitcode = self.exitcode or int(crawler.stats.get_value("finish_reason_error", False))
        except CrawlError as error:
            print(f"error: {error}", file=sys.stderr)
            if find_runtime(crawler) is None and crawler.settings["LOG_FILE"]:
                # Under scrapyd the job's log is all that its user sees.
                logging.getLogger(__name__).error("The crawl cannot start: %s", error)
            self.exitcode = error.exit_status
