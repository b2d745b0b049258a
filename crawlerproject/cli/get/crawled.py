"""Get the texts of some URLs by a crawl that follows no link."""

import gc
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import Any

from crawlerproject.core.extract.pool.process import head_start
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.options import Options
from crawlerproject.core.policy.secrets import Secrets
from crawlerproject.core.storage.catalog import Catalog
from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.folder import Folder
from crawlerproject.core.storage.keys import stored_key_policy
from crawlerproject.core.storage.queries.corpus import text_file_at
from crawlerproject.core.utils.bounds import MAX_REDIRECTS
from crawlerproject.extensions.displays import WarningsOnly

_MAX_FORWARDING_CHARS = 500


def crawl_texts(
    options: Mapping[str, object],
    settings: Mapping[str, str],
    given: Mapping[str, Any],
    downloaded: Mapping[str, Exchange],
    on_text: Callable[[str], None],
) -> tuple[int, list[str]]:
    """The exit status, and what went wrong with each URL that has no text. `given` is the user's, parsed."""
    wanted = Options(**{name: given[name] for name in ("text", "timeout") if name in given})
    with (
        head_start(wanted.text, wanted.parser_timeout),
        tempfile.TemporaryDirectory(prefix="crawler-get-") as scratch,
    ):
        from crawlerproject.running.run import run_crawl

        gc.freeze()
        gc.enable()
        fixed = {"out": scratch, "outputs": "content", "scope": "page"}
        summary = run_crawl({**options, **fixed}, settings, WarningsOnly(), heading="", downloaded=downloaded)
        if summary.close_reason == "shutdown":
            return summary.exit_status, []
        failures = list(_read_texts(Folder(scratch), map(Secrets().strip, given["url"]), on_text))
    return int(bool(failures)), failures


def _read_texts(folder: Folder, urls: Iterator[str], on_text: Callable[[str], None]) -> Iterator[str]:
    with closing(folder.connect()) as db:
        for url in urls:
            text, reason = _text_at(folder, db, url)
            if text:
                on_text(text)
            else:
                yield f"{url}: {reason or 'it has no text'}"


def _text_at(folder: Folder, db: Database, url: str) -> tuple[str, str | None]:
    """The text, or why there is none. A page that only forwards its visitor counts as a redirect."""
    key_of = stored_key_policy(db).key
    for _ in range(MAX_REDIRECTS):
        url, name, reason = text_file_at(db, key_of, url)
        text = (folder.path / name).read_text("utf-8") if name else ""
        links = Catalog(db).links(key_of(url)) if len(text) < _MAX_FORWARDING_CHARS else ()
        targets = [link.url for link in links if link.kind == "redirect" and link.valid]
        if not targets or key_of(targets[0]) == key_of(url):
            break
        url = targets[0]
    return text, reason
