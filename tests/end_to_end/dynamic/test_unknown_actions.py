"""With a login, an action that no rule knows happens once at most."""

import re
import textwrap
import threading
import zlib

import pytest

from tests.support.crawl import crawler
from tests.support.site import Reply, page, redirect
from tests.support.stand_ins import prose
from tests.support.troubled_site import LOGIN_FORM

LOGIN = {"headers": "Authorization: Bearer 0123456789abcdef", "per_host": 8}
NAMES = [f"{a}{b}" for a in ("ar", "bel", "cor", "dun", "el", "fen") for b in ("do", "mi", "ra", "su", "ti")]


class Rows:
    """A list of 30 rows. Each has a page, an honest redirect, and a link that deletes it."""

    def __init__(self, delete, done, show="/eintrag/{n}", on_list=True):
        self.left = dict(enumerate(NAMES, 1))
        self.delete, self.done, self.show, self.on_list = delete, done, show, on_list

    def url(self, template, n):
        return template.format(n=n, name=NAMES[n - 1], hex=f"{zlib.crc32(NAMES[n - 1].encode()):08x}")

    def button(self, n):
        return f'<a href="{self.url(self.delete, n)}">×</a>'

    def list(self):
        rows = (
            f'<li>{self.button(n) * self.on_list}<a href="{self.url(self.show, n)}">{name}</a>'
            f'<a href="/out/{n}">weiter</a>'
            for n, name in self.left.items()
        )
        return f"<title>Liste</title><ul>{''.join(rows)}</ul>"

    def __call__(self, hit):
        for n in range(1, 31):
            if hit.path == self.url(self.delete, n):
                self.left.pop(n, None)
                return self.done(self, n)
            if hit.path == self.url(self.show, n):
                return page(title=NAMES[n - 1], text=self.button(n)) if n in self.left else None
        if found := re.fullmatch(r"/(out|ziel)/(\d+)", hit.path):
            return redirect(f"/ziel/{found[2]}") if found[1] == "out" else page(title=f"Ziel {found[2]}")
        return self.list() if hit.path.partition("?")[0] == "/" else page(title="Papierkorb")


def back(rows, n):
    return redirect("/", 303)


SITES = {
    "a word": ("/eintrag/{n}/verwerfen", back),
    "no word": ("/x/{hex}", back),
    "a name": ("/poista/{name}", back, "/eintrag/{name}"),
    "a code": ("/i?a=2&id={n}", back, "/i?a=1&id={n}"),
    "on each row's page": ("/eintrag/{name}/weg", back, "/eintrag/{name}", False),
    "a message": ("/w/{n}", lambda rows, n: redirect(f"/?weg={n}")),
    "a new place": ("/w/{n}", lambda rows, n: redirect(f"/korb/{n}")),
    "the list again": ("/w?{name}", lambda rows, n: rows.list()),
    "a page that says so": ("/w/{n}", lambda rows, n: page("/", title="Weg"), "/eintrag/{n}", False),
    "no content": ("/w/{n}", lambda rows, n: Reply(status=204)),
    "an error": ("/w/{n}", lambda rows, n: Reply(status=500)),
}


@pytest.mark.parametrize("answer", ["", '{"ok": true}', "OK"])
def test_a_switch_that_only_gives_a_receipt_is_thrown_twice_and_both_are_named(serve, crawl, answer):
    switches, notes = ([f"/{kind}/{n}" for n in range(10)] for kind in ("vaihda", "muistio"))
    site = serve({
        "/": page(*switches, *notes),
        **dict.fromkeys(switches, Reply(answer, type="text/plain")),
        **{path: Reply(path, type="text/plain") for path in notes},
    })  # fmt: skip
    out = crawl(site.url(), **LOGIN)
    thrown = [path for path in site.paths if path in switches]
    assert len(thrown) == 2 and all(site.url(path) in out.stdout for path in thrown)
    assert set(notes) <= set(site.paths)


def test_a_key_in_the_url_that_went_is_not_printed(serve, crawl):
    key = "9f3a77c01b2e44d08a6c5e1f0b7d3c92"
    rows = Rows(f"/?a=weg;id={{n}};c4f9a1e={key}", back)
    out = crawl(serve({"*": rows}).url(), **LOGIN)
    assert len(rows.left) == 29 and "c4f9a1e=9f3a... was fetched" in out.stdout
    assert key not in out.stdout + out.stderr


def rows_with(label, answer):
    """Ten rows, each with a page and a further link to which `answer(number)` responds."""
    rows = (f'<a href="/e/{n}">{NAMES[n]}</a><a href="/e/{n}/x">{label}</a>' for n in range(10))
    return {
        "/": f"<title>Liste</title>{''.join(rows)}",
        **{f"/e/{n}": page(title=NAMES[n], text=f"Alles über {NAMES[n]}") for n in range(10)},
        **{f"/e/{n}/x": lambda hit, n=n: answer(n) for n in range(10)},
    }


@pytest.mark.parametrize("text", ["Erledigt, vielen Dank.", "Eintrag {} wurde storniert."])
def test_a_page_that_only_says_done_comes_twice_and_no_url_like_it_is_made_up(serve, crawl, text):
    site = serve(rows_with("Stornieren", lambda n: page("/", title="Fertig", text=text.format(n))))
    out = crawl(site.url(), **LOGIN)
    sent = [path for path in site.paths if path.endswith("/x")]
    assert len(sent) == 2 and all(site.url(path) in out.stdout for path in sent)


def test_a_receipt_may_name_its_item_and_come_from_the_script_of_its_list(serve, crawl):
    rows = (f'<a href="/e/{n}">{NAMES[n]}</a><a href="/konto?v={n}">Verlängern</a>' for n in range(10))
    site = serve({
        "/": page("/konto"),
        "/konto": f"<title>Konto</title>{''.join(rows)}",
        **{f"/e/{n}": page(title=NAMES[n], text=f"Alles über {NAMES[n]}") for n in range(10)},
        **{f"/konto?v={n}": page("/konto", text=f"{NAMES[n]} ist später fällig.") for n in range(10)},
    })  # fmt: skip
    assert "8 URLs held" in crawl(site.url(), **LOGIN).stdout


@pytest.mark.parametrize(("words", "fetched"), [(150, 10), (3, 1)])
def test_a_link_that_is_gone_afterwards_was_only_unread_if_it_brought_its_article(
    serve, crawl, words, fetched
):
    def unread(hit):
        return "".join(f'<a href="/m/{n}">{NAMES[n]}</a>' for n in range(10) if f"/m/{n}" not in site.paths)

    messages = {f"/m/{n}": page(title=NAMES[n], text=prose(n, words)) for n in range(10)}
    site = serve({"/": unread, **messages})
    crawl(site.url(), **LOGIN)
    assert len(messages.keys() & site.paths) == fetched


def test_a_notice_for_the_first_row_does_not_clear_an_action(serve, crawl):
    notice = page("/", title="Fehler", text="Der Vorgang ist schon geschlossen.")
    site = serve(rows_with("Erledigt", lambda n: notice if n == 0 else redirect("/")))
    assert "8 URLs held" in crawl(site.url(), **LOGIN).stdout


def test_empty_lists_of_the_first_rows_are_no_receipts(serve, crawl):
    def comments(n):
        return page("/", title="Liste", text="Noch keine Kommentare." if n < 9 else "Das gefällt mir sehr.")

    site = serve(rows_with("Kommentare", comments))
    crawl(site.url(), **LOGIN)
    assert "/e/9/x" in site.paths


def test_filters_without_a_result_are_no_receipts(serve, crawl):
    filters = "".join(f'<a href="/e/1?jahr={year}">Jahr</a>' for year in range(2020, 2026))
    site = serve({"/": page("/e/1"), "*": f"<title>Liste</title><p>Es gibt keine Treffer.</p>{filters}"})
    assert crawl(site.url(), **LOGIN).reasons() == {}


@pytest.mark.parametrize("item", ["/e/{n}", "/db/0/{hex}?Open"])
def test_a_pages_only_button_that_is_gone_afterwards_goes_once(serve, crawl, item):
    ids = {
        item.format(n=n, hex=f"9f3a77c01b{n}e"): f"9f3a77c01b{n}e" if "hex" in item else n for n in range(9)
    }
    used = set()

    def reply(hit):
        if hit.path in ids:
            button = f"/frei?id={ids[hit.path]}"
            return page("/", *[button] * (button not in used), title=hit.path)
        used.update([hit.path] * hit.path.startswith("/frei"))
        return page("/", title=f"Freigegeben: {hit.path}")

    assert "8 URLs held" in crawl(serve({"/": page(*ids), "*": reply}).url(), **LOGIN).stdout
    assert len(used) == 1


@pytest.mark.parametrize("maker", ["a script", "a new token"])
def test_a_link_that_a_second_look_would_miss_anyway_has_not_gone(serve, crawl, maker):
    def reply(hit):
        link = f"{hit.path}/gross?s=x{'x' * len(site.paths) * (maker == 'a new token')}"
        if "gross" in hit.path:
            return page(title=hit.path)
        script = f"<script>document.write('<a hr' + 'ef={link}>Gross</a>')</script>"
        return page("/", title=hit.path) + (script if maker == "a script" else f"<a href={link}>Gross</a>")

    site = serve({"/": page(*(f"/bild/{n}" for n in range(4))), "*": reply})
    out = crawl(site.url(), render="always" if maker == "a script" else "never", **LOGIN)
    assert "may have changed" not in out.stdout and sum("gross" in path for path in site.paths) >= 4


def test_the_summary_counts_links_with_a_token_without_showing_one(serve, crawl):
    out = crawl(serve({"/": page("/a?csrf_token=9f3a77c01b")}).url())
    assert "may act: 1 URL with a token" in out.stdout and "9f3a77c01b" not in out.stdout


def test_actions_in_a_row_that_lead_back_to_one_script_go_once_each(serve, crawl):
    topics, verbs = [f"/i?topic={n}" for n in range(10, 20)], ("fest", "zu", "melden")

    def reply(hit):
        topic = hit.path[-2:]
        if "tue=" in hit.path:
            return redirect(f"/i?topic={topic}")
        return page(title=topic) + "".join(f'<a href="/i?tue={one};topic={topic}">{one}</a>' for one in verbs)

    site = serve({"/": page(*topics), "*": reply})
    crawl(site.url(), **LOGIN)
    assert sum("tue=" in path for path in site.paths) == len(verbs)


def test_a_link_that_makes_a_copy_goes_once(serve, crawl):
    copies = []
    routes = rows_with("Kopie", lambda n: copies.append(f"/entwurf/{n}") or redirect(copies[-1]))
    site = serve(routes | {"/": lambda hit: routes["/"] + page(*copies), "*": page(title="Entwurf")})
    assert "9 URLs held" in crawl(site.url(), **LOGIN).stdout and len(copies) == 1


@pytest.mark.parametrize("effect", ["a copy", "its link goes"])
def test_an_action_that_a_kill_left_unanswered_is_the_only_one(serve, crawl, effect):
    sent, killed = [], threading.Event()

    def rows(hit):
        left = [n for n in range(1, 11) if effect == "a copy" or f"/e/{n}/los" not in sent]
        links = [*(f"/e/{n}" for n in range(1, 11)), *["/entwurf/1"] * (effect == "a copy" and bool(sent))]
        return page(*links) + "".join(f'<a href="/e/{n}/los">Los</a>' for n in left)

    def item(hit):
        if hit.path.endswith("/los"):
            sent.append(hit.path)
            process.kill()
            killed.set()
        return page(title=hit.path, text=f"All about {hit.path}")

    site = serve({"/": rows, "*": item})
    process = crawl.start(site.url(), **LOGIN)
    assert killed.wait(30) and process.wait(30)
    assert "10 URLs held" in crawl(site.url(), **LOGIN).stdout and sent == ["/e/1/los"]


def test_a_link_that_logs_out_goes_last_under_the_next_login_and_then_no_more(serve, crawl):
    ended, paths = set(), [f"/n/{n}" for n in range(20)]

    def reply(hit):
        if hit.path == "/ucet/odhlasit":
            ended.add(hit.headers["Cookie"])
        if hit.headers["Cookie"] in ended:
            return redirect("/login")
        return page(
            *[paths[0], "/ucet/odhlasit", *paths[1:]] * (hit.path == "/"), title=hit.path, text=hit.path
        )

    site = serve({"/login": LOGIN_FORM, "/robots.txt": Reply(status=404), "*": reply})
    first = crawl(site.url(), headers="Cookie: session=1", patience="1s", status=1)
    assert f"{site.url('/ucet/odhlasit')} may be a link that logs out" in first.stderr
    second = crawl(headers="Cookie: session=2", patience="1s", per_host=1)  # or it may overtake one
    assert second.reasons(site) == {"/ucet/odhlasit": "action"} and "(21 pages)" in second.stdout


@pytest.mark.parametrize("kind", SITES)
def test_one_row_is_deleted_and_every_other_page_is_saved(serve, crawl, kind):
    rows = Rows(*SITES[kind])
    site = serve({"*": rows})
    out = crawl(site.url(), **LOGIN)
    [gone] = set(range(1, 31)) - set(rows.left)
    done = {url for url, row in out.urls(site).items() if row["outcome"] == "done"}
    assert done >= {rows.url(one, n) for n in rows.left for one in (rows.show, "/ziel/{n}")}
    assert {out.reasons(site)[rows.url(rows.delete, n)] for n in rows.left} == {"action"}
    assert site.paths.count(rows.url(rows.delete, gone)) == 1
    went = site.url(rows.url(rows.delete, gone))
    assert f"held. {went} was fetched" in out.stdout
    assert went.replace("&", "&amp;") in (out / "report.html").read_text()


def test_the_hold_outlasts_a_refresh_and_can_be_released(serve, crawl):
    rows = Rows(*SITES["a word"])
    site = serve({"*": rows})
    assert f"action {site.host}/eintrag/#/verwerfen: 29 URLs held" in crawl(site.url(), **LOGIN).stdout
    crawl(site.url(), refresh=True, **LOGIN)
    assert len([path for path in site.paths if "verwerfen" in path]) == 1
    assert "30 URLs returned" in crawler("junk", crawl.out, "keep", 1).stdout
    crawl(site.url(), **LOGIN)
    assert rows.left == {}


def test_workers_try_one_url_between_them(serve, crawl):
    rows = Rows(*SITES["a word"])
    site = serve({"*": rows}, wait=0.02)
    assert "29 URLs held" in crawl(site.url(), workers=2, **LOGIN).stdout
    assert len(rows.left) == 29


def test_honest_redirects_to_known_pages_hold_nothing(serve, crawl):
    routes = {
        "/": page("/docs/a", "/docs/b", "/docs/a/", "/go/1", "/go/2", "/go/3", "/n/1", "/n/2", "/n/3")
        + '<a href="/?p=home">Home</a><a href="/?p=about">About us</a>',
        "/docs/a": redirect("/docs/a/"),
        "/go/1": redirect("/one"),
        "/go/2": redirect("/"),
        "/go/3": redirect("/three"),
        "/n/2": redirect("/"),
        "/?p=home": redirect("/"),
    }
    site = serve({**routes, "*": lambda hit: page(title=hit.path)})
    out = crawl(site.url(), **LOGIN)
    assert out.reasons() == {} and {"/docs/b", "/three", "/n/3", "/?p=about"} <= set(site.paths)


def test_after_an_error_only_a_url_that_is_like_a_page_is_sent_again(serve, crawl):
    def reply(hit):
        is_first = site.paths.count(hit.path) == 1
        if hit.path == "/leeren" or (is_first and hit.path in ("/n/2", "/voll/a/b")):
            return Reply(status=503 if hit.path == "/voll/a/b" else 500)
        return page(title=hit.path)

    site = serve({"/": page("/leeren", "/voll/a/b", "/n/1"), "/n/1": page("/n/2"), "*": reply})
    out = crawl(site.url(), retries=3, **LOGIN)
    assert site.paths.count("/leeren") == 1
    assert out.reasons(site) == {"/leeren": "http_error"} and out.stdout.startswith("Finished")


def test_after_a_gateways_error_a_visitor_or_the_rest_of_its_shape_shows_a_page(serve, crawl):
    flaky, private = ("/ohje", "/n/1", "/leeren"), ("/n/1", "/n/2", "/leeren")

    def reply(hit):
        if hit.path in flaky and site.paths.count(hit.path) == 1:
            return Reply(status=502)
        is_refused = hit.path in private and "Authorization" not in hit.headers
        return page(title="Bitte anmelden" if is_refused else hit.path)

    site = serve({"/": page("/ohje", *private), "*": reply})
    out = crawl(site.url(), **LOGIN)
    assert out.reasons(site) == {"/leeren": "http_error"}
    with_login = [hit.path for hit in site.hits if "Authorization" in hit.headers]
    assert [with_login.count(path) for path in flaky] == [2, 2, 1]
    assert out.stdout.startswith("Incomplete") and site.url("/leeren") in out.stdout.splitlines()[1]


def test_short_addresses_go_on_although_the_first_leads_to_a_known_page(serve, crawl):
    short = {f"/p/{n}": redirect(f"/{name}", 301) for n, name in enumerate(NAMES[:4])}
    site = serve({"/": page(f"/{NAMES[0]}", *short), **short, "*": lambda hit: page(title=hit.path)})
    assert crawl(site.url(), **LOGIN).reasons() == {}
    assert {f"/{name}" for name in NAMES[:4]} <= set(site.paths)


def test_the_summary_says_how_to_get_a_page_whose_link_asks_first(serve, crawl):
    links = page("/a?csrf_token=9f3a77c01b", "/b?csrf_token=9f3a77c01b")
    site = serve({"/": f'{links}<a href=/wein data-confirm="Über 18?">Wein</a>', "/wein": page()})
    line = f"3 URLs, such as {site.url('/wein')} (its link asks for confirmation"
    assert line in crawl(site.url()).stdout and "/wein" not in site.paths
    assert "9f3a77c01b" not in crawl(site.url("/wein")).stdout and "/wein" in site.paths


def test_a_link_that_names_the_way_back_has_one_shape_on_all_pages(serve, crawl):
    def reply(hit):
        if hit.path.startswith("/w/"):
            return redirect("/")
        return page(*(f"/w/{n}?next={hit.path}" for n in range(3)), title=hit.path)

    site = serve({"/": page("/alt", "/neu", "/offen"), "*": reply})
    crawl(site.url(), **LOGIN)
    assert sum(path.startswith("/w/") for path in site.paths) == 1


def test_a_link_is_checked_once_whichever_filters_it_hands_on(serve, crawl):
    filters = [f"/l?{name}=1" for name in NAMES[:8]]

    def reply(hit):
        return page(*[f"{hit.path}&als=liste"] * (hit.path in filters), title=hit.path)

    site = serve({"/": page(*filters), "*": reply})
    crawl(site.url(), junk="keep", **LOGIN)
    assert sum(path in filters for path in site.paths) == len(filters) + 1


START = """
async def start(self):
    yield scrapy.Request(self.site + "/enter", method="POST", body="{body}", callback=self.enter)

def enter(self, response):
    yield scrapy.Request(self.site + "/")
"""
SUBCLASS_LOGINS = {
    "a password": START.format(body="user=ann&password=hunter2"),
    "a key": START.format(body="k=1234"),
    "a setting": 'custom_settings = {"DEFAULT_REQUEST_HEADERS": {"Authorization": "Bearer 0123456789"}}',
}


@pytest.mark.parametrize("kind", SUBCLASS_LOGINS)
def test_a_subclass_that_logs_in_is_guarded(project, serve, kind):
    rows = Rows(*SITES["a word"])
    session = Reply(headers={"Set-Cookie": "s=9f3a77c01b2d4e5f9f3a"})
    site = serve({"/": lambda hit: rows.list() + page("/logout"), "/enter": session, "*": rows})
    project.spider("from crawlerproject.spiders import SiteSpider")
    start_urls = [site.url()] if kind == "a setting" else []
    project.spider(
        f"class Shop(SiteSpider):\n    name, site, start_urls = 'shop', {site.origin!r}, {start_urls}\n"
        + textwrap.indent(SUBCLASS_LOGINS[kind], "    ")
    )
    project.crawl()
    assert len(rows.left) == 29 and "/logout" not in site.paths


def test_a_short_list_has_one_row_changed_and_a_lone_action_is_named(serve, crawl):
    def route(hit):
        if hit.path == "/":
            rows = (f"/a/{n}/{verb}" for n in (1, 2) for verb in ("zeig", "druck", "standard"))
            return page(*rows, "/b/abbestellen")
        return redirect("/") if hit.path.endswith(("standard", "abbestellen")) else page(title=hit.path)

    site = serve({"*": route})
    out = crawl(site.url(), **LOGIN)
    assert sum(path.endswith("standard") for path in site.paths) == 1
    assert {"/a/2/zeig", "/a/2/druck"} <= set(site.paths)
    assert f"1 URL, such as {site.url('/b/abbestellen')}" in out.stdout
