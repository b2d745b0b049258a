"""Session ids, counters and ways back: a part of the URL that changes nothing, and gets ever new values."""

from collections.abc import Hashable
from functools import lru_cache
from urllib.parse import unquote_plus

from crawlerproject.core.frontier.contracts import Frontier
from crawlerproject.core.model.entry import Entry, State
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.policy.shared_notes import Record, SharedNotes
from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.page_words import holds_address
from crawlerproject.features.junk import evidence, made_up
from crawlerproject.features.junk.address import Address, address_of, has_id, without_parameter
from crawlerproject.features.junk.far_off import Probe
from crawlerproject.features.junk.match import Match
from crawlerproject.features.junk.news import News
from crawlerproject.features.junk.page import Page
from crawlerproject.features.junk.riders import Riders, commonest_value, places_of_sessions, values_in
from crawlerproject.features.junk.rules import LearnedRules
from crawlerproject.features.junk.volatility import Volatility

_LEAST_COPIES, _LEAST_COPIES_OF_A_SETTING = 8, 30
# Different contents among those copies, since all the empty pages of a list are alike too. And pages that
# hand a value never seen before on to other pages.
_LEAST_PAGES = _LEAST_BREEDERS = 3
_MOST_NAMES = _MOST_SPARED = 50
_PROBE_STRIDE = 4  # times as many copies before the next try
# A page that differs widely under another value shows that the place chooses something, such as a revision.
_COPIES_PER_DIFFERENCE, _MOST_DIFFERENCES = 20, 50


def content_of(page: Page, volatility: Volatility) -> int:
    """Equal for pages that differ only in what is volatile, or in an id that they repeat from their URL."""
    ids = [value for _, value in address_of(page.url).places if has_id(value)]
    blocks = (volatility.steady(page, at) for at in range(len(page.blocks)))
    inlays = (inlay.value for inlay in volatility.steady_inlays(page, address_of(page.url).words()))
    return hash(frozenset(one for one in (*blocks, *inlays) if not any(value in one for value in ids)))


def is_proven(tally: Record) -> bool:
    breeds = tally.get("is_made_up") or tally.get("breeders", 0) >= _LEAST_BREEDERS
    has_spread = bool(breeds) and len(tally.get("pages", ())) >= _LEAST_PAGES
    least = _LEAST_COPIES + _COPIES_PER_DIFFERENCE * tally.get("differences", 0)
    return has_spread and evidence.is_enough(tally, least) and not _may_be_snapshots(tally)


def _may_be_snapshots(tally: Record) -> bool:
    """Pages keep a version's hash in their links as they do a session, but none is made up on request."""
    return 2 * tally.get("kept", 0) > tally.get("barren", 0) and not tally.get("is_made_up")


class SessionRule:
    """Fetches each page under one value of such a place, whichever page links to it.

    Another script of the host may choose its pages by the same name. So a value is taken for a session only
    if it rides in many links, or where that script has shown a copy. A tally lists the scripts it `spares`.
    """

    def __init__(self, config: LiveConfig, frontier: Frontier, rules: LearnedRules) -> None:
        self._config = config
        self._state, self._inspector = frontier.state, frontier.inspector
        self._hosts = SharedNotes(frontier.state, "sessions:")
        self._rules = rules
        self._riders = Riders()
        # By a place's name and the rest of a URL: the first such URL, and the latest value and content.
        self._first: Recent[int, tuple[str, str, int]] = Recent(50_000)
        self._values: Recent[int, None] = Recent(50_000)
        self._differences: Recent[tuple[str, str], int] = Recent(10_000)  # wide ones, by host and name
        self._with_news: Recent[int, None] = Recent(10_000)  # each host and name of a page that had any
        self._plain_contents: Recent[int, int] = Recent(50_000)  # of pages with no parameter

    def is_watching(self, host: str) -> bool:
        """Whether some place has had a copy, so that each page may count for it or against it."""
        return bool(self._hosts.get(host))

    def has_tally(self, address: Address) -> bool:
        """Whether the URL has a place that has had a copy."""
        tallies = self._hosts.get(address.host)
        return bool(tallies) and not tallies.keys().isdisjoint(places_of_sessions(address))

    def is_at_stake(self, address: Address) -> bool:
        """Whether anything new in this page would count against a place that has only had copies."""
        tallies = self._hosts.get(address.host)
        names = (name for name in places_of_sessions(address) if tallies.get(name, {}).get("breeders"))
        return any(hash((name, address.without(name))) in self._first for name in names)

    def is_unlike_its_twin(self, page: Page, volatility: Volatility) -> bool:
        """Whether a page that has only known blocks has other ones than it had under another id.

        A timer with few values does that, and hides that the two are copies.
        """
        address = address_of(page.url)
        for name, value in places_of_sessions(address).items():
            twin = self._first.get(hash((name, address.without(name)))) if has_id(value) else None
            if twin and twin[1] != value and twin[2] != content_of(page, volatility):
                return True
        return False

    def proven_places(self, host: str) -> list[str]:
        return [name for name, tally in self._hosts.get(host).items() if is_proven(tally)]

    def plain(self, url: str) -> str:
        """The URL without its session. In a path, one value that has worked stands for all, and for none."""
        for name, tally in self._hosts.get(split_url(url).host).items():
            if not is_proven(tally) or _is_spared(name, tally, url):
                continue
            if self._riders.is_left_out(address_of(url), name):
                url = _with_segment(url, int(name[1:]), tally["value"])
            else:
                url = _without_session(url, name, tally["value"])
        return url

    def screen(self, entry: Entry) -> Match | None:
        address = address_of(entry.key)
        names = [name for name in self.proven_places(entry.host) if self._is_session(name, entry.key)]
        for name in names:
            if self._has_stand_in(entry, name, address.without(*names)):
                copies = self._hosts.get(entry.host)[name]["run"]
                return Match(_rule(name), f"{copies:,} pages were the same under another value")
        return None

    def note_plain(self, page: Page, volatility: Volatility) -> None:
        """For a page with no parameter, which other pages may link to with the way back to themselves."""
        self._plain_contents[hash(address_of(page.url).without(""))] = content_of(page, volatility)

    def observe(self, page: Page, parent_url: str | None, news: News, volatility: Volatility) -> None:
        address = address_of(page.url)
        self._riders.add(page.links, in_paths=self.is_watching(address.host))
        if candidates := places_of_sessions(address):
            self._compare(page, parent_url, candidates, news, volatility)
        for name, tally in self._hosts.get(address.host).items():
            if tally.get("breeders", 0) < _LEAST_BREEDERS and self._hands_on(page, name):
                with self._hosts.editing(address.host) as record:
                    record[name]["breeders"] = record[name].get("breeders", 0) + 1

    async def probe_values(self, url: str, probe: Probe) -> None:
        """Now and then, see whether the site makes up the values of a place that only has copies."""
        address = address_of(url)
        for name, value in places_of_sessions(address).items():
            tally = self._hosts.get(address.host).get(name, {})
            if tally.get("is_made_up") or tally.get("barren", 0) < tally.get("due", 1):
                continue
            if tally["breeders"] and _may_be_snapshots(tally):
                is_made_up = made_up.issues_values
            elif not tally["breeders"] and self._may_be_setting(address.host, name, value):
                is_made_up = made_up.counts_for_ever
            else:
                continue
            with self._hosts.editing(address.host) as record:
                record[name]["due"] = _PROBE_STRIDE * tally["barren"]
            if await is_made_up(url, name, probe):
                with self._hosts.editing(address.host) as record:
                    record[name]["is_made_up"] = True

    def _may_be_setting(self, host: str, name: str, value: str) -> bool:
        """A number such as the size of the text. Unlike a pager's, it is all over the site, to no effect."""
        tally = self._hosts.get(host)[name]
        if name[:1] in ("/", "") or not value.isdecimal() or hash((host, name)) in self._with_news:
            return False
        is_everywhere = len(tally.get("depths", ())) > 1
        return is_everywhere and tally["run"] == tally["barren"] >= _LEAST_COPIES_OF_A_SETTING

    def _compare(
        self,
        page: Page,
        parent_url: str | None,
        candidates: dict[str, str],
        news: News,
        volatility: Volatility,
    ) -> None:
        address, content = address_of(page.url), content_of(page, volatility)
        for name, value in candidates.items():
            if _only_renews(page, name):
                continue
            together = volatility.partners if name in volatility.partners else {name}
            rest = hash((name, address.without(*together)))
            # A page has one session, so several ids in one part of its links' paths name items.
            names_items = (
                name in news.link_places and name[:1] == "/" and len(values_in(page.links, name)) > 1
            )
            is_different = bool(news.blocks or news.embeds or news.link_places - {name} or names_items)
            if is_different:
                self._with_news[hash((address.host, name))] = None
            if rest not in self._first and is_different and self._is_known_without(name, page.url):
                self._count_difference(page.url, name)
            _, first_value, first_content = self._first.setdefault(rest, (page.url, value, content))
            self._values[hash((address.host, name, value))] = None
            if first_value == value:
                is_plain = self._plain_contents.get(hash(address.without(name))) == content
                if is_plain and parent_url and _is_way_back(value, parent_url):
                    self._count_copy(address, name, content, is_breeder=True, is_kept=False)
                continue
            # The first may date from before a clock was known to be one.
            self._first[rest] = self._first[rest][0], value, content
            if is_different:
                self._count_difference(page.url, name, is_wide=not news.is_slight)
            elif content == first_content:
                # A site that keeps a session once a URL has one starts another at each link without it.
                copied = hash((address.host, name, value, "copied"))
                is_fresh = (has_id(value) or name in volatility.places) and copied not in self._values
                may_spread = name in volatility.places or any(
                    name in places_of_sessions(address_of(url)) for url in page.links
                )
                is_kept = name not in volatility.places and commonest_value(page.links, name) == value
                self._count_copy(address, name, content, is_breeder=is_fresh and may_spread, is_kept=is_kept)
                if may_spread:
                    self._values[copied] = None

    def _is_known_without(self, name: str, url: str) -> bool:
        """Whether the page was fetched with no such parameter, and that is proven to change nothing."""
        if name[:1] in ("/", "") or name not in self.proven_places(split_url(url).host):
            return False
        row = self._inspector.lookup(self._config.url_keys.key(without_parameter(url, name)))
        return row is not None and row.state == State.DONE

    def _is_session(self, name: str, url: str) -> bool:
        """For a proven place: whether this URL has it, and means the same by it."""
        address = address_of(url)
        if (value := places_of_sessions(address).get(name)) is None:
            return False
        if _is_spared(name, self._hosts.get(address.host)[name], url):
            return False
        return self._riders.has(address.host, name, value) or bool(
            self._state.note(_copy_note(name, address))
        )

    def _spare(self, name: str, url: str) -> bool:
        """Leave a script out of a proven rule, since it means something else by the name. False if not."""
        host = address_of(url).host
        if name not in self.proven_places(host) or self._is_session(name, url):
            return False
        with self._hosts.editing(host) as record:
            spared = {*record[name].get("spares", ()), address_of(url).script(name)}
            if has_room := len(spared) <= _MOST_SPARED:
                record[name]["spares"] = sorted(spared)
        return has_room

    def _count_difference(self, url: str, name: str, *, is_wide: bool = False) -> None:
        """Most parameters choose a page, so one gets a shared tally only with its first copy."""
        if self._spare(name, url):
            return
        host = address_of(url).host
        differences = min(self._differences.get((host, name), 0) + is_wide, _MOST_DIFFERENCES)
        self._differences[host, name] = differences
        if name in self._hosts.get(host):
            with self._hosts.editing(host) as record:
                was_proven = is_proven(tally := record.setdefault(name, {}))
                evidence.count_find(tally)
                tally["differences"] = max(tally.get("differences", 0), differences)
            if was_proven:
                self._rules.withdraw(host, _rule(name))

    def _count_copy(
        self, address: Address, name: str, content: int, *, is_breeder: bool, is_kept: bool
    ) -> None:
        known = self._hosts.get(address.host)
        if name in known or len(known) < _MOST_NAMES:
            self._state.put_note(_copy_note(name, address), "1")
            with self._hosts.editing(address.host) as record:
                evidence.count_barren(tally := record.setdefault(name, {}))
                tally["pages"] = list({*tally.get("pages", ()), content})[:_LEAST_PAGES]
                tally["depths"] = list({*tally.get("depths", ()), len(address.segments)})
                tally.setdefault("differences", self._differences.get((address.host, name), 0))
                tally.setdefault("value", dict(address.places)[name])
                tally["breeders"] = tally.get("breeders", 0) + is_breeder
                tally["kept"] = tally.get("kept", 0) + is_kept

    def _hands_on(self, page: Page, name: str) -> bool:
        """Whether it links to another page with a new value. A calendar's new dates lead only to itself."""
        own = address_of(page.url)
        links = (link for link in map(address_of, page.links) if link.host == own.host)
        values = [
            (hash((own.host, name, places_of_sessions(link)[name])), link)
            for link in links
            if name in places_of_sessions(link)
        ]
        fresh = (link for digest, link in values if digest not in self._values)
        is_fresh = any(link.without(name) != own.without(name) for link in fresh)
        for digest, _ in values:
            self._values[digest] = None
        return is_fresh

    def _has_stand_in(self, entry: Entry, name: str, rest: Hashable) -> bool:
        """Whether the page is fetched under another URL. If not, this one stands for it from now on."""
        if self._is_known_without(name, entry.url):
            return True
        note = f"stand_in:{name}:{rest}"
        seen = self._first.get(hash((name, rest)))
        first = self._state.note(note) or (seen[0] if seen else None)
        row = self._inspector.lookup(first) if first and first != entry.key else None
        if row is None or row.state > State.DONE:
            self._state.put_note(note, entry.key)
            return False
        return True


def _only_renews(page: Page, name: str) -> bool:
    """Whether it is a redirect to its own URL with another value there. The page is yet to come."""
    if page.blocks:
        return False
    return [address_of(url).without(name) for url in page.links] == [address_of(page.url).without(name)]


@lru_cache(maxsize=4096)
def _without_session(url: str, name: str, stand_in: str) -> str:
    if name[:1] not in ("/", ""):
        return without_parameter(url, name)
    value = places_of_sessions(address_of(url)).get(name)
    return url if value is None else url.replace(value, stand_in)


def _with_segment(url: str, at: int, segment: str) -> str:
    origin = origin_of(url)
    parts = url.removeprefix(origin).split("/")
    return origin + "/".join([*parts[: at + 1], segment, *parts[at + 1 :]])


def _is_spared(name: str, tally: Record, url: str) -> bool:
    return "spares" in tally and address_of(url).script(name) in tally["spares"]


def _copy_note(name: str, address: Address) -> str:
    return f"copy:{name}:{address.script(name)}"


def _is_way_back(value: str, parent_url: str) -> bool:
    """Whether a value is the address or the whole query of the linking page. Each such page makes another."""
    query = unquote_plus(split_url(parent_url).query or "")
    return ("=" in query and unquote_plus(value) == query) or holds_address(value, parent_url)


def _rule(name: str) -> str:
    if name[:1] == "/":
        return f"session in part {int(name[1:]) + 1} of the path"
    return f"parameter {name or 'without a name'}"
