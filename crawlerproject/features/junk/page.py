"""A response as it is compared with what its host has shown before."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import unquote

from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.links import Link
from crawlerproject.core.model.page import CONTACT, Inlay, ParsedPage
from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.crawling.page_words import holds_address
from crawlerproject.features.junk.address import address_of

_MOST_DATA_BYTES = 2 << 20
_DATA_TYPE = re.compile(r"text/|.*(?:json|xml|csv|yaml)$")
_NUMBER = re.compile(r"\d+")
_FIELD_END = re.compile(r'[\r\n{}\[\]<>]|,(?=\s*")')


class Page(NamedTuple):
    """All that a response shows. A redirect has just its link."""

    url: str
    blocks: list[str]
    links: dict[str, str]  # with their texts
    embeds: list[str]
    is_data: bool = False  # such as CSV or JSON: an export has known words in new lines
    other_texts: tuple[tuple[str, str], ...] = ()  # a URL and a text, where several links have one URL
    echo: frozenset[str] = frozenset()  # words that name the empty step above it, such as "May 2031"
    has_grown: bool = False  # a list in its URL has one more entry than in that of the linking page
    is_rendered: bool = False
    has_password_field: bool = False
    inlays: tuple[Inlay, ...] = ()
    code: str = ""
    labels: str = ""
    title: str = ""  # it is the first block too
    size: int = 0  # of a file
    changed_from: str | None = None  # the URL that brought it, if `url` is another

    @property
    def asked_url(self) -> str:
        return self.changed_from or self.url

    @property
    def is_missing(self) -> bool:
        return not (self.blocks or self.links or self.embeds or self.inlays)

    def with_urls(self, change: Callable[[str], str]) -> "Page":
        url = change(self.url)
        return self._replace(
            url=url,
            blocks=self.blocks if url == self.url else _without_address(self.blocks, url),
            changed_from=self.asked_url,
            links={change(link): text for link, text in self.links.items()},
            other_texts=tuple((change(link), text) for link, text in self.other_texts),
        )


def page_from(url: str, parsed: ParsedPage) -> Page:
    blocks = _without_address([*filter(None, [parsed.title]), *parsed.blocks()], url)
    blocks += dict.fromkeys(inlay.value for inlay in parsed.inlays if inlay.place == CONTACT)
    embeds = [link.url for link in parsed.links if link.kind == "embed"]
    # Each month of an empty calendar may load data under a URL of its own, so what that holds is compared.
    for data_url in (data_urls := [one for one in dict.fromkeys(embeds) if one in parsed.data]):
        blocks += _fields_of(data_url, parsed.data[data_url])
    embeds = [one for one in embeds if one not in data_urls]
    links = hyperlinks(parsed.links)
    others = tuple(
        (link.url, link.text) for link in parsed.links if links.get(link.url, link.text) != link.text
    )
    return Page(
        url,
        blocks,
        links,
        embeds,
        other_texts=others,
        is_rendered=parsed.is_rendered,
        has_password_field=parsed.has_password_field,
        inlays=tuple(inlay for inlay in parsed.inlays if inlay.place != CONTACT),
        code=parsed.code,
        labels=parsed.labels,
        title=blocks[0] if parsed.title else "",
    )


def own_embeds(page: Page) -> list[str]:
    """The embedded files that are named after the page's numbers, as /cam.jpg?d=2026-05-04 is."""
    own = _numbers_in(page.url) if page.embeds else []
    candidates = (url for url in page.embeds if own and not is_tracker(url, page))
    return [url for url in candidates if set(own) <= set(its := _numbers_in(url)) or "".join(own) in its]


def is_tracker(embed: str, page: Page) -> bool:
    return holds_address(embed.partition("?")[2], page.url)


def _numbers_in(url: str) -> list[str]:
    return _NUMBER.findall(unquote(url.removeprefix(origin_of(url)))) if "://" in url else []


def _without_address(blocks: list[str], url: str) -> list[str]:
    """A page that prints its own address, or one that it was given, says nothing by that."""
    target = url.removeprefix(origin_of(url))
    for address in dict.fromkeys((target, unquote(target), *(value for _, value in address_of(url).pairs))):
        if len(address) > 1 and address[0] == "/":
            blocks = [block.replace(address, "/") for block in blocks]
    return blocks


def file_from(url: str, response: Exchange, media_type: str) -> Page:
    """A file that is no text is new unless it has the same bytes as another."""
    size = response.content.size
    if not _DATA_TYPE.match(media_type) or size > _MOST_DATA_BYTES:
        return Page(url, [], {}, [f"digest:{response.content.digest()}"], size=size)
    return Page(url, _fields_of(url, response.content.read()), {}, [], is_data=True, size=size)


def _fields_of(url: str, body: bytes) -> list[str]:
    text = re.sub(r"\\u[0-9a-f]{4}|\\.", " ", body.decode(errors="replace"))
    # A comma parts two fields here, and is no part of a number.
    fields = (" ".join(field.replace(",", " ").split()) for field in _FIELD_END.split(text))
    # A field with the file's own path, such as the address of its next part, follows from the URL.
    path = split_url(url).path
    return [field for field in fields if field and not (len(path) > 1 and path in field)]


def hyperlinks(links: Iterable[Link]) -> dict[str, str]:
    return {link.url: link.text for link in links if link.kind in ("link", "redirect") and link.valid}
