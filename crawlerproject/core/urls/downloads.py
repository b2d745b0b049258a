"""What the text of a link shows of whether it only brings a file."""

import re
from functools import lru_cache

from crawlerproject.core.urls.commands import words_of
from crawlerproject.core.urls.media import is_file_suffix, suffix_of

_DOWNLOAD = re.compile(
    r"download(?:en)?|herunterladen|t[eé]l[eé]charger|descargar?|scarica(?:re)?|baixar|pobierz|скачать"
    r"|ダウンロード|下[载載]|다운로드"
)
_SIZE = re.compile(r"\d\s?(?:[kKMGT]i?[Bo]|[КМГТ]Б)(?![A-Za-z])")


@lru_cache(maxsize=1024)  # menus repeat their texts on every page
def says_only_download(text: str) -> bool:
    """Apart from a file's name, format and size. Any other word may tell what is to become of the file."""
    rest = (word for word in _SIZE.sub("", text).split() if not names_file(word.strip("?'\"();")))
    words = (word for word in words_of(" ".join(rest)) if not is_file_suffix(word))
    return _DOWNLOAD.fullmatch(" ".join(words)) is not None


def names_file(text: str) -> bool:
    return " " not in text and is_file_suffix(suffix_of(text))


def has_size(text: str) -> bool:
    return _SIZE.search(text) is not None


def has_format_and_size(text: str) -> bool:
    """As "Full score (PDF, 12 MB)" has."""
    return has_size(text) and any(map(is_file_suffix, words_of(text)))
