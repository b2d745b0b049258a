"""Point the URLs of a page or a style sheet somewhere else, for a copy that is browsed from disk.

The source is edited in place, not parsed and written out again, so all else stays as it was written.
"""

import dataclasses
import html
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote, unquote

import webencodings

from crawlerproject.core.extract.charset import declared_charset, decode, decode_css, decode_html
from crawlerproject.core.extract.head_edits import add_meta, add_to_head, declare_utf8
from crawlerproject.core.extract.links import url_attributes
from crawlerproject.core.extract.links.collector import FILE, GUESS, LINK, LimitPassed, Role, check_base
from crawlerproject.core.extract.links.css import Span, css_urls, escape_css_url
from crawlerproject.core.extract.links.guesses import is_file_in_attribute
from crawlerproject.core.extract.links.html import MAX_INNER_DOCUMENTS, is_xml
from crawlerproject.core.extract.sprites import Sprite
from crawlerproject.core.extract.tags import (
    Tag,
    attribute_values,
    run_of_plain_tags,
    scan_attributes,
    scan_tags,
)
from crawlerproject.core.urls.normal import FETCHED_SCHEMES, URL_PADDING, origin_of, resolve

Replace = Callable[[str], str]
# Start, end, and the text that takes their place.
_Edit = tuple[int, int, str]

_CHARSET_RULE = re.compile(r"""\A@charset\s*["'][^"']*["']\s*;""")
# A page on disk has no origin, so these would refuse the very files that it names.
_ORIGIN_CHECKS = ("integrity", "crossorigin")
# From disk, a browser refuses a file as a mask or shape. And it resolves a URL in a custom property against
# each style sheet that uses the property, so no relative URL is right for them all.
_NEEDS_DATA_URL = re.compile(r"--|(?:-webkit-)?mask|shape-outside")
_CSS_NAME = re.compile(r"\s*(@import|[\w-]+(?=\s*:))", re.I)
_BASE_TAG = re.compile(rb"<base\s", re.I)
# Such an href leads to the same URL from every page of a folder.
_PLAIN_PATH = re.compile(r"[\w./-]{1,200}", re.A)
_resolve_cached = lru_cache(8192)(resolve)
_MAX_TAGS = 1_000_000
_MAX_WRITTEN_CHARS = 64 << 20
# Most tags have none of these attributes, and are passed over without a closer look.
_READ = sorted(
    {*url_attributes.URL_ATTRIBUTES, *_ORIGIN_CHECKS, "charset", "http-equiv", "srcdoc", "formaction"}
)
_PLAIN = rf'(?>(?: (?:(?!data-|(?:{"|".join(_READ)})=)[a-z-]++="[^"]*+"|style="[^"(&@]*+"))*)'
_PLAIN_TAGS = run_of_plain_tags(_PLAIN, but=("template", "body", "form"))
# Most links have no more than an href in which nothing is escaped, and whose fragment is no route.
_PLAIN_LINK = re.compile(rf'{_PLAIN} href="([^\x00-\x20"#&<>]*+)(#(?![/!])[^\x00-\x20"&<>]*+)?"{_PLAIN}')


class EmbeddedFiles:
    """The saved files that a document embeds. This base class knows none."""

    def data_url(self, url: str) -> str | None:
        """The image at `url` as a `data:` URL."""
        return None

    def module_url(self, url: str) -> str | None:
        """The module at `url` as a `data:` URL, if it can run as one. From disk a browser loads no other."""
        return None

    def route(self, url: str) -> str | None:
        """The reference to the saved page of a URL with a fragment like `#/guide`."""
        return None

    def note_unsaved(self, url: str) -> None:
        """The document embeds `url`, and it was not replaced."""

    def sprite(self, url: str) -> Sprite | None:
        return None

    def note_use(self, url: str, encoding: str, *, is_script: bool) -> None:
        """`url` is a script or style sheet, which is read in `encoding` unless it declares its own."""


_NO_FILES = EmbeddedFiles()


def rewrite_html(
    body: bytes,
    url: str,
    content_type: str | None,
    replace: Replace,
    files: EmbeddedFiles = _NO_FILES,
    refresh: str | None = None,
    head: Callable[[str], str] = lambda source: "",
) -> bytes:
    """The page or SVG image in UTF-8, with each http(s) or ftp(s) URL exchanged for `replace(url)`.

    `replace` gets an absolute URL without its fragment, which is put back unless the result has one.
    `refresh` is the Refresh header, which becomes a meta element. `head` gets the rewritten source, and
    returns the markup that is to come first in it. Raises LimitPassed.
    """
    source, encoding, _ = decode_html(body, content_type)
    xml = is_xml(content_type)
    rewriter = _Rewriter(url, url, encoding, replace, files, encoding)
    source = _rewrite_markup(source, rewriter, xml, depth=0)
    if refresh:
        content = html.escape(rewriter.value(refresh, url_attributes.refresh_url, LINK))
        source = add_meta(source, f'http-equiv="refresh" content="{content}"', xml)
    if markup := head(source):
        source = add_to_head(source, markup, xml)
    return declare_utf8(source, xml).encode(errors="replace")


def rewrite_fragment(source: str, base: str, replace: Replace, files: EmbeddedFiles) -> str:
    """As `rewrite_html`, for a part of a page."""
    return _rewrite_markup(source, _Rewriter(base, base, "utf-8", replace, files, "utf-8"), False, depth=0)


def base_of(markup: bytes, url: str) -> str:
    """What the links of a page in UTF-8 start from."""
    tags = scan_tags(markup.decode(errors="replace")) if _BASE_TAG.search(markup) else ()
    return url_attributes.base_url(_base_href(tags), url, "utf-8")


def rewrite_css(
    body: bytes,
    url: str,
    content_type: str | None,
    replace: Replace,
    files: EmbeddedFiles = _NO_FILES,
    inherited_encoding: str | None = None,
) -> bytes:
    """As `rewrite_html`, for a style sheet."""
    css, encoding = _decode_embedded(body, content_type, inherited_encoding)
    css = _Rewriter(url, url, "utf-8", replace, files, encoding).value(_CHARSET_RULE.sub("", css), css_urls)
    return f'@charset "utf-8";{css}'.encode(errors="replace")


def script_in_utf8(body: bytes, content_type: str | None, inherited_encoding: str | None) -> bytes:
    """From disk a script has no Content-Type, so it is read in the encoding of its page."""
    return _decode_embedded(body, content_type, inherited_encoding)[0].encode(errors="replace")


def _decode_embedded(body: bytes, content_type: str | None, inherited: str | None) -> tuple[str, str]:
    text, encoding, is_guess = decode_css(body, content_type)
    return (decode(body, inherited), inherited) if is_guess and inherited else (text, encoding)


class _Allowance:
    """What rewriting one document, with all that it embeds, may still take."""

    def __init__(self) -> None:
        self.tags = _MAX_TAGS
        self.chars = _MAX_WRITTEN_CHARS

    def spend(self, *, tags: int = 0, chars: int = 0) -> None:
        self.tags -= tags
        self.chars -= chars
        if self.tags < 0:
            raise LimitPassed(f"it has more than {_MAX_TAGS:,} tags")
        if self.chars < 0:
            raise LimitPassed(f"its links and images would take more than {_MAX_WRITTEN_CHARS:,} characters")


@dataclasses.dataclass(frozen=True)
class _Rewriter:
    url: str
    base: str
    encoding: str  # of the queries in its URLs
    replace: Replace
    files: EmbeddedFiles
    text_encoding: str
    # By URL, each sprite with the ids that the page uses. None where no sprite can be added.
    sprites: dict[str, tuple[Sprite, list[str]]] | None = None
    allowance: _Allowance = dataclasses.field(default_factory=_Allowance)

    def value(self, text: str, syntax: url_attributes.Syntax, role: Role = FILE, name: str = "") -> str:
        """`name` is that of the attribute, which in SVG may be a CSS property."""
        return _apply(text, self._edits(text, syntax, role, name))

    def absolute(self, href: str) -> str | None:
        """Without the fragment. None unless it is a URL that a crawl fetches."""
        if _PLAIN_PATH.fullmatch(href):
            target = _resolve_cached(href, self.base.partition("?")[0].rpartition("/")[0] + "/")
        else:
            target = resolve(href, self.base, self.encoding)
        return target if target and target.partition(":")[0] in FETCHED_SCHEMES else None

    def use_from_sprite(self, href: str) -> str | None:
        """The reference to the page's own copy of what a `use` element names in another file."""
        file, _, fragment = href.strip(URL_PADDING).partition("#")
        target = self.absolute(file) if file and fragment else None
        if target is None or self.sprites is None or origin_of(target) != origin_of(self.url):
            return None
        if (sprite := self.files.sprite(target)) is None:
            return None
        self.sprites.setdefault(target, (sprite, []))[1].append(unquote(fragment))
        return f"#{sprite.prefix}{quote(unquote(fragment))}"

    def _edits(self, text: str, syntax: url_attributes.Syntax, role: Role, name: str) -> Iterator[_Edit]:
        position = 0
        for span in syntax(text):
            if syntax is css_urls:
                name, position = _css_context(text[position : span.start], name), span.end
                if name == "@import" and (sheet := self.absolute(span.href)):
                    self.files.note_use(sheet, self.text_encoding, is_script=False)
            reference = self._reference(span, role, syntax is css_urls and bool(_NEEDS_DATA_URL.match(name)))
            if reference is None:
                continue
            if syntax is url_attributes.srcset_urls or syntax is url_attributes.lazy_srcset:
                reference = re.sub(r"[\x00-\x20]|^,|,$", lambda match: f"%{ord(match[0]):02X}", reference)
            elif syntax is url_attributes.refresh_url:
                reference = reference.replace("'", "%27").replace('"', "%22")
            elif syntax is url_attributes.stylesheet_instructions:
                reference = html.escape(reference)
            elif span.end - span.start < len(text):
                reference = escape_css_url(reference)
            yield span.start, span.end, reference

    def _reference(self, span: Span, role: Role, as_data: bool) -> str | None:
        href, mark, fragment = span.href.strip(URL_PADDING).partition("#")
        is_route = role is LINK and fragment.startswith(("/", "!")) and (href or fragment.strip("/!"))
        if is_route and (page := self.absolute(href)) and (saved := self.files.route(f"{page}#{fragment}")):
            self.allowance.spend(chars=len(saved))
            return saved
        if not href and (self.base == self.url or role is not LINK):
            return None
        if (target := self.absolute(href)) is None:
            return None
        has_room = self.allowance.chars > _MAX_WRITTEN_CHARS // 2
        new = (as_data and has_room and self.files.data_url(target)) or self.replace(target)
        if new == target and role is GUESS:
            return None  # it may be no URL at all
        if new == target and role[0] == "embed":
            self.files.note_unsaved(target)
        self.allowance.spend(chars=len(new))
        return new if "#" in new else new + mark + fragment


def _css_context(before: str, previous: str) -> str:
    """The property or at-rule that a URL stands in, given the text since the previous URL."""
    before = re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", before)
    start = max(map(before.rfind, ";{}")) + 1
    named = _CSS_NAME.match(before, start)
    return named[1].lower() if named else "" if start else previous


def _rewrite_markup(source: str, outer: _Rewriter, xml: bool, depth: int) -> str:
    outer.allowance.spend(tags=source.count("<") - source.count("</"))
    scanned = scan_tags(source, xml=xml, skipped=_PLAIN_TAGS)
    tags = [tag for tag in scanned if not tag.is_end or tag.name in ("template", "body")]
    base = url_attributes.base_url(_base_href(tags), outer.base, outer.encoding)
    check_base(base, outer.base)
    body_end = next((tag.start for tag in reversed(tags) if tag.is_end and tag.name == "body"), None)
    is_page = (not xml or body_end is not None) and depth < MAX_INNER_DOCUMENTS
    rewriter = dataclasses.replace(outer, url=outer.base, base=base, sprites={} if is_page else None)
    edits: list[_Edit] = []
    new_hrefs: dict[str, str] = {}
    for tag in tags:
        if (
            tag.name == "a"
            and (link := _PLAIN_LINK.fullmatch(tag.attribute_source))
            and (link[1] or base == outer.base)
        ):
            if link[1]:
                edits.append(_link_edit(tag, link, rewriter, new_hrefs))
        elif not tag.is_end:
            edits += _tag_edits(tag, rewriter, xml, depth)
        if tag.text_end == tag.end:
            continue
        content = source[tag.end : tag.text_end]
        if tag.name == "style":
            edits.append((tag.end, tag.text_end, rewriter.value(content, css_urls)))
        elif tag.name in ("noframes", "noembed") and depth < MAX_INNER_DOCUMENTS:
            edits.append((tag.end, tag.text_end, _rewrite_markup(content, rewriter, xml, depth + 1)))
    end = len(source) if body_end is None else body_end
    for url, (sprite, ids) in (rewriter.sprites or {}).items():
        inner = dataclasses.replace(rewriter, url=url, base=url)
        outer.allowance.spend(chars=len(markup := sprite.markup(ids)))
        edits.append((end, end, _rewrite_markup(markup, inner, False, depth + 1)))
    source = _apply(source, sorted(edits, key=lambda edit: edit[0]))
    return outer.value(source, url_attributes.stylesheet_instructions) if xml else source


def _base_href(tags: Iterable[Tag]) -> str | None:
    templates = 0
    for tag in tags:
        if tag.name == "template":
            templates = max(0, templates + (-1 if tag.is_end else 1))
        elif tag.name == "base" and not templates:
            href = attribute_values(tag.attribute_source).get("href")
            if href is not None:
                return href
    return None


def _link_edit(tag: Tag, link: re.Match[str], rewriter: _Rewriter, new_hrefs: dict[str, str]) -> _Edit:
    """A page links to each file many times with other fragments, so `new_hrefs` keeps the answers."""
    if new := new_hrefs.get(link[1]):
        rewriter.allowance.spend(chars=len(new))
    else:
        new = new_hrefs[link[1]] = _escaped(rewriter.value(link[1], url_attributes.whole_value, LINK))
    offset = tag.end - 1 - len(tag.attribute_source)
    return offset + link.start(1), offset + link.end(2 if link[2] and "#" in new else 1), new


def _tag_edits(tag: Tag, rewriter: _Rewriter, xml: bool, depth: int) -> Iterator[_Edit]:
    attributes = list(scan_attributes(tag.attribute_source))
    values = {attribute.name: attribute.value for attribute in reversed(attributes)}
    offset = tag.end - 1 - len(tag.attribute_source)
    unwanted = _unwanted_attributes(tag.name, values)
    if tag.name == "form" and "action" not in values:
        yield offset, offset, f' action="{html.escape(rewriter.url)}"'
    _note_embedded_text(tag.name, values, rewriter)
    for name, value, start, end in attributes:
        if name in unwanted:
            yield offset + start, offset + end, ""
            continue
        new = value
        if name == "formaction" or (tag.name, name) == ("form", "action"):
            new = _live_action(value, rewriter)
        elif (
            tag.name == "use" and name in ("href", "xlink:href") and (own := rewriter.use_from_sprite(value))
        ):
            new = own
        elif (tag.name, name) == ("script", "src") and (module := _inlined_module(values, rewriter)):
            new = module
        elif name in url_attributes.URL_ATTRIBUTES and (
            place := url_attributes.place_of(tag.name, name, values)
        ):
            new = rewriter.value(value, place[1], place[0], name)
        elif name.startswith("data-") and is_file_in_attribute(name, value):
            new = rewriter.value(value, url_attributes.whole_value, GUESS)
        elif (tag.name, name) == ("iframe", "srcdoc") and depth < MAX_INNER_DOCUMENTS:
            new = _rewrite_markup(value, rewriter, False, depth + 1)
        elif tag.name == "meta" and name in ("charset", "content") and declared_charset(values) is not None:
            new = "utf-8" if name == "charset" else "text/html; charset=utf-8"
        if new != value:
            yield offset + start, offset + end, f'{name}="{_escaped(new)}"'


def _escaped(value: str) -> str:
    return html.escape(value, quote=False).replace('"', "&quot;")


def _inlined_module(values: dict[str, str], rewriter: _Rewriter) -> str | None:
    url = rewriter.absolute(values["src"]) if url_attributes.keyword(values, "type") == "module" else None
    if inlined := url and rewriter.files.module_url(url):
        rewriter.allowance.spend(chars=len(inlined))
    return inlined


def _live_action(action: str, rewriter: _Rewriter) -> str:
    """Only the site can respond to a form. An action that is just a fragment is left for a script."""
    href, mark, fragment = action.strip(URL_PADDING).partition("#")
    if not href:
        return action if mark else rewriter.url
    target = rewriter.absolute(href)
    return target + mark + fragment if target else action


def _note_embedded_text(tag: str, values: dict[str, str], rewriter: _Rewriter) -> None:
    is_sheet = tag == "link" and "stylesheet" in url_attributes.keyword(values, "rel").split()
    href = values.get("href") if is_sheet else values.get("src") if tag == "script" else None
    if href and (url := rewriter.absolute(href)):
        named = webencodings.lookup(values.get("charset", "").encode("ascii", "replace").decode())
        rewriter.files.note_use(url, named.name if named else rewriter.text_encoding, is_script=not is_sheet)


def _unwanted_attributes(tag: str, values: dict[str, str]) -> tuple[str, ...]:
    if tag == "base":
        return ("href",)
    if tag == "meta" and url_attributes.keyword(values, "http-equiv") == "content-security-policy":
        return ("http-equiv",)
    return (*_ORIGIN_CHECKS, "charset") if tag in ("script", "link") else _ORIGIN_CHECKS


def _apply(text: str, edits: Iterable[_Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, replacement in edits:
        pieces += (text[position:start], replacement)
        position = end
    return "".join(pieces) + text[position:]
