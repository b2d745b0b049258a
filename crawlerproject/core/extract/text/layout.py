"""A page reduced to what text needs: blocks of text, and the boxes that hold them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import itemgetter
from typing import NamedTuple

# Stands for <br> among a block's runs. The HTML parser lets no NUL through.
LINE_BREAK = "\x00"
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# The tags that a writer uses inside a text, as against those that lay out a page.
WRITING_TAGS = HEADINGS | frozenset(
    """p pre ul ol li dl dt dd table caption thead tr th td blockquote figure figcaption details
    summary""".split()
)
# A box keeps its attributes only if one of these is among them. Most have none, and take far less memory.
USED_ATTRIBUTES = frozenset(
    """id role itemprop itemtype data-testid aria-label aria-hidden start reversed value colspan rowspan
    data-lang data-language""".split()
)
# Control characters (terminal escapes among them), soft hyphens and stray byte-order marks.
_UNPRINTABLE = re.compile("[\x01-\x08\x0b-\x1f\x7f-\x9f\xad\ufeff]")
# With a plain class at its start, a search skips ahead much faster.
_WIDE = re.compile("[\u3040-\u9fff\uac00-\ud7a3][\u3040-\u9fff\uac00-\ud7a3]*")


class Style(NamedTuple):
    """The inline markup around a run of text. `image` is the URL of a picture, and `alt` its description."""

    href: str | None = None
    strong: bool = False
    emphasis: bool = False
    code: bool = False
    deleted: bool = False
    raised: bool = False
    image: str | None = None
    alt: str = ""


PLAIN = Style()
Run = tuple[str, Style]
_TEXT_OF_RUN = itemgetter(0)


@dataclass(slots=True)
class Box:
    """A block-level element. It holds the page's blocks from `start` up to `end`."""

    tag: str
    attributes: Mapping[str, str | None]  # other than `class`; see `USED_ATTRIBUTES`
    parent: int
    start: int
    end: int = 0
    classes: str | None = None  # its `class` attribute


class Cell(NamedTuple):
    """One cell of a table's row."""

    box: int
    runs: list[Run]


@dataclass(slots=True)
class Block:
    """A paragraph, heading, list item, table row or piece of code: the unit that is kept or dropped.

    `label` is the class of its first inline element that has one. A row has `cells`, and code has a
    `language`, which may be empty.
    """

    box: int
    text: str
    runs: list[Run]
    link_chars: int = 0
    label: str = ""
    has_time: bool = False  # it holds a <time>
    cells: list[Cell] | None = None
    language: str | None = None


@dataclass
class Layout:
    """Boxes and blocks in reading order, so a box comes after its parent. Box 0 is the body.

    `pictures` are blocks with images and no text, each with the index of the block that follows it.
    `tagged` has the indices of the boxes of each tag, and `marked` those of the few that have a `role`, or
    one of the `MARKING_CLASSES`.
    """

    boxes: list[Box] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    pictures: list[tuple[int, Block]] = field(default_factory=list)
    tagged: defaultdict[str, list[int]] = field(default_factory=partial(defaultdict, list))
    marked: list[int] = field(default_factory=list)

    def boxes_of(self, tag: str) -> list[Box]:
        return [self.boxes[index] for index in self.tagged[tag]]

    @cached_property
    def names(self) -> list[str]:
        """All that the page calls each box."""
        return [_full_name(box) if box.attributes else box.classes or "" for box in self.boxes]


def _full_name(box: Box) -> str:
    given = box.attributes.get
    hidden = "ariahidden" if given("aria-hidden") == "true" else None
    names = given("role"), given("itemprop"), given("id"), given("data-testid"), given("aria-label")
    return " ".join(filter(None, (*names, hidden, box.classes)))


def join_runs(runs: list[Run]) -> str:
    """The text as a browser spaces it, with a newline for each <br>."""
    text = runs[0][0] if len(runs) == 1 else "".join(map(_TEXT_OF_RUN, runs))
    text = text.strip().replace("\n", " ")
    # No blank is printable but the space.
    if "  " not in text and text.isprintable():
        return text
    text = " ".join(text.split())
    if LINE_BREAK in text:
        return "\n".join(filter(None, map(str.strip, text.split(LINE_BREAK))))
    return text


def text_size(text: str) -> int:
    """A length that is fair to all scripts: a Chinese character says as much as about three letters."""
    return len(text) if text.isascii() else len(text) + 2 * sum(map(len, _WIDE.findall(text)))


def printable(text: str) -> str:
    """The text in Unicode form NFC, without characters that print nothing."""
    return unicodedata.normalize("NFC", text if text.isprintable() else _UNPRINTABLE.sub("", text))
