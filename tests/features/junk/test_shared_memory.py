"""A resumed crawl, or a second worker, knows what a list has already shown."""

import subprocess
import sys
from urllib.parse import parse_qsl, urlencode

import pytest

from crawlerproject.features.junk.shared_memory import _digest
from tests.support.dynamic_sites import prose
from tests.support.generated_sites.simulation import Simulation

VALUES = ("ash", "elm", "oak", "fir")


def shop(names, extra=lambda chosen: ""):
    def reply(path, tick):
        path, _, query = path.partition("?")
        if path.startswith("/item/"):
            return f"<p>{prose(path)}"
        chosen = dict(parse_qsl(query))
        rows = (
            row
            for row in range(40)
            if all(VALUES[(row * 7 + ord(name) * row // 3) % 4] == value for name, value in chosen.items())
        )
        mixes = ((value, chosen | {name: value}) for name in names for value in VALUES)
        return (
            "".join(f'<li><a href="/item/{row}">{prose(row, 3)}</a>' for row in rows)
            + extra(chosen)
            + "".join(f'<p><a href="/?{urlencode(sorted(mix.items()))}">{text}</a>' for text, mix in mixes)
        )

    return reply


def test_resuming_costs_few_requests(tmp_path):
    whole = Simulation(shop("abcdefgh"), tmp_path / "whole", 1500).run()
    resumed = Simulation(shop("abcdefgh"), tmp_path / "resumed", 1500, run_length=60).run()
    assert len(resumed.requests) <= 1.5 * len(whole.requests) < 600


@pytest.mark.parametrize("run_length", [None, 35])
def test_what_only_deep_views_have_is_saved_however_often_the_crawl_resumes(tmp_path, run_length):
    reply = shop("abcd", lambda chosen: f"<p>{prose(str(sorted(chosen.items())))}" * (len(chosen) > 2))
    saved = Simulation(reply, tmp_path, 2000, run_length=run_length).run().bodies
    assert sum(path.count("&") >= 2 for path in saved) == 4 * 4**3 + 4**4


def test_a_page_whose_news_a_killed_run_had_not_stored_is_never_skipped(tmp_path):
    reply = shop("abcdefgh", lambda chosen: f"<p>{prose('rare')}" * (chosen == {"a": "ash", "b": "elm"}))
    crawl = Simulation(reply, tmp_path, 3000, killed_at="/?a=ash&b=elm").run()
    assert crawl.has_ended and crawl.skipped
    assert crawl.requests.count("/?a=ash&b=elm") >= 2 and "/?a=ash&b=elm" in crawl.bodies


def test_a_digest_is_the_same_in_another_process():
    item = ("formula", frozenset(VALUES), 3)
    code = f"from {_digest.__module__} import _digest; print(_digest({item!r}))"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert said.strip() == _digest(item) != _digest(("formula", frozenset(VALUES[1:]), 3))
