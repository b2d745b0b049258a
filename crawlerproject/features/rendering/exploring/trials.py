"""With a login, a click's GET could change the user's data. So a control goes once, and then on evidence."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.features.rendering.browser.view import Control
from crawlerproject.features.rendering.exploring.plan import name_of

# After this many labels of a kind have only shown something, its other labels need no trial.
_PROOFS_FOR_KIND = 5
_TURNS = "clicks.turns"
_POLL_SECONDS = 0.05
# A worker renews its turn, so one that has died does not hold up the others for long.
_RENEWAL_SECONDS, _MOST_SILENT_SECONDS = 2, 15
_TOKEN = re.compile(rb"""[^\s"'<>,:{}\[\]]+""")
_MAY_VARY = re.compile(rb"\d|.{20}")


class Turn:
    """Lets one page at a time have a trial, so that none is blamed for what another has changed.

    Workers take it and give it back by appending the next number to a list, which only one of them can do.
    """

    def __init__(self, shared: CrawlState | None) -> None:
        self._shared = shared
        self._lock = asyncio.Lock()
        self._steps = 0  # odd while a worker has it
        self._own = 0  # the step by which this one last took it

    def is_taken(self) -> bool:
        if self._shared is not None:
            self._steps += len(self._shared.read_list(_TURNS, self._steps))
        return self._lock.locked() or self._steps % 2 == 1

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        async with self._lock:
            if self._shared is None:
                yield
                return
            self._own = await self._take_from_workers(self._shared)
            renewing = asyncio.create_task(self._renew(self._shared))
            try:
                yield
            finally:
                renewing.cancel()
                self._shared.extend_list(_TURNS, [str(self._own + 1)])

    async def _renew(self, shared: CrawlState) -> None:
        """Give it back and take it in one step, unless another worker has taken it over."""
        await asyncio.sleep(_RENEWAL_SECONDS)
        while shared.extend_list(_TURNS, [str(self._own + 1), str(self._own + 2)]):
            self._own += 2
            await asyncio.sleep(_RENEWAL_SECONDS)

    async def _take_from_workers(self, shared: CrawlState) -> int:
        steps, since = -1, 0.0
        while True:
            self.is_taken()
            if self._steps != steps:
                steps, since = self._steps, time.monotonic()
            if steps % 2 == 0:
                if shared.extend_list(_TURNS, [str(steps)]):
                    return steps
            elif time.monotonic() > since + _MOST_SILENT_SECONDS:
                shared.extend_list(_TURNS, [str(steps)])  # its worker has died
            await asyncio.sleep(_POLL_SECONDS)


class Trials:
    """A record for each host and kind of control: by label, True if it only shows, or else the URL that went.

    The URL is noted before it is sent, so a crawl that is killed does not send another.
    """

    def __init__(self, state: CrawlState, *, is_shared: bool = False) -> None:
        self.turn = Turn(state if is_shared else None)
        self._notes = SharedNotes(state, "clicks:")

    def went(self, host: str, control: Control, *, is_one_of_a_list: bool) -> str | None:
        """The URL for which the control is held. The rows of a list each have a label, and do the same."""
        record = self._notes.newest(f"{host} {control.kind}")
        own = record.get(name_of(control)[1])
        held = [own] if own or not is_one_of_a_list else record.values()
        return next((url for url in held if isinstance(url, str)), None)

    def is_proved(self, host: str, control: Control) -> bool:
        record = self._notes.newest(f"{host} {control.kind}")
        is_all_proved = len(record) >= _PROOFS_FOR_KIND and all(one is True for one in record.values())
        return is_all_proved or record.get(name_of(control)[1]) is True

    def begin(self, host: str, control: Control, url: str) -> None:
        with self._notes.editing(f"{host} {control.kind}") as record:
            record[name_of(control)[1]] = url

    def clear(self, host: str, control: Control) -> None:
        with self._notes.editing(f"{host} {control.kind}") as record:
            record[name_of(control)[1]] = True


def difference(before: Iterable[bytes], after: Iterable[bytes]) -> int:
    """In how many words two versions of a page and its data differ. Times, ids and tokens are all alike."""
    first, second = (
        Counter(b"#" if _MAY_VARY.search(word) else word for body in bodies for word in _TOKEN.findall(body))
        for bodies in (before, after)
    )
    return (first - second).total() + (second - first).total()
