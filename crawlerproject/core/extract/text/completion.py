"""Rules that complete the model's choice.

The model learned from labels that mostly leave out headings, captions, notes and lists of links, and from few
short pages. A crawl should not lose those.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import accumulate, compress, count
from operator import not_

from crawlerproject.core.extract.text.genre import Genre
from crawlerproject.core.extract.text.layout import HEADINGS, WRITING_TAGS, Box, Layout, text_size
from crawlerproject.core.extract.text.metadata import Declared
from crawlerproject.core.extract.text.notes import find_notes
from crawlerproject.core.extract.text.regions import Boilerplate, boilerplate_names, declared_main, headline

_WRITING_CLASS = re.compile("thumb|caption|figure|reflist|references|footnote|table|see-?also")
# The model must be this sure to keep what the page itself calls boilerplate,
# or sets apart from its article.
_SURE = 0.7
_UNLIKELY = 0.1
_CERTAIN = 0.85
_MIN_ARTICLE_CHARS = 400
# If less than this share of its choice would be left, the page has misnamed its own text.
_LEAST_LEFT = 0.7
_MIN_TEXT_CHARS = 200
_MIN_BRIEF_CHARS = 100
_SIMPLE_PAGE_BLOCKS = 60
_INNER_TAGS = WRITING_TAGS - {"td"}
_SECTION_HEADINGS = frozenset({"h2", "h3"})
_MAX_PART_SHARE = 0.3
_MIN_REPEAT_CHARS = 80
_QUOTE_LEVELS = 4
_LEAD_BLOCKS = 5
_MAX_CAPTION_BLOCKS = 4
_LAST_LINES, _MAX_LINE_CHARS = 6, 40
_MIN_SERIES = 3
_SERIES_SHARE = 0.6

# From the choice so far to the blocks that it lacks.
Rule = Callable[[Layout, list[bool]], Iterable[int]]


def complete(
    layout: Layout,
    declared: Declared,
    genre: Genre,
    likely: list[bool],
    chances: list[float],
    settings: list[int],
) -> list[bool]:
    """Drop doubtful boilerplate, then add what the rules want. News gets least: the model knows it best.

    Blocks that are set alike have the same number in `settings`.
    """
    blocks, boilerplate = layout.blocks, Boilerplate(layout, boilerplate_names(declared))
    if genre == Genre.ARTICLE:
        likely = _within_article(layout, likely, chances)
    chosen = add_headline(layout, declared, _without_boilerplate(layout, boilerplate, likely, chances))
    is_article = genre == Genre.ARTICLE
    least = _MIN_BRIEF_CHARS if declared.is_article else _MIN_TEXT_CHARS
    rules: list[Rule] = [_code, partial(_scant_page, least=least), _tables]
    if not declared.is_news:
        rules.insert(2, partial(_writing, is_article=is_article))
        rules.append(partial(_series, settings, is_article=is_article))
        if not declared.date and genre != Genre.THREAD:
            rules.append(partial(_simple_page, chances))
    for rule in rules:
        for index in [index for index in rule(layout, chosen) if not chosen[index]]:
            chosen[index] = not boilerplate[blocks[index].box]
    # A manual repeats itself on purpose. It has code, or does not declare what it is.
    if genre == Genre.THREAD or (declared.types.strip() and not layout.tagged["pre"]):
        for index in list(_repeats(layout, chosen)):
            chosen[index] = False
    for note in find_notes(layout, chosen).values():
        box = layout.boxes[note]
        chosen[box.start : box.end] = [True] * (box.end - box.start)
    return chosen


def _without_boilerplate(
    layout: Layout, boilerplate: Boilerplate, likely: list[bool], chances: list[float]
) -> list[bool]:
    def prose(indices: list[int]) -> int:
        return sum([len(blocks[index].text) - blocks[index].link_chars for index in indices])

    blocks, picks, kept = layout.blocks, list(compress(count(), likely)), list(likely)
    dropped = [index for index in picks if chances[index] <= _SURE and boilerplate[blocks[index].box]]
    if dropped and prose(dropped) <= (1 - _LEAST_LEFT) * prose(picks) + _MIN_TEXT_CHARS:
        for index in dropped:
            kept[index] = False
    return kept


def _within_article(layout: Layout, likely: list[bool], chances: list[float]) -> list[bool]:
    """Drop what is doubtful outside the box that holds all that is certain of an article.

    A lead may stand just above that box, and the text may go on in boxes that are set alike.
    """

    def setting(index: int) -> tuple[object, ...]:
        own = layout.boxes[layout.blocks[index].box]
        parent = layout.boxes[own.parent]
        return own.tag, own.classes, parent.tag, parent.classes, parent.parent

    picks = list(compress(count(), likely))
    certain = [index for index in picks if chances[index] > _CERTAIN]
    if len(certain) < 2 or _size(layout, certain) < _MIN_ARTICLE_CHARS:
        return likely
    box, kept = _box_around(layout, certain), list(likely)
    outside = [at for at in picks if not box.start - _LEAD_BLOCKS <= at < box.end and chances[at] <= _SURE]
    # The cells of a page's frame are all set alike.
    usual = {one for one in map(setting, certain) if one[0] != "td"} if outside else set()
    for index in outside:
        kept[index] = setting(index) in usual
    return kept


def _box_around(layout: Layout, indices: list[int]) -> Box:
    """The smallest that holds all these blocks and lays out the page."""
    box = layout.boxes[layout.blocks[indices[0]].box]
    while box.end <= indices[-1] or box.tag in _INNER_TAGS:
        box = layout.boxes[box.parent]
    return box


def add_headline(layout: Layout, declared: Declared, chosen: list[bool]) -> list[bool]:
    index = None if declared.is_news else headline(layout, declared.title)
    return chosen if index is None else [*chosen[:index], True, *chosen[index + 1 :]]


def with_heading_and_captions(layout: Layout, declared: Declared, chosen: list[bool]) -> list[bool]:
    """What a news article's text is otherwise without, for a format that sets them apart from its body."""
    picks, chosen = list(compress(count(), chosen)), list(chosen)
    if (title := headline(layout, declared.title)) is not None:
        chosen[title] = True
    start = picks[0] - _LEAD_BLOCKS if title is None else min(title, picks[0])
    boilerplate = Boilerplate(layout, boilerplate_names(declared._replace(types="")))
    for index, box in enumerate(layout.boxes):
        if start <= box.start < box.end <= min(picks[-1] + 2, box.start + _MAX_CAPTION_BLOCKS):
            is_caption = box.tag == "figcaption" or "caption" in (box.classes or "").lower()
            if is_caption and not boilerplate[index]:
                for place, block in enumerate(layout.blocks[box.start : box.end], box.start):
                    chosen[place] |= block.link_chars < len(block.text) / 2
    return chosen


def _code(layout: Layout, chosen: list[bool]) -> Iterable[int]:
    return (box.start for box in layout.boxes_of("pre") if box.end > box.start)


def _tables(layout: Layout, chosen: list[bool]) -> Iterator[int]:
    """Every row of a table that was largely chosen, or that stands between two chosen blocks."""
    for box in layout.boxes_of("table"):
        if box.end > box.start and layout.blocks[box.end - 1].cells:
            is_amid = box.start > 0 and box.end < len(chosen) and chosen[box.start - 1] and chosen[box.end]
            if is_amid or sum(chosen[box.start : box.end]) >= (box.end - box.start) / 2:
                yield from range(box.start, box.end)


def _scant_page(layout: Layout, chosen: list[bool], *, least: int) -> Iterable[int]:
    """All of the page's <main>, or else of its body, if next to nothing was chosen there."""
    box = declared_main(layout) or layout.boxes[0]
    inside = compress(layout.blocks[box.start : box.end], chosen[box.start : box.end])
    # In bytes, as a Chinese character says as much as about three letters.
    sizes = accumulate(len(block.text.encode()) for block in inside)
    return () if any(size >= least for size in sizes) else range(box.start, box.end)


def _writing(layout: Layout, chosen: list[bool], *, is_article: bool) -> Iterator[int]:
    """The lists, tables, figures and headings that stand in the same box as chosen paragraphs."""
    boxes, blocks, hosts = layout.boxes, layout.blocks, _Hosts(layout)
    picks: dict[int, list[int]] = defaultdict(list)
    for index in compress(count(), chosen):
        box = boxes[number := blocks[index].box]
        picks[hosts[box.parent if box.tag in _INNER_TAGS else number]].append(index)
    for host, own in picks.items():
        box = layout.boxes[host]
        if all(chosen[box.start : box.end]) or (kept := _size(layout, own)) <= _MIN_TEXT_CHARS:
            continue
        others = [
            index
            for index in _unchosen(box.start, chosen[box.start : box.end])
            if hosts[blocks[index].box] == host
        ]
        if is_article:
            amid, sections = _parts_of_article(layout, host, range(own[0], own[-1]), others)
            if sum(blocks[index].link_chars for index in amid) < _MAX_PART_SHARE * kept:
                yield from amid
            if _size(layout, sections) < _MAX_PART_SHARE * kept:
                yield from sections
        elif (
            sum(len(blocks[at].text) - blocks[at].link_chars for at in others if not blocks[at].cells)
            < 2 * kept
        ):
            yield from others


def _parts_of_article(
    layout: Layout, host: int, text: range, others: list[int]
) -> tuple[list[int], list[int]]:
    """What stands amid the text or ends it, and the sections after it. An old page has more in that box."""
    amid, sections, end = list[int](), list[int](), text.stop
    for index in others:
        block = layout.blocks[index]
        tag = layout.boxes[block.box].tag
        is_line = tag == "p" or block.box == host
        is_linked = block.link_chars > len(block.text) / 2
        if index in text and not (is_line and is_linked):
            amid.append(index)
        elif index == end + 1 and not (is_line or is_linked or tag in HEADINGS):
            amid.append(end := index)
        elif index > text.stop and not is_line and (sections or tag in _SECTION_HEADINGS):
            sections.append(index)
    return amid, sections


def _size(layout: Layout, indices: list[int]) -> int:
    return sum([len(layout.blocks[index].text) for index in indices])


def _unchosen(start: int, marks: list[bool]) -> Iterator[int]:
    return compress(count(start), map(not_, marks))


class _Hosts(dict[int, int]):
    """For a box's index, the nearest box around it that lays out the page, or itself if it does.

    A cell with blocks of its own does: those of a table of data have become rows.
    """

    def __init__(self, layout: Layout) -> None:
        super().__init__({0: 0})
        self._boxes = layout.boxes

    def __missing__(self, index: int) -> int:
        path = []
        while index not in self:
            box = self._boxes[index]
            if box.tag in _INNER_TAGS or _is_writing(box.tag, box.classes):
                path.append(index)
                index = box.parent
            else:
                self[index] = index
        host = self[index]
        for inner in path:
            self[inner] = host
        return host


@lru_cache(maxsize=1024)
def _is_writing(tag: str, names: str | None) -> bool:
    return _WRITING_CLASS.search(names) is not None if names else tag == "section"


def _series(settings: list[int], layout: Layout, chosen: list[bool], *, is_article: bool) -> Iterable[int]:
    """The rest of a series of like boxes that was mostly chosen, such as a thread's short replies.

    Of an article, only what stands amid its text is added, and short lines right after it.
    """
    if not any(chosen):
        return ()
    start, end = 0, len(chosen)
    if is_article:
        start, end = chosen.index(True), end - chosen[::-1].index(True)
        for block in layout.blocks[end : end + _LAST_LINES]:
            if len(block.text) > _MAX_LINE_CHARS or layout.boxes[block.box].tag == "td":
                break
            end += 1
    marks = chosen[start:end]
    kept = Counter(compress(settings[start:end], marks))
    others = [index for index in _unchosen(start, marks) if kept.get(settings[index], 0) >= _MIN_SERIES]
    lacking = Counter([settings[index] for index in others])
    series = {kind for kind, size in lacking.items() if kept[kind] >= _SERIES_SHARE * (kept[kind] + size)}
    alike = (index for index in others if settings[index] in series)
    # The cells of a page's frame are all set alike.
    text = range(chosen.index(True), len(chosen) - chosen[::-1].index(True))
    return (at for at in alike if at in text or layout.boxes[layout.blocks[at].box].tag != "td")


def _repeats(layout: Layout, chosen: list[bool]) -> Iterator[int]:
    """Paragraphs that the text has already: signatures, previews, and copies for narrow screens."""
    seen = set()
    for index, block in compress(enumerate(layout.blocks), chosen):
        if len(block.text) > _MIN_REPEAT_CHARS and block.runs:
            if block.text in seen and not _is_quoted(layout, block.box):
                yield index
            seen.add(block.text)


def _is_quoted(layout: Layout, index: int) -> bool:
    for _ in range(_QUOTE_LEVELS):
        box = layout.boxes[index]
        if "quote" in f"{box.tag} {box.classes}".lower():
            return True
        index = box.parent
    return False


def _simple_page(chances: list[float], layout: Layout, chosen: list[bool]) -> Iterator[int]:
    """A page of few blocks has little to leave out. Only links above its text are taken for a menu.

    A text of some length has a box of its own, and what stands outside that is the page's frame.
    What the model is all but sure of stays out too, unless the text runs on into it.
    """
    if len(chosen) > _SIMPLE_PAGE_BLOCKS:
        return
    picks = list(compress(count(), chosen))
    paragraphs = [index for index in picks if layout.boxes[layout.blocks[index].box].tag not in HEADINGS]
    box, least_chance = declared_main(layout) or layout.boxes[0], 0.0
    if sum(text_size(layout.blocks[index].text) for index in paragraphs) >= _MIN_TEXT_CHARS:
        box, least_chance = _box_around(layout, paragraphs), _UNLIKELY
        if box.start and layout.boxes[layout.blocks[box.start - 1].box].tag in HEADINGS:
            yield box.start - 1
    hosts, open_host = _Hosts(layout), None
    for index, block in enumerate(layout.blocks[box.start : box.end], box.start):
        is_linked = block.link_chars >= len(block.text) / 2
        is_menu = is_linked and index <= min(picks, default=0)
        runs_on = hosts[block.box] == open_host != block.box and not is_linked
        open_host = hosts[block.box] if runs_on or chosen[index] else None
        if runs_on or (chances[index] >= least_chance and not is_menu):
            yield index
