"""How a run ended: what was saved where, what failed and why, and the exit status."""

import shlex
from dataclasses import dataclass, field

from crawlerproject.core.model.entry import State
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.policy.host_holds import Hold
from crawlerproject.core.policy.junk_rules import JunkRule, describe_junk_rule, junk_rules
from crawlerproject.core.policy.secrets import COOKIES, HEADERS, NO_LOGIN, SPIDER_LOGIN
from crawlerproject.core.storage.folder import Folder
from crawlerproject.core.storage.queries import summary as queries
from crawlerproject.core.storage.renderings import screenshot_count
from crawlerproject.core.utils.wording import byte_count, clock, counted, printable
from crawlerproject.crawling.hints import scope_hints
from crawlerproject.crawling.renewal import how_to_log_in_again
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.errors import CrawlError

INTERRUPTED = 130
_MOST_CAUSES = 6
_MOST_JUNK_RULES = 20
_MOST_SHARED_URLS_READ = 100_000


@dataclass
class Summary:
    """The closing message of a run, and its exit status."""

    folder: Folder
    close_reason: str
    seconds: float = 0.0
    error: CrawlError | None = None
    limit: str | None = None
    lines: list[str] = field(default_factory=list)
    shortfalls: list[str] = field(default_factory=list)  # what is missing through a fault of ours

    @property
    def exit_status(self) -> int:
        if self.error is not None:
            return self.error.exit_status
        return INTERRUPTED if self.close_reason == "shutdown" else 0

    def text(self) -> str:
        if self.error is not None:
            ending = "Stopped"
        elif self.limit:
            ending = f"Reached {self.limit}"
        elif self.shortfalls and self.close_reason == "finished":
            ending = "Incomplete"
        else:
            endings = {"finished": "Finished", "shutdown": "Interrupted", "patience": "Stopped waiting"}
            ending = endings.get(self.close_reason, f"Stopped ({self.close_reason})")
        lines = [f"{ending} after {clock(self.seconds)}.", *self.shortfalls, *self.lines]
        return "\n".join(map(printable, lines))


def summarise(
    summary: Summary,
    workspace: Workspace,
    outputs: set[str],
    feature_lines: list[str],
    *,
    is_full: bool,
    was_idle: bool,
) -> None:
    counts, totals, options = (
        workspace.frontier.inspector.counts(),
        workspace.frontier.state.totals(),
        workspace.config.options,
    )
    left = counts[State.QUEUED] + counts[State.WAITING] + counts[State.CLAIMED]
    if summary.close_reason == "max_time":
        summary.limit = "max_time"
    elif left and summary.close_reason == "finished":
        reached = {
            "max_storage": is_full,
            "max_pages": 0 < options.max_pages <= totals.get("pages", 0),
            "max_docs": 0 < options.max_docs <= totals.get("docs", 0),
        }
        summary.limit = next((name for name in reached if reached[name]), None)
    holds = workspace.holds.all() if left else []
    if left:
        cause = Reason.LOGGED_OUT if summary.close_reason == Reason.LOGGED_OUT else Reason.INTERRUPTED
        by_host = [(hold.host, hold.reason) for hold in holds]
        workspace.catalog.record_why_left(Reason(summary.limit or cause), by_host)
    skipped = counts[State.EXCLUDED] + counts[State.DECLINED]
    summary.lines = [
        f"URLs: {counts[State.DONE]:,} done ({counted(totals.get('pages', 0), 'page')}), "
        f"{counts[State.FAILED]:,} failed, {skipped:,} skipped"
        + (f", {left:,} still queued" if left else ""),
        *_saved(workspace, outputs),
        *(f"The removed crawl's WARCs stay in {place}/warc/" for place in workspace.removed_uploads),
        *_failures(workspace),
        *_skips(workspace),
        *_junk(workspace),
        *feature_lines,
        *scope_hints(workspace, totals.get("pages", 0), is_finished=not left),
        *_held_hosts(holds),
    ]
    if left and (summary.limit or summary.close_reason != "finished"):
        summary.lines.append(how_to_resume(workspace, summary.limit))
    if (needed := _secrets_to_give(workspace)) and any(
        workspace.command in line for line in (*summary.shortfalls, *summary.lines)
    ):
        summary.lines.append(f"Secrets are never stored, so give {needed} again when you go on.")
    if summary.close_reason == "patience":
        summary.error = _trouble_error(workspace, holds, left)
    elif summary.close_reason == Reason.LOGGED_OUT:
        lapse = f"the site refuses the token of its scripts, with {counted(left, 'URL')} still queued"
        summary.error = CrawlError(printable(f"{lapse}. {how_to_log_in_again(workspace)}"))
    stored = workspace.config.stored
    if stored.refetch and not stored.refreshing:
        summary.lines.append(
            "What the crawl keeps was changed. To apply that to earlier URLs, add --refresh."
        )
    elif was_idle and not left and counts[State.DONE] and not workspace.spider:
        retry = ", or --retry-failed for those that failed" if counts[State.FAILED] else ""
        summary.lines.append(f"Nothing was left to fetch. Add --refresh to ask for every URL again{retry}.")
    if summary.close_reason == "finished" and not summary.limit:
        summary.error = (
            _added_start_failure(workspace) if totals.get("answers") else _start_failure(workspace)
        )


def _saved(workspace: Workspace, outputs: set[str]) -> list[str]:
    db = workspace.db
    rows = [("report.html", "an overview"), ("urls.csv", "every URL met, and what became of it")]
    if "sitemap" in outputs:
        rows.append(("site_map.csv", "every link; see also pages.csv, broken_links.csv and sitemap.xml"))
    stored = (
        ("files", "file", queries.files_size),
        ("content", "text", queries.texts_size),
        ("warc", "WARC file", queries.warcs_size),
    )
    for name, noun, measure in stored:
        if name in outputs:
            number, size = measure(db)
            rows.append((f"{name}/", f"{counted(number, noun)}, {byte_count(size)}"))
    if screenshots := screenshot_count(db):
        rows.append(("screenshots/", counted(screenshots, "picture")))
    if generation := workspace.config.stored.generation:
        changes = queries.change_counts(db, generation)
        counts = (f"{changes.get(kind, 0):,} {kind}" for kind in ("new", "changed", "gone"))
        rows.append(("changes.csv", ", ".join(counts)))
    return [f"Saved in {workspace.folder}:", *(f"  {name:<14}{what}" for name, what in rows)]


def _failures(workspace: Workspace) -> list[str]:
    rows = queries.failure_causes(workspace.db)
    lines = [f"  {number:>5,}  {reason[:200]}  ({url[:120]})" for number, reason, url in rows[:_MOST_CAUSES]]
    if rest := sum(row[0] for row in rows[_MOST_CAUSES:]):
        lines.append(f"  {rest:>5,}  for other reasons")
    return ["Failed, with an example of each cause:", *lines] if lines else []


def _skips(workspace: Workspace) -> list[str]:
    causes = ", ".join(f"{number:,} {code}" for code, number in queries.skip_counts(workspace.db).items())
    return [f"Skipped: {causes}"] if causes else []


def _junk(workspace: Workspace) -> list[str]:
    """A large shared frontier is not read at each worker's close: `crawler junk` does that on demand."""
    job = workspace.job
    if job and sum(workspace.frontier.inspector.counts().values()) > _MOST_SHARED_URLS_READ:
        return []
    rules = [rule for rule in junk_rules(workspace.frontier, workspace.config.stored.kept_junk) if rule.urls]
    if not rules:
        return []
    where = f"--redis URL --job {shlex.quote(job)}" if job else shlex.quote(str(workspace.folder))
    undo = f"`crawler junk {where} keep N`"
    content = [one for one in rules if one.is_content]
    others = [one for one in rules if not (one.went or one.is_content)]
    # One number brings back all the content rules of its program.
    numbers = {one.name.partition(" ")[0]: one.number for one in content}.values()
    fetch = " && ".join([*(f"crawler junk {where} keep {number}" for number in numbers), workspace.command])
    return [
        *_listed(f"Links that seem to act ({undo} fetches the rest):", [one for one in rules if one.went]),
        *_listed(f"Junk rules that matched ({undo} undoes one):", others),
        *_listed(f"Old versions are content too, and were left out. To fetch them: {fetch}", content),
    ]


def _listed(heading: str, rules: list[JunkRule]) -> list[str]:
    rest = [f"     and {len(rules) - _MOST_JUNK_RULES} more"] if len(rules) > _MOST_JUNK_RULES else []
    lines = [line for rule in rules[:_MOST_JUNK_RULES] for line in describe_junk_rule(rule)]
    return [heading, *lines, *rest] if rules else []


def _held_hosts(holds: list[Hold]) -> list[str]:
    rest = [f"  and {len(holds) - _MOST_CAUSES:,} more"] if len(holds) > _MOST_CAUSES else []
    lines = [f"  {hold.describe()}" for hold in holds[:_MOST_CAUSES]]
    return ["Hosts in trouble, whose URLs stay queued:", *lines, *rest] if holds else []


def _trouble_error(workspace: Workspace, holds: list[Hold], left: int) -> CrawlError | None:
    """A host that only serves files to the site's pages does not fail the run."""
    hold = next((hold for hold in holds if hold.is_in_scope), None)
    if hold is None:
        return None
    advice = how_to_resume(workspace, None)
    if code_of(hold.reason) != Reason.HOST_DOWN and workspace.config.stored.is_logged_in:
        advice = f"{how_to_log_in_again(workspace)} {advice}"
    return CrawlError(printable(f"{hold.describe()}, with {counted(left, 'URL')} still queued. {advice}"))


def how_to_resume(workspace: Workspace, limit: str | None) -> str:
    if workspace.config.options.check_links:
        return "Run the check again."
    command = workspace.command
    needs_secrets = bool(_secrets_to_give(workspace))
    # With `overwrite`, the very same command would throw this crawl away.
    same = "the same command " + (
        "again" if workspace.config.options.overwrite == "resume" else "without `overwrite`"
    )
    if limit and limit != "max_time":
        if workspace.config.stored.given.get(limit) == 0:
            # Steering set the limit, and a flag that only repeats its last value does not undo that.
            return f"To go on, raise or lift the limit with `crawler set ... {limit}=0`, then run {same}."
        command = f"{same}, with" if needs_secrets or workspace.spider else command
        return f"To go on, raise or lift the limit: {command} --{limit.replace('_', '-')} 0"
    if needs_secrets or workspace.spider:
        return f"To resume, run {same}."
    return f"To resume, run {same}, or: {command}"


def _secrets_to_give(workspace: Workspace) -> str:
    """The folder keeps the cookies, but no other secret."""
    known = {COOKIES, SPIDER_LOGIN, NO_LOGIN, *[HEADERS] * bool(workspace.public_headers)}
    return " and ".join(sorted(set(workspace.config.stored.secrets) - known))


def _added_start_failure(workspace: Workspace) -> CrawlError | None:
    """Earlier runs got responses, but every start URL of this one has failed."""
    row = None
    for url in workspace.starts:
        row = workspace.frontier.inspector.lookup(workspace.config.url_keys.key(url))
        if row is None or row.state != State.FAILED or code_of(row.entry.reason or "") == Reason.NOT_RENDERED:
            return None
    if row is None or workspace.config.options.wait:
        return None
    return CrawlError(printable(f"no start URL was fetched: {row.entry.url}: {row.entry.reason}"))


def _start_failure(workspace: Workspace) -> CrawlError | None:
    """With no response at all, the last start URL or redirect from one tells why."""
    row = queries.last_start_url(workspace.db)
    if row is None or workspace.config.options.wait:
        return None
    return CrawlError(printable(f"no start URL was fetched: {row[0]}: {row[1] or 'it only redirects'}"))
