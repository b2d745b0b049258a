"""The `priority_rules` option, where `@path` stands for the rules in a file."""

import os
import re

from crawlerproject.errors import UsageError
from crawlerproject.options.scalars import unquoted
from crawlerproject.options.textfile import (
    SEPARATORS,
    cells,
    file_name,
    line_error,
    numbered_lines,
    read_text,
)
from crawlerproject.urls.priority import Rule, make_rule, parse_rule_line, parse_rules

_HEADING = r"(?i)\W*(?:kind|type|rule)\W+(?:pattern|value|match)\W+(?:priority|number)\W*"


def priority_rules(value: object, folder: str = "") -> tuple[Rule, ...]:
    """`folder` is where a relative `@path` starts."""
    if _is_reference(value):
        return read_rules(os.path.join(folder, os.path.expanduser(unquoted(str(value).strip()[1:]))))
    if isinstance(value, list | tuple) and any(map(_is_reference, value)) and not str(value[0]).isalpha():
        return tuple(rule for entry in value for rule in priority_rules(entry, folder))
    return () if value is None else parse_rules(value)


def read_rules(path: str) -> tuple[Rule, ...]:
    text = read_text(path)
    if text.lstrip().startswith(("[", "{")):
        try:
            return parse_rules(text)
        except UsageError as error:
            raise UsageError(f"{file_name(path)}, {error}") from None
    lines = list(numbered_lines(text))
    heading = next((index for index, (_, line) in enumerate(lines[:10]) if re.fullmatch(_HEADING, line)), -1)
    rules = []
    for index, (number, line) in enumerate(lines):
        try:
            if not re.fullmatch(_HEADING, line):
                rules.append(_rule(line))
        except UsageError as error:
            is_title = index < heading and not rules
            if not is_title:
                raise line_error(path, number, error) from None
    return tuple(rules)


def _is_reference(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith("@")


def _rule(line: str) -> Rule:
    line = line.strip(" " + SEPARATORS)
    if separator := re.match(r'"?\w+"? *([,;|]|\t(?=")|(?<=")\t)', line):
        row = cells(line, separator[1])
        if len(row) >= 3:
            if len(row) > 3 and not row[3].startswith("#"):
                raise UsageError(f"a rule has 3 cells and this row has {len(row)}; put the pattern in quotes")
            return make_rule(*row[:3])
    if line.startswith('"') and len(row := cells(line, ",")) == 1:
        line = row[0]
    return parse_rule_line(unquoted(line))
