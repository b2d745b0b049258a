"""Where a response is parsed: in the crawl's one pool, or here if that is quicker and safe."""

import asyncio
from functools import cached_property
from typing import Any

from crawlerproject.core.extract.links.extractor import extract_links
from crawlerproject.core.extract.pool.file_links import needs_parser_process, pooled_file_links
from crawlerproject.core.extract.pool.pages import (
    LARGE_BYTES,
    NEEDED_HEADERS,
    PageRequest,
    from_fields,
    is_risky_markup,
    page_replies,
    read_page,
)
from crawlerproject.core.extract.pool.pool import ParserFailure, ParserPool, ParserStartFailure
from crawlerproject.core.extract.sniffing import SNIFFED_BYTES, file_format
from crawlerproject.core.model.attempt import Analysis
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.links import ExtractedLinks
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.options import Options
from crawlerproject.core.utils.bounds import MAX_PARSE_BYTES, MAX_SITEMAP_BYTES
from crawlerproject.core.utils.cores import usable_cores

# Under this size, sending a page to another process costs more than parsing it here.
_SMALL_BYTES = 3000
# A claim waits no longer than this for parsers that are busy with texts.
_PATIENCE_SECONDS = 1.0


def is_parsed_as_page(response: Exchange, analysis: Analysis) -> bool:
    return analysis.is_page and analysis.has_content and response.content.size <= MAX_PARSE_BYTES


class DocumentReader:
    """Reads pages and files. Its coroutines raise Stopping if it is closed first."""

    def __init__(self, options: Options) -> None:
        self.extracts_text = False  # set it before the first page
        self._options = options
        self._has_spare_core = usable_cores() > 1

    @cached_property
    def pool(self) -> ParserPool:
        options = self._options
        if self.extracts_text:
            return ParserPool(options.parsers, options.text, options.parser_timeout)
        # Without texts, the event loop cannot feed more than these.
        return ParserPool(options.parsers or (1 if usable_cores() < 6 else 2), None, options.parser_timeout)

    def request_for(self, response: Exchange, *, with_text: bool = False) -> PageRequest:
        options, headers = self._options, response.headers
        needed = {name: headers[name] for name in NEEDED_HEADERS if name in headers}
        text = (options.text, options.text_format) if with_text and self.extracts_text else None
        return PageRequest(str(response.url), needed, options.check_links, text=text)

    async def read_page(self, body: bytes, request: PageRequest, *, is_urgent: bool = True) -> ExtractedLinks:
        """A `ParsedPage`, or only a remark. An urgent one does not wait for a parser to start or get free."""
        is_responsive = self.pool.is_responsive(_PATIENCE_SECONDS)
        if not (request.text or (is_responsive and self._is_worth_sending(body)) or is_risky_markup(body)):
            if self._is_worth_sending(body):
                self.pool.start()
            return read_page_here(body, request)
        replies = self.pool.submit(page_replies, body, tuple(request), 2 if request.text else 1)
        patience = (_PATIENCE_SECONDS if is_responsive else 0) if is_urgent else None
        try:
            fields = await _reply_in_time(replies[0], body, patience)
        except ParserStartFailure:
            fields = None
        except ParserFailure as failure:
            return ExtractedLinks(remark=Reason.NOT_PARSED.because(failure))
        page = from_fields(fields) if fields else read_page_here(body, request)
        if request.text and isinstance(page, ParsedPage):
            page.main_text = replies[1]
        return page

    async def read_file(self, response: Exchange, analysis: Analysis, page_url: str | None) -> ExtractedLinks:
        """The links of any other response with content. `page_url` is the page that named it."""
        format, links = _format_of(response, analysis), None
        if (format != "pdf" or self._options.documents) and needs_parser_process(format, response.content):
            links = await pooled_file_links(self.pool, response, format, page_url)
        return links or read_file_here(response, analysis, page_url)

    def _is_worth_sending(self, body: bytes) -> bool:
        # With more than this waiting, the parsers hold the crawl up, and the event loop has time to help.
        has_room = self.pool.waiting_bytes < self.pool.processes * 2 * LARGE_BYTES
        return self._has_spare_core and has_room and len(body) >= _SMALL_BYTES


async def _reply_in_time(reply: asyncio.Future[Any], body: bytes, seconds: float | None) -> Any:
    """None if it takes longer, unless only a parser process may read the page."""

    def give_up() -> None:
        if not (reply.done() or is_risky_markup(body)):
            reply.set_result(None)

    if seconds is None:
        return await reply
    timer = reply.get_loop().call_later(seconds, give_up)
    try:
        return await reply
    finally:
        timer.cancel()


def read_page_here(body: bytes, request: PageRequest) -> ExtractedLinks:
    page: ExtractedLinks = next(read_page(body, request._replace(text=None)))
    return page


def read_file_here(response: Exchange, analysis: Analysis, page_url: str | None) -> ExtractedLinks:
    format = _format_of(response, analysis)
    if format in ("other", "pdf"):
        return extract_links(response.url, b"", "other", response.headers)
    # One byte past the limit is enough for the extractor to report it.
    body = response.content.read((MAX_SITEMAP_BYTES if format == "sitemap" else MAX_PARSE_BYTES) + 1)
    return extract_links(response.url, body, format, response.headers, page_url)


def _format_of(response: Exchange, analysis: Analysis) -> str:
    if analysis.format != "other":
        return analysis.format
    return file_format(response.url, analysis.media_type or "", response.content.read(SNIFFED_BYTES))
