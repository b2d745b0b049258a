"""Whether a link that reads like a command is one more page of a kind that the crawl has seen.

/issues/40 is one among /issues/N, and /wiki/Trash among other wiki pages. /account/logout stands among
/account/profile and /account/orders in the same way, so a word needs far more company than a number.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from crawlerproject.core.urls import commands
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.bounds import PAGES_OF_A_KIND
from crawlerproject.features.actions.evidence import PageLinks
from crawlerproject.features.actions.shapes import ANY, MORE_THAN_VERBS, Shape, masked, take_apart

_LEAST_NUMBERED, _LEAST_SLUGS = 2, 3
# An item's number, before or after the words of its title.
_SLUG_NUMBER = re.compile(r"^\d+(?=[-_][^\W\d])|(?<=[^\W\d][-_])\d+$")


class Kind(NamedTuple):
    """The URLs that differ from a link's only in one place, and in their ids."""

    shape: Shape
    place: int
    is_title: bool  # the place holds a name with a capital, as in a wiki
    least: int  # how many different pages of it show that the link is one too
    is_slug: bool = False  # the place holds a number with a title, as in 12-printer-jam

    def names(self, urls: Iterable[str]) -> dict[str, str]:
        """One of these URLs for each value that they have in the place."""
        found = {
            take_apart(_plain(url)).values[self.place]: url for url in urls if self.shape.covers(_plain(url))
        }
        if self.shape.values[self.place] != ANY:
            return found
        if self.is_title:
            return {name: url for name, url in found.items() if name[:1].isupper()}
        return {
            masked(name): url
            for name, url in found.items()
            if name and (_number_in(name) or not self.is_slug)
        }


def kinds_of(url: str, label: str, page_links: PageLinks) -> Iterator[Kind]:
    """The kinds that a link may be of. `page_links` are those of the page that has it."""
    link, parts = take_apart(_plain(url)), split_url(_plain(url))
    if set(commands.commands_in_query(parts)) & set(link.names) or _is_button(url, label, page_links):
        return
    values, in_path = link.values, len(link.segments)
    said = {*commands.commands_in_path(parts), *commands.commands_in_query(parts)}
    ids = [at for at, value in enumerate(values) if masked(value) == "#"]
    opened = ["#" if at in ids else value for at, value in enumerate(values)]
    for at in ids if not said else ():
        # A small number in a query, or one beside another id, may be the code of a command.
        least = _LEAST_NUMBERED if at < in_path and len(ids) == 1 else MORE_THAN_VERBS
        if at >= in_path and commands.says_log_out(label):
            least = PAGES_OF_A_KIND
        yield Kind(link._replace(values=(*values[:at], "#", *values[at + 1 :])), at, False, least)
    for at in _named_places(link, said):
        name = commands.name_in(values[at])
        is_title, spelled = name[:1].isupper(), commands.words_of(name)
        if said and commands.words_of(label)[-len(spelled) :] != spelled:
            continue  # "Purge cache" tells what /admin/purge does, and is not its name
        if is_title or (at < in_path and not commands.says_log_out(f"{name} {label}")):
            shape = link._replace(values=(*opened[:at], ANY, *opened[at + 1 :]))
            yield Kind(shape, at, is_title, MORE_THAN_VERBS if is_title else PAGES_OF_A_KIND)
            if _has_own_number(url, shape, at, page_links):
                yield Kind(shape, at, False, _LEAST_SLUGS, is_slug=True)


def is_one_of(kind: Kind, url: str, label: str, pages: Sequence[PageLinks]) -> bool:
    """`pages` has the links of each page of the kind. A link that most of them have is in a menu."""
    if 2 * sum(url in links for links in pages) <= len(pages):
        return len(pages) >= kind.least
    if commands.says_log_out(f"{label} {take_apart(_plain(url)).values[kind.place]}"):
        return False
    return len(pages) >= kind.least * (2 if kind.shape.values[kind.place] == ANY else 1)


def is_carried_over(url: str, page_url: str) -> bool:
    """Whether each command in a URL is part of its page's own address, as a wiki page's name is."""
    link, page = split_url(_plain(url)), split_url(_plain(page_url))
    in_path, in_query = commands.commands_in_path(link), commands.commands_in_query(link)
    is_in_query = not in_query or set((page.query or "").split("&")) <= set((link.query or "").split("&"))
    return is_in_query and all(
        Counter(ours) <= Counter(theirs)
        for ours, theirs in (
            (in_path, commands.commands_in_path(page)),
            (in_query, commands.commands_in_query(page)),
        )
    )


def glob_of(kind: Kind, key: str) -> str:
    """A pattern for SQLite that matches the keys of the kind, and few others. `key` is the link's."""
    if "#" in key:
        return re.sub(r"[*?\[]", r"[\g<0>]", key.partition("#")[0]) + "#*"
    path, mark, _ = key.partition("?")
    *origin, segments = path.split("/", 3)
    pieces = [
        "*" if value in (ANY, "#") else re.sub(r"[*\[]", r"[\g<0>]", segment)
        for segment, value in zip(segments.split("/"), kind.shape.segments, strict=False)
    ]
    return "/".join([*(re.sub(r"\[", "[[]", one) for one in origin), *pieces]) + "[?]*" * bool(mark)


def _named_places(link: Shape, said: set[str]) -> list[int]:
    """Where a page's name may stand: under a folder, or in a query's only parameter."""
    places = [at for at, value in enumerate(link.values) if value and masked(value) != "#"]
    with_command = [at for at in places if commands.name_in(link.values[at]) in said]
    if len(with_command) > 1:
        return []
    chosen = with_command or ([] if said else places[-1:])
    return [at for at in chosen if at > 0 and (at < len(link.segments) or len(link.names) == 1)]


def _has_own_number(url: str, shape: Shape, at: int, page_links: PageLinks) -> bool:
    """Beside /item/7-edit, the words of /item/7-delete are no title."""
    others = (
        take_apart(_plain(other)) for other in page_links if other != url and shape.covers(_plain(other))
    )
    number = _number_in(take_apart(_plain(url)).values[at])
    return number is not None and all(_number_in(other.values[at]) != number for other in others)


def _number_in(slug: str) -> str | None:
    return found[0] if (found := _SLUG_NUMBER.search(commands.name_in(slug))) else None


def _is_button(url: str, label: str, page_links: PageLinks) -> bool:
    """Each row of a list has a button with the same text, and titles seldom repeat."""
    layout = take_apart(_plain(url)).layout
    alike = [text for other, text in page_links.items() if take_apart(_plain(other)).layout == layout]
    same = alike.count(label)
    return same > 2 or (same == 2 and len(alike) <= 2 * MORE_THAN_VERBS)


def _plain(url: str) -> str:
    """A route of an application as a path."""
    return url.replace("#", "~", 1)
