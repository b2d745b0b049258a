"""Hold a parser process to a limit on its memory."""

import os
import resource
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NoReturn, TypeVar

from crawlerproject.core.utils.bounds import MAX_PARSER_MEMORY

_CHECK_SECONDS = 0.02
_PAGE_BYTES = resource.getpagesize()
# The system's limit counts memory that is only reserved, so it leaves room above ours.
_SYSTEM_MARGIN = 1.25

_Task = TypeVar("_Task", bound=Callable[..., Any])
_limits: dict[object, int] = {}


def memory_limit(limit: int) -> Callable[[_Task], _Task]:
    """Give a task of the parser pool another limit than the usual one."""

    def register(task: _Task) -> _Task:
        _limits[task] = limit
        return task

    return register


def memory_limit_of(task: object) -> int:
    return _limits.get(task, MAX_PARSER_MEMORY)


def memory_in_use() -> int:
    """Resident bytes. Outside Linux the system tells only the most that there have been."""
    if sys.platform == "linux":
        return _linux_sizes()[1]
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _linux_sizes() -> list[int]:
    return [int(pages) * _PAGE_BYTES for pages in os.pread(_sizes_file(), 256, 0).split()]


@cache
def _sizes_file() -> int:
    """It stays open, since it is read twice for each page."""
    return os.open("/proc/self/statm", os.O_RDONLY)


class MemoryWatch:
    """Calls `on_excess` with the limit, from a thread, when the process passes it.

    A thread does this because macOS enforces no limit on memory, and because a library that is refused
    memory may abort without a word, or return half a result.
    """

    def __init__(self, on_excess: Callable[[int], NoReturn]) -> None:
        self._on_excess = on_excess
        self._limit = 0
        self._is_on = threading.Event()
        # Keeps a late verdict on one task from being taken for the next task's.
        self._verdict = threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def limited_to(self, limit: int) -> Iterator[None]:
        inherited = soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        # The thread cannot run while C code holds the GIL. Linux can stop that code too.
        if sys.platform == "linux":
            most = _linux_sizes()[5] + int(limit * _SYSTEM_MARGIN)
            if soft == resource.RLIM_INFINITY or most < soft:
                resource.setrlimit(resource.RLIMIT_DATA, (most, hard))
        self._limit = limit
        self._is_on.set()
        try:
            yield
        except MemoryError:
            with self._verdict:
                self._on_excess(limit)
        finally:
            with self._verdict:
                self._is_on.clear()
            if sys.platform == "linux":
                resource.setrlimit(resource.RLIMIT_DATA, inherited)

    def _watch(self) -> None:
        while self._is_on.wait():
            with self._verdict:
                if self._is_on.is_set() and memory_in_use() > self._limit:
                    self._on_excess(self._limit)
            time.sleep(_CHECK_SECONDS)
