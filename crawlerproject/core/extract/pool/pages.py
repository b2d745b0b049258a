"""The one call that reads a page, in a parser process or, if the page is harmless, in this one."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from crawlerproject.core.extract.charset import decode_page
from crawlerproject.core.extract.links.extractor import parse_page
from crawlerproject.core.extract.pool.tasks import text_result
from crawlerproject.core.extract.text import text_of_tree
from crawlerproject.core.model.links import ExtractedLinks, Fragments, Link, Need, ScriptSigns
from crawlerproject.core.model.page import Form, Inlay, PageSource, ParsedPage

# From this size on, markup could keep the parser busy for long, so it is parsed only where it can be killed.
LARGE_BYTES = 256 << 10
# The parser may copy every unclosed element, with its attributes, once for each later tag.
_MANY_TAGS = 2000
_MAX_COPIED_BYTES = 256 << 20
NEEDED_HEADERS = ("content-type", "link", "referrer-policy", "refresh", "x-robots-tag")


class PageRequest(NamedTuple):
    """What is wanted of a page's bytes, as plain values."""

    url: str
    headers: dict[str, str]
    with_fragments: bool = False
    with_digest: bool = False
    text: tuple[str, str] | None = None  # the mode and format of the main text, if that is wanted
    # For markup from a browser, which is in UTF-8: the served page's encoding, and whether it was guessed.
    served_encoding: tuple[str, bool] | None = None


def is_risky_markup(markup: bytes) -> bool:
    """Whether parsing it could take much time or memory."""
    if len(markup) >= LARGE_BYTES:
        return True
    start_tags = markup.count(b"<") - markup.count(b"</")
    if start_tags > _MANY_TAGS or len(markup) * start_tags > _MAX_COPIED_BYTES:
        return True
    return b"\0" in markup or b"srcdoc" in markup.lower()  # UTF-16 or escaped markup hides its tags


def read_page(body: bytes, request: PageRequest) -> Iterator[Any]:
    """Yields the page, and then from the same tree its main text, or None."""
    if request.served_encoding:
        source = PageSource(request.url, body, *request.served_encoding)
    else:
        source = decode_page(request.url, body, request.headers.get("content-type"))
    keeps_tree = request.with_digest or request.text is not None
    page, tree = parse_page(source, request.headers, request.with_fragments, keeps_tree)
    if tree is not None and isinstance(page, ParsedPage) and request.with_digest:
        from crawlerproject.core.extract.page_digest import page_digest

        page.digest = page_digest(tree.clone() if request.text else tree)
    yield page
    if tree is None or request.text is None:
        yield None
    else:
        yield text_result(text_of_tree(tree, source.url, *request.text))


def page_replies(body: bytes, *request: Any) -> Iterator[Any]:
    """`read_page` as a task of the pool."""
    steps = read_page(body, PageRequest(*request))
    yield fields_of(next(steps))
    yield from steps


def fields_of(extracted: ExtractedLinks) -> dict[str, Any]:
    """As the plain values that `marshal` takes."""
    fields = vars(extracted)
    fields["links"] = list(map(tuple, extracted.links))
    fields["fragments"] = extracted.fragments and tuple(extracted.fragments)
    if signs := fields.get("script_signs"):
        fields["script_signs"] = (int(signs.need), *signs[1:])
    if forms := fields.get("forms"):
        fields["forms"] = tuple(map(tuple, forms))
    if inlays := fields.get("inlays"):
        fields["inlays"] = tuple(map(tuple, inlays))
    return fields


def from_fields(fields: dict[str, Any]) -> ExtractedLinks:
    new_link = tuple.__new__
    fields["links"] = [new_link(Link, link) for link in fields["links"]]
    fields["fragments"] = fields["fragments"] and Fragments(*fields["fragments"])
    if signs := fields.get("script_signs"):
        fields["script_signs"] = ScriptSigns(Need(signs[0]), *signs[1:])
    if forms := fields.get("forms"):
        fields["forms"] = tuple(Form(*form) for form in forms)
    if inlays := fields.get("inlays"):
        fields["inlays"] = tuple(Inlay(*inlay) for inlay in inlays)
    return (ParsedPage if "text" in fields else ExtractedLinks)(**fields)
