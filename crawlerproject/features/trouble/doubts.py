"""The URLs that may have met a wall, and that the summary names since they have not failed."""

from crawlerproject.core.model.entry import Entry, State
from crawlerproject.core.utils.recent import Recent
from crawlerproject.core.utils.wording import counted
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.trouble.candidate import Candidate
from crawlerproject.features.trouble.surroundings import Surroundings
from crawlerproject.features.trouble.wall_signs import may_be_notice

_NOTICES, _LOGIN_REDIRECTS = "notices", "login_redirects"


class Doubts:
    """Keeps a list of keys for each kind of doubt."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._state = workspace, workspace.frontier.state
        self._notices: Recent[str, bool] = Recent(10_000)  # by key

    def names(self, entry: Entry) -> bool:
        return entry.key in self._notices

    def note_saved(self, page: Candidate, site: Surroundings) -> None:
        key, name = page.entry.key, _list_name(self._workspace, _NOTICES)
        if key not in self._notices and may_be_notice(page, site):
            self._notices[key] = True
            self._state.extend_list(name, [key])
        elif key in self._notices and page.is_as_linked:
            self._state.extend_list(f"{name}:cleared", [key])

    def note_login_redirect(self, source: Entry) -> None:
        self._state.extend_list(_list_name(self._workspace, _LOGIN_REDIRECTS), [source.key])


def describe_doubts(workspace: Workspace) -> list[str]:
    lines = []
    if urls := _done_urls(workspace, _NOTICES):
        lines.append(
            f"Saved, but short and unlike their links, so perhaps notices: {counted(len(urls), 'page')}, "
            f"such as {min(urls)[:120]}. To ask again, add --refresh."
        )
    if urls := _done_urls(workspace, _LOGIN_REDIRECTS):
        lines.append(
            f"Only for members, since they redirect to a login page: {counted(len(urls), 'URL')}, "
            f"such as {min(urls)[:120]}. To fetch them: {workspace.command} --refresh --login FILE"
        )
    return lines


def _done_urls(workspace: Workspace, kind: str) -> list[str]:
    state, name = workspace.frontier.state, _list_name(workspace, kind)
    keys = set(state.read_list(name)).difference(state.read_list(f"{name}:cleared"))
    return [
        row.entry.url for row in workspace.frontier.inspector.lookup_many(keys) if row.state == State.DONE
    ]


def _list_name(workspace: Workspace, kind: str) -> str:
    return f"{kind}:{workspace.config.stored.generation}"
