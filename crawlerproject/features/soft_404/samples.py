"""What a site sends for a URL that cannot exist, and whether a page is the same."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from crawlerproject.core.urls.normal import split_url
from crawlerproject.crawling.page_words import Block, PageWords, holds_address, words_in
from crawlerproject.features.soft_404.judging import says_not_found

_MOST_BLOCKS = 500
_MOST_PAIRS = 1000
# A script may tell the time or the kind of page to an analytics service. More than that is the page's data.
_PAIRS_OF_A_REPORT = 24


class Sample(NamedTuple):
    """The answer to a made-up URL, as hashes. The order of the fields is stored."""

    fixed: list[int]  # the blocks that stay as they are
    # The blocks that repeat the URL or that differ between two requests, each as the words that stay.
    varying: list[list[int]]
    targets: list[int]  # the links and embedded files that stay
    varying_targets: int
    has_echo: bool
    inlays: Sequence[int] = ()  # those that stay, and the places of the others
    code: Sequence[int] = ()  # the least of the pairs of words in its inline scripts
    varying_code: int = 0


def sample_of(first: PageWords, second: PageWords, made_up_name: str) -> Sample | None:
    """From two answers to one URL. None if they have too little in common to know a page by."""
    blocks, again = set(first.blocks), set(second.blocks)
    fixed = {block for block in blocks & again if made_up_name not in block}
    steady = {word for block in again for word in block} - {made_up_name}
    varying = [_steady_words(block, steady, first.url_words, made_up_name) for block in blocks - fixed]
    # A site that answers with a random page must not make every page a soft 404.
    if first.parsed.title != second.parsed.title or first.parsed.h1 != second.parsed.h1:
        return None
    if len(blocks) > _MOST_BLOCKS or (not all(varying) and len(varying) > len(fixed)):
        return None
    targets, targets_again = _targets(first), _targets(second)
    # With a link of its own for each name, the site would have a page of its own for each.
    if any(made_up_name in target for target in targets):
        return None
    code, code_again = _pairs_in_code(first), _pairs_in_code(second)
    return Sample(
        sorted(map(_hash_block, fixed)),
        [sorted(_hashes(words)) for words in varying],
        sorted(_hashes(targets & targets_again)),
        len(targets ^ targets_again),
        any(made_up_name in block for block in blocks),
        sorted(_known_inlays(first, second, made_up_name)),
        sorted(code | code_again)[:_MOST_PAIRS],
        len(code ^ code_again),
    )


def is_like(page: PageWords, sample: Sample) -> bool:
    """Whether the page differs only where the sample varies, and there only by numbers or its URL."""
    fixed = set(sample.fixed)
    # Most pages differ in their titles, which spares reading the rest.
    if _hash_block(page.title_words) not in fixed and not _may_vary_to(page.title_words, page, sample):
        return False
    blocks = {_hash_block(block): block for block in page.blocks}
    others = [block for hashed, block in blocks.items() if hashed not in fixed]
    if not fixed <= blocks.keys() or len(others) > len(sample.varying):
        return False
    if not all(_may_vary_to(block, page, sample) for block in others):
        return False
    targets, known = _hashes(_targets(page)), set(sample.targets)
    on_the_way = _hashes(split_url(page.url).path.split("/"))  # which `_targets` leaves out of this page
    lacks_none = bool(sample.varying_targets) or known <= targets | on_the_way
    if not lacks_none or len(targets - known) > sample.varying_targets:
        return False
    return says_not_found(page) or not (_has_own_inlay(page, sample) or _has_own_data(page, sample))


def _known_inlays(first: PageWords, second: PageWords, made_up_name: str) -> set[int]:
    inlays, again = set(first.parsed.inlays), set(second.parsed.inlays)
    steady = {inlay for inlay in inlays & again if made_up_name not in inlay.value}
    return _hashes(
        [*(inlay.value for inlay in steady), *(inlay.place for inlay in (inlays | again) - steady)]
    )


def _has_own_inlay(page: PageWords, sample: Sample) -> bool:
    inlays = (one for one in page.parsed.inlays if one.size or not set(words_in(one.value)) <= page.url_words)
    known = set(sample.inlays)
    return any(known.isdisjoint(_hashes((inlay.place, inlay.value))) for inlay in inlays)


def _has_own_data(page: PageWords, sample: Sample) -> bool:
    pairs = _pairs_in_code(page).difference(sample.code)
    if len(sample.code) == _MOST_PAIRS:
        pairs = {pair for pair in pairs if pair < sample.code[-1]}
    return len(pairs) > _PAIRS_OF_A_REPORT + sample.varying_code


def _pairs_in_code(page: PageWords) -> set[int]:
    pairs = pairwise(words_in(page.parsed.code))
    return _hashes(" ".join(pair) for pair in pairs if page.url_words.isdisjoint(pair))


def _may_vary_to(block: Block, page: PageWords, sample: Sample) -> bool:
    echoes = page.url_words if sample.has_echo else frozenset()
    words, needed = _hashes(block), _hashes(one for one in block if one not in echoes and one.isalpha())
    return any(needed <= set(steady) <= words for steady in sample.varying)


def _steady_words(block: Block, steady: set[str], url_words: frozenset[str], made_up_name: str) -> set[str]:
    echoes = url_words if made_up_name in block else frozenset()
    # Of a block that changes, no number is relied on, though two requests may have brought the same.
    return {word for word in block if word in steady and word not in echoes and word.isalpha()}


def _targets(page: PageWords) -> set[str]:
    """Each link by its last name and its query, so that a relative one is the same under every URL."""
    own, found = split_url(page.url), set()
    own_pairs = (own.query or "").split("&")
    for link in page.parsed.links:
        parts = split_url(link.url)
        is_on_the_way = parts.host == own.host and f"{own.path}/".startswith(f"{parts.path.rstrip('/')}/")
        name = "" if is_on_the_way else parts.path.rstrip("/").rpartition("/")[2]
        pairs = (parts.query or "").split("&")
        kept = [pair for pair in pairs if pair not in own_pairs and not holds_address(pair, page.url)]
        if target := "&".join(filter(None, [name, *kept])):
            found.add(target)
    return found


def _hash_block(block: Block) -> int:
    return zlib.crc32(" ".join(block).encode(errors="replace"))


def _hashes(words: Iterable[str]) -> set[int]:
    return {zlib.crc32(word.encode(errors="replace")) for word in words}
