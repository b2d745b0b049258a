"""robots.txt, on real crawls."""

import itertools
import sqlite3

from crawlerproject import Job
from tests.support.site import Reply, in_turn, page, redirect

RULES = "User-agent: *\nDisallow: /private\n"


def site_with(serve, robots):
    return serve({"/robots.txt": robots, "/": page("private", "open"), "*": ""})


def test_each_origin_is_judged_by_its_own_file(serve, crawl):
    elsewhere = serve({"/rules": RULES})
    obeyed = [
        site_with(serve, Reply(b"\xef\xbb\xbf" + RULES.encode(), type="text/plain")),
        site_with(serve, redirect(elsewhere.url("/rules"), 301)),
        site_with(serve, "User-agent: *\nDisallow: /\nUser-agent: crawlerproject\nDisallow: /private"),
        site_with(serve, RULES + "# padding\n" * 60_000 + "Disallow: /open\n"),
        site_with(serve, in_turn(Reply(status=503), Reply(status=500), RULES)),
    ]
    open_to_all = [
        site_with(serve, "<html><h1>Oops</h1></html>"),
        site_with(serve, Reply(RULES, status=403)),
        site_with(serve, redirect("/robots.txt")),
    ]
    down = site_with(serve, Reply(status=503))
    starts = [site.url(path) for site in [*obeyed, *open_to_all, down] for path in ("/", "/private", "/open")]
    out = crawl(*starts, retries=2, per_host=4)

    for site in obeyed:
        assert sorted(site.paths) == ["/", "/open"]
        assert out.reasons(site)["/private"] == "robots"
    for site in open_to_all:
        assert sorted(site.paths) == ["/", "/open", "/private"]
    assert [hit.path for hit in obeyed[0].hits].count("/robots.txt") == 1
    assert [hit.path for hit in obeyed[-1].hits[:3]] == ["/robots.txt"] * 3
    assert [hit.path for hit in down.hits] == ["/robots.txt"] * 3
    assert out.urls(down)["/open"]["reason"] == "robots_unreachable: http_error: 503 Service Unavailable"
    assert out.archived().count(down.url("/robots.txt")) == 3


def test_crawl_delay_holds_from_robots_txt_on_and_a_refusal_costs_no_turn(serve, crawl):
    site = site_with(serve, RULES + "Crawl-delay: 0.3\n")
    site.routes["/"] = page(*(f"private{n}" for n in range(1000)), "a", "b")
    site.routes |= {"/a": page(text="a"), "/b": page(text="b")}
    out = crawl(site.url(), per_host=4)
    assert "asks for 0.3 s between requests" in out.stderr
    gaps = [later.time - earlier.time for earlier, later in itertools.pairwise(site.hits)]
    assert len(gaps) == 3
    # The server's thread may note an arrival a little late.
    assert min(gaps) > 0.25

    # The delay goes and comes back with the `robots` option.
    with Job(out) as job:
        crawl(robots=False, max_pages=4)
        assert [host["crawl_delay"] for host in job.status()["hosts"]] == [0]
        crawl(site.url("/c"), site.url("/d"), robots=True, max_pages=5, priority_rules="regex /[cd]$ 1")
        assert [host["crawl_delay"] for host in job.status()["hosts"]] == [0.3]


def test_rules_are_asked_again_after_a_day(serve, crawl):
    site = site_with(serve, in_turn("", "User-agent: *\nDisallow: /third"))
    out = crawl(site.url())
    crawl(site.url("/second"))
    with sqlite3.connect(out / "crawl.sqlite3") as db:
        a_day_ago = "json_set(value, '$.time', value ->> 'time' - 86400)"
        assert db.execute(f"UPDATE notes SET value = {a_day_ago} WHERE name LIKE 'robots:%'").rowcount == 1
    db.close()
    crawl(site.url("/third"))
    assert [hit.path for hit in site.hits][-2:] == ["/second", "/robots.txt"]
    assert [hit.path for hit in site.hits].count("/robots.txt") == 2
    assert out.reasons(site) == {"/third": "robots"}
