"""The parent's end of one parser process: its start, its two non-blocking pipes and its end."""

import fcntl
import marshal
import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from crawlerproject.core.extract.pool.worker import REPLY_HEADER, Reply, serve
from crawlerproject.core.utils.bounds import MIB
from crawlerproject.core.utils.child_process import start_child
from crawlerproject.core.utils.cores import usable_cores

# Roomy pipes let a process go from page to page while the event loop is busy elsewhere.
PIPE_BYTES = MIB
_READ_BYTES = 64 * 1024


class ParserProcess:
    """One running parser, with the bytes queued for it and received from it."""

    def __init__(self, text_mode: str | None, timeout: float, *, loads_models: bool = False) -> None:
        with ExitStack() as child_ends, ExitStack() as our_ends:
            requests, self.requests_fd = _pipe()
            child_ends.callback(os.close, requests)
            our_ends.callback(os.close, self.requests_fd)
            self.replies_fd, replies = _pipe()
            child_ends.callback(os.close, replies)
            our_ends.callback(os.close, self.replies_fd)
            self._popen = start_child(
                serve, requests, replies, text_mode, timeout, loads_models, pass_fds=(requests, replies)
            )
            our_ends.pop_all()
        os.set_blocking(self.requests_fd, False)
        os.set_blocking(self.replies_fd, False)
        self.pid = self._popen.pid
        self.bytes_queued = 0
        self.bytes_sent = 0
        self.bytes_received = 0
        self.hung_up = False
        self._outgoing: deque[memoryview] = deque()
        self._incoming = bytearray()

    def queue(self, *chunks: bytes) -> None:
        self._outgoing.extend(map(memoryview, chunks))
        self.bytes_queued += sum(map(len, chunks))

    def flush(self) -> bool:
        """Send what the pipe will take, and tell whether more remains."""
        try:
            while self._outgoing:
                sent = os.writev(self.requests_fd, self._outgoing)
                self.bytes_sent += sent
                while self._outgoing and sent >= len(self._outgoing[0]):
                    sent -= len(self._outgoing.popleft())
                if sent:
                    self._outgoing[0] = self._outgoing[0][sent:]
        except BlockingIOError:
            return True
        except BrokenPipeError:
            # The death is reported by the other pipe, after any replies that are still in it.
            self._outgoing.clear()
        return False

    def receive(self) -> list[Reply]:
        """Return the replies that have arrived whole."""
        with suppress(BlockingIOError):
            while chunk := os.read(self.replies_fd, _READ_BYTES):
                self._incoming += chunk
                self.bytes_received += len(chunk)
            self.hung_up = True
        replies = []
        while len(self._incoming) >= REPLY_HEADER.size:
            end = REPLY_HEADER.size + REPLY_HEADER.unpack_from(self._incoming)[0]
            if len(self._incoming) < end:
                break
            replies.append(marshal.loads(self._incoming[REPLY_HEADER.size : end]))
            del self._incoming[:end]
        return replies

    def kill(self) -> None:
        self._popen.kill()
        os.close(self.requests_fd)
        os.close(self.replies_fd)

    def cause_of_death(self) -> str | None:
        """Reap the process and say how it ended, or return None if it has not ended yet."""
        status = self._popen.poll()
        if status is None:
            return None
        if status >= 0:
            return f"exit status {status}"
        try:
            return signal.Signals(-status).name
        except ValueError:
            return f"signal {-status}"

    def reap(self) -> None:
        """Wait out the moment that a killed process takes to go."""
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(timeout=2)


_started_ahead: dict[tuple[str | None, float], ParserProcess] = {}


@contextmanager
def head_start(text_mode: str | None, timeout: float, *, loads_models: bool = True) -> Iterator[None]:
    """Have a parser start on another core, while this process imports Scrapy."""
    if usable_cores() > 1 and not _started_ahead:
        with suppress(OSError):
            _started_ahead[text_mode, timeout] = ParserProcess(text_mode, timeout, loads_models=loads_models)
    try:
        yield
    finally:
        if unused := _started_ahead.pop((text_mode, timeout), None):
            unused.kill()
            unused.reap()


def take_or_start(text_mode: str | None, timeout: float) -> ParserProcess:
    return _started_ahead.pop((text_mode, timeout), None) or ParserProcess(text_mode, timeout)


def _pipe() -> tuple[int, int]:
    ends = os.pipe()
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(ends[0], fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return ends
