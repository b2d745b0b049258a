"""Find a document's encoding by the HTML and CSS standards, and decode it as browsers do.

Encodings go by their names in the WHATWG Encoding standard, in lower case.
"""

import codecs
import re
from contextlib import suppress

import webencodings

from crawlerproject.core.extract.tags import attribute_values, scan_tags
from crawlerproject.core.model.page import PageSource

# The standard's prescan stops at 1024 bytes, but browsers start again when they meet a later declaration.
_STANDARD_PRESCAN_BYTES, _PRESCAN_BYTES = 1024, 64 * 1024

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
_UNMARKED_UTF16 = {b"<\0?\0x\0": "utf-16le", b"\0<\0?\0x": "utf-16be"}
_CHARSET = re.compile(r"""charset\s*=\s*["']?([^\s;,"']+)""", re.I | re.A)
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([^"'>]+)""")
_CSS_DECLARATION = re.compile(rb'@charset "([^"]*)";')
# Python leaves five bytes of windows-1252 undefined; browsers read them as control characters.
_WINDOWS_1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))

_TEXT_RUN = re.compile(rb"[^<>\x00-\x1f]+")
# The encodings that are common on the web, by the detector's names for them.
_GUESSABLE = {
    **{f"cp{number}": f"windows-{number}" for number in (874, *range(1250, 1258))},
    **{name: name for name in ("utf-8", "gb18030", "koi8-r")},
    "iso8859-2": "iso-8859-2",
    "cp866": "ibm866",
    "cp932": "shift_jis",
    "euc_jis_2004": "euc-jp",
    "iso2022_jp_2": "iso-2022-jp",
    "cp949": "euc-kr",
    "big5hkscs": "big5",
}


def decode_page(url: str, body: bytes, content_type: str | None) -> PageSource:
    """An HTML or SVG body in UTF-8. A UTF-8 body is passed on as it is: the parsers replace its bad bytes."""
    encoding, guessed = html_encoding(body, content_type)
    markup = body.removeprefix(codecs.BOM_UTF8) if encoding == "utf-8" else decode(body, encoding).encode()
    return PageSource(url, markup, encoding, guessed)


def decode_html(body: bytes, content_type: str | None) -> tuple[str, str, bool]:
    """The text, its encoding, and whether that was guessed."""
    encoding, guessed = html_encoding(body, content_type)
    return decode(body, encoding), encoding, guessed


def html_encoding(body: bytes, content_type: str | None) -> tuple[str, bool]:
    declared = (
        _marked(body)
        or _from_content_type(content_type)
        or _UNMARKED_UTF16.get(body[:6])
        or _from_meta(body[:_STANDARD_PRESCAN_BYTES])
        or _from_meta(body[:_PRESCAN_BYTES])
        or _from_declaration(_XML_DECLARATION, body)
    )
    return (declared, False) if declared else (_guess(body), True)


def decode_css(body: bytes, content_type: str | None) -> tuple[str, str, bool]:
    """As `decode_html`. Browsers fall back on the encoding of the page, which is not known here."""
    declared = _marked(body) or _from_content_type(content_type) or _from_declaration(_CSS_DECLARATION, body)
    encoding = declared or _guess(body)
    return decode(body, encoding), encoding, declared is None


def decode_xml(body: bytes) -> tuple[str, str]:
    declared = _marked(body) or _UNMARKED_UTF16.get(body[:6]) or _from_declaration(_XML_DECLARATION, body)
    return decode(body, declared or "utf-8"), declared or "utf-8"


def decode(body: bytes, encoding: str) -> str:
    if encoding == "windows-1252":
        return codecs.charmap_decode(body, "strict", _WINDOWS_1252)[0]
    if encoding == "replacement":
        return "\ufffd" if body else ""
    return _codec(encoding).decode(body, "replace")[0].removeprefix("\ufeff")


def _codec(encoding: str) -> codecs.CodecInfo:
    wider = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}.get(encoding)
    codec: codecs.CodecInfo = codecs.lookup(wider) if wider else webencodings.lookup(encoding).codec_info
    return codec


def _named(label: str) -> str | None:
    found = webencodings.lookup(label) if label.isascii() else None
    return found.name if found else None


def _named_in_ascii(label: str) -> str | None:
    """A document whose declaration could be read as ASCII is not UTF-16, whatever it says."""
    name = _named(label)
    return {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "windows-1252"}.get(name or "", name)


def _marked(body: bytes) -> str | None:
    return _MARKS.get(body[:3]) or _MARKS.get(body[:2])


def _from_content_type(content_type: str | None) -> str | None:
    match = _CHARSET.search(content_type or "")
    return _named(match[1]) if match else None


def _from_declaration(pattern: re.Pattern[bytes], body: bytes) -> str | None:
    match = pattern.match(body, 0, 1024)
    return _named_in_ascii(match[1].decode("latin-1")) if match else None


def _from_meta(head: bytes) -> str | None:
    last_mention = head.lower().rfind(b"charset")
    for tag in scan_tags(head.decode("latin-1")):
        if tag.start > last_mention:
            break
        if tag.name == "meta" and not tag.is_end:
            label = declared_charset(attribute_values(tag.attribute_source))
            if label and (name := _named_in_ascii(label)):
                return name
    return None


def declared_charset(meta: dict[str, str]) -> str | None:
    """The label that a meta element with these attributes declares."""
    if "charset" in meta:
        return meta["charset"]
    match = _CHARSET.search(meta.get("content", ""))
    return match[1] if match and meta.get("http-equiv", "").lower() == "content-type" else None


def _guess(body: bytes) -> str:
    if b"\x1b$" not in body:  # ISO-2022-JP is ASCII with escapes
        with suppress(UnicodeDecodeError):
            body.decode()
            return "utf-8"
    import chardet

    # Markup would drown out the language, so the detector is shown only the text that needs it.
    text = b" ".join(run[0] for run in _TEXT_RUN.finditer(body) if not run[0].isascii()) or body
    found = chardet.detect(text, include_encodings=_GUESSABLE, compat_names=False)["encoding"]
    return _GUESSABLE.get(found or "", "windows-1252")
