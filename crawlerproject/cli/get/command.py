"""The arguments and the output of `crawler get`."""

import gc
import os
import sys

from crawlerproject.cli.crawl_flags import parse_crawl_arguments
from crawlerproject.core.options import Options, gather_options, parse_options
from crawlerproject.core.utils.wording import printable
from crawlerproject.errors import UsageError

_HELP = """\
usage: crawler get URL... [--text MODE] [--text-format txt|markdown] [crawl options]

Print the main text of each page, PDF or DOCX file as Markdown. A page that needs it is rendered in a browser.
No link is followed, and no folder is left. The exit status is 1 if a URL gives no text.
See `crawler crawl --help` for the other options."""
# Someone waits for the result. Whatever the user gives wins over these.
_DEFAULTS = {"text_format": "markdown", "retries": "1", "retry_wait": "1s", "patience": "0", "junk": "keep"}


def run_get(argv: list[str]) -> int:
    if not {"-h", "--help"}.isdisjoint(argv):
        print(_HELP)
        return 0
    flags, settings = parse_crawl_arguments(argv)
    given = gather_options(flags, settings)
    if not given.get("url"):
        raise UsageError("name at least one URL")
    if fixed := sorted(flags.keys() & {"out", "outputs", "scope", "redis", "seeds"}):
        raise UsageError(f"`get` takes no --{fixed[0]}: use `crawler crawl`")
    gc.disable()  # imports make many objects and no garbage
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or importing NumPy starts a thread for each core
    from crawlerproject.cli.get.plain_page import PlainPage, is_plain_request

    defaults = {name: value for name, value in _DEFAULTS.items() if name not in given}
    page, printer = PlainPage(Options(**parse_options(defaults), **given)), _Printer()
    text = page.text(given["url"][0]) if is_plain_request(given, settings) else None
    status = 0
    if text is not None:
        printer.add(text)
    else:
        from crawlerproject.cli.get.crawled import crawl_texts

        options = defaults | flags | ({"retries": "0"} if page.has_failed else {})
        status, failures = crawl_texts(options, settings, given, page.downloaded, printer.add)
        for failure in failures:
            print(f"error: {printable(failure)}", file=sys.stderr)
    gc.freeze()  # the process ends sooner without a last collection
    return status


class _Printer:
    """Prints texts with an empty line between them."""

    def __init__(self) -> None:
        self._separator = ""

    def add(self, text: str) -> None:
        print(self._separator + _for_output(text.rstrip("\n")))
        self._separator = "\n"


def _for_output(text: str) -> str:
    """A terminal would obey a page's control characters."""
    if not sys.stdout.isatty():
        return text
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))
