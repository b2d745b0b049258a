"""django-wiki, whose articles form a tree, and have a tab for each thing that can be done with them."""

from tests.support.software.articles import (
    ARTICLES,
    FEATURED,
    GROUPS,
    HOME_PHRASE,
    IMAGES,
    REVISIONS,
    UPLOAD,
    tickets,
)
from tests.support.software.django_program import DjangoProgram

TICKETS = tickets(36)
SECTIONS = (*GROUPS, "Orders")
ATTACHMENTS = {ARTICLES[0]: UPLOAD, ARTICLES[1]: IMAGES[0]}


class DjangoWiki(DjangoProgram):
    """24 articles with three revisions each, two attachments, and 36 work orders, listed on two pages."""

    project = "handbook"

    def is_logged_in(self, cookies):
        return b"/_accounts/logout/" in self.get(self.url, cookies)

    def _login_form(self):
        return "/_accounts/login/", "username", "password"

    def _log_in(self, jar):
        super()._log_in(jar)
        self._open("/_settings/", jar)  # the first view writes the user's default settings for notifications

    def _install(self):
        self._create_project()
        plan = []

        def plant(path, title, phrase, revisions, files=()):
            plan.append({"path": path, "title": title, "revisions": revisions, "files": files})
            self.pages[self.url + path] = phrase
            self.overviews.append(f"{self.url}{path}_history/")

        plant("", "Arboretum", HOME_PHRASE, [f"{HOME_PHRASE}. {_links(FEATURED)}"])
        for name in SECTIONS:
            phrase = f"The wardens keep their {name.lower()} notes here"
            plant(f"{name.lower()}/", name, phrase, [f"{phrase}."])
        for one in ARTICLES:
            revisions = [f"{one.text(number + 1)} {_links(one.related)}" for number in range(REVISIONS)]
            files = [f"uploads/{ATTACHMENTS[one]}"] if one in ATTACHMENTS else []
            plant(_path(one), one.title, one.phrase, revisions, files)
        for one in TICKETS:
            plant(f"orders/order-{one.number}/", one.title, one.phrase, [f"{one.description} {one.phrase}."])
        self._fill(plan)
        lists = ("_dir/", *(f"{name.lower()}/_dir/" for name in SECTIONS), "orders/_dir/?page=2")
        self.overviews += [self.url + path for path in lists]
        for number, article in enumerate(ATTACHMENTS, 1):
            attachments = f"{self.url}{_path(article)}_plugin/attachments/"
            self.files.append(f"{attachments}download/{number}/")
            self.overviews += [attachments, f"{attachments}history/{number}/"]
        self._serve_project()


def _path(article):
    slug = article.title.lower().replace(" ", "-").replace(".", "-").replace("é", "e")
    return f"{article.group.lower()}/{slug}/"


def _links(articles):
    return "See " + " and ".join(f"[{one.title}](/{_path(one)})" for one in articles) + "."
