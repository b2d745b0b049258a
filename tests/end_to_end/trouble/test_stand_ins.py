"""Soft 404s and walls are not saved, however few URLs meet them, and their look-alikes are."""

import os

import pytest

from tests.support import stand_ins
from tests.support.crawl import crawler
from tests.support.site import page, redirect


def faults_in(case, site, out):
    rows, texts = out.urls(site), out.documents(site)
    faults = {}
    for path in {"/", *(f"/{tree}" for tree in stand_ins.TREES), *case.links, *case.refused}:
        row = rows.get(path, {"reason": "never met", "file": "", "outcome": ""})
        if path in case.refused:
            is_right = row["reason"].partition(":")[0] == (case.refused[path] or "")
            is_right &= not row["file"] and path not in texts
        else:
            reply = site.reply_to(next(hit for hit in site.hits if hit.path == path))
            is_right = (
                row["outcome"] == "done"
                and row["file"]
                and (out / row["file"]).read_bytes() == reply.body.encode()
            )
        if not is_right:
            faults[path] = row["reason"] or "saved"
    return faults


def test_each_kind_of_site(serve, crawl):
    cases = stand_ins.soft_404s() | stand_ins.walls() | stand_ins.honest_sites()
    sites = {name: serve(case.all_routes()) for name, case in cases.items()}
    starts = [site.url() for site in sites.values()]
    out = crawl(*starts, outputs="sitemap,files,content", text="all", render="never", retry_wait="0.5s")
    faults = {name: faults_in(cases[name], site, out) for name, site in sites.items()}
    assert not any(faults.values()), str({name: found for name, found in faults.items() if found})
    assert max(len(site.hits + site.made_up) - len(set(site.paths)) for site in sites.values()) <= 9
    assert out.stdout.startswith("Incomplete") and "--retry-failed" in out.stdout.splitlines()[1]
    poem = sites["a poem among articles"].url("/runot/sammakko")
    assert f"perhaps notices: 1 page, such as {poem}" in out.stdout
    form = sites["a form that sends a visitor to the login"].url("/juttu/uusi")
    assert f"redirect to a login page: 1 URL, such as {form}." in out.stdout
    crawler("check", out)


@pytest.mark.parametrize("is_redirect_gone", [True, False])
def test_a_retry_fetches_the_page_behind_a_redirect_to_a_wall(serve, crawl, is_redirect_gone):
    case = stand_ins.behind("/tauko", stand_ins.bare("Wartung", "Bald wieder da."), "wall")
    site = serve(case.all_routes())
    summary = crawl(site.url(), retry_wait="0.2s").stdout
    assert summary.startswith("Incomplete") and f"such as {site.url('/juttu/5')} " in summary
    article = stand_ins.dressed("Paju", stand_ins.prose("paju"))
    site.routes["/juttu/5" if is_redirect_gone else "/tauko"] = article
    out = crawl(retry_failed=True)
    assert out.stdout.startswith("Finished") and article.encode() in out.files().values()


WAYS_TO_THE_LOGIN = {
    "plain": lambda hit: "/istu",
    "with a new state each time": lambda hit: f"/istu?n={hit.path}&state={os.urandom(8).hex()}",
    "to a new place each time": lambda hit: f"/istu/{os.urandom(8).hex()}?n={hit.path}",
    "through another redirect": lambda hit: f"/sso?n={hit.path}",
}


@pytest.mark.parametrize("way", WAYS_TO_THE_LOGIN)
def test_a_redirect_to_the_login_fails_in_each_run_until_it_has_gone(serve, crawl, way):
    def other(hit):
        if hit.path.startswith("/sso"):
            return redirect(hit.path.replace("sso", "istu"))
        return stand_ins.login() if hit.path.startswith("/istu") else stand_ins.MISSING

    case = stand_ins.among_articles(lambda hit: redirect(WAYS_TO_THE_LOGIN[way](hit)), ["/juttu/5"])
    site = serve(case.all_routes() | {"*": other})
    for options in ({}, {"retry_failed": True}, {"refresh": True}):
        out = crawl(site.url(), retry_wait="0.1s", **options)
        assert out.stdout.startswith("Incomplete") and out.urls(site)["/juttu/5"]["outcome"] == "failed"
        assert not [path for path, row in out.urls(site).items() if "?n=" in path and row["file"]]
    assert site.paths.count("/juttu/5") <= 15
    site.routes["/juttu/5"] = stand_ins.dressed("Paju", stand_ins.prose("paju"))
    assert crawl(retry_failed=True).stdout.startswith("Finished")


def test_with_a_login_a_url_that_leads_to_a_captcha_fails_without_being_sent_again(serve, crawl):
    check = "/tarkistus?r=/juttu/3"
    case = stand_ins.behind(check, stand_ins.bare("Hetki", "Todista.<img src=/captcha.png>"), "wall")
    site, login = serve(case.all_routes()), {"headers": "Authorization: Bearer 0123456789abcdef"}
    rows = crawl(site.url(), **login).urls(site)
    assert (rows["/juttu/3"]["outcome"], rows[check]["outcome"]) == ("failed", "skipped")
    assert site.paths.count("/juttu/3") == 1
    assert crawl(retry_failed=True, **login).stdout.startswith("Incomplete")


def test_a_refresh_keeps_the_text_of_a_page_that_now_redirects_for_the_time_being(serve, crawl):
    site = serve(stand_ins.among_articles(None, ()).all_routes())
    crawl(site.url(), outputs="content", text="all")
    site.routes |= {"/juttu/3": redirect("/tauko"), "/tauko": stand_ins.bare("Wartung", "Bald wieder da.")}
    assert "/juttu/3" in crawl(refresh=True, retry_wait="0.1s").documents(site)


def test_a_refresh_knows_a_wall_again(serve, crawl):
    site = serve(stand_ins.among_articles(stand_ins.bare("Wartung", "Bald wieder da.")).all_routes())
    crawl(site.url(), retry_wait="0.1s")
    assert crawl(refresh=True).urls(site)["/juttu/3"]["reason"].startswith("blocked")


def test_a_retry_knows_the_wall_again_and_its_command_says_which_headers_it_needs(serve, crawl):
    site = serve(stand_ins.among_articles(stand_ins.bare("Wartung", "Bald wieder da.")).all_routes())
    assert "give headers again" in crawl(site.url(), headers="X-Key: 0123456789", retry_wait="0.1s").stdout
    summary = crawl(headers="Accept-Language: de", retry_failed=True, retry_wait="0.1s").stdout
    assert summary.startswith("Incomplete")
    assert "--headers 'Accept-Language: de' --retry-failed" in summary and "again when" not in summary


def test_a_wall_that_is_up_for_a_moment_is_not_taken_for_the_not_found_page(serve, crawl):
    real = {"/": page("/a"), "/a": stand_ins.bare("Report", stand_ins.prose(1))}

    def route(hit):
        is_up = 3 <= len(site.hits + site.made_up) <= 6
        return stand_ins.bare("Wartung", "Wir sind gleich wieder da.") if is_up else real.get(hit.path)

    site = serve({"*": route})
    out = crawl(site.url())
    assert real["/a"].encode() in out.files().values()


def test_a_wall_right_after_the_start_page_is_noticed_and_gets_one_made_up_url(site, crawl):
    site.begin_at(3, "unknown page")
    crawl(site.url(), patience=0, per_host=1, status=1)
    assert len([hit for hit in site.troubled_hits if hit.path not in site.routes]) == 1


def test_a_script_that_answers_every_path_below_it_does_not_breed_through_its_pictures(serve, crawl):
    def news(hit):
        text = f"Made in {len(site.paths)} ms.<img src=img/logo.png><link rel=stylesheet href=css/a.css>"
        return page("about.php", text=text) if hit.path.startswith("/news.php") else stand_ins.MISSING

    site = serve({"/": page("/news.php/2020/"), "*": news})
    crawl(site.url(), junk="keep")
    assert len(site.paths) <= 8
