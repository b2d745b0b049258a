"""With a login, each item may link to a form for editing it, which is filled in with what the item showed.

These are the only links of a page with content that a rule may cut, so each page must prove to be just that.
"""

import zlib

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.features.junk import evidence
from crawlerproject.features.junk.address import mask_numbers
from crawlerproject.features.junk.match import Match
from crawlerproject.features.junk.rules import LearnedRules

_LEAST_EDITORS = 10
_MOST_SHAPES = 50


class EditorRule:
    """A host's record has a tally for each shape of URL that has brought an editor, with its `last` draft."""

    def __init__(self, state: CrawlState, rules: LearnedRules) -> None:
        self._hosts = SharedNotes(state, "editors:")
        self._rules = rules

    def screen(self, url: str) -> Match | None:
        if not (tallies := self._hosts.get(split_url(url).host)):
            return None
        tally = tallies.get(shape := _shape_of(url), {})
        if not evidence.is_enough(tally, _LEAST_EDITORS):
            return Match(f"editors {shape}") if tally else None
        return Match(f"editors {shape}", f"{tally['run']:,} in a row were forms filled in with known text")

    def observe(self, url: str, draft: str | None) -> None:
        """`draft` is the known text in the page's form, or None if the page is or has anything else."""
        tallies = self._hosts.get(host := split_url(url).host)
        if not (tallies or draft):
            return
        if (shape := _shape_of(url)) not in tallies and not (
            draft and shape.count("#") == 1 and len(tallies) < _MOST_SHAPES
        ):
            return
        match, digest = self.screen(url), draft and zlib.crc32(draft.encode(errors="replace"))
        with self._hosts.editing(host) as record:
            tally = record.setdefault(shape, {})
            # The same text each time is a prompt, such as "Write a comment", and no item's own.
            is_editor = digest and digest != tally.get("last")
            (evidence.count_barren if is_editor else evidence.count_find)(tally)
            tally["last"] = digest
        if match and match.evidence and not is_editor:
            self._rules.withdraw(host, match.rule)


def _shape_of(url: str) -> str:
    """It counts only with one number, since of two one may choose what is done with the item."""
    return mask_numbers(url.removeprefix(origin_of(url)))
