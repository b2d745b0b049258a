"""Sorts of filters of sorts: views that only show known rows again, and link to ever more views.

The mixes of filters are countless, but the filters are few. So each *part* of a URL is tried for itself: the
form of its path, and the name of each parameter. A view is cut when all its parts have had nothing.
"""

from collections.abc import Iterable, Set

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.policy.shared_notes import Record, SharedNotes
from crawlerproject.features.junk import evidence
from crawlerproject.features.junk.address import Address, address_of
from crawlerproject.features.junk.evidence import PATIENCE
from crawlerproject.features.junk.match import Match
from crawlerproject.features.junk.memory import Memory
from crawlerproject.features.junk.rules import LearnedRules
from crawlerproject.features.junk.series import Step

# Barren pages that show whether a family or a parameter breeds.
_LEAST_PAGES = 20
# Barren pages in a row for each part. Pages that each link to about one more may be a long list with a gap.
_RUN, _RUN_OF_A_CHAIN = 4, 300
# Barren steps in a row, in all the series of a family. It is more than the longest gap that is filled.
_RUN_OF_STEPS, _RUN_OF_A_TREE = 5000, 200
_BRANCHING, _WAITING_IN_A_TREE = 1.4, 160
_GUESS_AFTER = _LEAST_FILTERS = 3
# A parameter that is handed on through this many families is judged once for the whole host.
_LEAST_FAMILIES = 3
# The part that a URL with a query has if no URL with its path was fetched. It may be an item and no view.
_NEW_PATH = "new path"
_MOST_TALLIES, _MANY_LINKS = 500, 5


def least_run(breeding: Record) -> int | None:
    """How many barren pages in a row it takes to cut. None unless barren pages breed."""
    pages, children = breeding.get("pages", 0), breeding.get("children", 0)
    # Once views are cut, those that are still fetched find fewer unknown links.
    if breeding.get("has_multiplied"):
        return _RUN
    return _RUN_OF_A_CHAIN if pages >= _LEAST_PAGES and 2 * children >= pages else None


def count_children(breeding: Record, children: int) -> None:
    """For a barren page, with the number of its unknown links."""
    pages = breeding["pages"] = breeding.get("pages", 0) + 1
    breeding["children"] = breeding.get("children", 0) + children
    # The latest count by themselves too, since many items with no links may have come before them.
    latest = breeding["latest"] = [
        *breeding.get("latest", ())[1 - _LEAST_PAGES :],
        min(children, _MANY_LINKS),
    ]
    if pages >= _LEAST_PAGES and (2 * breeding["children"] >= 3 * pages or sum(latest) >= 2 * _LEAST_PAGES):
        breeding["has_multiplied"] = True


def is_tried(family: Record, view: str, names: Set[str], least: int) -> bool:
    """Whether each part has had nothing for long enough, and so has the view if it ever had something."""
    parts, tally = family.get("parts", {}), family.get("views", {}).get(view, {})
    if "bar" in tally and not evidence.is_enough(tally, least):
        return False
    return all(evidence.is_enough(parts.get(_name_in(parts, part), {}), least) for part in names)


def count_view(family: Record, address: Address, *, is_new: bool, has_new_path: bool = False) -> None:
    """A find is put down to a new path, or else to the view and to the parts that are still on trial."""
    parts, views = family.setdefault("parts", {}), family.setdefault("views", {})
    if has_new_path:
        (evidence.count_find if is_new else evidence.count_barren)(parts.setdefault(_NEW_PATH, {}))
        if is_new:
            return
    tallies = [parts.setdefault(name, {}) for name in {_name_in(parts, part) for part in address.parts}]
    if is_new:
        tallies = [tally for tally in tallies if not evidence.is_enough(tally, _RUN)]
    if is_new or address.view in views or len(views) < _MOST_TALLIES:
        tallies.append(views.setdefault(address.view, {}))
    for tally in tallies:
        (evidence.count_find if is_new else evidence.count_barren)(tally)


def is_tree(steps: Record) -> bool:
    """A series is a line, so its steps lead to one more each. In a tree, ever more of them wait."""
    run, children = steps.get("run", 0), steps.get("children", 0)
    return bool(children >= max(_BRANCHING * run, run + _WAITING_IN_A_TREE))


def _steps_name(step: Step) -> str:
    address = address_of(step.url)
    return address.host + address.family + " dated" * step.spot.is_dated


def _is_carried(breeding: Record) -> bool:
    return bool(breeding.get("has_multiplied")) and len(breeding.get("families", ())) >= _LEAST_FAMILIES


def _name_in(parts: Record, part: str) -> str:
    """Where a site keeps making up names, the later ones share a tally."""
    return part if part in parts or len(parts) < _MOST_TALLIES else "*"


class ViewRule:
    """Judges only the links of barren pages.

    A family's record has the tallies of its `parts` and `views`, and counts those of its `pages` that were
    barren too, with their `children`. A host's record counts the same for each parameter.
    """

    def __init__(self, state: CrawlState, rules: LearnedRules, memory: Memory) -> None:
        self._families = SharedNotes(state, "views:")
        self._parameters = SharedNotes(state, "parameters:")
        self._steps = SharedNotes(state, "steps:")
        self._rules, self._memory = rules, memory

    def note_fetched(self, address: Address) -> None:
        self._memory.add(address.host, [("path", address.segments)])

    def _has_new_path(self, address: Address) -> bool:
        return bool(address.pairs) and not self._memory.has(address.host, ("path", address.segments))

    def is_watched(self, address: Address) -> bool:
        family = self._families.get(address.host + address.family)
        is_breeding = family.get("children", 0) >= family.get("pages", 0) >= _GUESS_AFTER
        return bool(family.get("has_filters") or is_breeding)

    def notice_filters(self, address: Address, links: Iterable[str]) -> None:
        """A page that links to itself in several other views is a list with filters."""
        if not self._families.get(address.host + address.family).get("has_filters"):
            others = (address_of(url) for url in links if "?" in url)
            if len({other.view for other in others if other.kind == address.kind}) >= _LEAST_FILTERS:
                with self._families.editing(address.host + address.family) as family:
                    family["has_filters"] = True

    def is_filtered(self, address: Address, parent: Address) -> bool:
        """Such a URL should wait. Once the plain list is paged through, it is seldom first to show a row."""
        is_paging = len(address.pairs) == 1 and address.kind == parent.kind and address.pairs[0][1].isdigit()
        has_filters = self._families.get(address.host + address.family).get("has_filters")
        return bool(has_filters and address.pairs and not is_paging)

    def screen(self, address: Address, parent: Address, *, is_item: bool = False) -> Match | None:
        """An item that its list has shown in full is barren, but its history or its reviews need not be."""
        parameters, family = (
            self._parameters.get(address.host),
            self._families.get(address.host + address.family),
        )
        if carried := sorted(part for part in address.parts if _is_carried(parameters.get(part, {}))):
            rule, breeding = f"filters {carried[0]}=", parameters[carried[0]]
        elif is_item and not address.is_export_of(parent):
            return None
        else:
            rule, breeding = f"filters {parent.family}", self._families.get(parent.host + parent.family)
        least, parts = least_run(breeding), address.parts.difference(carried)
        if self._has_new_path(address):
            parts.add(_NEW_PATH)
        if (
            least
            and is_tried(family, address.view, parts, least)
            and breeding["pages"] >= _LEAST_PAGES * PATIENCE ** self._rules.refutations(address.host, rule)
        ):
            found = f"{breeding['pages']:,} such views showed only what was known"
            return Match(rule, found, may_descend=True, has_filters=True)
        return Match(rule) if self.is_watched(parent) else None

    def screen_step(self, step: Step) -> Match | None:
        """For a step of a series that the rule for series lets pass, though it may have misread the URL."""
        steps, address = self._steps.get(_steps_name(step)), address_of(step.url)
        rule, branches = f"empty pages {address.family}", is_tree(steps) and not step.spot.is_dated
        least = _RUN_OF_A_TREE if branches else _RUN_OF_STEPS
        if not evidence.is_enough(steps, least * PATIENCE ** self._rules.refutations(address.host, rule)):
            return None
        return Match(rule, f"{steps['run']:,} in a row had nothing new", may_descend=branches)

    def observe_step(self, step: Step, *, is_new: bool, children: int) -> None:
        match = self.screen_step(step) if is_new else None
        with self._steps.editing(_steps_name(step)) as steps:
            (evidence.count_find if is_new else evidence.count_barren)(steps)
            steps["children"] = 0 if is_new else steps.get("children", 0) + children
        if match:
            self._rules.withdraw(address_of(step.url).host, match.rule)

    def observe_way(self, view: Address, item: Address) -> None:
        """A view that seemed barren has led to an item with content, so it was a find after all."""
        if not view.pairs or item.pairs or item.family == view.family:
            return
        with self._families.editing(view.host + view.family) as family:
            count_view(family, view, is_new=True)
        self._rules.withdraw(view.host, f"filters {view.family}")

    def observe(self, address: Address, parent: Address, *, is_new: bool, children: int) -> None:
        match = self.screen(address, parent) if is_new else None
        with self._families.editing(address.host + address.family) as family:
            count_view(family, address, is_new=is_new, has_new_path=self._has_new_path(address))
            if not is_new:
                count_children(family, children)
        if match and match.evidence:
            self._rules.withdraw(address.host, match.rule)
        if address.pairs and not is_new:
            with self._parameters.editing(address.host) as parameters:
                for part in (part for part in address.parts if part.startswith("?")):
                    count_children(
                        breeding := parameters.setdefault(_name_in(parameters, part), {}), children
                    )
                    if part in parent.parts and parent.family != address.family:
                        families = {*breeding.get("families", ()), address.family}
                        breeding["families"] = sorted(families)[:_LEAST_FAMILIES]
