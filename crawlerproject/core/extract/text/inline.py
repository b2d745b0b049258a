"""Write a block's runs as inline Markdown, in which a site's own punctuation stays text."""

import re
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter, itemgetter

from ada_url import join_url

from crawlerproject.core.extract.text.layout import LINE_BREAK, Run, Style, printable
from crawlerproject.core.extract.text.notes import note_target

# An underscore inside a word marks nothing, and is common in names.
# Opening with a plain class, the pattern skips other characters much faster.
_MARKUP = re.compile(
    r"[\\`*\[\]<|~_&](?:(?<![_&])|(?<=_)(?:(?<![^\W_]_)|(?![^\W_]))|(?<=&)(?=#?\w+;|#?\w*$))"
)
_BLOCK_START = re.compile(r"^(?:[0-9]{1,9}(?=[.)](?: |$))|\[\^\d+\](?=:)|(?=[#>+=:-]))", re.MULTILINE)
_URL_MARKUP = re.compile(r"[\\()&](?:(?<!&)|(?=#?\w+;))")
_URL_BREAKER = re.compile("[ <>`|]")
_SCHEMES = ("http:", "https:", "ftp:", "mailto:", "tel:")
_MAX_URL_CHARS = 2_000
_BLANKS = re.compile(r"\s+")
_SPACES = re.compile("  +")
_LINK_OF = attrgetter("link")
_TICKS = re.compile("`+")
_EDGES = f" {LINE_BREAK}"
_BREAKS = re.compile(f" ?{LINE_BREAK}[{_EDGES}]*")

# A piece of finished Markdown, and the emphasis marker that it wants around it.
Piece = tuple[str, str]


def escape(text: str) -> str:
    return _MARKUP.sub(_after_backslash, text)


def _after_backslash(found: re.Match[str]) -> str:
    return f"\\{found[0]}"


def fence_for(code: str, at_least: int) -> str:
    """More backticks in a row than the code has."""
    if "`" not in code:
        return "`" * at_least
    return "`" * max([at_least, *(len(ticks) + 1 for ticks in _TICKS.findall(code))])


@dataclass(slots=True)
class _Stretch:
    """An image, or the texts of neighbouring runs that are written alike, with the first one's style."""

    link: str | None
    parts: list[str]
    style: Style
    marker: str
    is_image: bool = False


class _Destinations(dict[str | None, str | None]):
    """For a reference, its absolute URL as Markdown takes it. None if it leads nowhere."""

    def __init__(self, base_url: str) -> None:
        super().__init__({None: None})
        self._base_url = base_url

    def __missing__(self, reference: str) -> str | None:
        try:
            url = join_url(self._base_url, reference)
        except ValueError:
            url = ""
        destination = None
        if url.startswith(_SCHEMES) and len(url) <= _MAX_URL_CHARS:
            url = _URL_BREAKER.sub(lambda found: f"%{ord(found[0]):02X}", url)
            destination = _URL_MARKUP.sub(_after_backslash, url)
        self[reference] = destination
        return destination


class InlineWriter:
    """Writes the runs of one page. `notes` maps the ids of its footnotes to their numbers."""

    def __init__(self, base_url: str, notes: Mapping[str, int]) -> None:
        self._notes = notes
        self._destinations = _Destinations(base_url)

    def paragraph(self, runs: list[Run]) -> str:
        text = self._write(runs, in_table=False)
        if LINE_BREAK not in text and not _BLOCK_START.match(text):
            return text
        return _BLOCK_START.sub(r"\g<0>\\", _BREAKS.sub("\n", text)).replace("\n", "\\\n")

    def line(self, runs: list[Run], *, in_table: bool = False) -> str:
        text = self._write(runs, in_table)
        return _BREAKS.sub(" ", text) if LINE_BREAK in text else text

    def _write(self, runs: list[Run], in_table: bool) -> str:
        pieces: list[Piece] = []
        after_note = False
        for link, group in groupby(self._stretches(runs), _LINK_OF):
            own = list(group)
            style = own[0].style
            if link is not None and self._notes:
                text = "".join([part for stretch in own for part in stretch.parts])
                if note := self._notes.get(note_target((text, style)) or ""):
                    pieces.append((text.replace(text.strip(), f"[^{note}]"), ""))
                    after_note = True
                    continue
            parts = [self._piece(stretch, in_table) for stretch in own]
            if link is not None:
                label = "".join([part for part, _ in parts])
                parts = [(_link(label, self._destinations[link] or ""), own[0].marker)]
            elif after_note and parts[0][0].startswith("("):
                parts[0] = (f"\\{parts[0][0]}", parts[0][1])
            pieces += parts
            after_note = False
        return _emphasise(pieces).strip(_EDGES)

    def _stretches(self, runs: list[Run]) -> list[_Stretch]:
        """Fold blanks as a browser does, and forget links and images that lead nowhere."""
        stretches: list[_Stretch] = []
        destinations, after_blank = self._destinations, True
        last, last_style = None, None
        for text, style in runs:
            if style.image and destinations[style.image]:
                link = style.href if destinations[style.href] else None
                stretches.append(_Stretch(link, [], style, _marker(style), is_image=True))
                last, after_blank = None, False
                continue
            text = text.replace("\n", " ")
            if not (text.isascii() and text.isprintable()):
                text = _BLANKS.sub(" ", printable(_BLANKS.sub(" ", text)))
            elif "  " in text:
                text = _SPACES.sub(" ", text)
            if after_blank:
                text = text.removeprefix(" ")
            if not text:
                continue
            after_blank = text[-1] in _EDGES
            if last is None or style is not last_style:
                last_style = style
                if style.image is not None:
                    style = Style(style.href)
                link, marker = style.href if destinations[style.href] else None, _marker(style)
                is_alike = last is not None and last.link == link and last.style.code == style.code
                if last is None or not (is_alike and (style.code or last.marker == marker)):
                    stretches.append(last := _Stretch(link, [], style, marker))
            last.parts.append(text)
        return stretches

    def _piece(self, stretch: _Stretch, in_table: bool) -> Piece:
        style = stretch.style
        if stretch.is_image:
            alt = escape(" ".join(printable(style.alt).split()))
            return f"![{alt}]({self._destinations[style.image]})", stretch.marker
        text = "".join(stretch.parts)
        if not style.code:
            return escape(text), stretch.marker
        # A bracket in a link's code would end the link for readers that look for definitions first.
        if stretch.link is not None and "]:" in text:
            return escape(text), ""
        return _inside_spaces(text.replace("|", "\\|") if in_table else text, _code_span), stretch.marker


def _marker(style: Style) -> str:
    return "~~" if style.deleted else "*" * (2 * style.strong + style.emphasis)


def _inside_spaces(text: str, write: Callable[[str], str]) -> str:
    """Apply `write` to the text between the blanks at its ends."""
    if not (core := text.strip(_EDGES)):
        return text
    if len(core) == len(text):
        return write(text)
    start = len(text) - len(text.lstrip(_EDGES))
    return text[:start] + write(core) + text[start + len(core) :]


def _code_span(code: str) -> str:
    ticks, padding = fence_for(code, 1), " " if "`" in (code[0], code[-1]) else ""
    return f"{ticks}{padding}{code}{padding}{ticks}"


def _link(label: str, destination: str) -> str:
    # "[^" would open a footnote.
    return _inside_spaces(label, lambda core: "[" + "\\" * (core[0] == "^") + f"{core}]({destination})")


def _emphasise(pieces: list[Piece]) -> str:
    """Join the pieces. Emphasis is left out where CommonMark would show its markers as text."""
    if len(pieces) == 1 and not pieces[0][1]:
        return pieces[0][0]
    groups = [
        (marker, _join([text for text, _ in group])) for marker, group in groupby(pieces, itemgetter(1))
    ]
    if len(groups) == 1 and not groups[0][0]:
        return groups[0][1]
    written: list[str] = []
    just_marked = False
    for index, (marker, text) in enumerate(groups):
        core = text.strip(_EDGES)
        before = " " if text[0] in _EDGES or not written else written[-1][-1]
        after = " " if text[-1] in _EDGES or index + 1 == len(groups) else groups[index + 1][1][0]
        touches_marker = just_marked and before not in _EDGES
        just_marked = (
            bool(marker and core)
            and not touches_marker
            and _flanks(before, core[0])
            and _flanks(after, core[-1])
        )
        written.append(text.replace(core, f"{marker}{core}{marker}", 1) if just_marked else text)
    return _join(written)


def _flanks(outside: str, inside: str) -> bool:
    return inside.isalnum() or outside in _EDGES or outside in string.punctuation


def _join(texts: list[str]) -> str:
    """An exclamation mark before a link would make an image of it."""
    for index in range(1, len(texts)):
        if texts[index][0] == "[" and texts[index - 1][-1] == "!":
            texts[index - 1] = f"{texts[index - 1][:-1]}\\!"
    return "".join(texts)
