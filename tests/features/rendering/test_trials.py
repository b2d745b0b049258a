import asyncio

from crawlerproject.features.rendering.exploring import trials
from crawlerproject.features.rendering.exploring.trials import Turn


class SharedList:
    """The part of a crawl's state that a turn uses."""

    def __init__(self, *values):
        self.values = list(values)

    def extend_list(self, name, values):
        self.values += (new := [value for value in values if value not in self.values])
        return len(new)

    def read_list(self, name, start=0):
        return self.values[start:]


def test_workers_have_their_trials_one_at_a_time():
    state, events = SharedList(), []

    async def try_controls(turn):
        for _ in range(2):
            async with turn.take():
                events.append("begins")
                await asyncio.sleep(0)
                assert Turn(state).is_taken()
                events.append("ends")

    async def crawl():
        await asyncio.gather(*(try_controls(Turn(state)) for _ in range(3)))

    asyncio.run(crawl())
    assert events == ["begins", "ends"] * 6 and not Turn(state).is_taken()


def test_the_turn_of_a_worker_that_died_is_taken_over(monkeypatch):
    monkeypatch.setattr(trials, "_MOST_SILENT_SECONDS", 0)
    state = SharedList("0")

    async def try_control():
        async with Turn(state).take():
            assert state.values == ["0", "1", "2"]

    asyncio.run(try_control())
    assert not Turn(state).is_taken()


def test_a_worker_that_lives_renews_its_turn(monkeypatch):
    monkeypatch.setattr(trials, "_RENEWAL_SECONDS", 0)
    state = SharedList()

    async def try_control():
        async with Turn(state).take():
            for _ in range(10):
                await asyncio.sleep(0)
                assert Turn(state).is_taken()
            assert len(state.values) > 3

    asyncio.run(try_control())
    assert not Turn(state).is_taken()
