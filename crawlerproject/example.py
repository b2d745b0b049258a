"""Crawl a small site served on loopback: `python -m crawlerproject.example [options]`."""

import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_BIRDS = {
    "heron": "The heron stands still in the shallows for minutes on end, and then strikes.",
    "kingfisher": "The kingfisher dives from a low branch and is back on it within two seconds.",
    "dipper": "The dipper walks along the bed of fast streams, turning stones for larvae.",
}
_STYLE = "body { font-family: serif; background: url(waves.svg) repeat-x; }"
_WAVES = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="8"><path d="M0 4q10-8 20 0t20 0"/></svg>'


def _page(title: str, body: str) -> tuple[str, str]:
    head = f'<meta charset="utf-8"><title>{title}</title><link rel="stylesheet" href="/style.css">'
    menu = '<nav><a href="/">Home</a></nav>'
    return "text/html", f'<!doctype html><html lang="en">{head}{menu}<main><h1>{title}</h1>{body}</main>'


_LIST = "".join(f'<li><a href="/birds/{bird}.html">The {bird}</a>' for bird in [*_BIRDS, "dodo"])
_SITE = {
    "/": _page("River birds", f'<p>Notes from the bank.<ul>{_LIST}</ul><a href="/private/">Drafts</a>'),
    **{f"/birds/{bird}.html": _page(bird.title(), f"<p>{text}") for bird, text in _BIRDS.items()},
    "/style.css": ("text/css", _STYLE),
    "/waves.svg": ("image/svg+xml", _WAVES),
    "/robots.txt": ("text/plain", "User-agent: *\nDisallow: /private/\n"),
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        media_type, text = _SITE.get(self.path, ("text/plain", "Not found"))
        self.send_response(200 if self.path in _SITE else 404)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def main(options: list[str]) -> int:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        print(f"Serving an example site at {url}. One of its links is broken.", flush=True)
        # The port differs each time, so the last example's crawl cannot be resumed.
        command = ["crawl", url, "--out=download/example", "--overwrite=remove", *options]
        return subprocess.call([sys.executable, "-m", "crawlerproject", *command])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
