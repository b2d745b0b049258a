"""The commands that change a crawl."""

import math
import os

from crawlerproject.cli.parsing import JobParser
from crawlerproject.cli.typed_urls import doubt_about, split_urls
from crawlerproject.core.options import OPTIONS, parse_options
from crawlerproject.core.policy.junk_rules import JunkRule, describe_junk_rule
from crawlerproject.core.utils.wording import counted, printable, shown
from crawlerproject.errors import UsageError
from crawlerproject.job import Job


def _number(word: str) -> int:
    if not word.isdecimal():
        raise UsageError(f"{shown(word)} is not a number from the list")
    return int(word)


def _print_numbered(lines: list[str], noun: str) -> None:
    print(
        "\n".join(f"{number:>3}  {printable(line)}" for number, line in enumerate(lines, 1)) or f"No {noun}."
    )


def _unless_running(job: Job) -> str:
    return "" if job.status(hosts=0)["running"] else " The crawl is not running; this holds when it resumes."


def run_rules(argv: list[str]) -> None:
    parser = JobParser(
        "rules",
        "list | add KIND PATTERN NUMBER [--at N] | remove N",
        "The first rule that matches a URL gives its priority, and higher goes first.\n"
        "KIND is regex, domain, hostname or scheme. For example:\n\n"
        "  crawler rules download/example.com add regex /forum/ 10",
    )
    parser.add_argument(
        "--at", metavar="N", default="1", help="the new rule's number (default: 1, the first)"
    )
    job, flags, words = parser.open(argv, 0, 4)
    with job:
        match words:
            case [] | ["list"]:
                _print_numbered([" ".join(map(str, rule)) for rule in job.rules()], "rules")
            case ["add", kind, pattern, priority]:
                moved = job.add_rule(kind, pattern, priority, at=_number(flags.at))
                print(f"Added rule {flags.at}: {counted(moved, 'queued URL')} moved.")
            case ["remove", number]:
                moved = job.remove_rule(_number(number))
                print(f"Removed rule {number}: {counted(moved, 'queued URL')} moved.")
            case _:
                parser.error(f"cannot understand {shown(' '.join(words))}")


def run_ignore(argv: list[str]) -> None:
    parser = JobParser(
        "ignore",
        "list | add REGEX | remove N",
        "A URL in which an ignore pattern is found is not fetched. Removing the pattern brings it back.",
    )
    job, _, words = parser.open(argv, 0, 2)
    with job:
        match words:
            case [] | ["list"]:
                _print_numbered(job.ignores(), "ignore patterns")
            case ["add", regex]:
                print(f"Ignoring {shown(regex)}: {counted(job.add_ignore(regex), 'URL')} left the queue.")
            case ["remove", number]:
                restored = job.remove_ignore(_number(number))
                print(f"Removed ignore {number}: {counted(restored, 'URL')} returned to the queue.")
            case _:
                parser.error(f"cannot understand {shown(' '.join(words))}")


def run_junk(argv: list[str]) -> None:
    parser = JobParser(
        "junk",
        "list | keep N | skip N",
        "List the junk rules that matched, each with its count and an example.\n"
        "`keep` undoes the rule with that number or name, and its URLs return to the queue.\n"
        "`skip` applies it again.",
    )
    job, _, words = parser.open(argv, 0, math.inf)
    with job:
        match words:
            case [] | ["list"]:
                lines = [line for rule in job.junk_rules() for line in describe_junk_rule(JunkRule(**rule))]
                print("\n".join(map(printable, lines)) or "No junk rule has matched.")
            case ["skip", *name] if name:
                rule = " ".join(name)
                job.skip_junk(int(rule) if rule.isdecimal() else rule)
                print(f"Rule {printable(rule)} applies again.")
            case ["keep", *name] if name:
                rule = " ".join(name)
                restored = counted(job.keep_junk(int(rule) if rule.isdecimal() else rule), "URL")
                print(
                    f"Undid rule {printable(rule)}: {restored} returned to the queue.{_unless_running(job)}"
                )
                if any(
                    one["evidence"] for one in job.junk_rules() if rule in (one["name"], str(one["number"]))
                ):
                    print("Such URLs may have no end, so give the crawl a limit such as --max-pages.")
            case _:
                parser.error(f"cannot understand {shown(' '.join(words))}")


def run_add(argv: list[str]) -> None:
    parser = JobParser("add", "URL...", "Add start URLs. Each brings its folder into scope.")
    job, _, words = parser.open(argv, 1, math.inf)
    with job:
        if files := [word for word in words if word.startswith("/") and os.path.isfile(word)]:
            raise UsageError(f"{shown(files[0])} is a file: give a list of URLs to `crawler crawl --seeds`")
        urls = [url for word in words for url in split_urls(word) or [word]]
        queued = job.add(*urls)
        others = " `crawler why` tells about those that were not." if queued < len(urls) else ""
        notes = others + doubt_about(urls) + _unless_running(job)
        print(f"Queued {queued:,} of {counted(len(urls), 'URL')}.{notes}")


def run_retry(argv: list[str]) -> None:
    job, _, _ = JobParser("retry", "", "Queue the failed URLs again, each with all its tries.").open(argv)
    with job:
        queued = job.retry()
        print(f"Queued {counted(queued, 'failed URL')} again.{_unless_running(job) if queued else ''}")


def run_set(argv: list[str]) -> None:
    names = "\n".join(f"  {name}" for name, option in OPTIONS.items() if option.live)
    parser = JobParser("set", "NAME=VALUE...", f"Change the pace or the limits. These can be set:\n\n{names}")
    job, _, words = parser.open(argv, 1, math.inf)
    with job:
        if lone := [word for word in words if "=" not in word]:
            parser.error(f"{shown(lone[0])} is not NAME=VALUE")
        values = {name: value for name, _, value in (word.partition("=") for word in words)}
        if "max_time" in parse_options(values) and not job.status(hosts=0)["running"]:
            raise UsageError("max_time holds for one run, and none is under way: give it to `crawler crawl`")
        job.set(**values)
        print(f"Set {printable(', '.join(words))}.{_unless_running(job)}")


def run_pause(argv: list[str]) -> None:
    job, _, _ = JobParser("pause", "", "Let the downloads under way end, and start no more.").open(argv)
    with job:
        job.pause()
        is_running = job.status(hosts=0)["running"]
        print("Paused." if is_running else "The crawl is not running, and a new run starts unpaused.")


def run_resume(argv: list[str]) -> None:
    job, _, _ = JobParser("resume", "", "Go on after `crawler pause`.").open(argv)
    with job:
        job.resume()
        is_running = job.status(hosts=0)["running"]
        print("Resumed." if is_running else "The crawl is not running: start it again with `crawler crawl`.")
