"""A URL taken apart into places and their values, by which it is compared with others."""

import re
from base64 import urlsafe_b64decode
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from urllib.parse import parse_qsl, quote, unquote, unquote_plus

from crawlerproject.core.urls.keys import UrlKeyPolicy
from crawlerproject.core.urls.media import suffix_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.urls.shapes import is_opaque

# A value, and where it stands: in a parameter of this name, or as in "/2" in that segment of the path.
Place = tuple[str, str]

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_DIGITS = re.compile(r"\d+")
_NUMBERS = re.compile(r"\d+(?:[-_.,|+~ ]\d+)*")
_ID = re.compile(
    r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?<![\d-])(?:\d{3,}-){2,}\d{5,}|(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{8,}|(?=[a-z]*\d+[a-z])[a-z\d]{8,}",
    re.IGNORECASE,
)
_PATH_PARAMETER = re.compile(r";([^=;/]+)=([^;/]*)")
_LIST_SEPARATOR = re.compile(r"[,|+~ ]")
_ESCAPED_AGAIN = re.compile(r"%(?:25)+")
_ENTRY = re.compile(r"[^\W_]+")
_BASE64_ADDRESS = re.compile(r"((?:aHR0c|L[2-3]|Lz[89])[A-Za-z\d+/_-]{5,})[=,~]*")  # "http" or "/" begins it
_DEEPEST_FORM = 12  # longer paths count as one form


@dataclass(frozen=True)
class Address:
    """The parts are percent-decoded."""

    host: str
    segments: tuple[str, ...]  # without the empty one after a closing slash
    pairs: tuple[Place, ...]  # of the query, and of any `;name=value` in the path
    family: str  # the part of the site: its first folder, or its script

    @property
    def places(self) -> tuple[Place, ...]:
        return (*((f"/{at}", segment) for at, segment in enumerate(self.segments)), *self.pairs)

    @cached_property
    def kind(self) -> tuple[str, ...]:
        """Equal for the URLs of one list with other filters, or of one view with other numbers."""
        return (self.host, *map(_form_of, self.segments))

    @cached_property
    def view(self) -> str:
        """The form of the path, and the names of the parameters."""
        names = sorted(
            mask_numbers(name) for name, value in self.pairs for _ in _LIST_SEPARATOR.split(value)[:3]
        )
        return f"{self._path_form}?{'&'.join(names)}"

    @property
    def parts(self) -> set[str]:
        """What views are mixed from: the form of the path, and each parameter's name."""
        return {self._path_form, *(f"?{mask_numbers(name)}" for name, _ in self.pairs)}

    @cached_property
    def _path_form(self) -> str:
        last = self.segments[-1] if self.segments else ""
        return f"{min(len(self.segments), _DEEPEST_FORM)}.{suffix_of(last)}"

    def terms(self) -> list[tuple[str, Place]]:
        """What the URL says, each with the name of its place. The order of a path's filters is ignored."""
        found = []
        for at, segment in enumerate(self.segments):
            if suffix := suffix_of(segment):
                segment = segment[: -len(suffix) - 1]
                found.append((f"/{at}", (".", suffix)))
            # A number means nothing without what it numbers.
            numbered = self.segments[at - 1] if at else ""
            for part in _LIST_SEPARATOR.split(segment):
                if (form := _form_of(part)) != "#":
                    numbered = form
                values = [part] if form == part or _ID.search(part) else _DIGITS.findall(part)
                found += [(f"/{at}", ("" if form == part else numbered, value)) for value in values]
        return found + [
            (name, (name, part)) for name, value in self.pairs for part in _LIST_SEPARATOR.split(value)
        ]

    def is_export_of(self, page: "Address") -> bool:
        """Whether it only asks for that page in another format, as /row/7.json does."""
        changed = {term for _, term in self.terms()} ^ {term for _, term in page.terms()}
        return bool(changed) and all(place == "." for place, _ in changed)

    def is_above(self, page: "Address") -> bool:
        """As the links of that page's breadcrumbs are."""
        return page.segments[: len(self.segments)] == self.segments

    def has_grown_from(self, other: "Address") -> bool:
        """Whether a list in the URL has gained an entry, as ?ids=3,7,9 has after ?ids=3,7."""
        ours, theirs = self._entries(), other._entries()
        return self.kind == other.kind and any(_has_gained(ours[name], theirs[name]) for name in [*theirs])

    def repeated_parameter(self, other: "Address") -> str | None:
        """The one that this URL only says once more, as ?size=l&size=l or ?from=/a?from=/b does.

        A number may well come twice, as in ?qty=1&qty=1.
        """
        if self.segments != other.segments:
            return None
        ours, theirs = self._query_words(), other._query_words()
        added = {word for word in ours - theirs if word.isalpha()}
        if len(added) < 2 or not added <= theirs.keys():
            return None
        names = (name for name, _ in self.pairs if not added.isdisjoint(words_of(name)))
        return min(names, key=len, default=None)

    def _query_words(self) -> Counter[str]:
        return Counter(words_of(_ESCAPED_AGAIN.sub("%", " ".join(map(" ".join, self.pairs)))))

    def _entries(self) -> defaultdict[str, list[str]]:
        entries = defaultdict[str, list[str]](list)
        for name, value in self.places:
            entries[name] += _ENTRY.findall(value)
        return entries

    def without(self, *names: str) -> tuple[str | Place, ...]:
        """Equal for URLs that differ at most in these places."""
        return (self.host, *sorted(place for place in self.places if place[0] not in names))

    def script(self, name: str) -> str:
        """What gives a place its meaning: the path and the other parameters, without numbers and ids."""
        others = sorted(f"{other}={_form_of(value)}" for other, value in self.pairs if other != name)
        return f"{'/'.join(self.kind)}?{'&'.join(others)}"

    def words(self) -> set[str]:
        """What a page may only be repeating from its own URL."""
        found = words_of(" ".join([*self.segments, *(f"{name} {value}" for name, value in self.pairs)]))
        parts = (part for word in found if word[0].isdigit() for part in _DIGITS.findall(word))
        return {*found, *(spelling for part in parts for spelling in (part, part.lstrip("0"), part.zfill(2)))}


@lru_cache(maxsize=4096)
def address_of(url: str) -> Address:
    parts = split_url(url)
    given = parse_qsl(parts.query, keep_blank_values=True) if parts.query else []
    # As in ?7 or ?a1b2c3, a name alone may be the value.
    pairs, path = (
        [(name, value) if value or name.isalpha() else ("", name) for name, value in given],
        parts.path,
    )
    if ";" in path:
        pairs += [(unquote(name), unquote(value)) for name, value in _PATH_PARAMETER.findall(path)]
        path = _PATH_PARAMETER.sub("", path)
    segments = tuple(map(unquote, path.removesuffix("/").split("/")[1:]))
    return Address(parts.host, segments, tuple(pairs), family_of(segments, is_folder=path.endswith("/")))


def _has_gained(entries: list[str], before: list[str]) -> bool:
    """A list of bounded length drops an entry at one end for that at the other."""
    if len(entries) != len(before):
        return bool(before) and Counter(entries) > Counter(before)
    return len(set(entries)) > 3 and (entries[:-1] == before[1:] or entries[1:] == before[:-1])


def family_of(segments: Sequence[str], *, is_folder: bool) -> str:
    first = segments[0] if segments else ""
    if len(segments) > 1 or (segments and is_folder):
        return f"/{'*' if has_id(first) else mask_numbers(first)}/"
    return f"/{mask_numbers(first)}"


def has_id(text: str) -> bool:
    return is_opaque(text) or _ID.search(text) is not None


def _form_of(text: str) -> str:
    """With each id, and each number or list of numbers, masked."""
    return _NUMBERS.sub("#", _ID.sub("0", text))


def decoded(value: str) -> str:
    """Shops hand on a page's address in Base64."""
    found = _BASE64_ADDRESS.fullmatch(value)
    if not found or len(found[1]) % 4 == 1:
        return unquote_plus(value)
    return urlsafe_b64decode(found[1] + "==").decode(errors="replace")


def words_of(text: str) -> list[str]:
    """A page may print its own address with the escapes in it."""
    return _WORD.findall(unquote(text).lower())


def mask_numbers(text: str) -> str:
    return _DIGITS.sub("#", text)


def without_parameter(url: str, name: str) -> str:
    return _dropping(name).without_dropped(url)


@lru_cache(maxsize=64)
def _dropping(name: str) -> UrlKeyPolicy:
    return UrlKeyPolicy([quote(name)])
