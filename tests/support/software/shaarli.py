"""Debian's Shaarli, whose tags can be mixed in any number, and which has a page for each day."""

import base64
import hashlib
import hmac
import json
import shutil
import time
from datetime import datetime, timedelta
from http.cookiejar import CookieJar

from tests.support.software.articles import TITLES, tickets
from tests.support.software.php import PhpSite
from tests.support.software.program import ADMIN, PASSWORD

NOTES = tickets(120)
NOTES_OF_A_PAGE, NOTES_OF_A_DAY = 20, 4
TAGS = [title.lower() for title in TITLES[:10] if " " not in title]
FIRST_DAY = datetime.fromisoformat("2024-03-01T10:00:00+00:00")
SECRET = "not-a-secret"
SETTINGS = {
    "credentials": {
        "login": ADMIN,
        "salt": "",
        "hash": hashlib.sha1(f"{PASSWORD}{ADMIN}".encode()).hexdigest(),
    },
    "general": {"title": "Arboretum", "timezone": "UTC", "retrieve_description": False},
    "updates": {"check_updates": False},
    "thumbnails": {"mode": "none"},
    "api": {"enabled": True, "secret": SECRET},
}


class Shaarli(PhpSite):
    """120 notes on 30 days, each with three tags."""

    rewrites = (("^/(?!robots.txt)", "/index.php", ""),)

    def __init__(self, folder):
        super().__init__(folder, pretty=True)

    def is_logged_in(self, cookies):
        return b"/admin/logout" in self.get(self.url, cookies)

    def snapshot(self):
        return {"notes": self._call("/api/v1/links?limit=all")}

    def _login_form(self):
        return "/login", "login", "password"

    def _install(self):
        self._serve_root()
        self._copy_program()
        for number, note in enumerate(NOTES):
            day = FIRST_DAY + timedelta(days=11 * (number // NOTES_OF_A_DAY))
            tags = [note.group.lower(), TAGS[number % len(TAGS)], TAGS[number // 7 % len(TAGS)]]
            fields = {"title": note.title, "description": f"{note.description} {note.phrase}.", "tags": tags}
            saved = self._call("/api/v1/links", fields | {"created": day.isoformat(), "private": False})
            self.pages[f"{self.origin}/shaare/{saved['shorturl']}"] = note.phrase
            if number % NOTES_OF_A_DAY == 0:
                self.overviews.append(f"{self.origin}/daily?day={day:%Y%m%d}")
        pages = (f"/?page={number}" for number in range(2, len(NOTES) // NOTES_OF_A_PAGE + 1))
        self.overviews += [self.origin + path for path in ("/", *pages, "/tags/cloud", "/tags/list")]

    def _copy_program(self):
        """Debian's code names its folders, so the copy is made to name ours."""
        shutil.copytree("/usr/share/shaarli", self.root, dirs_exist_ok=True, ignore_dangling_symlinks=True)
        places = {
            "/usr/share/shaarli": self.root,
            "/var/lib/shaarli": self.folder,
            "/var/cache/shaarli": self.folder,
        }
        for path in self.root.rglob("*.php"):
            code = path.read_bytes()
            for theirs, ours in places.items():
                code = code.replace(theirs.encode(), bytes(ours))
            path.write_bytes(code)
        for name in ("data", "cache", "pagecache"):
            (self.folder / name).mkdir()
        (self.folder / "data/config.json.php").write_text(f"<?php /*\n{json.dumps(SETTINGS)}\n*/ ?>")

    def _call(self, path, fields=None):
        """Its REST API wants a JSON Web Token."""
        signed = b".".join(
            _part(json.dumps(one).encode()) for one in ({"alg": "HS512"}, {"iat": int(time.time())})
        )
        token = signed + b"." + _part(hmac.digest(SECRET.encode(), signed, "sha512"))
        headers = {"Authorization": f"Bearer {token.decode()}", "Content-Type": "application/json"}
        return json.loads(self._open(path, CookieJar(), fields and json.dumps(fields).encode(), headers))


def _part(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=")
