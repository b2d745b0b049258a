"""Tell from a script's source whether it may add content to a page that has text already.

Most scripts write to the page, for a menu or a button. To add content, one must also get it from somewhere.
"""

import re

from crawlerproject.core.extract.script_signs import loads_content, writes_content

# The calls that a site's own code makes. A library such as jQuery only defines them.
_REQUESTS_DATA = re.compile(
    rb"""\((?:(?<=\bfetch\()|(?<=\bimport\()|(?<=\.getJSON\()|(?<=\$\.ajax\()|(?<=\$\.get\()|(?<=\$\.post\()"""
    rb"""|(?<=\baxios\()|(?<=\baxios\.get\()|(?<=\.load\()["'`]|(?<=\.open\()\s*+["'`](?i:get|post)\b)"""
)
# A string, or the text of some markup, that opens with five words or with eight characters of another script.
# It is taken to its end, as its size counts. `sentences_in` gives only openings, and short labels too.
_PASSAGE = re.compile(
    rb"""["'`>](?<!\w')((?:(?:[^\s"`<>=;(){}|&]{1,40}+ ){5}|[\x80-\xff]{24}|(?:\\u\w{4}){8})[^"`<>\n={}]*+)"""
)
# A string that is put into the page, and is longer than a button's label.
_PUTS_TEXT = re.compile(
    rb"""(?:(?:innerHTML|innerText|textContent)\s*+\+?=|createTextNode\(|\.(?:write|writeln|append|html|text)\("""
    rb"""|insertAdjacent(?:HTML|Text)\([^,]{1,20}+,)\s*+["'`](?!<scr|<link|<style)[^"'`\n]{12}"""
)
_WORD = re.compile(r"\w+")
# Any library has a few sentences, for its errors, and so have a page's settings.
_LEAST_TEXT_SHARE = 0.15
_LEAST_DATA_BYTES = 200
_MOST_PASSAGES = 300  # each takes a search of the page


def adds_content(code: bytes, shown: str) -> bool:
    """For a script file, which all pages of a site may share. `shown` is the page's visible text."""
    return _REQUESTS_DATA.search(code) is not None or (
        _unshown_bytes(code, shown) > 0 and writes_content(code)
    )


def inline_adds_content(code: bytes, shown: str) -> bool:
    """For a script in the page, which may also hold only the data that another shows."""
    if loads_content(code) or _PUTS_TEXT.search(code):
        return True
    if b"schema.org" in code:  # that is for search engines
        return False
    size = _unshown_bytes(code, shown)
    return size >= _LEAST_DATA_BYTES or (size > 0 and writes_content(code))


def _unshown_bytes(code: bytes, shown: str) -> int:
    """The size of the passages that the page lacks, or 0 if they are a small part of the script."""
    passages: list[bytes] = _PASSAGE.findall(code)
    least = _LEAST_TEXT_SHARE * len(code)
    if sum(map(len, passages)) <= least:
        return 0
    text = _words(shown)
    size = sum(
        len(one) for one in passages[:_MOST_PASSAGES] if _words(one.decode(errors="ignore")) not in text
    )
    return size if size > least else 0


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text))
