"""What a host's lists have shown to other workers and earlier runs.

Without it, each known row would be a find once more, and each find puts off the rule for its list.
"""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import blake2b

from crawlerproject.core.frontier.contracts import CrawlState
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk.memory import Memory

_MOST_HOSTS, _MOST_ITEMS_OF_A_HOST = 100, 30_000
_DIGEST_BYTES = 8


@dataclass
class _Host:
    shared: set[int] = field(default_factory=set)  # the hashes of the items that this run has written
    written: set[int] = field(default_factory=set)  # and of the entries that hold them
    elsewhere: set[str] = field(default_factory=set)  # digests
    entries_read: int = 0
    items_read: int = 0


class SharedMemory:
    """Keeps a list for each host. An entry has the digests of what one page added, and no text."""

    def __init__(self, config: LiveConfig, state: CrawlState, memory: Memory) -> None:
        self._config, self._state, self._memory = config, state, memory
        self._hosts: Recent[str, _Host] = Recent(_MOST_HOSTS)  # by the name of their list

    def share(self, host: str, items: Iterable[Hashable]) -> None:
        """If the list is nearly full, only the first ones."""
        name, known = self._list_of(host)
        room = max(_MOST_ITEMS_OF_A_HOST - known.items_read, 0)
        if fresh := [*dict.fromkeys(item for item in items if hash(item) not in known.shared)][:room]:
            known.shared.update(map(hash, fresh))
            known.written.add(hash(entry := " ".join(map(_digest, fresh))))
            self._state.extend_list(name, [entry])

    def catch_up(self, host: str) -> None:
        name, known = self._list_of(host)
        for entry in self._state.read_list(name, known.entries_read):
            known.entries_read += 1
            known.items_read += entry.count(" ") + 1
            if hash(entry) not in known.written:
                known.elsewhere.update(entry.split())

    def knows(self, host: str) -> bool:
        """Whether anyone else had shared something by the last `catch_up`."""
        return bool(self._list_of(host)[1].elsewhere)

    def has_elsewhere(self, host: str, item: Hashable) -> bool:
        return self.knows(host) and _digest(item) in self._list_of(host)[1].elsewhere

    @contextmanager
    def consulted(self, host: str) -> Iterator[None]:
        """Within this, the memory also has what was shown elsewhere. It must not be held over an `await`."""
        elsewhere = self._list_of(host)[1].elsewhere
        self._memory.fallback = lambda item: _digest(item) in elsewhere
        try:
            yield
        finally:
            self._memory.fallback = None

    def _list_of(self, host: str) -> tuple[str, _Host]:
        name = f"shown:{self._config.stored.generation}:{host}"
        known = self._hosts[name] = self._hosts.get(name) or _Host()
        return name, known


def _digest(item: Hashable) -> str:
    """Unlike `hash`, it is the same in every process."""
    return blake2b(_spelled(item).encode(), digest_size=_DIGEST_BYTES).hexdigest()


def _spelled(item: Hashable) -> str:
    if isinstance(item, frozenset):
        return f"{{{','.join(sorted(map(_spelled, item)))}}}"
    return f"({','.join(map(_spelled, item))})" if isinstance(item, tuple) else ascii(item)
