"""The main text of a page: an extractor's choice, with code kept whole and a net under it."""

import re

from resiliparse.parse.html import ElementNode, HTMLTree

from crawlerproject.extract.text.code import CodeBlocks
from crawlerproject.extract.text.visible import append_text, is_data_row, visible_text

_CELL_BLOCKS = "p, div, br, li, dt, dd"
_BLANK_LINES = re.compile(r"\n\s*\n")


def article_text(tree: HTMLTree, body: ElementNode, mode: str) -> str:
    code = CodeBlocks(body)
    text = _trafilatura(tree) if mode == "main" else _resiliparse(tree, body)
    return code.restore(text or visible_text(body))


def _trafilatura(tree: HTMLTree) -> str:
    import trafilatura

    return trafilatura.extract(str(tree), fast=True, include_comments=False) or ""


def _resiliparse(tree: HTMLTree, body: ElementNode) -> str:
    from resiliparse.extract.html2text import extract_plain_text

    _flatten_cells(body)
    text = extract_plain_text(
        tree, main_content=True, list_bullets=False, alt_texts=False, comments=False, post_meta=False
    )
    return _BLANK_LINES.sub("\n", text.replace("\t\t", " | "))


def _flatten_cells(body: ElementNode) -> None:
    """Keep each row of data on one line, which a paragraph inside a cell would break."""
    for row in body.query_selector_all("tr").values():
        if (blocks := row.query_selector_all(_CELL_BLOCKS).values()) and is_data_row(row):
            for block in blocks:
                append_text(block, " ")
            for cell in row.children.values():
                cell.text = cell.text or ""
