"""What hosts have shown, within a bounded size."""

from collections.abc import Callable, Hashable, Iterable

_REMEMBERED = 200_000  # and as many again from before


class Memory:
    """A set of bounded size for all hosts. It forgets what has not come up for long."""

    def __init__(self) -> None:
        self.fallback: Callable[[Hashable], bool] | None = None  # is asked about what is not here
        self._recent: set[int] = set()
        self._earlier: set[int] = set()

    def has(self, host: str, item: Hashable) -> bool:
        is_here = (digest := hash(item) ^ hash(host)) in self._recent or digest in self._earlier
        return is_here or (self.fallback is not None and self.fallback(item))

    def add(self, host: str, items: Iterable[Hashable]) -> None:
        if len(self._recent) > _REMEMBERED:
            self._recent, self._earlier = set(), self._recent
        self._recent.update(map(hash(host).__xor__, map(hash, items)))
