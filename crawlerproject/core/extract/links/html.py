"""Read the links and the facts of an HTML page or an SVG image, in one walk over its tree."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, islice

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from crawlerproject.core.extract.labels import MAX_TEXT_LENGTH, tidy_text
from crawlerproject.core.extract.links import url_attributes
from crawlerproject.core.extract.links.collector import (
    FILE,
    GUESS,
    LINK,
    LinkList,
    Mention,
    Role,
    apply_referrer_policies,
    check_base,
)
from crawlerproject.core.extract.links.css import css_urls, may_hold_url
from crawlerproject.core.extract.links.guesses import (
    data_attributes_with_files,
    is_asset_path,
    is_file_in_attribute,
)
from crawlerproject.core.extract.links.handlers import handler_links
from crawlerproject.core.extract.links.nesting import check_nesting
from crawlerproject.core.extract.links.questions import Question, judge_questions
from crawlerproject.core.extract.links.script import import_map, script_mentions
from crawlerproject.core.extract.links.url_attributes import Attributes, keyword
from crawlerproject.core.extract.opt_outs import TDM
from crawlerproject.core.model.page import PageSource, ParsedPage
from crawlerproject.core.urls.commands import mentions_command
from crawlerproject.core.urls.normal import URL_PADDING, resolve
from crawlerproject.core.urls.referrers import NO_REFERRER, named_policy, stricter

MAX_INNER_DOCUMENTS = 4
_MAX_FACT_LENGTH = 1000
_MAX_LANGUAGE_LENGTH = 40
_MAX_TITLE_DEPTH = 20
_MAX_ELEMENTS_BEFORE_IMAGE = 50
_MAX_PICTURE_SOURCES = 40
_MAX_IMPORT_PREFIXES = 200
_MAX_CACHED_STYLE = 64 << 10

# Each selector is tried on every element, so naming the commonest ones that are of no interest is
# faster than naming all that are.
_USUAL = ":not(span,code,p,li,div,td,dd,dt,em,tr,ul,dl,pre,strong,b,i,br),[style],[background]"
_LAZY = ",".join(f"[{name}]" for name in url_attributes.LAZY_ATTRIBUTES)
_READ_FOR_CONTENT = frozenset("style script title template iframe noframes noembed h1 meta input".split())
_METHOD_ATTRIBUTES = ("data-method", "data-turbo-method", "data-ajax-method")
_ACTING_METHODS = ("post", "put", "patch", "delete")
_CONFIRM_ATTRIBUTES = ("data-confirm", "data-turbo-confirm", "data-ajax-confirm", "hx-confirm")
_CONFIRM_CALL = re.compile(r"confirm\w*\s*\(|are ?you ?sure|showNotice\.warn", re.I)
_ACTION_ATTRIBUTES = frozenset({*_METHOD_ATTRIBUTES, *_CONFIRM_ATTRIBUTES, "onclick"})
_SPECIAL_ON_ANCHOR = url_attributes.URL_ATTRIBUTES - {"href"} | {"rel", "referrerpolicy"} | _ACTION_ATTRIBUTES
_LAZY_HINT = re.compile(rb"data-(?:src|lazy|original|bg|background|poster)")

_SCRIPT_TYPES = ("", "module", "text/javascript", "application/javascript")
_PREVIEW_IMAGE = re.compile(r"og:image(?::url|:secure_url)?|twitter:image(?::src)?|msapplication-tileimage")
# These may also name a player's page.
_PREVIEW_MEDIA = re.compile(r"og:(?:video|audio)(?::url|:secure_url)?")

_SELF_CLOSED = re.compile(rb"<(script|style|title|textarea|iframe|noframes|template|a)(\s[^<>]*)?/>")
# The mention's href is the markup of a document within the document.
_INNER_DOCUMENT: Role = ("document", False)


@dataclass
class _Findings:
    """What one walk over a document met. Links wait unresolved, since a base element may come last."""

    text_budget: int
    mentions: dict[Mention, None] = field(default_factory=dict)
    base_href: str | None = None
    robots: list[str] = field(default_factory=list)
    canonical: str | None = None
    # The href and text of links that change something. A text of None marks every link to that URL.
    actions: set[tuple[str, str | None]] = field(default_factory=set)
    questions: dict[str, Question] = field(default_factory=dict)  # the other links that ask first, by href
    unsure: set[str] = field(default_factory=set)  # the URLs of those that only a visitor may follow
    referrer_policy: int | None = None  # from a meta element
    link_policies: set[tuple[str, int]] = field(default_factory=set)  # of the hrefs that have their own
    has_inner_documents: bool = False
    scripts: list[str] = field(default_factory=list)
    import_prefixes: dict[str, str] = field(default_factory=dict)
    page: ParsedPage = field(default_factory=ParsedPage)  # takes the facts


def parse_markup(markup: bytes, content_type: str | None = None) -> LexborHTMLParser:
    """Raises LimitPassed if it is not safe to parse."""
    if is_xml(content_type):
        # To the HTML parser `<script/>` is a start tag, which would swallow the rest of the page.
        markup = _SELF_CLOSED.sub(rb"<\1\2></\1>", markup)
    check_nesting(markup)
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def read_tree(
    tree: LexborHTMLParser, page: PageSource, content_type: str | None, links: LinkList, referrer_policy: int
) -> tuple[ParsedPage, list[str]]:
    """The page with its facts and its links, added to those in `links`, and its meta robots values.

    `referrer_policy` is that of its header, which its markup may overrule.
    """
    url, markup, encoding, guessed = page
    if is_xml(content_type):
        sheets = url_attributes.stylesheet_instructions(markup[:4096].decode(errors="replace"))
        links.add(((sheet.href, FILE, "", False) for sheet in sheets), url, encoding)
    found = _collect(tree, markup, url, encoding, links, depth=0)
    extracted, root = found.page, tree.root.attributes if tree.root is not None else {}
    extracted.links, extracted.remark = links.result().links, links.remark
    extracted.title, extracted.canonical = extracted.title or None, found.canonical
    extracted.encoding, extracted.encoding_guessed = encoding, guessed
    extracted.language = tidy_text(root.get("lang") or root.get("xml:lang") or "", _MAX_LANGUAGE_LENGTH)
    if found.actions:
        extracted.links = [
            link._replace(is_action=True)
            if found.actions & {(link.url, None), (link.url, link.text)}
            else link
            for link in extracted.links
        ]
    if found.unsure:
        extracted.links = [link._replace(asks_first=link.url in found.unsure) for link in extracted.links]
    by_url: dict[str, int] = {}
    for target, policy in found.link_policies:
        by_url[target] = stricter(policy, by_url.get(target, policy))
    of_page = referrer_policy if found.referrer_policy is None else found.referrer_policy
    apply_referrer_policies(extracted, of_page, by_url)
    return extracted, found.robots


def is_xml(content_type: str | None) -> bool:
    return "xml" in (content_type or "").partition(";")[0].lower()


def _collect(
    tree: LexborHTMLParser, markup: bytes, url: str, encoding: str, links: LinkList, depth: int
) -> _Findings:
    found = _Findings(text_budget=4 * len(markup))
    if (root := tree.root) is not None:
        _walk(root, _selector(markup), found)
        _note_data_attributes(root, markup, found)
        _note_handlers(root, markup, found)
    base = url_attributes.base_url(found.base_href, url, encoding)
    check_base(base, url)
    for script in found.scripts:
        found.mentions.update(dict.fromkeys(script_mentions(script, base, base, found.import_prefixes)))
    # An empty href or a bare fragment names the page itself, unless a base element moves it.
    mentions = [mention for mention in found.mentions if mention[0] or base != url]
    if depth and found.referrer_policy is not None:
        found.link_policies |= {
            (one[0], found.referrer_policy) for one in mentions if one[1] is not _INNER_DOCUMENT
        }
    start = 0
    if found.has_inner_documents:
        for index, (source, role, _, _) in enumerate(mentions):
            if role is _INNER_DOCUMENT:
                links.add(mentions[start:index], base, encoding)
                start = index + 1
                if depth < MAX_INNER_DOCUMENTS:
                    code = source.encode()
                    inner = _collect(parse_markup(code), code, base, encoding, links, depth + 1)
                    found.actions |= inner.actions | {(one, None) for one in inner.unsure}
                    found.link_policies |= inner.link_policies
    links.add(mentions[start:], base, encoding)
    found.canonical = None if found.canonical is None else resolve(found.canonical, base, encoding)
    found.actions = {(resolve(href, base, encoding) or href, text) for href, text in found.actions}
    if found.questions:
        asking = {resolve(href, base, encoding) or href: one for href, one in found.questions.items()}
        actions, found.unsure = judge_questions(asking, url, links.result().links)
        found.actions |= {(one, None) for one in actions}
    found.link_policies = {(resolve(href, base, encoding) or href, one) for href, one in found.link_policies}
    return found


def _selector(markup: bytes) -> str:
    return f":is({_USUAL},{_LAZY})" if _LAZY_HINT.search(markup) else f":is({_USUAL})"


def _walk(root: LexborNode, selector: str, found: _Findings) -> None:
    mentions = found.mentions
    # A stack rather than recursion, since templates may nest as deep as any element.
    pending = [iter(root.css(selector))]
    while pending:
        for node in pending[-1]:
            tag, attributes = node.tag, node.attributes
            if tag == "a" and _SPECIAL_ON_ANCHOR.isdisjoint(attributes):
                # Nearly every link comes this way.
                if href := attributes.get("href"):
                    text = node.text_lexbor() if found.text_budget >= 0 else ""
                    if not (0 < len(text) <= MAX_TEXT_LENGTH and (text := " ".join(text.split()))):
                        text = _anchor_text(node, found)
                    mentions[href.partition("#")[0].strip(URL_PADDING), LINK, text, False] = None
                    continue
            elif tag not in _READ_FOR_CONTENT and (not attributes or _names_no_url(attributes)):
                continue
            _note_element(node, (tag or "").lower(), attributes, found, is_inert=len(pending) > 1)
            if tag == "template" and (contents := node.template_fragments()):
                pending.append(iter(contents[0].css(selector)))
                break
        else:
            pending.pop()


def _names_no_url(attributes: Attributes) -> bool:
    """Inline drawings bring thousands of styled elements, so these are sorted out cheaply."""
    for name in url_attributes.URL_ATTRIBUTES.intersection(attributes):
        if name not in url_attributes.CSS_ATTRIBUTES or may_hold_url(attributes[name] or ""):
            return False
    return True


def _note_element(
    node: LexborNode, tag: str, attributes: Attributes, found: _Findings, is_inert: bool
) -> None:
    nofollow = "rel" in attributes and "nofollow" in keyword(attributes, "rel").replace(",", " ").split()
    policy = _own_referrer_policy(node, tag, attributes)
    for name, value in attributes.items():
        if name in url_attributes.URL_ATTRIBUTES and (
            place := url_attributes.place_of(tag, name, attributes)
        ):
            role, syntax = place
            text = ""
            if tag == "a" and role is LINK:
                text = _anchor_text(node, found)
                _note_action(value or "", text, attributes, found)
            elif tag in ("area", "img"):
                text = tidy_text(attributes.get("alt") or "")
            for span in syntax(value or ""):
                href = span.href.partition("#")[0].strip(URL_PADDING)
                if href or role is LINK:
                    found.mentions[href, role, text, nofollow] = None
                    if policy is not None:
                        found.link_policies.add((href, policy))
    if tag == "style":
        css = node.text(deep=False)
        for href in (_cached_style_hrefs if len(css) < _MAX_CACHED_STYLE else _style_hrefs)(css):
            found.mentions[href, FILE, "", False] = None
    elif tag == "script":
        _note_script(node, attributes, found)
    elif tag in ("iframe", "noframes", "noembed"):
        if source := attributes.get("srcdoc") if tag == "iframe" else node.text(deep=False):
            found.mentions[source, _INNER_DOCUMENT, "", False] = None
            found.has_inner_documents = True
    elif not is_inert:
        _note_metadata(node, tag, attributes, found)


def _own_referrer_policy(node: LexborNode, tag: str, attributes: Attributes) -> int | None:
    if tag in ("a", "area") and "noreferrer" in keyword(attributes, "rel").split():
        return NO_REFERRER
    if tag == "source":  # a picture's sources are loaded by the img that follows them
        siblings = accumulate(range(_MAX_PICTURE_SOURCES), lambda one, _: one and one.next, initial=node.next)
        attributes = next((one.attributes for one in siblings if one and one.tag == "img"), {})
    return named_policy(keyword(attributes, "referrerpolicy")) if "referrerpolicy" in attributes else None


def _style_hrefs(css: str) -> list[str]:
    return [href for span in css_urls(css) if (href := span.href.partition("#")[0].strip(URL_PADDING))]


# Many sites repeat one style element on every page.
_cached_style_hrefs = lru_cache(maxsize=32)(_style_hrefs)


def _note_script(node: LexborNode, attributes: Attributes, found: _Findings) -> None:
    kind = keyword(attributes, "type")
    if kind == "importmap":
        for (scope, name), href in import_map(node.text(deep=False)).items():
            if not name.endswith("/"):
                found.mentions[href, FILE, "", False] = None
            elif not scope and len(found.import_prefixes) < _MAX_IMPORT_PREFIXES:
                found.import_prefixes[name] = href
    elif kind in _SCRIPT_TYPES and "src" not in attributes:
        found.scripts.append(node.text(deep=False))


def _note_data_attributes(root: LexborNode, markup: bytes, found: _Findings) -> None:
    """Galleries and players keep the paths of files in attributes of their own naming."""
    names = [name for name in data_attributes_with_files(markup) if name not in url_attributes.URL_ATTRIBUTES]
    for node in root.css(",".join(f"[{name}]" for name in names)) if names else ():
        for name, value in node.attributes.items():
            if name in names and value and is_file_in_attribute(name, value):
                found.mentions[value.partition("#")[0], GUESS, "", False] = None


def _note_handlers(root: LexborNode, markup: bytes, found: _Findings) -> None:
    for link in handler_links(root, markup):
        if href := link.href.partition("#")[0].strip(URL_PADDING):
            found.mentions[href, LINK, link.text, False] = None
            if _CONFIRM_CALL.search(link.code):
                found.actions.add((href, None))


def _note_preview(attributes: Attributes, found: _Findings) -> None:
    name = keyword(attributes, "property") or keyword(attributes, "name")
    href = (attributes.get("content") or "").strip(URL_PADDING)
    if href and (_PREVIEW_IMAGE.fullmatch(name) or (_PREVIEW_MEDIA.fullmatch(name) and is_asset_path(href))):
        found.mentions[href.partition("#")[0], FILE, "", False] = None


def _note_action(href: str, text: str, attributes: Attributes, found: _Findings) -> None:
    if _ACTION_ATTRIBUTES.isdisjoint(attributes) or not href.partition("#")[0].strip(URL_PADDING):
        return
    if any(keyword(attributes, name) in _ACTING_METHODS for name in _METHOD_ATTRIBUTES):
        # A plain link to the same URL is a GET that shows the thing, as in Rails.
        found.actions.add((href, text))
    elif _asks_first(attributes):
        prompt = " ".join(attributes.get(name) or "" for name in (*_CONFIRM_ATTRIBUTES, "onclick"))
        if mentions_command(f"{text} {prompt}"):
            found.actions.add((href, None))
        else:
            found.questions[href] = Question(text, prompt[:_MAX_FACT_LENGTH], "download" in attributes)


def _asks_first(attributes: Attributes) -> bool:
    """With no value, a script may have a standard question."""
    is_marked = any(name in attributes and attributes[name] != "false" for name in _CONFIRM_ATTRIBUTES)
    return is_marked or _CONFIRM_CALL.search(attributes.get("onclick") or "") is not None


def _note_metadata(node: LexborNode, tag: str, attributes: Attributes, found: _Findings) -> None:
    page = found.page
    if tag == "meta":
        _note_meta(attributes, found)
    elif tag == "base" and found.base_href is None and "href" in attributes:
        found.base_href = attributes["href"] or ""
    elif tag == "link" and found.canonical is None and "canonical" in keyword(attributes, "rel").split():
        found.canonical = attributes.get("href")
    elif tag == "title" and page.title is None and not _is_in_svg(node):
        page.title = tidy_text(node.text(deep=False), _MAX_FACT_LENGTH)
    elif tag == "h1" and not page.h1:
        page.h1 = tidy_text(node.text_lexbor(), _MAX_FACT_LENGTH).removesuffix("¶").rstrip()
    elif tag == "input" and keyword(attributes, "type") == "password":
        page.has_password_field = True


def _note_meta(attributes: Attributes, found: _Findings) -> None:
    page, name, content = found.page, keyword(attributes, "name"), attributes.get("content") or ""
    if name == "robots":
        found.robots.append(keyword(attributes, "content"))
    elif name == "generator":
        page.generator = "\n".join(filter(None, (page.generator, content)))[:_MAX_FACT_LENGTH]
    elif name == "referrer":
        if (policy := named_policy(keyword(attributes, "content"), in_meta=True)) is not None:
            found.referrer_policy = policy
    elif name == "description" and not page.description:
        page.description = tidy_text(content, _MAX_FACT_LENGTH)
    elif name == TDM and page.tdm_tag is None:
        page.tdm_tag = content
    elif keyword(attributes, "http-equiv") == "refresh":
        page.reloads = content.strip(" ;").isdecimal()
    else:
        _note_preview(attributes, found)


def _is_in_svg(node: LexborNode) -> bool:
    """SVG has a title element of its own, which is a tooltip. The page's is at most a few levels down."""
    parent = node.parent
    for _ in range(_MAX_TITLE_DEPTH):
        if parent is None or parent.tag == "svg":
            return parent is not None
        parent = parent.parent
    return True


def _anchor_text(node: LexborNode, found: _Findings) -> str:
    # Anchors nested in each other would each copy the same text.
    if found.text_budget < 0:
        return ""
    source = node.text_lexbor()
    found.text_budget -= len(source)
    text = tidy_text(source)
    if text or node.first_child is None:
        return text
    for inner in islice(node.traverse(), _MAX_ELEMENTS_BEFORE_IMAGE):
        if inner.tag == "img" and (alt := tidy_text(inner.attributes.get("alt") or "")):
            return alt
    return ""
