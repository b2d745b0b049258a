"""Read a file of start URLs: a plain list, or a spreadsheet's export with a column of them."""

import re
from itertools import chain, islice

from crawlerproject.errors import UsageError
from crawlerproject.options.scalars import unquoted
from crawlerproject.options.textfile import SEPARATORS, cells, line_error, numbered_lines, read_text
from crawlerproject.wording import shown

_HEADING = (
    r"(?:(?:start|seed|page|site|web|website|target|source|full|list of)[ _-]?)?"
    r"(?:ur[li]|link|href|address|addresse|site|seed|domain|host|hostname|page|homepage)s?"
    r"(?:[ _-](?:list|to crawl))?:?"
)
# A bare word is a heading or a note far more often than it is a host.
_URL_START = r"(?i)[a-z][a-z0-9+.-]*:/|//|localhost\b|\[[0-9a-f:.]+\]|[^\s/,;|]+(?:\.[^\s/.,;|]|:[0-9])"
_ROWS_ABOVE_HEADING = 10


def read_seeds(path: str) -> list[str]:
    """The resolved URLs in a file, in order. `-` is standard input."""
    from crawlerproject.urls.normal import parse_start_url

    lines = numbered_lines(read_text(path))
    top = list(islice(lines, _ROWS_ABOVE_HEADING))
    first_row, separator, column = _find_heading([line for _, line in top])
    is_clean = re.compile(r"https?://[^\s\"]*[^\s\",;|]").fullmatch
    urls: list[str] = []
    for number, line in chain(top[first_row:], lines):
        try:
            if separator:
                row = cells(line, separator)
                texts = [_checked(row[column] if column < len(row) and row[column] else line)]
            else:
                texts = [line] if is_clean(line) else _urls_in_line(line)
            urls += map(parse_start_url, texts)
        except UsageError as error:
            raise line_error(path, number, error) from None
    return urls


def _find_heading(lines: list[str]) -> tuple[int, str, int]:
    """The first row of data and, in a table of several columns, the separator and the URLs' column."""
    for index, line in enumerate(lines):
        if "://" in line or re.match(_URL_START, unquoted(line)):
            break
        separator = max(SEPARATORS, key=line.count)
        names = [unquoted(name).lower() for name in cells(line, separator)]
        columns = [column for column, name in enumerate(names) if re.fullmatch(_HEADING, name)]
        if columns:
            best = next((column for column in columns if "url" in names[column]), columns[0])
            return index + 1, separator if len(names) > 1 else "", best
    return 0, "", 0


def _urls_in_line(line: str) -> list[str]:
    line = re.sub(r"\s#(?:\s.*|[^\s]*)$", "", line).strip(" " + SEPARATORS)
    if "\t" in line or line.startswith('"'):
        row = cells(line, "\t" if "\t" in line else ";" if '";' in line else ",")
        texts = [cell for cell in row if "://" in cell] or row[:1]
    else:
        texts = [unquoted(line)]
    return [_checked(url) for text in texts for url in re.split(r"[,;]?\s+(?=\w+://)", text)]


def _checked(text: str) -> str:
    text = unquoted(text)
    if text.startswith("<") and text.endswith(">"):
        text = text[1:-1]
    if not re.match(_URL_START, text):
        raise UsageError(f"{shown(text)} is not a URL")
    return text
