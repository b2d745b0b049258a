"""A page that has loaded, as Python scrolls it, clicks in it and reads it."""

import json
from collections.abc import Awaitable, Callable
from enum import Enum
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

from crawlerproject.features.rendering.browser.messages import MAX_BODY_BYTES, RenderError, Snapshot
from crawlerproject.features.rendering.browser.traffic import PageTraffic

# A page that is still changing after this long is taken as it is. Waits for responses do not count.
_RESTLESS_SECONDS = 5.0
# The wait after each step, on a page that never comes to rest.
_STEP_SECONDS_IF_RESTLESS = 0.3
# Scripts may take a moment to compile, so a page without text gets this long to show some.
_BLANK_SECONDS = 1.0
_PARSING_SECONDS = 60
_ELEMENTS_IF_PARSING = "document.readyState == 'loading' && document.getElementsByTagName('*').length"
_PARTS = ("looks.js", "writing.js", "tree.js", "copy.js", "scroll.js", "controls.js", "hurry.js")


@cache
def script(name: str) -> str:
    return (resources.files("crawlerproject.features.rendering.browser") / name).read_text("utf-8")


class Control(NamedTuple):
    """Something that can be clicked."""

    id: int  # of its element
    kind: str  # its element and its parent
    label: str
    place: str = ""  # the text of its row
    bar: int = 0  # not 0 if it is one of a choice, such as tabs or the numbers of a pager
    is_chrome: bool = False  # it stands in the site's menu, header or footer
    is_declared: bool = False  # its markup says that it chooses or unfolds something


class Sight(NamedTuple):
    """What the page shows after a step, that it had not shown before."""

    items: int = 0  # texts, links and files
    unlike: int = 0  # those that are added, or differ from the earlier ones in more than numbers
    revealed: int = 0  # elements that were there, but hidden
    sample: str = ""  # of the items
    state: float = 0  # a digest of all that it shows
    has_changed: bool = False  # in any way
    wants_to_leave: bool = False  # for another URL, new or known
    digest: float = 0  # of the items
    weight: int = 0  # their characters, without status lines and known URLs with other queries


class Whereabouts(Enum):
    """Where a click has left the page."""

    HERE = "here"
    BACK = "back"  # its router drew another page, and then this one again
    GONE = "gone"  # its router stays on the other page


class PageView:
    """Whatever it returns has passed through the page's scripts, and is checked like any input."""

    def __init__(self, run: Callable[[str], Awaitable[Any]], traffic: PageTraffic) -> None:
        self.traffic = traffic
        self._run = run
        self._is_restless = False

    async def open(self) -> None:
        await self.settle()
        await self._wait_for_parser()
        await self._run(f"({script('view.js')})({', '.join(f'({script(name)})' for name in _PARTS)})")

    async def _wait_for_parser(self) -> None:
        """On a busy machine a large page may be half there. One that a script left open stops growing."""
        before = None
        while (
            self._is_restless and (elements := await self._run(_ELEMENTS_IF_PARSING)) and elements != before
        ):
            if self.traffic.own_seconds > _PARSING_SECONDS:
                raise RenderError(f"it is still being parsed after {_PARSING_SECONDS} s")
            before, self._is_restless = elements, False
            await self.settle()

    async def settle(self) -> None:
        """Wait until no request is open, no short timer is set and the DOM is steady."""
        traffic = self.traffic
        deadline = traffic.own_seconds + (
            _STEP_SECONDS_IF_RESTLESS if self._is_restless else _RESTLESS_SECONDS
        )
        while True:
            await traffic.wait_for_responses()
            requests = traffic.requests
            state = await self._run("window[Symbol.for('crawler.activity')].wait()")
            is_quiet = state != "busy" and traffic.requests == requests and not traffic.is_loading
            if is_quiet and (state != "blank" or traffic.own_seconds > _BLANK_SECONDS):
                self._is_restless = False
                return
            if traffic.own_seconds > deadline:
                self._is_restless = True
                return

    async def scroll(self, *, minds_timers: bool) -> tuple[bool, bool]:
        """Go on until the page reacts. Returns whether it moved, and whether something loads on sight."""
        match await self._call("scroll", minds_timers):
            case [bool(has_moved), bool(is_loading)]:
                return has_moved, is_loading
        return False, False

    async def hurry(self) -> bool:
        """Let the next seconds pass at once, until the page reacts. Returns whether it did."""
        return await self._call("hurry") is True

    async def look(self) -> Sight:
        """Add what the page shows now to its copy."""
        match await self._call("look"):
            case [
                int(items),
                int(unlike),
                int(revealed),
                str(sample),
                int(state) | float(state),
                bool(changed),
                bool(wants_to_leave),
                int(digest) | float(digest),
                int(weight),
            ]:
                return Sight(items, unlike, revealed, sample, state, changed, wants_to_leave, digest, weight)
        raise RenderError("it cannot be read")

    async def start_over(self) -> bool:
        """Take the page as it is now for the copy. False if it has thrown too much away for that."""
        return bool(await self._call("startOver"))

    async def rewind(self) -> None:
        await self._call("rewind")
        await self.settle()

    async def controls(self) -> list[Control]:
        found = await self._call("controls")
        shape = [int, str, str, str, int, bool, bool]
        rows = (row for row in found if isinstance(row, list)) if isinstance(found, list) else ()
        return [Control(*row) for row in rows if list(map(type, row)) == shape]

    async def click(self, control: Control) -> Whereabouts:
        traffic, requests = self.traffic, self.traffic.requests
        traffic.has_clicked = True
        match await self._call("click", control.id):
            case [False, _] if traffic.requests == requests and not traffic.is_loading:
                return Whereabouts.HERE
        await self.settle()
        if not await self._call("comeBack"):
            return Whereabouts.HERE
        await self.settle()
        found = await self._call("whereabouts")
        return next((one for one in Whereabouts if one.value == found), Whereabouts.HERE)

    async def destinations(self) -> list[str]:
        """Where the page has wanted to go since the last call, other than by its links."""
        found, self.traffic.destinations = self.traffic.destinations, []
        wanted = await self._call("destinations")
        return (
            [*found, *(url for url in wanted if isinstance(url, str))] if isinstance(wanted, list) else found
        )

    async def has_stored(self) -> bool:
        """Whether a click has changed the web storage, where the tab's next page would find it."""
        return bool(await self._call("hasStored"))

    async def undo_storing(self) -> None:
        await self._call("undoStoring")

    async def snapshot(self) -> Snapshot:
        match await self._call("result", MAX_BODY_BYTES):
            case [str(markup), list(found), list(dates)]:
                routes = [(str(one[0]), str(one[1])) for one in found if isinstance(one, list) and one[1:]]
                return Snapshot(markup.encode(errors="replace"), routes, dates=list(map(str, dates)))
        raise RenderError(f"it grows past {MAX_BODY_BYTES:,} characters")

    async def names_headings_by_id(self) -> bool:
        """Follow a link like `?id=name` within this route, and see whether the page stays the same."""
        if (before := await self._run(script("heading.js"))) is None:
            return False
        await self.settle()
        return bool(before == await self._run("document.body.textContent"))

    async def _call(self, method: str, *values: object) -> Any:
        return await self._run(f"window[Symbol.for('crawler.view')].{method}(...{json.dumps(values)})")
