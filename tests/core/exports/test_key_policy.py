"""Exports match links to URLs by the crawl's key policy, whatever it is."""

from crawlerproject.core.exports.export import write_tables
from crawlerproject.core.exports.mirror import write_mirror
from crawlerproject.core.storage import graph
from crawlerproject.core.urls.keys import UrlKeyPolicy
from tests.support.sample import quietly, sources
from tests.support.site import page


def test_a_link_counts_for_the_url_with_its_key(serve, crawl, tmp_path, monkeypatch):
    site = serve(
        {
            "/": page("/a", "/b", "/gone", text="Home"),
            "/a": page("/b?from=a", "/gone?from=a", text="A"),
            "/b": page(text="B"),
        }
    )
    out = crawl(site.url(), outputs="sitemap,files,content", text="all", deny="from=")
    monkeypatch.setattr(UrlKeyPolicy, "_key", lambda self, url: url.removesuffix("?from=a"))
    with sources(out) as opened:
        [(_, db)] = opened
        write_tables(opened, db, out.path, with_site_map=True)
        write_mirror(opened, tmp_path / "mirror", quietly)
        inbound = {row.key: row.pages for row in graph.inbound(db)}

    assert inbound[site.url("/b")] == 2
    assert {row["link"] for row in out.table("broken_links.csv")} == {
        site.url("/gone"),
        site.url("/gone?from=a"),
    }
    assert "linked from 2 pages" in (out / "report.html").read_text()
    [copy] = (tmp_path / "mirror").glob("*/a.html")
    assert 'href="b.html"' in copy.read_text()
