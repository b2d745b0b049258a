"""Build a crawl: its parts, and its features in their order."""

from collections.abc import Callable, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Any

from crawlerproject.crawling.chain import Chain
from crawlerproject.crawling.commit import Committed, Committer
from crawlerproject.crawling.engine import Client, Engine
from crawlerproject.crawling.feature import Feature
from crawlerproject.crawling.follow import LinkFollower
from crawlerproject.crawling.gate import HostGate
from crawlerproject.crawling.heartbeat import Heartbeat
from crawlerproject.crawling.masking import open_masker
from crawlerproject.crawling.parsing import Parser
from crawlerproject.crawling.parts import Crawl
from crawlerproject.crawling.shutdown import Shutdown
from crawlerproject.crawling.tracker import AttemptTracker
from crawlerproject.crawling.workspace import Workspace

# Each step of a URL's way goes through these from the top.
FEATURES = (
    "features.sitemaps.feature:Sitemaps",
    "features.actions.words:WordGuard",  # a request that it leaves without the login is no sign of trouble
    "features.trouble.feature:Trouble",  # early, so that no other takes a wall for the page
    "features.passwords.feature:Passwords",
    "features.link_check.feature:LinkCheck",
    "features.rendering.feature:Rendering",  # before those that read the page
    "features.guesses.feature:Guesses",  # after rendering, which may have the file already
    "features.playlists.feature:PlaylistVariables",
    "features.actions.feature:ActionGuard",
    "features.soft_404.feature:Soft404",  # before junk learns from the page
    "features.trouble.walls:Walls",
    "features.trouble.idle_login:IdleLogin",
    "features.junk.feature:Junk",
    "crawling.outputs:SiteMap",
    "crawling.outputs:Files",
    "features.corpus.feature:Corpus",
    "crawling.outputs:Warc",
    "features.upload.feature:Upload",
)


@cache
def feature_classes() -> list[type[Feature]]:
    return [resolve_name(f"crawlerproject.{name}") for name in FEATURES]


def check_options(given: Mapping[str, Any], *, is_generic: bool = True) -> None:
    for feature in feature_classes():
        feature.check_options(given, is_generic=is_generic)


def assemble(
    workspace: Workspace,
    engine: Engine,
    build_client: Callable[[Crawl], Client] | None,
    on_commit: Callable[[list[Committed]], None],
) -> tuple[Crawl, Chain]:
    """`build_client` is None for another project's spider. The outputs follow, with `add_output`."""
    config, frontier, is_generic = workspace.config, workspace.frontier, build_client is not None
    shutdown = Shutdown(engine, workspace.folder)
    committer = Committer(workspace, shutdown, on_commit)
    masker = open_masker(workspace, keeps_cookies=is_generic)
    tracker = AttemptTracker(frontier.pacing, config, masker, committer.submit)
    outputs: set[str] = set()
    crawl = Crawl(
        workspace=workspace,
        engine=engine,
        is_generic=is_generic,
        outputs=outputs,
        tracker=tracker,
        parser=Parser(workspace, tracker, outputs),
        gate=HostGate(config, frontier, tracker.connections, is_shared=workspace.is_shared),
        committer=committer,
        shutdown=shutdown,
        heartbeat=Heartbeat(workspace, workspace.started),
    )
    chain = Chain(crawl, LinkFollower(config, frontier, workspace.admission, workspace.catalog))
    crawl.render_probe = chain.render_probe
    try:
        if build_client is not None:
            crawl.client = build_client(crawl)
        add_output(crawl, chain, None)
    except BaseException:
        committer.close()
        workspace.close()
        raise
    return crawl, chain


def add_output(crawl: Crawl, chain: Chain, output: str | None) -> None:
    """Build the features of an output whose pipeline is enabled, or with None those that need no pipeline."""
    for feature in feature_classes() if output not in crawl.outputs else ():
        if feature.output == output and feature.is_wanted(crawl):
            chain.add(feature(crawl))
