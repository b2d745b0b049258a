"""Inputs that break crawlers, on real crawls. The parts have their own, longer tables."""

import gzip

from tests.support.crawl import crawler
from tests.support.site import Raw, Reply, page, redirect
from tests.support.tls import Authority


def test_what_a_browser_would_load_is_loaded(serve, crawl):
    links = """<!-- <base href="/wrong/"> --><a href="http://[oops/">bad</a><a href="next">next</a>
        <img srcset="/i/w_1,h_2/a.png 1x,/i/b.png 2x"><a href="/q?z=1&a=%2f">q</a>
        <a href="/q?z=1&a=%2F">same</a><a href="mailto:a@b.c">@</a><a href="/refresh">r</a>
        <a href="/q?a=%2f&z=1">other order</a><a href="/%7Eme">~</a><a href="/~me">~</a>
        <style>@import "/css/one.css"; @import url( /css/two.css );</style><iframe src="/frame"></iframe>
        <a href="/untyped">u</a><a href="/x.xhtml">x</a><a href="/not-really.pdf">p</a>"""
    xhtml = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><a href="/from-xhtml"/></html>'
    site = serve(
        {
            "/page": links,
            "/css/one.css": Reply("a { background: url(dot.png) }", type="text/css"),
            "/untyped": Reply(page("from-untyped"), type=None),
            "/x.xhtml": Reply(xhtml, type="application/xhtml+xml"),
            "/not-really.pdf": page("from-pdf"),
            "/refresh": '<meta http-equiv=refresh content="0; url=/refreshed">',
            "*": Reply(type="text/plain"),
        }
    )
    out = crawl(site.url("/page"))
    assert sorted(site.paths) == sorted(
        [
            *site.routes.keys() - {"*"},
            *("/next", "/i/w_1,h_2/a.png", "/i/b.png", "/q?z=1&a=%2f", "/q?a=%2f&z=1", "/%7Eme", "/frame"),
            *("/css/two.css", "/css/dot.png", "/from-untyped", "/from-xhtml", "/from-pdf", "/refreshed"),
        ]
    )
    assert site.url("/q?z=1&a=%2f") in out.archived()
    assert out.reasons() == {"http://[oops/": "invalid_url", "mailto:a@b.c": "unsupported_scheme"}
    assert [(row["url"], row["link"]) for row in out.table("broken_links.csv")] == [
        (site.url("/page"), "http://[oops/")
    ]


def test_odd_answers_are_read_and_archived_as_they_came(serve, crawl):
    html = b"Content-Type: text/html\r\nConnection: close\r\n"
    answers = {
        "/not-gzip": b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n" + html + b"\r\n<a href=/1>plain</a>",
        "/not-gzip-302": b"HTTP/1.1 302 Found\r\nContent-Encoding: gzip\r\nLocation: /2\r\n"
        + html
        + b"\r\nx",
        "/odd-headers": "HTTP/1.1 200 OK\r\n‘x-a’: 1\r\n".encode()
        + b"B: \xe9\r\n"
        + html
        + b"\r\n<a href=/3>",
        "/no-colon": b"HTTP/1.1 200 OK\r\nnonsense\r\n" + html + b"\r\n<a href=/4>",
        "/chunked": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n"
        + html
        + b"\r\nb\r\n<a href=/5>\r\n0\r\n\r\n",
        "/raw-location": b"HTTP/1.1 301 Moved\r\nLocation: /caf\xe9\r\n" + html + b"\r\n",
    }
    japanese = "これは文字コードの宣言がない日本語のページです。正しく読めるかどうかを確かめます。" * 5
    site = serve(
        {
            "/": page(*answers, "sjis"),
            **{path: Raw(answer) for path, answer in answers.items()},
            "/sjis": Reply(f"<p>{japanese}</p><a href=/日本>次</a>".encode("shift_jis"), type="text/html"),
            "*": Reply(type="text/plain"),
        }
    )
    out = crawl(site.url(), outputs="files,content,warc", text="all")
    assert set(site.paths) >= {"/1", "/2", "/3", "/4", "/5", "/caf%E9", "/%E6%97%A5%E6%9C%AC"}
    blocks = {url.removeprefix(site.origin): block for _, url, _, block in out.records("response")}
    assert {path: blocks[path] for path in answers} == answers
    documents = out.documents(site)
    assert japanese in documents["/sjis"]["text"]
    assert (documents["/sjis"]["encoding_guessed"], documents["/"]["encoding_guessed"]) == (True, False)
    crawler("check", out)


def test_redirects_through_gates_and_in_circles(serve, crawl):
    def gate(cookie, target):
        def answer(hit):
            return (
                "inside" if cookie in hit.headers.get("Cookie", "") else redirect(target, **setting[target])
            )

        return answer

    setting = {"/gate": {"Set-Cookie": "gate=1"}, "/porter": {}}
    site = serve(
        {
            "/": page("gate", "door", "self", "ping", "pong", "greedy", "hop/0", "home", "%7eme", "news?0"),
            "/%7eme": redirect("/~me", 301),
            "/~me": "inside",
            **{f"/news?{n}": f'<meta http-equiv=refresh content="60; url=?{n + 1}">' for n in range(30)},
            "/gate": gate("gate=1", "/gate"),
            "/door": gate("door=1", "/porter"),
            "/porter": redirect("/door", **{"Set-Cookie": "door=1"}),
            "/self": redirect("/self"),
            "/ping": redirect("/pong"),
            "/pong": redirect("/ping"),
            "/greedy": redirect("/greedy", **{"Set-Cookie": "more=1"}),
            "/home": redirect("/"),
            "*": lambda hit: redirect(str(int(hit.path.rpartition("/")[2]) + 1)),
        }
    )
    out = crawl(site.url(), concurrency=1)
    urls = out.urls(site)
    assert [(out / urls[path]["file"]).read_text() for path in ("/gate", "/door", "/%7eme")] == ["inside"] * 3
    assert out.reasons(site) == {
        **dict.fromkeys(["/self", "/pong", "/greedy"], "redirect_loop"),
        **dict.fromkeys(["/hop/20", "/news?21"], "too_many_redirects"),
    }
    assert (site.paths.count("/"), site.paths.count("/self")) == (1, 1)
    broken = {row["link"] for row in out.table("broken_links.csv") if row["url"] == site.url()}
    assert broken == {site.url(path) for path in ("/self", "/ping", "/pong", "/greedy", "/hop/0")}
    crawler("check", out)


def test_the_root_moves_with_its_start_url(serve, crawl, tmp_path):
    authority = Authority(tmp_path)
    secure = serve({"/new/": page("a", "/elsewhere"), "*": ""}, tls=authority.server_context())
    plain = serve({"/old/": redirect(secure.url("/new/"), 301)})
    slashless = serve({"/docs": redirect("/docs/"), "/docs/": page("a", "/blog"), "*": ""})
    out = crawl(plain.url("/old/"), slashless.url("/docs"), env={"SSL_CERT_FILE": authority.file})
    assert secure.paths == ["/new/", "/new/a"]
    assert slashless.paths == ["/docs", "/docs/", "/docs/a"]
    assert f"the root moves to {secure.url('/new/')}" in out.log


def test_traps_stop_and_an_endless_branch_starves_nothing(serve, crawl):
    def anything(hit):
        if hit.path.startswith("/calendar/"):
            return page(int(hit.path.rpartition("/")[2]) + 1)
        return page("other.test/x") if hit.path.startswith("/post/") else ""

    site = serve({"/": page("calendar/1", "post/", "last"), "*": anything})
    out = crawl(site.url(), order="depth", concurrency=1, max_pages=60, junk="keep")
    assert "/last" in site.paths
    trap = "/post/" + "other.test/" * 5 + "x"
    assert out.reasons(site) == {trap: "trap", "/calendar/54": "max_pages"}


def test_a_repeated_segment_is_cut_only_below_a_page_with_nothing_new(serve, crawl):
    trees = ["oak", "elm", "fig", "ash", "yew", "box", "fir", "bay"]
    tale = {"/tale/" + "next/" * n: page("next/", text=f"The {tree} chapter") for n, tree in enumerate(trees)}
    loop = {"/loop/" + "img/" * n: page("img/", text="The same words again") for n in range(40)}
    site = serve({"/": page("/tale/", "/loop/"), **tale, **loop})
    assert "repeats /loop/: 1 URL" in crawl(site.url()).stdout
    # Four pages before the cut, the audit's sample, and ten steps below it.
    assert set(tale) <= set(site.paths) and len(set(loop) & set(site.paths)) == 15


def test_sitemaps_are_known_by_their_content(serve, crawl):
    site = serve({"*": ""})

    def urlset(name):
        entry = f"<url><loc>{site.url(name)}</loc></url>"
        return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entry}</urlset>'.encode()

    encoded = {"Content-Encoding": "gzip"}
    parts = {
        "/maps/file.xml.gz": Reply(gzip.compress(urlset("/1")), type="application/gzip"),
        "/maps/coded.xml.gz": Reply(gzip.compress(urlset("/2")), type="text/xml", headers=encoded),
        "/maps/both.xml.gz": Reply(gzip.compress(gzip.compress(urlset("/3"))), type=None, headers=encoded),
        "/maps/list": Reply(site.url("/4") + "\n", type="text/plain"),
    }
    index = "".join(f"<sitemap><loc>{site.url(path)}</loc></sitemap>" for path in parts)
    site.routes |= parts | {"/maps/index": Reply(f"<sitemapindex>{index}</sitemapindex>", type="text/xml")}
    crawl(site.url("/maps/index"))
    assert sorted(site.paths) == sorted(["/maps/index", *parts, "/1", "/2", "/3", "/4"])


def test_no_two_urls_share_a_file_and_site_text_stays_text(serve, crawl):
    names = [
        "blog",
        "blog/post",
        "news/item",
        "news",
        "Case",
        "case",
        "a%2Fb",
        "a/b",
        "con",
        "q?x=1",
        "q?x=2",
    ]
    names += ["..%2f..%2f..%2fout", "%00", "n" * 300, "n" * 301, "dot.", "caf%C3%A9", "cafe%CC%81"]
    hostile = '<a href="/sum">=1+1</a><a href="http://[\x1b[2J\nWARC-Type: x">\x1b]0;title\x07</a>'
    site = serve({"/": page(*names) + hostile, "*": lambda hit: Reply(hit.path, type="text/plain")})
    out = crawl(site.url(), concurrency=1, verbose=15)
    urls = out.urls(site)
    assert [(out / urls["/" + name]["file"]).read_text() for name in names] == ["/" + name for name in names]
    assert len({name.casefold() for name in out.files()}) == len(names) + 2
    assert "'=1+1" in [row["anchor_text"] for row in out.table("site_map.csv")]
    tables = "".join(path.read_text() for path in out.path.glob("*.csv"))
    assert "\x1b" not in tables + out.stdout + out.stderr + out.log
    crawler("check", out)
