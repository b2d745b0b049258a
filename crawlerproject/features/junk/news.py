"""What is new in a page."""

from dataclasses import dataclass, field


@dataclass
class News:
    """It is false for a barren page."""

    blocks: list[str] = field(default_factory=list)
    embeds: int = 0
    inlays: int = 0
    link_places: set[str] = field(default_factory=set)  # where its links have new values
    has_new_words: bool = False  # and not just new numbers, or known words in a new order
    has_own_value: bool = False  # such as "12 °C", which is a fact of this page though others had it
    has_own_block: bool = False  # such as "Page 7", which no page had though it follows from the URL
    items: set[str] = field(default_factory=set)  # the other pages that it lists, new or not
    links: set[str] = field(default_factory=set)  # all that are unknown
    offspring: list[str] = field(default_factory=list)  # the unknown links that say nothing new

    def __bool__(self) -> bool:
        return self.has_own_value or not self.has_only_known_parts

    @property
    def has_only_known_parts(self) -> bool:
        """A list may draw a chart of any mix of its rows, so its inlays do not count."""
        return not (self.blocks or self.embeds or self.link_places or (self.inlays and not self.items))

    @property
    def is_known_list(self) -> bool:
        return bool(self.items) and not self

    @property
    def is_slight(self) -> bool:
        """Whether clocks, counters and tokens could account for it."""
        most_blocks = 4 if self.has_new_words else 12
        return len(self.blocks) + self.embeds <= most_blocks and len(self.link_places) <= 2
