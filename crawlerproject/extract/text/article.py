"""The main text of a page."""

from resiliparse.parse.html import ElementNode, HTMLTree

from crawlerproject.extract.text.visible import visible_text


def article_text(tree: HTMLTree, body: ElementNode, mode: str) -> str:
    text = _trafilatura(tree) if mode == "main" else _resiliparse(tree)
    return text or visible_text(body)


def _trafilatura(tree: HTMLTree) -> str:
    import trafilatura

    return trafilatura.extract(str(tree), fast=True, include_comments=False) or ""


def _resiliparse(tree: HTMLTree) -> str:
    from resiliparse.extract.html2text import extract_plain_text

    return extract_plain_text(
        tree, main_content=True, list_bullets=False, alt_texts=False, comments=False, post_meta=False
    )
