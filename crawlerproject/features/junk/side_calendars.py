"""A calendar at the side of every page, whose arrows lead to that same page with another month.

So does a switch such as "larger text" with another number.
It is walked on the topmost page. The calendars of rooms look alike, but the page above them has none.
"""

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.policy.shared_notes import Record, SharedNotes
from crawlerproject.features.junk import evidence
from crawlerproject.features.junk.address import address_of
from crawlerproject.features.junk.match import Match
from crawlerproject.features.junk.rules import LearnedRules
from crawlerproject.features.junk.series import Step

_LEAST_STEPS, _LEAST_PAGES = 60, 10


class SideCalendarRule:
    """A calendar's record has the path of its `top` page, and a tally of its steps on the `pages` below."""

    def __init__(self, state: CrawlState, rules: LearnedRules) -> None:
        self._calendars = SharedNotes(state, "side_calendar:")
        self._rules = rules

    def screen(self, step: Step) -> Match | None:
        if (query := _query_of(step)) is None:
            return None
        address, rule = address_of(step.url), _rule(step, query)
        record = self._calendars.get(f"{address.host}?{query}")
        if not _is_below(address.segments, record):
            return None
        is_on_many_pages = record.get("is_endless") and len(record.get("pages", ())) >= _LEAST_PAGES
        if not (is_on_many_pages and evidence.is_enough(record, _LEAST_STEPS)):
            return Match(rule)
        return Match(rule, f"the page above has it too, and {record['run']:,} steps below added nothing")

    def observe(self, step: Step, *, is_new: bool, is_endless: bool) -> None:
        if (query := _query_of(step)) is None:
            return
        address, match = address_of(step.url), self.screen(step)
        with self._calendars.editing(f"{address.host}?{query}") as record:
            path = [*address.segments]
            if "top" not in record or len(path) < len(record["top"]):
                record.clear()
                record["top"] = path
            if path == record["top"]:
                record["is_endless"] = is_endless
            elif match:
                (evidence.count_find if is_new else evidence.count_barren)(record)
                record["pages"] = sorted({*record.get("pages", ()), "/".join(path)})[:_LEAST_PAGES]
        if is_new and match and match.evidence:
            self._rules.withdraw(address.host, match.rule)


def _query_of(step: Step) -> str | None:
    """With the position left open. None unless it is there."""
    path, _, query = step.spot.view.partition("?")
    return query if step.spot.grain != "year" and "#" not in path else None


def _rule(step: Step, query: str) -> str:
    return f"{'calendar' if step.spot.is_dated else 'empty pages'} *?{query}"


def _is_below(segments: tuple[str, ...], record: Record) -> bool:
    top = record.get("top")
    return top is not None and len(top) < len(segments) and [*segments[: len(top)]] == top
