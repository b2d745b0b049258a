"""Whether a page has a block of text, a link or an embedded file that its host has not shown before.

A link is not new if it follows from the page's own URL, as the one to the same rows as CSV does.
"""

from collections import Counter
from collections.abc import Hashable
from functools import partial
from itertools import pairwise

from crawlerproject.core.urls.media import is_file_suffix, suffix_of
from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk import stamps
from crawlerproject.features.junk.address import Address, Place, address_of, decoded, has_id, words_of
from crawlerproject.features.junk.memory import Memory
from crawlerproject.features.junk.news import News
from crawlerproject.features.junk.page import Page, own_embeds
from crawlerproject.features.junk.rows import LEAST_ROWS_OF_A_VIEW, LEAST_WORDS_OF_A_ROW, Rows
from crawlerproject.features.junk.series import dates_of
from crawlerproject.features.junk.texts import LONGEST_CAPTION, Texts
from crawlerproject.features.junk.volatility import Volatility

# In characters.
_LEAST_PROSE, _LEAST_PROSE_BLOCK = 400, 100
# No probe can look across a gap in a calendar whose URLs cannot be read, so it is walked this far.
_LEAST_DATED_RUN = 300
# Such an id may be an order code as well as the search's own, so only a list that would not end loses it.
_LEAST_MIXES_WITH_ID, _LEAST_VIEWS = 500, 10
_MOST_ITEMS = 20  # that tell one list from another


class Novelty:
    """Judges the pages of one host. `volatility` may grow at any time."""

    def __init__(self, host: str, memory: Memory, rows: Rows) -> None:
        self.volatility = Volatility()
        self.pages = 0  # that were remembered
        self.has_queries = False  # in links to the host itself
        self._host = host
        self._has, self._add = partial(memory.has, host), partial(memory.add, host)
        self._texts = Texts(host, memory, rows, self.volatility)
        self._labels: Recent[Place, list[str]] = Recent(2000)  # how links call a filter's value
        self._dated_runs: Recent[tuple[str, str], tuple[int | None, int]] = Recent(20)  # by family and view
        self._mixes_with_id: Recent[Hashable, tuple[int, int]] = Recent(100)  # by path and the id's words

    def is_familiar(self, address: Address) -> bool:
        """Whether the URL only recombines parts of URLs that were fetched. This one counts from now on."""
        parts = [("fetched", term) for _, term in address.terms()]
        is_familiar = all(self._has(part) for part in parts)
        self._add(parts)
        return is_familiar

    def judge(self, page: Page) -> News:
        """It changes nothing, so it may be asked again when more is known to be volatile."""
        own, news = address_of(page.url), News()
        echo = _echo_of(page)
        menu = self._judge_links(page, own, echo, news)
        embeds = {url for url in page.embeds if not (self._has(url) or self._has(self._bare(url, own)))}
        news.embeds = len(embeds)
        news.inlays = sum(not self._has(one) for one in self._inlays(page))
        has_new_path = any(name.startswith("/") for name in news.link_places)
        news.has_new_words = has_new_path or bool(embeds and embeds.difference(own_embeds(page)))
        self._texts.judge(page, echo | self._own_labels(own), menu, news)
        return news

    def remember(self, page: Page) -> list[Hashable]:
        """Returns the page's links, and what else it has put into the memory."""
        own = address_of(page.url)
        self.pages += 1
        self._learn_label(page, own)
        texts = self._texts.remember(page, _echo_of(page) | self._own_labels(own))
        own_terms = {term for _, term in own.terms()}
        items: list[Hashable] = [
            *page.embeds,
            *self._inlays(page),
            *(self._bare(url, own) for url in page.embeds if not self._has(url)),
        ]
        if page.blocks and not own.pairs:
            items.append(_gist_of(page))
        items += _row_labels(page)
        for url, text in page.links.items():
            if not self._has(url):
                address = address_of(url)
                terms = [term for _, term in address.terms()]
                items += [url, address.host, *terms]
                self.has_queries |= bool(address.pairs) and address.host == self._host
                if len(added := set(terms) - own_terms) == 1:
                    self._labels.setdefault(added.pop(), words_of(text)[:LONGEST_CAPTION])
        self._add(items)
        return [*texts, *items, *page.links]

    def remember_steady_parts(self, page: Page) -> None:
        """Of each block that changes by itself. The other blocks may be news that is yet to be judged."""
        parts = (self.volatility.steady(page, at) for at in range(len(page.blocks)))
        changed = [part for part, block in zip(parts, page.blocks, strict=True) if part != block]
        self._add([*changed, *(word for part in changed for word in words_of(part))])

    def skim(self, page: Page) -> bool:
        """If the page has a good deal of unknown prose, remember just its blocks and its URLs."""
        prose = (
            len(block) for block in page.blocks if len(block) >= _LEAST_PROSE_BLOCK and not self._has(block)
        )
        if sum(prose) < _LEAST_PROSE:
            return False
        self._add([*page.blocks, *page.links, *page.embeds, *self._inlays(page)])
        return True

    def is_view(self, page: Page) -> bool:
        """Whether a barren page shows again what other pages have, rather than nothing but choices."""
        own = address_of(page.url)
        if page.is_data or (template := self._texts.template_of(own)) is None:
            return page.is_data
        # A finder's page would offer further queries.
        if self.has_shown_without_query(page) and not _offers_queries(page, own):
            return True
        blocks = dict.fromkeys(page.blocks)
        order = set(pairwise(one for one in template if one in blocks))
        # What all of them show, in another order. A title that the menu has too moves only one block.
        if len(set(pairwise(one for one in blocks if one in template)) - order) >= LEAST_ROWS_OF_A_VIEW:
            return True
        labels = Counter(page.links.values())  # each row may have a link with the same text
        links = [url for url, text in page.links.items() if text not in template or labels[text] > 1]
        items = [
            one
            for one in map(address_of, filter(self._has, links))
            if one.kind != own.kind and not one.is_above(own)
        ]
        texts = set(page.blocks).difference(template, labels)
        rows = [text for text in texts if len(set(words_of(text)) - own.words()) >= LEAST_WORDS_OF_A_ROW]
        return max(len(items), len(rows)) >= LEAST_ROWS_OF_A_VIEW

    def has_shown_without_query(self, page: Page) -> bool:
        """Whether it is an item again, under a query that changes nothing of its main text."""
        own = address_of(page.url)
        if not (own.pairs and page.blocks):
            return False
        _, longest = gist = _gist_of(page)
        return longest not in (self._texts.template_of(own) or ()) and self._has(gist)

    def has_only_another_date(self, page: Page, news: News) -> bool:
        """Count a page. True once many of its form in a row have differed in nothing but their dates."""
        own, blocks, look = address_of(page.url), page.blocks, None
        if news.has_only_known_parts or stamps.has_only_dates(news):
            # A link to the next month may have its name, and the days of each fall into other rows.
            steps = {text for url, text in page.links.items() if address_of(url).kind == own.kind}
            grid = stamps.day_grid(blocks)
            rest = (at for at, block in enumerate(blocks) if at not in grid and block not in steps)
            steady = (self.volatility.steady(page, at) for at in rest)
            inlays = (inlay.value for inlay in self.volatility.steady_inlays(page, own.words()))
            look = hash(tuple(map(stamps.without_dates, (*steady, *inlays))))
        before, run = self._dated_runs.get((own.family, own.view)) or (None, 0)
        run = run + 1 if look is not None and look == before else 0
        self._dated_runs[own.family, own.view] = look, run
        return run >= _LEAST_DATED_RUN

    def has_only_another_id(self, page: Page, news: News) -> bool:
        """Count a mix of filters. True once very many of its list have differed in nothing but an id.

        Some of them must have shown known rows. A finder has none, and the id is its result.
        """
        if (words := stamps.words_around_ids(page, news, self._has)) is None:
            return False
        place = address_of(page.url).segments, words
        mixes, views = self._mixes_with_id.get(place, (0, 0))
        self._mixes_with_id[place] = mixes + 1, views + (views < _LEAST_VIEWS and self.is_view(page))
        return mixes >= _LEAST_MIXES_WITH_ID and views >= _LEAST_VIEWS

    def caption_of(self, page: Page) -> frozenset[str]:
        """The first words that an empty page does not share with all others of its family."""
        template = self._texts.template_of(address_of(page.url)) or {}
        first = next((block for block in page.blocks if block not in template), "")
        return frozenset(words if len(words := words_of(first)) <= LONGEST_CAPTION else ())

    def _inlays(self, page: Page) -> list[Hashable]:
        """Each picture, and all the fields as one, since a grid of digits is new only as a whole."""
        inlays = self.volatility.steady_inlays(page, _echo_of(page)) if page.inlays else []
        fields = tuple(inlay for inlay in inlays if not inlay.size)
        return [*(inlay for inlay in inlays if inlay.size), *filter(None, [fields])]

    def _learn_label(self, page: Page, own: Address) -> None:
        """The title under one filter shows what titles call it, which may be another form of the word."""
        if len(own.pairs) == 1 and 0 < len(words := words_of(page.title)) <= LONGEST_CAPTION:
            mixes = (address_of(url) for url in page.links if "&" in url)
            if any(mix.segments == own.segments and own.pairs[0] in mix.pairs for mix in mixes):
                self._labels[own.pairs[0]] = [*{*self._labels.get(own.pairs[0], ()), *words}]

    def _own_labels(self, own: Address) -> set[str]:
        return {word for _, term in own.terms() for word in self._labels.get(term, ())}

    def _bare(self, url: str, own: Address) -> Hashable:
        """An embedded file's URL without a volatile token, or the page's address for a tracker."""
        if not (address := address_of(url)).host:
            return url  # a file's digest
        kept = (place for place in address.places if place[0] not in self.volatility.places)
        return (address.host, *(one for one in kept if not ("/" in one[1] and _repeats(one[1], own))))

    def _may_be_row(self, url: str, text: str, own: Address) -> bool:
        """Whether a link is no part of what all the pages of its family have."""
        if (template := self._texts.template_of(own)) is None or text not in template:
            return template is not None
        return self._has((text, address_of(url).kind)) and not self._texts.is_on_every_page(url, own)

    def _judge_links(self, page: Page, own: Address, echo: set[str], news: News) -> set[str]:
        """Returns the texts of the links to its own kind."""
        own_terms, is_dated = {term for _, term in own.terms()}, bool(dates_of(page.url))
        menu = set()
        for url, text in page.links.items():
            address = address_of(url)
            is_kin = address.kind == own.kind or (is_dated and bool(dates_of(url)))
            may_be_item = len(news.items) < _MOST_ITEMS and self._may_be_row(url, text, own)
            is_alike = is_kin or (address.family == own.family and _shares_filters(address, own))
            if is_alike and (is_dated or not _leads_to_record(address, text, own)):
                menu.add(text)
            elif may_be_item and (self._has(url) or not _repeats(url.partition("?")[2], own)):
                news.items.add(url)
            if is_kin and (is_dated or address.view == own.view):
                # A page names its neighbours: the next month, or page 8.
                echo.update(word for word in address.words() if word.isdigit())
            if self._has(url):
                continue
            news.links.add(url)
            # An export hands a query's filters on in a query. A file that is named after them is another.
            is_own_file = (
                own.pairs and not address.pairs and is_file_suffix(suffix_of("/".join(address.segments)))
            )
            places = {
                name
                for name, term in address.terms()
                if not (term in own_terms or self._has(term) or name in self.volatility.places)
                and address.kind != own.kind
                and address.segments != (*own.segments, "2")  # its second page, and no item with that number
                and not (is_kin and (name[:1] != "/" or not any(map(str.isalpha, term[1]))))
                and (is_own_file or not _repeats(dict(address.places).get(name, ""), own))
            }
            if address.host != own.host and not self._has(address.host):
                places.add("/")
            if places:
                news.link_places |= places
            elif address.host == own.host:
                news.offspring.append(url)
        return menu | {text for url, text in page.other_texts if page.links[url] in menu}


def _gist_of(page: Page) -> tuple[tuple[str, ...], str]:
    """Its path, and its longest block."""
    return address_of(page.url).segments, max(page.blocks, key=len)


def _offers_queries(page: Page, own: Address) -> bool:
    others = (address_of(url) for url in page.links if url != page.url)
    return any(one.pairs and one.segments == own.segments for one in others)


def _row_labels(page: Page) -> list[tuple[str, tuple[str, ...]]]:
    """Texts such as "Read more", each with its kind of URL. All lists have them, and yet they are no menu."""
    texts = Counter(page.links.values())
    alike = Counter((text, address_of(url).kind) for url, text in page.links.items() if texts[text] > 1)
    return [label for label, count in alike.items() if label[0] and count >= LEAST_ROWS_OF_A_VIEW]


def _echo_of(page: Page) -> set[str]:
    """The words that follow from where the page stands, with the parts of a date such as 20260304."""
    parts = [page.url[start:end] for step in dates_of(page.url) for start, end in step.fields.values()]
    return {*address_of(page.url).words(), *parts, *(part.lstrip("0") for part in parts), *page.echo}


def _shares_filters(link: Address, own: Address) -> bool:
    """As /shop/red/large does with /shop/red, in either direction."""
    if own.pairs and not link.pairs and len(link.segments) > len(own.segments):
        return False  # it drops the query, as the link to a row does
    theirs, ours = set(link.segments), set(own.segments)
    return bool(theirs) and len(theirs ^ ours) <= 2 and not any(map(str.isdigit, theirs - ours))


def _leads_to_record(link: Address, text: str, own: Address) -> bool:
    """As ?page=book&id=7 does from ?page=search&colour=red. One folder or one script may serve both."""
    names = dict(own.pairs)
    has_own_id = any(name not in names and (value.isdecimal() or has_id(value)) for name, value in link.pairs)
    is_elsewhere = link.segments != own.segments or any(name in names for name, _ in link.pairs)
    return (
        has_own_id and is_elsewhere and set(link.pairs).isdisjoint(own.pairs) and any(map(str.isalpha, text))
    )


def _repeats(value: str, own: Address) -> bool:
    """Whether a link's value only hands on the page's filters or its address."""
    if not value:
        return False
    words = set(words_of(decoded(value)))
    if words and any(words.issubset([*words_of(text), *text.split(",")]) for _, text in own.pairs):
        return True
    if any((said := words_of(text or name)) and words.issuperset(said) for name, text in own.pairs):
        return True
    said = words_of(" ".join(own.segments[1:] or own.segments))
    return bool(said) and words.issuperset(said)
