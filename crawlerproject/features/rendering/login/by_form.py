"""Fill in a site's login form with no one watching."""

import asyncio
import json
import time
from importlib import resources

from crawlerproject.core.urls.normal import origin_of
from crawlerproject.errors import CrawlError
from crawlerproject.features.rendering.browser.devtools import Params
from crawlerproject.features.rendering.login.outcome import Sight, is_accepted, what_it_says
from crawlerproject.features.rendering.login.window import Session, Window

_POLL_SECONDS, _QUIET_SECONDS = 0.1, 0.5
# How long an unchanged page may take to react, and how long one that keeps loading is waited for.
_REACTION_SECONDS, _RESTLESS_SECONDS, _MOST_SECONDS = 3, 5, 60
_ANSWERING_TYPES = ("Document", "XHR", "Fetch", "Script")
_BY_HAND = "Leave out --user to log in in a window."


class FormLogin:
    """The password is sent once, so a wrong one counts as one failed try."""

    def __init__(self, window: Window, user: str, password: str) -> None:
        self._window, self._user, self._password = window, user, password
        self._script = (resources.files(__package__) / "form.js").read_text("utf-8")
        self._url = self._frame = ""
        self._open_requests: dict[str, str] = {}  # the type of each
        self._last_activity = time.monotonic()
        self._status = 0  # of the latest document
        self._challenges: list[str] = []  # the requests that met HTTP's own authentication
        self._is_challenge_refused = False

    async def run(self, url: str) -> Session:
        """Raises CrawlError unless the site lets the user in."""
        window, self._url = self._window, url
        window.connection.listeners[window.session] = self._on_event
        await window.call("Page.enable")
        await window.call("Network.enable")
        await window.call("Fetch.enable", handleAuthRequests=True)
        form = await self._find_form(url)
        if self._is_challenge_refused:
            raise CrawlError(f"the site refused the password of {self._user}")
        if not form.has_password:
            return await self._session_without_form(form)
        before = await window.read_session()
        answer = await self._send(form)
        session = await window.read_session()
        accepted = is_accepted(
            form, answer, self._status, has_new_session=bool(session.values - before.values)
        )
        if accepted is None:
            again = await self._go(form.url)
            accepted = not (again.has_password or again.has_user) and self._status < 400
            session = await window.read_session()
        if answer.has_code:
            raise CrawlError(f"the site asks for a second factor. {_BY_HAND}")
        if not accepted:
            said = what_it_says(form, answer).replace(self._password, "***")
            raise CrawlError(
                f"the site did not log {self._user} in" + (f'. It says: "{said}"' if said else "")
            )
        return session

    async def _find_form(self, url: str) -> Sight:
        sight = await self._go(url)
        if not (sight.has_password or sight.has_user or self._challenges) and sight.login_link:
            sight = await self._go(sight.login_link)
        if sight.has_user and not sight.has_password:
            sight = await self._send(sight)
        return sight

    async def _session_without_form(self, sight: Sight) -> Session:
        session = await self._window.read_session()
        if not self._challenges:
            status = f", whose status is {self._status}" if self._status >= 400 else ""
            raise CrawlError(
                f"found no password field at {sight.url}{status}. Give the login page's URL. {_BY_HAND}"
            )
        if not session.cookies:
            raise CrawlError("the site takes the password with each request: put it in the start URL instead")
        return session

    async def _go(self, url: str) -> Sight:
        self._last_activity = time.monotonic()
        # Without this, a URL that differs only in its route would load nothing.
        await self._window.call("Page.navigate", url="about:blank")
        try:
            result = await asyncio.wait_for(self._window.call("Page.navigate", url=url), _MOST_SECONDS)
        except TimeoutError:
            raise CrawlError(f"{url} does not respond") from None
        self._frame = result["frameId"]
        if (error := result.get("errorText")) and not (self._challenges or "HTTP_RESPONSE_CODE" in error):
            cause = (self._window.relay and self._window.relay.failure) or error
            hint = ". It wants a certificate: give --client-cert" if "CLIENT_AUTH" in cause else ""
            raise CrawlError(f"cannot open {url}: {cause}{hint}")
        return await self._settled(Sight("about:blank"))

    async def _send(self, form: Sight) -> Sight:
        if self._url.startswith("https:") and not (
            form.url.startswith("https:") and not form.action.startswith("http:")
        ):
            raise CrawlError(f"the form at {form.url} would send the password unencrypted. {_BY_HAND}")
        for role, text in (
            ("user", self._user * form.has_user),
            ("password", self._password * form.has_password),
        ):
            if text:
                if await self._look(role) is None:
                    raise CrawlError(f"the form at {form.url} went away. {_BY_HAND}")
                await self._window.call("Input.insertText", text=text)
        filled, self._last_activity = await self._look() or form, time.monotonic()
        if form.is_in_form:
            key = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13}
            await self._window.call("Input.dispatchKeyEvent", type="keyDown", text="\r", **key)
            await self._window.call("Input.dispatchKeyEvent", type="keyUp", **key)
        else:
            await self._look("submit")
        return await self._settled(filled)

    async def _settled(self, before: Sight) -> Sight:
        """The page, once it has stopped loading and changing."""
        began, sight = time.monotonic(), before
        while (waited := time.monotonic() - began) < _MOST_SECONDS:
            await asyncio.sleep(_POLL_SECONDS)
            if (latest := await self._look()) != sight:
                self._last_activity, sight = time.monotonic(), latest or sight
            is_quiet = not self._open_requests and time.monotonic() - self._last_activity > _QUIET_SECONDS
            has_reacted = (
                sight != before and bool(sight.lines or sight.has_password)
            ) or waited > _REACTION_SECONDS
            # A clock or a long poll never lets it come to rest.
            is_restless = waited > _RESTLESS_SECONDS and "Document" not in self._open_requests.values()
            if latest and (
                (is_quiet and has_reacted)
                or (is_restless and (sight[:3] != before[:3] or not self._open_requests))
            ):
                break
        return sight

    async def _look(self, role: str | None = None) -> Sight | None:
        found = await self._window.run(f"({self._script})({json.dumps(role)})")
        return Sight(**found) if isinstance(found, dict) else None

    def _on_event(self, method: str, params: Params) -> None:
        connection, session, request = (
            self._window.connection,
            self._window.session,
            params.get("requestId", ""),
        )
        if method == "Fetch.requestPaused":
            connection.send("Fetch.continueRequest", session, requestId=request)
        elif method == "Fetch.authRequired":
            connection.send(
                "Fetch.continueWithAuth", session, requestId=request, authChallengeResponse=self._meet(params)
            )
        elif method == "Page.javascriptDialogOpening":
            connection.send("Page.handleJavaScriptDialog", session, accept=params["type"] != "confirm")
        elif method == "Network.requestWillBeSent" and params.get("type") in _ANSWERING_TYPES:
            self._open_requests[request] = params["type"]
        elif method == "Network.responseReceived" and params["type"] == "Document":
            self._status = (
                params["response"]["status"] if self._frame in ("", params.get("frameId")) else self._status
            )
        elif method in ("Network.loadingFinished", "Network.loadingFailed") and self._open_requests.pop(
            request, ""
        ):
            self._last_activity = time.monotonic()
        elif method == "Page.frameNavigated" and "parentId" not in params["frame"]:
            # The requests of the page before it may never be reported as ended.
            self._open_requests = {
                one: kind for one, kind in self._open_requests.items() if one == params["frame"]["loaderId"]
            }

    def _meet(self, params: Params) -> Params:
        """Basic and Digest get the password only at the origin that the user named."""
        challenge = params["authChallenge"]
        if challenge.get("source") == "Proxy" or challenge["origin"] != origin_of(self._url):
            return {"response": "CancelAuth"}
        if params["requestId"] in self._challenges:
            self._is_challenge_refused = True
            return {"response": "CancelAuth"}
        self._challenges.append(params["requestId"])
        return {"response": "ProvideCredentials", "username": self._user, "password": self._password}
