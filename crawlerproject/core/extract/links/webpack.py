"""Work out the chunk names of a webpack build from its runtime.

The runtime makes a name from a chunk's id:

    "js/" + ({7: "about"}[id] || id) + "." + {7: "3f2a"}[id] + ".js"
"""

import re
from collections.abc import Iterator
from itertools import islice

from crawlerproject.core.extract.links.collector import LimitPassed
from crawlerproject.core.extract.links.guesses import is_asset_path
from crawlerproject.core.utils.bounds import MAX_LINK_CHARS, MAX_LINKS_PER_PAGE

_STRING = r'"[^"\\\n]{0,200}+"'
_NAME = r"[A-Za-z_$][\w$]{0,40}+"
_LOOKUP = rf"\(?\{{[^{{}}]*+\}}\)?\[{_NAME}\]"
_TERM = re.compile(rf"{_STRING}|\({_LOOKUP}\s*+\|\|\s*+{_NAME}\)|{_LOOKUP}|{_NAME}(?:\.p\b|\.h\(\))?")
_SUM = re.compile(
    rf"(?:(?<![\w$.])|(?<=return))(?!return\b)(?:{_TERM.pattern})(?>(?:\s*+\+\s*+(?:{_TERM.pattern})){{1,12}})"
)
# The start of such a function in webpack 5, and of the sums for scripts and style sheets in webpack 4.
_FUNCTION = re.compile(r"\.(?:u|k|miniCssF)\s*=\s*(?:function|\(?[\w$]+\)?\s*=>)")
_OLD_SUM = re.compile(r'"[\w/.-]{0,200}+"\s*\+\s*\(\{')
_END_OF_FUNCTION = re.compile(r"\.\w+\s*=[^=]|\Z")
_PLACEHOLDER = re.compile(r"\$\{((?:[^{}]++|\{[^{}]*+\})*+)\}")
_ROW = re.compile(r'"?([\w$./@~-]++)"?\s*:\s*"([^"]*)"')
# What stands before a sum that names one chunk, as in `7===e?` and `if (id === "about") return`.
_CONDITION = re.compile(
    rf"({_STRING}|(?<![\w$])[\w$]++)\s*===?\s*({_STRING}|[\w$]++)\s*(?:\?|\)\s*return)\s*$"
)
_LOADED_ID = re.compile(r'\.[eu]\(\s*(?:/\*[^*]*\*/\s*)?"?([\w./@~-]+)"?\s*\)')
_OWN_NAME = re.compile(r'(?:\?|return)\s*"([^"\\\n]+\.(?:m?js|css))"(?!\s*\+)')
_FULL_HASH = re.compile(r'\.h\s*=[^"]{1,30}"(\w{1,128})"')
_PUBLIC_PATH = re.compile(r'\.p\s*=\s*(?:"([^"]{0,500})"|[\w$]+(?:\s*\+\s*"([./]{1,500})")?\s*[;,}\n])')
_PLAIN_NAME = re.compile(r"(?!.*[0-9a-f]{8})\w+((?:\.[a-z]+)*\.js)")
_SIGNS = ("ChunkLoadError", "Loading chunk ", "Loading CSS chunk ", "__webpack_require__.u")
_MOST_FUNCTIONS = 20
_MOST_SUMS = 2000


def public_path(source: str) -> str | None:
    """What the runtime puts before each name. An automatic path is given relative to the script."""
    source = _with_double_quotes(source)
    is_automatic = "Automatic publicPath" in source
    for found in _PUBLIC_PATH.finditer(source, max(source.find("Automatic publicPath"), 0)):
        if found[1] is not None:
            return found[1]
        if is_automatic:
            return found[2] or "./"
    return None


def chunk_names(source: str) -> list[str]:
    """The names of the scripts and style sheets that a runtime can load. Other scripts have none."""
    if not any(sign in source for sign in _SIGNS):
        return []
    source = _with_double_quotes(source)
    names: dict[str, None] = {}
    chars = 0
    loaded = [name for name in _LOADED_ID.findall(source) if name.isdigit() or len(name) > 2]
    full_hash = _FULL_HASH.search(source)
    for function in islice(_naming_functions(source), _MOST_FUNCTIONS):
        function = _PLACEHOLDER.sub(_as_term, function)
        names.update(dict.fromkeys(_OWN_NAME.findall(function)))
        for found in islice(_SUM.finditer(function), _MOST_SUMS):
            terms = _TERM.findall(found[0])
            tables = [dict(_ROW.findall(term)) if term[0] in "({" else None for term in terms]
            # A table with no `|| id` after it has a row for every chunk.
            whole = (
                list(table) for term, table in zip(terms, tables, strict=True) if table and term[-1] == "]"
            )
            named = [chunk for table in tables if table for chunk in table]
            condition = _CONDITION.search(function[max(0, found.start() - 250) : found.start()])
            compared = [_compared_id(condition[1], condition[2])] if condition else []
            for chunk in compared or next(whole, []) or [*named, *loaded]:
                parts = (
                    _value(term, table, chunk, full_hash[1] if full_hash else "")
                    for term, table in zip(terms, tables, strict=True)
                )
                names[name := "".join(parts)] = None
                if (chars := chars + len(name)) > MAX_LINK_CHARS:
                    raise LimitPassed(f"its chunk names have more than {MAX_LINK_CHARS:,} characters")
            if len(names) > MAX_LINKS_PER_PAGE:
                raise LimitPassed(f"its chunk tables give more than {MAX_LINKS_PER_PAGE:,} names")
    return [name for name in names if is_asset_path(name)]


def _compared_id(left: str, right: str) -> str:
    """The other side of the comparison is the function's parameter."""
    chunk = (left if left[0] == '"' or left[0].isdigit() else right).strip('"')
    return str(int(float(chunk))) if re.fullmatch(r"\d{1,9}e\d", chunk) else chunk  # minified, as in 1e3


def sibling_chunks(source: str, name: str) -> list[str]:
    """The chunks that a chunk of this name loads. Where names have no hash, the runtime has no table."""
    if "webpackChunk" not in source[:300] or not (plain := _PLAIN_NAME.fullmatch(name)):
        return []
    return [f"./{chunk}{plain[1]}" for chunk in _LOADED_ID.findall(source) if chunk.isdigit()]


def _with_double_quotes(source: str) -> str:
    """Each minifier has a kind of quote that it prefers."""
    return source.replace("`", '"').replace("'", '"')


def _as_term(placeholder: re.Match[str]) -> str:
    """Turn the `${x}` of a template into a part of a sum."""
    return f'"+({placeholder[1]})+"' if "||" in placeholder[1] else f'"+{placeholder[1]}+"'


def _naming_functions(source: str) -> Iterator[str]:
    has_functions = False
    for start in _FUNCTION.finditer(source):
        end = _END_OF_FUNCTION.search(source, start.end())
        assert end is not None
        has_functions = True
        yield source[start.end() : end.start()]
    for start in () if has_functions else _OLD_SUM.finditer(source):
        if found := _SUM.match(source, start.start()):
            yield found[0]


def _value(term: str, table: dict[str, str] | None, chunk: str, full_hash: str) -> str:
    if table is not None:
        return table.get(chunk, chunk)
    if term[0] == '"':
        return term[1:-1]
    return "" if term.endswith(".p") else full_hash if term.endswith(".h()") else chunk
