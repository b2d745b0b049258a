"""One tab: load a page in it, wait until the page has settled, and take a snapshot."""

import asyncio
from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple, Protocol, Self

from crawlerproject.features.rendering.browser.devtools import CommandError, Connection, Listener, Params
from crawlerproject.features.rendering.browser.messages import (
    Breakdown,
    Hang,
    NotShown,
    PageRequest,
    RenderError,
    Reply,
    Responder,
    Snapshot,
)
from crawlerproject.features.rendering.browser.traffic import PageTraffic
from crawlerproject.features.rendering.browser.view import PageView, script

# Chromium's memory grows with each page, until the tab's context is discarded.
PAGES_PER_TAB = 100
_WIDTH, _HEIGHT = 1280, 1024
# No page can tell that so little of it is drawn. A screenshot names an area of its own.
_DRAWN_AREA = {"x": 0, "y": 0, "width": 1, "height": 1, "scale": 1}
_MOST_SCREENSHOT_HEIGHT = 10_000
_LEAVE_SECONDS = 3
_MOST_DIALOGS = 20
_CRASH_NEWS_SECONDS = 0.5
_CRASHED = "its tab crashed, perhaps for lack of memory"


class Visitor(Protocol):
    """Takes a page through its states."""

    async def scroll(self, view: PageView) -> None: ...

    async def click(self, view: PageView, screenshot: bytes | None) -> None: ...


class Showing(NamedTuple):
    """How a page is to be shown."""

    visitor: Visitor
    hang_seconds: float
    screenshot: bool = False
    is_later: bool = False  # its clock runs ahead, so that whatever tells the time shows another


class Tab:
    """A tab in a browser context of its own, which shows one page at a time."""

    def __init__(self, connection: Connection, context: str, frame: str, session: str) -> None:
        self._connection = connection
        self._context, self._frame, self._session = context, frame, session
        self._traffic: PageTraffic | None = None
        self._kept: dict[str, PageRequest] = {}  # by URL, what the browser may have in its cache
        self._on_storage: Listener | None = None
        self._pages_left = PAGES_PER_TAB
        self._hang_seconds = 0.0
        self._dialogs = 0
        self._has_crashed = False
        self._is_spoiled = False  # by a setting that a click has stored
        self._is_blank = asyncio.Event()
        self._is_blank.set()
        connection.listeners[session] = self._on_event

    @classmethod
    async def open(cls, connection: Connection) -> Self:
        context = (await connection.call("Target.createBrowserContext"))["browserContextId"]
        connection.send("Browser.setDownloadBehavior", behavior="deny", browserContextId=context)
        target = await connection.call("Target.createTarget", url="about:blank", browserContextId=context)
        attached = await connection.call("Target.attachToTarget", targetId=target["targetId"], flatten=True)
        tab = cls(connection, context, target["targetId"], attached["sessionId"])
        screen: Params = {"width": _WIDTH, "height": _HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        screen |= {"screenWidth": _WIDTH, "screenHeight": _HEIGHT}  # by which some feeds measure their end
        screen |= {"viewport": _DRAWN_AREA}
        await asyncio.gather(
            tab._call("Fetch.enable"),
            tab._call("Page.enable"),
            tab._call("Inspector.enable"),
            tab._call("Network.enable", maxTotalBufferSize=1, maxResourceBufferSize=1, maxPostDataSize=1),
            tab._call("Emulation.setDeviceMetricsOverride", **screen),
            tab._call("Emulation.setFocusEmulationEnabled", enabled=True),
            tab._call("Page.addScriptToEvaluateOnNewDocument", source=script("activity.js")),
            tab._call("Page.addScriptToEvaluateOnNewDocument", source=script("staying.js")),
        )
        return tab

    @property
    def is_reusable(self) -> bool:
        return (
            self._pages_left > 0 and not (self._has_crashed or self._is_spoiled) and self._connection.is_open
        )

    async def is_ready(self) -> bool:
        """Whether the previous page has gone. One may hang as it is unloaded."""
        try:
            await asyncio.wait_for(self._is_blank.wait(), _LEAVE_SECONDS)
        except TimeoutError:
            return False
        return self.is_reusable

    def close(self) -> None:
        self._pages_left = 0
        self._connection.listeners.pop(self._session, None)
        self._connection.send("Target.disposeBrowserContext", browserContextId=self._context)

    async def cookies(self) -> list[Params]:
        result = await self._connection.call("Storage.getCookies", browserContextId=self._context)
        return list(result["cookies"])

    async def clear_cookies(self) -> None:
        await self._connection.call("Storage.clearCookies", browserContextId=self._context)

    async def set_cookies(self, cookies: list[Params]) -> None:
        """Leaves out those that Chromium refuses. It refuses a whole list for one of them."""
        try:
            await self._connection.call("Storage.setCookies", cookies=cookies, browserContextId=self._context)
        except CommandError:
            if half := len(cookies) // 2:
                await self.set_cookies(cookies[:half])
                await self.set_cookies(cookies[half:])

    @asynccontextmanager
    async def with_storage(self, filling: str, on_change: Listener) -> AsyncIterator[None]:
        """Run the script `filling` ahead of each page's own, and report the changes to web storage."""
        self._on_storage = on_change
        await self._call("DOMStorage.enable")
        script = await self._call("Page.addScriptToEvaluateOnNewDocument", source=filling)
        try:
            yield
        finally:
            self._on_storage = None
            self._connection.send("Page.removeScriptToEvaluateOnNewDocument", self._session, **script)

    async def render(self, url: str, document: Reply, respond: Responder, showing: Showing) -> Snapshot:
        """Show `document` as the page at `url`. Raises RenderError, after which the tab is not reused."""
        if self._has_crashed:
            raise Breakdown(_CRASHED)
        traffic = self._traffic = PageTraffic(
            self._connection, self._session, self._frame, document, respond, self._kept
        )
        self._hang_seconds, self._dialogs = showing.hang_seconds, 0
        pages_left, self._pages_left = self._pages_left - 1, 0
        visit = asyncio.create_task(self._visit(url, traffic, showing))
        try:
            endings: list[asyncio.Future[Any]] = [visit, traffic.failure]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            if traffic.failure.done():
                raise traffic.failure.result()
            snapshot = visit.result()
        except (CommandError, NotShown):
            # The event that tells of a crash may come after the command that failed because of it.
            await asyncio.wait([traffic.failure], timeout=_CRASH_NEWS_SECONDS)
            if self._has_crashed:
                raise Breakdown(_CRASHED) from None
            raise
        finally:
            self._traffic = None
            visit.cancel()
            await asyncio.gather(visit, traffic.close(), return_exceptions=True)
        self._pages_left = pages_left
        self._is_blank.clear()
        self._connection.send("Page.navigate", self._session, url="about:blank")
        return snapshot

    async def _visit(self, url: str, traffic: PageTraffic, showing: Showing) -> Snapshot:
        if not showing.is_later:
            return await self._show(url, traffic, showing)
        clock = await self._ask("Page.addScriptToEvaluateOnNewDocument", source=script("later.js"))
        snapshot = await self._show(url, traffic, showing)
        await self._ask("Page.removeScriptToEvaluateOnNewDocument", identifier=clock["identifier"])
        return snapshot

    async def _show(self, url: str, traffic: PageTraffic, showing: Showing) -> Snapshot:
        if error := (await self._ask("Page.navigate", url=url)).get("errorText"):
            raise NotShown(f"the browser does not show it ({error})")
        view = PageView(self._run, traffic)
        await view.open()
        await showing.visitor.scroll(view)
        image = await self._screenshot() if showing.screenshot else None
        await showing.visitor.click(view, image)
        snapshot = await view.snapshot()
        by_id = any("?id=" in href for href, _ in snapshot.routes) and await view.names_headings_by_id()
        if traffic.has_clicked and await view.has_stored():
            # A new tab has to compile the site's scripts again. But a token that was renewed must stay.
            self._is_spoiled = self._on_storage is not None
            if not self._is_spoiled:
                await view.undo_storing()
        return snapshot._replace(screenshot=image, names_headings_by_id=by_id)

    async def _screenshot(self) -> bytes:
        await self._run("scrollTo({top: 0, behavior: 'instant'})")
        size = (await self._ask("Page.getLayoutMetrics"))["cssContentSize"]
        height = min(max(size["height"], _HEIGHT), _MOST_SCREENSHOT_HEIGHT)
        clip = {"x": 0, "y": 0, "width": _WIDTH, "height": height, "scale": 1}
        image = await self._ask("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        return b64decode(image["data"])

    async def _run(self, expression: str) -> Any:
        reply = await self._ask(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in reply:
            cause = str(reply["result"].get("description", "")).partition("\n")[0]
            raise RenderError(f"it cannot be read ({cause[:100]})")
        return reply["result"].get("value")

    async def _ask(self, method: str, **params: Any) -> Params:
        """A command that needs the page's thread, which a synchronous request blocks until we respond."""
        traffic, call = self._traffic, asyncio.ensure_future(self._call(method, **params))
        assert traffic is not None
        deadline = traffic.own_seconds + self._hang_seconds
        try:
            while (left := deadline - traffic.own_seconds) > 0:
                if (await asyncio.wait([call], timeout=max(left, 0.1)))[0]:
                    return call.result()
        finally:
            call.cancel()
        await self._connection.call("Browser.getVersion")  # a frozen browser is not the page's fault
        raise Hang(f"it hangs for {self._hang_seconds:g} s")

    async def _call(self, method: str, **params: Any) -> Params:
        return await self._connection.call(method, self._session, **params)

    def _on_event(self, method: str, params: Params) -> None:
        traffic = self._traffic
        if method == "Page.javascriptDialogOpening":
            self._dialogs += 1
            is_leaving = params["type"] == "beforeunload"
            self._connection.send("Page.handleJavaScriptDialog", self._session, accept=is_leaving)
            if traffic is not None and self._dialogs > _MOST_DIALOGS:
                traffic.fail(RenderError("it keeps opening dialogs"))
        elif method in ("Inspector.targetCrashed", "Inspector.detached"):
            self._has_crashed = True
            self._is_blank.set()
            if traffic is not None:
                traffic.fail(Breakdown(_CRASHED))
        elif method.startswith("DOMStorage.") and self._on_storage is not None:
            self._on_storage(method, params)
        elif traffic is not None:
            traffic.on_event(method, params)
        elif method == "Fetch.requestPaused":
            self._connection.send(
                "Fetch.failRequest", self._session, requestId=params["requestId"], errorReason="Aborted"
            )
        elif method == "Page.frameStoppedLoading" and params["frameId"] == self._frame:
            self._is_blank.set()
