"""The short texts that name a link or a control."""

from itertools import islice

from selectolax.lexbor import LexborNode

MAX_TEXT_LENGTH = 200
_MOST_ELEMENTS, _LONGEST_PIECE = 10, 500


def tidy_text(text: str, limit: int = MAX_TEXT_LENGTH) -> str:
    return " ".join(text.split(None, limit)[:limit])[:limit].rstrip()


def label_of(control: LexborNode) -> str:
    """Only of its first elements, since a control may hold other controls, or a whole page."""
    texts = (inner.text(deep=False)[:_LONGEST_PIECE] for inner in islice(control.traverse(), _MOST_ELEMENTS))
    return tidy_text(" ".join(texts).strip() or control.attributes.get("value") or "")
