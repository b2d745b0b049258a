"""Tell tables of data from tables that arrange a page, and make one block of each row of data."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from crawlerproject.core.extract.text.layout import (
    LINE_BREAK,
    PLAIN,
    Block,
    Box,
    Cell,
    Layout,
    Run,
    join_runs,
    text_size,
)
from crawlerproject.core.extract.text.records import has_date_and_time, holds_date, look_of

# What these hold cannot be written on a row's one line.
_UNFIT_FOR_A_LINE = frozenset({"pre", "table"})
_PAGE_HEADINGS = frozenset({"h1", "h2", "h3"})
_MIN_STORY_CHARS = 1_000
_MIN_PROSE_CHARS = 300
_MENU_LINK_SHARE = 0.5
_MAX_MESSAGE_COLUMNS = 3
_MAX_SIGNATURE_BLOCKS = 6
_TEXT_ROW_SHARE = 0.3
_SPACE: Run = (" ", PLAIN)


class _Row(NamedTuple):
    """A row and its cells, as boxes."""

    box: int
    cells: list[int]


def merge_rows(layout: Layout) -> None:
    """A table is judged as a whole, as one row alone may look like either kind."""
    if not layout.tagged["tr"]:
        return
    tables, unfit, headed = _survey(layout)
    merged: dict[int, _Row] = {}
    frames = _tables_of_messages(layout, tables)
    for table, rows in tables.items():
        is_framed = _outer_table(layout, table) in frames
        if table not in frames and _holds_data(layout, table, rows, unfit, headed, is_framed=is_framed):
            merged |= {row.box: row for row in rows if _fits_a_line(layout, row, unfit)}
        else:
            frames.add(table)
    if merged:
        _replace_blocks(layout, merged)


def _survey(layout: Layout) -> tuple[dict[int, list[_Row]], set[int], set[int]]:
    """Each table's rows, the boxes that hold code or a table, and those that hold a page's heading."""
    boxes = layout.boxes
    tables: dict[int, list[_Row]] = defaultdict(list)
    rows: dict[int, _Row] = {}
    unfit: set[int] = set()
    headed: set[int] = set()
    for index in layout.tagged["tr"]:
        rows[index] = _Row(index, [])
        tables[_outer_table(layout, index)].append(rows[index])
    for index in sorted(layout.tagged["td"] + layout.tagged["th"]):
        if row := rows.get(boxes[index].parent):
            row.cells.append(index)
    for tags, holders in ((_UNFIT_FOR_A_LINE, unfit), (_PAGE_HEADINGS, headed)):
        for box in chain.from_iterable(map(layout.boxes_of, tags)):
            holder = box.parent
            while box.end > box.start and holder not in holders:
                holders.add(holder)
                holder = boxes[holder].parent
    return tables, unfit, headed


def _outer_table(layout: Layout, index: int) -> int:
    """The nearest table around a box, or 0."""
    index = layout.boxes[index].parent
    while index and layout.boxes[index].tag != "table":
        index = layout.boxes[index].parent
    return index


def _filled_cells(layout: Layout, rows: list[_Row]) -> list[list[int]]:
    boxes = layout.boxes
    return [[cell for cell in row.cells if boxes[cell].end > boxes[cell].start] for row in rows]


def _has_header(layout: Layout, cells: Iterable[int]) -> bool:
    boxes = layout.boxes
    return any(
        boxes[cell].tag == "th" or boxes[boxes[boxes[cell].parent].parent].tag == "thead" for cell in cells
    )


def _tables_of_messages(layout: Layout, tables: dict[int, list[_Row]]) -> set[int]:
    """Comments and posts have a row or a table each, and like cells that sign them to the minute.

    So has a log or a timetable, but that is an even grid, and gives the time a cell to itself.
    """
    signed: dict[object, list[int]] = defaultdict(list)
    for table, rows in tables.items():
        filled = [row for row in _filled_cells(layout, rows) if row]
        widths = list(map(len, filled))
        if not 1 < max(widths, default=0) <= _MAX_MESSAGE_COLUMNS or _has_header(layout, chain(*filled)):
            continue
        signatures = [
            (column, cell)
            for row in filled
            for column, cell in enumerate(map(layout.boxes.__getitem__, row))
            if _has_timestamp(layout, cell)
        ]
        # Each message has a row to itself, or else stands beside a name and a time.
        has_text_rows = widths.count(1) >= max(len(signatures), _TEXT_ROW_SHARE * len(widths))
        for column, cell in signatures:
            if has_text_rows or _has_name(layout, cell):
                signed[look_of(layout.boxes[table]), look_of(cell), column].append(table)
    return {table for alike in signed.values() if len(alike) > 1 for table in alike}


def _has_timestamp(layout: Layout, cell: Box) -> bool:
    blocks = layout.blocks[cell.start : cell.end]
    return len(blocks) <= _MAX_SIGNATURE_BLOCKS and any(map(has_date_and_time, blocks))


def _has_name(layout: Layout, cell: Box) -> bool:
    lines = (line for block in layout.blocks[cell.start : cell.end] for line in block.text.split("\n"))
    return any(line[:1].isalpha() and ":" not in line and not holds_date(line) for line in lines)


def _holds_data(
    layout: Layout, table: int, rows: list[_Row], unfit: set[int], headed: set[int], *, is_framed: bool
) -> bool:
    boxes = layout.boxes
    if boxes[table].attributes.get("role") in ("presentation", "none"):
        return False
    filled = _filled_cells(layout, rows)
    cells = [cell for row in filled for cell in row]
    wide_rows = sum(len(row) > 1 for row in filled)
    if not wide_rows:
        return False
    if _has_header(layout, cells):
        return True
    # Data fills a grid with small things. A page's frame has few cells, and large things in some.
    large = sum(cell in unfit or cell in headed or _is_story(layout, boxes[cell]) for cell in cells)
    if large:
        return wide_rows > 3 * large
    if wide_rows > 1:
        return True
    blocks = layout.blocks[boxes[table].start : boxes[table].end]
    size = sum(len(block.text) for block in blocks)
    is_menu = sum(block.link_chars for block in blocks) > _MENU_LINK_SHARE * size
    return not (is_framed or is_menu or size > _MIN_PROSE_CHARS)


def _is_story(layout: Layout, cell: Box) -> bool:
    blocks = layout.blocks[cell.start : cell.end]
    lines = sum(1 + block.text.count("\n") for block in blocks if layout.boxes[block.box].tag != "li")
    size = sum(text_size(block.text) for block in blocks)
    return size >= (_MIN_PROSE_CHARS if lines > 2 else _MIN_STORY_CHARS)


def _fits_a_line(layout: Layout, row: _Row, unfit: set[int]) -> bool:
    box = layout.boxes[row.box]
    if box.end == box.start or row.box in unfit or not row.cells:
        return False
    blocks = layout.blocks[box.start : box.end]
    paragraphs = sum(layout.boxes[block.box].tag != "li" for block in blocks)
    return paragraphs <= 2 * len(row.cells) or sum(len(block.text) for block in blocks) < _MIN_STORY_CHARS


def _replace_blocks(layout: Layout, rows: dict[int, _Row]) -> None:
    boxes, old = layout.boxes, layout.blocks
    # For each box inside a merged row, the cell that holds it.
    cell_of = {cell: cell for row in rows.values() for cell in row.cells}
    for index in range(min(rows), len(boxes)):
        if boxes[index].parent in cell_of:
            cell_of[index] = cell_of[boxes[index].parent]
    pictures: dict[int, list[Run]] = defaultdict(list)
    for _, picture in layout.pictures:
        if picture.box in cell_of:
            pictures[cell_of[picture.box]] += picture.runs

    blocks: list[Block] = []
    places: list[int] = []  # each old block's new index
    for index in sorted(rows):
        box = boxes[index]
        between = old[len(places) : box.start]
        places += range(len(blocks), len(blocks) + len(between))
        blocks += between
        places += [len(blocks)] * (box.end - box.start)
        blocks.append(_row_block(layout, rows[index], pictures))
    rest = old[len(places) :]
    places += range(len(blocks), len(blocks) + len(rest) + 1)

    layout.blocks = blocks + rest
    layout.pictures = [(places[at], picture) for at, picture in layout.pictures if picture.box not in cell_of]
    for index, box in enumerate(boxes):
        if index in cell_of:
            box.start = box.end = boxes[box.parent].start
        else:
            box.start, box.end = places[box.start], places[box.end]


def _row_block(layout: Layout, row: _Row, pictures: dict[int, list[Run]]) -> Block:
    box = layout.boxes[row.box]
    blocks = layout.blocks[box.start : box.end]
    cells = [
        Cell(cell, _cell_runs(layout, layout.boxes[cell]) + pictures.get(cell, [])) for cell in row.cells
    ]
    text = " | ".join([join_runs(cell.runs) for cell in cells]).strip()
    return Block(row.box, text, [], sum(block.link_chars for block in blocks), blocks[0].label, cells=cells)


def _cell_runs(layout: Layout, cell: Box) -> list[Run]:
    runs: list[Run] = []
    after_item = False
    for block in layout.blocks[cell.start : cell.end]:
        is_item = layout.boxes[block.box].tag == "li"
        own = [_SPACE if run[0] == LINE_BREAK else run for run in block.runs]
        if is_item and after_item:
            runs[-1] = (runs[-1][0].rstrip(), runs[-1][1])
            runs.append((";", PLAIN))
        runs += [_SPACE, *own] if runs else own
        after_item = is_item and block.text[-1] not in ".,;:"
    return runs
