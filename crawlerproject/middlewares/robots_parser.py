"""The project's ROBOTSTXT_PARSER."""

from urllib.parse import urljoin

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import TextResponse
from scrapy.robotstxt import ProtegoRobotParser, RobotParser
from scrapy.utils.misc import build_from_crawler, load_object

from crawlerproject.core.urls.robots import RobotsRules
from crawlerproject.download.compat import has_listeners
from crawlerproject.scrapy_bridge.scrapy_settings import is_ours


class ProjectParser:
    """Decides in place of our rules if the project has chosen it, and goes out with `robots_parsed`."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._class = load_object(crawler.settings["ROBOTSTXT_PARSER"])
        self._is_chosen = self._class is not ProtegoRobotParser
        if self._is_chosen:
            self._parse(b"")  # so that a missing library is reported at the start

    def rules(self, body: bytes, agent: str) -> RobotsRules:
        if self._is_chosen:
            return _ParserRules(body, agent, self._parse(body))
        return RobotsRules(body, agent)

    async def announce(self, body: bytes, request: Request) -> None:
        signal = getattr(signals, "robots_parsed", None)  # new in Scrapy 2.18
        if signal is not None and self._may_have_listeners(signal):
            # The file may be from an earlier run or another worker, so its response is made anew.
            response = TextResponse(urljoin(request.url, "/robots.txt"), body=body)
            await self._crawler.signals.send_catch_log_async(
                signal=signal, robotparser=self._parse(body), request=request, response=response
            )

    def _may_have_listeners(self, signal: object) -> bool:
        """Spares the generic spider a second parse of each file."""
        return not is_ours(type(self._crawler.spider)) or has_listeners(self._crawler, signal)

    def _parse(self, body: bytes) -> RobotParser:
        parser: RobotParser = build_from_crawler(self._class, self._crawler, body)
        return parser


class _ParserRules(RobotsRules):
    def __init__(self, body: bytes, agent: str, parser: RobotParser) -> None:
        super().__init__(body, agent)
        self._parser, self._agent = parser, agent
        if hasattr(parser, "crawl_delay"):  # new in Scrapy 2.18
            self.crawl_delay = parser.crawl_delay(agent)

    def allows(self, url: str) -> bool:
        return self._parser.allowed(url, self._agent)
