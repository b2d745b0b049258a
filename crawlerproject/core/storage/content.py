"""Text and metadata under content/. A text that several pages share is stored once."""

import base64
import hashlib
import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from crawlerproject.core.model.attempt import FinishedAttempt
from crawlerproject.core.model.entry import Entry, State
from crawlerproject.core.model.exchange import PERMANENT_REDIRECTS
from crawlerproject.core.model.page import Document
from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.names import document_name
from crawlerproject.core.storage.sink import NOTHING, Sink, Written
from crawlerproject.core.storage.staging import StagingArea
from crawlerproject.core.utils.spool import Spool

_json_fields = json.JSONEncoder(ensure_ascii=False, separators=(",\n  ", ": ")).encode
_json_items = json.JSONEncoder(ensure_ascii=False, separators=(",\n    ", ": ")).encode


class DocumentRow(NamedTuple):
    """A row of the `documents` table."""

    key: str
    name: str
    fingerprint: str
    has_text: bool
    size: int
    metadata: str

    @property
    def suffix(self) -> str:
        return os.path.splitext(str(json.loads(self.metadata)["text_file"]))[1]

    @property
    def text_file(self) -> str:
        return f"content/{self.name}{self.suffix}"

    @property
    def metadata_file(self) -> str:
        return f"content/metadata/{self.name}.json"

    def pointing_at(self, owner: "DocumentRow", metadata: dict[str, Any] | None = None) -> "DocumentRow":
        """This document with its text in `owner`'s file, which may be its own."""
        is_owner = owner.key == self.key
        first = None if is_owner else json.loads(owner.metadata)["url"]
        pointer = {"text_file": owner.text_file, "duplicate_of": first}
        metadata = metadata or json.loads(self.metadata)
        return self._replace(has_text=is_owner, metadata=encoded_metadata(metadata | pointer))

    def with_suffix(self, suffix: str) -> "DocumentRow":
        pointer = {"text_file": f"content/{self.name}{suffix}"}
        return self._replace(metadata=json.dumps(json.loads(self.metadata) | pointer))


def encoded_metadata(metadata: dict[str, Any]) -> str:
    """As `json.dumps` writes it with `indent=2`, which would take four times as long."""
    anchor_texts = metadata.get("anchor_text")
    fields = _json_fields(metadata | {"anchor_text": []} if anchor_texts else metadata)[1:-1]
    if anchor_texts:
        items = _json_items(anchor_texts)[1:-1]
        fields = fields.replace('"anchor_text": []', f'"anchor_text": [\n    {items}\n  ]', 1)
    return f"{{\n  {fields}\n}}\n".encode(errors="replace").decode()


class ContentSink(Sink):
    """Saves texts and their metadata under content/."""

    def __init__(self, staging: StagingArea, db: Database) -> None:
        self._staging = staging
        self._db = db
        self._batch: dict[str, DocumentRow | None] = {}  # None removes
        self._new_texts: dict[str, DocumentRow] = {}  # by fingerprint
        self._signatures: dict[str, bytes | None] = {}  # by fingerprint; None removes

    def size_bound(self, attempt: FinishedAttempt) -> int:
        return len(attempt.document.text.encode(errors="replace")) if attempt.document else 0

    def write(self, attempt: FinishedAttempt) -> Written:
        key, analysis = attempt.entry.key, attempt.analysis
        if (
            attempt.document is None
            and attempt.previous is None
            and not (attempt.retracts or attempt.is_repeat)
        ):
            return NOTHING
        old = self._batch[key] if key in self._batch else next(self._stored("key = ?", key), None)
        if attempt.document is not None:
            return self._write(attempt.entry, attempt.document, old)
        if old is not None and analysis.is_not_modified:
            return Written({"docs": old.has_text})
        has_body = analysis.is_page or (analysis.has_content and attempt.state == State.DONE)
        # A temporary redirect may lead to a wall.
        is_permanent = attempt.response is not None and attempt.response.status in PERMANENT_REDIRECTS
        has_moved = is_permanent and analysis.redirect is not None and attempt.previous is not None
        if old is not None and (has_body or has_moved or attempt.retracts):
            # The page is still there and has no text now. One that is gone keeps its last text.
            freed = self._remove_text(old)
            self._batch[key] = None
            self._staging.move(old.metadata_file, None)
            return Written({"bytes": -freed, "docs": -(attempt.retracts and old.has_text)})
        return NOTHING

    def _write(self, entry: Entry, extracted: Document, old: DocumentRow | None) -> Written:
        text = extracted.text.encode(errors="replace")
        fingerprint = base64.b64encode(hashlib.sha1(text, usedforsecurity=False).digest()).decode()
        freed = self._remove_text(old) if old is not None and old.fingerprint != fingerprint else 0
        document = DocumentRow(
            entry.key, document_name(entry.url, entry.key), fingerprint, False, len(text), "{}"
        ).with_suffix(extracted.suffix)
        owner = self._owner(fingerprint)
        if owner is not None and owner.suffix != extracted.suffix:
            # A text without markup is the same in both formats.
            self._staging.move(owner.text_file, None)
            owner = owner.with_suffix(extracted.suffix)
            self._hand_over(text, owner, self._sharers(fingerprint))
        if extracted.signature:
            self._signatures[fingerprint] = extracted.signature
        document = document.pointing_at(owner or document, extracted.metadata | {"fingerprint": fingerprint})
        if owner is None:
            self._put_text(document, text)
        self._put(document)
        added = 0 if owner else len(text)
        return Written({"docs": document.has_text, "bytes": added - freed}, (owner or document).text_file)

    def _remove_text(self, old: DocumentRow) -> int:
        """Returns the bytes freed. If other pages point to the text, the first of them takes it over."""
        if not old.has_text:
            return 0
        self._batch[old.key] = None
        self._new_texts.pop(old.fingerprint, None)
        if sharers := self._sharers(old.fingerprint):
            self._hand_over(self._staging.read(old.text_file), sharers[0], sharers)
        else:
            self._signatures[old.fingerprint] = None
        self._staging.move(old.text_file, None)
        return 0 if sharers else old.size

    def _sharers(self, fingerprint: str) -> list[DocumentRow]:
        in_batch = [one for one in self._batch.values() if one and one.fingerprint == fingerprint]
        stored = self._stored("fingerprint = ?", fingerprint)
        return [one for one in stored if one.key not in self._batch] + in_batch

    def _hand_over(self, text: bytes, owner: DocumentRow, sharers: list[DocumentRow]) -> None:
        self._put_text(owner.pointing_at(owner), text)
        for sharer in sharers:
            self._put(sharer.pointing_at(owner))

    def _owner(self, fingerprint: str) -> DocumentRow | None:
        if fingerprint in self._new_texts:
            return self._new_texts[fingerprint]
        for owner in self._stored("fingerprint = ? AND has_text = 1", fingerprint):
            current = self._batch.get(owner.key, owner)
            if current is not None and current.fingerprint == fingerprint:
                return current
        return None

    def _put_text(self, owner: DocumentRow, text: bytes) -> None:
        self._new_texts[owner.fingerprint] = owner
        self._staging.put(owner.text_file, Spool(text))

    def _put(self, document: DocumentRow) -> None:
        self._batch[document.key] = document
        self._staging.put(document.metadata_file, Spool(document.metadata.encode()))

    def _stored(self, condition: str, value: str) -> Iterator[DocumentRow]:
        rows = self._db.execute(f"SELECT * FROM documents WHERE {condition} ORDER BY rowid", (value,))
        return map(DocumentRow._make, rows.fetchall())

    def store(self, db: Database) -> None:
        for key, document in self._batch.items():
            if document is None:
                db.execute("DELETE FROM documents WHERE key = ?", (key,))
            else:
                db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?)", document)
        for fingerprint, signature in self._signatures.items():
            if signature is None:
                db.execute("DELETE FROM minhashes WHERE fingerprint = ?", (fingerprint,))
            else:
                db.execute("INSERT OR REPLACE INTO minhashes VALUES (?, ?)", (fingerprint, signature))
        self._signatures.clear()
        self._batch.clear()
        self._new_texts.clear()
