"""What sort of page it is, as far as the choice of its text depends on that."""

from enum import IntEnum


class Genre(IntEnum):
    """An article is one text, a thread has posts, and any other page may have its text in many boxes."""

    ARTICLE = 0
    THREAD = 1
    OTHER = 2
