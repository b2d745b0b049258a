"""A trial that failed may have acted first. It is sent again only once something shows it to be a page."""

import json
from collections.abc import Callable, Sequence

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import State
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.policy.admission import new_entry
from crawlerproject.core.policy.secrets import SPIDER_LOGIN
from crawlerproject.core.utils.wording import counted
from crawlerproject.crawling.engine import SideRequest
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.responses import process_response
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.actions import evidence, visitor
from crawlerproject.features.actions.evidence import Tried
from crawlerproject.features.actions.shapes import Shape, take_apart

SENT_ONCE = "it may act, and was sent only once"


class UnansweredTrials:
    """Lists each with its shape. `tried` gives the URLs of a URL's layout that have gone alone."""

    def __init__(self, crawl: Crawl, tried: Callable[[str], Sequence[Tried]]) -> None:
        self._crawl, self._workspace = crawl, crawl.workspace
        self._tried = tried

    def add(self, url: str, shape: Shape) -> None:
        self._workspace.frontier.state.extend_list(
            _list_name(self._workspace), [json.dumps([url, shape.values])]
        )

    async def is_public_page(self, label: str, attempt: Attempt) -> bool:
        """Whether a visitor gets a page there. Without the login, an action has no power."""
        url, config = attempt.entry.url, self._workspace.config
        if SPIDER_LOGIN in config.stored.secrets or visitor.may_carry_key(url):
            return False
        response = (await self._crawl.client.fetch(SideRequest(url, as_visitor=True), attempt)).whole
        if response is None or response.status != 200:
            return False
        entry = new_entry(url, config.url_keys)
        page = await self._crawl.parser.page_of(response, process_response(entry, response))
        return page is not None and visitor.is_page_for_link(entry, label, page)

    def repeat_pages(self) -> None:
        """Queue those again that the other URLs of their shape have since shown to be pages."""
        frontier, keys = self._workspace.frontier, self._workspace.config.url_keys
        for url, shape, _ in _still_failed(self._workspace):
            is_page = evidence.is_like_pages(url, shape, self._tried(url))
            if is_page and frontier.state.extend_list(f"{_list_name(self._workspace)}:repeated", [url]):
                frontier.queue.repeat(keys.key(url), 0)


def describe_unanswered(workspace: Workspace) -> list[str]:
    """A 500 is the site's own answer. Any other error might have passed with the retry that we held back."""
    failed = {url: reason for url, _, reason in _still_failed(workspace)}
    if not (urls := [url for url in failed if not failed[url].startswith(Reason.HTTP_ERROR.because("500"))]):
        return []
    return [
        f"Not sent again after an error, since a link with the login may act: {counted(len(urls), 'URL')}, "
        f"such as {visitor.without_keys(urls[0])[:120]}. To try again, add --retry-failed."
    ]


def _still_failed(workspace: Workspace) -> list[tuple[str, Shape, str]]:
    found = []
    for url, values in map(json.loads, workspace.frontier.state.read_list(_list_name(workspace))):
        row = workspace.frontier.inspector.lookup(workspace.config.url_keys.key(url))
        if row and row.state == State.FAILED and (reason := row.entry.reason or "").endswith(SENT_ONCE):
            found.append((url, take_apart(url)._replace(values=tuple(values)), reason))
    return found


def _list_name(workspace: Workspace) -> str:
    return f"unanswered:{workspace.config.stored.generation}"
