"""The links of a document."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple


class Link(NamedTuple):
    """One URL that a document names."""

    url: str
    """Resolved and without a fragment; for an invalid link, as written."""
    kind: str
    """`link`, `embed`, `redirect`, or `guess` for a string that only looks like the path of a file."""
    text: str
    is_file: bool
    nofollow: bool
    valid: bool
    is_sitemap: bool = False
    is_action: bool = False
    """Its markup shows that it changes something: it has `data-method`, or asks for confirmation."""
    referrer_policy: int = 0
    """Its element's, or else its document's, as numbered in `core/urls/referrers.py`."""
    asks_first: bool = False
    """It asks for confirmation, and seems to be a download or a page. A member may be asked to pay."""


class Fragments(NamedTuple):
    """What a link check keeps of a page."""

    anchors: list[str]  # its ids, and the names of its `a` elements
    links: list[tuple[str, str, str]]  # URL, fragment and anchor text; not those that its own anchors satisfy
    text: bytes  # UTF-8, compressed with zlib; for text fragments
    has_scripts: bool
    looks_scripted: bool  # its scripts may add anchors that are not among these


class Need(IntEnum):
    """How strongly a page's markup suggests that it needs its scripts."""

    NONE = 0  # all its scripts stand in it, and none of them loads or writes anything
    UNLIKELY = 1  # it has scripts, and nothing more shows
    POSSIBLE = 2  # it has an empty box, a module, or a script that loads something
    LIKELY = 3  # it has little text, or an empty element of the kind that applications start in
    CERTAIN = 4  # it shows nothing, or little besides an empty box


# A name that a script may read, and its value. A control's name is its kind, and its value its label.
Setting = tuple[str, str]
CONTROL = "control "


class ScriptSigns(NamedTuple):
    """What the markup of a page with scripts shows."""

    need: Need
    scripts: int  # equal for pages that run the same scripts
    # These two are its `Skeleton`. Pages share a template if they and the scripts agree.
    layout: tuple[str, ...]
    hooks: tuple[str, ...]
    boxes: tuple[str, ...]  # the ids and classes of its empty containers
    is_shell: bool  # what it shows may be the same on every route of an application
    settings: tuple[Setting, ...] = ()  # in which the pages of one template differ
    files: tuple[str, ...] = ()  # the URLs of its scripts, as they are written


@dataclass
class ExtractedLinks:
    """A document's links, and what else the link extractor saw in it."""

    links: list[Link] = field(default_factory=list)
    title: str | None = None
    encoding: str | None = None
    encoding_guessed: bool = False
    noindex: bool = False
    remark: str | None = None  # a reason, if the document was not parsed in full
    canonical: str | None = None
    generator: str | None = None  # the software that the page says made it
    robots: frozenset[str] = frozenset()  # the directives of meta robots and X-Robots-Tag, in lower case
    fragments: Fragments | None = None  # only with `check_links`
    # For pages.csv. `words` is None unless the document was parsed as a page.
    description: str = ""
    h1: str = ""
    language: str = ""
    words: int | None = None
    is_rendered: bool = False  # all this was read from the page after its scripts had run
    referrer_policy: int = 0  # for the links that have none of their own
