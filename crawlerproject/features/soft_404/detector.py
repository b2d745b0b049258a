"""Ask each origin how it says "not found", and know its pages by the answer."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crawlerproject.core.extract.comparison import signature_of
from crawlerproject.core.model.entry import Entry
from crawlerproject.core.model.links import Link
from crawlerproject.core.policy.shared_notes import SharedNotes
from crawlerproject.core.urls.normal import origin_of, split_url
from crawlerproject.core.utils.recent import Recent
from crawlerproject.crawling.page_words import PageWords, address_of
from crawlerproject.features.soft_404 import judging
from crawlerproject.features.soft_404.judging import MOST_PROSE, SHORT_PROSE, MadeUp
from crawlerproject.features.soft_404.samples import Sample, has_markup_of, is_like, relative_links, sample_of

# An origin may get this many made-up URLs, and one more for each so many of its pages.
_FIRST_PROBES, _PAGES_PER_PROBE, MOST_PROBES = 4, 100, 45
# Kept for the pages that are more than odd.
_SPARE_PROBES = 5
_WHOLE_SITE = "*"
_ENOUGH_REAL_COPIES = 3  # of one place
# Larger pages are not kept for comparison, which bounds the memory.
_KEPT_BYTES, _KEPT_PER_PLACE = 96 << 10, 6
# With its menus. Reading a page's blocks is costly, so its count of words is looked at first.
_FEW_WORDS, _MOST_WORDS = 120, 1500


class Probe(NamedTuple):
    """A made-up URL, and the place that its answer speaks for."""

    made_up: MadeUp
    place: str
    folder: str


class Answer(NamedTuple):
    """A page or a redirect. With neither, the server sent an error or a file."""

    page: PageWords | None = None
    redirect: str | None = None  # without its query


@dataclass
class _Origin:
    pages: int = 0
    home: PageWords | None = None
    # The latest pages, other than start pages, that are unlike every sample.
    ordinary: deque[PageWords] = field(default_factory=lambda: deque(maxlen=5))
    longest: PageWords | None = None  # of all such pages
    undecided: deque[PageWords] = field(default_factory=lambda: deque(maxlen=20))
    walled_probes: int = 0
    wall: str | None = None  # the signature of one that a made-up URL met, until another page comes


class Soft404Detector:
    """One made-up URL asks the whole site. A place that has an odd page is asked for itself."""

    def __init__(self, notes: SharedNotes) -> None:
        self._notes = notes  # for each origin, what each place answered
        self._origins: Recent[str, _Origin] = Recent(100)
        self._places: Recent[tuple[str, str], deque[PageWords]] = Recent(200)
        self._real_copies: Recent[tuple[str, str], int] = Recent(200)  # by place
        self._by_title: Recent[tuple[str, str | None, int | None], PageWords] = Recent(200)

    def see(self, page: PageWords) -> PageWords | None:
        """Remember the page. Returns an earlier one that is the same under another path."""
        origin = self._origin(page)
        origin.pages += 1
        if origin.wall and origin.wall != _signature(page):
            origin.wall = None
        if page.is_start and origin.home is None:
            origin.home = page
        if page.parsed.size > _KEPT_BYTES:
            return None
        place = self._places.get(_place_name(page)) or deque(maxlen=_KEPT_PER_PLACE)
        self._places[_place_name(page)] = place
        if all(one.url != page.url for one in place):
            place.append(page)
        earlier = self._by_title.get(slot := (origin_of(page.url), page.parsed.title, page.parsed.words))
        self._by_title[slot] = page
        return earlier if earlier and judging.are_twins(page, earlier) else None

    def next_probe(
        self, page: PageWords, twin: PageWords | None, top: str, *, is_forced: bool
    ) -> Probe | None:
        """`top` is the highest folder in scope. With `is_forced`, the site is asked without a suspect."""
        origin, asked = self._origin(page), self._notes.get(origin_of(page.url))
        if origin.wall:
            return None
        has_words = page.says_not_found
        allowed = min(_FIRST_PROBES + origin.pages // _PAGES_PER_PROBE, MOST_PROBES)
        if len(asked) + origin.walled_probes >= allowed + (_SPARE_PROBES if has_words or twin else 0):
            return None
        if _WHOLE_SITE not in asked:
            is_suspect = not page.is_start and (twin or has_words or _has_little_prose(page))
            return (
                Probe(judging.made_up_in(top, page.url), _WHOLE_SITE, top)
                if is_suspect or is_forced
                else None
            )
        place = judging.place_of(page.url)
        is_asked = place in asked or (place == top and not page.entry.url.endswith((".php", ".aspx", ".jsp")))
        if is_asked or self._match(page):
            return None
        made_up = None
        if twin and not split_url(page.url).query:
            made_up = judging.made_up_beside(
                page.url, twin.url if judging.place_of(twin.url) == place else None
            )
        elif suspect := page if has_words and not page.is_start else self._odd_one(page):
            others = (one for one in self._neighbours(suspect) if one.blocks != suspect.blocks)
            made_up = judging.made_up_beside(suspect.url, next((one.url for one in others), None))
        return made_up and Probe(made_up, place, judging.folder_above(split_url(made_up.url).path))

    def control_for(self, page: PageWords) -> PageWords | None:
        """A real page, to be requested again: a wall that is up would be taken for the not-found page."""
        origin = self._origin(page)
        return origin.home or next((one for one in origin.ordinary if one.blocks != page.blocks), None)

    def note_wall(self, page: PageWords, first: Answer, control: Answer) -> bool:
        """Whether the real page has turned into the made-up URL's answer. Asking again would tell nothing."""
        origin, real = self._origin(page), self.control_for(page)
        if not (real and first.page and is_same_page(first.page, control)) or is_same_page(real, control):
            return False
        origin.wall = _signature(first.page)
        origin.walled_probes += 1
        return True

    def record(self, page: PageWords, probe: Probe, first: Answer, again: Answer, control: Answer) -> None:
        origin, real = self._origin(page), self.control_for(page)
        found: dict[str, Any] | None = None
        if first.redirect is not None and first.redirect == again.redirect:
            found, is_wall = {"redirect": first.redirect}, control.redirect == first.redirect
        elif first.page and again.page and (sample := sample_of(first.page, again.page, probe.made_up.name)):
            is_home = real is not None and is_like(real, sample)
            found = {"sample": sample, "folder": probe.folder, "is_home": is_home}
            is_wall = not is_home and control.page is not None and is_like(control.page, sample)
            if first.page.parsed.has_password_field and not (real and real.parsed.has_password_field):
                found = None  # the site asks for a login, and so does not say what exists
        else:
            # Of two different pages, one may have been a wall. A site that sends random ones does so again.
            is_wall = _are_unlike(first, again) and not origin.walled_probes
        if is_wall:
            origin.walled_probes += 1
            return
        with self._notes.editing(origin_of(page.url)) as asked:
            asked[probe.place] = found
        if found:
            earlier = (place for (name, _), place in self._places.items() if name == origin_of(page.url))
            origin.undecided.extend(
                one for place in earlier for one in place if one is not page and self._match(one)
            )

    def is_soft_404(self, page: PageWords) -> bool:
        origin = self._origin(page)
        if self._is_target_of_unknown_urls(page):
            return True
        if (match := self._match(page)) is None:
            if not page.is_start and page.parsed.size <= _KEPT_BYTES:
                origin.ordinary.append(page)
                origin.longest = max(origin.longest or page, page, key=_word_count)
            return False
        if self._stands_for_nothing(page, *match):
            return True
        origin.undecided.append(page)
        return False

    def links_to_try(self, page: PageWords) -> list[Link]:
        """For a page that is saved although it has a made-up URL's markup: it is real if one of these is.

        A server may send its home page for every path, and then each relative link leads to a further copy.
        """
        if page.is_start or self._real_copies.get(_place_name(page), 0) >= _ENOUGH_REAL_COPIES:
            return []
        found = self._with_markup_of(page)
        if found is None or judging.is_at_home(page, found["folder"]):
            return []
        links = relative_links(page, Sample(*found["sample"]))
        files = [link for link in links if link.kind == "embed" and link.is_file]
        pages = [link for link in links if link.kind == "link"]
        # Styles and scripts come first in a page, and its own pictures last.
        return [*dict.fromkeys([*files[-2:], *files[:1], *pages[:2]])]

    def _with_markup_of(self, page: PageWords) -> dict[str, Any] | None:
        samples = (one for one in self._notes.get(origin_of(page.url)).values() if one and "sample" in one)
        return next((found for found in samples if has_markup_of(page, Sample(*found["sample"]))), None)

    def note_real_copy(self, page: PageWords) -> None:
        self._real_copies[_place_name(page)] = self._real_copies.get(_place_name(page), 0) + 1

    def is_like_made_up_url(self, page: PageWords) -> bool:
        """Unlike `is_soft_404`, it does not keep the page to compare it, or to request it again."""
        return (match := self._match(page)) is not None and self._stands_for_nothing(page, *match)

    def revealed(self, page: PageWords) -> list[Entry]:
        """The earlier pages of its origin that are known by now to be soft 404s. Each is returned once."""
        undecided = self._origin(page).undecided
        found = [one for one in undecided if one is not page and self.is_like_made_up_url(one)]
        for one in found:
            undecided.remove(one)
        return [one.entry for one in found]

    def _match(self, page: PageWords) -> tuple[str, dict[str, Any]] | None:
        """The place whose made-up URL brought this page, with what is known of it."""
        for place, found in self._notes.get(origin_of(page.url)).items():
            if found and "sample" in found and is_like(page, Sample(*found["sample"])):
                return place, found
        return None

    def _stands_for_nothing(self, page: PageWords, place: str, found: dict[str, Any]) -> bool:
        """For a page that a made-up URL brings too. That may also be a real one, such as the home page."""
        has_echo, is_site_wide = Sample(*found["sample"]).has_echo, place == _WHOLE_SITE
        has_words = page.says_not_found
        if has_echo and not has_words:
            # "Item 7" may be all that there is to item 7, unless other pages have more to say.
            origin = self._origin(page)
            others = filter(None, (*origin.ordinary, origin.longest))
            is_outdone = any(judging.says_far_more(one, page) for one in others)
            is_odd = is_outdone if is_site_wide else judging.is_odd_among(page, self._real_neighbours(page))
            return is_odd and not page.is_start
        if not has_echo and judging.is_at_home(page, found["folder"]):
            return False
        has_unrun_scripts = page.parsed.script_signs is not None and not page.parsed.is_rendered
        if has_unrun_scripts and not has_words and (found["is_home"] or not is_site_wide):
            return False  # an application sends this for its real routes too
        if found["is_home"] or (has_words and (is_site_wide or page.length <= SHORT_PROSE)):
            return True
        if is_site_wide and page.length <= SHORT_PROSE:
            return True
        neighbours = self._real_neighbours(page)
        if judging.is_odd_among(page, neighbours) or judging.is_short_among_named(page, neighbours):
            return True
        if split_url(page.url).query:
            return False
        # Under /item/12/, any name may lead to that item, and then the first one found is real.
        with self._notes.editing(origin_of(page.url)) as asked:
            return bool(asked[place].setdefault("original", page.entry.key) != page.entry.key)

    def _is_target_of_unknown_urls(self, page: PageWords) -> bool:
        """Whether only a redirect led to it, and it is the short page to which made-up URLs redirect."""
        found = self._notes.get(origin_of(page.url)).get(_WHOLE_SITE)
        if not found or found.get("redirect") != page.url.partition("?")[0] or not page.entry.hops:
            return False
        is_part_of_site = page.is_start or page.url in page.hyperlinks or not address_of(page.url)
        if is_part_of_site or page.parsed.has_password_field or page.is_blank:
            return False
        return page.says_not_found or page.length <= SHORT_PROSE

    def _odd_one(self, page: PageWords) -> PageWords | None:
        """The page of this one's place with the fewest words, if it is odd there."""
        pages = [one for one in (page, *self._neighbours(page)) if not one.is_start]
        if len(pages) < 2:
            return None
        least, second, *_ = sorted(pages, key=_word_count)
        if _word_count(page) <= _FEW_WORDS and judging.is_odd_among(page, pages):
            return page
        is_short = _word_count(least) <= max(_FEW_WORDS, min(0.8 * _word_count(second), _MOST_WORDS))
        return least if is_short and judging.is_odd_among(least, pages) else None

    def _neighbours(self, page: PageWords) -> list[PageWords]:
        place = self._places.get(_place_name(page), ())
        return [one for one in place if one.url != page.url]

    def _real_neighbours(self, page: PageWords) -> list[PageWords]:
        return [one for one in self._neighbours(page) if not one.is_start and not self._match(one)]

    def _origin(self, page: PageWords) -> _Origin:
        name = origin_of(page.url)
        origin = self._origins[name] = self._origins.get(name) or _Origin()
        return origin


def _place_name(page: PageWords) -> tuple[str, str]:
    return origin_of(page.url), judging.place_of(page.url)


def is_same_page(page: PageWords, answer: Answer) -> bool:
    return answer.page is not None and _signature(answer.page) == _signature(page)


def _are_unlike(one: Answer, other: Answer) -> bool:
    return bool(one.page and other.page and one.page.parsed.title != other.page.parsed.title)


def _signature(page: PageWords) -> str:
    return signature_of(page.parsed, page.url)


def _word_count(page: PageWords) -> int:
    return page.parsed.words or 0


def _has_little_prose(page: PageWords) -> bool:
    return _word_count(page) <= _MOST_WORDS and not page.is_blank and page.length <= MOST_PROSE
