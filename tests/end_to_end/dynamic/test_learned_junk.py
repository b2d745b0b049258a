"""Learned rules in the real command. tests/features/junk has many more sites."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.support import dynamic_sites as sites
from tests.support.crawl import crawler
from tests.support.generated_sites import generate
from tests.support.generated_sites.examination import examine
from tests.support.site import Reply, page, wait_until


def test_generated_sites_end_with_all_their_content(tmp_path):
    results = examine([generate(seed) for seed in (10, 17)], tmp_path / "out")
    assert [result.report for result in results if not result.has_passed] == []


@pytest.mark.parametrize("shared", [False, True], ids=["folder", "redis"])
def test_a_rule_survives_a_kill_is_audited_and_explained_and_can_be_undone(serve, crawl, start_redis, shared):
    route, real = sites.carried_parameter("via", lambda path: path.rpartition("/")[2], 40)
    site = serve({"*": route}, wait=0.01)
    job = ["--redis", start_redis().url, "--job", "blog"] if shared else []
    where = job or [crawl.out]
    process = crawl.start(site.url(), *job, lease=1)
    wait_until(lambda: len(site.paths) > 48)
    process.kill()
    process.wait()
    before = len(site.paths) + 2  # two requests may be on their way
    out = crawl(site.url(), *job)
    assert set(real) <= {path.partition("?")[0] for path in site.paths}
    skipped = {path: row["reason"] for path, row in out.urls(site).items() if row["reason"]}
    assert len(skipped) > 20 and set(skipped.values()) == {"junk: parameter via"}
    assert skipped.keys().isdisjoint(site.paths[before:])
    evidence = "were the same under another value; nothing new in 30 random samples, so under 10%"
    assert out.stdout.startswith("Finished")
    assert evidence in out.stdout and evidence in (out / "report.html").read_text()
    assert "'parameter via'" in crawler("why", *where, site.url(next(iter(skipped)))).stdout
    listed = crawler("junk", *where, "list").stdout
    assert listed.startswith("  1  parameter via: ") and "such as http" in listed
    kept = crawler("junk", *where, "keep", 1).stdout
    assert "returned to the queue" in kept and "may have no end" in kept
    crawler("junk", *where, "keep", 2, status=2)
    crawl(site.url(), *job, per_host=8)
    assert set(skipped) <= set(site.paths)
    assert crawler("junk", *where).stdout == "  1  parameter via: kept\n"


def test_a_refresh_looks_beyond_a_calendars_cut_again(serve, crawl):
    events = {24_000}  # months

    def month(hit):
        number = int(hit.path.removeprefix("/cal/").replace("-", ""))
        at = number // 100 * 12 + number % 100 - 1
        links = (f"/cal/{one // 12}-{one % 12 + 1:02}" for one in (at - 1, at + 1))
        return page(*links, title="Calendar", text=sites.prose(at) if at in events else "No events")

    site = serve({"/": page("/cal/2000-01"), "*": lambda hit: month(hit) if "-" in hit.path else None})
    assert "calendar /cal/" in crawl(site.url()).stdout
    events.update(range(24_150, 24_200))
    crawl(refresh=True)
    assert {f"/cal/2014-{number:02}" for number in range(1, 13)} <= set(site.paths)


def test_last_fetches_all_junk_after_the_real_pages(serve, crawl):
    wiki = '<meta name=generator content="MediaWiki 1.39">'
    routes = {
        f"/wiki/{n}": wiki + page(f"/wiki/{n}?action=history", f"/wiki/{min(n + 1, 5)}") for n in range(6)
    }
    site = serve({**routes, **{f"{path}?action=history": f"History of {path}" for path in routes}})
    out = crawl(site.url("/wiki/0"), junk="last", concurrency=1)
    assert site.paths == [*routes, *(f"{path}?action=history" for path in routes)]
    assert out.reasons() == {}


def test_the_dashboard_undoes_a_rule(serve, crawl, dashboard, tab):
    site = serve({"*": sites.carried_parameter("via", lambda path: path.rpartition("/")[2], 40)[0]})
    crawl(site.url())
    tab.goto(dashboard(crawl.out))
    tab.get_by_role("button", name="Keep parameter via").press("Enter")
    expect(tab.get_by_role("button", name="Skip parameter via again")).to_be_focused(timeout=30_000)
    assert "kept" in crawler("junk", crawl.out).stdout
    tab.keyboard.press("Enter")
    tab.get_by_role("status").get_by_text("applies again").wait_for()
    assert "kept" not in crawler("junk", crawl.out).stdout


@pytest.mark.parametrize(
    "body",
    [
        lambda path: "<title>Oops</title><p>Try the menu.",
        lambda path: f"<title>Site</title><h1>Page not found</h1><p>There is nothing at {path}.",
    ],
    ids=["no wording", "names the path"],
)
def test_a_soft_404_is_a_broken_link_and_leads_nowhere(serve, crawl, body):
    links = '<a href="more/">More</a> <a href="help/">Help</a> <a href="about/">About</a>'
    real = {"/": page("/real", "/missing/", "/old/page"), "/real": page(text=sites.prose(1))}
    site = serve({**real, "*": lambda hit: body(hit.path) + links})
    out = crawl(site.url(), outputs="sitemap,files,content", text="all")
    reasons = out.reasons(site)
    assert set(reasons.values()) == {"soft_404"} and out.urls(site).keys() - reasons.keys() == real.keys()
    assert len(site.paths) < 20
    assert {row["link"] for row in out.table("broken_links.csv")} == {
        site.url("/missing/"),
        site.url("/old/page"),
    }
    assert len(out.files()) == len(out.documents()) == 2 and "(2 pages)" in out.stdout
    crawler("check", out)


def test_equal_pages_are_no_soft_404_where_the_server_knows_what_is_missing(serve, crawl):
    same = Reply(page(text=sites.prose(1), title="Error 404 explained"))
    site = serve({"/": page("/a", "/b", "/c", "/d"), **dict.fromkeys(["/a", "/b", "/c", "/d"], same)})
    out = crawl(site.url(), delay="50ms")
    assert out.reasons() == {} and len(site.made_up) == 1 and len(out.urls()) == 5
    assert len(site.paths) <= 5 + 3  # with the checks that the same page is no wall
    times = sorted(hit.time for hit in (*site.hits, *site.made_up))
    assert min(later - earlier for earlier, later in pairwise(times)) > 0.03


def test_an_item_that_ignores_its_slug_is_kept(serve, crawl):
    def route(hit):
        number = hit.path.removeprefix("/item/").partition("/")[0]
        return page(text=sites.prose(number)) if number.isdigit() else sites.MISSING

    site = serve({"/": page(*(f"/item/{n}/{slug}" for n in (1, 2) for slug in "abcd")), "*": route})
    rows = crawl(site.url(), concurrency=1).urls(site)
    assert rows["/item/1/a"]["outcome"] == rows["/item/2/a"]["outcome"] == "done"


@pytest.mark.parametrize("editor", ["/notes/{}?edit", "/notes/{}/edit", "/edit/{}"])
def test_a_site_that_bans_after_ten_refusals_is_saved_first(serve, crawl, editor):
    links = [link.format(number) for number in range(40) for link in ("/notes/{}", editor)]
    notes = {"/": page(*links)} | {link: page(text=sites.prose(link)) for link in links[::2]}
    refused = []

    def route(hit):
        if hit.path in notes and len(refused) < 10:
            return notes[hit.path]
        refused.append(hit.path)
        return Reply(status=403)

    site = serve({"*": route})
    out = crawl(site.url(), per_host=1, patience=0, status=1)
    assert {path for path, row in out.urls(site).items() if row["outcome"] == "done"} == set(notes)
