"""What a page says about itself, and two cheap guesses for when it says nothing."""

import datetime
import html
import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

_MAX_FIELD_CHARS = 2_000
_MIN_CHARS_FOR_LANGUAGE = 100
_LANGUAGE_SAMPLE_CHARS = 400
_LEAST_LANGUAGE_PROBABILITY = 0.5

# Pages carry dozens of meta tags for other readers, and each one handed to Python has its price.
_DECLARATIONS = (
    "meta:not([name^=twitter], [property^=twitter], [name^=msapp], [name^=apple], [property^='og:image'], "
    "[property^='al:'], [property^='fb:'], [property='article:tag']), "
    "script[type='application/ld+json' i], time[datetime]"
)
_DATE_NAMES = (
    "article:published_time",
    "datepublished",
    "dcterms.issued",
    "dc.date.issued",
    "dcterms.created",
    "dcterms.date",
    "dc.date",
    "citation_publication_date",
    "citation_date",
    "pubdate",
    "date",
)
_AUTHOR_NAMES = ("author", "article:author", "dc.creator", "dcterms.creator", "citation_author")
_DESCRIPTION_NAMES = ("description", "og:description", "dc.description")
_LANGUAGE_NAMES = ("content-language", "dc.language", "og:locale")

_DRAWINGS = ("svg", "symbol", "g", "path")

_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*")
_NUMERIC_DATE = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)|(\d{4})(\d\d)(\d\d)(?!\d)")
_DATE_IN_PATH = re.compile(r"/((?:19|20)\d\d[-/]\d\d?[-/]\d\d?)(?!\d)")
_WRITTEN_DATES = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y")
_BLANKS = re.compile("[\\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")
# The schema.org types that describe the page itself, rather than its site, publisher or pictures.
_PAGE_TYPES = re.compile(r"Article|Posting|Page\b|Report|Recipe|Review|HowTo")


class Declared(NamedTuple):
    """A page's own metadata. `types` holds its Open Graph and schema.org types, in lower case."""

    title: str | None
    language: str | None
    date: str | None
    author: str | None
    description: str | None
    types: str
    first_time: str | None = None  # the `datetime` of its first <time>, which may date anything

    @property
    def is_article(self) -> bool:
        is_typed = "article" in self.types or "blogposting" in self.types
        return self.is_news or (is_typed and self.date is not None)

    @property
    def is_news(self) -> bool:
        return "newsarticle" in self.types


def read_declared(tree: LexborHTMLParser) -> Declared:
    elements: dict[str | None, list[LexborNode]] = {"meta": [], "script": [], "time": []}
    for element in tree.css(_DECLARATIONS):
        elements.get(element.tag, []).append(element)
    meta = _meta_tags(elements["meta"])
    things = list(_linked_data(elements["script"]))
    times = [element.attrs for element in elements["time"]]
    pages = [thing for thing in things if _PAGE_TYPES.search(str(thing.get("@type")))]

    def tagged(*names: str) -> list[str | None]:
        return [meta.get(name) for name in names]

    def linked(key: str) -> list[str]:
        return [html.unescape(page[key]) for page in pages if isinstance(page.get(key), str)]

    root = tree.root.attributes if tree.root is not None else {}
    languages = [root.get("lang"), root.get("xml:lang")]
    authors = [*(_names(page.get("author"), things) for page in pages), *tagged(*_AUTHOR_NAMES)]
    published = (time.get("datetime") for time in times if time.get("itemprop") == "datePublished")
    dates = chain(linked("datePublished"), tagged(*_DATE_NAMES), published)
    return Declared(
        title=_first([_title(tree), *tagged("og:title"), *linked("headline")]) or _heading(tree),
        language=_first(map(_language, [*languages, *tagged(*_LANGUAGE_NAMES), *linked("inLanguage")])),
        date=_first(map(_date, dates)),
        author=_first(name for name in authors if name and "://" not in name),
        description=_first([*tagged(*_DESCRIPTION_NAMES), *linked("description")]),
        types=" ".join([meta.get("og:type", ""), *(str(thing.get("@type")) for thing in things)]).lower(),
        first_time=times[0].get("datetime") if times else None,
    )


def guess_date(declared: Declared, url: str) -> str | None:
    """The date in the URL's path, or else that of the first `<time>`."""
    in_path = _DATE_IN_PATH.search(url.partition("?")[0])
    return (_date(in_path[1]) if in_path else None) or _date(declared.first_time)


def guess_language(text: str) -> str | None:
    if len(text) < _MIN_CHARS_FOR_LANGUAGE:
        return None
    identifier = _language_identifier()
    # Its own `classify` weighs all 7,480 features, though a text has few, and takes several times as long.
    counts = identifier.instance2fv(text[:_LANGUAGE_SAMPLE_CHARS], "float32")
    (present,) = (counts > 0).nonzero()
    scores = counts[present] @ identifier.nb_ptc[present] + identifier.nb_pc
    probability = 1 / (math.e ** (scores - scores.max()).clip(-50)).sum()
    is_sure = probability >= _LEAST_LANGUAGE_PROBABILITY
    return _language(identifier.nb_classes[scores.argmax()]) if is_sure else None


@cache
def _language_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_pickled_model(MODEL_FILE)


def _meta_tags(tags: Iterable[LexborNode]) -> dict[str, str]:
    found: dict[str, str] = {}
    for tag in tags:
        attributes = tag.attributes
        if content := (attributes.get("content") or "").strip():
            for attribute in ("name", "property", "itemprop", "http-equiv"):
                if name := attributes.get(attribute):
                    found.setdefault(name.strip().lower(), content)
    return found


def _linked_data(scripts: Iterable[LexborNode]) -> Iterator[dict[str, Any]]:
    for script in scripts:
        try:
            data = json.loads(script.text(), strict=False)
        except (ValueError, RecursionError):
            continue
        for thing in _as_list(data):
            if isinstance(thing, dict):
                yield thing
                yield from (part for part in _as_list(thing.get("@graph")) if isinstance(part, dict))


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _names(authors: object, things: list[dict[str, Any]]) -> str:
    """An author is a name, an object with a name, or a reference to such an object."""
    names = []
    for author in _as_list(authors):
        if isinstance(author, dict):
            reference = author.get("@id")
            same = (thing for thing in things if reference and thing.get("@id") == reference)
            author = author.get("name") or next(same, {}).get("name")
        if isinstance(author, str) and author.strip():
            names.append(html.unescape(author.strip()))
    return "; ".join(dict.fromkeys(names))


def _title(tree: LexborHTMLParser) -> str | None:
    title = tree.css_first("title")
    # An icon has a <title> too.
    is_ours = title is not None and title.parent is not None and title.parent.tag not in _DRAWINGS
    return title.text() if title is not None and is_ours else None


def _heading(tree: LexborHTMLParser) -> str | None:
    heading = tree.css_first("h1")
    return None if heading is None else _first([heading.text()])


def _first(values: Iterable[str | None]) -> str | None:
    """The first value that is not blank, as one printable line."""
    for value in values:
        if value and (line := _one_line(value)):
            return line[:_MAX_FIELD_CHARS]
    return None


def _one_line(text: str) -> str:
    return (text if text.isprintable() and "  " not in text else _BLANKS.sub(" ", text)).strip()


def _language(value: str | None) -> str | None:
    tag = (value or "").partition(",")[0].strip().replace("_", "-")
    if not _LANGUAGE_TAG.fullmatch(tag) or tag.lower() == "und":
        return None
    language, *subtags = tag.lower().split("-")
    cased = [part.upper() if len(part) == 2 else part.title() if len(part) == 4 else part for part in subtags]
    return "-".join([language, *cased])


def _date(value: str | None) -> str | None:
    if not value:
        return None
    if numeric := _NUMERIC_DATE.match(value.strip()):
        year, month, day = (int(part) for part in numeric.groups() if part)
        with suppress(ValueError):
            # Year 1 is how several publishing systems write "not set".
            return datetime.date(year, month, day).isoformat() if year > 1 else None
    for layout in _WRITTEN_DATES:
        with suppress(ValueError):
            return datetime.datetime.strptime(value.strip(), layout).date().isoformat()
    return None
