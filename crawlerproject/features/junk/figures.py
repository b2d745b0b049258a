"""The numbers that all steps far off have alike, such as "0.0 mm". A step with others there has content."""

import re

from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.volatility import Volatility

_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*")
_YEAR = re.compile(r"(?<!\d)(?:1[6-9]|2\d)\d\d(?!\d)")


class Figures:
    """Of one series, for each direction: a site may show its first day far back, and its last far ahead."""

    def __init__(self) -> None:
        self._blocks: dict[int, set[str]] = {}  # that each twin has had
        self._settled: set[int] = set()  # the latest twin had all of them

    def learn(self, twin: Page, direction: int, volatility: Volatility) -> None:
        blocks, before = _blocks_with_numbers(twin, volatility), self._blocks.get(direction)
        self._blocks[direction] = blocks if before is None else blocks & before
        (self._settled.add if self._blocks[direction] == before else self._settled.discard)(direction)

    def are_settled(self, direction: int) -> bool:
        """Until then, they may be a day's number that two twins share by chance."""
        return direction in self._settled

    def differ_in(self, page: Page, direction: int, volatility: Volatility) -> bool:
        """Whether the page has one of these blocks with other numbers."""
        if not (far := self._blocks.get(direction, self._blocks.get(-direction))):
            return False
        near = _blocks_with_numbers(page, volatility)
        return not _forms_of(far - near).isdisjoint(_forms_of(near - far))


def _blocks_with_numbers(page: Page, volatility: Volatility) -> set[str]:
    """Without links and dates, which only name a step."""
    labels = set(page.links.values())
    blocks = (volatility.steady(page, at) for at, block in enumerate(page.blocks) if block not in labels)
    return {block for block in blocks if _NUMBER.search(block) and not _YEAR.search(block)}


def _forms_of(blocks: set[str]) -> set[str]:
    return {_NUMBER.sub("#", block) for block in blocks}
