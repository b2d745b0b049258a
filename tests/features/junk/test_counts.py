"""What each mix of filters has beside known rows: a count follows from them, and other things do not."""

import random
from urllib.parse import parse_qsl, urlencode

import pytest

from crawlerproject.features.junk.address import address_of
from crawlerproject.features.junk.counts import Counts
from tests.support.dynamic_sites import prose
from tests.support.generated_sites.simulation import Simulation
from tests.support.site import Reply

VALUES = ("ash", "elm", "oak")
ROWS = [{name: random.Random(f"{name}{row}").choice(VALUES) for name in "abcdefgh"} for row in range(150)]


def shop(names, own):
    """`own(dice, chosen, rows)` is what stands above a mix's rows."""

    def reply(path, tick):
        path, _, query = path.partition("?")
        if path.endswith(".pdf"):
            return Reply(f"%PDF-1.4 {path}", headers={"Content-Type": "application/pdf"})
        if path.startswith("/item/"):
            return f"<p>{prose(path)}"
        chosen = dict(parse_qsl(query))
        rows = [at for at, row in enumerate(ROWS) if chosen.items() <= row.items()]
        shown = random.Random(query).sample(range(150), 5) if len(names) < 8 and chosen else rows
        mixes = ((one, chosen | {name: one}) for name in names if name not in chosen for one in VALUES)
        return (
            f"<title>Shop</title>{own(random.Random(query), chosen, rows)}"
            + "".join(f'<li><a href="/item/{row}">Item {row}</a>' for row in shown)
            + "".join(f'<p><a href="/?{urlencode(sorted(mix.items()))}">{text}</a>' for text, mix in mixes)
        )

    return reply


OWN = {
    "a price": lambda dice, chosen, rows: f"<p>Price: ${dice.randrange(160, 999)}",
    "a time": lambda dice, chosen, rows: f"<p>Departs at {dice.randrange(24)}:{dice.randrange(10, 60)}",
    "an address": lambda dice, chosen, rows: (
        f'<a href="mailto:{prose(chosen, 3).replace(" ", ".")}@h">Ask</a>'
    ),
    "a file": lambda dice, chosen, rows: (
        f'<a href="/f/{"-".join(map("-".join, chosen.items()))}.pdf">Sheet</a>'
    ),
    "text far down": lambda dice, chosen, rows: f"<p>{prose(chosen)}" * (len(chosen) > 3),
}


@pytest.mark.parametrize("own", OWN)
def test_mixes_with_something_of_their_own_are_saved(tmp_path, own):
    saved = Simulation(shop("abcde", OWN[own]), tmp_path, 4000).run().bodies
    assert sum(path.count("&") >= 3 for path in saved) == 5 * 3**4 + 3**5


def test_a_count_of_results_keeps_no_list_going(tmp_path):
    reply = shop("abcdefgh", lambda dice, chosen, rows: f"<p>{len(rows)} results")
    assert len(Simulation(reply, tmp_path, 2000).run().requests) <= 500


@pytest.mark.parametrize(
    ("added", "row", "is_own"),
    [("size={}", "", True), ("size={}", "Cup, 80", False), ("colour={}", "", False), ("page={1}", "", False)],
    ids=["under a filter", "as a row's does", "under a second colour", "on later pages"],
)
def test_a_number_that_rises(added, row, is_own):
    counts, address = Counts(), address_of("http://h/?colour=red")
    counts.note(address, [["from", "50"]], ["From 50"])
    for at, value in enumerate(("ash", "elm", "oak", "fir", "yew")):
        narrower = address_of(f"http://h/?colour=red&{added.format(value, at + 2)}")
        counts.note(narrower, [["from", "80"]], ["From 80", row])
    assert counts.is_own_number(address, ["from", "99"]) == is_own


@pytest.mark.parametrize(
    ("search", "record"),
    [("/opac/search.php?", "/opac/record.php?id="), ("/index.php?p=search&", "/index.php?p=book&id=")],
)
def test_a_catalogue_whose_records_stand_beside_its_search_ends(tmp_path, search, record):
    def reply(path, tick):
        if path.startswith(record):
            return f"<p>{prose(path)}"
        chosen = dict(parse_qsl(path.removeprefix(search))) if path != "/" else {}
        rows = [at for at, row in enumerate(ROWS) if chosen.items() <= row.items()]
        mixes = ((one, chosen | {name: one}) for name in "abcdefgh" for one in VALUES)
        return (
            f"<title>Search</title><p>{len(rows)} results</p>"
            + "".join(f'<li><a href="{record}{row}">{prose(row, 3)}</a>' for row in rows)
            + "".join(
                f'<p><a href="{search}{urlencode(sorted(mix.items()))}">{text}</a>' for text, mix in mixes
            )
        )

    crawl = Simulation(reply, tmp_path, 600).run()
    assert crawl.has_ended and sum(path.startswith(record) for path in crawl.bodies) == len(ROWS)
