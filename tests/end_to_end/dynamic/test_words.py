"""A word such as "delete" costs no page, and gives no command the login."""

import re

import pytest

from tests.support.site import Reply, page, redirect

SESSION = "sid=9f3a77c01b2d4e5f9f3a"
TREES = ("Alder", "Birch", "Cedar", "Elm", "Fig", "Hazel")


def links(*pairs):
    return "".join(f'<li><a href="{url}">{text}</a>' for url, text in pairs)


def is_member(hit):
    return SESSION in hit.headers.get("Cookie", "")


def done(out, site):
    return {url for url, row in out.urls(site).items() if row["outcome"] == "done" and row["file"]}


def cookie_file(path, *cookies):
    path.write_text(
        "".join("127.0.0.1\tFALSE\t/\tFALSE\t0\t" + one.replace("=", "\t") + "\n" for one in cookies)
    )
    return path


@pytest.mark.parametrize("refusal", [redirect("/login?next=x"), Reply(status=401)], ids=["redirect", "401"])
def test_private_pages_are_saved_and_no_command_gets_the_login(serve, crawl, tmp_path, refusal):
    wiki = [(f"/wiki/{name}", name) for name in ("Trash", "Logout", *TREES)]
    issues = [("/issues/40", "Delete account"), ("/issues/41", "Mend the gate"), ("/issues/42", "Label oaks")]
    menu = [
        (f"/me/{name.lower()}", name)
        for name in ("Logout", "Delete", "Name", "Mail", "Keys", "Plan", "Bills")
    ]
    commands = [("/logout", "Logout"), ("/u?a=7", "Log out"), *menu[:2]]
    commands += [(f"/issues/{n}/delete", "×") for n in range(30)] + [(f"/x/{n}", "Remove") for n in range(30)]
    more = [("/profile", "Cancel"), ("/profile", "Your profile"), ("/u?a=1", "Me"), ("/u?a=2", "Us")]

    def route(hit):
        if hit.path.startswith("/login"):
            return "<title>Welcome</title><input type=password>"
        if not is_member(hit):
            return refusal
        if hit.path == "/":
            return links(*wiki, *issues, *menu, *commands, *more)
        return page(
            title=hit.path,
            text=f"All about {hit.path[::-1]}"
            + links(("/wiki/Trash/Bins", "Bins")) * (hit.path == "/wiki/Trash"),
        )

    site = serve({"*": route})
    out = crawl(site.url(), cookies=cookie_file(tmp_path / "c.txt", SESSION))
    assert out.stdout.startswith("Finished")
    assert done(out, site) == {"/", "/wiki/Trash/Bins", *dict(wiki + issues + menu[2:] + more)}
    assert {hit.path for hit in site.hits if is_member(hit)}.isdisjoint(dict(commands))
    assert out.reasons(site) == dict.fromkeys(dict(commands), "action")
    assert len([path for path in site.paths if re.search(r"\d/delete|/x/", path)]) <= 10


def test_public_pages_are_fetched_with_the_preferences_and_without_the_login(serve, crawl, tmp_path):
    def route(hit):
        if "consent=yes" not in hit.headers.get("Cookie", "") or hit.headers["Accept-Language"] != "de":
            return Reply(status=403)
        if hit.path == "/":
            return page("/git/reset", "/git/revert", "/films/the-purge", "/old/delete", "/logout")
        if hit.path in ("/old/delete", "/logout"):
            target = "/" if hit.path == "/logout" else "/handbook/7"
            return redirect(target, **{"Set-Cookie": "sid=; Max-Age=0"})
        return page("/last" * (hit.path == "/handbook/7"), title=hit.path, text=hit.path[::-1])

    site = serve({"*": route})
    cookies = cookie_file(tmp_path / "c.txt", SESSION, "consent=yes")
    out = crawl(site.url(), cookies=cookies, headers="Accept-Language: de")
    assert done(out, site) == {"/", "/git/reset", "/git/revert", "/films/the-purge", "/handbook/7", "/last"}
    assert {hit.path for hit in site.hits if is_member(hit)} == {"/robots.txt", "/", "/last"}
    assert "Saved without the login" in out.stdout


def test_a_site_that_acts_for_anyone_does_so_once(serve, crawl):
    rows = set(range(30))

    def route(hit):
        if found := re.fullmatch(r"/rows/(\d+)/delete", hit.path):
            rows.discard(int(found[1]))
            return page(title="Done")
        return links(
            *((f"/rows/{n}/delete", "×") for n in rows), ("/unsubscribe/9f3a77c01b2d4e5f", "No mail")
        )

    site = serve({"*": route})
    out = crawl(site.url(), headers=f"Cookie: {SESSION}", per_host=8)
    assert len(rows) == 29 and "29 URLs held" in out.stdout
    assert not any("unsubscribe" in path for path in site.paths)


def test_preferences_are_no_login_and_a_download_may_ask_first(serve, crawl, tmp_path):
    asking = '<a href="{}" onclick="return confirm(\'Sicher?\')">Los</a>'
    home = page("/git/reset", "/voir.php?id_annonce=7", "/files/b.zip")
    home += "".join(map(asking.format, ("/files/a.zip", "/weg/b.zip")))
    archive = Reply(b"PK\x03\x04", type="application/zip")
    site = serve({"/": home, "*": lambda hit: archive if "zip" in hit.path else page(title=hit.path)})
    cookies = cookie_file(tmp_path / "c.txt", "CookieConsent=a81f03bc77d14e0a9b2c", "zustimmung=ja")
    out = crawl(site.url(), headers="Accept-Language: de", cookies=cookies, max_pages=1)
    out = crawl(site.url(), headers="Accept-Language: de", max_pages=0)
    assert out.reasons(site) == {"/weg/b.zip": "action"} and "without the login" not in out.stdout
    assert all("zustimmung=ja" in hit.headers["Cookie"] for hit in site.hits)


@pytest.mark.parametrize("login", [{}, {"headers": "Authorization: Bearer 0123456789abcdef"}])
def test_a_download_that_asks_first_may_cost_a_member_something(serve, crawl, login):
    asking = '<a href="{}" data-confirm="5 credits. OK?">Download</a>'.format
    site = serve({"/": asking("/get/7") + asking("/files/a.gpkg"), "*": page()})
    crawl(site.url(), **login)
    assert "/files/a.gpkg" in site.paths and ("/get/7" in site.paths) == (not login)
