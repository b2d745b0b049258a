"""django-machina, a forum whose posts have permalinks, and whose topics have a menu for moderators."""

from collections import Counter
from urllib.parse import quote

from tests.support.software.articles import ARTICLES, GROUPS, IMAGES, UPLOAD, tickets
from tests.support.software.django_program import DjangoProgram, pages_of
from tests.support.software.program import ADMIN

TICKETS = tickets(66)
MEMBERS = (ADMIN, "warden", "gardener")
TOPICS_OF_A_PAGE, POSTS_OF_A_PAGE = 20, 15
LONG_TOPICS = {7: ARTICLES[:16], 32: ARTICLES[8:]}
ATTACHMENTS = {1: UPLOAD, 2: IMAGES[0]}


class Machina(DjangoProgram):
    """66 topics in three forums, with two attachments and some edited posts. Two topics have two pages."""

    project = "board"
    volatile = (
        "forum_conversation_topic.views_count",
        "forum_tracking_forumreadtrack",
        "forum_tracking_topicreadtrack",
        "sqlite_sequence",
    )

    def is_logged_in(self, cookies):
        return b"/moderation/queue/" in self.get(self.url, cookies)

    def _login_form(self):
        return "/accounts/login/", "username", "password"

    def _install(self):
        self._create_project()
        topics = [_topic(ticket) for ticket in TICKETS]
        rights = ["can_see_forum", "can_read_forum", "can_download_file"]
        self._fill({"members": MEMBERS, "forums": GROUPS, "rights_of_visitors": rights, "topics": topics})
        forums = {name: f"{self.url}forum/{name.lower()}-{pk}/" for pk, name in enumerate(GROUPS, 1)}
        for ticket in TICKETS:
            slug = ticket.title.lower().replace(" ", "-").replace(".", "")
            url = f"{forums[ticket.group]}topic/{quote(slug)}-{ticket.number}/"
            self.pages[url] = ticket.phrase
            if ticket.number in LONG_TOPICS:
                self.pages[f"{url}?page=2"] = LONG_TOPICS[ticket.number][-1].phrase
        self.files = [f"{self.url}attachment/{number}/" for number in ATTACHMENTS]
        self.overviews = [self.url]
        for name, count in Counter(topic["forum"] for topic in topics).items():
            self.overviews += pages_of(forums[name], count, TOPICS_OF_A_PAGE)
        posts = Counter(post["member"] for topic in topics for post in topic["posts"])
        for pk, member in enumerate(MEMBERS, 1):
            profile = f"{self.url}member/profile/{pk}/"
            self.overviews += [profile, *pages_of(f"{profile}posts/", posts[member], POSTS_OF_A_PAGE)]
        self._serve_project()


def _topic(ticket):
    replies = (f"{one.text()} See order {ticket.number}." for one in LONG_TOPICS.get(ticket.number, ()))
    texts = [ticket.description, f"{ticket.phrase}.", *replies]
    posts = [
        {"member": MEMBERS[(ticket.number // 2 + number) % len(MEMBERS)], "text": text}
        for number, text in enumerate(texts)
    ]
    if ticket.number % 11 == 0:
        posts[0]["edited"] = "The gate was wrong"
    return {
        "forum": ticket.group,
        "title": ticket.title,
        "is_locked": ticket.is_closed,
        "posts": posts,
        "files": [f"uploads/{name}" for number, name in ATTACHMENTS.items() if number == ticket.number],
    }
