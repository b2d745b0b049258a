"""Runs of like records that each have a name, a date and some text: comments, or a thread's posts.

No word of any language is read. A date is known by its digits, and a name by being short and varying.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, repeat
from typing import NamedTuple

from crawlerproject.core.extract.text.layout import HEADINGS, Block, Box, Layout, text_size

# Of the Western, Persian, Islamic or Thai calendar, or in another script's digits.
_YEAR = r"(?:(?:19|20|13|14|25)\d\d|[^\D0-9]{4})"
# A time of day, a date in figures, or a day near a year.
_DATE = re.compile(
    r"(?=\d)(?<!\d)(?:\d\d?[:h]\d\d|\d{1,4}([./-]) ?\d\d?\1 ?\d{2,4}"
    rf"|\d\d?\D{{1,18}}{_YEAR}|{_YEAR}\D{{1,10}}\d\d?)(?!\d)"
)
_TIME = re.compile(r"\d\d?[:h]\d\d(?::\d\d)?")
# As in "3 days ago", in any language. Much else looks like this too.
_COUNT = re.compile(r"(?<![\d.,$€£/])\d\d?(?![\d.,%/])")
_DIGIT = re.compile(r"\d")
_PERMALINK = re.compile(r"#[\w-]*\d")
_WORD = re.compile(r"[^\W\d_]+")
_MAX_STAMP_CHARS = 100
_USUAL_STAMP_CHARS = 75
_MAX_COUNT_CHARS = 50
_MAX_NAME_SIZE = 40
_MIN_HEADLINE_SIZE = 28
_MIN_BODY_SIZE = 25
_MAX_DEPTH = 12
_MIN_AGES = 3
_MAX_AGE_SIZE = 20
_FEW_BLOCKS = 12
_MAX_REMARK_BLOCKS = 5
_MOST = 0.6
_NEARLY_ALL = 0.8


class Series(NamedTuple):
    """`records` are ranges of blocks."""

    records: list[range]
    is_dated: bool  # false if their dates may be any small numbers
    has_ages: bool  # their dates only look like "3 days ago"
    has_times: bool  # their dates have times of day
    is_boxed: bool  # each record has an element of its own
    is_titled: bool  # they have headlines, as teasers, events and releases do

    @property
    def is_signed(self) -> bool:
        """Dated as readers' texts are, and as an article's own list of events seldom is."""
        return self.has_times or self.has_ages

    @property
    def start(self) -> int:
        return self.records[0].start

    @property
    def end(self) -> int:
        return self.records[-1].stop


class _Stamp(NamedTuple):
    """A block that may give a record's date, and the line of it that does."""

    place: int
    line: str
    is_date: bool  # false if it only has a small number


def find_series(layout: Layout, *, loosely: bool = False) -> list[Series]:
    """In reading order. Where two overlap, the one with real dates or more records stays.

    Dates must be set alike, and so must the boxes around them, unless it is done `loosely`.
    """
    found = []
    for stamps in _stamps_by_look(layout, loosely):
        if series := _series_around(layout, stamps):
            found.append(series)
    taken = bytearray(len(layout.blocks))
    kept = []
    for series in sorted(found, key=lambda one: (not one.is_dated, -len(one.records))):
        free = [record for record in series.records if not any(taken[record.start : record.stop])]
        if len(free) > len(series.records) / 2:
            kept.append(series._replace(records=free))
            for record in free:
                taken[record.start : record.stop] = b"\1" * len(record)
    return sorted(kept, key=lambda series: series.start)


def signed_record_after(layout: Layout, end: int) -> range | None:
    """A single record soon after block `end`: a small box with a day and a minute, and some text."""
    for place, block in enumerate(layout.blocks[end : end + _FEW_BLOCKS], end):
        if has_date_and_time(block):
            box = layout.boxes[block.box]
            while box.start >= end and len(record := range(box.start, box.end)) <= _MAX_REMARK_BLOCKS:
                if len(record) > 1 and _has_body(layout, record, place):
                    return record if _has_writer(layout, record, place) else None
                box = layout.boxes[box.parent]
    return None


def _has_writer(layout: Layout, record: range, stamp: int) -> bool:
    """A comment links to its writer or to a reply. A note of when the page was changed has no such link."""
    links = [block.link_chars for block in layout.blocks[record.start : record.stop]]
    return any(links) and not (_is_teaser(layout, record, stamp) or _has_headline(layout, record))


def may_have_date(block: Block) -> bool:
    return has_date(block) or (len(block.text) <= _MAX_COUNT_CHARS and _COUNT.search(block.text) is not None)


def has_date(block: Block) -> bool:
    line = _stamp_line(block)
    return line is not None and (block.has_time or holds_date(line))


def has_date_and_time(block: Block) -> bool:
    line = _stamp_line(block)
    return line is not None and _is_date_and_time(line)


def _is_date_and_time(line: str) -> bool:
    return _TIME.search(line) is not None and holds_date(_TIME.sub("", line))


@lru_cache(maxsize=1024)
def holds_date(line: str) -> bool:
    digit = _DIGIT.search(line)
    return digit is not None and _DATE.search(line, digit.start()) is not None


def look_of(box: Box) -> tuple[str, str]:
    """Later classes tell odd from even, or an author's comment from a guest's."""
    return box.tag, _first_class(box.classes)


@lru_cache(maxsize=1024)
def _first_class(names: str | None) -> str:
    first = (names or "").split(None, 1)
    return _DIGIT.sub("", first[0]) if first else ""


def _stamp_line(block: Block) -> str | None:
    """One of a block's first or last two lines, if it is short and may hold a date."""
    text = block.text
    if not block.runs:
        return None
    if len(text) > _USUAL_STAMP_CHARS and "\n" in text:
        lines = text.split("\n")
        for line in (lines[0], lines[-1], lines[1], lines[-2]):
            if len(line) <= _MAX_STAMP_CHARS and holds_date(line):
                return line
    return text if len(text) <= _MAX_STAMP_CHARS and (block.has_time or _DIGIT.search(text)) else None


def _stamps_by_look(layout: Layout, loosely: bool) -> list[list[_Stamp]]:
    boxes, blocks, has_digit = layout.boxes, layout.blocks, _DIGIT.search
    groups: dict[object, list[int]] = defaultdict(list)
    for index, block in enumerate(blocks):
        text = block.text
        if (has_digit(text) if len(text) <= _MAX_STAMP_CHARS else "\n" in text) or block.has_time:
            parent = boxes[(box := boxes[block.box]).parent]
            look: tuple[object, ...] = look_of(box), look_of(parent)
            if box.classes is None and parent.classes is None:
                look += (look_of(boxes[parent.parent]),)
            groups[look[0] if loosely and box.classes else look].append(index)
    # A block that no other looks like is not searched for a date.
    found = [_stamps_among(blocks, alike) for alike in groups.values() if len(alike) > 1]
    return sorted(stamps for stamps in found if len(stamps) > 1)


def _stamps_among(blocks: list[Block], alike: list[int]) -> list[_Stamp]:
    """One for each record: counts of votes and numbers in a comment's own text may look as its date does."""
    stamps = []
    for index in alike:
        if line := _stamp_line(block := blocks[index]):
            is_date = block.has_time or holds_date(line)
            if is_date or (len(line) <= _MAX_COUNT_CHARS and _COUNT.search(line)):
                stamps.append(_Stamp(index, line, is_date))
    dated = [stamp for stamp in stamps if stamp.is_date]
    if len(dated) < max(2, len(stamps) / 2):
        return stamps
    # An article's own date may share a cell with its comments, but has no text right under it as theirs do.
    first, *others = (blocks[stamp.place] for stamp in dated)
    return dated[1:] if all(map(_opens_with_date, others)) and not _opens_with_date(first) else dated


def _opens_with_date(block: Block) -> bool:
    line, _, rest = block.text.partition("\n")
    return bool(rest) and len(line) <= _MAX_STAMP_CHARS and holds_date(line)


def _series_around(layout: Layout, stamps: list[_Stamp]) -> Series | None:
    places, lines, are_dates = zip(*stamps, strict=True)
    # Citations and captions have dates too, in longer lines.
    if _mostly([len(line) > _USUAL_STAMP_CHARS for line in lines]):
        return None
    limits = [-1, *places, len(layout.blocks)]
    records = list(map(_widest_box, repeat(layout), limits, places, limits[2:]))
    has_dates = _mostly(are_dates)
    # A day with a minute, or an age on a line of its own, says so much that two records will do.
    # Their texts may be a few words, and all by one writer.
    is_telling = _mostly(list(map(_is_date_and_time, lines))) if has_dates else _are_two_ages(stamps)
    is_boxed = _have_bodies(layout, records, places, is_telling)
    if not is_boxed:
        records = _with_what_follows(layout, records)
    if sum(map(len, records)) < _MOST * (records[-1].stop - records[0].start):
        return None
    pairs = list(zip(records, places, strict=True))
    if not (is_boxed or _have_bodies(layout, records, places, is_telling)):
        return None
    if sum(_is_teaser(layout, *pair) for pair in pairs) >= len(pairs) / 2:
        return None
    names = list(map(_name_in, repeat(layout), records, stamps))
    if not _mostly(list(map(bool, names))) or not (is_telling or len(set(names)) > 1):
        return None
    is_titled = _mostly([_has_headline(layout, record) for record in records])
    has_ages = is_boxed and not has_dates and (is_telling or (len(lines) >= _MIN_AGES and _are_ages(lines)))
    has_times = _mostly([_TIME.search(line) is not None for line in lines])
    return Series(records, has_dates or has_ages, has_ages, has_times, is_boxed, is_titled)


def _are_two_ages(stamps: list[_Stamp]) -> bool:
    if len(stamps) != 2 or stamps[1].place - stamps[0].place > _FEW_BLOCKS:
        return False
    lines = [stamp.line for stamp in stamps]
    return not any(_is_longer(line, _MAX_AGE_SIZE) for line in lines) and _are_ages(lines)


def _are_ages(lines: Sequence[str]) -> bool:
    """Ages share a word, such as "ago", and have a unit too. Steps and ranks count up by one."""
    words = [_WORD.findall(line) for line in lines]
    if not _mostly([len(own) > 1 or text_size("".join(own)) > len("".join(own)) for own in words]):
        return False
    if not _mostly([len(_COUNT.findall(line)) == 1 for line in lines]):
        return False
    numbers = [int(found[0]) for line in lines if (found := _COUNT.search(line))]
    if _mostly([abs(later - earlier) == 1 for earlier, later in pairwise(numbers)]):
        return False
    # The last character stands for the word in scripts without spaces.
    shared = Counter(
        word for own in words for word in {*own, own[-1][-1] if own and not own[-1].isascii() else ""} if word
    )
    return max(shared.values(), default=0) >= _NEARLY_ALL * len(lines)


def _has_headline(layout: Layout, record: range) -> bool:
    for block in layout.blocks[record.start : record.stop][:4]:
        tag = layout.boxes[block.box].tag
        if tag == "h2" or (
            tag in HEADINGS and text_size(block.text) > _MIN_HEADLINE_SIZE and not has_date(block)
        ):
            return True
    return False


def _widest_box(layout: Layout, before: int, stamp: int, after: int) -> range:
    """The blocks of the largest box around a stamp that holds neither of its neighbours."""
    boxes = layout.boxes
    box, record = boxes[layout.blocks[stamp].box], range(stamp, stamp + 1)
    for _ in range(_MAX_DEPTH):
        if box.start <= before or box.end > after:
            break
        record, box = range(box.start, box.end), boxes[box.parent]
    return record


def _with_what_follows(layout: Layout, heads: list[range]) -> list[range]:
    """Records with no box of their own, as in <dt> and <dd>, reach from one head to the next."""
    records = [range(head.start, following.start) for head, following in pairwise(heads)]
    last, boxes = heads[-1], layout.boxes
    holder = boxes[layout.blocks[last.start].box]
    while holder.start > heads[-2].start:
        holder = boxes[holder.parent]
    usual = sorted(map(len, records))[len(records) // 2]
    return [*records, range(last.start, max(last.stop, min(holder.end, last.start + usual)))]


def _have_bodies(layout: Layout, records: list[range], stamps: Sequence[int], is_telling: bool) -> bool:
    marks = list(map(_has_body, repeat(layout), records, stamps))
    return sum(marks) >= len(marks) / 2 if is_telling else _mostly(marks)


def _has_body(layout: Layout, record: range, stamp: int) -> bool:
    own = layout.blocks[stamp]
    if "\n" in own.text and _is_longer(own.text, 2 * _MIN_BODY_SIZE + own.link_chars):
        return True
    for block in layout.blocks[record.start : record.stop]:
        text = block.text
        if block is not own and block.link_chars <= len(text) / 2 and _is_longer(text, _MIN_BODY_SIZE):
            return True
    return False


def _is_longer(text: str, size: int) -> bool:
    return len(text) > size or text_size(text) > size


def _is_teaser(layout: Layout, record: range, stamp: int) -> bool:
    """A teaser opens with a headline that leads to another page."""
    for index in record[:4]:
        block = layout.blocks[index]
        if index != stamp and block.link_chars > 0.8 * len(block.text) and not has_date(block):
            size = text_size(block.text)
            if size > (_MIN_HEADLINE_SIZE if layout.boxes[block.box].tag in HEADINGS else _MAX_NAME_SIZE):
                return not any(_PERMALINK.search(style.href or "") for _, style in block.runs)
    return False


def _name_in(layout: Layout, record: range, stamp: _Stamp) -> tuple[str, ...]:
    """The words of the date's line and of the short lines next to it."""
    place, lines = stamp.place, [stamp.line]
    for index in range(max(record.start, place - 3), min(record.stop, place + 3)):
        if index != place and not _is_longer(layout.blocks[index].text, _MAX_NAME_SIZE):
            lines.append(layout.blocks[index].text)
    return tuple(_WORD.findall(" ".join(lines)))


def _mostly(marks: Sequence[bool]) -> bool:
    return sum(marks) >= _MOST * len(marks)
