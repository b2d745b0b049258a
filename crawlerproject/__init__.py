"""Save, map or turn a site into text. docs/python.md lists the public names."""

from importlib import import_module
from typing import TYPE_CHECKING

from crawlerproject.errors import CrawlError, UsageError
from crawlerproject.version import __version__

if TYPE_CHECKING:
    from crawlerproject.addon import Addon
    from crawlerproject.job import Job

__all__ = ["Addon", "CrawlError", "Job", "UsageError", "__version__"]


def __getattr__(name: str) -> object:
    # On demand, so that steering does not load Scrapy.
    if name in ("Addon", "Job"):
        return getattr(import_module(f"{__name__}.{name.lower()}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
