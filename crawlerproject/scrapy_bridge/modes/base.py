"""What differs between the generic spider and another project's."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from scrapy import Request
from scrapy.http import Response
from twisted.python.failure import Failure

from crawlerproject.core.model.attempt import Attempt
from crawlerproject.core.model.entry import Claim, Entry

# What the downloader middlewares return: a response, a failure, or another request in this one's place.
DownloadResult = Response | Failure | Request


class SpiderMode(ABC):
    """The steps that depend on whose spider runs. `SiteMode` and `ForeignMode` implement them."""

    # Whether a connection is freed when the callback's first item enters the pipelines.
    releases_at_first_item: ClassVar[bool]

    @abstractmethod
    def open(self) -> bool:
        """The spider opens. Returns whether code other than ours may send requests or get responses."""

    # From a claim to a request.

    @abstractmethod
    def request_for(self, claim: Claim, stored: Request | None) -> tuple[Request, Attempt]:
        """The request to send for a claim, and its attempt. `stored` is the spider's own request, if any."""

    def bypass_engine(self, request: Request, attempt: Attempt) -> bool:
        """Start the request without the engine, if that makes no difference to anyone."""
        return False

    @abstractmethod
    def robots_user_agent(self) -> str | None:
        """The name to look for in robots.txt. None leaves it to each request's User-Agent header."""

    @abstractmethod
    async def download_robots(self, request: Request, attempt: Attempt) -> Response:
        """Download a robots.txt on behalf of an attempt."""

    # From a response to the commit.

    @abstractmethod
    def is_crawled(self, request: Request) -> bool:
        """Whether the response goes to the generic spider's `parse`, so that scope and filters apply."""

    @abstractmethod
    def on_downloader_output(self, result: DownloadResult, request: Request) -> None:
        """See the result of any scheduled request, claimed or not."""

    @abstractmethod
    def on_callback_error(self, attempt: Attempt, error: BaseException) -> None: ...

    @abstractmethod
    def on_request_finished(self, attempt: Attempt) -> None:
        """The last step before the attempt goes to the commit."""

    @abstractmethod
    def propagate_shorter_paths(self) -> None:
        """Deal with some of the done URLs that have since been reached by a shorter path."""

    # From a request to the frontier.

    @abstractmethod
    def storable(self, request: Request) -> Request:
        """The request without what `request_for` added to it, or to the one that it was copied from."""

    @abstractmethod
    def url_key(self, request: Request) -> str | None:
        """The key of a GET's URL, if this request may be stored under it."""

    @abstractmethod
    def is_plain_link(self, request: Request) -> bool:
        """Whether a queued link to the same URL makes this request a duplicate."""

    @abstractmethod
    def depth_of(self, request: Request, parent: Entry) -> int:
        """The depth of a request that a callback made."""

    @abstractmethod
    def on_start_request(self, url: str, *, is_redirect: bool) -> None:
        """A request from the spider's `start`, or its redirect, is about to be queued."""

    @abstractmethod
    def add_start_urls(self, starts: Sequence[str | Request]) -> None:
        """Queue start URLs and requests that arrive while the crawl runs."""
