"""A crawl whose pages go straight into a program."""

import asyncio
import time
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import closing
from typing import Any, Self, Unpack
from weakref import WeakSet

from crawlerproject.api.option_types import CrawlOptions
from crawlerproject.api.page import Page
from crawlerproject.api.process import CrawlProcess
from crawlerproject.core.exports.text_feed import POLL_SECONDS
from crawlerproject.core.options import gather_options
from crawlerproject.errors import UsageError

# The options through which a crawl gets its URLs.
_SOURCES = ("url", "seeds", "root", "wait", "out", "redis")


class Crawl:
    """Loop over it with `for` or `async for`. The crawl starts with the loop, and stops when that is left."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._stepped: Iterator[Page] | None = None
        # Held weakly, so that leaving a loop closes its generator even if this object lives on.
        self._loops: WeakSet[Generator[Page, None, None]] = WeakSet()

    def __iter__(self) -> Iterator[Page]:
        if self._stepped is not None:
            return self._stepped
        self._loops.add(loop := _pages(self._options))
        return loop

    def __next__(self) -> Page:
        self._stepped = iter(self)
        return next(self._stepped)

    async def __aiter__(self) -> AsyncIterator[Page]:
        process = CrawlProcess(self._options)
        try:
            for page in process.pages():
                await asyncio.sleep(0 if page else POLL_SECONDS)
                if page:
                    yield page
        finally:
            await asyncio.to_thread(process.close)

    def close(self) -> None:
        """Stop a crawl that something still holds: `next`, a stored iterator, or a notebook's traceback."""
        for loop in list(self._loops):
            loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def crawl(url: str | list[str] | None = None, *more_urls: str, **options: Unpack[CrawlOptions]) -> Crawl:
    """Crawl a site, and give each page as soon as its text is saved.

    It takes every option of `crawler crawl` by its name. Without `out` it leaves no folder. A bad option
    raises UsageError here, and a run that fails raises CrawlError in the loop.
    """
    urls = [*([url] if isinstance(url, str) else url or ()), *more_urls]
    typed: dict[str, Any] = {**options, **({"url": urls} if urls else {})}
    given = gather_options(typed, {})
    if "content" not in given.get("outputs", ["content"]):
        raise UsageError("outputs: the pages come from `content`, so it must be among them")
    if not any(map(given.get, _SOURCES)):
        raise UsageError("nothing to crawl: give a start URL, or the `out` folder of a crawl to resume")
    if not given.get("out"):
        typed = {"outputs": "content"} | typed | {"out": None}
    return Crawl(typed | {"out": given.get("out")})


def _pages(options: dict[str, Any]) -> Generator[Page, None, None]:
    with closing(CrawlProcess(options)) as process:
        for page in process.pages():
            if page:
                yield page
            else:
                time.sleep(POLL_SECONDS)
