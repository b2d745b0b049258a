"""Print docs/options.md: `python scripts/options_page.py > docs/options.md`."""

import textwrap
from collections.abc import Callable

from crawlerproject.core.options.lists import TYPE_BITS
from crawlerproject.core.options.table import GROUPS, OPTIONS, Option
from crawlerproject.core.utils.bounds import MAX_CRAWL_DELAY, MAX_PRIORITY, MAX_RETRY_AFTER

_INTRODUCTION = """\
# Options

<!-- Generated: python scripts/options_page.py > docs/options.md -->

You can give every option in three ways. If two of them disagree, the one higher in this table wins.

| Way | Example |
|---|---|
| Flag or argument | `crawler crawl URL --max-depth 3`, `scrapy crawl site -a url=URL -a max_depth=3` |
| Config file | `max_depth = 3` in the file named by `--config` or `-a config=` |
| Setting | `-s DEPTH_LIMIT=3`, or the same in `settings.py` |

An unknown option or an invalid value stops the command before it sends any request, with a message that
names the problem. An option that uses one of Scrapy's settings can also be set as `CRAWL_<NAME>`, such as
`CRAWL_MAX_DEPTH`, which wins if both are set.

`crawler crawl --help` shows the everyday options, and `--help-all` shows them all. `--help WORD` explains
those with that word in their name or their group's, such as `--help cookies` or `--help pace`.

The tables distinguish [pages, files and page requisites](links.md#pages-files-and-page-requisites).
"""

_VALUES = r"""## Values

| Kind | Written as |
|---|---|
| Switch | `1`/`0`, `true`/`false`, `yes`/`no` or `on`/`off`, in any case. As a flag: `--flat`, `--no-flat`. |
| `N` | `100000`, `100,000` or `1e5`. For a limit, `0` or `none` means no limit. |
| `SIZE` | A number of bytes, or `30kB`, `2MB`, `1.5 GiB`. `k`, `M`, `G` and `T` are powers of 1000; `Ki`, `Mi`, `Gi` and `Ti` are powers of 1024. |
| `TIME` | A number of seconds, or `500ms`, `90s`, `10m`, `2h`, `1d`, `1h30m`. |
| List (`...`) | Repeat the flag, give a JSON array, or put one entry on each line. One flag also takes several words, as in `--allow /a/ /b/`, up to one that looks like a URL or a host. URLs can also be separated by spaces, and names and numbers by spaces or commas. |
| `REGEX` | A Python regular expression, which may match anywhere in the URL. Spaces and commas are part of the pattern. Nested repetition, such as `(a+)+$`, is refused because it could hang the crawl. |
"""  # noqa: E501

_FILES = r"""## Input files

| Option | File format |
|---|---|
| `config` | TOML or JSON, with the option names as keys. Relative paths are resolved from the file's folder. JSON may have comments and trailing commas. |
| `seeds` | One URL on each line, or a CSV file whose header row has a column named `url`, `address`, `link` or similar. Without a header row, the column that holds URLs is read. A host name without a dot needs its scheme: `http://intranet/`. |
| `cookies` | The Netscape format (cookies.txt) that browser extensions, curl and wget write. The fields may be separated by spaces instead of tabs. |
| `priority_rules=@FILE` | One rule on each line, a CSV file with three columns, or a JSON array. |

All four files may be encoded as UTF-8, UTF-16 or Windows-1252, with any line ending. Byte-order marks,
no-break spaces and blank lines are accepted. Seeds, cookies and rules may also have quotes, header rows,
trailing separators and `#` comments. Anything else is reported with the file name and the line numbers.
An empty seeds file, and a cookies file with no cookie that is still valid, are refused.

UTF-8 is the safest choice. A very short UTF-16 file, or one that is mostly punctuation, needs its byte-order
mark. A file in a similar code page, such as Windows-1250, cannot always be told from Windows-1252.

An example of a config file:

```toml
url = ["https://example.com/docs/"]
deny = ['\.zip$', '/tag/']    # single quotes keep backslashes
max_storage = "2 GB"
priority_rules = [["regex", "/api/", 5], ["domain", "cdn.example.com", -1]]

[headers]
Accept-Language = "de"
```
"""  # noqa: E501

_RULES = f"""\
| Kind of rule | Matches | Flag |
|---|---|---|
| `regex` | URLs in which the pattern is found | `--priority-regex P N` |
| `domain` | That domain and its subdomains | `--priority-domain P N` |
| `hostname` | That host alone | `--priority-hostname P N` |
| `scheme` | `http`, `https`, `ftp` or `ftps` URLs | `--priority-scheme P N` |

Put one rule on each line, or give a JSON array of `[kind, pattern, number]` triples. The flags add their
rules in the order in which you type them. For example, `--priority-regex /api/ 10 --priority-regex /old/ -5`
fetches the API pages first and the old pages last.

A priority is a whole number from -{MAX_PRIORITY:,} to {MAX_PRIORITY:,}. If no rule matches, a page has
priority 0, and a page requisite has the priority of its page. A port or a password in the URL does not
prevent a rule from matching.
"""


def reference() -> str:
    groups = (_group(title, options) for title, options in GROUPS.items())
    return "\n".join([_INTRODUCTION, _VALUES, *groups, _stored(), _FILES])


def _group(title: str, options: list[Option]) -> str:
    rows = "".join(map(_row, options))
    table = f"## {title}\n\n| Option | Flag | Setting | Default | Meaning |\n|---|---|---|---|---|\n{rows}"
    return "\n".join([table, *filter(None, map(_note, options))])


def _row(option: Option) -> str:
    flag = " ".join(filter(None, (option.flag, option.metavar, "..." if option.is_list else "")))
    if option.default is True:
        flag = "--no-" + option.flag[2:]
    return f"| `{option.name}` | `{flag}` | `{option.setting}` | {option.shown_default} | {option.help} |\n"


def _note(option: Option) -> str:
    if option.name == "types":
        bits = ", ".join(f"`{name}` {1 << bit}" for bit, name in enumerate(TYPE_BITS))
        return _paragraph(
            f"The type bits are {bits}. For example, `--types 6` saves images and audio. The last two "
            "stand for every `application/vnd.*` and `application/x-*` type, and `application` includes both."
        )
    if option.name == "delay":
        return _paragraph(
            f"A site's Crawl-delay is obeyed up to {MAX_CRAWL_DELAY:g} seconds, and its Retry-After up to "
            f"{MAX_RETRY_AFTER:g} seconds."
        )
    return _RULES if option.name == "priority_rules" else ""


def _stored() -> str:
    def names(has_trait: Callable[[Option], bool]) -> str:
        return ", ".join(f"`{name}`" for name, option in OPTIONS.items() if has_trait(option))

    introduction = _paragraph(
        "A crawl stores its options, so `crawler crawl --out DIR` is enough to resume it. A later run "
        "changes a stored option only if you give a different value than you gave last time. For example, "
        "if you start with `--delay 1s` and then run `crawler set DIR delay=2s`, repeating the original "
        "command keeps the delay at 2 seconds. Changes made by `crawler rules` are kept in the same way."
    )
    return f"""\
## What a crawl remembers

{introduction}
| | Options |
|---|---|
| Not stored, because they are one-time actions | {names(lambda option: option.once)} |
| Not stored, because they belong to one run or machine | {names(lambda option: option.local)} |
| Not stored, because they are secret; give them again on every run | {names(lambda option: option.secret)}, passwords in URLs |
| Can be changed during a crawl by `crawler set` | {names(lambda option: option.live)} |
"""  # noqa: E501


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 110, break_on_hyphens=False) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
