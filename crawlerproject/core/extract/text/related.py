"""Lists of other stories that follow an article. The model takes their summaries for its last paragraphs."""

from itertools import compress, count

from crawlerproject.core.extract.text.layout import (
    LINE_BREAK,
    WRITING_TAGS,
    Block,
    Layout,
    join_runs,
    text_size,
)
from crawlerproject.core.extract.text.records import Series

_MIN_STORIES = 3
_MIN_HEADLINE_SIZE = 20
_MAX_LABEL_SIZE = 40
_MAX_BULLET_CHARS = 2
_MAX_TIMES_LONGER = 3
# A writer's own list of sources stands in one of these.
_OWN_TAGS = WRITING_TAGS - {"td"} | {"section"}


def without_related_stories(layout: Layout, all_series: list[Series], chosen: list[bool]) -> list[bool]:
    """Drop the linked headlines that end the text, if they have a box to themselves and do not dwarf it."""
    blocks, picks = layout.blocks, list(compress(count(), chosen))
    stories, listed = 0, list[int]()
    for index in reversed(picks):
        if found := _linked_headlines(blocks[index]):
            stories += found
            listed.append(index)
        elif text_size(blocks[index].text) > _MAX_LABEL_SIZE:
            break
    if stories < _MIN_STORIES:
        return chosen
    box = layout.boxes[blocks[listed[0]].box]
    while box.start > listed[-1]:
        box = layout.boxes[box.parent]
    is_post = any(series.is_dated and series.start <= listed[0] < series.end for series in all_series)
    if is_post or box.tag in _OWN_TAGS:
        return chosen
    # The box may open with a label, as in "Read more".
    if any(text_size(block.text) > _MAX_LABEL_SIZE for block in blocks[box.start : listed[-1]]):
        return chosen
    if _MAX_TIMES_LONGER * sum(len(blocks[at].text) for at in picks if at < box.start) < sum(
        len(blocks[at].text) for at in listed
    ):
        return chosen
    return [pick and not box.start <= index < box.end for index, pick in enumerate(chosen)]


def _linked_headlines(block: Block) -> int:
    """How many of a block's lines are a long link and no more than a bullet. A block of one line has none."""
    if not block.link_chars or "\n" not in block.text:
        return 0
    linked = join_runs([run for run in block.runs if run[1].href or run[0] == LINE_BREAK]).split("\n")
    links = {link for link in linked if text_size(link) > _MIN_HEADLINE_SIZE and "://" not in link}
    return sum(line in links or line[_MAX_BULLET_CHARS:] in links for line in block.text.split("\n"))
