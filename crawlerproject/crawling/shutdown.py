"""Ending a crawl early: at a limit, or on an error that no URL is to blame for."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from crawlerproject.crawling.engine import Engine
from crawlerproject.errors import CrawlError, storage_error

logger = logging.getLogger(__name__)

STORAGE_ERRORS = (OSError, sqlite3.Error)


class Shutdown:
    """Closes the engine, and remembers why."""

    def __init__(self, engine: Engine, folder: object) -> None:
        self.error: CrawlError | None = None
        self._engine = engine
        self._folder = folder
        self._has_stopped = False

    @property
    def is_stopping(self) -> bool:
        """Also for a stop that the engine began, as after Ctrl-C."""
        return self._has_stopped or self._engine.is_closing()

    def stop(self, reason: str) -> None:
        if not self.is_stopping:
            self._has_stopped = True
            self._engine.close(reason)

    def fail(self, error: BaseException) -> None:
        """End the crawl and commit nothing more. The next run does what is left."""
        if self.error is None:
            if isinstance(error, STORAGE_ERRORS):
                error = storage_error(error, self._folder)
            elif not isinstance(error, CrawlError):
                logger.error("Unexpected failure", exc_info=error)
                error = CrawlError(f"unexpected failure: {error!r}")
            self.error = error
            logger.error("The crawl stops: %s", error, extra={"is_in_summary": True})
        self.stop("error")

    @contextmanager
    def failing_on(self, *kinds: type[BaseException]) -> Iterator[None]:
        try:
            yield
        except kinds as error:
            self.fail(error)
