"""The `crawler` command. Each subcommand imports what it needs, so that steering answers at once."""

import io
import os
import sqlite3
import sys
from collections.abc import Sequence
from importlib import import_module

from crawlerproject.cli.pipes import ignore_closed_pipes
from crawlerproject.core.utils.interrupts import stop_cleanly_on_signals
from crawlerproject.core.utils.wording import did_you_mean, printable, shown
from crawlerproject.errors import CrawlError, UsageError
from crawlerproject.version import __version__

__all__ = ["main"]

# The module of each command, and its line of help.
_COMMANDS = {
    "crawl": ("crawl", "crawl a site, or resume a crawl"),
    "get": ("get.command", "print the main text of a page as Markdown"),
    "links": ("links", "check the links of a site or of a folder of HTML"),
    "login": ("login", "log in to a site, and save the session for a crawl"),
    "status": ("inspect", "show counts, hosts and workers"),
    "why": ("inspect", "tell what became of a URL, and why"),
    "rules": ("steer", "list, add or remove priority rules"),
    "ignore": ("steer", "list, add or remove patterns of URLs to leave out"),
    "junk": ("steer", "list the junk rules that matched, or undo one"),
    "add": ("steer", "add start URLs"),
    "retry": ("steer", "queue the failed URLs again"),
    "set": ("steer", "change the pace or the limits"),
    "pause": ("steer", "start no more requests"),
    "resume": ("steer", "go on after a pause"),
    "dashboard": ("dashboard.command", "watch and steer in a browser"),
    "export": ("export", "rebuild or merge the tables; make a WACZ, a mirror or JSON lines"),
    "extract": ("extract", "extract text from WARC or WACZ files, or again from a crawl"),
    "check": ("check", "verify the WARCs and files; with --replay, that pages replay whole"),
}
# Their exit status matters more than their output.
_WITH_VERDICT = ("crawl", "get", "links", "check")
_HELP = """\
usage: crawler COMMAND ...

Save, map or turn a site into text:

  crawler crawl https://example.com/

commands:
{commands}

All but `crawl`, `get`, `links` and `login` work on a running or a stopped crawl.
`crawler COMMAND --help` tells more."""


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a locale may lack the letters of a URL
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Keeps the interpreter from complaining when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (CrawlError, OSError, sqlite3.Error) as error:
        print(f"error: {printable(error)}", file=sys.stderr)
        return error.exit_status if isinstance(error, CrawlError) else 1


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] in ("-h", "--help", "help"):
        commands = "\n".join(f"  {name:<11}{what}" for name, (_, what) in _COMMANDS.items())
        print(_HELP.format(commands=commands), file=sys.stdout if argv else sys.stderr)
        return 0 if argv else 2
    name, *arguments = argv
    if name == "--version":
        print(f"crawlerproject {__version__}")
        return 0
    if name not in _COMMANDS:
        hint = "; to crawl it, run: crawler crawl URL" if "." in name or "/" in name else ""
        raise UsageError(f"unknown command {shown(name)}{did_you_mean(name, _COMMANDS) or hint}")
    if name in _WITH_VERDICT:
        ignore_closed_pipes()
        stop_cleanly_on_signals()
    status: int | None = getattr(import_module(f"{__name__}.{_COMMANDS[name][0]}"), f"run_{name}")(arguments)
    return status or 0
