"""Errors whose message is meant for the user: one line, no traceback."""

__all__ = ["CrawlError", "UsageError"]


class CrawlError(Exception):
    """The crawler cannot do its job. The `crawler` command exits with 1."""

    exit_status = 1


class UsageError(CrawlError, ValueError):
    """A bad option, value or input file. The `crawler` command exits with 2."""

    exit_status = 2
