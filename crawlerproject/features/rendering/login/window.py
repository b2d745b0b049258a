"""The browser of a login: one tab to steer, and the session that all its tabs have gathered."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

from crawlerproject.core.model.session import StoredItem
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.urls.scope import registered_domain
from crawlerproject.features.rendering.browser.devtools import CommandError, Connection, Params
from crawlerproject.features.rendering.browser.process import OWN_CALLS_OFF, BrowserProcess
from crawlerproject.features.rendering.login.relay import Relay

_FLAGS = ("--remote-debugging-pipe", "--no-startup-window", "--no-first-run", "--no-default-browser-check")
_HEADLESS = ("--headless", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1280,1024")
_READ_STORAGE = """[location.origin, ["localStorage", "sessionStorage"].flatMap(area =>
  Array.from({length: window[area].length}, (_, n) => window[area].key(n))
    .map(name => [area, name, window[area].getItem(name)]))]"""
_SCRIPT_SECONDS = 5


class Settings(NamedTuple):
    """How the browser is started."""

    program: str
    has_window: bool
    user_agent: str | None  # None for the browser's own
    proxy: str | None
    verify_tls: bool
    relay: Relay | None = None


class Session(NamedTuple):
    """What a login has left in the browser."""

    cookies: list[Params]
    items: list[StoredItem]

    @property
    def values(self) -> set[tuple[str, str]]:
        return {(one["name"], one["value"]) for one in self.cookies} | {one[2:] for one in self.items}


class Window:
    """`session` is that of its first tab, for `Connection`."""

    def __init__(self, connection: Connection, url: str, relay: Relay | None) -> None:
        self.connection, self.relay = connection, relay
        self.session = ""
        self._url = url
        self._sessions: dict[str, str] = {}  # by target
        self._items: dict[str, list[StoredItem]] = {}  # by origin, as last seen
        self.has_tabs = True

    async def open_tab(self) -> None:
        target = await self.connection.call("Target.createTarget", url="about:blank", newWindow=True)
        self.session = await self._attach(target["targetId"])
        self.connection.send("Browser.setDownloadBehavior", behavior="deny")

    async def call(self, method: str, **params: Any) -> Params:
        return await self.connection.call(method, self.session, **params)

    async def run(self, expression: str, session: str | None = None) -> Any:
        """None if the page is being replaced, shows a dialog, or has refused."""
        with suppress(CommandError, TimeoutError):
            async with asyncio.timeout(_SCRIPT_SECONDS):
                reply = await self.connection.call(
                    "Runtime.evaluate", session or self.session, expression=expression, returnByValue=True
                )
            return None if "exceptionDetails" in reply else reply["result"].get("value")
        return None

    async def read_session(self) -> Session:
        """Of the URL's site and of those that are open now. One that only vouched for the user is not."""
        targets = (await self.connection.call("Target.getTargets"))["targetInfos"]
        tabs = [one for one in targets if one["type"] == "page"]
        self.has_tabs = bool(tabs)
        for tab in tabs:
            with suppress(CommandError):  # the user has just closed it
                match await self.run(_READ_STORAGE, await self._attach(tab["targetId"])):
                    case [str(origin), list(items)] if origin.startswith("http"):
                        self._items[origin] = [StoredItem(origin, *map(str, item)) for item in items]
        urls = [self._url, *(tab["url"] for tab in tabs if tab["url"].startswith("http"))]
        sites = {_site_of(split_url(url).hostname) for url in urls}
        cookies = (await self.connection.call("Storage.getCookies"))["cookies"]
        return Session(
            [one for one in cookies if _site_of(one["domain"].lstrip(".")) in sites],
            [
                item
                for origin, items in self._items.items()
                if _site_of(split_url(f"{origin}/").hostname) in sites
                for item in items
            ],
        )

    async def _attach(self, target: str) -> str:
        if target not in self._sessions:
            attached = await self.connection.call("Target.attachToTarget", targetId=target, flatten=True)
            self._sessions[target] = attached["sessionId"]
        return self._sessions[target]


@asynccontextmanager
async def open_window(settings: Settings, url: str) -> AsyncIterator[Window]:
    """With a blank tab and an empty profile, which is removed at the end."""
    flags = [*_FLAGS, *OWN_CALLS_OFF, *(() if settings.has_window else _HEADLESS)]
    flags += [f"--proxy-server={settings.proxy.replace('socks5h:', 'socks5:')}"] if settings.proxy else []
    flags += [] if settings.verify_tls else ["--ignore-certificate-errors"]
    browser = await BrowserProcess.start(settings.program, settings.user_agent, flags)
    try:
        window = Window(browser.connection, url, settings.relay)
        if settings.relay is not None:
            await settings.relay.attach(browser.connection)
        await window.open_tab()
        yield window
    finally:
        await browser.close()


def _site_of(hostname: str) -> str:
    return registered_domain(hostname).strip("[]")
