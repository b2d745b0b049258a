"""The one function that runs a crawl. It imports Scrapy and Redis only once it needs them."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial

from crawlerproject.assembly import check_options
from crawlerproject.core.extract.pool.process import head_start
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.options import Options, gather_options
from crawlerproject.core.utils.interrupts import interruptible
from crawlerproject.crawling.opening import NotForOneProcess, open_workspace
from crawlerproject.crawling.run_plan import RunPlan
from crawlerproject.crawling.summary import Summary
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.extensions.displays import Display
from crawlerproject.scrapy_bridge.process import SiteProcess
from crawlerproject.scrapy_bridge.shared_frontier import open_shared_frontier


def run_crawl(
    options: Mapping[str, object],
    settings: Mapping[str, str],
    display: Display,
    heading: str | None = None,
    on_open: Callable[[Workspace], None] = lambda workspace: None,
    downloaded: Mapping[str, Exchange] | None = None,
) -> Summary:
    """Crawl as the options say. They are given by name, and win over Scrapy's `settings`.

    Progress and warnings go to `display`. They begin with `heading`, or else with the folder's name.
    `on_open` is called before the first request. `downloaded` has responses that need no request again.
    A run that fails has the error in its summary. Raises CrawlError if the crawl cannot start, and
    KeyboardInterrupt if a second stop signal abandons it.
    """
    with interruptible():
        given = gather_options(options, settings)
        check_options(given)
        plan = RunPlan(given)
    # Workers need not wait while their supervisor imports Scrapy, unless it has settings to check.
    if settings or not plan.wants_workers:
        with _first_parser(plan), suppress(NotForOneProcess):
            process = SiteProcess(settings, given.get("out"))
            if downloaded:
                process.reuse(downloaded)
            with interruptible():
                workspace = open_workspace(plan, partial(open_shared_frontier, settings))
            from crawlerproject.extensions.progress import Progress

            with ExitStack() as unless_it_runs:
                unless_it_runs.callback(workspace.close)
                on_open(workspace)
                unless_it_runs.pop_all()
            return process.run(workspace, lambda: Progress(process.crawler, display, heading))
    from crawlerproject.workers.supervisor import supervise

    return supervise(plan, settings, display, heading, on_open)


def _first_parser(plan: RunPlan) -> AbstractContextManager[None]:
    """It goes unused if the folder's stored options turn out to call for another."""
    wanted = Options(
        **{name: plan.given[name] for name in ("outputs", "text", "timeout") if name in plan.given}
    )
    text_mode = wanted.text if "content" in wanted.outputs else None
    return head_start(text_mode, wanted.parser_timeout, loads_models=False)
