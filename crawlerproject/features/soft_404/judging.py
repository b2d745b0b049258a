"""Which pages are worth a made-up URL, and which of those that are like its answer are real all the same."""

import posixpath
import re
import secrets
from collections.abc import Sequence
from typing import NamedTuple

from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.crawling.page_words import Block, PageWords, address_of, names_in, words_in

# In characters of prose: a page that may be a not-found page with the site's sidebars, and a short one.
MOST_PROSE, SHORT_PROSE = 2000, 300
_DIGITS = re.compile(r"\d+")


class MadeUp(NamedTuple):
    """A URL that cannot exist, and the part of it that was made up."""

    url: str
    name: str


def place_of(url: str) -> str:
    """Equal for URLs that the same code is likely to answer: /item/7 and /item/8, or ?id=7 and ?id=8."""
    parts = split_url(url)
    if parts.query:
        return f"{parts.path}?{'&'.join(pair.partition('=')[0] for pair in parts.query.split('&'))}"
    return _DIGITS.sub("0", folder_above(parts.path))


def folder_above(path: str) -> str:
    return path.rstrip("/").rpartition("/")[0] + "/"


def made_up_in(folder: str, like: str) -> MadeUp:
    """In a folder of the origin of `like`, and with its ending, by which servers choose who answers."""
    name, path = _made_up_name(""), split_url(like).path
    ending = "/" if path.endswith("/") else posixpath.splitext(path)[1][:6]
    return MadeUp(f"{origin_of(like)}{folder}{name}{ending}", name)


def made_up_beside(url: str, neighbour: str | None) -> MadeUp | None:
    """The URL with the one name or value changed in which it differs from a neighbour of its place."""
    parts, other = split_url(url), split_url(neighbour or url)
    separator = "&" if parts.query else "/"
    own, others = ((one.query or one.path.rstrip("/")).split(separator) for one in (parts, other))
    differing = [index for index, pair in enumerate(zip(own, others, strict=False)) if pair[0] != pair[1]]
    if parts.query and len(differing) != 1:
        return None  # a parameter that changes nothing would make the page its own sample
    index = differing[-1] if differing else len(own) - 1
    if parts.query:
        key, _, value = own[index].partition("=")
        own[index] = f"{key}={(name := _made_up_name(value))}"
        return MadeUp(f"{origin_of(url)}{parts.path}?{'&'.join(own)}", name)
    stem, suffix = posixpath.splitext(own[index])
    own[index] = (name := _made_up_name(stem)) + suffix[:6]
    return MadeUp(origin_of(url) + "/".join(own) + "/" * parts.path.endswith("/"), name)


def _made_up_name(real: str) -> str:
    """A number where a number stands, since a router may let nothing else through."""
    if real.isdecimal():
        return str(900_000_000 + secrets.randbelow(99_999_999))
    return "missing" + "".join(secrets.choice("abcdefghijklmnop") for _ in range(16))


def is_only_an_echo(page: PageWords) -> bool:
    """Whether it shows its URL and nothing more, and so does not say that anything is missing."""
    words = {word for block in page.blocks[1:] for word in block}
    return bool(words) and words <= page.url_words and not page.says_not_found


def are_twins(one: PageWords, other: PageWords) -> bool:
    """Whether two paths brought the same words and either some prose, or relative links that breed."""
    if one.parsed.title != other.parsed.title or one.parsed.words != other.parsed.words:
        return False
    paths = {address_of(page.url).partition("?")[0] for page in (one, other)}
    if len(paths) == 1 or one.blocks != other.blocks:
        return False
    if not one.is_blank:
        return True
    texts = [[link.text for link in page.parsed.links] for page in (one, other)]
    return texts[0] == texts[1] and len(one.hyperlinks - other.hyperlinks - {one.url}) >= 2


def is_odd_among(page: PageWords, neighbours: Sequence[PageWords]) -> bool:
    """Whether a page says little, and lacks what the other pages of its place have.

    This tells "no such product" from the first product, which some programs show for every unknown number.
    """
    # Most pages say much that even one neighbour does not, and reading them all is costly.
    smallest = min(
        (one for one in neighbours if one is not page), key=lambda one: one.parsed.size, default=page
    )
    if _own_length(page, set(smallest.blocks)) > SHORT_PROSE:
        return False
    others = [
        one for one in neighbours if one.blocks[1:] != page.blocks[1:] or _pictures(one) != _pictures(page)
    ]
    if not others:
        return False
    if page.is_blank:  # the site's frame with nothing in it
        return not any(one.is_blank for one in others) and _has_no_links_of_its_own(page, others)
    template = set(page.blocks).intersection(*(one.blocks for one in others))
    own = _own_length(page, template)
    if not 0 < own <= SHORT_PROSE:
        return False
    if all(says_far_more(one, page) for one in others):
        return True
    if all(len(_pictures(one)) > len(_pictures(page)) for one in others) and len(others) > 1:
        return True
    # As in "Price: 12" and "Price: 40".
    wordings = [{_DIGITS.sub("0", " ".join(block)) for block in one.blocks} for one in (page, *others)]
    are_unequal = len({tuple(one.blocks) for one in others}) > 1
    return are_unequal and bool(set.intersection(*wordings[1:]) - wordings[0])


def is_short_among_named(page: PageWords, neighbours: Sequence[PageWords]) -> bool:
    """Whether a folder of named pages has a far longer one. Only of numbered pages is the first a default."""
    if split_url(page.url).query or _DIGITS.search(split_url(page.url).path) or page.length > SHORT_PROSE:
        return False
    is_outdone = len(neighbours) > 2 and any(says_far_more(one, page) for one in neighbours)
    return is_outdone and _has_no_links_of_its_own(page, neighbours)


def _has_no_links_of_its_own(page: PageWords, others: Sequence[PageWords]) -> bool:
    theirs = {link.url for one in others for link in one.parsed.links}
    return all(link.url in theirs or link.url == page.url for link in page.parsed.links)


def says_far_more(other: PageWords, page: PageWords) -> bool:
    template = set(page.blocks) & set(other.blocks)
    return _own_length(other, template) > 3 * _own_length(page, template)


def is_at_home(page: PageWords, folder: str) -> bool:
    """Whether a page that is sent for unknown URLs too is at its own address here."""
    if page.is_start or address_of(page.url) == folder.rstrip("/"):
        return not page.says_not_found
    names, heading = set(names_in(page.url)), set(words_in(page.heading))
    if page.says_not_found:
        # An article about such errors, and not /page, where the site says "Page not found".
        return names == {"404"} or len(names & heading) > max(2, len(names) // 2)
    # An item such as /shop/kettle/ may show its first tab for any name.
    item = set(names_in(origin_of(page.url) + folder)) if folder.count("/") > 2 else set()
    return set() < names <= heading or set() < item <= set(words_in(page.parsed.h1))


def _own_length(page: PageWords, template: set[Block]) -> int:
    return sum(len(word) + 1 for block in page.blocks[1:] if block not in template for word in block)


def _pictures(page: PageWords) -> list[str]:
    inline = [inlay.value for inlay in page.parsed.inlays if inlay.size]
    return [*(link.url for link in page.parsed.links if link.kind == "embed"), *inline]
