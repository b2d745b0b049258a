"""Parts of a page that its markup names outright: boilerplate, and the text of a wiki or a manual."""

from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, compress

from crawlerproject.core.extract.text.layout import HEADINGS, Box, Layout
from crawlerproject.core.extract.text.metadata import Declared
from crawlerproject.core.extract.text.names import DOCUMENT_CLASSES, TITLE_PAGE_CLASSES, has_word

_BOILERPLATE_TAGS = frozenset({"nav", "select", "dialog", "search"})
_BOILERPLATE_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "search", "dialog"})
_BOILERPLATE_NAMES = frozenset(
    """advert advertisement alertdialog breadcrumb breadcrumbs colophon consent cookie cookies copyright
    dialog donate flyout footer gdpr menu modal nav navbar navigation newsletter onetrust outbrain pager
    pagination popular popup recommendations recommended related share sharing sidebar signature signup social
    subscribe taboola trending""".split()
) | {"widget area", "comments area", "comment respond", "doc info", "<noscript"}
# Around an article these are boilerplate too. In a thread they are the text.
_ARTICLE_NAMES = _BOILERPLATE_NAMES | {"comment", "comments", "respond", "bio", "byline", "promo", "tags"}
_NEWS_NAMES = _ARTICLE_NAMES | {"caption", "<figcaption", "credit", "author", "meta", "teaser"}

_MAX_HEADLINE_CHARS = 300
_LABEL_CHARS = 20
_LONG_LINE_CHARS = 100
_MAX_NOTICE_LINES = 5
_SPHINX_CLASSES = frozenset({"body", "document"})
_DOCBOOK_TAGS = "div", "section", "article"
_DOCBOOK_CLASSES = frozenset(
    """appendix article bibliography book chapter glossary index part preface refentry reference sect1 sect2
    section""".split()
)
_DOCUMENT_BOILERPLATE = frozenset(
    """navbox vertical-navbox navbar noprint printfooter catlinks ambox sistersitebox topbar
    rst-footer-buttons""".split()
)


def box_sums(layout: Layout, values: Iterable[float]) -> list[float]:
    """For each box, the sum of its blocks' values."""
    running = [0, *accumulate(values)]
    return [running[box.end] - running[box.start] for box in layout.boxes]


def headline(layout: Layout, title: str | None) -> int | None:
    """The block of the page's own heading: the <h1> that is most like the title, or else an <h2> that is."""
    title, best, best_likeness = (title or "").casefold(), None, -1
    for box in layout.boxes_of("h1") or layout.boxes_of("h2"):
        if box.end > box.start:
            block = layout.blocks[box.start]
            text = " ".join(block.text[:_MAX_HEADLINE_CHARS].casefold().split())
            # A site's name in the banner is a link, and is in the title too.
            likeness = 0 if block.link_chars else 1 + len(text) * (text[:40] in title)
            if likeness > best_likeness and (box.tag == "h1" or likeness > len(title) / 3 + 1):
                best, best_likeness = box.start, likeness
    return best


def declared_main(layout: Layout) -> Box | None:
    """The box that the page marks as its main content, if there is just one that has text."""
    by_role = [index for index in layout.marked if layout.boxes[index].attributes.get("role") == "main"]
    boxes = map(layout.boxes.__getitem__, sorted(layout.tagged["main"] + by_role))
    marked = [box for box in boxes if box.end > box.start]
    return marked[0] if marked and marked[-1].end <= marked[0].end else None


def boilerplate_names(declared: Declared) -> frozenset[str]:
    return _NEWS_NAMES if declared.is_news else _ARTICLE_NAMES if declared.is_article else _BOILERPLATE_NAMES


class Boilerplate(dict[int, bool]):
    """For a box's index, whether it is or is in a menu, a sidebar or the like, or has one of some names.

    A box is judged when it is first asked for, as the model leaves few in doubt.
    """

    def __init__(self, layout: Layout, names: frozenset[str]) -> None:
        super().__init__({0: False})
        self._layout, self._names = layout, names

    @cached_property
    def _prose(self) -> list[int]:
        beyond_label = [len(block.text) - block.link_chars - _LABEL_CHARS for block in self._layout.blocks]
        return [0, *accumulate([size if size > 0 else 0 for size in beyond_label])]

    def __missing__(self, index: int) -> bool:
        boxes, names, path = self._layout.boxes, self._layout.names, []
        while index not in self:
            path.append(index)
            index = boxes[index].parent
        is_inside = self[index]
        for index in reversed(path):
            self[index] = is_inside = is_inside or self._opens(boxes[index], names[index])
        return is_inside

    def _opens(self, box: Box, name: str) -> bool:
        is_marked = _is_boilerplate(box, self._layout.boxes[box.parent])
        is_named = f"<{box.tag}" in self._names or (name and has_word(name, self._names))
        if not is_marked and (not is_named or _is_named_by_topic(box)):
            return False
        prose = self._prose
        if prose[box.end] - prose[box.start] <= prose[-1] / 2 or box.attributes.get("id") == "comments":
            return True
        # The box with most of the prose is the page, even if it is called "with-sidebar" or was left open.
        blocks = self._layout.blocks[box.start : box.end] if is_marked else ()
        return is_marked and sum(len(block.text) > _LONG_LINE_CHARS for block in blocks) < _MAX_NOTICE_LINES


def _is_named_by_topic(box: Box) -> bool:
    """A manual's chapter on cookies has the id "cookies", and is no cookie notice."""
    return (box.tag in HEADINGS or box.tag == "section") and box.classes is None


def _is_boilerplate(box: Box, parent: Box) -> bool:
    if box.tag in ("aside", "footer"):
        is_note = "note" in f"{box.attributes.get('role')} {box.classes}"
        return not is_note and parent.tag != "blockquote"
    if box.tag == "header" and box.parent == 0:
        return True
    return box.tag in _BOILERPLATE_TAGS or box.attributes.get("role") in _BOILERPLATE_ROLES


def known_document(layout: Layout) -> list[bool] | None:
    """For each block, whether it is in the text of a wiki or a manual. None if the page is no such thing."""
    boxes = layout.boxes
    openers = {index for index in layout.marked if _opens_document(boxes[index])}
    openers.update(index - 1 for index in layout.marked if _is_docbook(boxes[index - 1], boxes[index]))
    if not openers:
        return None
    names = [box.classes for box in boxes]
    left_out = {name for name in set(names) if name and not _DOCUMENT_BOILERPLATE.isdisjoint(name.split())}
    inside = [False] * len(boxes)
    for index, (box, name) in enumerate(zip(boxes, names, strict=True)):
        if inside[box.parent]:
            if name not in left_out and box.tag not in ("nav", "select"):
                own = box.attributes
                inside[index] = not own or (own.get("id") != "toc" and own.get("role") != "navigation")
        elif index in openers:
            inside[index] = box.end > box.start
    chosen = [inside[block.box] for block in layout.blocks]
    if not any(chosen):
        return None
    prose = [len(block.text) - block.link_chars for block in layout.blocks]
    # A box with a small part of a long page is only embedded in it.
    kept = sum(compress(prose, chosen))
    return chosen if sum(prose) - kept < max(3_000, kept) else None


def _opens_document(box: Box) -> bool:
    classes = (box.classes or "").split()
    if box.attributes.get("role") == "main" and not _SPHINX_CLASSES.isdisjoint(classes):
        return True
    return not DOCUMENT_CLASSES.keys().isdisjoint(classes)


def _is_docbook(box: Box, first: Box) -> bool:
    if first.classes not in TITLE_PAGE_CLASSES or box.parent or box.tag not in _DOCBOOK_TAGS:
        return False
    return (box.classes or "").strip() in _DOCBOOK_CLASSES
