"""MinHash signatures, which estimate how much of their wording two texts share."""

import struct

from crawlerproject.core.utils.writing import UNSPACED

SLOTS = 128
SLOT_BYTES = 4
_SHINGLE_WORDS = 5
_WORDS_PER_UPDATE = 50_000
_SIGNATURE = struct.Struct(f"<{SLOTS}I")


def signature_of(text: str) -> bytes:
    """Signatures are stored, so a change here or in rensa's algorithm needs a new folder format."""
    from rensa import RMinHash

    # Without spaces, each character stands for a word.
    words = (text if text.isascii() else UNSPACED.sub(r" \g<0> ", text)).lower().split()
    words += [""] * (_SHINGLE_WORDS - len(words))
    minhash = RMinHash(num_perm=SLOTS, seed=1)
    for start in range(0, len(words), _WORDS_PER_UPDATE):
        part = words[start : start + _WORDS_PER_UPDATE + _SHINGLE_WORDS - 1]
        shingles = zip(*(part[shift:] for shift in range(_SHINGLE_WORDS)), strict=False)
        minhash.update(list(map(" ".join, shingles)))
    return _SIGNATURE.pack(*minhash.digest())


def similarity(first: bytes, second: bytes) -> float:
    """The estimated Jaccard similarity of two texts' runs of five words."""
    differences = (int.from_bytes(first) ^ int.from_bytes(second)).to_bytes(_SIGNATURE.size)
    return _SIGNATURE.unpack(differences).count(0) / SLOTS
