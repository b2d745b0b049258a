"""What every frontier backend must do."""

import random
import time
from collections import Counter

import pytest

from crawlerproject.core.frontier.records import Acknowledgement, Changes, FrontierLimits
from crawlerproject.core.model.entry import Entry, Flag, State
from tests.support.site import wait_until

LONG = 1000.0


def entry(name, host="a", **fields):
    return Entry(name, name, host, **fields)


def claim_one(frontier):
    return next(iter(frontier.queue.claim(1)), None)


def end(frontier, claim, state=State.DONE, **fields):
    frontier.pacing.release(claim)
    frontier.queue.finish([Acknowledgement(claim, state, **fields)])


def drain(frontier):
    keys = []
    while claim := claim_one(frontier):
        keys.append(claim.entry.key)
        end(frontier, claim)
    return keys


def test_order_is_priority_then_rank_then_arrival_across_hosts(frontier):
    frontier.queue.add(
        [entry("late", rank=1), entry("first"), entry("second", "b"), entry("low", priority=-1)]
    )
    frontier.queue.add([entry("third", is_file=True), entry("urgent", "c", priority=5, rank=9)])
    order = ["urgent", "first", "second", "third", "late", "low"]
    assert [queued.key for queued in frontier.inspector.upcoming(10)] == order
    assert drain(frontier) == order
    assert frontier.queue.is_finished()


def test_reranking_a_queue_of_several_steps_misses_nothing(frontier, monkeypatch):
    monkeypatch.setattr("crawlerproject.core.frontier.sqlite.bulk_updates.BATCH_SIZE", 100)
    frontier.queue.add([entry(str(n), f"h{n % 7}") for n in range(1250)])
    moved = [n for n in range(1250) if not 300 <= n < 600 and n]  # whole steps stay as they are

    changes = frontier.queue.reprioritise(
        lambda url, sponsor_url, base: (base, int(url) * (int(url) in moved))
    )

    assert changes == Changes(moved=len(moved))
    assert drain(frontier)[: len(moved)] == [str(n) for n in reversed(moved)]


def test_claiming_many_keeps_the_order_and_every_limit(frontier):
    frontier.set_limits(FrontierLimits(per_host=2, max_pages=4))
    frontier.queue.add([entry(f"{host}{n}", host, rank=n) for host in "abc" for n in range(3)])
    frontier.queue.add([entry("file", "d", is_file=True, rank=5), entry("urgent", "a", priority=1)])

    def keys(most):
        return [claim.entry.key for claim in frontier.queue.claim(most)]

    assert keys(3) == ["urgent", "a0", "b0"]
    assert keys(10) == ["c0", "file"]
    assert keys(10) == []
    assert frontier.inspector.counts()[State.CLAIMED] == 5


def test_an_entry_comes_back_whole(frontier):
    whole = Entry("k é", "u", "h", True, 6, 1, 2, 3, "p", "s", -4, 5, 6, None, '{"a": "\\u0000"}')
    frontier.queue.add([whole])
    assert frontier.inspector.lookup("k é").entry == whole
    assert claim_one(frontier).entry == whole
    assert frontier.inspector.lookup("unknown") is None


def test_a_known_key_is_queued_once(frontier):
    assert frontier.queue.add([entry("x"), entry("x")]) == 1
    assert drain(frontier) == ["x"]
    assert frontier.queue.add([entry("x")]) == 0
    assert claim_one(frontier) is None


def test_a_shorter_path_or_higher_priority_improves_a_known_entry(frontier):
    frontier.queue.add(
        [entry("out", reason="out_of_scope"), entry("deep", depth=5, rank=5), entry("x", rank=3)]
    )
    frontier.queue.add([entry("y", rank=4), entry("far", depth=9, reason="max_depth")])
    frontier.queue.add([entry("out", is_file=True, rank=9), entry("deep", depth=1, rank=1, parent_url="p")])
    frontier.queue.add(
        [entry("y", priority=1), entry("x", reason="nofollow"), entry("far", depth=7, reason="max_depth")]
    )
    assert drain(frontier) == ["y", "deep", "x", "out"]
    assert frontier.inspector.lookup("deep").entry.parent_url == "p"
    assert frontier.inspector.lookup("far").entry.depth == 7


def test_the_referrer_policy_stays_with_the_parent(frontier):
    lax, strict = Flag.REFERRER_POLICY, 1 << Flag.REFERRER_SHIFT
    frontier.queue.add([entry("x", depth=3, parent_url="a", flags=lax | Flag.EMBEDDED)])
    frontier.queue.add([entry("x", depth=2, parent_url="b", flags=strict | Flag.SITEMAP)])
    frontier.queue.add([entry("x", depth=2, parent_url="c", flags=lax)])
    claim = claim_one(frontier)
    end(frontier, claim)
    for found in (claim.entry, frontier.inspector.lookup("x").entry):
        assert (found.parent_url, found.flags) == ("b", strict | Flag.EMBEDDED | Flag.SITEMAP)


def test_a_done_entry_with_a_shorter_path_is_reported_until_confirmed(frontier):
    frontier.queue.add([entry("x", depth=4)])
    claim = claim_one(frontier)
    frontier.queue.add([entry("x", depth=2)])
    assert frontier.queue.with_shorter_path() == []
    end(frontier, claim)
    first = frontier.queue.with_shorter_path()
    assert [found.depth for found in first] == [2]
    frontier.queue.add([entry("x", depth=0, flags=Flag.START)])
    frontier.queue.confirm_shorter_path(first)
    assert [(found.depth, found.flags) for found in frontier.queue.with_shorter_path()] == [(0, Flag.START)]
    frontier.queue.confirm_shorter_path(frontier.queue.with_shorter_path())
    assert frontier.queue.with_shorter_path() == []


def test_per_host_limit_leaves_other_hosts_free(frontier):
    frontier.queue.add([entry("a1"), entry("a2"), entry("a3"), entry("b1", "b")])
    claims = [claim_one(frontier) for _ in range(3)]
    assert [claim.entry.key for claim in claims] == ["a1", "a2", "b1"]
    assert claim_one(frontier) is None
    assert not frontier.queue.is_finished()
    frontier.pacing.release(claims[0])
    assert claim_one(frontier).entry.key == "a3"


def test_delay_counts_from_the_sending(frontier):
    frontier.set_limits(FrontierLimits(delay=0.1))
    frontier.queue.add([entry("1"), entry("2")])
    claim = claim_one(frontier)
    assert claim.paced
    time.sleep(0.15)
    assert claim_one(frontier) is None
    before = time.monotonic()
    frontier.pacing.sent(claim)
    wait_until(lambda: claim_one(frontier))
    assert time.monotonic() - before >= 0.1


def test_an_unused_claim_costs_no_delay_and_a_new_delay_applies_at_once(frontier):
    frontier.set_limits(FrontierLimits(delay=LONG))
    frontier.queue.add([entry("1"), entry("2"), entry("3")])
    frontier.pacing.release(claim_one(frontier), used=False)
    frontier.pacing.release(claim_one(frontier))
    assert claim_one(frontier) is None
    assert 0 < frontier.queue.seconds_to_wait() <= LONG + 1
    frontier.set_limits(FrontierLimits())
    assert wait_until(lambda: claim_one(frontier)).entry.key == "3"


def test_page_delay_lets_files_through(frontier):
    frontier.set_limits(FrontierLimits(page_delay=LONG))
    frontier.queue.add([entry("p1"), entry("p2"), entry("f1", is_file=True), entry("f2", is_file=True)])
    assert drain(frontier) == ["p1", "f1", "f2"]


def test_trouble_slows_a_host_and_health_frees_it(frontier):
    frontier.queue.add([entry("1"), entry("2"), entry("3")])
    claim = claim_one(frontier)
    before = time.monotonic()
    frontier.pacing.release(claim, troubled=True)
    claim = wait_until(lambda: claim_one(frontier))
    assert time.monotonic() - before >= 0.25
    frontier.pacing.release(claim)
    assert not claim_one(frontier).paced


def test_a_held_host_waits_for_the_holder(frontier):
    frontier.queue.add([entry("1"), entry("2")])
    first, second = claim_one(frontier), claim_one(frontier)
    assert frontier.pacing.hold_host(first)
    assert not frontier.pacing.hold_host(second)
    frontier.pacing.release(second, used=False)
    frontier.queue.finish([Acknowledgement(second, State.QUEUED)])
    assert claim_one(frontier) is None
    end(frontier, first, State.QUEUED)
    assert drain(frontier) == ["1", "2"]


def test_a_claim_may_be_finished_before_it_is_released(frontier):
    frontier.set_limits(FrontierLimits(delay=LONG))
    frontier.queue.add([entry("1")])
    claim = claim_one(frontier)
    frontier.queue.finish([Acknowledgement(claim, State.QUEUED)])
    assert claim_one(frontier) is None
    frontier.pacing.release(claim, used=False)
    assert drain(frontier) == ["1"]


def test_pauses_delays_and_waits_survive_a_restart(backend, frontier):
    frontier.queue.add([entry("retry"), entry("paused", "b"), entry("slow1", "c"), entry("slow2", "c")])
    end(frontier, claim_one(frontier), State.WAITING, wait=LONG, reason="timeout")
    frontier.pacing.pause_host("b", LONG)
    frontier.pacing.set_crawl_delay("c", LONG)
    frontier.close()
    again = backend.open()
    again.join()
    assert drain(again) == ["slow1"]
    assert not again.queue.is_finished()
    assert (again.inspector.lookup("retry").state, again.inspector.lookup("retry").attempts) == (
        State.WAITING,
        1,
    )
    hosts = {host["host"]: host for host in again.inspector.hosts(10)}
    assert hosts["b"]["paused_for"] > LONG / 2
    assert (hosts["c"]["crawl_delay"], hosts["c"]["queued"]) == (LONG, 1)


def test_a_waiting_entry_returns_in_time(frontier):
    frontier.queue.add([entry("x")])
    before = time.monotonic()
    end(frontier, claim_one(frontier), State.WAITING, wait=0.1)
    assert wait_until(lambda: claim_one(frontier)).attempts == 1
    assert time.monotonic() - before >= 0.099


def test_a_dead_workers_claims_return(backend, frontier):
    frontier.queue.add([entry("x")])
    claim_one(frontier)
    backend.kill(frontier)
    heir = backend.open()
    heir.join()
    assert wait_until(lambda: claim_one(heir)).entry.key == "x"


def test_a_claim_ends_once(frontier):
    frontier.queue.add([entry("x")])
    claim = claim_one(frontier)
    end(frontier, claim, totals={"pages": 1}, notes={"n": "v"})
    frontier.queue.finish([Acknowledgement(claim, State.FAILED, totals={"pages": 1})])
    assert (frontier.inspector.lookup("x").state, frontier.state.totals(), frontier.state.note("n")) == (
        State.DONE,
        {"pages": 1},
        "v",
    )
    frontier.state.reset_totals(["pages"])
    assert frontier.state.totals() == {}


@pytest.mark.parametrize("limit", ["pages", "docs"])
def test_page_limits_are_exact_and_spare_files(frontier, limit):
    frontier.set_limits(FrontierLimits(per_host=9, **{f"max_{limit}": 2}))
    frontier.queue.add([*(entry(f"p{n}") for n in range(4)), entry("file", is_file=True)])
    first, second, file = (claim_one(frontier) for _ in range(3))
    assert (file.entry.key, claim_one(frontier)) == ("file", None)
    assert frontier.queue.count_as_page(first)
    assert not frontier.queue.count_as_page(file)
    end(frontier, first, totals={limit: 1})
    end(frontier, second, State.FAILED)
    assert frontier.queue.count_as_page(file)
    assert claim_one(frontier) is None
    end(frontier, file, totals={limit: 1})
    assert frontier.queue.is_finished()
    frontier.set_limits(FrontierLimits())
    assert drain(frontier) == ["p2", "p3"]


def test_max_queue_excludes_until_there_is_room(frontier):
    frontier.set_limits(FrontierLimits(max_queue=2))
    assert frontier.queue.add([*(entry(str(n)) for n in range(5)), entry("start", flags=Flag.START)]) == 3
    assert frontier.inspector.lookup("2").entry.reason == "max_queue"
    drain(frontier)
    assert frontier.queue.reevaluate(lambda entry: setattr(entry, "reason", None)) == Changes(restored=2)


def test_repeat_queues_an_entry_once_more(frontier):
    frontier.queue.add([entry("gate")])
    claim = claim_one(frontier)
    frontier.queue.repeat("gate", 1)
    end(frontier, claim)
    claim = claim_one(frontier)
    assert claim.entry.hops == 1 and claim.entry.flags & Flag.REPEATED
    end(frontier, claim)
    assert frontier.queue.is_finished()
    frontier.queue.repeat("gate", 2)
    assert drain(frontier) == ["gate"]


def test_repeat_holds_for_a_claim_that_fails_afterwards(frontier):
    frontier.queue.add([entry("walled")])
    claim = claim_one(frontier)
    frontier.queue.repeat("walled", 0)
    end(frontier, claim, State.FAILED, reason="soft_404")
    end(frontier, claim_one(frontier), State.FAILED, reason="soft_404")
    assert frontier.queue.is_finished() and frontier.inspector.counts()[State.FAILED] == 1


def test_repeat_takes_back_a_refusal(frontier):
    frontier.queue.add([entry("sample")])
    end(frontier, claim_one(frontier), State.DECLINED, reason="junk: filters /")
    frontier.queue.repeat("sample", 0)
    assert frontier.inspector.counts()[State.DECLINED] == 0
    assert claim_one(frontier).entry.reason is None


def test_changes_by_another_process_count_from_the_next_claim(backend, frontier):
    frontier.queue.add([entry("0"), entry("1"), entry("2"), entry("3", "b"), entry("4", reason="ignored")])
    end(frontier, claim_one(frontier))

    def evaluate(entry):
        entry.priority = 7 if entry.key == "3" else 0
        entry.reason = "ignored" if entry.key == "1" else None

    outsider = backend.open()
    assert outsider.queue.reevaluate(evaluate, keys=["2"]) == Changes()
    assert outsider.queue.reevaluate(evaluate, excluded_too=False) == Changes(moved=1, excluded=1)
    assert outsider.queue.reevaluate(evaluate) == Changes(restored=1)
    outsider.queue.add([entry("new", "c", priority=1)])
    assert drain(frontier) == ["3", "new", "2", "4"]


def test_requeue_by_state_and_reason(frontier):
    frontier.queue.add([entry("1"), entry("2"), entry("3")])
    end(frontier, claim_one(frontier), State.FAILED, reason="timeout")
    end(frontier, claim_one(frontier), State.DECLINED, reason="type: image/png")
    end(frontier, claim_one(frontier), State.DECLINED, reason="robots")
    assert frontier.queue.requeue(State.DECLINED, ["type"]) == 1
    assert frontier.queue.requeue(State.FAILED) == 1
    assert drain(frontier) == ["1", "2"]


def test_config_notes_lists_and_workers_are_shared(backend, frontier):
    other = backend.open()
    assert other.state.read_config() == (0, None)
    assert frontier.state.write_config("mine", 0)
    assert not other.state.write_config("yours", 0)
    assert (other.state.config_version(), other.state.read_config()) == (1, (1, "mine"))
    assert frontier.state.extend_list("starts", ["b", "a", "b"]) == 2
    assert other.state.extend_list("starts", ["a", "c"]) == 1
    assert frontier.state.read_list("starts", 1) == ["a", "c"]
    frontier.heartbeat({"pid": 1})
    assert [worker["pid"] for worker in other.inspector.workers()] == [1]
    frontier.close()
    assert other.inspector.workers() == []


@pytest.mark.parametrize("seed", range(5))
def test_random_walks_agree_with_a_plain_model(frontier, seed):
    rng = random.Random(seed)
    entries, states, open_claims = {}, {}, []

    def evaluate(entry):
        entry.priority = entries[entry.key].priority

    for _ in range(400):
        action = rng.choice(["add", "add", "claim", "claim", "end", "end", "rerank"])
        if action == "add":
            new = entry(
                f"k{len(entries)}", rng.choice("abc"), is_file=rng.random() < 0.3, rank=rng.randrange(3)
            )
            entries[new.key], states[new.key] = new, State.QUEUED
            frontier.queue.add([new])
        elif action == "claim":
            busy = Counter(claim.entry.host for claim in open_claims)
            ready = [
                one for key, one in entries.items() if states[key] == State.QUEUED and busy[one.host] < 2
            ]
            best = min(ready, key=lambda one: (-one.priority, one.rank), default=None)
            claim = claim_one(frontier)
            assert (claim and claim.entry.key) == (best and best.key)
            if claim:
                states[best.key] = State.CLAIMED
                open_claims.append(claim)
        elif action == "end" and open_claims:
            claim = open_claims.pop(rng.randrange(len(open_claims)))
            states[claim.entry.key] = rng.choice([State.DONE, State.FAILED, State.QUEUED, State.WAITING])
            end(frontier, claim, states[claim.entry.key], wait=LONG)
        elif action == "rerank" and entries:
            entries[rng.choice(list(entries))].priority = rng.randrange(-2, 3)
            if rng.random() < 0.5:
                frontier.queue.reevaluate(evaluate)
            else:
                frontier.queue.reprioritise(lambda url, sponsor_url, base: (base, entries[url].priority))
        assert +Counter(frontier.inspector.counts()) == Counter(states.values())
        assert frontier.queue.is_finished() == all(state > State.CLAIMED for state in states.values())
