"""Read and verify one gzipped WARC record, in flat memory.

warcio parses the header, delimits the block and computes the digests. Its ArchiveIterator is too forgiving
for a check: it passes a torn record, a wrong gzip checksum, a wrong Content-Length and missing fields, skips
the digest of a revisit, and reads a line of any length. Those checks are made here.
"""

import io
import re
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from warcio.limitreader import LimitReader
from warcio.statusandheaders import StatusAndHeadersParser
from warcio.utils import Digester

from crawlerproject.core.utils import bounds
from crawlerproject.core.utils.spool import CHUNK_BYTES

_READ_BYTES = 16 * 1024
_MAX_HEAD_BYTES = 8 * bounds.MAX_HEADER_BYTES
_GZIP = 31
_VERSION = "WARC/1.1"
_RECORD_END = b"\r\n\r\n"
_HEADER_PARSER = StatusAndHeadersParser([_VERSION])
# warcio drops a line that is no field without a word.
_WELL_FORMED_HEADER = re.compile(rb"[^\r\n]*\r\n(?>(?:[!#-'*+.0-9A-Z^-z|~-]+:[^\r\n]*\r\n)*)\r\n")
_FIELD_FORMATS = {
    "WARC-Record-ID": re.compile(r"<\S+>"),
    "WARC-Date": re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z"),
    "Content-Length": re.compile(r"[0-9]{1,18}"),
}
# The standard's mandatory fields, and the digests that every record of ours has.
_REQUIRED_FIELDS = ("WARC-Type", *_FIELD_FORMATS, "WARC-Block-Digest")
_CAPTURE_FIELDS = ("WARC-Target-URI", "WARC-Payload-Digest")
_REQUIRED_BY_TYPE = {
    "warcinfo": (),
    "request": ("WARC-Target-URI",),
    "response": _CAPTURE_FIELDS,
    "resource": _CAPTURE_FIELDS,
    "revisit": (*_CAPTURE_FIELDS, "WARC-Profile", "WARC-Refers-To"),
}


class BadRecord(Exception):
    """A WARC record is damaged. The message completes "the record ..."."""


class RecordReader:
    """Reads the record that starts at `offset` and must end by `limit`. Call `payload` or `verify` once."""

    def __init__(self, file: BinaryIO, offset: int, limit: int) -> None:
        self.offset = offset
        self.http_head = b""  # of a response or revisit
        self._fields: dict[str, str] = {}
        self._member = GzipMember(file, offset, limit)
        self._stream = io.BufferedReader(self._member, _READ_BYTES)

    def __getitem__(self, name: str) -> str:
        return self._fields.get(name.lower(), "")

    def verify(self) -> None:
        for _ in self.payload():
            pass

    def find_end(self) -> int | None:
        """Where the next record starts. None if this one's gzip member is damaged."""
        try:
            while self._stream.read(_READ_BYTES):
                pass
        except BadRecord:
            return None
        return self._member.end

    def payload(self) -> Iterator[bytes]:
        """The block after any HTTP head. The fields are set before the first piece.

        BadRecord may be raised after the last piece.
        """
        self._read_fields()
        if self["Content-Type"].startswith("application/http") and self["WARC-Type"] in (
            "response",
            "revisit",
        ):
            # Not parsed by warcio, which ends a head at a line of spaces where the downloader did not.
            self.http_head = self._read_through_empty_line("has no end to its HTTP head")
        payload = LimitReader(self._stream, int(self["Content-Length"]) - len(self.http_head))
        block_digest, payload_digest = Digester("sha1"), Digester("sha1")
        block_digest.update(self.http_head)
        while payload.limit > 0 and (piece := payload.read(CHUNK_BYTES)):
            block_digest.update(piece)
            payload_digest.update(piece)
            yield piece
        if payload.limit or self._stream.read(len(_RECORD_END) + 1) != _RECORD_END:
            raise BadRecord("is not as long as its Content-Length says")
        if self["WARC-Block-Digest"] != str(block_digest):
            raise BadRecord("does not match its WARC-Block-Digest")
        if self["WARC-Type"] in ("response", "resource") and self["WARC-Payload-Digest"] != str(
            payload_digest
        ):
            raise BadRecord("does not match its WARC-Payload-Digest")

    def _read_fields(self) -> None:
        header = self._read_through_empty_line("has no end to its header")
        if not header.startswith(f"{_VERSION}\r\n".encode()):
            raise BadRecord(f"does not start with {_VERSION}")
        self._fields = {
            name.lower(): value for name, value in _HEADER_PARSER.parse(io.BytesIO(header)).headers
        }
        if not _WELL_FORMED_HEADER.fullmatch(header):
            raise BadRecord("has a header line that is no field")
        for name in (*_REQUIRED_FIELDS, *_REQUIRED_BY_TYPE.get(self["WARC-Type"], ())):
            if not self[name]:
                raise BadRecord(f"has no {name}")
            if name in _FIELD_FORMATS and not _FIELD_FORMATS[name].fullmatch(self[name]):
                raise BadRecord(f"has a malformed {name}")
        if self["WARC-Type"] not in _REQUIRED_BY_TYPE:
            raise BadRecord("has an unexpected WARC-Type")

    def _read_through_empty_line(self, problem: str) -> bytes:
        head, readline = bytearray(), self._stream.readline
        while line := readline(_MAX_HEAD_BYTES - len(head)):
            head += line
            if line in (b"\r\n", b"\n"):
                return bytes(head)
        raise BadRecord(problem)


class GzipMember(io.RawIOBase):
    """The content of one gzip member. Reading raises BadRecord if it is torn or damaged."""

    def __init__(self, file: BinaryIO, offset: int, limit: int) -> None:
        self._file, self._position, self._limit = file, file.seek(offset), limit
        # Not ISA-L: another implementation than the writer's makes the better check.
        self._inflater = zlib.decompressobj(_GZIP)

    @property
    def end(self) -> int:
        """The offset after the member, once all of it has been read."""
        return self._position - len(self._inflater.unused_data)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._inflater.eof:
            data = self._inflater.unconsumed_tail
            if not data:
                data = self._file.read(min(_READ_BYTES, self._limit - self._position))
                self._position += len(data)
            try:
                piece = self._inflater.decompress(data, len(buffer))
            except zlib.error as error:
                raise BadRecord(f"has damaged gzip data ({error})") from None
            if piece:
                buffer[: len(piece)] = piece
                return len(piece)
            if not data and not self._inflater.eof:
                raise BadRecord("is torn: its gzip member has no end")
        return 0
