"""A proxy on loopback that speaks HTTP, CONNECT and SOCKS5, and reaches only loopback."""

import base64
import contextlib
import ipaddress
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit


class _Handler(socketserver.StreamRequestHandler):
    rbufsize = 0
    timeout = 60
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError, ValueError):
            first = self.rfile.read(1)
            upstream = self._socks() if first == b"\5" else self._http(first)
            if upstream:
                with upstream:
                    self._relay(upstream)

    def _connect(self, kind, host, port):
        proxy = self.server.proxy
        proxy.seen.append((kind, host, port))
        address = "127.0.0.1" if host == "localhost" or host.endswith(".test") else host
        with contextlib.suppress(OSError, ValueError):
            if ipaddress.ip_address(address).is_loopback:
                return socket.create_connection((address, port), self.timeout)
        return None

    def _http(self, first):
        method, target, version = (first + self.rfile.readline()).decode().split()
        lines = []
        while (line := self.rfile.readline()).strip():
            lines.append(line)
        login = self.server.proxy.login
        if login and b"Proxy-Authorization: Basic %s\r\n" % base64.b64encode(login.encode()) not in lines:
            self.wfile.write(b"HTTP/1.1 407 Who are you\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            return None
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        upstream = self._connect(method, url.hostname, url.port or 80)
        if upstream is None:
            self.wfile.write(b"HTTP/1.1 502 No way\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        elif method == "CONNECT":
            self.wfile.write(b"HTTP/1.1 200 Tunnel open\r\nX-Proxy: yes\r\n\r\n")
        else:
            path = "/" + target.split("/", 3)[3]
            kept = b"".join(
                line for line in lines if not line.lower().startswith((b"proxy-", b"connection:"))
            )
            upstream.sendall(f"{method} {path} {version}\r\n".encode() + kept + b"Connection: close\r\n\r\n")
            self._is_one_shot = True
        return upstream

    def _counted(self):
        return self.rfile.read(int.from_bytes(self.rfile.read(1)))

    def _socks(self):
        self._counted()
        login = self.server.proxy.login
        self.wfile.write(b"\5\2" if login else b"\5\0")
        if login:
            self.rfile.read(1)
            is_known = (self._counted() + b":" + self._counted()).decode() == login
            self.wfile.write(b"\1\0" if is_known else b"\1\1")
            if not is_known:
                return None
        kind = self.rfile.read(4)[3:]
        if kind == b"\3":
            host = self._counted().decode()
        else:
            host = str(ipaddress.ip_address(self.rfile.read(4 if kind == b"\1" else 16)))
        upstream = self._connect("SOCKS5", host, int.from_bytes(self.rfile.read(2)))
        self.wfile.write((b"\5\0" if upstream else b"\5\5") + b"\0\1" + bytes(6))
        return upstream

    def _relay(self, upstream):
        other = {self.connection: upstream, upstream: self.connection}
        # Only the first request of a plain connection is rewritten, so the client must not send another.
        announces_close = getattr(self, "_is_one_shot", False)
        while ready := select.select(list(other), [], [], self.timeout)[0]:
            for source in ready:
                if not (data := source.recv(65536)):
                    return
                if announces_close and source is upstream:
                    data, announces_close = data.replace(b"\r\n", b"\r\nConnection: close\r\n", 1), False
                other[source].sendall(data)


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


class Proxy:
    """A context manager. `seen` lists (method or "SOCKS5", host, port). Names under .test mean 127.0.0.1."""

    def __init__(self, login=None):
        self.login = login  # "user:password"
        self.seen = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        self.host = f"127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, scheme="http"):
        return f"{scheme}://{self.login}@{self.host}" if self.login else f"{scheme}://{self.host}"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
