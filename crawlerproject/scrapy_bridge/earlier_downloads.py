"""Let a crawl use the responses that its command got before Scrapy was loaded."""

from contextlib import nullcontext
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.meta_keys import DOWNLOAD_CONTEXT
from crawlerproject.core.wire.head import Head, parse_head
from crawlerproject.download.context import DownloadContext
from crawlerproject.download.reconstruct import response_from
from crawlerproject.scrapy_bridge.process import DOWNLOADED_ATTRIBUTE


class EarlierDownloads:
    """The last downloader middleware. A response stands in only once, so a retry goes to the site."""

    def __init__(self, downloaded: dict[str, Exchange]) -> None:
        self._downloaded = downloaded

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(getattr(crawler, DOWNLOADED_ATTRIBUTE))

    async def process_request(self, request: Request) -> Response | None:
        if (exchange := self._downloaded.pop(request.url, None)) is None:
            return None
        context: DownloadContext = request.meta[DOWNLOAD_CONTEXT]
        # It takes its turn as a download does, so that the host's delay counts from here.
        async with context.turn(context) if context.turn else nullcontext():
            for callback in filter(None, (context.on_sent, context.on_turn_used)):
                callback()
        if context.cookies is not None:
            context.cookies.accept(
                request.url, (parse_head(exchange.head) or Head()).fields.get(b"Set-Cookie", ())
            )
        if context.on_exchange is not None:
            context.on_exchange(exchange)
        return response_from(request, exchange)
