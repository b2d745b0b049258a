"""The hosts that are being waited for. They are kept in the frontier, so all workers and commands agree."""

import time
from dataclasses import asdict, dataclass, replace
from typing import Any

from crawlerproject.core.frontier.contracts import Frontier
from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.policy.shared_notes import SharedNotes

FIRST_PROBE_INTERVAL = 1.0
MAX_PROBE_INTERVAL = 60.0
_PROBE_BACKOFF = 1.6
_PREFIX, _RETRY_AFTER_PREFIX = "hold:", "retry_after:"
_HELD_HOSTS = "held_hosts"
_ALL_HOSTS, _ASKED = "*", "?"
_TROUBLES: dict[str, str] = {
    Reason.HOST_DOWN: "is down",
    Reason.BLOCKED: "is blocking the crawl",
    Reason.LOGGED_OUT: "has logged the crawl out",
}


@dataclass(frozen=True)
class Hold:
    """A host that gets nothing but probes. The field names are stored."""

    host: str
    reason: str  # host_down, blocked or logged_out, with a detail
    controls: list[str]  # URLs that worked before, probed in turn; none if our own network is in doubt
    signature: str | None  # of the page or redirect that the host sends for everything
    is_in_scope: bool
    since: float
    next_probe: float = 0.0
    probes: int = 0
    # Summed from probe to probe, so that the hours for which a laptop sleeps do not count.
    waited: float = 0.0
    interval: float = 0.0  # from the latest probe to the next
    is_interval_asked: bool = False  # by the host, with Retry-After
    is_confirmed: bool = True  # False until a new run has probed for itself

    def is_given_up(self, patience: float) -> bool:
        """After the probe at the end of `patience` has failed, or at that time if none falls on it."""
        has_no_last_probe = self.waited + self.interval > patience + FIRST_PROBE_INTERVAL
        if has_no_last_probe and time.time() >= self.gives_up_at(patience):
            return True
        return self.is_confirmed and self.waited >= patience

    def gives_up_at(self, patience: float) -> float:
        return self.next_probe - self.interval + max(patience - self.waited, 0)

    def as_status(self, patience: float) -> dict[str, Any]:
        """As `Job.status` gives it. The times are Unix times."""
        times = {
            "since": self.since,
            "next_probe": self.next_probe,
            "gives_up_at": self.gives_up_at(patience),
        }
        return {"host": self.host, "reason": self.reason, **times}

    def describe(self) -> str:
        return describe_trouble(self.host, self.reason)


def describe_trouble(host: str, reason: str) -> str:
    return f"{host} {_TROUBLES[code_of(reason)]} ({reason.partition(': ')[2]})"


def describe_wait(host: str, reason: str, since: float, next_probe: float, gives_up_at: float) -> str:
    """One line for the terminal, from the fields of `Hold.as_status`."""
    start, probe, end = (
        time.strftime("%H:%M:%S", time.localtime(at)) for at in (since, next_probe, gives_up_at)
    )
    until = (
        f"waiting until {end}" if gives_up_at > time.time() else "waiting only while other hosts have work"
    )
    return f"{describe_trouble(host, reason)} since {start}: next probe at {probe}, {until}"


class HostHolds:
    """Holds a host by pausing it from one probe to the next."""

    def __init__(self, frontier: Frontier) -> None:
        self._state, self._pacing = frontier.state, frontier.pacing
        self._notes = SharedNotes(frontier.state, _PREFIX)
        self._retry_after = SharedNotes(frontier.state, _RETRY_AFTER_PREFIX)

    def pause_as_asked(self, host: str, seconds: float) -> None:
        """Noted apart from the pause, since workers also pause a host to keep its delay."""
        self._pacing.pause_host(host, seconds)
        with self._retry_after.editing(host) as record:
            record["until"] = max(record.get("until", 0), time.time() + seconds)

    def asked_pause(self, host: str) -> float:
        """What is left of the pause that the host has asked for."""
        return float(max(self._retry_after.newest(host).get("until", 0) - time.time(), 0))

    def of(self, host: str) -> Hold | None:
        """Cheap enough for every request, and up to a second behind other workers."""
        record = self._notes.get(host)
        return Hold(**record) if "reason" in record else None

    def newest(self, host: str) -> Hold | None:
        record = self._notes.newest(host)
        return Hold(**record) if "reason" in record else None

    def all(self) -> list[Hold]:
        return [hold for host in self._state.read_list(_HELD_HOSTS) if (hold := self.newest(host))]

    def lifted_at(self, host: str) -> float:
        """When the host's latest hold ended or failed URLs were retried, or 0. Older failures are void."""
        return float(max(self._notes.get(name).get("lifted_at", 0) for name in (host, _ALL_HOSTS)))

    def was_held_after(self, host: str, moment: float) -> bool:
        record = self._notes.newest(host)
        return "reason" in record or record.get("lifted_at", 0) > moment

    def void_failures(self) -> None:
        self.lift(_ALL_HOSTS)

    def schedule_probe(self, hold: Hold, patience: float) -> Hold:
        """Store the hold, and pause its host until the next probe. One falls on the end of `patience`."""
        interval = min(FIRST_PROBE_INTERVAL * _PROBE_BACKOFF ** min(hold.probes, 20), MAX_PROBE_INTERVAL)
        if hold.waited < patience:
            interval = min(interval, patience - hold.waited)
        interval, is_asked = max(interval, self._pacing.pause_of(hold.host)), self.asked_pause(hold.host) > 0
        hold = replace(hold, interval=interval, next_probe=time.time() + interval, is_interval_asked=is_asked)
        self._state.extend_list(_HELD_HOSTS, [hold.host])
        self._store(hold.host, asdict(hold))
        self._pacing.pause_host(hold.host, interval)
        return hold

    def ask_for_probe(self, host: str) -> None:
        """From any process. Only a worker can end a pause, so it does that in `end_pauses_if_asked`."""
        with self._notes.editing(_ASKED) as asked:
            asked[host] = True

    def end_pauses_if_asked(self) -> None:
        if self._notes.get(_ASKED):
            with self._notes.editing(_ASKED) as asked:
                for hold in filter(None, map(self.newest, asked)):
                    skipped = self._pacing.pause_of(hold.host)
                    self._store(hold.host, asdict(replace(hold, interval=max(hold.interval - skipped, 0))))
                    self._pacing.resume_host(hold.host)
                asked.clear()

    def lift(self, host: str) -> None:
        self._store(host, {"lifted_at": time.time()})

    def start_afresh(self) -> None:
        """A new run has all its patience, and probes at once unless the host has asked for a longer pause."""
        for hold in self.all():
            fresh = replace(hold, since=time.time(), probes=0, waited=0.0, is_confirmed=False)
            if not hold.is_interval_asked:
                self._pacing.resume_host(hold.host)
            pause = self._pacing.pause_of(hold.host)
            self._store(hold.host, asdict(replace(fresh, interval=pause, next_probe=time.time() + pause)))

    def _store(self, host: str, fields: dict[str, object]) -> None:
        with self._notes.editing(host) as record:
            record.clear()
            record.update(fields)
