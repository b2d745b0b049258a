"""Take one page through its states."""

from collections import Counter
from typing import Protocol

from crawlerproject.features.rendering.browser.messages import Snapshot
from crawlerproject.features.rendering.browser.view import Control, PageView, Sight, Whereabouts
from crawlerproject.features.rendering.exploring.guard import ClickGuard
from crawlerproject.features.rendering.exploring.memory import PageMemory, brought_by
from crawlerproject.features.rendering.exploring.plan import ClickPlan, Effect, effect_of, in_crowd, name_of

# Each holds once for the scrolling and once for the clicks. Waits for responses do not count as time.
MOST_LOADS, MOST_SECONDS = 250, 90
# After this many stops that brought nothing, a page's timers no longer hold up the scrolling.
_IDLE_STOPS = 4
_LEAST_ROWS = 5
_MOST_HURRIES = 5


class Loading(Protocol):
    """What answers the page's requests."""

    guard: ClickGuard

    async def before_clicks(self) -> None: ...

    def note_progress(self) -> None:
        """Its latest requests have brought something, so they were no polling."""


class Explorer:
    """Scrolls to the end, lets late content come, and then clicks, unless `memory` is None."""

    def __init__(self, loading: Loading, memory: PageMemory | None) -> None:
        self.bound: str | None = None  # the one that was reached
        self.destinations: dict[str, str] = {}  # by URL, the label of the control that leads there
        self.before_clicks: Snapshot | None = None
        self.has_lost_page = False  # to a router, so it must be loaded again for its other controls
        self._leading_away: set[tuple[str, str, int]] = set()  # the controls that had another page drawn
        self._loading, self._memory = loading, memory
        self._view: PageView
        self._sight = Sight()
        self._loads = self._idle_stops = self._requests = self._hurries = 0
        self._deadline = 0.0
        self._screenshot: bytes | None = None
        self._is_settled, self._is_crowded = True, False
        self._keeps_all = True  # it has thrown nothing away while it was scrolled
        self._controls: list[Control] = []

    async def scroll(self, view: PageView) -> None:
        self._view, self.before_clicks, self.has_lost_page = view, None, False
        self._idle_stops = self._hurries = 0
        self._begin()
        has_moved = False
        while not self._is_at_bound("scrolling") and (await self._scroll_on() or await self._hurry()):
            has_moved = True
        self._keeps_all = not has_moved or await view.start_over()
        await self._note_destinations("")

    async def click(self, view: PageView, screenshot: bytes | None) -> None:
        self._screenshot = screenshot
        if self._memory is None or not (controls := await view.controls()):
            return
        self._begin()
        if not self._keeps_all and max(Counter(one.kind for one in controls).values()) >= _LEAST_ROWS:
            await view.rewind()  # to the rows that a virtual list has thrown away
            controls = await view.controls()
        self._memory.see(controls)
        self._is_crowded |= self._memory.is_crowded(controls)
        plan, may_scroll = ClickPlan(is_crowded=self._is_crowded), not self._keeps_all
        self._see(plan, controls)
        while not self._is_at_bound("clicking"):
            control = plan.next_addition()
            if control is None and may_scroll:
                if may_scroll := await self._scroll_on():
                    self._see(plan, await view.controls())
                continue
            if (control := control or plan.next_change()) is None:
                break
            loads = self._loads
            if (effect := await self._try(control)) is None:
                plan.skip(control)
                continue
            if self.has_lost_page:
                self._memory.start_again()
                return
            if plan.is_repeating and effect == Effect.CONTENT:
                self._loads = loads + 1  # a script may make up more without end
            plan.record(control, effect, self._sight.state, weight=self._sight.weight)
            self._is_crowded = plan.is_crowded
            may_scroll |= effect >= Effect.REVEALED and effect != Effect.DESTINATION
            if self._sight.has_changed:
                self._see(plan, await view.controls())

    def finish(self) -> None:
        """Let later pages know what the clicks have brought."""
        if self._memory is not None:
            self._memory.close(is_crowded=self._is_crowded)

    def _see(self, plan: ClickPlan, controls: list[Control]) -> None:
        assert self._memory is not None
        plan.see(controls)
        self._memory.see(controls)
        self._controls = controls

    async def _try(self, control: Control) -> Effect | None:
        """None if it is not clicked."""
        view, guard, memory = self._view, self._loading.guard, self._memory
        assert memory is not None
        if memory.is_idle(control) or (
            self._leading_away and self._address_of(control) in self._leading_away
        ):
            return None
        async with guard.clicking(control, is_one_of_a_list=self._is_one_of_a_list(control)) as is_allowed:
            if not is_allowed:
                return None
            if self.before_clicks is None:
                self.before_clicks = (await view.snapshot())._replace(screenshot=self._screenshot)
                await self._loading.before_clicks()
                await self._look()
            state, requests = self._sight.state, view.traffic.requests
            whereabouts = await view.click(control)
            found = await self._note_destinations(control.label)
            sight = await self._look_after(control, whereabouts)
            has_shown = bool(sight.items) or control.is_declared
            asked, refused = view.traffic.data_requests(requests), view.traffic.refused
            if self._is_crowded:
                has_failed = bool(asked) and all(one.url in refused for one in asked)
                sight = in_crowd(sight, has_destination=bool(found), has_failed=has_failed)
            effect = effect_of(sight, state, has_destination=bool(found))
            if guard.is_on_trial:
                await guard.judge(has_shown=has_shown and await self._has_kept_row(control))
        memory.record(control, brought_by(control, sight, found, asked, refused))
        return effect

    async def _look_after(self, control: Control, whereabouts: Whereabouts) -> Sight:
        """What a router has drawn belongs to the other page, which the crawl fetches by its URL."""
        if whereabouts == Whereabouts.HERE:
            return await self._look()
        self._leading_away.add(self._address_of(control))
        self.has_lost_page = whereabouts == Whereabouts.GONE
        if not self.has_lost_page:
            await self._look()
        return Sight(wants_to_leave=True)

    def _address_of(self, control: Control) -> tuple[str, str, int]:
        """By which it is known in another load of the page. Each of many cards may have an "Open"."""
        alike = [one for one in self._controls if one[2:4] == control[2:4]]
        return control.label, control.place, alike.index(control)

    def _is_one_of_a_list(self, control: Control) -> bool:
        """Whether its kind stands in rows, each with another label."""
        if control.bar or not self._loading.guard.has_trials:
            return False
        names = Counter(name_of(one) for one in self._controls if one.kind == control.kind)
        return names[name_of(control)] == 1 and len(names) > 2

    async def _has_kept_row(self, control: Control) -> bool:
        """False if it stood in one of several rows, of which there is now one less, or another."""
        before = Counter(one.place for one in self._controls if one.kind == control.kind and not one.bar)
        if len(before) < 2 or control.bar:
            return True
        start = control.place.replace(control.label, "")[:40]
        return any(one.place.replace(one.label, "").startswith(start) for one in await self._view.controls())

    async def _scroll_on(self) -> bool:
        view = self._view
        has_moved, is_loading = await view.scroll(minds_timers=self._idle_stops < _IDLE_STOPS)
        if not has_moved:
            if self._is_settled:
                return False
            is_loading = True  # at its end, a list may yet ask for more
        # A virtual list draws its rows at once, and there may be thousands of steps.
        has_drawn = not is_loading and bool((await self._look()).items)
        self._is_settled = not has_drawn or view.traffic.is_loading
        if self._is_settled:
            await view.settle()
            has_drawn |= bool((await self._look()).items)
        self._idle_stops = 0 if has_drawn else self._idle_stops + 1
        return True

    async def _hurry(self) -> bool:
        self._hurries += 1
        if not self._loading.guard.may_hurry or self._hurries > _MOST_HURRIES or not await self._view.hurry():
            return False
        await self._view.settle()
        await self._look()
        return True

    async def _look(self) -> Sight:
        self._sight = await self._view.look()
        if self._sight.items:
            self._loads += bool(self._view.traffic.data_requests(self._requests))
            self._loading.note_progress()
        self._requests = self._view.traffic.requests
        return self._sight

    async def _note_destinations(self, label: str) -> list[str]:
        found = [url for url in await self._view.destinations() if url not in self.destinations]
        self.destinations |= dict.fromkeys(found, label)
        return found

    def _begin(self) -> None:
        traffic = self._view.traffic
        self._loads, self._requests, self._deadline = 0, traffic.requests, traffic.own_seconds + MOST_SECONDS

    def _is_at_bound(self, doing: str) -> bool:
        if self._loads >= MOST_LOADS:
            self.bound = f"{doing} still brought more after {MOST_LOADS} loads"
        elif self._view.traffic.own_seconds > self._deadline:
            self.bound = f"{doing} had not come to an end after {MOST_SECONDS} s"
        else:
            return False
        return True
