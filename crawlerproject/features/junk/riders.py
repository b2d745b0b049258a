"""A session's value rides in many links of a page, and an item's id only in the few links to that item."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk.address import Address, address_of, has_id
from crawlerproject.features.junk.page import Page

_LEAST_TARGETS, _NEARLY_ALL = 3, 0.75
_RUN, _WORD_OR_NUMBER = re.compile(r"[^\W_]+"), re.compile(r"[A-Z]?[a-z]{0,20}|\d{1,9}")


def places_of_sessions(address: Address) -> dict[str, str]:
    """The places that could hold a session: any parameter, and a segment that looks like an id."""
    return {name: value for name, value in address.places if name[:1] != "/" or _is_random(value)}


def _is_random(segment: str) -> bool:
    """Unlike a long name of words and numbers, such as day_2025-05-02,view_list.html."""
    if not has_id(segment):
        return False
    has_letters = any(map(str.isalpha, segment))
    return not (has_letters and all(map(_WORD_OR_NUMBER.fullmatch, _RUN.findall(segment))))


def values_in(links: Iterable[str], name: str) -> Counter[str]:
    return Counter(filter(None, (places_of_sessions(address_of(url)).get(name) for url in links)))


def commonest_value(links: Iterable[str], name: str) -> str | None:
    values = values_in(links, name)
    return max(values, key=values.__getitem__, default=None)


def places_handed_on(page: Page) -> set[str]:
    """The places of the ids that a page has in its own URL, and in nearly all its links to its host."""
    own = address_of(page.url)
    ids = {name: value for name, value in places_of_sessions(own).items() if _is_random(value)}
    links = [link for link in map(address_of, page.links if ids else ()) if link.host == own.host]
    least = max(_LEAST_TARGETS, _NEARLY_ALL * len(links))
    return {name for name, value in ids.items() if sum((name, value) in one.places for one in links) >= least}


class Riders:
    """The values that some page has put into most of its links with that place."""

    def __init__(self) -> None:
        self._values: Recent[int, None] = Recent(50_000)
        self._folders: Recent[int, None] = Recent(5000)  # to which links have had such a value in the path

    def add(self, links: Iterable[str], *, in_paths: bool) -> None:
        """For one page. Looking for ids `in_paths` is slow, and most sites need none of it."""
        values: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for address in map(address_of, (url for url in links if in_paths or "=" in url)):
            for name, value in places_of_sessions(address).items():
                values[address.host, name][value] += 1
                if name[:1] == "/":
                    self._folders[_folder_of(address, name, has_value=True)] = None
        for (host, name), counts in values.items():
            value, count = counts.most_common(1)[0]
            if count >= _LEAST_TARGETS and 2 * count > counts.total():
                self._values[hash((host, name, value))] = None

    def has(self, host: str, name: str, value: str) -> bool:
        return hash((host, name, value)) in self._values

    def is_left_out(self, address: Address, name: str) -> bool:
        """Whether a path lacks the segment that other links to its folder have in this place."""
        is_lacking = name[:1] == "/" and name not in places_of_sessions(address)
        return is_lacking and _folder_of(address, name, has_value=False) in self._folders


def _folder_of(address: Address, name: str, *, has_value: bool) -> int:
    """What stands before a place in the path, and next after it."""
    at = 1 + int(name[1:])  # the host comes first
    return hash((name, address.kind[:at], address.kind[at + has_value :][:1]))
