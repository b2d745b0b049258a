"""Write chosen blocks as plain text."""

from collections.abc import Sequence
from itertools import compress

from crawlerproject.core.extract.text.layout import Layout, printable
from crawlerproject.core.extract.text.lists import item_numbers


def write_plain(layout: Layout, chosen: Sequence[bool]) -> str:
    """A line for each block, `a | b` for each row of a table, and code as it was written."""
    numbers: dict[int, str] = {}
    for item, number in item_numbers(layout).items():
        box = layout.boxes[item]
        if box.end > box.start:
            numbers.setdefault(box.start, f"{number}.")
    lines = []
    for index, block in compress(enumerate(layout.blocks), chosen):
        if (text := printable(block.text)).strip():
            gap = " " if block.language is None else "\n"
            lines.append(f"{numbers[index]}{gap}{text}" if index in numbers else text)
    return "\n".join(lines)
