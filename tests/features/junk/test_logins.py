"""A login page is not fetched under every way back. Other pages that are given one are."""

import itertools
import re
from urllib.parse import quote

import pytest

from crawlerproject.features.junk import rules
from tests.support.dynamic_sites import prose
from tests.support.generated_sites.simulation import Simulation
from tests.support.site import Reply

ITEMS = range(120)
LOGIN = '<form method="post">Name <input name="u"> Password <input type="password"></form>'


def crawl(folder, second_page, side=lambda path: ""):
    def reply(path, tick):
        top = f'{side(path)}<a href="/x?to={quote(path)}">Go</a>' * (path.count("x") < 3)
        if path == "/":
            return top + "".join(f'<a href="/n/{number}">Note {number}</a>' for number in ITEMS)
        page = second_page(path) if path.startswith("/x") else f"<p>{prose(path)}"
        return top + page if isinstance(page, str) else page

    return Simulation(reply, folder, 2000).run()


def test_the_login_page_is_saved_and_its_copies_are_cut(tmp_path):
    simulation = crawl(tmp_path, lambda path: LOGIN)
    assert 1 <= sum(path.startswith("/x") for path in simulation.bodies) <= 45
    assert set(simulation.skipped.values()) == {"junk: login page ?to=*"}


def with_sign_up(path):
    return f'<a href="/xy?to={quote(path)}">Join</a>' * (not path.startswith("/x"))


def test_two_forms_share_an_audit_and_each_needs_its_own_evidence(tmp_path):
    simulation = crawl(tmp_path / "forms", lambda path: LOGIN, with_sign_up)
    assert sum(path.startswith("/x") for path in simulation.bodies) <= 55
    simulation = crawl(tmp_path / "one", lambda path: "<p>None" if "xy" in path else LOGIN, with_sign_up)
    assert sum(path.startswith("/xy") for path in simulation.bodies) > len(ITEMS)


def one_comment(path):
    return f"<p>{prose(-1)}" if path == "/x?to=/n/111" else "<p>No comments"


@pytest.mark.parametrize("side", ["", LOGIN])
def test_comments_that_only_one_page_has_are_saved(tmp_path, side):
    assert "/x?to=/n/111" in crawl(tmp_path, one_comment, lambda path: side).bodies


def test_a_gate_that_some_pages_lack_is_withdrawn_by_the_audit(tmp_path):
    public = {f"/x?to=/n/{number}" for number in ITEMS[60::2]}
    simulation = crawl(tmp_path, lambda path: f"<p>{prose(path)}" if path in public else LOGIN)
    assert public <= simulation.bodies.keys()


def test_a_sample_that_fails_is_no_evidence(tmp_path, monkeypatch):
    told, served = [], itertools.count()
    monkeypatch.setattr(rules, "put_evidence", lambda state, rule, evidence: told.append(evidence))
    simulation = crawl(tmp_path, lambda path: LOGIN if next(served) < 20 else Reply("Down", status=500))
    samples = int(re.search(r"nothing new in (\d+) random samples$", told[-1])[1])
    assert 0 < samples <= 12 and sum(path.startswith("/x") for path in simulation.requests) > 30
