"""Store a spider's own Scrapy requests in the frontier, and get them out again."""

import logging

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.utils.misc import load_object

from crawlerproject.core.model import meta_keys
from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Claim, Entry, Flag, Row, State
from crawlerproject.core.policy.url_policy import clamp_priority
from crawlerproject.core.utils.wording import printable
from crawlerproject.crawling.tracker import AttemptTracker
from crawlerproject.crawling.workspace import Workspace
from crawlerproject.scrapy_bridge.memory_requests import MemoryRequests, is_placeholder, placeholder
from crawlerproject.scrapy_bridge.modes.base import SpiderMode
from crawlerproject.scrapy_bridge.requests.codec import RequestCodec, describe, identity_in
from crawlerproject.scrapy_bridge.requests.keys import REQUEST_PREFIX, entry_for, is_plain_get, is_remote
from crawlerproject.scrapy_bridge.requests.lineage import Identities, Parent, find_parent
from crawlerproject.scrapy_bridge.requests.logins import carries_login
from crawlerproject.scrapy_bridge.requests.shared_values import SharedValues
from crawlerproject.scrapy_bridge.requests.values import Unstorable
from crawlerproject.scrapy_bridge.requests.withholding import HoldsPassword, Withholding

logger = logging.getLogger(__name__)

# With an entry's key, the name of the note that holds the request for its next try.
_NEXT_TRY = "next_try:"


class RequestStore:
    """The scheduler's duplicate filter and serialiser for requests that callbacks and middlewares make."""

    def __init__(
        self,
        crawler: Crawler,
        workspace: Workspace,
        tracker: AttemptTracker,
        mode: SpiderMode,
        memory: MemoryRequests,
    ) -> None:
        assert crawler.spider is not None
        self._config, self._admission = workspace.config, workspace.admission
        self._inspector, self._state = workspace.frontier.inspector, workspace.frontier.state
        self._tracker = tracker
        self._mode = mode
        self._fingerprinter = crawler.request_fingerprinter
        self._spider, self._stats, self._memory = crawler.spider, crawler.stats, memory
        self._codec = RequestCodec(crawler.spider, SharedValues(has_other_workers=workspace.is_shared))
        self._secrets = Withholding(tracker.masker, None if workspace.is_shared else workspace.cookie_file)
        self._has_warned = False
        self._duplicates_log = RFPDupeFilter(debug=crawler.settings.getbool("DUPEFILTER_DEBUG"))
        self._identities = Identities()
        # By key, the request that a downloader middleware wants tried next. A crash loses only its changes.
        self._next_tries: dict[str, Request] = {}
        dupefilter = load_object(crawler.settings["DUPEFILTER_CLASS"])
        self._filters_duplicates = dupefilter is not BaseDupeFilter
        if dupefilter not in (BaseDupeFilter, RFPDupeFilter):
            logger.warning("DUPEFILTER_CLASS is not used: REQUEST_FINGERPRINTER_CLASS tells requests apart")

    def store(self, request: Request, *, is_unfiltered: bool) -> bool:
        """False for a duplicate."""
        parent = find_parent()
        made_by = parent.attempt if parent else None
        is_replacement = parent is not None and parent.replacement is request
        request = self._mode.storable(request)
        carries_login(self._tracker.masker, request)
        if (
            parent is not None
            and is_replacement
            and is_unfiltered
            and _asks_the_same(request, parent.request)
        ):
            self._next_tries[parent.attempt.entry.key] = request
            self._tracker.requeue(parent.attempt)
            return True
        fingerprint = self._fingerprinter.fingerprint(request)
        if is_unfiltered or not self._filters_duplicates:
            identity = self._identities.next(request, fingerprint, parent)
        else:
            identity = fingerprint.hex()
        # The first request for a URL gets the URL's own key, under which links and `crawler why` find it.
        url_key = self._mode.url_key(request) if is_plain_get(request) and is_remote(request.url) else None
        url_key = url_key and self._tracker.masker.mask_text(url_key)
        for key in filter(None, (url_key, REQUEST_PREFIX + identity)):
            row = self._inspector.lookup(key)
            if row is None or _may_be_replaced(row):
                entry = self._entry(request, parent, is_replacement)
                entry.key = key
                if self._add(entry, request, identity, made_by):
                    return True
                row = self._inspector.lookup(key)  # refused, or another worker was quicker
            if row is not None and self._is_same_request(row, request, identity, is_unfiltered=is_unfiltered):
                if is_placeholder(row.entry) and row.state <= State.CLAIMED and key not in self._memory:
                    self._keep_in_memory(key, request, made_by)  # an earlier run queued it
                    return True
                break
        self._duplicates_log.log(request, self._spider)
        return False

    def store_retry(self, request: Request) -> None:
        """Keep what the downloader middlewares changed in a request that is to wait for its next try."""
        parent = find_parent()
        if parent is None or parent.attempt.retry is None:
            return
        key, request = parent.attempt.entry.key, self._mode.storable(request)
        del request.meta[meta_keys.REQUEUED]
        try:
            text = self._dump(request, "")
            self._next_tries.pop(key, None)
        except Unstorable:
            text, self._next_tries[key] = "", request
        self._tracker.record_notes(parent.attempt, {_NEXT_TRY + key: text})

    def request_for(self, claim: Claim) -> tuple[Request, Attempt]:
        entry = claim.entry
        stored = self._next_tries.get(entry.key) if self._next_tries else None
        retry = self._stored_retry(entry.key) if stored is None and claim.attempts else None
        is_first_form = stored is None and retry is None
        if stored is None and entry.request is not None:
            stored = retry or self._first_form(entry.key, entry.request)
        request, attempt = self._mode.request_for(claim, stored)
        if stored is None and retry is not None:  # a link's request is built anew for each try
            request.meta.update(retry.meta | request.meta)
        if claim.attempts and (is_first_form or entry.request is None):
            request.meta["retry_times"] = claim.attempts
        return request, attempt

    def forget(self, attempt: Attempt) -> None:
        """The engine has finished with the attempt's request."""
        if self._next_tries and not attempt.is_deferred:
            self._next_tries.pop(attempt.entry.key, None)

    def _dump(self, request: Request, identity: str) -> str:
        return self._secrets.withhold(request, self._codec.dump(request, identity))

    def _load(self, text: str) -> Request:
        return self._codec.load(self._secrets.restore(text))

    def _first_form(self, key: str, text: str) -> Request:
        return self._memory.request_for(key) if key in self._memory else self._load(text)

    def _stored_retry(self, key: str) -> Request | None:
        text = self._state.note(_NEXT_TRY + key)
        return self._load(text) if text else None

    def _add(self, entry: Entry, request: Request, identity: str, made_by: Attempt | None) -> bool:
        try:
            entry.request = self._dump(request, identity)
        except Unstorable as error:
            entry.request = placeholder(identity, made_by)
            if not isinstance(error, HoldsPassword):  # a login, which is no fault of the spider
                self._warn_once(request, error)
        if not self._admission.add([entry]):
            return False
        if is_placeholder(entry) and entry.key not in self._memory:
            self._keep_in_memory(entry.key, request, made_by)
        return True

    def _keep_in_memory(self, key: str, request: Request, made_by: Attempt | None) -> None:
        self._memory.keep(key, request, made_by)
        self._stats.inc_value("scheduler/unserializable")

    def _warn_once(self, request: Request, error: Unstorable) -> None:
        if not self._has_warned:
            self._has_warned = True
            logger.warning(
                "The request %s stays in memory, because %s. If the crawl stops first, the page that made "
                "it is fetched again. The stat scheduler/unserializable counts further such requests",
                *(describe(request.method, request.url), printable(error)),
            )

    def _is_same_request(self, row: Row, request: Request, identity: str, *, is_unfiltered: bool) -> bool:
        if row.entry.request is not None:
            return identity_in(row.entry.request) == identity
        return not is_unfiltered and self._mode.is_plain_link(request)

    def _entry(self, request: Request, parent: Parent | None, is_replacement: bool) -> Entry:
        entry = self._tracker.masker.mask_entry(entry_for(request, self._config.url_keys))
        entry.base_priority = clamp_priority(request.priority)
        if parent is None:
            entry.flags = Flag.START if request.meta.get("is_start_request") else 0
        else:
            above = parent.attempt.entry
            entry.parent_url = above.url
            if is_replacement:
                entry.flags = above.flags & Flag.START | Flag.REDIRECTED
                entry.depth, entry.hops = above.depth, above.hops + 1
            else:
                entry.depth = self._mode.depth_of(request, above)
        if entry.flags & Flag.START and is_remote(entry.url):
            self._mode.on_start_request(entry.url, is_redirect=parent is not None)
        return entry


def _may_be_replaced(row: Row) -> bool:
    return row.state == State.EXCLUDED and (row.entry.request is None or is_placeholder(row.entry))


def _asks_the_same(request: Request, earlier: Request) -> bool:
    return (request.method, request.url) == (earlier.method, earlier.url)
