"""Which pages are compared with others."""

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.urls.routes import is_route

# A larger page is never taken for a soft 404.
MAX_COMPARED_BYTES = 512 << 10


def may_be_shell(attempt: Attempt) -> bool:
    """Whether the page may be what an application sends for all its routes, which must not be compared."""
    rendering, page = attempt.rendering, attempt.page
    if page is None or is_route(attempt.entry.url):
        return page is not None
    if rendering is not None and rendering.markup is not None:
        return rendering.problem is not None or not page.text_length(1)
    return page.script_signs is not None and page.script_signs.is_shell


def may_hide_content(attempt: Attempt, render: str) -> bool:
    """What looks like a shell hides nothing if the browser has shown it or its like, or if it is a login."""
    rendering, page = attempt.rendering, attempt.page
    if page is None or not may_be_shell(attempt):
        return False
    is_shown = render == "auto" if rendering is None else rendering.is_rendered and rendering.problem is None
    is_whole = (is_shown or page.has_password_field) and page.text_length(1)
    return is_route(attempt.entry.url) or not is_whole
