"""A host that fails on everything is waited for; one that fails on some URLs is not."""

import json
import threading
from collections import Counter

import pytest

from tests.support.crawl import crawler
from tests.support.site import Reply, in_turn, page, redirect, wait_until
from tests.support.troubled_site import LOGIN_FORM, TROUBLES, TroubledSite, article


def outcomes(out):
    return Counter(row["outcome"] for row in out.table("urls.csv"))


def assert_whole(out, site):
    assert {
        path: row["outcome"] for path, row in out.urls(site).items() if path in site.routes
    } == dict.fromkeys(site.routes, "done")
    assert sorted(out.files().values()) == sorted(body.encode() for body in site.routes.values())


def status_of(*where):
    return json.loads(crawler("status", *where, "--json").stdout)


@pytest.mark.parametrize("trouble", ["502", "refused", "429", "login redirect", "unknown page"])
def test_the_run_ends_after_patience_and_the_next_one_gets_everything(site, crawl, trouble):
    site.begin_at(12, trouble)
    out = crawl(site.url(), patience="1.5s", retries=0, status=1)
    reason = TROUBLES[trouble][1]
    assert outcomes(out)["failed"] == 0
    assert Counter(out.reasons(site).values())[reason] >= 18
    assert site.host in out.stderr.splitlines()[-1]
    assert f"crawler crawl --out {out}" in out.stderr.splitlines()[-1]
    assert "Finished" not in out.stdout
    assert len(site.troubled_hits) <= 12
    site.end()
    out = crawl()
    # What an unknown wall links to is met before the wall is known.
    assert {path for path, row in out.urls(site).items() if row["outcome"] != "done"} <= {"/status", "/sorry"}
    assert_whole(out, site)


@pytest.mark.parametrize("shared", [False, True])
def test_an_outage_is_shown_and_waited_out(site, crawl, start_redis, shared):
    job = {"redis": start_redis().url, "job": "outage"} if shared else {}
    where = ["--redis", job["redis"], "--job", "outage"] if shared else [crawl.out]
    site.begin_at(12, "502")
    process = crawl.start(site.url(), retries=1, **job)
    wait_until(lambda: len(site.troubled_hits) > 3)
    (hold,) = wait_until(lambda: status_of(*where)["waiting_for"])
    assert (hold["host"], hold["reason"]) == (site.host, "host_down: 502 Bad Gateway")
    assert 590 < hold["gives_up_at"] - hold["since"] < 620
    assert f"Waiting: {site.host} is down (502 Bad Gateway)" in crawler("status", *where).stdout
    worked = {hit.path for hit in site.hits if hit not in site.troubled_hits}
    # Four failures show the outage, and the second connection may carry one more. The rest are probes.
    assert sum(hit.path not in worked for hit in site.troubled_hits) <= 5
    # Each URL still has its one retry.
    for path in {hit.path for hit in site.troubled_hits} - worked:
        site.routes[path] = in_turn(Reply(status=500), site.routes[path])
    site.end()
    text = process.communicate(timeout=100)[0]
    assert process.returncode == 0, text
    assert "waiting until" in text
    assert f"{site.host} works again" in text
    assert outcomes(crawl.out) == {"done": 31}
    assert status_of(*where)["waiting_for"] == []


def test_a_wall_at_the_last_url_is_no_success(site, crawl):
    site.begin_at(33, "403")  # with robots.txt and a made-up URL
    out = crawl(site.url(), patience=0, per_host=1, status=1)
    assert outcomes(out) == {"done": 30, "queued": 1}


@pytest.mark.parametrize("trouble", ["403", "login redirect"])
def test_a_block_that_ends_before_it_is_confirmed_loses_nothing(site, crawl, trouble):
    site.on_request = lambda count: {10: lambda: site.begin(trouble), 12: site.end}.get(count, lambda: None)()
    assert_whole(crawl(site.url(), per_host=1), site)
    assert len(site.troubled_hits) == 2


def test_another_kind_of_failure_does_not_confirm_a_block(site, crawl):
    def fail_in_turn(count):
        """Two refusals, and then a gateway error when one of those URLs is requested again."""
        is_asked_again = site.hits[-1].path in {hit.path for hit in site.troubled_hits}
        if count in (10, 11):
            site.begin("403")
        elif is_asked_again and len(site.troubled_hits) == 2:
            site.begin("502")
        else:
            site.end()

    site.on_request = fail_in_turn
    assert_whole(crawl(site.url(), per_host=1), site)
    assert len(site.troubled_hits) == 3


def test_a_wall_that_is_up_when_the_crawl_resumes_is_noticed(site, crawl):
    crawl(site.url(), max_pages=5)
    site.begin("403")
    out = crawl(max_pages=0, patience=0, status=1)
    assert outcomes(out) == {"done": 5, "queued": 26}


def test_a_lapsed_login_is_told_from_public_pages_and_fresh_cookies_mend_it(serve, crawl, tmp_path):
    valid = {"old"}

    def private(hit):
        if hit.path == "/members/7":
            valid.discard("old")
        is_member = (hit.headers["Cookie"] or "").removeprefix("session=") in valid
        return article(int(hit.path[9:])) if is_member else redirect(f"/login?next={hit.path}")

    links = [path for number in range(20) for path in (f"/members/{number}", f"/news/{number}")]
    public = {f"/news/{number}": article(100 + number) for number in range(20)}
    site = serve({"/": page(*links), "/login": LOGIN_FORM, "*": private} | public)
    cookies = tmp_path / "cookies.txt"
    cookies.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\told\n")
    out = crawl(site.url(), cookies=cookies, patience="1s", status=1)
    assert out.reasons(site)["/members/7"] == "logged_out"
    assert "--cookies" in out.stderr.splitlines()[-1]
    valid.add("new")
    cookies.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tnew\n")
    out = crawl(cookies=cookies)
    assert outcomes(out) == {"done": 41}
    assert len(out.files()) == 41


def test_a_login_that_never_worked_is_no_success(serve, crawl, tmp_path):
    site = serve({"/login": LOGIN_FORM})
    site.routes["/"] = lambda hit: article(1) if "new" in hit.headers["Cookie"] else redirect("/login")
    cookies = tmp_path / "cookies.txt"
    cookies.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\told\n")
    assert "leads to a login page" in crawl(site.url(), cookies=cookies, status=1).stderr
    cookies.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tnew\n")
    assert article(1).encode() in crawl(site.url(), cookies=cookies).files().values()


@pytest.mark.parametrize("reply", [Reply(status=403), redirect("/login")])
def test_a_closed_folder_holds_nothing_up(serve, crawl, reply):
    closed = [f"/closed/{number}" for number in range(100)]
    site = serve({"/": page(*closed, "/last"), "/last": article(1), "/login": LOGIN_FORM, "*": reply})
    out = crawl(site.url(), retries=0)
    assert {out.urls(site)[path]["status"] for path in closed} == {str(reply.status)}
    assert out.urls(site)["/last"]["outcome"] == "done"
    assert len(site.paths) <= 103 + 14
    assert "waiting until" not in out.stderr


@pytest.mark.parametrize("trouble", ["refused", "challenge"])
def test_a_start_url_that_never_worked_fails_without_a_wait(site, crawl, trouble):
    site.begin(trouble)
    out = crawl(site.url(), status=1)
    assert "no start URL was fetched" in out.stderr
    assert "waiting until" not in out.stderr
    assert out.files() == {}


def test_a_url_that_brings_the_server_down_is_not_asked_for_ever(site, crawl):
    def crash(hit):
        site.begin("502")
        last = len(site.hits) + 2
        site.on_request = lambda count: count == last and site.end()
        return Reply(status=502)

    site.routes = {"/": page("/crash"), "/crash": crash}
    out = crawl(site.url(), retries=0)
    assert out.reasons(site) == {"/crash": "http_error"}
    assert [hit.path for hit in site.hits].count("/crash") == 6


def test_a_new_host_is_not_blamed_while_no_host_can_be_reached(site, crawl):
    other = TroubledSite(3, host="127.0.0.2")
    other.begin("refused")
    site.begin_at(6, "refused")
    try:
        out = crawl(site.url(), other.url(), patience="3s", retries=2, retry_wait="0.7s", status=1)
        assert out.reasons()[other.url()] == "host_down"
        site.end()
        other.end()
        assert outcomes(crawl()) == {"done": 35}
    finally:
        other.close()


def test_an_outside_host_that_never_responds_is_given_up(serve, crawl):
    ended = threading.Event()
    silent = serve({"*": lambda hit: ended.wait(100) and None}, host="127.0.0.2")
    images = [silent.url(f"/{number}.png") for number in range(40)]
    site = serve({"/": "".join(f'<img src="{url}">' for url in images)})
    try:
        out = crawl(site.url(), patience="1s", retry_wait=None)
    finally:
        ended.set()
    assert out.reasons() == dict.fromkeys(images, "timeout")
    assert len(silent.paths) == 2


@pytest.mark.parametrize("running", [False, True])
def test_retry_queues_the_failed_urls_again(serve, crawl, running):
    site = serve({"/": page("/late")})
    if running:
        crawl.start(site.url(), wait=True)
        wait_until(lambda: "/late" in site.paths and status_of(crawl.out)["failed"])
    else:
        crawl(site.url())
    site.routes["/late"] = article(1)
    assert "Queued 1 failed URL again." in crawler("retry", crawl.out).stdout
    if not running:
        crawl()
    wait_until(lambda: status_of(crawl.out)["done"] == 2)
    assert site.paths == ["/", "/late", "/late"]
