"""What runs inside a parser process: pages in on one pipe, answers out on another, in order.

A request is a header and then the details and the body. An answer is a length and then the fields of a
`PageText` or a `Reading`, or a string that says what went wrong, or None to say that the process is warm.
"""

import marshal
import math
import os
import signal
import struct
import sys
from contextlib import suppress
from typing import Any, BinaryIO

from crawlerproject.extract.text import extract_text

REQUEST_HEADER = struct.Struct("!QQ")
ANSWER_HEADER = struct.Struct("!Q")

# The encoding for a text, and the headers for links.
Detail = str | dict[str, str]
Answer = tuple[Any, ...] | str | None

LINKS_MODE = "links"

_PR_SET_PDEATHSIG = 1
_MAX_MESSAGE_CHARS = 200


def request_prefix(body: bytes, url: str, detail: Detail) -> bytes:
    """What goes down the pipe ahead of `body`, which is sent apart so that it is never copied."""
    details = marshal.dumps((str(url), detail))
    return REQUEST_HEADER.pack(len(details), len(body)) + details


def serve(parent: int, requests_fd: int, answers_fd: int, mode: str, timeout: float) -> None:
    _die_with(parent)
    with open(requests_fd, "rb") as requests, open(answers_fd, "wb") as answers:
        # Loads the extractor. If that fails, each page will report why.
        _answer(b"<p>Warming up.</p>", "http://localhost/", {} if mode == LINKS_MODE else "utf-8", mode)
        _send(answers, None)
        while len(header := requests.read(REQUEST_HEADER.size)) == REQUEST_HEADER.size:
            details_size, body_size = REQUEST_HEADER.unpack(header)
            url, detail = marshal.loads(requests.read(details_size))
            body = requests.read(body_size)
            # The parent's timer comes first. This one ends a stuck orphan on systems without prctl.
            signal.alarm(2 * math.ceil(timeout) + 1 if timeout else 0)
            answer = _answer(body, url, detail, mode)
            signal.alarm(0)
            _send(answers, answer)


def _die_with(parent: int) -> None:
    """Leave the killing to the kernel: a watching thread would never run while C code holds the GIL."""
    if sys.platform == "linux":
        with suppress(ImportError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        sys.exit()


def _answer(body: bytes, url: str, detail: Detail, mode: str) -> Answer:
    try:
        if isinstance(detail, str):
            return tuple(vars(extract_text(body, url, detail, mode)).values())
        from crawlerproject.extract.reading import read

        links, *rest = vars(read(url, body, "html", detail)).values()
        return list(map(tuple, links)), *rest
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        return " ".join(f"{type(error).__name__}: {error}".split())[:_MAX_MESSAGE_CHARS]


def _send(answers: BinaryIO, answer: Answer) -> None:
    payload = marshal.dumps(answer)
    answers.write(ANSWER_HEADER.pack(len(payload)) + payload)
    answers.flush()
