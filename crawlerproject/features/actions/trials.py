"""A URL that goes alone, and the check whether it has changed the page that links to it."""

from typing import NamedTuple

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.crawling.page_words import PageWords
from crawlerproject.features.actions import evidence
from crawlerproject.features.actions.evidence import PageLinks
from crawlerproject.features.actions.pages import LinkingPages
from crawlerproject.features.actions.shapes import (
    MORE_THAN_VERBS,
    LinkShapes,
    Shape,
    added_parameters,
    shapes_of,
    take_apart,
)

_MOST_PASSED = 200  # of one layout


class Trial(NamedTuple):
    """A URL that goes alone, with the page that links to it."""

    url: str
    page_url: str
    links: PageLinks  # as they were before
    shapes: LinkShapes
    needs_check: bool  # the page is to be fetched again, to see whether the link is still there
    served: PageLinks  # if the link is about its page, that page's links without a browser
    has_passed: bool = False  # that was done before its response was examined
    attempt: Attempt | None = None  # once it is sent
    is_unanswered: bool = False  # it went before, and nobody knows where it redirected

    @property
    def is_button(self) -> bool:
        """Whether it stands on an item's page, or beside the item's own link."""
        is_in_row = evidence.is_button_of_row(self.url, self.page_url, self.shapes.wide, self.links)
        return self.shapes.is_about_page or is_in_row

    @property
    def has_redirected(self) -> bool:
        return bool(self.attempt and self.attempt.analysis and self.attempt.analysis.redirect)


class Checks:
    """Keeps the links that have `passed`, and counts the `lists` that each parameter has brought."""

    def __init__(self, state: CrawlState, pages: LinkingPages) -> None:
        self._notes = SharedNotes(state, "action_checks:")
        self._pages = pages

    async def trial_of(self, url: str, page_url: str, attempt: Attempt) -> Trial:
        links = await self._pages.known(page_url, attempt)
        shapes = shapes_of(url, page_url, links)
        has_more = shapes.is_about_page or bool(evidence.siblings_of(url, shapes.wide, links))
        # A page's links about itself may each do another thing to it.
        name, change = _change(shapes.narrow if shapes.is_about_page else shapes.wide, url, page_url)
        is_checked = any(map(change.fits, self._notes.newest(name).get("passed", ())))
        needs_check = has_more and not is_checked
        served = await self._pages.served(page_url, attempt) if needs_check and shapes.is_about_page else {}
        return Trial(url, page_url, links, shapes, needs_check, served)

    async def fails(self, trial: Trial, shown: PageLinks, target: str | None, attempt: Attempt) -> bool:
        """`shown` are the links of the response, and `target` is where it redirects."""
        is_list = evidence.is_list_again(trial.url, trial.page_url, trial.links, shown)
        # A sort takes its own link away, as an action does. But its parameter passes with each column.
        is_view = is_list and (
            evidence.has_lost_no_row(trial.url, trial.shapes.wide, trial.links, shown)
            or self._notes.newest(_parameters_name(trial)).get("lists", 0) >= MORE_THAN_VERBS
        )
        page = attempt.page and PageWords(attempt.entry, attempt.page)
        is_article = page and evidence.is_page_of_its_own(page, trial.shapes.wide, trial.url, trial.links)
        if not (is_view or is_article) and await self.has_changed_page(trial, attempt, target):
            return True
        if is_list and not is_view:
            with self._notes.editing(_parameters_name(trial)) as record:
                record["lists"] = record.get("lists", 0) + 1
        self.note_pass(trial)
        return False

    def note_pass(self, trial: Trial) -> None:
        """A check that passes stands for all links like this one."""
        if trial.url in trial.links:
            name, change = _change(take_apart(trial.url), trial.url, trial.page_url)
            with self._notes.editing(name) as record:
                record["passed"] = [*record.get("passed", ())[-_MOST_PASSED:], change.values]

    async def has_changed_page(self, trial: Trial, attempt: Attempt, target: str | None = None) -> bool:
        if trial.has_passed or trial.url not in trial.links:
            return False
        after = await self._pages.now(trial.page_url, attempt)
        if after is None:
            return trial.shapes.is_about_page
        return (
            evidence.has_vanished(trial.url, trial.shapes.wide, trial.links, after)
            or evidence.has_left_its_page(trial.url, trial.served, after)
            or evidence.has_appeared(target, trial.links, after)
            or (trial.is_unanswered and trial.is_button and evidence.has_grown(trial.links, after))
        )


def _change(shape: Shape, url: str, page_url: str) -> tuple[str, Shape]:
    """What a link of this shape adds to its page's URL, with the name of its record.

    A sort does the same under any filter. But a verb may do nothing until it is handed an item.
    """
    change = shape.keeping(added_parameters(url, page_url))
    return change.layout + "&" * (change != shape), change


def _parameters_name(trial: Trial) -> str:
    """Equal for the links of a host that add the same parameters, to whichever list."""
    link = take_apart(trial.url)
    return " ".join((link.host, *link.keeping(added_parameters(trial.url, trial.page_url)).names))
