"""Where the scope has left out what the user probably wanted, and the option that brings it in."""

import re
import shlex

from crawlerproject.core.storage.queries.summary import out_of_scope_on_start_hosts, out_of_scope_pages
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.urls.scope import folder_of
from crawlerproject.core.utils.wording import counted
from crawlerproject.crawling.workspace import Workspace

_FEW_PAGES = 5


def scope_hints(workspace: Workspace, pages: int, *, is_finished: bool) -> list[str]:
    if workspace.spider or workspace.config.options.check_links:
        return []
    return _overruled_patterns(workspace) or (_narrow_root(workspace, pages) if is_finished else [])


def _overruled_patterns(workspace: Workspace) -> list[str]:
    """`allow` only narrows the scope, but users expect it to widen it too."""
    lines = []
    for pattern in workspace.config.options.allow:
        outside, example = out_of_scope_pages(workspace.db, re.compile(pattern))
        if example is not None:
            lines.append(
                f"--allow {shlex.quote(pattern)} matches {counted(outside, 'URL')} outside the scope, "
                f"such as {example[:120]}. To crawl them, add {_way_in(workspace, example)}."
            )
    return lines


def _narrow_root(workspace: Workspace, pages: int) -> list[str]:
    """A start URL deep in a site makes a root that most of its own links lie outside."""
    options = workspace.config.options
    if options.scope != "root" or options.root or not 0 < pages <= _FEW_PAGES:
        return []
    outside, example = out_of_scope_on_start_hosts(workspace.db)
    if outside < pages or example is None:
        return []
    return [
        f"The start URL's folder held only {counted(pages, 'page')}. To crawl the {outside:,} more that were "
        f"linked on the same host, add --root {shlex.quote(folder_of(example))} or --scope host."
    ]


def _way_in(workspace: Workspace, url: str) -> str:
    parts = split_url(url)
    if workspace.config.policy.scope.has_root_on(parts):
        return "--scope host"
    return f"--allowed-domains {shlex.quote(parts.hostname)}"
