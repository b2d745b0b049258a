"""Read one ordinary page without starting a crawl, which takes twice as long as all the rest.

Nothing is refused here. The crawl's own functions are asked whether all is plain, and at the first doubt the
crawl takes over, with the responses that have come so far.
"""

import os
import re
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from crawlerproject.cli.get.scripts import adds_content, inline_adds_content
from crawlerproject.core.extract.pool.pages import PageRequest, read_page
from crawlerproject.core.extract.script_signs import inline_scripts
from crawlerproject.core.extract.text.layout import text_size
from crawlerproject.core.model.attempt import Analysis
from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.model.exchange import Exchange
from crawlerproject.core.model.links import Need
from crawlerproject.core.model.page import ParsedPage
from crawlerproject.core.options import Options
from crawlerproject.core.urls.media import suffix_of
from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.core.urls.robots import RobotsRules
from crawlerproject.core.wire.identity import identity_headers
from crawlerproject.crawling.responses import process_response
from crawlerproject.download.direct import DirectClient, NotDirect
from crawlerproject.features.rendering.gains import names_any
from crawlerproject.features.trouble.candidate import Candidate
from crawlerproject.features.trouble.response import SeenResponse
from crawlerproject.features.trouble.surroundings import Surroundings
from crawlerproject.features.trouble.symptoms import symptom_of_wall
from crawlerproject.features.trouble.wall_signs import wall_in

_KNOWN_OPTIONS = frozenset({"url", "text", "text_format", "user_agent", "timeout", "outside_files", "render"})
# With no login, no route, and no escape that libcurl would respell.
_PLAIN_URL = re.compile(r"https?://[^/@]+/(?:[^#%]|%[0-9A-F]{2})*")
_LINK_DESTINATION = re.compile(r"\]\(\S+")
_MOST_REDIRECTS, _MOST_SCRIPTS = 3, 12
# A page that is served with this much main text is not one that its scripts make.
_LEAST_STATIC_TEXT = 1_000


def is_plain_request(given: Mapping[str, Any], settings: Mapping[str, str]) -> bool:
    """Whether it is for one URL, with no option that only a crawl can obey."""
    if settings or not _KNOWN_OPTIONS.issuperset(given) or given.get("render", "never") != "never":
        return False
    has_proxy = any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ)
    return not has_proxy and len(given["url"]) == 1 and _PLAIN_URL.fullmatch(given["url"][0]) is not None


class PlainPage:
    """One try at a page. `downloaded` has each response by its URL, for the crawl that takes over."""

    def __init__(self, options: Options) -> None:
        self.downloaded: dict[str, Exchange] = {}
        self.has_failed = False  # a download has, so one of its tries is used up
        self._options = options
        self._rules: dict[str, RobotsRules] = {}  # by origin

    def text(self, url: str) -> str | None:
        """None if the crawl must take over."""
        headers = identity_headers(self._options.user_agent, is_archived=False)
        try:
            with closing(DirectClient(headers, self._options.timeout)) as self._client:
                return self._follow(Entry(url, url, split_url(url).host, flags=Flag.START))
        except NotDirect as error:
            self.has_failed = error.has_failed
            return None

    def _follow(self, entry: Entry) -> str | None:
        if not self._may_request(entry.url) or (response := self._get(entry.url)) is None:
            return None
        analysis = process_response(entry, response)
        if analysis.redirect is None:
            return (
                self._read(entry, response, analysis) if response.status == 200 and analysis.is_page else None
            )
        target = analysis.redirect.url
        if entry.hops == _MOST_REDIRECTS or not _is_beside(target, entry.url):
            return None
        if symptom_of_wall(SeenResponse(entry, response, analysis, None), is_logged_in=False):
            return None
        host, hops = split_url(target).host, entry.hops + 1
        return self._follow(Entry(target, target, host, flags=Flag.START, hops=hops, parent_url=entry.url))

    def _may_request(self, url: str) -> bool:
        """Whether robots.txt allows it, and at once."""
        if (origin := origin_of(url)) not in self._rules:
            if (response := self._get(f"{origin}/robots.txt")) is None or response.status not in (200, 404):
                return False
            body = response.content.read() if response.status == 200 else b""
            self._rules[origin] = RobotsRules(body, self._options.user_agent)
        return not self._rules[origin].crawl_delay and self._rules[origin].allows(url)

    def _get(self, url: str) -> Exchange | None:
        if url in self.downloaded:
            return None
        response = self.downloaded[url] = self._client.get(url)
        return response

    def _read(self, entry: Entry, response: Exchange, analysis: Analysis) -> str | None:
        options = self._options
        request = PageRequest(entry.url, response.headers, text=(options.text, options.text_format))
        steps = read_page(response.content.read(), request)
        page = next(steps)
        if not isinstance(page, ParsedPage) or any(link.kind == "redirect" for link in page.links):
            return None
        if symptom_of_wall(SeenResponse(entry, response, analysis, page), is_logged_in=False):
            return None
        if wall_in(Candidate(entry, page, response.headers, lambda _: []), Surroundings(), has_twin=False):
            return None
        need = page.script_signs.need if page.script_signs and options.render == "auto" else Need.NONE
        if need >= Need.LIKELY:
            return None
        text: str = next(steps).text
        if need == Need.NONE:
            return text if text.strip() else None
        is_long = text_size(_LINK_DESTINATION.sub("", text)) >= _LEAST_STATIC_TEXT
        return text if is_long and not self._may_be_filled(page, response) else None

    def _may_be_filled(self, page: ParsedPage, response: Exchange) -> bool:
        """Whether a script in the page or on its site names an empty container, or has content to add."""
        assert page.script_signs is not None
        boxes, shown = page.script_signs.boxes, page.text
        for code in inline_scripts(response.content.read()):
            if names_any(code, boxes) or inline_adds_content(code, shown):
                return True
        files = (link.url for link in page.links if link.kind == "embed")
        scripts = {url: None for url in files if _is_script(url) and _is_beside(url, response.url)}
        if len(scripts) > _MOST_SCRIPTS:
            return True
        for url in scripts:
            script = self._get(url) if self._may_request(url) else None
            if script is None or script.status not in (200, 404):
                return True
            code = script.content.read() if script.status == 200 else b""
            if names_any(code, boxes) or adds_content(code, shown):
                return True
        return False


def _is_script(url: str) -> bool:
    return suffix_of(split_url(url).path) in ("js", "mjs")


def _is_beside(target: str, url: str) -> bool:
    """On the host that the user has named, which the guard against private addresses lets pass."""
    return _PLAIN_URL.fullmatch(target) is not None and split_url(target).hostname == split_url(url).hostname
