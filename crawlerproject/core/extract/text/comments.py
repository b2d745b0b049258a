"""Tell readers' comments under an article from the posts of a thread, and from the article itself."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, groupby, islice
from statistics import median

from crawlerproject.core.extract.text.genre import Genre
from crawlerproject.core.extract.text.layout import HEADINGS, Block, Box, Layout, text_size
from crawlerproject.core.extract.text.metadata import Declared
from crawlerproject.core.extract.text.records import (
    Series,
    find_series,
    has_date,
    look_of,
    may_have_date,
    signed_record_after,
)
from crawlerproject.core.extract.text.regions import headline

# The schema.org types of pages that are made of their dated records.
_MADE_OF_RECORDS = re.compile("discussion|qapage|liveblog")
_COMMENT_NAME = re.compile("comment(?!ar[yi])", re.IGNORECASE)
_MIN_PARAGRAPH_SIZE = 80
_MIN_DECLARED_ARTICLE_SIZE = 300
_MIN_ARTICLE_SIZE = 700
_LABEL_CHARS = 40
_PANEL_LINES = 7
_MIN_SIGNED = 3
_POST_LEVELS = 3
_OPENING_PARAGRAPHS = 3
_NAMING_LEVELS = 6
_MAX_LONE_BLOCKS = 20
_MIN_LONE_CHARS = 25
# Judging a series takes a pass over the page.
_MAX_SERIES = 20


def set_comments_apart(
    layout: Layout,
    declared: Declared,
    all_series: list[Series],
    chosen: list[bool],
    genre: Genre | None = None,
) -> tuple[list[bool], list[range]]:
    """The choice without the comments, and the blocks of each comment. `genre` is the model's."""
    chosen = list(chosen)
    comments: list[range] = []
    posts: list[range] = []
    first = next((index for index, pick in enumerate(chosen) if pick), len(chosen))
    # Readers suggest answers. Those of an article's FAQ are "accepted".
    if all_series and "suggestedAnswer" in "".join(layout.names):
        genre = Genre.THREAD
    # A first post may be set apart, and a single reply makes no run without it.
    if genre == Genre.THREAD and not any(series.is_dated for series in all_series):
        all_series = find_series(layout, loosely=True)
    is_discussion = bool(all_series) and _declares_discussion(layout, declared)
    # A thread's page may have lists of other threads too.
    thread = (
        max(all_series, key=lambda one: one.end - one.start, default=None) if genre == Genre.THREAD else None
    )
    for series in all_series[:_MAX_SERIES]:
        is_named = _is_named(layout, series)
        if series.end <= first or not (is_named or (series.is_dated and not series.is_titled)):
            continue
        # Like records after a thread's posts, of which nothing was chosen, list other threads.
        if posts and not (is_named or any(chosen[series.start : series.end])):
            continue
        paragraphs = _paragraph_sizes(layout, chosen)
        is_doubted = (
            sum(any(chosen[one.start : one.stop]) for one in series.records) < len(series.records) / 2
        )
        may_be_comments = not (posts or is_discussion) and (
            thread is None or (series is thread and _is_unlike_a_first_post(layout, series, paragraphs))
        )
        taken_for = genre if thread is None else Genre.ARTICLE
        if may_be_comments and _follows_an_article(
            layout, declared, taken_for, series, paragraphs, is_doubted
        ):
            for record in series.records:
                chosen[record.start : record.stop] = [False] * len(record)
            comments += series.records
        elif _is_thread(layout, declared, series, paragraphs, is_discussion or series is thread, is_doubted):
            posts += series.records
            # The dated parts of a declared article, such as a timeline, have no replies.
            if is_discussion or genre != Genre.ARTICLE or not declared.is_article:
                for index in _missing_replies(layout, series.records, chosen, are_signed=series.is_signed):
                    chosen[index] = True
            # But the article itself may be the first of two records, and its one comment the second.
            elif series.is_signed and len(series.records) == 2:
                comments += [one for one in series.records if not any(chosen[one.start : one.stop])]
            # Some forums call every post a comment.
            if series.is_boxed and not is_named:
                comments += _remarks_on_posts(layout, series.records, chosen)
        elif is_named or (series.is_boxed and not posts):
            comments += _left_out(layout, series.records, chosen)
    lone = _lone_comments(layout, first, comments + posts)
    if genre == Genre.THREAD:
        for index in _missing_replies(layout, lone, chosen):
            chosen[index] = True
        lone = []
    if lone and declared.is_article and not (posts or _declares_discussion(layout, declared)):
        paragraphs = _paragraph_sizes(layout, chosen)
        least = max(_MIN_ARTICLE_SIZE, sum(paragraphs.values()) / 2)
        for record in lone:
            if sum(size for index, size in paragraphs.items() if index < record.start) > least:
                chosen[record.start : record.stop] = [False] * len(record)
    comments += _left_out(layout, lone, chosen)
    if genre == Genre.ARTICLE and not comments and first < len(chosen):
        comments += filter(None, [signed_record_after(layout, len(chosen) - chosen[::-1].index(True))])
    return chosen, sorted(comments, key=lambda record: record.start)


def _paragraph_sizes(layout: Layout, chosen: list[bool]) -> dict[int, int]:
    picks = compress(enumerate(layout.blocks), chosen)
    return {index: size for index, block in picks if (size := text_size(block.text)) >= _MIN_PARAGRAPH_SIZE}


def _follows_an_article(
    layout: Layout,
    declared: Declared,
    genre: Genre | None,
    series: Series,
    paragraphs: dict[int, int],
    is_doubted: bool,
) -> bool:
    """A short text will do if the page says that it is an article, or if most records were not chosen."""
    if not series.is_dated:
        return False
    if not declared.is_article and (
        "product" in declared.types or (series.has_ages and genre != Genre.ARTICLE)
    ):
        return False
    if _has_member_panels(layout, series):
        return False
    # An article's own list of events has headings and days. Its readers' comments have times.
    if not (series.is_boxed or is_doubted or series.has_times) and _has_headings(layout, series):
        return False
    title = headline(layout, declared.title)
    if title is not None and series.start <= title < series.end:
        return False
    hosts = _hosts_before(layout, series, paragraphs)
    article, size = hosts.most_common(1)[0] if hosts else (0, 0)
    is_brief = genre == Genre.ARTICLE and _may_be_a_brief(layout, series, article, paragraphs)
    is_sure = is_doubted or is_brief or (series.is_boxed and declared.is_article)
    # On a page that is no article, the prose is scattered over many boxes.
    if hosts.total() < _MIN_DECLARED_ARTICLE_SIZE if is_sure else size < _MIN_ARTICLE_SIZE:
        return False
    # A timeline or a list of changes is set in the article's own box, or the article goes on after it.
    # But so are the comments of an old page, which are signed to the minute.
    are_signed = genre == Genre.ARTICLE and series.has_times
    later = (index for index in paragraphs if index >= (series.end if are_signed else series.start))
    if any(_host_of(layout, index) == article for index in later):
        return False
    return (
        declared.is_news or (are_signed and not series.is_boxed) or not _is_set_alike(layout, article, series)
    )


def _hosts_before(layout: Layout, series: Series, paragraphs: dict[int, int]) -> Counter[int]:
    """How much prose each box has above the series."""
    hosts: Counter[int] = Counter()
    for index, size in paragraphs.items():
        if index < series.start:
            hosts[_host_of(layout, index)] += size
    return hosts


def _may_be_a_brief(layout: Layout, series: Series, host: int, paragraphs: dict[int, int]) -> bool:
    """One paragraph is as likely to open a thread."""
    own = (layout.blocks[index] for index in paragraphs if _host_of(layout, index) == host)
    return series.is_signed and sum(layout.boxes[block.box].tag not in HEADINGS for block in own) > 1


def _is_unlike_a_first_post(layout: Layout, series: Series, paragraphs: dict[int, int]) -> bool:
    """Whether a long text above the series has none of the boxes that sign its records.

    The model takes an article for a thread when the comments outweigh it.
    """
    hosts = _hosts_before(layout, series, paragraphs)
    host, size = hosts.most_common(1)[0] if hosts else (0, 0)
    if size < _MIN_DECLARED_ARTICLE_SIZE or not _may_be_a_brief(layout, series, host, paragraphs):
        return False
    text = layout.boxes[host]
    start, end = max(0, text.start - _PANEL_LINES), min(series.start, text.end + _PANEL_LINES)
    # A forum that gives its replies' ages gives that of the first post too. An article has a date.
    if series.has_ages and not any(map(has_date, layout.blocks[start:end])):
        return False
    return _looks_within(layout, start, end).isdisjoint(_looks_within(layout, series.start, series.end))


def _looks_within(layout: Layout, start: int, end: int) -> set[tuple[str, str]]:
    return {look_of(box) for box in layout.boxes if box.classes and start <= box.start < box.end <= end}


def _declares_discussion(layout: Layout, declared: Declared) -> bool:
    microdata = [box.attributes.get("itemtype") or "" for box in layout.boxes if box.attributes]
    types = " ".join([declared.types, *microdata]).lower()
    return _MADE_OF_RECORDS.search(types) is not None


def _is_set_alike(layout: Layout, opener: int, series: Series) -> bool:
    """A thread's first post has boxes of the same classes as its replies."""
    looks = _looks_within(layout, series.start, series.end)
    box = layout.boxes[opener]
    for _ in range(_POST_LEVELS):
        if box.end <= series.start and look_of(box)[1] and look_of(box) in looks:
            return True
        box = layout.boxes[box.parent]
    return False


def _has_headings(layout: Layout, series: Series) -> bool:
    blocks = layout.blocks[series.start : series.end]
    return sum(layout.boxes[block.box].tag in HEADINGS for block in blocks) >= len(series.records) / 2


def _has_member_panels(layout: Layout, series: Series) -> bool:
    """A forum sets a rank, a date of joining and several counts beside each post."""
    records = (layout.blocks[record.start : record.stop] for record in series.records)
    return median(sum(len(block.text) < _LABEL_CHARS for block in own) for own in records) >= _PANEL_LINES


def _is_thread(
    layout: Layout,
    declared: Declared,
    series: Series,
    paragraphs: dict[int, int],
    is_discussion: bool,
    is_doubted: bool,
) -> bool:
    before = sum(size for index, size in paragraphs.items() if index < series.start)
    within = sum(size for index, size in paragraphs.items() if series.start <= index < series.end)
    if is_discussion:
        return within > 0 or (series.is_boxed and (series.is_dated or _is_named(layout, series)))
    if within > before and (not is_doubted or before < _MIN_PARAGRAPH_SIZE):
        return True
    if not series.is_dated or declared.is_article or "product" in declared.types:
        return False
    has_no_article = within > 0 and before < _MIN_ARTICLE_SIZE
    if series.is_boxed and (has_no_article or within > before):
        return True
    if not _has_member_panels(layout, series):
        return False
    openers = (_host_of(layout, index) for index in islice(paragraphs, _OPENING_PARAGRAPHS))
    return (
        has_no_article
        or (within > 0 and not is_doubted)
        or any(_is_set_alike(layout, opener, series) for opener in openers)
    )


def _missing_replies(
    layout: Layout, posts: list[range], chosen: list[bool], *, are_signed: bool = False
) -> Iterator[int]:
    """The text of each post that has none yet: what is set as the other posts' is, or its longest block."""

    def look(index: int) -> tuple[str, str]:
        return look_of(layout.boxes[_host_of(layout, index)])

    def prose(index: int) -> int:
        block = layout.blocks[index]
        return 0 if has_date(block) and "\n" not in block.text else text_size(block.text) - block.link_chars

    missing = [record for record in posts if not any(chosen[record.start : record.stop])]
    # If none has any, replies that are signed or called comments show by themselves how their text is set.
    counts_all = len(missing) == len(posts) and (
        are_signed
        or _MIN_SIGNED
        <= len(posts)
        <= sum(box.end <= posts[-1].stop for box in _named_boxes(layout, posts[0].start - 1))
    )
    sizes: Counter[tuple[str, str]] = Counter()
    for index in chain.from_iterable(posts) if missing else ():
        if chosen[index] or counts_all:
            sizes[look(index)] += prose(index)
    usual = max(sizes, key=sizes.__getitem__, default=None)
    for record in missing:
        alike = [index for index in record if look(index) == usual and prose(index)]
        yield from alike or [index for index in [max(record, key=prose)] if prose(index) > _LABEL_CHARS]


def _host_of(layout: Layout, index: int) -> int:
    """The box in which a block stands beside the other paragraphs of its text."""
    number = layout.blocks[index].box
    box = layout.boxes[number]
    return box.parent if box.tag == "p" or box.tag in HEADINGS else number


def _is_named(layout: Layout, series: Series) -> bool:
    index = layout.blocks[series.start].box
    for _ in range(_NAMING_LEVELS):
        box = layout.boxes[index]
        if box.start >= series.start - _MAX_LONE_BLOCKS and _COMMENT_NAME.search(layout.names[index]):
            return True
        index = box.parent
    return False


def _lone_comments(layout: Layout, first: int, known: list[range]) -> list[range]:
    """A single comment makes no run, so only the name of its box tells it."""
    taken = {index for record in known for index in record}
    found: list[range] = []
    for box in reversed(_named_boxes(layout, first)):
        record = range(box.start, box.end)
        is_free = 1 < len(record) <= _MAX_LONE_BLOCKS and taken.isdisjoint(record)
        if is_free and _is_dated_remark(layout.blocks[box.start : box.end]):
            found.append(record)
            taken.update(record)
    return found


def _remarks_on_posts(layout: Layout, posts: list[range], chosen: list[bool]) -> list[range]:
    """The comments under a question or an answer: what a post leaves out in the boxes that it calls so.

    Above a post's text, such a box is its own head, with its writer and its date.
    """
    post_of, inside = {index: post for post in posts for index in post}, set[int]()
    for box in _named_boxes(layout, posts[0].start):
        post = post_of.get(box.start)
        if not post or box.start == post.start or box.end > post.stop or box.start in inside:
            continue
        is_head = any(chosen[box.end : post.stop]) and not any(chosen[post.start : box.start])
        if not (is_head or any(chosen[box.start : box.end])):
            inside.update(range(box.start, box.end))
    left_out = sorted(inside)
    runs = ([index for _, index in run] for _, run in groupby(enumerate(left_out), lambda at: at[1] - at[0]))
    stretches = (range(run[0], run[-1] + 1) for run in runs)
    return [one for one in stretches if _has_signed_remark(layout.blocks[one.start : one.stop])]


def _named_boxes(layout: Layout, after: int) -> list[Box]:
    """The boxes after a block that have text, and that the page calls comments."""
    if "omment" not in "".join(layout.names):
        return []
    return [
        box
        for box, name in zip(layout.boxes, layout.names, strict=True)
        if "omment" in name and after < box.start < box.end and _COMMENT_NAME.search(name)
    ]


def _has_signed_remark(blocks: list[Block]) -> bool:
    """Its name and date may end its own line."""
    ends = (replace(block, text=block.text[-_LABEL_CHARS:]) for block in blocks)
    has_words = any(text_size(block.text) - block.link_chars > _MIN_LONE_CHARS for block in blocks)
    return has_words and any(block.link_chars for block in blocks) and any(map(may_have_date, ends))


def _is_dated_remark(blocks: list[Block]) -> bool:
    """The date comes first, or is a real one: a form has its counts of comments and characters too."""
    remarks = [
        at
        for at, b in enumerate(blocks)
        if len(b.text) - 2 * b.link_chars > _MIN_LONE_CHARS and not may_have_date(b)
    ]
    return bool(remarks) and (any(map(has_date, blocks)) or any(map(may_have_date, blocks[1 : remarks[0]])))


def _left_out(layout: Layout, records: Sequence[range], chosen: list[bool]) -> list[range]:
    """The records that have most of their text outside the page's own."""

    def balance(record: range) -> int:
        return sum(len(layout.blocks[index].text) * (1 if chosen[index] else -1) for index in record)

    return [record for record in records if balance(record) < 0]
