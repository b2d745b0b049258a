"""The command line of `crawler crawl`, derived from the option table.

argparse cannot take a pattern that starts with a dash, and reads `--robots off` as a flag and a URL.
"""

import os
import re
from collections import deque

from crawlerproject.cli.crawl_help import full_help, help_on, short_help
from crawlerproject.core.options.gather import nearest_option
from crawlerproject.core.options.scalars import SWITCH_WORDS, switch
from crawlerproject.core.options.table import OPTIONS, Option
from crawlerproject.core.urls.priority import KINDS
from crawlerproject.core.utils.wording import nearest, shown
from crawlerproject.errors import UsageError
from crawlerproject.version import __version__

_SHORT = {"-o": "--out", "-s": "--set", "-h": "--help"}
_DASHES = ("-", "\N{EN DASH}", "\N{EM DASH}")
# A scheme, or a host with a dot or a port. A header has a space after its colon.
_START_OF_URL = re.compile(r"[\w+.-]+:\S|//|\[[\d:a-f]+\]|(?:localhost|\w[\w-]*\.[\w.-]+)(?![^/?#:\s])", re.I)
_FLAGS = {option.flag: option for option in OPTIONS.values()}
_NEGATIONS = {"--no-" + flag[2:]: option for flag, option in _FLAGS.items() if option.is_switch}
_RULE_FLAGS = {f"--priority-{kind}": kind for kind in KINDS}
_ALL_FLAGS = (*_FLAGS, *_NEGATIONS, *_RULE_FLAGS, "--config", "--set", "--help", "--help-all", "--version")


def parse_crawl_arguments(
    argv: list[str], *, with_jsonl: bool = False
) -> tuple[dict[str, object], dict[str, str]]:
    """The spider arguments as typed, and the `-s` settings. `--help` and `--version` print and exit."""
    line = _CommandLine(argv, ("--config", "--jsonl") if with_jsonl else ("--config",))
    return {**line.single, **line.repeated}, line.settings


class _CommandLine:
    def __init__(self, argv: list[str], file_flags: tuple[str, ...]) -> None:
        self._file_flags = file_flags
        self.single: dict[str, object] = {}
        self.repeated: dict[str, list[object]] = {}
        self.settings: dict[str, str] = {}
        self._words = deque(argv)
        flag = ""
        while self._words:
            word = self._words.popleft()
            if word == "--":
                while self._words:
                    self._append("url", self._words.popleft())
            elif word.startswith(_DASHES):
                flag, attached = _split_flag(word)
                self._read_flag(flag, attached)
            elif name := _option_set_by(word):
                raise UsageError(f"{name}=... is not a URL; write {OPTIONS[name].flag} VALUE")
            else:
                _refuse_stray(word, flag)
                self._append("url", word)

    def _read_flag(self, flag: str, attached: str | None) -> None:
        if flag == "--help":
            print(help_on(attached or next(iter(self._words), "")) or short_help())
            raise SystemExit(0)
        if flag in ("--help-all", "--version"):
            print(full_help() if flag == "--help-all" else f"crawlerproject {__version__}")
            raise SystemExit(0)
        if flag in self._file_flags:
            if flag[2:] in self.single:
                raise UsageError(f"{flag} can be given only once")
            self.single[flag[2:]] = self._value(flag, attached, "FILE")
        elif flag == "--set":
            name, equals, value = self._value("-s", attached, "NAME=VALUE").partition("=")
            if not name or not equals:
                raise UsageError(f"-s needs NAME=VALUE, not {shown(name)}")
            self.settings[name] = value
        elif flag in _RULE_FLAGS:
            pattern = self._value(flag, attached, "PATTERN NUMBER")
            self._append(
                "priority_rules", [_RULE_FLAGS[flag], pattern, self._value(flag, None, "PATTERN NUMBER")]
            )
        elif flag in _NEGATIONS:
            if attached is not None:
                raise UsageError(f"{flag} takes no value")
            self.single[_NEGATIONS[flag].name] = False
        elif flag in _FLAGS:
            self._read_option(_FLAGS[flag], attached)
        else:
            raise UsageError(f"unknown flag {shown(flag)}; {_advice(flag)}")

    def _read_option(self, option: Option, attached: str | None) -> None:
        if option.is_switch:
            if attached is None and self._words and self._words[0].lower() in SWITCH_WORDS:
                attached = self._words.popleft()
            try:
                self.single[option.name] = attached is None or switch(attached)
            except UsageError as error:
                raise UsageError(f"{option.name}: {error}") from None
        elif option.is_list:
            self._append(option.name, self._value(option.flag, attached, option.metavar))
            while self._words and option.name != "url" and _is_further_value(self._words[0]):
                self._append(option.name, self._words.popleft())
        else:
            self.single[option.name] = self._value(option.flag, attached, option.metavar)

    def _value(self, flag: str, attached: str | None, metavar: str) -> str:
        if attached is not None:
            return attached
        if not self._words or self._words[0].startswith("--") or self._words[0] in _SHORT:
            raise UsageError(f"{flag} needs a value: {flag} {metavar}")
        return self._words.popleft()

    def _append(self, name: str, value: object) -> None:
        self.repeated.setdefault(name, []).append(value)


def _split_flag(word: str) -> tuple[str, str | None]:
    """The long flag, and the value if it is in the same word."""
    word = re.sub("^[\N{EN DASH}\N{EM DASH}]-?", "--", word)  # pasted from a word processor
    if word in _SHORT:
        return _SHORT[word], None
    if re.match(r"-s[A-Z_]+=|-[so]=", word):
        return _SHORT[word[:2]], word[2:].removeprefix("=")
    flag, equals, value = word.partition("=")
    return flag.replace("_", "-"), value if equals else None


def _option_set_by(word: str) -> str | None:
    name, equals, _ = word.partition("=")
    return name if equals and name in OPTIONS else None


def _is_further_value(word: str) -> bool:
    """A list's flag takes the words after it, as in `--allow /a/ /b/`, up to one that may mean more."""
    if word.startswith(_DASHES) or _option_set_by(word) or _START_OF_URL.match(word):
        return False
    return not (os.path.isfile(word) or _is_crawl_folder(word))


def _is_crawl_folder(word: str) -> bool:
    return os.path.isfile(os.path.join(word, "crawl.sqlite3"))


def _refuse_stray(word: str, last_flag: str) -> None:
    """Almost any word is a valid host, and would be looked up and retried as one."""
    if ":" in word or word.startswith("//"):
        return
    host = word.partition("/")[0]
    if os.path.isfile(word):
        advice = "to read start URLs from a file, use --seeds; for options, --config"
    elif _is_crawl_folder(word) and (host != word or "." not in word):
        advice = "to resume the crawl in that folder, put --out before it"
    elif host == "localhost" or ("." in host and not re.fullmatch(r"\d*\.\d+[a-z]*", host)):
        return
    elif last_flag == "--wait":
        advice = "--wait keeps a crawl open for more URLs, and --delay sets the time between requests"
    else:
        advice = "a host with no dot needs http:// or https://"
    raise UsageError(f"{shown(word)} is not a URL: {advice}")


def _advice(flag: str) -> str:
    if flag == "-":
        return "to read URLs from standard input, write --seeds -"
    if flag == "-a":
        return "write --max-depth 3 where Scrapy has -a max_depth=3"
    if flag in ("-r", "--recursive", "-p", "--page-requisites", "-np", "--no-parent", "-c", "--continue"):
        return "leave it out: a crawl does that by default"
    if flag in ("-m", "--mirror", "-k", "--convert-links"):
        return "crawl first, then run: crawler export OUT --mirror DIR"
    name = flag.lstrip("-")
    option = OPTIONS.get(nearest_option(name) or "")
    by_spelling = nearest(name, [known[2:] for known in _ALL_FLAGS])
    if option and not name.startswith(("no-", "priority-", "vers", "hel")):
        return f"did you mean {'--no-verify-tls' if name == 'insecure' else option.flag}?"
    return f"did you mean --{by_spelling}?" if by_spelling else "see crawler crawl --help-all"
