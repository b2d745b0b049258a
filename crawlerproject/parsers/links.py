"""Read links on another core, so that the event loop can go on downloading."""

from crawlerproject.extract.links import Link, Reading
from crawlerproject.extract.reading import read
from crawlerproject.parsers.pool import ParserFailure, ParserPool, usable_cores
from crawlerproject.parsers.worker import LINKS_MODE
from crawlerproject.reasons import Reason

# Under this size the journey to another process costs more than the reading.
SMALL_BYTES = 3000
# From this size on, markup could hold the parser for long, so it is read only where it can be killed.
LARGE_BYTES = 256 << 10
_NEEDED_HEADERS = ("content-type", "refresh", "x-robots-tag")


class LinkReader:
    def __init__(self, timeout: float) -> None:
        self._has_spare_core = usable_cores() > 1
        self._pool = ParserPool(1 if usable_cores() < 6 else 2, LINKS_MODE, timeout)
        self._bytes_read_here = 0

    async def read_html(self, url: str, body: bytes, headers: dict[str, str]) -> Reading:
        is_worth_sending = self._has_spare_core and self._pool.is_warm and len(body) >= SMALL_BYTES
        if len(body) < LARGE_BYTES and not is_worth_sending:
            self._bytes_read_here += len(body) * (len(body) >= SMALL_BYTES)
            # A crawl of a few pages is over before a process has started.
            if self._has_spare_core and self._bytes_read_here > LARGE_BYTES:
                self._pool.warm_up()
            return read(url, body, "html", headers)
        try:
            needed = {name: headers[name] for name in _NEEDED_HEADERS if name in headers}
            links, *rest = await self._pool.parse(body, url, needed)
        except ParserFailure as failure:
            return Reading(remark=Reason.NOT_PARSED.because(failure))
        new_link = tuple.__new__
        return Reading([new_link(Link, link) for link in links], *rest)

    def close(self) -> None:
        self._pool.close()
