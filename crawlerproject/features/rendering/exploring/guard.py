"""What a page may send once it has been clicked in."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from crawlerproject.core.model.entry import Entry
from crawlerproject.core.policy.actions import command_in
from crawlerproject.core.policy.live_config import LiveConfig
from crawlerproject.core.urls.commands import is_command_label
from crawlerproject.core.urls.media import is_file_suffix, suffix_of
from crawlerproject.core.urls.normal import split_url
from crawlerproject.core.urls.routes import document_url
from crawlerproject.features.rendering.browser.messages import PageRequest
from crawlerproject.features.rendering.browser.view import Control
from crawlerproject.features.rendering.exploring.posts import PostKind, post_kind
from crawlerproject.features.rendering.exploring.trials import Trials, difference
from crawlerproject.features.rendering.gains import without_cache_buster

logger = logging.getLogger(__name__)

_STATIC_TYPES = ("Script", "Stylesheet", "Image", "Font", "Media")
_MOST_POST_KINDS = _MOST_OWN_URLS = 100
# A long number under any other name may be the id of something to delete.
_NAMELESS_CACHE_BUSTER = re.compile(r"[?&]_=\d+$")

# The bodies of a page and of its data, fetched anew. None if that fails.
Reload = Callable[[], Awaitable[list[bytes] | None]]


def may_act(request: PageRequest) -> bool:
    return request.type not in _STATIC_TYPES or not is_file_suffix(suffix_of(split_url(request.url).path))


class ClickGuard:
    """For one page. It adds to the rules that hold for all of a page's requests."""

    def __init__(self, config: LiveConfig, trials: Trials, page: Entry, reload: Reload) -> None:
        self.held: str | None = None  # why a control was not clicked, or its request not sent
        self.is_on_trial = False  # the click under way has sent its control's first request
        self.is_in_chrome = False  # the latest click was in the site's menu, header or footer
        self.control_kind = ""  # of the latest click
        self._config, self._trials, self._page, self._host = config, trials, page, page.host
        self._unprompted: set[str] = set()  # the URLs that it asked for before any click
        self._posts: set[PostKind] = set()
        self._control: Control | None = None
        self._is_one_of_a_list = False
        self._turn = AsyncExitStack()  # holds the turn during a trial
        self._reload = reload
        self._beginning = asyncio.Lock()
        self._before_trial: list[bytes] | None = None

    @property
    def has_trials(self) -> bool:
        return self._config.stored.is_logged_in and not self._config.options.follow_actions

    @property
    def may_hurry(self) -> bool:
        """With a login a timer may act for the user, as one that marks a message as read does."""
        return not self._config.stored.is_logged_in

    @property
    def is_clicking(self) -> bool:
        """Whether a request may now have to wait for a trial."""
        return self._control is not None

    def refusal(self, request: PageRequest) -> str | None:
        """Call it for each request that the other rules allow."""
        options = self._config.options
        if not request.is_after_click:
            if request.method == "POST" and len(self._posts) < _MOST_POST_KINDS:
                self._posts.add(post_kind(request.url, request.body))
            elif request.method == "GET" and may_act(request) and len(self._unprompted) < _MOST_OWN_URLS:
                self._unprompted.add(without_cache_buster(request.url))
            return None
        if request.method == "POST" and options.render_posts != "allow":
            kind = post_kind(request.url, request.body)
            if not any(known.allows(kind) for known in self._posts):
                return "a click may POST only as its page did while loading"
        if may_act(request) and not options.follow_actions and (word := command_in(split_url(request.url))):
            return f"a click caused it, and it says {word}"
        return None

    def note_unsent(self, request: PageRequest) -> None:
        """A POST that names no command may have been the way to more content, so the page says so."""
        if request.method == "POST" and not command_in(split_url(request.url)):
            cause = (
                f"a click's POST to {request.url[:150]} was not sent (render_posts=allow sends every POST)"
            )
            self.held = self.held or cause

    async def may_send(self, request: PageRequest) -> bool:
        """For a request with the login that nothing held can answer. It may begin a trial."""
        if (control := self._control) is None or not may_act(request) or self._is_known_harmless(request):
            return True
        if control.is_chrome:
            return False  # a site's menu is where its settings are
        async with self._beginning:
            if self.is_on_trial or self._trials.is_proved(self._host, control):
                return True
            async with AsyncExitStack() as turn:
                await turn.enter_async_context(self._trials.turn.take())
                # Another page may have had the trial meanwhile.
                if self._trials.is_proved(self._host, control) or self._is_held(control):
                    return self._trials.is_proved(self._host, control)
                self._before_trial = await self._reload()
                if self._control is not control:
                    return False  # the click is over, so nothing would judge it
                self._trials.begin(self._host, control, request.url[:200])
                self.is_on_trial, self._turn = True, turn.pop_all()
        return True

    def _is_known_harmless(self, request: PageRequest) -> bool:
        """The page itself, or what it asks for without a click too, as a poll does."""
        is_unprompted = without_cache_buster(request.url) in self._unprompted
        is_page = _NAMELESS_CACHE_BUSTER.subn("", request.url) == (document_url(self._page.url), 1)
        return request.method == "GET" and (is_unprompted or is_page)

    @asynccontextmanager
    async def clicking(self, control: Control, *, is_one_of_a_list: bool) -> AsyncIterator[bool]:
        """Whether the control may be clicked, which is then done within this."""
        self.is_in_chrome, self.control_kind = control.is_chrome, control.kind
        if not self._config.options.follow_actions and is_command_label(control.label):
            yield False
        elif not self.has_trials:
            yield True
        else:
            self._control, self._is_one_of_a_list = control, is_one_of_a_list
            try:
                # While a trial is open, its control looks as if it were held. `may_send` waits for its end.
                went = self._trials.went(self._host, control, is_one_of_a_list=is_one_of_a_list)
                yield went is None or self._trials.turn.is_taken() or not self._is_held(control)
            finally:
                self._control, self.is_on_trial = None, False
                await self._turn.aclose()

    def _is_held(self, control: Control) -> bool:
        if went := self._trials.went(self._host, control, is_one_of_a_list=self._is_one_of_a_list):
            self.held = self.held or _held(control, went)
        return went is not None

    async def judge(self, *, has_shown: bool) -> None:
        """End a trial. A control only shows if it did show something, and the site's page is as it was."""
        control, before, reload = self._control, self._before_trial, self._reload
        assert control is not None
        if has_shown and before is not None and (after := await reload()) is not None:
            changed = difference(before, after)
            # Some pages differ each time that they are fetched.
            if not changed or ((again := await reload()) and changed <= 2 * difference(after, again)):
                self._trials.clear(self._host, control)
                return
        went = self._trials.went(self._host, control, is_one_of_a_list=False) or ""
        logger.info("%s may have changed something, so no other control like it is clicked", went)
        self.held = self.held or _held(control, went)


def _held(control: Control, went: str) -> str:
    return f'controls like "{control.label[:40]}" are not clicked, since {went} may have acted'
