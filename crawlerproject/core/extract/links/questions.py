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
from crawlerproject.core.urls.downloads import has_format_and_size, has_size, names_file, says_only_download
from crawlerproject.core.urls.media import is_file_suffix, suffix_of
from crawlerproject.core.urls.normal import Parts, split_url
from crawlerproject.core.urls.scope import public_suffixes

_CALL = re.compile(r"\breturn\b|[\w.]*confirm\w*\s*\(", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_LEAST_PAGES_OF_ITS_FORM, _LEAST_FILES_OF_A_FORMAT = 2, 3


class Question(NamedTuple):
    """A link that asks first, and says no command."""

    label: str
    prompt: str
    has_download_attribute: bool


class Verdicts(NamedTuple):
    """The URLs that must not be fetched."""

    for_anyone: set[str]
    with_a_login: set[str]  # the question may name a price


def judge_questions(asking: Mapping[str, Question], page_url: str, links: Iterable[Link]) -> Verdicts:
    """`asking` is by URL, and `links` are all of the page's.

    A button that deletes a file may name that file too. But it stands beside a link to it.
    """
    urls = {url: split_url(url) for url in (page_url, *(link.url for link in links if link.valid))}
    items = Counter(item for parts in urls.values() for item in _items_in(parts))
    plain = Counter(_numbered_form(parts) for url, parts in urls.items() if url not in asking)
    suffixes = Counter(suffix_of(parts.path) for url, parts in urls.items() if url in asking)
    files, likely = set(), set()
    for url in asking.keys() & urls.keys():
        parts, question = urls[url], asking[url]
        if _has_command(parts):
            continue
        is_alone = all(items[item] == 1 for item in _items_in(parts))
        is_like_pages = (form := _numbered_form(parts)) and plain[form] >= _LEAST_PAGES_OF_ITS_FORM
        shows_file = (is_alone and names_file(question.label)) or has_format_and_size(question.label)
        if question.has_download_attribute or (is_alone and _is_file(parts, question, suffixes)):
            files.add(url)
        elif is_like_pages or _only_downloads(parts, question) or shows_file:
            likely.add(url)
    return Verdicts(asking.keys() - files - likely, likely)


def _is_file(parts: Parts, question: Question, suffixes: Counter[str]) -> bool:
    """An unknown suffix may be the end of a name, as in /remove/john.doe, so it needs a second sign."""
    if parts.query or not _is_file_name(parts.path):
        return False
    suffix, name = suffix_of(parts.path), unquote(parts.path).rpartition("/")[2]
    is_format = is_file_suffix(suffix) or suffixes[suffix] == suffixes.total() >= _LEAST_FILES_OF_A_FORMAT
    is_labelled = question.label == name or has_size(question.label)
    return is_format or is_labelled or _only_downloads(parts, question)


def _only_downloads(parts: Parts, question: Question) -> bool:
    """Whether its label, its question or the end of its URL says "download", and nothing else."""
    names = [name_in(name) for name in unquote(parts.path).split("/") if _says_something(name)]
    has_verb = any(_says_something(value) for _, value in parse_qsl(parts.query or ""))
    texts = [question.label, _CALL.sub("", question.prompt), *([] if has_verb else names[-1:])]
    return any(map(says_only_download, texts))


def _says_something(value: str) -> bool:
    return bool(words_of(value)) and not _is_file_name(value)


def _is_file_name(name: str) -> bool:
    """With any suffix but that of a page, a script or a domain, in which a user's address ends too."""
    if is_file_suffix(suffix := suffix_of(name)):
        return True
    if not any(map(str.isalpha, suffix)) or name_in(name) != name:
        return False
    return not public_suffixes()(f"name.{suffix}").suffix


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
