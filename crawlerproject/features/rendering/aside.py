"""Pages that have given up their connection, so that the host's other URLs need not wait for the browser."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.crawling.parts import Crawl


class Aside:
    """The requests of such a page still wait for their turn at the host."""

    def __init__(self, crawl: Crawl) -> None:
        self._workspace, self._tracker = crawl.workspace, crawl.tracker
        self._pages: set[Attempt] = set()

    @property
    def has_room(self) -> bool:
        """In a shared crawl a page's requests need its connection, and with only one the pages keep order."""
        options = self._workspace.config.options
        is_free = len(self._pages) < options.concurrency // 2  # the rest is for other hosts
        return is_free and options.per_host > 1 and not self._workspace.is_shared

    @contextmanager
    def place_for(
        self, attempt: Attempt, follow: Callable[[], None] = lambda: None
    ) -> Iterator[Callable[[], None]]:
        """Gives a function by which the page steps aside, if there is room. That first calls `follow`."""
        has_stepped = False

        def step_aside() -> None:
            nonlocal has_stepped
            if attempt not in self._pages and self.has_room:
                has_stepped = True
                self._pages.add(attempt)
                follow()
                self._tracker.release(attempt.claim)

        try:
            yield step_aside
        finally:
            if has_stepped:
                self._pages.remove(attempt)
