"""Turn start URLs and links into frontier entries."""

import logging
from collections.abc import Callable, Iterable, Sequence

from crawlerproject.core.frontier.contracts import Frontier
from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.model.links import Link
from crawlerproject.core.policy.guesses import Guesses
from crawlerproject.core.policy.link_check import links_to_check
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.urls.commands import is_command_label
from crawlerproject.core.urls.downloads import says_only_download
from crawlerproject.core.urls.keys import UrlKeyPolicy
from crawlerproject.core.urls.media import is_file_suffix, suffix_of
from crawlerproject.core.urls.normal import FETCHED_SCHEMES, origin_of, split_credentials, split_url
from crawlerproject.core.urls.routes import document_url, is_route
from crawlerproject.core.urls.scope import as_root, folder_of

logger = logging.getLogger(__name__)

_REMEMBERED_LINKS = 50_000
_START_BATCH = 10_000
_KIND_FLAGS = {
    "link": 0,
    "embed": Flag.EMBEDDED,
    "redirect": Flag.REDIRECTED,
    "guess": Flag.EMBEDDED | Flag.GUESSED,
}

# By the hash of a link's URL, kind and marks: the depth, hops out of scope and priority it was added with.
_SeenLinks = dict[int, tuple[int, int, int]]


def new_entry(url: str, keys: UrlKeyPolicy, flags: int = 0) -> Entry:
    """The entry for a resolved URL: here it gets its key, its host queue and its kind."""
    url = split_credentials(url)[0] if "@" in url else url
    parts = split_url(url)
    return Entry(keys.key(url), url, parts.host, is_file_suffix(suffix_of(parts.path)), flags)


def _without_relative(links: Sequence[Link], url: str) -> list[Link]:
    """For a page that comes in place of a picture. Each link into that folder would bring it once more."""
    folder = url.partition("?")[0].rpartition("/")[0]
    is_top = folder == origin_of(url)
    return [
        link for link in links if is_top or link.kind == "redirect" or not link.url.startswith(f"{folder}/")
    ]


class Admission:
    """The way into the frontier: every new URL is evaluated by the URL policy here, and then stored."""

    def __init__(self, config: LiveConfig, frontier: Frontier) -> None:
        self.listeners: list[Callable[[Sequence[Entry]], None]] = []
        self._config = config
        self._queue = frontier.queue
        self._state = frontier.state
        self._guesses = Guesses(frontier.inspector)
        # Most links are on many pages. Two generations of a cache spare the frontier those repeats.
        self._seen: _SeenLinks = {}
        self._seen_before: _SeenLinks = {}
        self._seen_version = (config.stored.revision, self._state.rollbacks)

    def add(self, entries: Sequence[Entry]) -> int:
        """Evaluate entries and store them. Returns how many were queued."""
        config = self._config
        config.reload()
        revision = config.stored.revision
        for entry in entries:
            config.policy.evaluate(entry)
        queued = self._queue.add(entries)
        config.reload()
        if config.stored.revision != revision:
            # A steering command came in between, and its pass over the queue may have missed these.
            self._queue.reevaluate(config.policy.evaluate, keys=[entry.key for entry in entries])
        for listener in self.listeners:
            listener(entries)
        return queued

    def add_start_urls(self, urls: Sequence[str], *, with_roots: bool = True) -> int:
        """Queue start URLs. Each brings its folder into scope, unless the `root` option covers it."""
        self.register_start_urls(urls, with_roots=with_roots)
        queued = self.queue_start_urls(urls)
        if not self._config.is_queue_current:
            self._config.reevaluate_queue()
        return queued

    def register_start_urls(self, urls: Sequence[str], *, with_roots: bool = True) -> None:
        """Widen the scope for start URLs, without queueing them or evaluating the known URLs again."""
        urls = list(map(document_url, urls))
        self._state.extend_list("starts", urls)
        given_roots = tuple(as_root(root) for root in self._config.options.root)
        rootless = (url for url in urls if with_roots and not f"{url}/".startswith(given_roots))
        if self._config.add_roots((url, folder_of(url)) for url in rootless):
            self._config.update_rules()

    def queue_start_urls(self, urls: Sequence[str]) -> int:
        """A route comes after its document, which is what gets archived. Without a browser it is left out."""
        documents = self._queue_as_starts(list(map(document_url, urls)))
        if self._config.options.render == "never":
            return documents
        return min(documents + self._queue_as_starts(list(filter(is_route, urls))), len(urls))

    def _queue_as_starts(self, urls: Sequence[str]) -> int:
        keys = self._config.url_keys
        return sum(
            self.add([new_entry(url, keys, Flag.START) for url in urls[first : first + _START_BATCH]])
            for first in range(0, len(urls), _START_BATCH)
        )

    def add_sitemaps(self, urls: Iterable[str], named_by: str | None = None) -> None:
        entries = [new_entry(url, self._config.url_keys, Flag.SITEMAP) for url in urls]
        for entry in entries:
            entry.is_file, entry.parent_url = True, named_by
        self.add(entries)

    def add_links(self, parent: Entry, links: Sequence[Link], *, is_page: bool) -> None:
        """Add the links found at `parent`, except those already added at no greater depth."""
        policy = self._config.policy
        if policy.options.check_links:
            links = links_to_check(parent, links, policy)
        policy.prioritise(parent)
        # A style sheet or a redirect counts as being where the page that names it is. A feed or a PDF
        # does not, or one outside file would lead to the next without end.
        has_own_place = is_page or not parent.is_file or any(link.kind == "link" for link in links)
        outside = policy.hops_outside(parent, split_url(parent.url)) if has_own_place else parent.outside
        is_frame = bool(outside) and policy.is_outside_frame(parent)
        as_link = (parent.depth + 1, outside, 0)
        as_requisite = (parent.depth, parent.outside if is_frame else outside, parent.priority)
        if is_frame and self._config.stored.is_logged_in:
            # Another site does not get to choose what is fetched with the login.
            links = [link for link in links if not policy.scope.has_root_on(split_url(link.url))]
        if is_page and parent.flags & Flag.EMBEDDED and is_file_suffix(suffix_of(split_url(parent.url).path)):
            links = _without_relative(links, parent.url)
        seen, seen_before = self._seen_links()
        entries = []
        for link in links:
            name = hash((link.url, link.kind, link.is_file, link.nofollow, link.is_action, link.asks_first))
            place = as_link if link.kind == "link" and not link.is_sitemap else as_requisite
            best = seen.get(name) or seen_before.get(name)
            is_known = best and best[0] <= place[0] and best[1] <= place[1] and best[2] >= place[2]
            # A redirect may pass on flags, so it always goes through.
            if is_known and link.kind != "redirect":
                continue
            seen[name] = place
            entries.append(entry := self._entry(parent, link, place[0], place[1], is_page))
            if is_frame and link.kind != "link" and not entry.is_file:
                entry.flags, entry.hops = entry.flags | Flag.EMBEDDED, parent.hops + 1
        if entries := self._guesses.without_repeats(entries):
            # An image that the page both links to and shows is a file, whichever comes first.
            files = {entry.key for entry in entries if entry.is_file}
            for entry in entries:
                entry.is_file = entry.key in files
            self.add(entries)

    def settle_wrong_guess(self, key: str) -> None:
        """Call it once the guess is committed. If a real link names the URL too, it is queued as that."""
        if linked := self._guesses.take_link(key):
            self.add([linked])

    def _seen_links(self) -> tuple[_SeenLinks, _SeenLinks]:
        version = (self._config.stored.revision, self._state.rollbacks)
        if self._seen_version != version:
            self._seen_version = version
            self._seen, self._seen_before = {}, {}
        elif len(self._seen) > _REMEMBERED_LINKS:
            self._seen, self._seen_before = {}, self._seen
        return self._seen, self._seen_before

    def _entry(self, parent: Entry, link: Link, depth: int, outside: int, is_page: bool) -> Entry:
        keys = self._config.url_keys
        if not link.valid:
            url = link.url.encode(errors="replace").decode()
            return Entry(keys.key(url), url, "", flags=Flag.INVALID, depth=depth, parent_url=parent.url)
        entry = new_entry(
            link.url, keys, _KIND_FLAGS[link.kind] | link.referrer_policy << Flag.REFERRER_SHIFT
        )
        entry.depth, entry.outside, entry.parent_url = depth, outside, parent.url
        entry.is_file = entry.is_file or link.is_file or link.is_sitemap
        if link.is_sitemap:
            entry.flags |= Flag.SITEMAP
        if link.kind == "link":
            entry.flags |= Flag.NOFOLLOW if link.nofollow else 0
            may_act = link.is_action or (link.asks_first and self._config.stored.is_logged_in)
            entry.flags |= Flag.ACTION_MARKUP if may_act else 0
            entry.flags |= Flag.ACTION_TEXT if is_command_label(link.text) else 0
            entry.flags |= Flag.DOWNLOAD_TEXT if "=" in link.url and says_only_download(link.text) else 0
            return entry
        entry.sponsor_url = self._priority_source(parent, is_page)
        entry.base_priority = parent.base_priority
        if link.kind == "redirect":
            entry.hops = parent.hops + 1
            entry.flags |= parent.flags & (Flag.START | Flag.SITEMAP | Flag.GUESSED | Flag.WITHOUT_LOGIN)
            entry.is_file = entry.is_file or (
                parent.is_file and not is_page and not parent.flags & Flag.START
            )
        return entry

    def _priority_source(self, parent: Entry, is_page: bool) -> str:
        """The URL whose rule gave the parent its priority; failing that, the nearest page."""
        candidates = (parent.url, parent.sponsor_url or parent.url)
        for url in candidates:
            if self._config.policy.rules.first_match(url) is not None:
                return url
        return candidates[not is_page]

    def move_root(self, start: str, target: str, *, keep_old: bool = False) -> None:
        """Let the default root follow a start URL that redirects elsewhere, or gains its closing slash."""
        config, parts = self._config, split_url(target)
        if config.options.root or parts.scheme not in FETCHED_SCHEMES:
            return
        if config.policy.scope.contains(parts) and split_url(start).path + "/" != parts.path:
            return
        if config.add_roots([(start, folder_of(target))], replacing="" if keep_old else folder_of(start)):
            config.update_rules()
            logger.info(
                "The start URL %s leads to %s: the root moves to %s", start, target, folder_of(target)
            )

    def add_root(self, start: str, root: str) -> None:
        """Bring `root` into scope for this start URL, unless the user has named the roots."""
        if not self._config.options.root and self._config.add_roots([(start, root)]):
            self._config.update_rules()
