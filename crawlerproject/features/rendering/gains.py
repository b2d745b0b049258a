"""What a browser added to a page."""

import re
import zlib
from collections.abc import Collection, Iterable, Set
from dataclasses import replace
from itertools import islice

from crawlerproject.core.extract.script_signs import SHORT_TEXT, sentences_in, writes_content
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.crawling.page_words import without_phrases
from crawlerproject.features.rendering.triggers import leads_of_requests

Words = tuple[str, ...]

MAX_COMPARED_CHARS = 512 << 10
_MOST_ITEMS = 500
_MOST_STRINGS = 2000
_MOST_CLOCKS = 20
_LEAST_SHARE_OF_TEXT = 0.1
_WORD = re.compile(r"\d+(?:[:.,]\d+)*|[^\W\d_]+")
# A Unix time or a random fraction, which only keeps a cache from answering.
_CACHE_BUSTER = re.compile(r"(?<=[?&=])(?:1\d{9}(?:\d{3})?|0\.\d{8,})(?=&|$)")
# Up to this size a script is the site's own work. Any library has code that no page uses.
_SMALL_SCRIPT = 8 << 10


def shows_more(rendered: ParsedPage, served: ParsedPage, dates: Iterable[str] = ()) -> bool:
    """False if scripts took text away, as a failed one may. A short served text is only a placeholder.

    So is a short one in whose place they put something new, as a price may follow "Loading the price".
    """
    before = served.text_length(MAX_COMPARED_CHARS)
    enough = before if before >= SHORT_TEXT else min(before, 1)
    length = rendered.text_length(enough)
    if length >= enough or length < max(enough - SHORT_TEXT, enough / 2):
        return length >= enough
    return bool(without_dates(added_text(served, rendered), dates))


def added_text(served: ParsedPage, rendered: ParsedPage) -> list[Words]:
    """The new blocks of text. Of a block that scripts have only edited, the words that they put in."""
    before, after = _blocks(served), _blocks(rendered)
    edited = {word for block in before if block not in after for word in block}
    served_text = f" {' '.join(word for block in before for word in block)} "
    # A highlighter only cuts code into other pieces.
    recut = {_letters_of(block) for block in before if block not in after}
    changed = (block for block in after if block not in before)
    new = islice((block for block in changed if _letters_of(block) not in recut), 4 * _MOST_ITEMS)
    # A table of contents only repeats the page.
    unserved = (block for block in new if f" {' '.join(block)} " not in served_text)
    return [words for block in unserved if (words := tuple(word for word in block if word not in edited))]


def _letters_of(block: Words) -> str:
    return "".join(filter(str.isalnum, "".join(block)))


def _blocks(page: ParsedPage) -> dict[Words, None]:
    blocks = replace(page, text=page.text[:MAX_COMPARED_CHARS]).blocks()
    return dict.fromkeys(words for block in blocks if (words := tuple(_WORD.findall(block.lower()))))


def without_dates(text: list[Words], dates: Iterable[str]) -> list[Words]:
    """Without the words with which scripts have spelled out the markup's dates, such as "3 days ago"."""
    spelled = {word for date in dates for word in _WORD.findall(date.lower())}
    return [block for block in text if not spelled.issuperset(block)]


def without_echoes(text: list[Words], echoes: Iterable[str]) -> list[Words]:
    """Without the page's own title or URL, which breadcrumbs and a "cite as" repeat."""
    phrases = [tuple(_WORD.findall(echo.lower())) for echo in echoes]
    phrases.sort(key=lambda phrase: len(" ".join(phrase)), reverse=True)
    return [words for block in text if (words := without_phrases(block, phrases))]


def needs_second_visit(
    data: Iterable[str], text: Iterable[Words], links: Iterable[str], seen: Set[int]
) -> bool:
    """Whether a gain would rest on something with digits, as a clock, a counter or a token has."""
    # Digits in a link's path are a name.
    with_digits = [
        *(" ".join(block) for block in text if any(word[0].isdigit() for word in block)),
        *(url for url in links if any(map(str.isdigit, url.partition("?")[2]))),
    ]
    unseen = set(map(_digest, with_digits[:_MOST_ITEMS])) - seen
    return seen >= set(items_of(data, (), ())) and 0 < len(unseen) <= _MOST_CLOCKS


def steady_text(first: list[Words], second: list[Words]) -> list[Words]:
    """The text that was added in one visit, without the words that a second visit did not bring."""
    again = {word for block in second for word in block}
    return [words for block in first if (words := tuple(word for word in block if word in again))]


def items_of(data: Iterable[str], text: Iterable[Words], links: Iterable[str]) -> list[int]:
    """A digest of each thing that scripts asked for or added. What is likeliest to be content comes first."""
    things = [
        *sorted(map(without_cache_buster, data)),
        *sorted(map(" ".join, text), key=lambda block: (-len(block), block)),
        *sorted(links),
    ]
    return list(dict.fromkeys(map(_digest, things)))[:_MOST_ITEMS]


def without_cache_buster(url: str) -> str:
    return _CACHE_BUSTER.sub("", url)


def only_adds_cache_buster(url: str, page_url: str) -> bool:
    (path, _, query), (page_path, _, page_query) = (one.partition("?") for one in (url, page_url))
    own, of_page = ({field for field in one.split("&") if field} for one in (query, page_query))
    added = own - of_page
    return path == page_path and own > of_page and all(_CACHE_BUSTER.search(f"?{one}") for one in added)


def _digest(thing: str) -> int:
    return zlib.crc32(thing.encode(errors="replace"))


def holds_text_back(rendered: ParsedPage, data: Iterable[bytes], scripts: Iterable[bytes]) -> bool:
    """Whether the page has sentences that it did not show, and that another page of its template may.

    They count if they are in data that it loaded, or if they make up much of a script that names a box which
    stayed empty. Any library has a few, for its errors.
    """
    boxes = rendered.script_signs.boxes if rendered.script_signs else ()
    shown = {word for block in _blocks(rendered) for word in block}
    return any(_unshown_chars(body, shown) for body in data) or any(
        names_any(code, boxes) and _unshown_chars(code, shown) > len(code) * _LEAST_SHARE_OF_TEXT
        for code in scripts
    )


def _unshown_chars(source: bytes, shown: set[str]) -> int:
    found = islice(sentences_in(source[:MAX_COMPARED_CHARS]), _MOST_STRINGS)
    sentences = (one.decode(errors="replace") for one in found)
    return sum(len(one) for one in sentences if not shown.issuperset(_WORD.findall(one.lower())))


def is_small_writer(code: bytes) -> bool:
    return len(code) <= _SMALL_SCRIPT and writes_content(code)


def may_load_text(code: bytes) -> bool:
    """Whether a small script can load something and write it, without waiting for a click or a key."""
    return is_small_writer(code) and any(True for _ in leads_of_requests(code))


def speaks_of(code: bytes, name: str) -> bool:
    """Whether a string or a selector begins with the name, or a global variable has it."""
    word = re.escape(name.encode(errors="replace"))
    return re.search(rb"""%b(?:(?<=["'`#.=]%b)|\.\w)""" % (word, word), code) is not None


def names_any(code: bytes, boxes: Collection[str]) -> bool:
    """As a string, in a selector, or as the global variable that an id makes."""
    present = (re.escape(name) for box in boxes if (name := box.encode(errors="replace")) in code)
    return any(
        re.search(rb"""%b(?:(?<=["'`#.]%b)["'`]|(?<![\w.$-]%b)\.\w)""" % (name, name, name), code)
        for name in present
    )
