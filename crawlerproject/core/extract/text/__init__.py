"""A page's text and metadata. Importing this loads no parser and no extractor."""

import gc
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

MODES = ("main", "fast", "all")
TEXT_FORMATS = ("txt", "markdown")


@dataclass(frozen=True)
class PageText:
    """None means unknown. `language` is a BCP 47 tag and `date` is YYYY-MM-DD."""

    text: str
    title: str | None = None
    language: str | None = None
    language_guessed: bool = False
    date: str | None = None
    date_guessed: bool = False
    author: str | None = None
    description: str | None = None
    comments: str | None = None  # those of readers, in the format of `text`, which does not have them


def check_mode(mode: str) -> None:
    if mode not in MODES:
        raise ValueError(f"unknown text mode {mode!r}: use one of {', '.join(MODES)}")


def extract_text(markup: bytes, url: str, mode: str, text_format: str = "txt") -> PageText:
    """Read an HTML page, given in UTF-8 as `decode_page` leaves it."""
    from crawlerproject.core.extract.text.parsing import parse

    return text_of_tree(parse(markup), url, mode, text_format)


def text_of_tree(tree: "LexborHTMLParser", url: str, mode: str, text_format: str) -> PageText:
    """The same for a page that is parsed already."""
    check_mode(mode)
    if text_format not in TEXT_FORMATS:
        raise ValueError(f"unknown text format {text_format!r}: use one of {', '.join(TEXT_FORMATS)}")
    from crawlerproject.core.extract.text.page import read_page

    # A page makes thousands of small objects and no cycles, so collecting them midway only costs time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return read_page(tree, url, mode, text_format)
    finally:
        if was_collecting:
            gc.enable()
