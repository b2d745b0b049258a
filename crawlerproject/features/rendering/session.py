"""Give a page what its scripts had stored at the login, and notice when its token has lapsed."""

import json
import time
from base64 import urlsafe_b64decode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from crawlerproject.core.masking.recognition import stored_secrets
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Flag
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.model.session import AREAS, StoredItem, stored_items
from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.core.urls.scope import registered_domain
from crawlerproject.crawling.engine import SideRequest
from crawlerproject.crawling.parts import Crawl
from crawlerproject.errors import Stopping
from crawlerproject.features.rendering.browser.devtools import Params
from crawlerproject.features.rendering.browser.messages import NavigatedAway, PageRequest, Reply
from crawlerproject.features.rendering.browser.tab import Tab
from crawlerproject.features.rendering.loader import PageLoader

_FILL = """(origin, items) => {
  if (window === top && location.origin === origin)
    for (const [area, name, value] of items) try { window[area].setItem(name, value); } catch {}
}"""
# The tab has shown other pages, with the login.
_EMPTY = "if (window === top) try { localStorage.clear(); sessionStorage.clear(); } catch {}"
_MOST_VALUE_CHARS = 1 << 16
_WORKED = "token_worked:"


class PageSession:
    """One page's use of the stored items. Only those that the login had are kept when scripts change them.

    Nothing is ever removed from the crawl's copy, so no page can log the others out.
    """

    def __init__(self, crawl: Crawl, page: Attempt, loader: PageLoader) -> None:
        self._crawl, self._page, self._loader = crawl, page, loader
        self._origin = origin_of(page.entry.url)
        self._is_visitor = bool(page.entry.flags & Flag.WITHOUT_LOGIN)
        self._items = {} if self._is_visitor else self._stored()
        self._as_saved = dict(self._items)  # with no mask in place of a new token
        self._token_names: set[str] = set()
        self._asked = {self._origin}  # the origins of its site that the page has sent requests to
        self._refused: dict[str, PageRequest] = {}  # by URL, the requests whose token met a 401
        self._has_worked = self._is_dropped = False

    @asynccontextmanager
    async def in_tab(self, tab: Tab) -> AsyncIterator[None]:
        """Render the page within it. Stops the crawl and raises Stopping if the login has lapsed."""
        if not (self._items or self._is_visitor):
            yield
            return
        filling = [item[1:] for item in self._items.values()]
        source = (
            _EMPTY if self._is_visitor else f"({_FILL})({json.dumps(self._origin)}, {json.dumps(filling)})"
        )
        try:
            async with tab.with_storage(source, self._on_change):
                yield
        except NavigatedAway:  # perhaps to the login page
            self._is_dropped = True
            await self._stop_if_lapsed()
            raise
        await self._stop_if_lapsed()

    async def respond(self, request: PageRequest) -> Reply | None:
        if not self._items or _site_of(request.url) != _site_of(self._origin):
            return await self._loader.respond(request)
        self._asked.add(origin_of(request.url))
        token = " ".join(self._token_headers(request).values())
        reply = await self._loader.respond(request._replace(token=token))
        if token and reply is not None and reply.status == 401:
            self._refused[request.url] = request
        elif token and reply is not None and reply.status < 300:
            if self._refused.pop(request.url, None):  # with a token that the page has renewed
                self._loader.failures.forget_problem(request)
            self._has_worked = True
            if request.method == "GET":
                self._note_working(request.url)
        return reply

    def _stored(self) -> dict[tuple[str, str], StoredItem]:
        jar, has_login = self._crawl.client.jar, self._crawl.workspace.config.stored.secrets
        items = stored_items(jar.dump().split("\n")) if jar and has_login else ()
        return {(item.area, item.name): item for item in items if item.origin == self._origin}

    def _on_change(self, event: str, params: Params) -> None:
        storage = params["storageId"]
        if storage.get("securityOrigin") != self._origin:
            return
        item = self._items.get((AREAS[not storage["isLocalStorage"]], params.get("key", "")))
        if event.endswith(("Cleared", "Removed")):
            self._is_dropped = self._is_dropped or item is not None or "key" not in params
        elif (
            item is not None
            and item.value != params["newValue"]
            and len(params["newValue"]) <= _MOST_VALUE_CHARS
        ):
            self._keep(item._replace(value=params["newValue"]))

    def _keep(self, item: StoredItem) -> None:
        """A new token has come in a response, and so has reached the page as its mask."""
        self._items[item.area, item.name] = item
        jar, masker, value = (
            self._crawl.client.jar,
            self._crawl.tracker.masker,
            item.value.encode(errors="replace"),
        )
        for origin in self._asked:
            value = masker.unmask(origin, value)
        real = item._replace(value=value.decode(errors="replace"))
        self._as_saved[item.area, item.name] = real
        masker.add_stored([real])
        if jar is not None:
            jar.load([real.line()])

    def _secrets(self) -> list[str]:
        return [
            secret for item in self._items.values() for _, secret in stored_secrets(item.name, item.value)
        ]

    def _token_headers(self, request: PageRequest) -> dict[str, str]:
        """Those that hold a stored secret, or have held one: a new token may be sent before we hear of it."""
        secrets = self._secrets()
        headers = (one for one in request.headers.items() if one[0].lower() not in ("cookie", "referer"))
        self._token_names.update(name for name, value in headers if any(one in value for one in secrets))
        return {name: value for name, value in request.headers.items() if name in self._token_names}

    def _note_working(self, url: str) -> None:
        state = self._crawl.workspace.frontier.state
        if state.note(_WORKED + self._origin) is None:
            state.put_note(_WORKED + self._origin, self._crawl.tracker.masker.mask_message(url))

    async def _stop_if_lapsed(self) -> None:
        if self._refused and self._stored() != self._as_saved:
            raise Stopping  # another page has renewed the token, so this one returns to the queue
        if await self._has_lapsed():
            self._crawl.shutdown.stop(Reason.LOGGED_OUT.value)
            raise Stopping

    async def _has_lapsed(self) -> bool:
        """One URL may refuse a good token, so a URL that has taken it before is asked too."""
        refused = next(iter(self._refused.values()), None)
        if refused is None:
            return self._is_dropped and not self._has_worked and any(map(has_expired, self._secrets()))
        worked = self._crawl.workspace.frontier.state.note(_WORKED + self._origin)
        if worked is None:
            return not self._has_worked
        check = SideRequest(worked, headers=self._token_headers(refused), is_repeat=True)
        response = (await self._crawl.client.fetch(check, self._page)).whole
        return response is not None and response.status == 401


def has_expired(token: str) -> bool:
    """Whether it is a JSON Web Token whose time is up."""
    with suppress(ValueError, LookupError, TypeError):
        claims = json.loads(urlsafe_b64decode(token.split(".")[1] + "=="))
        return bool(claims["exp"] < time.time())
    return False


def _site_of(url: str) -> str:
    return registered_domain(split_url(url).hostname)
