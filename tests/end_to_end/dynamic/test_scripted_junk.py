"""Traps and their look-alikes whose content only a browser shows."""

from hashlib import sha1
from itertools import count
from urllib.parse import parse_qs, urlsplit

from tests.support.scripted import data
from tests.support.site import Reply, page

INTRODUCTION = "The museum's hall can be visited on the dates below, and a guide is there to help. " * 3


def scripted(body, code):
    return f"<!doctype html><title>Hall</title><p>{INTRODUCTION}</p>{body}<script type=module>{code}</script>"


def value_of(hit, name):
    return parse_qs(urlsplit(hit.path).query).get(name, [""])[0]


def test_a_calendar_that_a_script_fills_ends_with_the_events_beyond_its_gap(serve, crawl):
    """It begins in 2024. The later events lie past the empty months that are walked."""
    months = ["2024-02", *(f"2028-{month:02}" for month in range(1, 13))]
    events = {month: [f"A concert of the {chr(97 + at) * 4} choir"] for at, month in enumerate(months)}
    code = """const {events} = await (await fetch("/events" + location.search)).json();
              list.innerHTML = events.map(one => `<li>${one}`).join("") || "<li>Nothing is planned";"""

    def calendar(hit):
        year, month = map(int, value_of(hit, "month").split("-"))
        following = f"{year + month // 12}-{month % 12 + 1:02}"
        return scripted(f"<h2>{month}/{year}</h2><ul id=list></ul><a href=?month={following}>Next</a>", code)

    def answer(hit):
        if hit.path.startswith("/events?"):
            return data({"month": value_of(hit, "month"), "events": events.get(value_of(hit, "month"), [])})
        return calendar(hit) if hit.path.startswith("/calendar?month=2") else None

    site = serve({"/": page("/calendar?month=2024-01"), "*": answer})
    out = crawl(site.url(), outputs="content", text="all", clicks=False, per_host=4, max_pages=250)
    texts = " ".join(document["text"] for document in out.documents(site).values())
    assert [month for month, (event,) in events.items() if event not in texts] == []
    assert out.stdout.startswith("Finished") and "calendar /calendar" in out.stdout


def test_pages_with_an_empty_root_that_no_script_fills_are_compared(serve, crawl):
    def day(hit):
        number = int(value_of(hit, "day") or 0)
        body = f"<p>{INTRODUCTION}<p>Nothing is planned.<a href=/?day={number + 1}>Next</a>"
        return f"<!doctype html><title>Hall</title>{body}<div id=main></div><script src=/menu.js></script>"

    menu = Reply("main.dataset.ready = location.search", type="text/javascript")
    site = serve({"/menu.js": menu, "*": lambda hit: day(hit) if urlsplit(hit.path).path == "/" else None})
    out = crawl(site.url(), clicks=False, max_pages=400)
    assert out.stdout.startswith("Finished") and "empty pages /?day=" in out.stdout


def test_a_clock_that_a_script_shows_does_not_keep_a_parameter_going(serve, crawl):
    rooms, visits = "attic barn cellar dairy forge kiln loft mill porch stable".split(), count()
    code = """about.textContent = `Here is the ${about.dataset.room}, with all its old tools.`;
              clock.textContent = `It is now ${Date.now()} by the hall's clock`;"""

    def room(hit):
        if (name := urlsplit(hit.path).path.removeprefix("/")) not in rooms:
            return None
        visit = sha1(b"%d" % next(visits)).hexdigest()
        links = " ".join(f'<a href="/{one}?visit={visit}">The {one}</a>' for one in rooms)
        return scripted(f"<p id=about data-room={name}></p><p id=clock></p>{links}", code)

    site = serve({"/": page("/attic"), "*": room})
    out = crawl(site.url(), outputs="content", text="all", render="always", clicks=False, max_pages=300)
    texts = " ".join(document["text"] for document in out.documents(site).values())
    assert [name for name in rooms if f"Here is the {name}" not in texts] == []
    assert out.stdout.startswith("Finished") and "Evidence: " in out.stdout
