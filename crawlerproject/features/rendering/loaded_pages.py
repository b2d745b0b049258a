"""Whole pages that a script loads as data. Each would be rendered and load one more, without end."""

from crawlerproject.core.extract.links.extractor import starts_as_document
from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.urls.media import is_file_suffix, suffix_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.urls.routes import document_url
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.features.rendering.gains import only_adds_cache_buster


def is_only_data(entry: Entry, page: ParsedPage, workspace: Workspace) -> bool:
    """Whether it is a part of a page, stands in for a missing file, or was loaded by a loaded page."""
    if not _is_loaded(entry):
        return False
    if not page.is_whole or is_file_suffix(suffix_of(split_url(entry.url).path)):
        return True
    parent = workspace.frontier.inspector.lookup(workspace.config.url_keys.key(entry.parent_url or ""))
    return parent is not None and _is_loaded(parent.entry)


def asks_for_itself(page: Entry, url: str) -> bool:
    return only_adds_cache_buster(url, document_url(page.url))


def is_copy_of(page: Entry, url: str, response: Exchange) -> bool:
    """Such a response is no URL of the crawl's at all."""
    return asks_for_itself(page, url) and starts_as_document(response.content.read())


def _is_loaded(entry: Entry) -> bool:
    return entry.is_file and bool(entry.flags & Flag.EMBEDDED)
