"""When two URLs count as the same."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from crawlerproject.core.urls.normal import normalise_escapes


class UrlKeyPolicy:
    """Makes the key under which a crawl stores a URL. URLs with the same key are fetched once.

    Take it from the crawl, so that all keys agree: `LiveConfig.url_keys`, or `stored_key_policy`.
    """

    def __init__(self, dropped: Iterable[str] = ()) -> None:
        names = "|".join(re.escape(name).replace(r"\*", "[^=&;/]*") for name in dropped) or "(?!)"
        self._is_dropped = re.compile(f"(?:{names})(?:=|$)", re.IGNORECASE).match
        self._path_parameter = re.compile(f";(?:{names})=[^;/]*", re.IGNORECASE)
        self.key: Callable[[str], str] = lru_cache(maxsize=2048)(self._key)  # most links are on many pages

    def _key(self, url: str) -> str:
        """The key of a resolved URL."""
        if "%" in url:
            url = normalise_escapes(url)
        return self.without_dropped(url) if "?" in url or ";" in url else url

    def without_dropped(self, url: str) -> str:
        """The URL without the parameters that the `drop_params` option names."""
        path, mark, query = url.partition("?")
        if ";" in path:
            path = self._path_parameter.sub("", path)
        pairs = query.split("&")
        kept = [pair for pair in pairs if not self._is_dropped(pair)]
        if len(kept) == len(pairs):
            return path + mark + query
        return f"{path}?{'&'.join(kept)}" if any(kept) else path
