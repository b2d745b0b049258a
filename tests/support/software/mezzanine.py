"""Mezzanine, a CMS with a blog, whose administrator edits each page in place."""

from collections import Counter

from tests.support.software.articles import ARTICLES, GROUPS, IMAGES, UPLOAD, tickets
from tests.support.software.django_program import DJANGO, DjangoProgram, pages_of
from tests.support.software.program import ADMIN, PYPI_PROGRAMS

TICKETS = tickets(48)
AUTHORS = (ADMIN, "warden")
MONTHS, POSTS_OF_A_PAGE = 4, 5
ATTACHMENTS = {ARTICLES[0]: UPLOAD, ARTICLES[1]: IMAGES[0]}


class Mezzanine(DjangoProgram):
    """27 pages in a tree, two files, and 48 rated blog posts, each with its phrase in a comment.

    The administration is not among the real pages, which are the same for both roles.
    """

    project = "journal"
    # Each view of a post saves it again, in search of a short URL.
    volatile = ("blog_blogpost.short_url", "blog_blogpost.updated", "sqlite_sequence")

    def snapshot(self):
        # The media library has no table.
        uploads = (self.folder / "media" / "uploads").glob("[!.]*")
        return super().snapshot() | {"uploads": {one.name: one.stat().st_size for one in uploads}}

    def is_logged_in(self, cookies):
        return b"/admin/logout/" in self.get(self.url, cookies)

    def _login_form(self):
        return "/admin/login/?next=/", "username", "password"

    def _settings(self):
        # It needs an older Django than the other programs, so it has a folder of packages to itself.
        return super()._settings() | {"PYTHONPATH": str(PYPI_PROGRAMS.parent / "mezzanine")}

    def _install(self):
        self._create_project()
        pages = [{"slug": "blog", "title": "Blog"}]  # puts the blog in the menu

        def plant(slug, title, phrase, text):
            pages.append({"slug": slug, "title": title, "content": f"<p>{text}</p>"})
            self.pages[f"{self.url}{slug}/"] = phrase

        for name in GROUPS:
            phrase = f"The wardens keep their {name.lower()} notes here"
            plant(name.lower(), name, phrase, f"{phrase}.")
        for one in ARTICLES:
            text = one.text()
            if name := ATTACHMENTS.get(one):
                text += f' See <a href="/media/uploads/{name}">{name}</a>.'
                self.files.append(f"{self.url}media/uploads/{name}")
            plant(f"{one.group.lower()}/{_slug(one.title)}", one.title, one.phrase, text)

        posts, lists = [], Counter()
        for ticket in TICKETS:
            month = 1 + ticket.number % MONTHS
            post = _post(ticket, month)
            posts.append(post)
            self.pages[f"{self.url}blog/{post['fields']['slug']}/"] = ticket.phrase
            lists.update(f"{kind}/{post[kind].lower()}/" for kind in ("category", "tag", "author"))
            lists.update(("", f"archive/2024/{month}/"))
        self._fill({"pages": pages, "posts": posts})
        self.overviews = [self.url]
        for path, count in lists.items():
            self.overviews += pages_of(f"{self.url}blog/{path}", count, POSTS_OF_A_PAGE)
        # With --insecure, Mezzanine's own handler of media files fails, so urls.py serves the files.
        self._serve(lambda port: [*DJANGO, "runserver", "--noreload", f"127.0.0.1:{port}"])


def _post(ticket, month):
    return {
        "fields": {
            "title": ticket.title,
            "slug": f"{_slug(ticket.title)}-{ticket.number}",
            "content": f"<p>{ticket.description}</p>",
            "publish_date": f"2024-{month:02}-{1 + ticket.number // MONTHS:02}T12:00Z",
        },
        "author": AUTHORS[ticket.number // 5 % len(AUTHORS)],
        "category": ticket.group,
        "tag": ticket.title.split()[0].lower(),
        "comment": f"{ticket.phrase}.",
    }


def _slug(title):
    return title.lower().replace(" ", "-").replace(".", "").replace("é", "e")
