"""A page as the parser takes it in, and what comes out."""

from collections.abc import Awaitable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crawlerproject.core.model.links import ExtractedLinks, ScriptSigns

# The marks in `ParsedPage.text`. The HTML parser lets no NUL into a text, and a space stands between a mark
# and any text, so a page cannot forge them.
BLOCK_END, FOOTER_START, FOOTER_END = "\0", "<", ">"


class PageSource(NamedTuple):
    """A page's markup, decoded."""

    url: str
    markup: bytes  # in UTF-8, whatever the server sent
    encoding: str  # what the server sent, by its WHATWG name
    encoding_guessed: bool


class Form(NamedTuple):
    """What a form asks for, and where it sends that."""

    action: str  # resolved
    passwords: int
    other_fields: int  # to type in or choose from, apart from tick boxes and a captcha's
    hidden_values: tuple[str, ...]
    buttons: str  # the labels that are not in the page's text
    has_captcha: bool


CONTACT = "contact"  # the place of the address in a `mailto:` or `tel:` link


class Inlay(NamedTuple):
    """A picture or a file that stands in the markup itself, or the value of a field."""

    place: str  # "svg", a media type, or "input" with the field's name
    value: str  # of a picture or a file, its checksum
    size: int  # 0 for a field


@dataclass
class ParsedPage(ExtractedLinks):
    """All that is known of an HTML page, from one parse. Nothing else reads its markup."""

    size: int = 0  # of its markup, in UTF-8
    text: str = ""  # what it shows, with marks between the blocks; `blocks` splits it
    script_signs: ScriptSigns | None = None  # None unless it runs scripts
    is_whole: bool = False  # it begins as a document does, and not as a part that a script inserts
    has_password_field: bool = False
    reloads: bool = False  # it asks for itself again, by a meta element or a script
    forms: tuple[Form, ...] = ()  # only of a page with little text
    inlays: tuple[Inlay, ...] = ()
    code: str = ""  # its inline scripts
    labels: str = ""  # its classes, styles and tooltips; only of a short page with a number in its URL
    tdm_tag: str | None = None  # the value of its meta tag for the TDM Reservation Protocol
    data: dict[str, bytes] = field(default_factory=dict)  # by URL, the small answers that its scripts got
    # For a refresh: the `page_digest` of this version, and that of the one before if none is stored.
    digest: bytes | None = None
    previous_digest: bytes | None = None
    # With the `content` output, the parser's second reply. It comes while the links are being followed.
    main_text: Awaitable[Any] | None = field(default=None, compare=False)

    def blocks(self, *, with_footers: bool = True) -> Iterator[str]:
        """Each paragraph, row, item, heading or link that it shows, in order and with nothing masked."""
        return _blocks_of(self.text, with_footers=with_footers)

    def text_length(self, enough: int) -> int:
        """The characters that it shows, counted only until there are `enough`."""
        # Splitting a long text is slow, and its start nearly always has enough.
        start = self.text[: self.text.find(BLOCK_END, 20 * enough) + 1]
        for text in (start, self.text):
            length = 0
            for block in _blocks_of(text, with_footers=True):
                if (length := length + len(block)) >= enough:
                    return length
        return length


def _blocks_of(text: str, *, with_footers: bool) -> Iterator[str]:
    pieces: Iterable[str] = text.split(BLOCK_END)
    if f"{BLOCK_END}{FOOTER_START}{BLOCK_END}" in text:
        pieces = _without_marks(pieces, with_footers=with_footers)
    return filter(None, map(" ".join, map(str.split, pieces)))


def _without_marks(pieces: Iterable[str], *, with_footers: bool) -> Iterator[str]:
    footers = 0
    for piece in pieces:
        if piece in (FOOTER_START, FOOTER_END):
            footers += 1 if piece == FOOTER_START else -1
        elif with_footers or not footers:
            yield piece


class Document(NamedTuple):
    """The text and metadata to save for a URL."""

    text: str
    metadata: dict[str, Any]
    suffix: str = ".txt"  # of the text's file
    signature: bytes = b""  # the text's MinHash


# The problem of a page that needs a browser on a machine that has none.
NO_BROWSER = "no browser"
INSTALL_HINT = "Install Chromium, Chrome or Edge (`apt install chromium`), or give its path with --browser."


class RenderResult(NamedTuple):
    """What came of a page that needs a browser."""

    is_rendered: bool
    served_title: str | None
    problem: str | None = None  # why it was not rendered, or what it had to do without
    markup: bytes | None = None  # None if the served HTML shows as much
    screenshot: bytes | None = None
    has_failed: bool = False  # the browser broke down. The served page is saved, and its URL fails
