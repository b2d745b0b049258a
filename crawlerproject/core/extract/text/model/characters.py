"""What the model reads of strings. It knows no words, as not every script or class name sets them apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlerproject.core.extract.text.model.outline import Indices, as_indices

KINDS = 14
_OTHER, _SPACE, _STOP, _COMMA, _DIGIT, _UPPER, WIDE, _COLON, _QUOTE, _SIGN = range(10)
_OUTCRY, _SEPARATOR, _COPYRIGHT, _NEWLINE = range(10, KINDS)
_ENDINGS = np.arange(KINDS - 2, dtype=np.uint8)[:, None]
_BEGINNINGS = np.array([[_OTHER], [_DIGIT], [_UPPER]], np.uint8)
GRAM_BITS = 19
_TOPIC_BITS = 15
_GAP = "   "
# An odd number with no pattern in its bits, for hashing by multiplication.
_MIXER = np.uint32(0x9E3779B1)

Codes = NDArray[np.integer]


class Grams(NamedTuple):
    """Each run of four characters in some strings as a number, and where each string's runs start."""

    slots: Indices
    starts: Indices


def _code_points(text: str) -> Codes:
    """Only the codec that starts with a byte-order mark is called without a detour through Python."""
    return np.frombuffer(text.encode("utf-32", "replace"), np.uint32, -1, 4)


def _kinds() -> NDArray[np.uint8]:
    kinds = np.zeros(0x10000, np.uint8)
    kinds[[code for code in range(0x590) if chr(code).isupper()]] = _UPPER
    kinds[0x3040:0xA000] = kinds[0xAC00:0xD7A4] = WIDE
    for kind, characters in (
        (_SPACE, " "),
        (_NEWLINE, "\n"),
        (_STOP, ".。।۔։።។"),
        (_OUTCRY, "!?！？؟"),
        (_COMMA, ",;，、；،"),
        (_DIGIT, "0123456789"),
        (_COLON, ":："),
        (_QUOTE, "\"”’'»」)"),
        (_SIGN, "/$€£¥%@#"),
        (_SEPARATOR, "|｜›>→…•·"),
        (_COPYRIGHT, "©ⓒ"),
    ):
        kinds[_code_points(characters)] = kind
    return kinds


def _foldings() -> Codes:
    folded = np.arange(0x10000, dtype=np.uint32)
    folded[_code_points("-_\n")], folded[_code_points("123456789")] = ord(" "), ord("0")
    return folded


_KINDS, _FOLDED = _kinds(), _foldings()


def _hashes(codes: Codes, width: int, bits: int) -> Indices:
    """One for each run of `width` codes. There must be at least `width` less one."""
    count = len(codes) - width + 1
    mixed = codes[:count] * _MIXER
    for offset in range(1, width):
        mixed += codes[offset : offset + count]
        mixed *= _MIXER
    mixed >>= 32 - bits
    return mixed.astype(np.intp)


def grams_of(strings: Sequence[str]) -> Grams:
    """The strings must be in lower case."""
    codes = _FOLDED.take(_code_points(f" {_GAP.join(strings)}{_GAP} "), mode="clip")
    spans = as_indices(list(map(len, strings))) + len(_GAP)
    slots = _hashes(codes, 4, GRAM_BITS)
    slots[-1] = 0  # the last string may be empty, and needs a run too
    return Grams(slots, np.add.accumulate(spans) - spans)


class Characters:
    """The characters of a page's blocks, none of which is empty."""

    def __init__(self, texts: list[str]) -> None:
        self.lengths = as_indices(list(map(len, texts)))
        self._ends = np.add.accumulate(self.lengths)
        self._starts = self._ends - self.lengths
        self._codes = _code_points("".join([*texts, "  "]))
        self._kinds = kinds = _KINDS.take(self._codes, mode="clip")
        owners = np.arange(0, KINDS * len(texts), KINDS).repeat(self.lengths)
        # A row for each kind of character, and a column for each block.
        owners += kinds[:-2]
        self.counts = np.bincount(owners, minlength=KINDS * len(texts)).reshape(-1, KINDS).T
        last = kinds[self._ends - 1]
        # Three dots end a teaser as the ellipsis does.
        last[(last == _STOP) & (kinds.take(self._ends - 2, mode="clip") == _STOP)] = _SEPARATOR
        self.endings = last == _ENDINGS
        self.beginnings = kinds[self._starts] == _BEGINNINGS

    def outer_lines(self) -> list[Indices]:
        """The lengths of each block's first and last line, where a comment has its writer's name."""
        (breaks,) = (self._kinds == _NEWLINE).nonzero()
        if not len(breaks):
            return [self.lengths, self.lengths]
        breaks = np.concatenate([[-1], breaks, self._ends[-1:]])
        first = breaks[breaks.searchsorted(self._starts)] - self._starts
        last = self._ends - breaks[breaks.searchsorted(self._ends) - 1] - 1
        return [np.minimum(first, self.lengths), np.minimum(last, self.lengths)]

    def times_and_years(self) -> list[Indices]:
        """How often each block has what looks like 9:41, and like 2024."""
        kinds = self._kinds
        (digits,) = (kinds == _DIGIT).nonzero()
        times = digits[(kinds[digits + 1] == _COLON) & (kinds[digits + 2] == _DIGIT)]
        years = digits[:-3][digits[3:] - digits[:-3] == 3]
        return [
            np.bincount(self._ends.searchsorted(at, "right"), minlength=len(self._ends))
            for at in (times, years)
        ]

    def shared_with(self, first: str, second: str) -> tuple[Indices, Indices]:
        """For each of two strings, how many of each block's runs of three characters it has too."""
        # All three are hashed at once, as a call costs more than a title's characters do.
        hashes = _hashes(
            np.concatenate([self._codes, _code_points(f"{first}{second}  ")]) | 0x20, 3, _TOPIC_BITS
        )
        topics = hashes[len(self._codes) :]
        known = np.zeros(1 << _TOPIC_BITS, np.uint8)
        known[topics[len(first) :][:-2]] = 2
        known[topics[: len(first)][:-2]] |= 1
        hits = known.take(hashes[: len(self._codes) - 2]).astype(np.intp)
        in_first = np.add.reduceat(hits & 1, self._starts)
        return in_first, (np.add.reduceat(hits, self._starts) - in_first) // 2
