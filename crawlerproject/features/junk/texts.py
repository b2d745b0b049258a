"""Which blocks of a page's text are new to its host.

Numbers, times and footers count. What does not is volatile, is a known row, or follows from the page's own
URL, as "24 results for red and large" does above rows that are all known.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial

from crawlerproject.core.utils.recent import Recent
from crawlerproject.core.utils.writing import may_be_glued
from crawlerproject.features.junk.address import Address, Place, address_of, words_of
from crawlerproject.features.junk.counts import Counts, formula_of
from crawlerproject.features.junk.memory import Memory
from crawlerproject.features.junk.news import News
from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.riders import places_handed_on
from crawlerproject.features.junk.rows import LEAST_ROWS_OF_A_VIEW, LEAST_WORDS_OF_A_ROW, Rows, numbered_rows
from crawlerproject.features.junk.stamps import day_grid
from crawlerproject.features.junk.volatility import Volatility

_MOST_LEARNED_CHARACTERS = 50_000  # of one page, word by word
# A caption tells what a list shows. It has few words besides its filters, and a page has few of them.
LONGEST_CAPTION, _MOST_CAPTIONS = 14, 4
_LEAST_ROWS = 5
_LEAST_SHARE_OF_A_ROW, _SURE_SHARE_OF_A_ROW = 1 / 4, 1 / 2
_MOST_BLOCKS_BESIDE_A_VALUE = 300
_LIST_JOINT = re.compile(r" ?[^\w\s] ")
_COUNT, _LARGE_COUNT = re.compile(r"\W*\d{1,3}\W*"), re.compile(r"\W*\d{1,3}(?:[,. ]?\d{3}){0,2}\W*")
_FULL_PAGE, _LEAST_FILTERS = 8, 3
_IN_BRACKETS = re.compile(r"\([\d,. ]+\)$")


class _Kind(Enum):
    """What a block is that the host has not shown in just this form."""

    KNOWN = auto()
    ROW = auto()  # a known one in another layout
    CAPTION = auto()  # known if the page is a list
    NEW = auto()


@dataclass
class _Family:
    """What the pages of one part of a site have in common."""

    template: dict[str, None]  # the blocks that all of them have, in their first order
    links: set[str]  # the URLs that all of them have
    values: Counter[int] = field(default_factory=Counter)  # on the pages that list nothing
    value_pages: int = 0


class Texts:
    """The blocks of one host's pages. An `echo` is the words that a page may only repeat from its URL."""

    def __init__(self, host: str, memory: Memory, rows: Rows, volatility: Volatility) -> None:
        self._host, self._rows, self._volatility = host, rows, volatility
        self._has, self._add = partial(memory.has, host), partial(memory.add, host)
        self._families: Recent[str, _Family] = Recent(20)
        self._counts = Counts()

    def template_of(self, address: Address) -> dict[str, None] | None:
        family = self._families.get(address.family)
        return family.template if family else None

    def is_on_every_page(self, url: str, address: Address) -> bool:
        """Whether all the pages of that address's family have had this link."""
        family = self._families.get(address.family)
        return family is not None and url in family.links

    def remember(self, page: Page, echo: Set[str]) -> list[Hashable]:
        """Returns what it has put into the memory."""
        own, blocks, labels = address_of(page.url), page.blocks, set(page.links.values())
        if any("?" in url and address_of(url).kind == own.kind for url in page.links):
            self._rows.add(self._host, page, self._has)
        room, fresh, glued = _MOST_LEARNED_CHARACTERS, [], _glued(echo)
        items: list[Hashable] = [*blocks, *(("row", row) for row in numbered_rows(blocks).values())]
        items += [("filters", own.segments)] * _has_several_filters(page, own)
        lines = []
        for at, block in enumerate(blocks):
            if room <= 0 or self._has(block):
                continue
            steady, room = self._volatility.steady(page, at), room - len(block)
            words = _words_around(steady, glued)
            items += [steady, *words]
            if len(words) <= LONGEST_CAPTION:
                fresh.append(block)
                items.append(_count_in(words))
                lines += [[word for word in words if word not in echo]] * (block not in labels)
            has_echo = len(words) <= 3 * LONGEST_CAPTION and not echo.isdisjoint(words)
            if has_echo and block not in labels:
                rest = [word for word in words if word not in echo]
                items += [*_phrases_of(rest), _formula_of(rest)]
            if has_echo or len(words) <= LONGEST_CAPTION:
                items += [frozenset(words), frozenset(words) - echo]
        self._counts.note(own, lines, blocks)
        # What a list has shown is a row, which any filter may show again. What stood alone may be a value.
        values = fresh if len(fresh) < _LEAST_ROWS + _MOST_CAPTIONS else []
        items += [("value", block) for block in values]
        if len(blocks) <= _MOST_BLOCKS_BESIDE_A_VALUE:
            places: set[Hashable] = {self._steady_terms(page), *filter(None, [own.pairs])}
            shown = [block for block in blocks if block in values or self._has(("value", block))]
            items += [(block, place) for block in shown for place in places]
        self._add(items)
        if blocks and not page.is_data:
            family = self._families.setdefault(own.family, _Family(dict.fromkeys(blocks), set(page.links)))
            family.links &= page.links.keys()
            for block in family.template.keys() - blocks:
                del family.template[block]
        return items

    def judge(self, page: Page, echo: Set[str], menu: Set[str], news: News) -> None:
        """Add the text's part to `news`. `menu` has the texts of the page's links to its own kind."""
        own, blocks = address_of(page.url), page.blocks
        family = self._families.get(own.family)
        found: defaultdict[_Kind, list[str]] = defaultdict(list, {_Kind.NEW: news.blocks})
        row_parts: list[tuple[_Kind, str]] = []
        own_blocks, values, glued = 0, [], _glued(echo)
        # A mix with all the values of one filter no longer links to that.
        has_filters = self._has(("filters", own.segments)) or _has_several_filters(page, own)
        moved = {block for block, row in numbered_rows(blocks).items() if self._has(("row", row))}
        grid = day_grid(blocks)
        for at, block in enumerate(blocks):
            is_known = self._has(block) or (block in moved and bool(news.items))
            if is_known and (
                at in grid or family is None or block in family.template or own_blocks > _LEAST_ROWS
            ):
                continue
            count = _LARGE_COUNT if has_filters and _may_count_rows(block, menu, news) else _COUNT
            is_count = count.fullmatch(block) and not menu.isdisjoint(blocks[max(at - 1, 0) : at + 2])
            is_menu = bool(is_count) or block in menu
            if is_known and is_menu:
                continue
            steady = self._volatility.steady(page, at)
            is_known = is_known or (steady != block and self._has(steady))
            news.has_own_block |= not (is_known or is_menu)
            words = _words_around(steady, glued)
            rest = [word for word in words if word not in echo and not (is_menu and count.fullmatch(word))]
            has_echo = len(rest) < len(words)
            if rest and not is_menu and steady == block and (_has_number(rest) or not has_echo):
                own_blocks += 1
                values += [block] * (not has_echo and self._is_value(block, page))
            is_known = is_known or (page.has_grown and self._extends_a_block(steady, words))
            kind = (
                _Kind.KNOWN
                if is_known
                else self._kind_of(steady, words, rest, count, is_menu or page.is_data)
            )
            if kind is _Kind.CAPTION and self._counts.is_own_number(own, rest):
                kind = _Kind.NEW
            if kind in (_Kind.CAPTION, _Kind.NEW):
                news.has_new_words |= not all(word[0].isdigit() or self._has(word) for word in rest)
                if self._rows.share(self._host, words) >= _LEAST_SHARE_OF_A_ROW:
                    row_parts.append((kind, steady))
                    continue
            found[kind].append(steady)
            if news.has_new_words and not news.is_slight:
                return
        # A few words of a known row may meet by chance, but not in several rows.
        if len(row_parts) + len(found[_Kind.ROW]) < LEAST_ROWS_OF_A_VIEW:
            for kind, block in row_parts:
                found[kind].append(block)
        captions = found[_Kind.CAPTION]
        is_list = bool(news.items) or own_blocks - len(captions) >= _LEAST_ROWS
        if not is_list or len(captions) > _MOST_CAPTIONS:
            news.blocks += captions
        if not (news or is_list or page.is_data or page.has_grown) and family and values:
            news.has_own_value = _is_rare(family, values)

    def _kind_of(
        self, block: str, words: list[str], rest: list[str], count: re.Pattern[str], may_recombine: bool
    ) -> _Kind:
        """`rest` is its words without the echo. If it `may_recombine`, known words are known in any order."""
        if not (rest or (block and not words)) or self._is_known_list(block) or self._counts_on(words):
            return _Kind.KNOWN
        unknown, has_echo = [word for word in rest if not self._has(word)], len(rest) < len(words)
        if words and not unknown and (may_recombine or (has_echo and self._has_words(rest, words))):
            return _Kind.KNOWN
        # Alone it must look like a record, since a sentence may happen to use only the words of some row.
        is_record = len(set(words)) >= LEAST_WORDS_OF_A_ROW and _has_number(words)
        if is_record and not unknown and self._rows.share(self._host, words) >= _SURE_SHARE_OF_A_ROW:
            return _Kind.ROW
        if not all(map(count.fullmatch, unknown)):
            return _Kind.NEW
        if len(set(rest)) > LONGEST_CAPTION:
            is_caption = has_echo and self._has(_formula_of(rest))
        else:
            is_caption = _has_number(rest) or (has_echo and all(map(self._has, _phrases_of(rest))))
        return _Kind.CAPTION if is_caption else _Kind.NEW

    def _has_words(self, rest: list[str], words: list[str]) -> bool:
        """Whether a known block has just these. In "5 5 2024", the day's echo hides the month too."""
        return self._has(frozenset(rest)) or self._has(frozenset(words))

    def _is_value(self, block: str, page: Page) -> bool:
        """The block is a copy if a page had it whose URL this one only adds to, or whose query it carries."""
        if not self._has(("value", block)) or self._has((block, address_of(page.url).pairs)):
            return False
        terms = self._steady_terms(page)
        return not any(self._has((block, terms - {term})) for term in (None, *terms))

    def _steady_terms(self, page: Page) -> frozenset[Place]:
        """Without what may be a session, even if it is not yet known to be one."""
        passing = self._volatility.places | places_handed_on(page)
        return frozenset(term for name, term in address_of(page.url).terms() if name not in passing)

    def _is_known_list(self, block: str) -> bool:
        """Such as a trail or a selection, "Tea / Cups / Jugs", whose parts have each stood alone."""
        parts = _LIST_JOINT.split(block)
        return len(parts) > 1 and all(self._has(part) and any(map(str.isalpha, part)) for part in parts)

    def _extends_a_block(self, block: str, words: list[str]) -> bool:
        """As a comparison's row does with one more column, or "Seen before: Tea, Cups" with one more name."""
        count = len(words)
        if not all(map(self._has, words)):
            return False
        if self._is_known_list(_LIST_JOINT.split(block, maxsplit=1)[-1]):
            return True
        if count > 2 * LONGEST_CAPTION:
            return False
        spans = ((at, at + width) for width in range(1, count // 2 + 1) for at in range(count - width + 1))
        return any(self._has(frozenset(words[:start] + words[end:])) for start, end in spans)

    def _counts_on(self, words: list[str]) -> bool:
        """As "Page 34" does after "Page 32" and "Page 33"."""
        count = _count_in(words)
        return count is not None and all(self._has((count[0], count[1] - back)) for back in (1, 2))


def _has_several_filters(page: Page, own: Address) -> bool:
    """Whether a filtered page links to itself with several other parameters added or changed."""
    links = (address_of(url) for url in page.links if own.pairs and "?" in url)
    changes = (set(link.pairs).difference(own.pairs) for link in links if link.segments == own.segments)
    return len({name for change in changes for name, _ in change}) >= _LEAST_FILTERS


def _may_count_rows(block: str, menu: Set[str], news: News) -> bool:
    """Whether even thousands may be a count of results: on a full page of them, or as in "Red (1,200)"."""
    is_id = block in menu and not any(map(str.isalpha, block))
    return not is_id and (len(news.items) >= _FULL_PAGE or _IN_BRACKETS.search(block) is not None)


def _glued(echo: Set[str]) -> list[str]:
    """The words of scripts without spaces. A caption joins them to its own."""
    return sorted(filter(may_be_glued, echo), key=len, reverse=True)


def _words_around(block: str, glued: list[str]) -> list[str]:
    return words_of(re.sub("|".join(glued), r" \g<0> ", block.lower()) if glued else block)


def _formula_of(caption: list[str]) -> Hashable:
    return "formula", formula_of(caption)


def _has_number(words: list[str]) -> bool:
    return any(word[0].isdigit() for word in words)


def _phrases_of(caption: list[str]) -> list[Hashable]:
    """Captions follow a few formulas, so other captions had the same runs of words. Prose does not."""
    words = ["", "", *(word for word in caption if not word[0].isdigit())]
    return [("caption", *run) for run in zip(words, words[1:], words[2:], strict=False)]


def _count_in(words: list[str]) -> tuple[tuple[str, ...], int] | None:
    """The words of a caption with a single whole number, and that number."""
    numbers = [word for word in words if word[0].isdigit()] if len(words) <= LONGEST_CAPTION else []
    if len(numbers) != 1 or not numbers[0].isdecimal() or len(numbers[0]) > 6:
        return None
    return tuple(word for word in words if word not in numbers), int(numbers[0])


def _is_rare(family: _Family, values: list[str]) -> bool:
    """Pages with no result all say the same, while pages with a value each say one of many."""
    digests = set(map(hash, values))
    family.value_pages += 1
    family.values.update(one for one in digests if one in family.values or len(family.values) < 1000)
    return any(5 * family.values[one] < family.value_pages for one in digests)
