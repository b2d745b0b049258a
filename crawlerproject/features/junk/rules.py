"""A crawl's learned rules: what each skipped, and the audit that may withdraw it."""

import heapq
import json
import random
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crawlerproject.core.frontier.contracts import Frontier
from crawlerproject.core.model.entry import Entry, State
from crawlerproject.core.model.reasons import Reason
from crawlerproject.core.policy.junk_rules import put_evidence
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.policy.shared_notes import Record, SharedNotes
from crawlerproject.core.utils.recent import Recent
from crawlerproject.core.utils.wording import counted
from crawlerproject.features.junk import descents
from crawlerproject.features.junk.match import Match

_LEAST_SAMPLES, _MOST_SAMPLES = 30, 300
_PAGES_PER_SAMPLE = 20
# After so many, what only seems finite is no longer cheap.
_MOST_REFUTATIONS = 5
# The values of a URL's pass: it is fetched for the audit, or because a page with content links to it.
AUDITED, VOUCHED = "audit", "link"


class _Place(NamedTuple):
    """Where a URL stands in an audit."""

    name: str  # of the rule's record
    withdrawals: int  # of that rule, before this audit
    depth: int = 0  # below a sample


def sample_size(pages: int, share: float, spare: int = 0) -> int:
    """A host's rules divide its samples by their `share` of the skipped URLs, so each URL has one chance."""
    return max(round(min(max(pages // _PAGES_PER_SAMPLE, spare), _MOST_SAMPLES) * share), _LEAST_SAMPLES)


class Sampler:
    """The keys with the least hashes are a fair sample, whichever worker meets which, and in any order."""

    def __init__(self, salt: str) -> None:
        self.offered = 0
        self._salt = salt
        self._least: list[int] = []  # a heap of the negated hashes

    def admits(self, key: str) -> bool:
        """Whether the key is in the sample of those that were offered so far."""
        drawn = -self._hash(key)
        self.offered += 1
        if len(self._least) < _MOST_SAMPLES:
            heapq.heappush(self._least, drawn)
            return True
        return heapq.heappushpop(self._least, drawn) != drawn

    def sample_of(self, keys: Iterable[str]) -> list[str]:
        return heapq.nsmallest(_MOST_SAMPLES, keys, key=self._hash)

    def _hash(self, key: str) -> int:
        return zlib.crc32(f"{zlib.crc32(key.encode())}{self._salt}".encode())


def audit_result(samples: int) -> str:
    """No find in n samples means, with 95% confidence, a share of under 3/n."""
    if not samples:
        return "no sample could be compared"
    found = f"nothing new in {counted(samples, 'random sample')}"
    return f"{found}, so under {-(-300 // samples)}% can have any" if samples >= _LEAST_SAMPLES else found


class LearnedRules:
    """Keeps a record for each host and rule: its `evidence`, and how its audit stands."""

    def __init__(self, config: LiveConfig, frontier: Frontier) -> None:
        self._config = config
        self._frontier = frontier
        self._records = SharedNotes(frontier.state, "audit:")
        self._pages: Recent[str, int] = Recent(1000)  # by host
        self._leads: Recent[str, int] = Recent(1000)  # by host, how many more pages were new than barren
        self._samplers: Recent[str, Sampler] = Recent(1000)  # by the name of their list

    def count_page(self, host: str, *, is_new: bool) -> None:
        """A larger site affords a larger sample, and so does one that has had few barren pages."""
        self._leads[host] = (self._leads.get(host) or 0) + (1 if is_new else -1)
        self._pages[host] = (self._pages.get(host) or 0) + 1

    @property
    def generation(self) -> int:
        """Each refresh has its own evidence and audits."""
        return self._config.stored.generation

    def is_kept(self, rule: str) -> bool:
        return rule in self._config.stored.kept_junk

    def pass_of(self, key: str) -> str | None:
        """Why a URL is fetched although a rule matches it."""
        return self._frontier.state.note(self._pass_name(key))

    def let_through(self, entry: Entry, why: str) -> None:
        self._frontier.state.put_note(self._pass_name(entry.key), why)
        if entry.reason is not None:
            self._frontier.queue.repeat(entry.key, entry.hops)

    def note_skip(self, entry: Entry, match: Match) -> None:
        name, rule, evidence = self._name(entry.host, match.rule), match.rule, match.evidence
        known = self._records.get(name)
        sampler = self._sampler(candidates := _candidates_name(name, known))
        if known.get("is_done") or not sampler.admits(entry.key):
            return
        self._frontier.state.extend_list(candidates, [entry.key])
        if "evidence" not in known:
            self._frontier.state.extend_list(self._list_name, [name])
        with self._records.editing(name) as record:
            record.update(evidence=evidence, may_descend=match.may_descend, has_filters=match.has_filters)
            # Each worker counts for itself, and the busiest speaks for all.
            record["pages"] = max(record.get("pages", 0), self._pages.get(entry.host) or 0)
            record["skipped"] = max(record.get("skipped", 0), sampler.offered)
        if known.get("evidence") != evidence:
            put_evidence(self._frontier.state, rule, f"{evidence}; not audited yet")

    def refutations(self, host: str, rule: str) -> int:
        """How often an audit has shown that the rule came too early."""
        return int(self._records.get(self._name(host, rule)).get("refutations", 0))

    def count_compared(self, url: str) -> None:
        """A sample that failed, or that could not be compared, shows nothing."""
        if (place := self._place_in_audit(url)) and place.depth == 0:
            with self._records.editing(place.name) as record:
                record["compared"] = record.get("compared", 0) + 1

    def count_find(self, url: str) -> None:
        """For a page of an audit that has content, or leads to some."""
        if place := self._place_in_audit(url):
            with self._records.editing(place.name) as record:
                record["has_found"] = True

    def count_barren(self, url: str, links: Sequence[str], *, is_view: bool) -> None:
        """For any other page of an audit, with its unknown links."""
        if not (place := self._place_in_audit(url)) or not self._records.get(place.name).get("may_descend"):
            return
        shuffled = random.Random(self._config.stored.id).sample(links, len(links))
        with self._records.editing(place.name) as record:
            descent, refutations = record.setdefault("descent", {}), record.get("refutations", 0)
            below = descents.count_page(descent, place.depth, shuffled, is_view=is_view)
            if is_view and not below and record.get("has_filters"):
                below = descents.walk_on(descent, place.depth, url, shuffled, refutations)
        for key in map(self._config.url_keys.key, below):
            self._frontier.state.put_note(f"audited:{key}", json.dumps(place._replace(depth=place.depth + 1)))
            self._frontier.state.put_note(self._pass_name(key), AUDITED)

    def _place_in_audit(self, url: str) -> _Place | None:
        """None also if its rule has been withdrawn since."""
        if not (note := self._frontier.state.note(f"audited:{self._config.url_keys.key(url)}")):
            return None
        place = _Place(*json.loads(note))
        return place if self._records.newest(place.name).get("withdrawals", 0) == place.withdrawals else None

    def withdraw(self, host: str, rule: str) -> None:
        """Its URLs return to the queue, where they are screened again. Any new rule gets a new audit."""
        if "evidence" in self._records.newest(self._name(host, rule)):
            with self._records.editing(self._name(host, rule)) as record:
                withdrawals, refutations = record.get("withdrawals", 0), record.get("refutations", 0)
                refutations += _is_refuted(record)
                record.clear()
                record.update(withdrawals=withdrawals + 1, refutations=refutations, may_have_stragglers=True)
            self._frontier.queue.requeue(State.DECLINED, [Reason.JUNK.because(rule)])

    def withdraw_unaudited(self) -> None:
        """A crawl that has skipped URLs and keeps no sample of them is from a release that guessed."""
        if not self._frontier.state.read_list(self._list_name):
            self._frontier.queue.requeue(State.DECLINED, [Reason.JUNK])

    def audit(self) -> None:
        """Call it whenever the queue has run empty. It queues samples, until each rule has had its audit."""
        names, skipped = self._frontier.state.read_list(self._list_name), Counter[str]()
        for name in set(names):
            skipped[json.loads(name)[1]] += self._records.newest(name).get("skipped", 0)
        for name in names:
            record, (_, host, rule) = self._records.newest(name), json.loads(name)
            if "evidence" not in record and record.get("may_have_stragglers"):
                # A URL that was skipped just before the withdrawal was not yet stored as such.
                self._frontier.queue.requeue(State.DECLINED, [Reason.JUNK.because(rule)])
                with self._records.editing(name) as record:
                    record.pop("may_have_stragglers", None)
            if "evidence" not in record or self.is_kept(rule):
                continue
            # Also after its audit, since a sample that failed may be tried again.
            if _is_refuted(record):
                self.withdraw(host, rule)
            elif not record.get("is_done"):
                with self._records.editing(name) as record:
                    self._advance(name, record, rule, record.get("skipped", 0) / max(skipped[host], 1))

    def _advance(self, name: str, record: Record, rule: str, share: float) -> None:
        lookup, state = self._frontier.inspector.lookup_many, self._frontier.state
        if "drawn" not in record:
            candidates = _candidates_name(name, record)
            sample = self._sampler(candidates).sample_of(state.read_list(candidates))
            order = {key: at for at, key in enumerate(sample)}
            rows = sorted(lookup(order), key=lambda row: order[row.entry.key])
            skipped = [row.entry for row in rows if row.entry.reason == Reason.JUNK.because(rule)]
            # Of all junk, a mix of filters is the likeliest to hide a few records.
            spare = self._leads.get(json.loads(name)[1], 0) * record["may_descend"]
            drawn = skipped[: sample_size(record["pages"], share, spare)]
            record["drawn"] = [entry.key for entry in drawn]
        rows = lookup(record["drawn"])
        # Those that are still skipped were drawn just now, or by a run that was killed.
        if waiting := [row.entry for row in rows if row.entry.reason == Reason.JUNK.because(rule)]:
            for entry in waiting:
                state.put_note(f"audited:{entry.key}", json.dumps(_Place(name, record.get("withdrawals", 0))))
                self.let_through(entry, AUDITED)
            return
        if any(row.state <= State.CLAIMED for row in rows):
            return  # another worker has just drawn them
        record["is_done"] = True
        result = audit_result(min(record.get("compared", 0), len(rows))) if rows else None
        put_evidence(state, rule, "; ".join(filter(None, (record["evidence"], result))))

    def _sampler(self, candidates: str) -> Sampler:
        return self._samplers.setdefault(candidates, Sampler(self._config.stored.id))

    @property
    def _list_name(self) -> str:
        return f"audits:{self._config.stored.generation}"

    def _name(self, host: str, rule: str) -> str:
        return json.dumps([self._config.stored.generation, host, rule])

    def _pass_name(self, key: str) -> str:
        return f"pass:{key}"


def _is_refuted(record: Record) -> bool:
    """The audit has found a new page, or that what the rule cuts off is finite and cheap."""
    is_cheap = (
        descents.is_finite(record.get("descent", {})) and record.get("refutations", 0) < _MOST_REFUTATIONS
    )
    return is_cheap or bool(record.get("has_found"))


def _candidates_name(name: str, record: Record) -> str:
    """The list of the skipped keys that may be drawn. A rule that was withdrawn begins another."""
    return f"candidates:{name}:{record.get('withdrawals', 0)}"
