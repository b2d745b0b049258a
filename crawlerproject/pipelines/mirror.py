from scrapy.crawler import Crawler

from crawlerproject.outputs.files import FileSink
from crawlerproject.pipelines.base import OutputPipeline
from crawlerproject.visit import Visit


class MirrorPipeline(OutputPipeline):
    """Saves bodies under files/HOST/PATH."""

    output = "files"

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        committer = self._run.committer
        committer.sinks.append(FileSink(committer.stage, committer.db, flat=self._run.options.flat))

    async def _prepare(self, visit: Visit) -> None:
        visit.save_file = visit.wanted
