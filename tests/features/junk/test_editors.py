"""With a login, forms that only repeat their item are cut. Pages that merely look like them are not."""

import pytest

from crawlerproject.core.policy.stored_config import StoredConfig
from tests.support.dynamic_sites import prose
from tests.support.generated_sites.simulation import Simulation

ITEMS = range(100)


def editor(number, more=""):
    form = f'<input name="t" value="Note {number}"><textarea>{prose(number)}</textarea>{more}'
    return f'<h1>Edit</h1><form method="post">{form}</form><a href="/drop?csrf_token={number}">Drop</a>'


def crawl(folder, second_page):
    def reply(path, tick):
        if path == "/":
            return "".join(f'<a href="/n/{number}">Note {number}</a>' for number in ITEMS)
        _, kind, number = path.split("/")
        if kind == "n":
            return f'<p>{prose(int(number))}</p><a href="/e/{number}">More</a>'
        return second_page(int(number)) if kind == "e" else "<p>Nothing"

    simulation = Simulation(reply, folder, 2000).run()
    return sum(path.startswith("/e/") for path in simulation.bodies), set(simulation.skipped.values())


@pytest.fixture
def login(monkeypatch):
    monkeypatch.setattr(StoredConfig, "is_logged_in", True)


def test_editors_are_cut_and_audited(tmp_path, login):
    fetched, reasons = crawl(tmp_path, editor)
    assert 40 <= fetched <= 45 and "junk: editors /e/#" in reasons


def test_a_visitor_gets_them_all(tmp_path):
    assert crawl(tmp_path, editor)[0] == len(ITEMS)


LOOK_ALIKES = {
    "a prompt": lambda number: "<p>No comments</p><form><textarea>More</textarea></form>",
    "a number of its own": lambda number: editor(number, f'<input value="{number % 7} {number % 5}">'),
    "a link of its own": lambda number: editor(number) + f'<a href="/history/{number}">History</a>',
    "a private remark": lambda number: editor(number, f"<textarea>{prose(-number - 1)}</textarea>"),
    "later ones have a remark": lambda number: editor(number, '<input value="Unpaid">' * (number > 20)),
    "later ones are no forms": lambda number: editor(number) if number < 20 else "<h1>Edit</h1>",
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_is_kept_whole(tmp_path, login, name):
    assert crawl(tmp_path, LOOK_ALIKES[name])[0] == len(ITEMS)
