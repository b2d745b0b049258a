"""Send the browser's requests to one origin for it, since Chromium takes no certificate from a file."""

import asyncio
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future

from crawlerproject.core.urls.normal import origin_of
from crawlerproject.core.wire.head import Head
from crawlerproject.features.rendering.browser.devtools import Connection, Params
from crawlerproject.features.rendering.browser.messages import MAX_BODY_BYTES, Reply, header_fields
from crawlerproject.features.rendering.browser.traffic import answer_to, body_of

# From a method, a URL, headers, a body and the largest size to the response. It blocks, and raises OSError.
Send = Callable[[str, str, Mapping[str, str], bytes, int], tuple[Head, bytes]]

_WIRE_HEADERS = ("content-encoding", "content-length", "transfer-encoding", "alt-svc")


class Relay:
    """For all tabs. The browser still keeps the cookies and follows the redirects."""

    def __init__(self, url: str, send: Send) -> None:
        self.failure: str | None = None  # of the latest page
        self._origin = origin_of(f"https:{url.partition(':')[2]}")
        self._send = send
        self._tasks: set[asyncio.Task[None]] = set()

    async def attach(self, connection: Connection) -> None:
        def on_event(method: str, params: Params) -> None:
            if method == "Fetch.requestPaused":
                self._tasks.add(task := asyncio.create_task(self._answer(connection, params)))
                task.add_done_callback(self._tasks.discard)

        connection.listeners[""] = on_event
        await connection.call("Fetch.enable", patterns=[{"urlPattern": f"{self._origin}/*"}])

    async def _answer(self, connection: Connection, params: Params) -> None:
        reply, failure = None, None
        try:
            head, body = await self._in_thread(params["request"])
            fields = [field for field in header_fields(head) if field[0].lower() not in _WIRE_HEADERS]
            reply = Reply(head.status, fields, body)
        except OSError as error:
            failure = str(error)
        if params["resourceType"] == "Document":
            self.failure = failure
        method, answer = answer_to(params["requestId"], reply)
        connection.send(method, **answer)

    def _in_thread(self, sent: Params) -> asyncio.Future[tuple[Head, bytes]]:
        """Unlike asyncio's own threads, this one does not keep the command waiting for a long poll."""
        result: Future[tuple[Head, bytes]] = Future()
        result.set_running_or_notify_cancel()

        def send() -> None:
            try:
                request = sent["method"], sent["url"], sent["headers"], body_of(sent)
                result.set_result(self._send(*request, MAX_BODY_BYTES))
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=send, daemon=True).start()
        return asyncio.wrap_future(result)
