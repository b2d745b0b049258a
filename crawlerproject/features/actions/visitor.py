"""What it tells when a URL that may be a command is requested without the login."""

import re
from urllib.parse import unquote

from crawlerproject.core.masking.recognition import looks_random
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Entry
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.policy.actions import command_in
from crawlerproject.core.policy.shared_notes import Record
from crawlerproject.core.urls.commands import words_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.urls.shapes import is_opaque
from crawlerproject.crawling.page_words import PageWords, names_in, words_in
from crawlerproject.features.actions.evidence import PageLinks, siblings_of
from crawlerproject.features.actions.shapes import (
    ANY,
    Shape,
    masked,
    shapes_of,
    take_apart,
    with_any_way_back,
)

_MOST_REFUSALS = 5
_QUERY_VALUE, _SHOWN_CHARS = re.compile(r"(?<==)[^&;]+"), 4
_LOGIN_PAGE_CHARS, _NOTICE_CHARS = 1000, 300


def may_carry_key(url: str) -> bool:
    """Whether the URL may act with no login at all, as a signed link does."""
    return any(map(_may_be_key, take_apart(url).values))


def without_keys(url: str) -> str:
    """For a summary or a log. The start of a value is enough to find the URL, and opens nothing."""
    return _QUERY_VALUE.sub(lambda found: _shortened(found[0]), url)


def _shortened(value: str) -> str:
    return f"{value[:_SHOWN_CHARS]}..." if _may_be_key(unquote(value)) else value


def _may_be_key(value: str) -> bool:
    return is_opaque(value) and looks_random(value)


def is_content(url: str, status: int, page: ParsedPage | None) -> bool:
    """Not a refusal, nor a form that asks for the login."""
    if status not in (200, 203, 206, 304):
        return False
    if page is None:
        return True
    if not page.has_password_field or page.text_length(_LOGIN_PAGE_CHARS) >= _LOGIN_PAGE_CHARS:
        return True
    # A short page may have a box for the login at its side.
    command = words_of(command_in(split_url(url)) or "")
    return bool(command) and set(command) <= set(words_of(f"{page.title} {page.h1}"))


def is_page_for_link(entry: Entry, label: str, page: ParsedPage) -> bool:
    """Content, and no shell or short notice such as "Please log in" either."""
    if not is_content(entry.url, 200, page) or (page.script_signs and page.script_signs.is_shell):
        return False
    words = PageWords(entry, page)
    is_named = not {*names_in(entry.url), *words_in(label)}.isdisjoint(words_in(words.heading))
    return is_named or words.length > _NOTICE_CHARS


def shows_nothing(attempt: Attempt) -> bool:
    """After any rendering: whether an application has only its shell or its login to show to a visitor."""
    page, rendering = attempt.page, attempt.rendering
    if page is None:
        return False
    if rendering is None or rendering.markup is None:
        return page.script_signs is not None and page.script_signs.is_shell
    has_failed = rendering.problem is not None and page.text_length(_LOGIN_PAGE_CHARS) < _LOGIN_PAGE_CHARS
    return has_failed or not is_content(attempt.entry.url, 200, page)


def shape_of_command(url: str, page_url: str, links: PageLinks) -> Shape:
    """The URLs that say the same of other items. Beside /git/reset, /git/revert is not among them."""
    shapes, command = shapes_of(url, page_url, links), command_in(split_url(url))
    others = siblings_of(url, shapes.wide, links)
    if command is None:
        is_alike = all(links[other] == links.get(url) for other in others)
    else:
        is_alike = all(command_in(split_url(other)) == command for other in others)
    if is_alike and (others or ANY not in shapes.wide.values or shapes.is_about_page):
        return shapes.wide
    # As /order/7/delete is on /order/7/edit.
    ids = {value for value in take_apart(page_url).values if masked(value) == "#"}
    is_about_item = shapes.is_about_page or not ids.isdisjoint(take_apart(url).values)
    return shapes.narrow if command is not None and is_about_item else with_any_way_back(url, page_url)


def count(record: Record, status: int, *, is_page: bool, went: str | None) -> None:
    """A refusal costs the site little, but a response with no page of its own may have been an action's."""
    if went is not None:
        record["went"] = went
    elif is_page:
        record["is_page"] = True
    else:
        record["misses"] = record.get("misses", 0) + 1
        record["is_held"] = status < 400 or record["misses"] >= _MOST_REFUSALS
