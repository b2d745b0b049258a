"""A page that may be a wall, beside what its URL and its links promised."""

import re
from collections.abc import Callable, Iterable, Mapping, Set
from functools import cached_property
from urllib.parse import unquote

from crawlerproject.core.model.entry import Entry
from crawlerproject.core.model.page import Form, ParsedPage
from crawlerproject.core.urls.media import suffix_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.bounds import MAX_SHORT_PAGE_WORDS
from crawlerproject.crawling.page_words import PageWords, address_of, holds, holds_address, names_in, words_in

# In characters of prose.
_MOST_PROSE = 900
# So many letters of a word are compared, since most languages change its end.
_STEM = 5
_FIRST_IDEOGRAPH = "\u3000"
# Below its heading, a page must show one in so many words of a name, since any may have a "your".
_WORDS_PER_SHOWN = 3
# A link with fewer words may call a page by a synonym, or say "Read more".
_WORDS_OF_A_TITLE = 3
_NUMBER, _REQUEST_ID = re.compile(r"\d+"), re.compile(r"(?<![0-9a-f-])(?!\d+\b)[0-9a-f-]{16,}")
_TITLE_SEPARATOR = re.compile(r"\s[-|:·•»–—]+\s|\|")


def folder_or_script_of(url: str) -> str:
    """The same for pages that stand side by side, or differ only in their query."""
    path, has_query, _ = address_of(url).partition("?")
    return path if has_query else path.rpartition("/")[0]


class Candidate(PageWords):
    """A page with what it was expected to be.

    `link_texts` gives the texts of an entry's links, and `site_name` the parts of a title that any page has.
    If the entry's URL redirects, `target` is where the page came from.
    """

    def __init__(
        self,
        entry: Entry,
        parsed: ParsedPage,
        headers: Mapping[str, str],
        link_texts: Callable[[Entry], list[str]],
        site_name: Set[str] = frozenset(),
        target: str | None = None,
    ) -> None:
        super().__init__(entry, parsed)
        self.target = target
        self.asks_to_wait = "retry-after" in headers
        self._link_texts, self._site_name = link_texts, site_name

    @cached_property
    def is_short(self) -> bool:
        return (self.parsed.words or 0) <= MAX_SHORT_PAGE_WORDS and self.length <= _MOST_PROSE

    @cached_property
    def text(self) -> str:
        return " ".join([self.heading, *self.prose]).casefold()

    @cached_property
    def labels(self) -> list[set[str]]:
        """The words of each link to it."""
        return [set(words) for text in self._link_texts(self.entry) if (words := words_in(text))]

    @cached_property
    def title_parts(self) -> list[str]:
        return [part.strip() for part in _TITLE_SEPARATOR.split((self.parsed.title or "").casefold())]

    @cached_property
    def folder(self) -> str:
        return folder_or_script_of(self.url)

    @cached_property
    def names(self) -> list[set[str]]:
        """What its URL and each of its links call it, in the words that are long enough to look for."""
        return [name for words in (names_in(self.url), *self.labels) if (name := _telling(words))]

    @cached_property
    def is_named_by_link(self) -> bool:
        """Whether a link has a word of its URL's name, and so says what it is, unlike "Read more"."""
        in_url = {word[:_STEM] for word in _telling(names_in(self.url)) if not word.isdecimal()}
        return any(word[:_STEM] in in_url for label in self.labels for word in label)

    @cached_property
    def is_numbered(self) -> bool:
        return any(name.isdecimal() for name in names_in(self.url))

    @property
    def has_title_as_link(self) -> bool:
        titles = (
            one for one in map(_telling, self.labels) if sum(map(str.isalpha, one)) >= _WORDS_OF_A_TITLE
        )
        # "Start a new topic" has just one word of /topics/new.
        return any(self.is_numbered or len(title.intersection(names_in(self.url))) > 1 for title in titles)

    @cached_property
    def is_as_linked(self) -> bool:
        """Whether it shows one of its `names`. A home page, and a page that has moved, need not."""
        if not address_of(self.target or self.url) or (self.entry.hops and not self.target):
            return True
        first, *rest = self.title_parts
        title = " ".join(part for part in (first, *rest) if not rest or part not in self._site_name)
        buttons = (form.buttons for form in self.parsed.forms)
        text = " ".join([title, *self.prose[:50], *buttons]).casefold()
        text = text.replace(split_url(self.url).path.casefold().rstrip("/") or "\0", " ")
        heading, numbers = (
            f"{title} {self.parsed.h1}".casefold(),
            set(_NUMBER.findall(_REQUEST_ID.sub(" ", text))),
        )
        # A word of three letters may be "the", so it counts only in the heading.
        whole_words = {*numbers, *words_in(heading)}
        return any(
            not name.isdisjoint(whole_words)
            or any(_has_stem(heading, word) for word in name)
            or _WORDS_PER_SHOWN * sum(_has_stem(text, word) for word in name) >= len(name)
            for name in self.names
        )

    @property
    def is_dead_end(self) -> bool:
        """Whether it has no picture or frame, and no link to another page of its host."""
        links = (link.url for link in self.parsed.links if link.valid and link.kind != "embed")
        return not self.media and all(
            url == self.url or split_url(url).host != self.entry.host for url in links
        )

    @cached_property
    def media(self) -> set[str]:
        """What it embeds besides scripts and styles."""
        embeds = (link.url for link in self.parsed.links if link.valid and link.kind == "embed")
        return {url for url in embeds if suffix_of(split_url(url).path).lstrip(".") not in ("js", "css")}

    @cached_property
    def signature(self) -> int:
        """Equal for pages with the same words, pictures and links, apart from those that lead back."""
        own, links = address_of(self.url), (link.url for link in self.parsed.links)
        path, plain = own.partition("?")[0], unquote(own)
        kept = (
            url
            for url in links
            if not ((path in url and address_of(url) == own) or holds(unquote(url), plain))
        )
        return hash((*self.blocks, *kept, *(inlay for inlay in self.parsed.inlays if inlay.size)))

    def leads_back(self, form: Form) -> bool:
        """Whether the form goes to another URL, and takes along the one that was asked for."""
        values = (*form.hidden_values, split_url(form.action).query or "")
        return self.goes_elsewhere(form) and any(holds_address(one, self.url) for one in values)

    @cached_property
    def links_that_lead_back(self) -> set[str]:
        """Without their queries: the links on its host that take along the URL that was asked for."""
        links = ((url, split_url(url)) for url in self.hyperlinks if "?" in url)
        return {
            url.partition("?")[0]
            for url, link in links
            if link.host == self.entry.host and holds_address(link.query or "", self.url)
        }

    def goes_elsewhere(self, form: Form) -> bool:
        action, own = (address_of(url) for url in (form.action, self.url))
        return action not in (own, own.partition("?")[0])


def _telling(words: Iterable[str]) -> set[str]:
    return {word for word in words if len(word) > 2 or word.isdecimal() or max(word) >= _FIRST_IDEOGRAPH}


def _has_stem(text: str, word: str) -> bool:
    return not word.isdecimal() and (len(word) > 3 or max(word) >= _FIRST_IDEOGRAPH) and word[:_STEM] in text
