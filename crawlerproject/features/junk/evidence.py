"""When a run of pages with nothing new is long enough for a rule."""

from crawlerproject.core.policy.shared_notes import Record

# After a find, the run must be this many times as long as all the barren pages before it. So where finds are
# rare but keep coming, the bar outgrows the gaps between them, and nothing is cut.
_CAUTION = 3
PATIENCE = 4  # times as much evidence after each audit that has refuted a rule


def count_barren(tally: Record) -> None:
    tally["run"], tally["barren"] = tally.get("run", 0) + 1, tally.get("barren", 0) + 1


def count_find(tally: Record) -> None:
    tally["run"], tally["bar"] = 0, max(_CAUTION * tally.get("barren", 0), 1)


def is_enough(tally: Record, least: int) -> bool:
    return bool(tally.get("run", 0) >= max(least, tally.get("bar", 0)))
