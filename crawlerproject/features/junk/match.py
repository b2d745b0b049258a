"""What a detector says of a URL."""

from typing import NamedTuple


class Match(NamedTuple):
    """A learned rule matches a URL. One without `evidence` is a guess, and only moves it to the back."""

    rule: str
    evidence: str | None = None
    may_descend: bool = False  # its audit looks below the samples
    has_filters: bool = False  # so its audit adds further ones
