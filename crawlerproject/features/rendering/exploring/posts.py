"""Whether a click's POST is of the same kind as one that its page sent while loading."""

import json
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl

from crawlerproject.core.urls.normal import split_url

# Where one address serves many commands, such a field says which.
_COMMAND_FIELD = re.compile(
    r".*(?:action|method|cmd|command|operation(?:name)?|event(?:target)?)|op|do|act|task|fn|func|type"
)
_GRAPHQL = re.compile(r"\s*(?:#.*\s*)*(?:query|mutation|subscription|fragment)\b[^{]*\{|\s*\{")
_NUMBER = re.compile(r"\d+")
_WRITES = re.compile(r"\b(?:mutation|subscription)\b")
_FORM_PART = re.compile(r'name="([^"]*)"\r\n\r\n([^\r]*)')
_TURNED_ON = ("true", "on", "yes")
_FORM = re.compile(r"[\w.%\[\]-]+=")


class PostKind(NamedTuple):
    """A POST without what chooses a page or an item."""

    address: str
    commands: frozenset[tuple[str, str]]
    fields: frozenset[str]
    switches: frozenset[str] = frozenset()  # the fields that are turned on

    def allows(self, other: "PostKind") -> bool:
        """The other may have more fields, such as a cursor, but may turn nothing more on."""
        has_its_fields = self.fields <= other.fields and (bool(self.fields) or not other.fields)
        return self[:2] == other[:2] and has_its_fields and other.switches <= self.switches


def post_kind(url: str, body: bytes) -> PostKind:
    parts, text = split_url(url), body.decode(errors="replace")
    address = parts.host + _NUMBER.sub("#", parts.path)
    fields = [*parse_qsl(parts.query or "", keep_blank_values=True), *_fields_of(text)]
    documents = [value for name, value in fields if name in ("query", "") and _GRAPHQL.match(value)]
    if documents and not any(map(_WRITES.search, documents)):
        # By its specification, a GraphQL query only reads.
        return PostKind(address, frozenset([("GraphQL", "query")]), frozenset())
    commands = {(name, value) for name, value in fields if _COMMAND_FIELD.fullmatch(name.lower())}
    commands |= {("GraphQL", document) for document in documents}
    commands |= {(name, _NUMBER.sub("#", value)) for name, value in fields if not name}
    commands |= {(name, value) for name, value in fields if name == "extensions"}  # a persisted query
    switches = frozenset(name for name, value in fields if value.lower() in _TURNED_ON)
    return PostKind(address, frozenset(commands), frozenset(name for name, _ in fields), switches)


def _fields_of(body: str) -> list[tuple[str, str]]:
    """A body that has no fields is one field without a name."""
    with suppress(ValueError, RecursionError):
        parsed = json.loads(body)
        batch = parsed if isinstance(parsed, list) else [parsed]
        if all(isinstance(one, dict) for one in batch):
            return [(name, str(value)) for one in batch for name, value in one.items()]
    if body.startswith("--") and (parts := _FORM_PART.findall(body)):
        return parts
    if _FORM.match(body):
        return parse_qsl(body, keep_blank_values=True)
    return [("", body)] if body else []
