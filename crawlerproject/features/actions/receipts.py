"""A response that only says "done". It is no page if another URL of its shape gets it too."""

import zlib
from collections.abc import Collection
from urllib.parse import unquote

from crawlerproject.core.extract.comparison import media_of
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.links import Link
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.writing import may_be_glued
from crawlerproject.crawling.page_words import PageWords, without_phrases, words_in
from crawlerproject.features.actions.evidence import LONGEST_NOTICE, NOTICE, RECEIPT, PageLinks, names_of_item
from crawlerproject.features.actions.shapes import Shape

_MOST_BYTES = 200


def bare_receipt(response: Exchange, links: Collection[Link]) -> str | None:
    """A name for a response such as "OK" or a blank one."""
    is_bare = response.status == 200 and response.content.size <= _MOST_BYTES and not links
    is_empty_list = is_bare and response.content.read().strip() in (b"[]", b"{}")
    return _name(RECEIPT, response.content.read()) if is_bare and not is_empty_list else None


def receipt_in(page: PageWords, page_url: str, page_links: PageLinks, shape: Shape) -> str | None:
    """A name for a page such as "Order 7 was cancelled. Back". `page_url` links to it, among `page_links`.

    An item's empty list of comments is the same for many items too. But that says what its link has promised,
    where a receipt says what has been done, in another word or in another form of it.
    """
    parsed, url = page.parsed, split_url(page.url)
    if (
        (parsed.script_signs and parsed.script_signs.is_shell)
        or page.is_blank
        or page.length > LONGEST_NOTICE
    ):
        return None
    if not page.hyperlinks <= {page_url, *page_links} or parsed.has_password_field:
        return None
    if any(map(shape.covers, page.hyperlinks)):
        return None  # a filter with no result offers the other filters
    if any(split_url(form.action).path == url.path for form in parsed.forms):
        return None  # it asks before it acts
    if _says_what_was_promised(page, page_links.get(page.url, "")):
        return None
    # A receipt may name its item, as its list does.
    names = [*map(words_in, names_of_item(page.url, page_url, shape, page_links))]
    unnamed = (without_phrases(block, names) for block in page.blocks)
    blocks = [[word for word in block if word not in page.url_words] for block in unnamed]
    return _name(NOTICE, ascii((page.heading, blocks, media_of(parsed), parsed.inlays)).encode())


def _says_what_was_promised(page: PageWords, label: str) -> bool:
    """Whether it has every word of its link, or if that has none, the last word of its URL."""
    words = [word for word in words_in(label) if not word.isdecimal()]
    words = words or [word for word in words_in(unquote(page.url)) if word.isalpha()][-1:]
    said = {word for block in page.blocks for word in block}
    return all(word in said or (may_be_glued(word) and any(word in one for one in said)) for word in words)


def _name(kind: str, content: bytes) -> str:
    return f"{kind}{zlib.crc32(content):x}"
