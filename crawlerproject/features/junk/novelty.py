"""Whether a page has a block of text, a link or an embedded file that its host has not shown before.

Numbers, times and footers count. What does not is volatile, or follows from the page's own URL: "24 results
for red and large" above rows that are all known, or the link to those rows as CSV.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from urllib.parse import unquote_plus

from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk.address import Address, Place, address_of, words_of
from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.rows import Rows, row_at
from crawlerproject.features.junk.series import dates_of
from crawlerproject.features.junk.volatility import Volatility

_REMEMBERED = 200_000  # and as many again from before
_MOST_LEARNED_CHARACTERS = 50_000  # of one page, word by word
# A caption tells what a list shows. It has few words besides its filters, and a page has few of them.
_LONGEST_CAPTION, _MOST_CAPTIONS = 14, 4
_LEAST_ROWS = 5
_LEAST_ROWS_OF_A_VIEW, _LEAST_WORDS_OF_A_ROW, _LEAST_SHARE_OF_A_ROW = 3, 5, 1 / 4
_MOST_BLOCKS_BESIDE_A_VALUE = 300
_LIST_JOINT = re.compile(r" ?[^\w\s] ")
_COUNT = re.compile(r"\W*\d{1,3}\W*")


@dataclass
class News:
    """What is new in a page."""

    blocks: list[str] = field(default_factory=list)
    embeds: int = 0
    link_places: set[str] = field(default_factory=set)  # where its links have new values
    has_new_words: bool = False  # and not just new numbers, or known words in a new order
    has_own_value: bool = False  # such as "12 °C", which is a fact of this page though others had it
    has_own_block: bool = False  # such as "Page 7", which no page had though it follows from the URL
    has_items: bool = False  # it lists other pages, new or not
    links: set[str] = field(default_factory=set)  # all that are unknown
    offspring: list[str] = field(default_factory=list)  # the unknown links that say nothing new

    def __bool__(self) -> bool:
        return bool(self.blocks or self.embeds or self.link_places or self.has_own_value)

    @property
    def is_slight(self) -> bool:
        """Whether clocks, counters and tokens could account for it."""
        most_blocks = 4 if self.has_new_words else 12
        return len(self.blocks) + self.embeds <= most_blocks and len(self.link_places) <= 2


class Memory:
    """A set of bounded size for all hosts. It forgets what has not come up for long."""

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._earlier: set[int] = set()
        self.rows = Rows()

    def has(self, host: str, item: Hashable) -> bool:
        return (digest := hash(item) ^ hash(host)) in self._recent or digest in self._earlier

    def add(self, host: str, items: Iterable[Hashable]) -> None:
        if len(self._recent) > _REMEMBERED:
            self._recent, self._earlier = set(), self._recent
        self._recent.update(map(hash(host).__xor__, map(hash, items)))


@dataclass
class _Family:
    """What the pages of one part of a site have in common."""

    template: dict[str, None]  # the blocks that all of them have, in their first order
    values: Counter[int] = field(default_factory=Counter)  # on the pages that list nothing
    value_pages: int = 0


class Novelty:
    """Judges the pages of one host. `volatility` may grow at any time."""

    def __init__(self, host: str, memory: Memory) -> None:
        self.volatility = Volatility()
        self.pages = 0  # that were remembered
        self.has_queries = False  # in links to the host itself
        self._host = host
        self._memory = memory
        self._families: Recent[str, _Family] = Recent(20)
        self._labels: Recent[Place, list[str]] = Recent(2000)  # how links call a filter's value

    def is_familiar(self, address: Address) -> bool:
        """Whether the URL only recombines parts of URLs that were fetched. This one counts from now on."""
        parts = [("fetched", term) for _, term in address.terms()]
        is_familiar = all(self._has(part) for part in parts)
        self._memory.add(self._host, parts)
        return is_familiar

    def judge(self, page: Page) -> News:
        """It changes nothing, so it may be asked again when more is known to be volatile."""
        own, news = address_of(page.url), News()
        echo = own.words() | _date_words(page.url)
        menu = self._judge_links(page, own, echo, news)
        for url in page.embeds:
            news.embeds += not (self._has(url) or self._has(self._bare(url, own)))
        news.has_new_words = bool(news.embeds or any(name.startswith("/") for name in news.link_places))
        self._judge_blocks(page, own, echo, menu, news)
        return news

    def remember(self, page: Page) -> None:
        own, blocks = address_of(page.url), page.blocks
        self.pages += 1
        echo, own_terms = (
            own.words() | _date_words(page.url) | self._own_labels(own),
            {term for _, term in own.terms()},
        )
        items: list[Hashable] = [
            *page.embeds,
            *(self._bare(url, own) for url in page.embeds if not self._has(url)),
        ]
        for url, text in page.links.items():
            if not self._has(url):
                address = address_of(url)
                terms = [term for _, term in address.terms()]
                items += [url, address.host, *terms]
                self.has_queries |= bool(address.pairs) and address.host == self._host
                if len(added := set(terms) - own_terms) == 1:
                    self._labels.setdefault(added.pop(), words_of(text)[:_LONGEST_CAPTION])
        room, fresh, labels = _MOST_LEARNED_CHARACTERS, [], set(page.links.values())
        has_views = any("?" in url and address_of(url).kind == own.kind for url in page.links)
        for at, block in enumerate(blocks):
            if room > 0 and not self._has(block):
                if has_views and block not in labels:
                    self._memory.rows.add(self._host, row_at(blocks, at, labels))
                steady, room = self.volatility.steady(blocks, at), room - len(block)
                words = words_of(steady)
                items += [steady, *words, _count_in(words)]
                if block not in labels and len(words) <= 3 * _LONGEST_CAPTION and not echo.isdisjoint(words):
                    items += _phrases_of([word for word in words if word not in echo])
                fresh += [block] * (len(words) <= _LONGEST_CAPTION)
                if len(words) <= _LONGEST_CAPTION * (1 if echo.isdisjoint(words) else 3):
                    items += [frozenset(words), frozenset(words) - echo]
        # What a list has shown is a row, which any filter may show again. What stood alone may be a value.
        values = fresh if len(fresh) < _LEAST_ROWS + _MOST_CAPTIONS else []
        items += [("value", block) for block in values]
        if len(blocks) <= _MOST_BLOCKS_BESIDE_A_VALUE:
            place = self._steady_terms(own)
            items += [(block, place) for block in blocks if block in values or self._has(("value", block))]
        self._memory.add(self._host, [*blocks, *items])
        if blocks and not page.is_data:
            family = self._families.setdefault(own.family, _Family(dict.fromkeys(blocks)))
            for block in family.template.keys() - blocks:
                del family.template[block]

    def is_view(self, page: Page) -> bool:
        """Whether a barren page shows again what other pages have, rather than nothing but choices."""
        own = address_of(page.url)
        if page.is_data or (family := self._families.get(own.family)) is None:
            return page.is_data
        blocks, template = dict.fromkeys(page.blocks), family.template
        if [one for one in blocks if one in template] != [one for one in template if one in blocks]:
            return True  # what all of them show, in another order
        labels = Counter(page.links.values())  # each row may have a link with the same text
        links = [url for url, text in page.links.items() if text not in template or labels[text] > 1]
        items = [
            one
            for one in map(address_of, filter(self._has, links))
            if one.kind != own.kind and not one.is_above(own)
        ]
        texts = set(page.blocks).difference(template, labels)
        rows = [text for text in texts if len(set(words_of(text)) - own.words()) >= _LEAST_WORDS_OF_A_ROW]
        return max(len(items), len(rows)) >= _LEAST_ROWS_OF_A_VIEW

    def _has(self, item: Hashable) -> bool:
        return self._memory.has(self._host, item)

    def _has_words(self, rest: list[str], words: list[str]) -> bool:
        """Whether a known block has just these. In "5 5 2024", the day's echo hides the month too."""
        return self._has(frozenset(rest)) or self._has(frozenset(words))

    def _is_value(self, block: str, own: Address) -> bool:
        """Under a URL that only adds to that of another page with it, the block is a copy."""
        if not self._has(("value", block)):
            return False
        terms = self._steady_terms(own)
        return not any(self._has((block, terms - {term})) for term in (None, *terms))

    def _steady_terms(self, own: Address) -> frozenset[Place]:
        return frozenset(term for name, term in own.terms() if name not in self.volatility.places)

    def _is_known_list(self, block: str) -> bool:
        """Such as a trail or a selection, "Tea / Cups / Jugs", whose parts have each stood alone."""
        parts = _LIST_JOINT.split(block)
        return len(parts) > 1 and all(self._has(part) and any(map(str.isalpha, part)) for part in parts)

    def _counts_on(self, words: list[str]) -> bool:
        """As "Page 34" does after "Page 32" and "Page 33"."""
        count = _count_in(words)
        return count is not None and all(self._has((count[0], count[1] - back)) for back in (1, 2))

    def _may_be_caption(self, words: list[str], unknown: list[str], has_number: bool) -> bool:
        is_short = len(set(words)) <= _LONGEST_CAPTION and all(map(_COUNT.fullmatch, unknown))
        return is_short and (has_number or all(map(self._has, _phrases_of(words))))

    def _own_labels(self, own: Address) -> set[str]:
        return {word for _, term in own.terms() for word in self._labels.get(term, ())}

    def _bare(self, url: str, own: Address) -> Hashable:
        """An embedded file's URL without a volatile token, or the page's address for a tracker."""
        if not (address := address_of(url)).host:
            return url  # a file's digest
        kept = (place for place in address.places if place[0] not in self.volatility.places)
        return (address.host, *(one for one in kept if not ("/" in one[1] and _repeats(one[1], own))))

    def _judge_links(self, page: Page, own: Address, echo: set[str], news: News) -> set[str]:
        """Returns the texts of the links to its own kind."""
        own_terms, is_dated = {term for _, term in own.terms()}, bool(dates_of(page.url))
        family = self._families.get(own.family)
        menu = set()
        for url, text in page.links.items():
            address = address_of(url)
            is_kin = address.kind == own.kind or (is_dated and bool(dates_of(url)))
            if is_kin or (address.family == own.family and _shares_filters(address, own)):
                menu.add(text)
            elif family and text not in family.template and not _repeats(url.partition("?")[2], own):
                news.has_items = True
            if is_kin and (is_dated or address.view == own.view):
                # A page names its neighbours: the next month, or page 8.
                echo.update(word for word in address.words() if word.isdigit())
            if self._has(url):
                continue
            news.links.add(url)
            places = {
                name
                for name, term in address.terms()
                if not (term in own_terms or self._has(term) or name in self.volatility.places)
                and address.kind != own.kind
                and not (is_kin and (name[:1] != "/" or not any(map(str.isalpha, term[1]))))
                and not _repeats(dict(address.places).get(name, ""), own)
            }
            if address.host != own.host and not self._has(address.host):
                places.add("/")
            if places:
                news.link_places |= places
            elif address.host == own.host:
                news.offspring.append(url)
        return menu

    def _judge_blocks(self, page: Page, own: Address, echo: set[str], menu: set[str], news: News) -> None:
        echo |= self._own_labels(own)
        blocks, family = page.blocks, self._families.get(own.family)
        captions: list[str] = []
        row_parts: list[tuple[str, list[str] | None]] = []  # each with where it belongs if it is none
        own_blocks: list[str] = []
        values: list[str] = []
        for at, block in enumerate(blocks):
            is_known = self._has(block)
            if is_known and (family is None or block in family.template or len(own_blocks) > _LEAST_ROWS):
                continue
            is_count = _COUNT.fullmatch(block) and not menu.isdisjoint(blocks[max(at - 1, 0) : at + 2])
            is_menu = bool(is_count) or block in menu
            if is_known and is_menu:
                continue
            steady = self.volatility.steady(blocks, at)
            news.has_own_block |= not (is_known or is_menu or self._has(steady))
            words = words_of(steady)
            rest = [word for word in words if word not in echo and not (is_menu and _COUNT.fullmatch(word))]
            has_echo, has_number = len(rest) < len(words), any(word[0].isdigit() for word in rest)
            if rest and not is_menu and steady == block and (has_number or not has_echo):
                own_blocks.append(" ".join(rest))
                values += [block] * (not has_echo and self._is_value(block, own))
            if is_known or (steady != block and self._has(steady)) or not (rest or (steady and not words)):
                continue
            if self._is_known_list(steady) or self._counts_on(words):
                continue
            unknown = [word for word in rest if not self._has(word)]
            if (
                words
                and not unknown
                and (is_menu or page.is_data or (has_echo and self._has_words(rest, words)))
            ):
                continue
            is_caption = (has_echo or has_number) and self._may_be_caption(rest, unknown, has_number)
            news.has_new_words |= not all(word[0].isdigit() for word in unknown)
            if (share := self._memory.rows.share(self._host, words)) >= _LEAST_SHARE_OF_A_ROW:
                is_sure = share >= 2 * _LEAST_SHARE_OF_A_ROW and len(set(words)) >= _LEAST_WORDS_OF_A_ROW
                row_parts.append((steady, None if is_sure else captions if is_caption else news.blocks))
            else:
                (captions if is_caption else news.blocks).append(steady)
            if news.has_new_words and not news.is_slight:
                return
        # A few words of a known row may meet by chance, but not in several rows.
        for block, otherwise in row_parts if len(row_parts) < _LEAST_ROWS_OF_A_VIEW else ():
            if otherwise is not None:
                otherwise.append(block)
        is_list = news.has_items or len(own_blocks) - len(captions) >= _LEAST_ROWS
        if not is_list or len(captions) > _MOST_CAPTIONS:
            news.blocks += captions
        if not (news or is_list or page.is_data) and family and values:
            news.has_own_value = _is_rare(family, values)


def _phrases_of(caption: list[str]) -> list[Hashable]:
    """Captions follow a few formulas, so other captions had the same pairs of words. Prose does not."""
    words = (word for word in caption if not word[0].isdigit())
    return [("caption", pair) for pair in pairwise(["", *words])]


def _date_words(url: str) -> set[str]:
    """The parts of a date such as 20260304."""
    parts = [url[start:end] for step in dates_of(url) for start, end in step.fields.values()]
    return {*parts, *(part.lstrip("0") for part in parts)}


def _count_in(words: list[str]) -> tuple[tuple[str, ...], int] | None:
    """The words of a caption with a single whole number, and that number."""
    numbers = [word for word in words if word[0].isdigit()] if len(words) <= _LONGEST_CAPTION else []
    if len(numbers) != 1 or not numbers[0].isdecimal() or len(numbers[0]) > 6:
        return None
    return tuple(word for word in words if word not in numbers), int(numbers[0])


def _is_rare(family: _Family, values: list[str]) -> bool:
    """Pages with no result all say the same, while pages with a value each say one of many."""
    digests = set(map(hash, values))
    family.value_pages += 1
    family.values.update(one for one in digests if one in family.values or len(family.values) < 1000)
    return any(5 * family.values[one] < family.value_pages for one in digests)


def _shares_filters(link: Address, own: Address) -> bool:
    """As /shop/red/large does with /shop/red, in either direction."""
    theirs, ours = set(link.segments), set(own.segments)
    return bool(theirs) and len(theirs ^ ours) <= 2 and not any(map(str.isdigit, theirs - ours))


def _repeats(value: str, own: Address) -> bool:
    """Whether a link's value only hands on the page's filters or its address."""
    if not value:
        return False
    words = set(words_of(unquote_plus(value)))
    if words and any(words.issubset([*words_of(text), *text.split(",")]) for _, text in own.pairs):
        return True
    if any((said := words_of(text or name)) and words.issuperset(said) for name, text in own.pairs):
        return True
    said = words_of(" ".join(own.segments[1:] or own.segments))
    return bool(said) and words.issuperset(said)
