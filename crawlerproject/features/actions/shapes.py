"""The shape of a link: what its URL shares with those that do the same to other items.

No word is understood here. The page that has the link shows which part of the URL names the item: it is a
number or an id, it is carried over from the page's own URL, or it varies among the page's links.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, unquote_plus

from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.core.urls.shapes import is_opaque
from crawlerproject.core.utils.bounds import PAGES_OF_A_KIND

ANY = "*"
# One item seldom has this many links that differ in a single word, so such words name items.
MORE_THAN_VERBS = 5
_MOST_SIBLINGS = 500
_DIGITS = re.compile(r"\d+")
# It may be an id inside a name, as in list-4D3LTHIXVBSSSARD.mbox.
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16,}")
_SHORT_HASH = re.compile(r"(?=.*\d)[\da-f]{6,7}")
_NUMBERED_WORD = re.compile(r"[^\W\d_]+\d+")


class Shape(NamedTuple):
    """A URL taken apart. In a value, `#` stands for a number or an id, and `*` for anything."""

    host: str
    names: tuple[str, ...]  # of the query's parameters, sorted
    values: tuple[str, ...]  # the path's segments, and then the parameters' values

    @property
    def layout(self) -> str:
        """Equal for all URLs that could have one shape."""
        return f"{self.host}{'/' * len(self.segments)}?{''.join(f'{name}=' for name in self.names)}"

    @property
    def segments(self) -> tuple[str, ...]:
        return self.values[: len(self.values) - len(self.names)]

    def covers(self, url: str) -> bool:
        other = take_apart(url)
        return other.layout == self.layout and self.fits(other.values)

    def fits(self, values: Sequence[str]) -> bool:
        """For the values of a URL of this layout."""
        return all(
            ours in (ANY, theirs, masked(theirs)) for ours, theirs in zip(self.values, values, strict=True)
        )

    def keeping(self, parameters: Sequence[int]) -> "Shape":
        """With only the parameters at these positions."""
        values = self.values[len(self.segments) :]
        names = tuple(self.names[at] for at in parameters)
        return Shape(self.host, names, (*self.segments, *(values[at] for at in parameters)))

    def __str__(self) -> str:
        pairs = zip(self.names, self.values[len(self.segments) :], strict=True)
        query = "&".join(f"{name}={value}" if name else value for name, value in pairs)
        return f"{self.host}/{'/'.join(self.segments)}{'?' * bool(query)}{query}"


class LinkShapes(NamedTuple):
    """Two readings of one link. `wide` also leaves open the part that varies most among its page's links."""

    wide: Shape
    narrow: Shape
    leaves_word_open: bool  # `wide` may then be a menu of pages as well as a column of buttons
    is_about_page: bool  # it carries the name or number of its page


@lru_cache(maxsize=4096)
def take_apart(url: str) -> Shape:
    parts = split_url(url)
    given = parse_qsl((parts.query or "").replace(";", "&"), keep_blank_values=True)
    # As in ?7 or ?apple, a name alone may be the value.
    pairs = sorted((_DIGITS.sub("#", name), value) if value else ("", name) for name, value in given)
    values = (*map(unquote, parts.path.split("/")[1:]), *(value for _, value in pairs))
    return Shape(parts.host, tuple(name for name, _ in pairs), values)


def added_parameters(url: str, page_url: str) -> list[int]:
    """The positions of those that a link does not just hand on from its page's URL."""
    link, page = take_apart(url), take_apart(page_url)
    handed_on = set(zip(page.names, page.values[len(page.segments) :], strict=True))
    pairs = zip(link.names, link.values[len(link.segments) :], strict=True)
    return [at for at, pair in enumerate(pairs) if pair not in handed_on]


def shapes_of(url: str, page_url: str, page_links: Iterable[str]) -> LinkShapes:
    link, page = take_apart(url), take_apart(page_url)
    others = (take_apart(other) for other in (page_url, *page_links))
    siblings = list(islice((one.values for one in others if one.layout == link.layout), _MOST_SIBLINGS))
    values, places = link.values, range(len(link.values))
    own = {*page.values, *_ways_back(page_url)} - {""}
    carried = {at for at in places if values[at] in own or unquote_plus(values[at]) in own}
    # Beside ?do=1&id=7, the 2 in ?do=2&id=7 may be the verb.
    codes = {at for at in places if values[at].isdigit() and _variants(values, siblings, at, exactly=True)}
    plain = [values[at] if at in codes else masked(values[at]) for at in places]
    has_new_name = not set(link.names) <= {*page.names, ""}

    def reading(tokens: Sequence[str]) -> Shape | None:
        """None if nothing would be left that the page's own URL lacks."""
        opened = [ANY if at in carried else tokens[at] for at in places]
        has_verb = has_new_name or any(token.strip("*#") for token in opened)
        return link._replace(values=tuple(opened)) if has_verb else None

    narrow = reading(plain) or link._replace(values=tuple(plain))
    is_about_page = any(_names_page(values[at], page) for at in carried)
    variants = {at: _variants(values, siblings, at, exactly=False) for at in places if at not in carried}
    at = max(variants, key=lambda place: len(variants[place]), default=None)
    if at is None or not variants[at]:
        return LinkShapes(narrow, narrow, False, is_about_page)
    number = masked(values[at])
    if number != values[at] and 2 * sum(masked(one) == number for one in variants[at]) >= len(variants[at]):
        numbered = [*plain[:at], number, *plain[at + 1 :]]
        return LinkShapes(
            reading(numbered) or link._replace(values=tuple(numbered)), narrow, False, is_about_page
        )
    ids = sum(masked(values[place]) != values[place] for place in variants if place != at)
    if ids and len(variants[at]) < MORE_THAN_VERBS:
        # The words are verbs. In a list with fewer rows than verbs, the only number still names the row.
        rows = reading([*map(masked, values)]) if ids == 1 and number == values[at] else None
        return LinkShapes(rows or narrow, narrow, False, is_about_page)
    wide = reading([*plain[:at], ANY, *plain[at + 1 :]])
    return LinkShapes(wide or narrow, narrow, wide is not None, is_about_page)


def with_any_way_back(url: str, page_url: str) -> Shape:
    """The URL itself, from whichever page it is linked, as /logout?next=/cart is."""
    link, ways = take_apart(url), _ways_back(page_url)
    values = link.values[len(link.segments) :]
    opened = (ANY if value and unquote_plus(value) in ways else value for value in values)
    return link._replace(values=(*link.segments, *opened))


def is_of_known_kind(url: str, tried_urls: Iterable[str]) -> bool:
    """Whether many URLs that were tried differ from this one in the same single place, ids aside."""
    values = _without_long_ids(take_apart(url))
    seen: list[set[str]] = [set() for _ in values]
    for other in map(take_apart, tried_urls):
        theirs = _without_long_ids(other)
        differing = [at for at, value in enumerate(values) if value != theirs[at]]
        if len(differing) <= 1:
            for at in differing or range(len(values)):
                seen[at].add(other.values[at])
    return any(len(one) >= PAGES_OF_A_KIND for one in seen)


@lru_cache(maxsize=4096)
def masked(value: str) -> str:
    if _is_id(value):
        return "#"
    return _DIGITS.sub("#", _LONG_RUN.sub(lambda run: "#" if _is_id(run[0]) else run[0], value))


def _is_id(text: str) -> bool:
    return bool(is_opaque(text) or _SHORT_HASH.fullmatch(text)) and not _NUMBERED_WORD.fullmatch(text)


def _without_long_ids(shape: Shape) -> list[str]:
    """A short number may be the code of an action."""
    return [value if len(value) <= 2 else masked(value) for value in shape.values]


def _variants(
    values: Sequence[str], siblings: Iterable[Sequence[str]], at: int, *, exactly: bool
) -> set[str]:
    """The other values in one place, among the URLs that agree in all the rest, or in all but their ids."""

    def rest(of: Sequence[str]) -> list[str]:
        return [value if exactly else masked(value) for place, value in enumerate(of) if place != at]

    ours = rest(values)
    return {other[at] for other in siblings if other[at] != values[at] and rest(other) == ours}


def _ways_back(page_url: str) -> list[str]:
    """The values by which a link can say where to return: the page's URL, its path, its query, or both."""
    parts = split_url(page_url)
    ways = page_url, page_url.removeprefix(origin_of(page_url)), parts.path, parts.query or ""
    return list(map(unquote_plus, ways))


def _names_page(value: str, page: Shape) -> bool:
    """A folder at the top, such as /docs/, is a section of the site and no item."""
    if _is_id(value) and value in page.values:
        return True
    if page.names:
        return value in page.values[len(page.segments) :]
    named = list(filter(None, page.segments))
    return named[-1:] == [value] and (len(named) > 1 or masked(value) != value)
