"""A site may ignore the user's cookies from the start. The crawl then saves only what a visitor sees."""

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Flag
from crawlerproject.core.policy.secrets import COOKIES
from crawlerproject.core.urls.commands import says_log_out
from crawlerproject.crawling.feature import Feature, Verdict
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.trouble.response import asks_for_password, names_login


class IdleLogin(Feature):
    """Notices a start page that offers to log in, and not to log out, although the crawl has a session."""

    @classmethod
    def summary_lines(cls, workspace: Workspace) -> list[str]:
        if not (url := workspace.frontier.state.note(_note_name(workspace))):
            return []
        return [
            f"The site may have ignored your login, since the start page still links to {url[:120]}. "
            "Log in again, or give your browser's --user-agent if the session is tied to it."
        ]

    @classmethod
    def is_wanted(cls, crawl: Crawl) -> bool:
        stored = crawl.workspace.config.stored
        return crawl.is_generic and stored.is_logged_in and COOKIES in stored.secrets

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        self._offered: set[str] = set()

    async def on_response(self, attempt: Attempt) -> Verdict:
        entry, page, workspace = attempt.entry, attempt.page, self.crawl.workspace
        if page is not None and entry.flags & Flag.START:
            links = [link for link in page.links if link.kind == "link"]
            if any(says_log_out(link.text) or says_log_out(link.url) for link in links):
                workspace.frontier.state.put_note(_note_name(workspace), "")
            else:
                self._offered.update(link.url for link in links if names_login(link.url))
        elif page is not None and entry.url in self._offered and asks_for_password(page):
            workspace.frontier.state.put_note(_note_name(workspace), entry.url)
        return None


def _note_name(workspace: Workspace) -> str:
    return f"idle_login:{workspace.config.stored.generation}"
