"""A site of numbered pages that can be made to fail on everything, in each of the ways that real ones do."""

import os
import threading

from tests.support.site import Raw, Reply, Site, page, redirect

LOGIN_FORM = '<title>Sign in</title><form><input name="user"><input type="password" name="pw"></form>'


def _challenge(hit):
    script = '<script src="/challenge.js"></script>'
    return f"<title>Just a moment...</title>{script}<p>Checking your browser.<p>Ray {os.urandom(12).hex()}"


def _maintenance(hit):
    text = f"Wir sind gleich wieder da. Sie wollten zu {hit.path} ({os.urandom(12).hex()})"
    return page("/status", title="Wartung", text=text)


def _notice(paragraphs):
    text = "on ruuhkautunut juuri nyt, ja sivua ei voitu ladata kokonaan tällä kertaa."
    return "<title>Hetki</title><h1>Hetki</h1>" + "".join(f"<p>Palvelu {n} {text}" for n in range(paragraphs))


# What each trouble sends, and the reason that a crawl with no cookies gives for it.
TROUBLES = {
    "502": (lambda hit: Reply("Bad gateway", 502), "host_down"),
    "521": (lambda hit: Reply("Web server is down", 521), "host_down"),
    "refused": (lambda hit: Raw(b""), "host_down"),
    "reset": (lambda hit: Raw(b""), "host_down"),
    "cut": (lambda hit: Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n<title>Half"), "host_down"),
    "429": (lambda hit: Reply("Slow down", 429, headers={"Retry-After": "1"}), "blocked"),
    "403": (lambda hit: Reply("Forbidden", 403), "blocked"),
    "challenge": (_challenge, "blocked"),
    "login redirect": (lambda hit: redirect(f"/login?next={hit.path}"), "blocked"),
    "login page": (lambda hit: LOGIN_FORM, "blocked"),
    "unknown page": (_maintenance, "blocked"),
    "unknown redirect": (lambda hit: redirect("/sorry"), "blocked"),
    "unknown notice": (lambda hit: _notice(1), "blocked"),
    "unknown long page": (lambda hit: _notice(50), "blocked"),
}


def article(number):
    words = " ".join(
        f"Sentence {line} of article {number} tells of thing {number * line}." for line in range(30)
    )
    title = f"Article {number}"
    return f"<!doctype html><title>{title}</title><article><h1>{title}</h1><p>{words}</article>"


class TroubledSite:
    """While `trouble` names one of TROUBLES, every request meets it. `on_request(count)` may set it."""

    def __init__(self, pages, host="127.0.0.1"):
        self.trouble = None
        self.on_request = lambda count: None
        self.hits = []
        self.troubled_hits = []
        paths = [f"/a/{number}.html" for number in range(pages)]
        self.routes = {"/": page(*paths, title="Index")} | {path: article(n) for n, path in enumerate(paths)}
        self._lock = threading.RLock()
        self._address = host
        self._site = None
        self._listen(0)

    def _listen(self, port):
        self._site = Site({"*": self._reply, "/robots.txt": self._reply}, self._address, port=port)
        self.port, self.host, self.origin, self.url = (
            self._site.port,
            self._site.host,
            self._site.origin,
            self._site.url,
        )

    def _reply(self, hit):
        with self._lock:
            self.hits.append(hit)
            self.on_request(len(self.hits))
            trouble = self.trouble
        if trouble is None:
            reply = self.routes.get(hit.path)
            return reply(hit) if callable(reply) else reply
        self.troubled_hits.append(hit)
        return TROUBLES[trouble][0](hit)

    def begin(self, trouble):
        with self._lock:
            self.end()
            self.trouble = trouble
            if trouble == "refused":
                self._site.close()

    def end(self):
        with self._lock:
            if self.trouble == "refused":
                self._listen(self.port)
            self.trouble = None

    def begin_at(self, request, trouble):
        """From that request on, counted from now."""
        first = len(self.hits) + request
        self.on_request = lambda count: count == first and self.begin(trouble)

    def close(self):
        self.end()
        self._site.close()


def saved(out, site):
    """What a user gets from a crawl, without times and without the site's address."""

    def rows(name):
        return sorted(
            str(list(row.values())).replace(site.origin, "").replace(f"_{site.port}/", "/")
            for row in out.table(name)
        )

    return {
        **{name: rows(name) for name in ("urls.csv", "site_map.csv", "broken_links.csv")},
        "files": {name.partition("/")[2]: body for name, body in out.files().items()},
        "texts": {path: document["text"] for path, document in out.documents(site).items()},
    }
