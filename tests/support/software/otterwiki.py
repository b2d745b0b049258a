"""An Otter Wiki, which keeps its pages in git, and shows the source and blame of each at each revision."""

from urllib.parse import quote

from tests.support.software.articles import (
    ARTICLES,
    FEATURED,
    GROUPS,
    HOME_PHRASE,
    IMAGES,
    REVISIONS,
    UPLOAD,
    tickets,
    write_uploads,
)
from tests.support.software.program import ADMIN, PASSWORD, PYPI_PROGRAMS, Program, sqlite_tables

ORDERS = tickets(48)
COMMITS_OF_A_PAGE = 100
ADD_ADMIN = f"""
from datetime import UTC, datetime
from werkzeug.security import generate_password_hash
from otterwiki.server import app, db
from otterwiki.models import User
with app.app_context():
    now, secret = datetime.now(UTC), generate_password_hash({PASSWORD!r})
    admin = User(name={ADMIN!r}, email={ADMIN!r}, password_hash=secret, first_seen=now, last_seen=now)
    admin.is_admin = admin.is_approved = admin.email_confirmed = True
    db.session.add(admin)
    db.session.commit()
"""


class OtterWiki(Program):
    """73 pages in four folders, and five attachments, written in 122 commits. Only members may edit."""

    def is_logged_in(self, cookies):
        return b"/-/logout" in self.get(self.url, cookies)

    def snapshot(self):
        repository = {"commits": self._git("log", "--oneline"), "files": self._git("status", "--short")}
        return repository | sqlite_tables(self.folder / "site.db", {"cache", "user.last_seen"})

    def _login_form(self):
        return "/-/login", "email", "password"

    def _settings(self):
        return {
            "PYTHONPATH": str(PYPI_PROGRAMS.parent / "otterwiki"),
            "REPOSITORY": str(self.folder / "wiki"),
            "SQLALCHEMY_DATABASE_URI": f"sqlite:///{self.folder}/site.db",
            "SECRET_KEY": "only for a site on loopback",
            "WRITE_ACCESS": "REGISTERED",
            "ATTACHMENT_ACCESS": "REGISTERED",
        }

    def _install(self):
        self._run("git", "init", "--quiet", "wiki")
        write_uploads(self.folder / "wiki" / "home")
        self.files = [f"{self.url}Home/{name}" for name in (*IMAGES, UPLOAD)]
        self._commit("Add the photos")
        links = " ".join(map(_link, FEATURED))
        self._write("Home", f"{HOME_PHRASE}. See {links} and [how to plant](/Home/{UPLOAD}).", HOME_PHRASE)
        for revision in range(1, REVISIONS + 1):
            for one in ARTICLES:
                text = f"{one.text(revision)}\n\n![](/Home/{one.image}) {' '.join(map(_link, one.related))}"
                self._write(_name(one), text, one.phrase)
        for one in ORDERS:
            self._write(f"Orders/Order {one.number}", f"{one.description} {one.phrase}.", one.phrase)

        commits = self._git("log", "--format=%H").split()
        lists = ["-/index", "-/changelog", "Orders", *GROUPS, "Home/attachments"]
        lists += [f"-/changelog/{one[:6]}" for one in commits[COMMITS_OF_A_PAGE::COMMITS_OF_A_PAGE]]
        lists += [f"-/commit/{one[:6]}" for one in commits]
        self.overviews = [self.url + path for path in lists] + [f"{url}/history" for url in self.pages]
        self._run(PYPI_PROGRAMS / "python", "-c", ADD_ADMIN)
        # Its threads share one git process, and parallel requests then fail or hang.
        command = [PYPI_PROGRAMS / "python", "-m", "flask", "--app=otterwiki.server", "run"]
        self._serve(lambda port: [*command, "--without-threads", "--host=127.0.0.1", f"--port={port}"])

    def _write(self, name, text, phrase):
        path = self.folder / "wiki" / f"{name.lower()}.md"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"# {name.split('/')[-1]}\n\n{text}\n")
        self._commit(f"Work on {name}")
        self.pages[self.url + quote(name)] = phrase

    def _commit(self, message):
        self._git("add", ".")
        self._git("-c", f"user.name={ADMIN}", "-c", f"user.email={ADMIN}", "commit", "--message", message)

    def _git(self, *words):
        return self._run("git", "-C", "wiki", *words)


def _name(article):
    return f"{article.group}/{article.title}".replace(".", "")  # it allows no dot in a name


def _link(article):
    return f"[{article.title}](/{quote(_name(article))})"
