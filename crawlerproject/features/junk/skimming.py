"""Most numbered pages are articles. After a streak of those, the next of their kind are only skimmed.

A skimmed page's words are not learned, so later pages may look newer than they are, and never older.
"""

from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk.address import Address

_LEAST_STREAK = 30
_JUDGED_ONE_IN = 16


class Streaks:
    """How many pages of each form of URL have had new text in a row."""

    def __init__(self) -> None:
        self._streaks: Recent[tuple[str, str, str], int] = Recent(1000)

    def count(self, address: Address, *, has_new_text: bool) -> None:
        form = _form_of(address)
        self._streaks[form] = self._streaks.get(form, 0) + 1 if has_new_text else 0

    def may_skim(self, address: Address) -> bool:
        """Some are still judged, since a counter in each long row would pass for new prose."""
        streak = self._streaks.get(_form_of(address), 0)
        return streak >= _LEAST_STREAK and streak % _JUDGED_ONE_IN != 0


def _form_of(address: Address) -> tuple[str, str, str]:
    return address.host, address.family, address.view
