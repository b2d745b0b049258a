"""The kinds of page that a site sends in place of the real one."""

from enum import Enum


class Wall(Enum):
    """What a wall is called in a URL's reason."""

    LOGIN = "a login page"
    CONSENT = "a page that asks for consent"
    CHALLENGE = "a challenge page"
    MAINTENANCE = "a notice of maintenance"
    BUSY = "a notice to try again later"
    ERROR = "an error page with a success status"
    NOTICE = "a notice in place of the page"
    GONE = "a notice that the page is gone"  # a soft 404, on a site whose made-up URLs get a real one

    @property
    def is_passing(self) -> bool:
        """Whether it says that the site will be back."""
        return self in (Wall.MAINTENANCE, Wall.BUSY)
