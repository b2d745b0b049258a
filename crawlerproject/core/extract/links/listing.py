"""Read an FTP server's reply to LIST, in Unix or DOS style."""

import re
from collections.abc import Iterator
from urllib.parse import quote_from_bytes

from crawlerproject.core.extract.labels import tidy_text
from crawlerproject.core.extract.links.collector import LINK, LinkList, Mention
from crawlerproject.core.model.links import ExtractedLinks

_MAX_LINE_BYTES = 4096
# Owner, group and link count vary between servers, so the name is found by the size and date before it.
_UNIX = re.compile(
    rb"""(?P<type>[-dl])[-a-zA-Z]{9}.*?\s\d+\s+
         (?: (?:[^\s\d]\S*\s+\d{1,2}|\d{1,2}\s+[^\s\d]\S*)\s+(?:\d{4}|\d{1,2}:\d\d(?::\d\d)?)
           | \d{4}-\d\d-\d\d\s+\d\d:\d\d )
         \ (?P<name>.+)""",
    re.X,
)
_DOS = re.compile(
    rb"\d{2,4}[-/.]\d\d[-/.]\d{2,4}\s+\d{1,2}:\d\d(?:\s?[AP]M)?\s+"
    rb"(?:(?P<folder><DIR>)\s+|[\d,.]+ )(?P<name>.+)",
    re.I,
)


def read_listing(url: str, body: bytes) -> ExtractedLinks:
    folder = url.partition("?")[0]
    links = LinkList()
    links.add(_entries(body), folder if folder.endswith("/") else f"{folder}/")
    return links.result()


def _entries(body: bytes) -> Iterator[Mention]:
    for line in body.splitlines():
        if len(line) > _MAX_LINE_BYTES:
            continue
        if entry := _UNIX.fullmatch(line):
            name, is_folder = entry["name"], entry["type"] == b"d"
            if entry["type"] == b"l":
                name, _, target = name.partition(b" -> ")
                is_folder = target.endswith(b"/")
        elif entry := _DOS.fullmatch(line):
            name, is_folder = entry["name"], entry["folder"] is not None
        else:
            continue
        if name not in (b"", b".", b".."):
            href = quote_from_bytes(name, safe="") + ("/" if is_folder else "")
            yield href, LINK, tidy_text(name.decode(errors="replace")), False
