"""Tell from a page's served markup whether scripts may supply its content."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from crawlerproject.core.extract.settings import settings_in_code
from crawlerproject.core.extract.skeleton import Skeleton
from crawlerproject.core.model.links import Need, ScriptSigns, Setting
from crawlerproject.core.urls.normal import resolve, split_url

SHORT_TEXT = 200
# No more than "Loading...".
_NO_TEXT = 20
# Of a large page with text, only both ends are searched.
_SEARCHED_BYTES = 48 << 10
_SMALL_BYTES = 16 << 10
_MOST_SETTINGS_BYTES = 1 << 10
_MOST_SCRIPTS, _MOST_INLINE_SCRIPTS, _MOST_FILES = 500, 50, 100

_DATA_TYPE = re.compile(rb"""type=["']?(?:[\w/+-]*(?:json|template|html|xml)|importmap|speculation)""", re.I)
_SOURCE = re.compile(rb"""\bsrc=["']?(([^"'\s?>]+)[^"'\s>]*)""", re.IGNORECASE)
_LOADS_CONTENT = re.compile(
    rb"\b(?:fetch|import|attachShadow)\(|XMLHttpRequest|\$\.(?:ajax|get|getJSON|post)\(|\baxios\b|\.load\(['\"]"
    rb"|customElements|IntersectionObserver"
)
# The DOM's and jQuery's ways to add a node, a text or a URL, to go elsewhere, and
# to run code that cannot be read here.
_WRITES_CONTENT = re.compile(
    rb"(?:inn|out)er(?:HTML|Text)|textContent|nodeValue|create(?:Element|Text|Contextual)|cloneNode|setHTML"
    rb"|\.(?:write|append|prepend|insert|replace[CW]|setAttribute)|\.(?:html|text|attr|after|before)\("
    rb"|\.(?:src|srcset|href|data|text)\s*+\+?=(?!=)|\b(?:eval|Function)\("
    rb"|\blocation\b|pushState|\bopen\("
)
# What looks like those, and adds nothing: a look at the address, and a label that changes between two words.
_READS_LOCATION = re.compile(
    rb"\blocation\.(?:origin|protocol|host|hostname|port|pathname|search|hash)\b(?!\s*+\+?=(?!=))"
)
_SETS_LABEL = re.compile(
    rb"""(?<![\w$])([\w$]++\.(?:innerHTML|innerText|textContent))\s*+=\s*+(["'])([a-zA-Z]{1,12}|&#?\w+;|[+-])\2\s*+(?=[;}])"""
)
# This adds only a link that the markup holds, if it has that attribute.
_COPIES_LINK = re.compile(rb"""\.href\s*+=\s*+[\w$]++\.getAttribute\(["'](data-[\w-]++)["']\)\s*+(?=[;}])""")
# A string or a text node with two words, or in a script that needs no spaces.
_SENTENCE = re.compile(rb"""["'`>]((?:\w[^"'`<>\n=;(){} ]{0,30}+ |[\x80-\xff]|\\u)[^"'`<>\n=;{}]{8,600}+)""")
_UNSET = re.compile(
    rb"""\b(\w{1,40}+)["']?\s*+[:=]\s*+(?:(?:null|undefined|false|0)\b(?!\.)|"{2}|''|\[\]|\{\})"""
)
_PLACEHOLDER = (
    rb"\s*+(?:<!--[^<>]*-->\s*+)?(?:(?:<\w+[^<>]*>)?[^<]{0,20}[Ll]oading[^<]{0,30}(?:</\w+>\s*+)?)?"
)
_EMPTY_WITH_ID = re.compile(
    rb"""id=["']?([\w-]++)[^<>]{0,500}+>%b</(?:div|ul|ol|section|article|table|tbody|main)""" % _PLACEHOLDER
)
_EMPTY_MAIN_OR_CUSTOM = re.compile(rb"<(main\b|[a-z]++-[a-z-]++)[^<>]{0,500}+>%b</\1" % _PLACEHOLDER)
_APPLICATION_ROOT = re.compile(
    rb"(?:[\w-]*-|_+)?(?:app|root|next|nuxt|gatsby|svelte|main|content|swagger-ui)"
)
_HANDLER = re.compile(
    rb""" (?:on(?:click|change|load|error)=|href=(?=.javascript:))(?:"([^"]{0,2000})"|'([^']{0,2000})')"""
)
_PLAIN_DESTINATION = re.compile(rb"""(?:location(?:\.\w+)?\s*[=(]|open\()\s*(["'])[^"']*\1(?!\s*\+)""")
# Only a browser makes these attributes' markup a part of the page, so they count as scripts that write.
_INNER_MARKUP = (b" shadowrootmode=", b" srcdoc=")
_STRING = re.compile(rb""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`[^`]*+`?""")
_CALL = re.compile(rb"(?<![\w$])[a-zA-Z]{3,40}+(?=\()")
_NUMBERS = re.compile(rb"\d+")


class _Script(NamedTuple):
    file: bytes  # the name in its src
    loads: bytes  # what shows that it loads something
    writes: bytes  # what shows that it writes to the page
    payload: str  # roughly, how much it holds
    is_data: bool  # it is not run
    link_attributes: tuple[bytes, ...] = ()  # those that it makes links of
    settings: tuple[Setting, ...] = ()
    source: str = ""  # all of its src


def may_run_scripts(markup: bytes) -> bool:
    has_script = any(sign in markup for sign in (b"<script", b"<SCRIPT", *_INNER_MARKUP))
    return has_script or _HANDLER.search(markup) is not None


def script_signs(url: str, markup: bytes, text: int, skeleton: Skeleton) -> ScriptSigns | None:
    """None for a page that runs no script. `text` is how many characters it shows, up to `SHORT_TEXT`."""
    elements = [*_scripts(markup), *_handlers(markup)]
    elements += [_Script(b"", b"", sign, sign.decode(), False) for sign in _INNER_MARKUP if sign in markup]
    if not (scripts := [script for script in elements if not script.is_data]):
        return None
    if any(_links_to_own_host(url, markup, name) for script in scripts for name in script.link_attributes):
        scripts.append(_Script(b"", b"", b".href", "", False))
    if len(markup) > _SEARCHED_BYTES and text >= SHORT_TEXT:
        markup = markup[: _SEARCHED_BYTES // 2] + markup[-_SEARCHED_BYTES // 2 :]
    roots = _empty_roots(markup)
    has_root = any(map(_APPLICATION_ROOT.fullmatch, roots))
    if text < _NO_TEXT or (text < SHORT_TEXT and roots):
        need = Need.CERTAIN
    elif text < SHORT_TEXT or has_root:
        need = Need.LIKELY
    elif not any(script.file or script.loads or script.writes for script in scripts):
        need = Need.NONE
    elif roots or skeleton.boxes or any(script.loads for script in scripts):
        need = Need.POSSIBLE
    else:
        need = Need.UNLIKELY
    names = sorted({script.file + script.loads + script.writes for script in scripts})
    hooks = skeleton.hooks | {script.payload for script in elements if not script.file} | {need.name}
    return ScriptSigns(
        need,
        zlib.crc32(b" ".join(names)),
        tuple(sorted(skeleton.layout)),
        tuple(sorted(hooks)),
        tuple(sorted(skeleton.boxes)),
        need == Need.CERTAIN or has_root,
        tuple(skeleton.settings.union(*(script.settings for script in elements[:_MOST_INLINE_SCRIPTS]))),
        tuple(script.source for script in scripts if script.source)[:_MOST_FILES],
    )


def kind_of_script(url: str, code: bytes) -> str:
    """Equal for the files of one name that are about as long, and do or hold the same sort of things."""
    script = _read_script(b"<script>" + code[:_SMALL_BYTES])
    name = _name_of_file(url.partition("?")[0].encode())
    return f"{zlib.crc32(b' '.join((name, script.loads, script.writes, script.payload.encode()))):x}"


def _name_of_file(path: bytes) -> bytes:
    return _NUMBERS.sub(b"#", path.rstrip(b"/").rpartition(b"/")[2])


def inline_scripts(markup: bytes) -> Iterator[bytes]:
    return (element.partition(b">")[2] for element in _script_elements(markup))


def sentences_in(source: bytes) -> Iterator[bytes]:
    return (found[1] for found in _SENTENCE.finditer(source))


def loads_content(code: bytes) -> bool:
    return _LOADS_CONTENT.search(code) is not None


def writes_content(code: bytes) -> bool:
    return _WRITES_CONTENT.search(code) is not None


def _script_elements(markup: bytes) -> Iterator[bytes]:
    position = 0
    opening, closing = (b"<script", b"</script") if b"<script" in markup else (b"<SCRIPT", b"</SCRIPT")
    while (start := markup.find(opening, position)) >= 0:
        end = markup.find(closing, start)
        position = len(markup) if end < 0 else end
        yield markup[start:position]


def _scripts(markup: bytes) -> list[_Script]:
    elements = islice(_script_elements(markup), _MOST_SCRIPTS)
    return [_read_cached(one) if len(one) < _SMALL_BYTES else _read_script(one) for one in elements]


def _handlers(markup: bytes) -> list[_Script]:
    """Those that load or write something count as one script. Where one only names a URL, that is a link."""
    codes = (found[1] or found[2] for found in islice(_HANDLER.finditer(markup), _MOST_SCRIPTS))
    code = b";".join(_PLAIN_DESTINATION.sub(b"", one or b"") for one in dict.fromkeys(codes))
    script = _read_script(b"<script>" + code)._replace(payload="handlers")
    return [script] if script.loads or script.writes else []


def _read_script(element: bytes) -> _Script:
    tag, _, code = element.partition(b">")
    # The pages of one template may differ only in whether a script of theirs brings some text along.
    sentences = len([*islice(sentences_in(code[:_SMALL_BYTES]), 3)])
    payload = f"script of size {len(code).bit_length() // 2} with {sentences} sentences"
    # Or in a setting, as `next = null` does from `next = "part-2"`. Linked data is for search engines.
    if len(code) < _MOST_SETTINGS_BYTES and b"ld+json" not in tag and (unset := set(_UNSET.findall(code))):
        payload += f" and no {zlib.crc32(b' '.join(sorted(unset))):x}"
    settings = settings_in_code(code) if b"ld+json" not in tag else ()
    if _DATA_TYPE.search(tag):
        return _Script(b"", b"", b"", payload, True, (), settings)
    source, loader, writer = _SOURCE.search(tag), _LOADS_CONTENT.search(code), _WRITES_CONTENT.search(code)
    copied: tuple[bytes, ...] = ()
    if writer and len(code) < _SMALL_BYTES:
        writer, copied = (
            _WRITES_CONTENT.search(_without_idle_code(code)),
            tuple(set(_COPIES_LINK.findall(code))),
        )
    if loader and len(code) < _SMALL_BYTES:
        # Two scripts that load something may do so on quite different occasions.
        calls = sorted(set(_CALL.findall(_STRING.sub(b"", code))))
        payload += f" and the calls {zlib.crc32(b' '.join(calls)):x}"
    file, url = (_name_of_file(source[2]), source[1].decode(errors="replace")) if source else (b"", "")
    loads = loader[0] if loader else b"module" if b"module" in tag else b""
    writes = writer[0] if writer else b""
    return _Script(file, loads, writes, payload, False, copied, settings, url.replace("&amp;", "&"))


def _without_idle_code(code: bytes) -> bytes:
    words = Counter(target for target, _, _ in set(_SETS_LABEL.findall(code)))
    code = _SETS_LABEL.sub(lambda found: b"" if words[found[1]] == 2 else found[0], code)
    return _COPIES_LINK.sub(b"", _READS_LOCATION.sub(b"", code))


def _links_to_own_host(url: str, markup: bytes, attribute: bytes) -> bool:
    values = re.findall(rb"""%b\s*=\s*["']?([^"'\s>]*)""" % attribute, markup)
    targets = (resolve(value.decode(errors="replace"), url) for value in values)
    return any(target and split_url(target).host == split_url(url).host for target in targets)


# The pages of a site repeat each other's scripts.
_read_cached = lru_cache(maxsize=256)(_read_script)


def _empty_roots(markup: bytes) -> list[bytes]:
    """Where an application may start: the ids of empty containers, and empty main and custom elements."""
    names = _EMPTY_WITH_ID.findall(markup)
    if len(markup) < _SMALL_BYTES:
        names += _EMPTY_MAIN_OR_CUSTOM.findall(markup)
    return [_NUMBERS.sub(b"", name) for name in names]
