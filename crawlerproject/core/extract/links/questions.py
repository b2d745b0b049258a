"""Of the links that ask before they are followed, tell those that only bring a file or a page.

No request can test this without the risk of acting, so the page must show it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from crawlerproject.core.model.links import Link
from crawlerproject.core.urls.commands import commands_in_path, commands_in_query, name_in, words_of
from crawlerproject.core.urls.media import is_file_suffix, suffix_of
from crawlerproject.core.urls.normal import Parts, split_url

_DOWNLOAD = re.compile(
    r"download(?:en)?|herunterladen|t[eé]l[eé]charger|descargar?|scarica(?:re)?|baixar|pobierz|скачать"
    r"|ダウンロード|下[载載]|다운로드"
)
_SIZE = re.compile(r"\d\s?(?:[kKMGT]i?[Bo]|[КМГТ]Б)(?![A-Za-z])")
_MORE_SCRIPTS = re.compile(r"php\d|[psx]html|asmx|cfm|jsf|pl|py")
_NUMBER = re.compile(r"\d+")
_LEAST_PAGES_OF_ITS_FORM = 2


class Question(NamedTuple):
    """A link that asks first, and says no command."""

    label: str
    prompt: str
    has_download_attribute: bool


def harmless_among(asking: Mapping[str, Question], page_url: str, links: Iterable[Link]) -> set[str]:
    """`asking` is by URL, and `links` are all of the page's.

    A button that deletes a file may name that file and its size too. But it stands beside a link to it.
    """
    urls = {url: split_url(url) for url in (page_url, *(link.url for link in links if link.valid))}
    items = Counter(item for parts in urls.values() for item in _items_in(parts))
    plain = Counter(_numbered_form(parts) for url, parts in urls.items() if url not in asking)
    found = set()
    for url in asking.keys() & urls.keys():
        parts, question = urls[url], asking[url]
        is_alone = all(items[item] == 1 for item in _items_in(parts))
        is_like_pages = (form := _numbered_form(parts)) and plain[form] >= _LEAST_PAGES_OF_ITS_FORM
        if (
            _only_downloads(parts, question)
            or (is_alone and _is_about_file(parts, question))
            or is_like_pages
        ):
            found.add(url)
    return {url for url in found if not _has_command(urls[url])}


def _only_downloads(parts: Parts, question: Question) -> bool:
    """Whether its label says nothing else, apart from a format and a size, or its URL ends in that."""
    said = [word for word in words_of(_SIZE.sub("", question.label)) if not is_file_suffix(word)]
    named = [word for value in _values_of(parts) if not _is_file_name(value) for word in words_of(value)]
    return question.has_download_attribute or any(
        _DOWNLOAD.fullmatch(words) for words in (" ".join(said), *named[-1:])
    )


def _is_about_file(parts: Parts, question: Question) -> bool:
    text = f"{question.label} {question.prompt}"
    is_file = not parts.query and _is_file_name(parts.path)
    is_named = is_file_suffix(suffix_of(question.label))
    return is_file or is_named or bool(_SIZE.search(text) or _DOWNLOAD.search(text.lower()))


def _is_file_name(name: str) -> bool:
    """With any suffix but that of a page or a script."""
    suffix = suffix_of(name)
    return any(map(str.isalpha, suffix)) and name_in(name) == name and not _MORE_SCRIPTS.fullmatch(suffix)


def _values_of(parts: Parts) -> list[str]:
    segments = (name_in(unquote(segment)) for segment in parts.path.split("/"))
    return [*segments, *(value for _, value in parse_qsl(parts.query or ""))]


def _items_in(parts: Parts) -> set[str]:
    """The numbers and file names by which another link could name the same thing."""
    names = (value.rpartition("/")[2] for value in _values_of(parts))
    return {name for name in names if _NUMBER.search(name) or _is_file_name(name)}


def _numbered_form(parts: Parts) -> str | None:
    """Such as /story/#. A number in a query, or beside another one, may be the code of a command."""
    form, numbers = _NUMBER.subn("#", parts.path)
    return parts.host + form if numbers == 1 and not parts.query and "/#" in form[1:] else None


def _has_command(parts: Parts) -> bool:
    """A file may have any name."""
    path = parts.path.rpartition("/")[0] if _is_file_name(parts.path) else parts.path
    return bool(commands_in_path(parts._replace(path=path)) or commands_in_query(parts))
