"""The benchmarks' servers, all on loopback."""

import asyncio
import shutil
import socket
import struct
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tests.support.site import free_port, wait_until

_NGINX = """
daemon off; master_process off; pid {home}/pid; error_log {home}/errors;
events {{}}
http {{
    types {{ text/html html; text/css css; text/javascript js; image/png png; image/svg+xml svg;
             image/gif gif; image/jpeg jpg; text/plain txt; }}
    default_type application/octet-stream;
    log_format brief '$status $request_uri';
    access_log {home}/access brief; absolute_redirect off; sendfile on;
    client_body_temp_path {home}; proxy_temp_path {home}; fastcgi_temp_path {home};
    uwsgi_temp_path {home}; scgi_temp_path {home};
    server {{ listen 127.0.0.1:{port}; root {root}; {more} }}
}}
"""
_SO_TIMESTAMPNS = 35


@contextmanager
def nginx(home: Path, root: Path, more: str = "") -> Iterator[str]:
    """Serve `root`, and give its origin. `home`/access lists each answer's status and path."""
    port = free_port()
    (home / "nginx.conf").write_text(_NGINX.format(home=home, port=port, root=root, more=more))

    def is_up() -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-e", home / "errors", "-c", home / "nginx.conf"]) as process:
        try:
            wait_until(is_up, 10)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


class Arrival(NamedTuple):
    time: float  # by the kernel, so that a busy server does not blur it
    address: str
    path: str


class GeneratedSite:
    """On each address, page n links to a menu and to its children in a tree of `pages` pages.

    It answers proxy requests alike, and so can stand for any number of hosts.
    """

    def __init__(
        self, pages: int, addresses: list[str] | None = None, wait: Callable[[str], float] = lambda address: 0
    ) -> None:
        self.pages = pages
        self.port = free_port()
        self.addresses = addresses or ["127.0.0.1"]
        self.arrivals: list[Arrival] = []
        self._wait = wait
        self._sockets: set[socket.socket] = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)

    def url(self, address: str = "127.0.0.1") -> str:
        return f"http://{address}:{self.port}/0"

    def __enter__(self) -> "GeneratedSite":
        for address in self.addresses:
            listener = socket.create_server((address, self.port), backlog=128)
            listener.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
            self._sockets.add(listener)
            self._loop.add_reader(listener, self._accept, listener, address)
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        for one in self._sockets:
            one.close()

    def _accept(self, listener: socket.socket, address: str) -> None:
        connection, _ = listener.accept()
        self._sockets.add(connection)
        self._loop.add_reader(connection, self._read, connection, address)

    def _read(self, connection: socket.socket, address: str) -> None:
        request, stamps = b"", []
        with suppress(ConnectionError):
            request, stamps, _, _ = connection.recvmsg(65536, 64)
        if not request:
            self._loop.remove_reader(connection)
            self._sockets.remove(connection)
            connection.close()
            return
        seconds, nanoseconds = struct.unpack("ll", stamps[0][2]) if stamps else (time.time(), 0)
        path = request.split()[1].decode()
        self.arrivals.append(Arrival(seconds + nanoseconds / 1e9, address, path))
        if wait := self._wait(address):
            self._loop.call_later(wait, self._answer, connection, path)
        else:
            self._answer(connection, path)

    def _answer(self, connection: socket.socket, path: str) -> None:
        name, body = path.rpartition("/")[2], ""
        if name.isdigit():
            first = 4 * int(name) + 1
            linked = (n for n in (*range(10), *range(first, first + 4)) if n < self.pages)
            links = "".join(f'<a href="/{n}">page {n}</a> ' for n in linked)
            body = f"<!doctype html><title>Page {name}</title><p>{f'Words of page {name}. ' * 200}</p>{links}"
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: {len(body)}"
        with suppress(OSError):
            connection.sendall(f"{head}\r\n\r\n{body}".encode())
