"""Calibre-Web, a library whose lists have their order in the path, and store the last one for each user."""

import contextlib
import json
import sqlite3
from collections import Counter
from math import ceil

from tests.support.software.articles import GROUPS, TITLES, tickets
from tests.support.software.program import ADMIN, HERE, PASSWORD, PYPI_PROGRAMS, Program, sqlite_tables

BOOKS = tickets(130)
BOOKS_OF_A_PAGE = 60
PACKAGES = PYPI_PROGRAMS.parent / "calibreweb"
# The lists of books that all share a value, by their name in URLs.
VALUES = {
    "author": [
        f"{name} {family}" for name in ("Ada", "Bo", "Cem", "Dee") for family in ("Moss", "Reed", "Thorn")
    ],
    "category": TITLES[:7],
    "series": [f"{name} notes" for name in GROUPS],
    "publisher": ("Gate Press", "Warden Books"),
    "ratings": (2, 4, 6, 8, 10),
}


class CalibreWeb(Program):
    """130 books with a cover each. Every fifth has a file, which visitors may download too."""

    def is_logged_in(self, cookies):
        return b"/admin/view" in self.get(self.url, cookies)

    def snapshot(self):
        volatile = {"user_session", "downloads", "sqlite_sequence"}
        library = sqlite_tables(self.folder / "library" / "metadata.db")
        return library | sqlite_tables(self.folder / "app.db", volatile)

    def _login_form(self):
        return "/login", "username", "password"

    def _settings(self):
        return {
            "PYTHONPATH": f"{PACKAGES}:{PACKAGES / 'calibreweb'}",
            "CALIBRE_DBPATH": str(self.folder),
            "CACHE_DIRECTORY": str(self.folder / "cache"),
            # No setting turns off its check for updates. With a proxy that has no host, it cannot connect.
            "https_proxy": "http://",
        }

    def _install(self):
        books, lists = [], Counter()
        for one in BOOKS:
            ids = {kind: 1 + one.number % len(values) for kind, values in VALUES.items()}
            text = f"{one.description} {one.phrase}."
            has_file = one.number % 5 == 0
            books.append(
                {"title": f"{one.title}, part {one.number}", "text": text, "has_file": has_file} | ids
            )
            self.pages[f"{self.url}book/{one.number}"] = one.phrase
            lists.update(f"{kind}/stored/{number}" for kind, number in ids.items())
            lists["language/stored/eng"] += 1
            if has_file:
                self.files.append(f"{self.url}download/{one.number}/txt/{one.number}.txt")
                lists["formats/stored/TXT"] += 1
            if VALUES["ratings"][ids["ratings"] - 1] == 10:
                lists["rated/stored/1"] += 1
        plan = {"admin": ADMIN, "password": PASSWORD, "values": VALUES, "books": books}
        self._run(PYPI_PROGRAMS / "python", "-P", HERE / "fill_calibre_web.py", stdin=json.dumps(plan))

        paths = ["", *(f"page/{page}" for page in _later_pages(len(BOOKS))), *VALUES, "language", "formats"]
        for path, count in lists.items():
            paths += [path, *(f"{path}/{page}" for page in _later_pages(count))]
        self.overviews = [self.url + path for path in paths]
        self._serve(self._command)

    def _command(self, port):
        # It takes its port from its settings alone.
        with contextlib.closing(sqlite3.connect(self.folder / "app.db")) as database, database:
            database.execute("UPDATE settings SET config_port = ?", (port,))
        return [PYPI_PROGRAMS / "python", "-m", "calibreweb", "-i", "127.0.0.1"]


def _later_pages(books):
    return range(2, ceil(books / BOOKS_OF_A_PAGE) + 1)
