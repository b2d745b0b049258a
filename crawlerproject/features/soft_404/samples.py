"""What a site sends for a URL that cannot exist, and whether a page is the same."""

import zlib
from typing import NamedTuple

from crawlerproject.core.model.links import Link
from crawlerproject.core.urls.normal import split_url
from crawlerproject.crawling.page_words import Block, PageWords, holds_address
from crawlerproject.features.soft_404.extras import (
    Extras,
    extras_of,
    has_extras_of_its_own,
    has_picture_below,
    hashes,
)

_MOST_BLOCKS = 500

# The ways in which a link may be written: from its host, and from each folder above the page. The last is
# the same under every URL if the link is relative.
Spellings = tuple[str, ...]


class Sample(NamedTuple):
    """The answer to a made-up URL, as hashes. The order of the fields is stored."""

    fixed: list[int]  # the blocks that stay as they are
    # The blocks that repeat the URL or that differ between two requests, each as the words that stay.
    varying: list[list[int]]
    targets: list[list[int]]  # the spellings of each link and embedded file that stays
    varying_targets: int
    has_echo: bool
    extras: Extras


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
    if any(made_up_name in spellings[-1] for spellings in targets):
        return None
    return Sample(
        sorted(map(_hash_block, fixed)),
        [sorted(hashes(words)) for words in varying],
        sorted(sorted(hashes(spellings)) for spellings in targets & targets_again),
        len(targets ^ targets_again),
        any(made_up_name in block for block in blocks),
        extras_of(first, second, made_up_name),
    )


def is_like(page: PageWords, sample: Sample) -> bool:
    return has_markup_of(page, sample) and (page.says_not_found or not has_picture_below(page))


def has_markup_of(page: PageWords, sample: Sample) -> bool:
    """Whether the page differs only where the sample varies, and there only by numbers or its URL."""
    fixed = set(sample.fixed)
    # Most pages differ in their titles, which spares reading the rest.
    if _hash_block(page.title_words) not in fixed and not _may_vary_to(page.title_words, page, sample):
        return False
    blocks = {_hash_block(block): block for block in page.blocks}
    others = [block for hashed, block in blocks.items() if hashed not in fixed]
    if not fixed <= blocks.keys() or len(others) > len(sample.varying):
        return False
    if not (all(_may_vary_to(block, page, sample) for block in others) and _has_targets_of(page, sample)):
        return False
    return page.says_not_found or not has_extras_of_its_own(page, Extras(*sample.extras))


def relative_links(page: PageWords, sample: Sample) -> list[Link]:
    """For a page with the sample's markup: its links and files that lead elsewhere."""
    known = set().union(*sample.targets)
    spelled = ((link, _spellings(link, page.url)) for link in page.parsed.links if link.valid)
    return [
        link for link, spellings in spelled if len(spellings) > 1 and known.isdisjoint(hashes(spellings[:1]))
    ]


def _has_targets_of(page: PageWords, sample: Sample) -> bool:
    targets, known = [hashes(spellings) for spellings in _targets(page)], set().union(*sample.targets)
    if sum(map(known.isdisjoint, targets)) > sample.varying_targets:
        return False
    segments = split_url(page.url).path.split("/")[1:]
    on_the_way = (
        "/".join(segments[: end + 1]) for end in range(len(segments))
    )  # which `_targets` leaves out
    shown = hashes(on_the_way).union(*targets)
    return bool(sample.varying_targets) or not any(map(shown.isdisjoint, sample.targets))


def _may_vary_to(block: Block, page: PageWords, sample: Sample) -> bool:
    echoes = page.url_words if sample.has_echo else frozenset()
    words, needed = hashes(block), hashes(one for one in block if one not in echoes and one.isalpha())
    return any(needed <= set(steady) <= words for steady in sample.varying)


def _steady_words(block: Block, steady: set[str], url_words: frozenset[str], made_up_name: str) -> set[str]:
    echoes = url_words if made_up_name in block else frozenset()
    # Of a block that changes, no number is relied on, though two requests may have brought the same.
    return {word for word in block if word in steady and word not in echoes and word.isalpha()}


def _targets(page: PageWords) -> set[Spellings]:
    return set(filter(None, (_spellings(link, page.url) for link in page.parsed.links)))


def _spellings(link: Link, page_url: str) -> Spellings:
    """None for a link that only leads up from the page. Parameters that it hands on are left out."""
    own, parts = split_url(page_url), split_url(link.url)
    own_pairs, pairs = (own.query or "").split("&"), (parts.query or "").split("&")
    kept = [pair for pair in pairs if pair and pair not in own_pairs and not holds_address(pair, page_url)]
    path = parts.path.rstrip("/")
    if parts.host != own.host:
        names = [parts.host + path]
    elif f"{own.path}/".startswith(f"{path}/"):
        names = [""] * bool(kept)
    else:
        folders = (own.path[: at + 1] for at, sign in enumerate(own.path) if sign == "/")
        names = [path.removeprefix(folder) for folder in folders if path.startswith(folder)]
    return tuple("&".join([name, *kept]) for name in names)


def _hash_block(block: Block) -> int:
    return zlib.crc32(" ".join(block).encode(errors="replace"))
