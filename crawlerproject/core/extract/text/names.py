"""The words in the names that a page gives to its boxes."""

import re
from functools import cache, lru_cache
from itertools import pairwise

# The class that each program gives to the box around a page's own text.
DOCUMENT_CLASSES = {
    "mw-parser-output": "MediaWiki",
    "mw-body-content": "MediaWiki",
    "wiki-content": "Confluence",
    "bd-article": "Sphinx",
    "md-content__inner": "Material for MkDocs",
    "theme-doc-markdown": "Docusaurus",
    "vp-doc": "VitePress",
    "sl-markdown-content": "Starlight",
    "swagger-ui": "Swagger UI",
    "api-content": "Redoc",
}
# DocBook's text opens with a box of one of these.
TITLE_PAGE_CLASSES = frozenset({"titlepage", "refnamediv"})
MARKING_CLASSES = TITLE_PAGE_CLASSES.union(DOCUMENT_CLASSES)
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_DIGITS = b"0123456789"
_ONLY_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))
_MAX_NAME_CHARS = 160


@lru_cache(maxsize=4096)
def has_word(name: str, words: frozenset[str]) -> bool:
    """`postBody` has `post`, `body` and `post body`."""
    encoded = name[:_MAX_NAME_CHARS].encode(errors="replace")
    # One look at the whole name turns away nearly all.
    letters = encoded.translate(_ONLY_LETTERS, _DIGITS).decode()
    own = letters.split() if letters.islower() else map(str.lower, _NAME_WORD.findall(letters))
    if _single_words(words).isdisjoint(own):
        return False
    rest = encoded.translate(None, _DIGITS).decode()
    return not all(map(words.isdisjoint, map(_words_of, rest.split())))


@cache
def _single_words(words: frozenset[str]) -> frozenset[str]:
    return frozenset(word.split()[0] for word in words)


def _words_of(token: str) -> list[str]:
    words = [word.lower() for word in _NAME_WORD.findall(token) if len(word) > 1]
    return [*words, *map(" ".join, pairwise(words))]
