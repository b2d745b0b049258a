"""Spirit, a forum whose comments have permalinks, and whose links to actions are posted by a script."""

from collections import Counter
from urllib.parse import quote

from tests.support.software.articles import ARTICLES, GROUPS, IMAGES, UPLOAD, tickets
from tests.support.software.django_program import DjangoProgram, pages_of
from tests.support.software.program import ADMIN

TICKETS = tickets(90)
MEMBERS = (ADMIN, "warden", "gardener")
CATEGORIES = {name: pk for pk, name in enumerate(GROUPS, 3)}  # it makes the first two itself
ROWS_OF_A_PAGE = 20
LONG_TOPICS = (7, 32)
ATTACHMENTS = {1: UPLOAD, 2: IMAGES[0], 44: IMAGES[1]}


class Spirit(DjangoProgram):
    """90 topics in three categories, with three files, likes and edits. Two topics have two pages.

    Only members see profiles and histories, so those are not among the real pages, which both roles share.
    """

    project = "forum"
    volatile = (
        "spirit_topic_topic.view_count",
        "spirit_user_userprofile.last_seen",
        "spirit_comment_bookmark_commentbookmark",
        "spirit_topic_notification_topicnotification.is_read",
        "spirit_topic_unread_topicunread",
        "sqlite_sequence",
    )

    def is_logged_in(self, cookies):
        return b"/st/admin/" in self.get(self.url, cookies)

    def _login_form(self):
        return "/user/login/", "username", "password"

    def _install(self):
        self._create_project()
        self._fill({"members": MEMBERS, "categories": CATEGORIES, "topics": [_topic(one) for one in TICKETS]})
        for ticket in TICKETS:
            slug = ticket.title.lower().replace(" ", "-").replace(".", "")
            url = f"{self.url}topic/{ticket.number}/{quote(slug)}/"
            self.pages[url] = ticket.phrase
            if ticket.number in LONG_TOPICS:
                self.pages[f"{url}?page=2"] = ARTICLES[-1].phrase
        self.files = [f"{self.url}media/{name}" for name in ATTACHMENTS.values()]
        self.overviews = pages_of(self.url, len(TICKETS), ROWS_OF_A_PAGE)
        for name, count in Counter(ticket.group for ticket in TICKETS).items():
            url = f"{self.url}category/{CATEGORIES[name]}/{name.lower()}/"
            self.overviews += pages_of(url, count, ROWS_OF_A_PAGE)
        self._serve_project()


def _topic(ticket):
    texts = [ticket.description, f"{ticket.phrase}."]
    if name := ATTACHMENTS.get(ticket.number):
        texts[1] += f" See [{name}](/media/{name})."
    if ticket.number in LONG_TOPICS:
        texts += [f"{one.text()} See order {ticket.number}." for one in ARTICLES]
    posts = [
        {"member": MEMBERS[(ticket.number // 2 + number) % len(MEMBERS)], "text": text}
        for number, text in enumerate(texts)
    ]
    if ticket.number % 11 == 0:
        posts[0]["addition"] = "The gate is the northern one."
    if ticket.number % 4 == 0:
        posts[1]["liked_by"] = posts[0]["member"]
    return {"forum": ticket.group, "title": ticket.title, "is_closed": ticket.is_closed, "posts": posts}
