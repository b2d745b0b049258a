"""What shows that a request has changed something on a site."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from crawlerproject.core.model.exchange import PERMANENT_REDIRECTS
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.crawling.page_words import PageWords, words_in
from crawlerproject.features.actions.shapes import ANY, LinkShapes, Shape, take_apart

# A page's links: each URL with its text.
PageLinks = Mapping[str, str]
_LEAST_VIEWS = _LEAST_NAMED_PAGES = 3
RECEIPT = "receipt:"
NOTICE = f"{RECEIPT}page:"  # one that is a short page
LONGEST_NOTICE = 300  # characters of prose
_STEADY_SHARE = 0.75
_WORD = re.compile(r"[^\W\d_]+")


class Tried(NamedTuple):
    """A URL that went alone. The order of the fields is stored."""

    url: str
    target: str | None  # where it redirects, or the name of its receipt

    @property
    def is_receipt(self) -> bool:
        return self.target is not None and self.target.startswith(RECEIPT)

    @property
    def is_notice(self) -> bool:
        return self.target is not None and self.target.startswith(NOTICE)

    @property
    def is_redirect(self) -> bool:
        return self.target is not None and not self.is_receipt


def may_have_run(status: int | None, reason: str) -> bool:
    """Whether a request that failed may have done its work first. One that was turned away has not."""
    if status is None:
        return code_of(reason) == Reason.TIMEOUT
    return status >= 500 and status != 503


def is_like_pages(url: str, shape: Shape, tried: Iterable[Tried]) -> bool:
    """Whether other URLs of its shape were pages. Where they differ in a word, that may be a verb."""
    pages = siblings_of(url, shape, (one.url for one in tried if not one.is_redirect))
    is_named = any(
        value == ANY and len({take_apart(one).values[at] for one in (url, *pages)}) > 1
        for at, value in enumerate(shape.values)
    )
    return len(pages) >= (_LEAST_NAMED_PAGES if is_named else 1)


def has_moved(status: int, page_url: str, target: str, tried: Iterable[Tried]) -> bool:
    """Whether a redirect is that of an old or short address: permanent, and to a place of its own."""
    is_own = not returns_to(page_url, target) and all(one.target != target for one in tried)
    return status in PERMANENT_REDIRECTS and is_own


def is_respelling(url: str, target: str) -> bool:
    """Whether a redirect keeps all that the URL says, as one from /a to /en/a/ or to /a.html does."""
    return _words(url) <= _words(target)


def returns_to(page_url: str, target: str) -> bool:
    """Whether `target` is the page with more parameters, as in /list?deleted=7."""
    page, other = split_url(page_url), split_url(target)
    pairs, more = (set(filter(None, (one.query or "").split("&"))) for one in (page, other))
    return (page.host, page.path) == (other.host, other.path) and pairs <= more


def siblings_of(url: str, shape: Shape, links: Iterable[str]) -> set[str]:
    return {other for other in links if other != url and shape.covers(other)}


def has_vanished(url: str, shape: Shape, before: Collection[str], after: Collection[str]) -> bool:
    """Whether the link alone has left its page. A list of random picks would have lost others too."""
    siblings = siblings_of(url, shape, before)
    return url in before and url not in after and bool(siblings) and siblings <= set(after)


def has_left_its_page(url: str, before: Collection[str], after: Collection[str]) -> bool:
    """The same for a page's one link about itself, unless it has only come back with another token.

    A sidebar's random picks may have changed too.
    """
    if url not in before or url in after or not after:
        return False
    is_renewed = any(take_apart(one).layout == take_apart(url).layout for one in after if one not in before)
    return not is_renewed and sum(link in after for link in before) >= _STEADY_SHARE * (len(before) - 1)


def has_appeared(target: str | None, before: Collection[str], after: Collection[str]) -> bool:
    """Whether a redirect's target has joined the page, as a copy does. A random pick replaces another."""
    return target in after and target not in before and has_grown(before, after)


def has_grown(before: Collection[str], after: Collection[str]) -> bool:
    return len(after) > len(before) and all(link in after for link in before)


def is_button_of_row(url: str, page_url: str, shape: Shape, links: PageLinks) -> bool:
    """Whether all rows have such a link with one text, beside another link to the same item."""
    texts = [text for other, text in links.items() if shape.covers(other)]
    return len(texts) > 1 and _are_labelled_alike(texts) and bool(names_of_item(url, page_url, shape, links))


def names_of_item(url: str, page_url: str, shape: Shape, links: PageLinks) -> list[str]:
    """The texts of the other links to the item that a URL of this shape names."""
    opened = {
        value for value, part in zip(take_apart(url).values, shape.values, strict=True) if value != part
    }
    # A button may hand on its list's path and filters.
    item = opened.difference(take_apart(page_url).values) or opened
    others = ((other, text) for other, text in links.items() if item and not shape.covers(other))
    return [text for other, text in others if item.issubset(take_apart(other).values)]


def is_page_of_its_own(page: PageWords, shape: Shape, url: str, links: PageLinks) -> bool:
    """Whether a response is an article under the title of its link. A list of unread ones drops that link."""
    texts = [text for other, text in links.items() if shape.covers(other)]
    title, heading = (" ".join(words_in(one)) for one in (links.get(url, ""), page.heading))
    is_titled = bool(title) and title in heading and not _are_labelled_alike(texts)
    return (
        is_titled
        and page.hyperlinks.isdisjoint(siblings_of(url, shape, links))
        and page.length > LONGEST_NOTICE
    )


def is_list_again(url: str, page_url: str, before: Collection[str], shown: Collection[str]) -> bool:
    """Whether a response, with the links `shown`, is its page's list with links to further views.

    The same links as before prove nothing, since the list may have been made before an action ran.
    """
    path = split_url(url).path
    views = sum(split_url(link).path == path for link in shown if link not in before)
    return path == split_url(page_url).path and 2 * len(shown) >= len(before) and views >= _LEAST_VIEWS


def has_lost_no_row(url: str, shape: Shape, before: Collection[str], shown: Collection[str]) -> bool:
    """An action takes its own link away, and leaves the others of its shape."""
    siblings = siblings_of(url, shape, before)
    return bool(siblings) and (url in shown or siblings.isdisjoint(shown))


def shape_to_hold(
    url: str,
    shapes: LinkShapes,
    links: PageLinks,
    pages: Iterable[str],
    tried: Sequence[Tried],
    target: str | None,
) -> Shape | None:
    """After a response with no page of its own: the widest shape that nothing shows to be harmless.

    `pages` are known to be pages. `target` is where the URL redirects.
    """
    # That another URL redirected to the same place speaks against both.
    spared = [*pages, *(one.url for one in tried if one.target is None or one.target != target)]
    is_menu = shapes.leaves_word_open and not _are_labelled_alike(
        [text for other, text in links.items() if shapes.wide.covers(other)]
    )
    readings = [shapes.narrow] if is_menu else [shapes.wide, shapes.narrow]
    return next((shape for shape in readings if not siblings_of(url, shape, spared)), None)


def shape_to_clear(shapes: LinkShapes, target: str | None, earlier: Iterable[Tried]) -> Shape | None:
    """After a URL that did not act: the shape whose other URLs need no trial, if it is narrow enough.

    One redirect proves nothing, since the next may lead to the same place. Of two numbers, one may be a verb.
    """
    shape = shapes.narrow if shapes.is_about_page or shapes.leaves_word_open else shapes.wide
    numbers = sum("#" in value for value in shape.values)
    is_proven = target is None or any(shape.covers(one.url) and one.target != target for one in earlier)
    return shape if is_proven and (numbers == 1 or (shapes.is_about_page and not numbers)) else None


def _are_labelled_alike(texts: Sequence[str]) -> bool:
    """Buttons have the same text or a word in common, and the entries of a menu do not."""
    words = [set(_WORD.findall(text.lower())) for text in texts]
    return all(one == words[0] for one in words) or bool(set.intersection(*words))


def _words(url: str) -> set[str]:
    parts = take_apart(url)
    return set(re.findall(r"[^\W_]+", " ".join((*parts.names, *parts.values)).lower())) - {"index", "html"}
