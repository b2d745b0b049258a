"""URLs that worked, to be requested again when others near them fail."""

import json
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.model.entry import Entry
from crawlerproject.core.storage.catalog import Catalog
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.trouble.page_kinds import kind_of

MAX_GOOD_BYTES = 2 << 20
_FOLDER_DEPTH = 3
_STORED_FOLDERS_PER_HOST = 50
_REMEMBERED_FOLDERS, _REMEMBERED_KINDS = 20_000, 1000
_PREFIX = "control:"


class GoodUrl(NamedTuple):
    """A URL that worked, with what it brought. The order of the fields is stored."""

    url: str
    is_page: bool
    title: str | None
    size: int | None
    words: int = 0
    signature: str | None = None  # of a short page


def folders_of(url: str) -> list[str]:
    """The URL's host and its first few folders, the deepest first."""
    parts = split_url(url)
    names = parts.path.split("/")[1:-1][:_FOLDER_DEPTH]
    return ["/".join([parts.host, *names[:depth], ""]) for depth in range(len(names), -1, -1)]


class KnownGood:
    """Remembers for each folder the latest URL that worked, and stores the first for later runs.

    Pages are preferred, because a cache often goes on serving files when the site behind it is down.
    """

    def __init__(self, state: CrawlState, format_1_catalog: Catalog | None) -> None:
        self.latest: GoodUrl | None = None  # of any host
        self._state = state
        self._format_1_catalog = format_1_catalog
        self._by_folder: Recent[str, GoodUrl] = Recent(_REMEMBERED_FOLDERS)
        self._by_kind: Recent[str, GoodUrl] = Recent(_REMEMBERED_KINDS)
        self._stored_counts: Counter[str] = Counter()

    def add(self, good: GoodUrl) -> None:
        self.latest = self._by_kind[kind_of(good.url)] = good
        folders = folders_of(good.url)
        for folder in reversed(folders):
            known = self._by_folder.get(folder)
            if known is not None and known.is_page > good.is_page:
                continue
            self._by_folder[folder] = good
            is_first = known is None or good.is_page > known.is_page
            if is_first and self._stored_counts[folders[-1]] < _STORED_FOLDERS_PER_HOST:
                self._stored_counts[folders[-1]] += 1
                stored = self._stored(folder)
                if stored is None or stored.is_page <= good.is_page:
                    self._state.put_note(_PREFIX + folder, json.dumps(good))

    def has_worked_in_this_run(self, host: str) -> bool:
        return f"{host}/" in self._by_folder

    def nearest_folder(self, entry: Entry, *, is_login: bool = False) -> str:
        """The deepest of the URL's folders in which something like it has ever worked, or its host.

        For a login it is the URL's kind, since a folder's lists may be public while its items are not.
        """
        if is_login and kind_of(entry.url) in self._by_kind:
            return kind_of(entry.url)
        folders = folders_of(entry.url)
        for folder in folders:
            good = self._by_folder.get(folder) or self._stored(folder)
            if good is not None and (good.is_page or entry.is_file):
                return folder
        return folders[-1]

    def for_failure(
        self, entry: Entry, telling: Callable[[list[GoodUrl]], list[GoodUrl]], *, is_login: bool
    ) -> list[GoodUrl]:
        """The URLs by which to test the entry's host, the best first. `telling` picks those that can.

        A folder that worked only in an earlier run may have been closed since, so it tests only a login.
        """
        of_kind = self._by_kind.get(kind_of(entry.url)) if is_login else None
        if of_kind and telling([of_kind]):
            return [of_kind]
        folders = folders_of(entry.url)
        for folder in folders:
            latest = self._by_folder.get(folder)
            if latest is not None or is_login or folder == folders[-1]:
                found = telling([good for good in (latest, self._stored(folder)) if good is not None])
                if any(good.is_page for good in found) or (found and folder == folders[-1]):
                    return list({good.url: good for good in found}.values())
        return telling(self._from_catalog(entry))

    def _stored(self, folder: str) -> GoodUrl | None:
        note = self._state.note(_PREFIX + folder)
        return GoodUrl(*json.loads(note)) if note else None

    def _from_catalog(self, entry: Entry) -> list[GoodUrl]:
        """A crawl of format 1 has stored none."""
        catalog = self._format_1_catalog
        rows = catalog.first_pages(entry.host, MAX_GOOD_BYTES) if catalog else []
        return [GoodUrl(url, True, title, size) for url, title, size in rows]
