"""Where a language does not part its words with spaces."""

import re

# Thai, Lao, Myanmar, Khmer, Japanese and Chinese. Stored signatures of texts depend on this.
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_KOREAN = re.compile("[\uac00-\ud7a3]")


def may_be_glued(word: str) -> bool:
    """Whether a sentence may join this word to others. Korean has spaces, but none before a particle."""
    return bool(UNSPACED.search(word) or _KOREAN.search(word))
