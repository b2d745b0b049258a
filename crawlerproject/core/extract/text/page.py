"""One page from its tree to `PageText`."""

from contextlib import suppress

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser

from crawlerproject.core.extract.text import PageText
from crawlerproject.core.extract.text.choice import Choice, choose_fast, choose_main
from crawlerproject.core.extract.text.completion import with_heading_and_captions
from crawlerproject.core.extract.text.layout import Layout
from crawlerproject.core.extract.text.markdown import write_markdown
from crawlerproject.core.extract.text.metadata import Declared, guess_date, guess_language, read_declared
from crawlerproject.core.extract.text.plain import write_plain
from crawlerproject.core.extract.text.walk import read_layout


def read_page(tree: LexborHTMLParser, url: str, mode: str, text_format: str) -> PageText:
    declared = read_declared(tree)
    layout = page_layout(tree, mode)
    chosen, comments = _choose(layout, declared, mode)
    text = write_plain(layout, chosen)
    if not text:
        chosen, comments = [True] * len(chosen), []
        text = write_plain(layout, chosen)
    guessed_date = None if declared.date else guess_date(declared, url)
    guessed_language = None if declared.language else guess_language(text)
    commented = _marks(comments, len(chosen))
    if text and text_format == "markdown":
        base_url = _base_url(tree, url)
        if declared.is_news:
            chosen = with_heading_and_captions(layout, declared, chosen)
        text = write_markdown(layout, chosen, base_url)
        comments_text = write_markdown(layout, commented, base_url) if comments else None
    else:
        comments_text = write_plain(layout, commented) if comments else None
    return PageText(
        text=text,
        title=declared.title,
        language=declared.language or guessed_language,
        language_guessed=guessed_language is not None,
        date=declared.date or guessed_date,
        date_guessed=guessed_date is not None,
        author=declared.author,
        description=declared.description,
        comments=comments_text or None,
    )


def page_layout(tree: LexborHTMLParser, mode: str) -> Layout:
    if tree.body is None:
        return Layout()
    # Menus are not read, unless they are all there is.
    if mode != "all" and (layout := read_layout(tree.body, everything=False)).blocks:
        return layout
    return read_layout(tree.body, everything=True)


def _choose(layout: Layout, declared: Declared, mode: str) -> Choice:
    if mode == "all" or len(layout.blocks) < 2:
        return Choice([True] * len(layout.blocks), [])
    return choose_main(layout, declared) if mode == "main" else choose_fast(layout, declared)


def _marks(records: list[range], count: int) -> list[bool]:
    marks = [False] * count
    for record in records:
        marks[record.start : record.stop] = [True] * len(record)
    return marks


def _base_url(tree: LexborHTMLParser, url: str) -> str:
    if (base := tree.css_first("base[href]")) is not None:
        with suppress(ValueError):
            return join_url(url, base.attrs.get("href") or "")
    return url
