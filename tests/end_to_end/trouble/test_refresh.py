"""A refresh never trades what the crawl holds for a wall."""

import pytest

from tests.support.site import Reply, page, redirect
from tests.support.troubled_site import TROUBLES, article

ALL = "sitemap,files,content,warc"


def held(out, site):
    return out.files(), {path: one["text"] for path, one in out.documents(site).items()}


@pytest.mark.parametrize(
    ("trouble", "first"), [("502", 1), ("login redirect", 10), ("unknown page", 1), ("unknown page", 10)]
)
def test_a_wall_replaces_nothing(site, crawl, trouble, first):
    before = held(crawl(site.url(), outputs=ALL), site)
    site.begin_at(first, trouble)
    out = crawl(refresh=True, outputs=ALL, patience=0, status=1)
    assert TROUBLES[trouble][1] in out.reasons(site).values()
    assert held(out, site) == before
    site.end()
    out = crawl(refresh=True, outputs=ALL)
    assert held(out, site) == before
    assert out.table("changes.csv") == []


@pytest.mark.parametrize("wall", [page(title="Members only"), Reply(status=403)])
def test_a_folder_that_was_closed_since_keeps_its_texts(site, crawl, wall):
    before = held(crawl(site.url(), outputs=ALL), site)
    site.routes |= {path: wall for path in site.routes if path != "/"}
    out = crawl(refresh=True, outputs=ALL, patience=0)
    assert held(out, site) == before


def test_pages_that_have_become_soft_404s_are_no_wall(serve, crawl):
    routes = {f"/a/{number}": article(number) for number in range(12)}
    site = serve({"/": page(*routes), **routes, "*": page("/", title="Hoppla", text="Hier ist nichts.")})
    before = held(crawl(site.url(), outputs=ALL), site)
    del site.routes["/a/3"], site.routes["/a/8"]
    out = crawl(refresh=True, outputs=ALL)
    assert out.reasons(site) == {"/a/3": "soft_404", "/a/8": "soft_404"}
    assert "Finished" in out.stdout and held(out, site) == before


def test_new_titles_and_moved_pages_are_taken(site, crawl):
    crawl(site.url(), outputs=ALL)
    site.routes |= {f"/a/{number}.html": article(500 + number) for number in range(25)}
    site.routes |= {f"/a/{number}.html": redirect("/a/0.html", 301) for number in range(25, 30)}
    out = crawl(refresh=True, outputs=ALL)
    assert len(out.table("changes.csv")) == 30
    assert "article 503" in out.documents(site)["/a/3.html"]["text"]
    assert out.reasons(site) == {}
