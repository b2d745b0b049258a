"""The browser's tabs, and the replacement of those that are worn or broken."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from crawlerproject.core.utils.cores import usable_cores
from crawlerproject.features.rendering.browser.devtools import CommandError, Connection
from crawlerproject.features.rendering.browser.messages import Breakdown, BrowserGone, StartError
from crawlerproject.features.rendering.browser.process import BrowserProcess
from crawlerproject.features.rendering.browser.tab import Tab

_MOST_TABS = 8
_OPEN_SECONDS = 30
_STARTS = 2
_PATIENCE_SECONDS = 0.5


class TabPool:
    """Lends out tabs. The browser starts when the first one is asked for, and again after a crash."""

    def __init__(self, program: str, user_agent: str) -> None:
        self._program = program
        self._user_agent = user_agent
        self._browser: BrowserProcess | None = None
        self._start_error: str | None = None
        self._has_started = False
        self._failed_starts = 0
        self._starting = asyncio.Lock()
        # A tab spends about half of its time waiting for its page to settle.
        self._slots = asyncio.Semaphore(min(2 * usable_cores(), _MOST_TABS))
        self._idle: list[Tab] = []
        self._lent = self._most_lent = 0
        self._waiting, self._returned = asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def tab(self) -> AsyncIterator[Tab]:
        async with self._slots:
            await self._wait_for_used_tab()
            self._lent += 1
            tab = None
            try:
                yield (tab := await self._take())
            finally:
                self._lent -= 1
                self._returned.set()
                if tab is not None and tab.is_reusable:
                    self._idle.append(tab)
                elif tab is not None:
                    tab.close()

    async def _wait_for_used_tab(self) -> None:
        """A new tab costs as much as several pages, so a few samples share one."""
        async with self._waiting:
            if self._lent and not self._idle and self._lent >= self._most_lent:
                self._returned.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._returned.wait(), _PATIENCE_SECONDS)
            self._most_lent = max(self._most_lent, self._lent + 1)

    async def close(self) -> None:
        # It stays ours until it has ended, since the page that is closing it may be cancelled.
        if self._browser is not None:
            await self._browser.close()
            self._browser = None

    async def _take(self) -> Tab:
        while self._idle:
            if await (tab := self._idle.pop()).is_ready():
                return tab
            tab.close()
        connection = await self._connect()
        try:
            async with asyncio.timeout(_OPEN_SECONDS):
                return await Tab.open(connection)
        except TimeoutError:
            connection.close()
            raise BrowserGone("the browser does not respond") from None
        except CommandError as error:
            raise Breakdown(f"no tab opens ({error})") from None

    async def _connect(self) -> Connection:
        async with self._starting:
            if self._start_error is not None:
                raise StartError(self._start_error)
            if self._browser is None or not self._browser.connection.is_open:
                await self.close()
                try:
                    self._browser = await BrowserProcess.start(self._program, self._user_agent)
                except StartError as error:
                    self._failed_starts += 1
                    # Even the first one may have been killed or frozen as it started.
                    if self._has_started or self._failed_starts < _STARTS:
                        raise BrowserGone(str(error)) from None
                    self._start_error = str(error)
                    raise
                self._has_started = True
            return self._browser.connection
