"""What a crawl says about itself, and that its secrets go only where they belong."""

import base64
import stat

import pytest

from tests.support.proxy import Proxy
from tests.support.site import Reply, page, redirect
from tests.support.tls import Authority

PNG = Reply("png", type="image/png")


def sent(site, name):
    return {hit.path: hit.headers[name] for hit in site.hits if hit.path != "/robots.txt"}


def test_firefox_and_referers_through_a_socks_proxy(serve, crawl):
    site = serve(
        {
            "/": redirect("/home"),
            "/home": page("/moved", "/refreshing"),
            "/moved": redirect("/moved-again"),
            "/moved-again": redirect("/a"),
            "/a": "<img src=/i.png>",
            "/i.png": PNG,
            "/refreshing": "<meta http-equiv=refresh content='0; url=/b'>",
            "/b": page(),
        }
    )
    with Proxy("bob:proxy-secret") as proxy:
        crawl(
            site.url(), user_agent="firefox", referer="https://search.test/?q=x", proxy=proxy.url("socks5h")
        )
    assert set(proxy.seen) == {("SOCKS5", "127.0.0.1", site.port)}
    assert sent(site, "Referer") == {
        **dict.fromkeys(["/", "/home"], "https://search.test/?q=x"),
        **dict.fromkeys(["/moved", "/moved-again", "/a", "/refreshing"], site.url("/home")),
        "/i.png": site.url("/a"),
        "/b": site.url("/refreshing"),
    }
    for hit in site.hits:
        assert hit.headers["User-Agent"].startswith("Mozilla/5.0") and "Firefox/" in hit.headers["User-Agent"]
        assert hit.headers["Accept-Language"] and hit.headers["Sec-Fetch-Mode"]


def test_secrets_reach_only_their_host_and_are_asked_for_again(serve, crawl, tmp_path):
    other = serve({"*": PNG}, host="127.0.0.2")
    site = serve(
        {
            "/": page("/away.png", "/missing", "/busy", "/a", "/b") + f"<img src={other.url('/i.png')}>",
            "/away.png": redirect(other.url("/landed.png")),
            "/robots.txt": redirect(other.url("/rules.txt")),
            "/busy": Reply(status=500),
            "/a": page(text="One"),
            "/b": page(text="Two"),
        }
    )
    cookies = tmp_path / "browser.txt"
    cookies.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tcookie-secret\n")
    start = f"http://ann:url-secret@{site.host}/"
    basic = base64.b64encode(b"ann:url-secret").decode()
    with Proxy("bob:proxy-secret") as proxy:
        secrets = {"headers": "X-Token: header-secret", "proxy": proxy.url()}
        loud = {"log_level": "DEBUG", "verbose": 15, "outputs": None, "text": "all", "parsers": 1}
        runs = [crawl(start, cookies=cookies, max_pages=2, retries=1, **secrets, **loud)]
        asked = len(site.hits)
        runs.append(crawl(max_pages=0, status=2))
        for name in ("headers", "proxy's password", f"password of {site.origin}"):
            assert name in runs[-1].stderr
        assert len(runs[-1].stderr.splitlines()) == 1 and len(site.hits) == asked
        runs.append(crawl(start, max_pages=0, outputs=None, **secrets))
        assert len(proxy.seen) == len(site.hits) + len(other.hits)

    assert {"/a", "/b"} <= set(site.paths)
    # Each run asks once as a visitor, to see whether the server wants Digest.
    as_visitor = [hit for hit in site.hits if "X-Token" not in hit.headers]
    assert [(hit.path, hit.headers["Authorization"]) for hit in as_visitor] == [("/", None)] * 2
    for hit in (hit for hit in site.hits if hit not in as_visitor):
        assert hit.headers["X-Token"] == "header-secret"
        assert hit.headers["Cookie"] == "session=cookie-secret"
        assert hit.headers["Authorization"] == (None if hit.path == "/robots.txt" else f"Basic {basic}")
    assert sorted(other.paths) == ["/i.png", "/landed.png", "/rules.txt"]
    elsewhere = {f"to {hit.path}": str(hit.headers).encode() for hit in other.hits}
    elsewhere["terminal"] = "".join(run.stdout + run.stderr for run in runs).encode()
    elsewhere |= {name: data for name, data in crawl.out.files(".").items() if name != "cookies.txt"}
    assert {"crawl.log", "crawl.sqlite3", "urls.csv"} <= set(elsewhere)
    assert [name for name, data in elsewhere.items() if b"-secret" in data or basic.encode() in data] == []
    archive = b"".join(block for *_, block in crawl.out.records("warcinfo", "request", "response"))
    assert b"proxy-secret" not in archive and b"Proxy-Authorization" not in archive


def test_a_start_url_that_moves_leaves_its_headers_behind_and_says_so(serve, crawl):
    new = serve({"/": page()}, host="127.0.0.2")
    old = serve({"/": redirect(new.url())})
    out = crawl(old.url(), headers="X-Token: one")
    assert (sent(old, "X-Token"), sent(new, "X-Token")) == ({"/": "one"}, {"/": None})
    assert out.stderr.count(f"leads to {new.origin}, which gets none of the `headers`") == 1


@pytest.mark.parametrize(
    ("cookie", "target", "is_kept"),
    [
        ("lang=de", "/", False),
        (f"session={'x' * 200}", "/", False),
        (f"session={'x' * 32}", "/", True),
        ("terms=v3", "/", True),
        ("lang=de", "/new", True),
    ],
)
def test_a_link_that_switches_a_setting_and_leads_back_leaves_no_cookie(
    serve, crawl, cookie, target, is_kept
):
    site = serve({
        "/": Reply(page("/language", "/a"), headers={"Set-Cookie": "session=first"}),
        "/language": Reply(status=302, headers={"Location": target, "Set-Cookie": cookie}),
        "/a": page("/b", title="A"),
        "*": page(title="B"),
    })  # fmt: skip
    crawl(site.url(), per_host=1)
    assert (cookie in sent(site, "Cookie")["/b"]) == is_kept


def test_a_start_page_is_fetched_again_after_its_way_in(serve, crawl):
    site = serve({
        "/": lambda hit: page("/a", "/in") if "age" in hit.headers.get("Cookie", "") else page("/in"),
        "/in": Reply(status=302, headers={"Location": "/", "Set-Cookie": "age=18"}),
        "/a": page(title="A"),
    })  # fmt: skip
    assert crawl(site.url()).urls(site)["/a"]["outcome"] == "done"


def test_cookies_live_on_in_the_folder_until_a_header_takes_their_place(serve, crawl, tmp_path):
    site = serve({"/": Reply(page("/a"), headers={"Set-Cookie": "session=renewed"}), "/a": page("/b")})
    site.routes["/b"] = page()
    cookies = tmp_path / "browser.txt"
    cookies.write_text(
        "# Netscape HTTP Cookie File\n"
        "127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tfirst\n"
        "127.0.0.1\tFALSE\t/\tFALSE\t1\texpired\tyes\n"
        "bank.test\tFALSE\t/\tFALSE\t0\taccount\t7\n"
    )
    with Proxy("bob:proxy-secret") as proxy:
        out = crawl(site.url(), cookies=cookies, max_pages=1, env={"http_proxy": proxy.url()})
    assert set(proxy.seen) == {("GET", "127.0.0.1", site.port)}
    assert not any(b"proxy-secret" in data for data in out.files(".").values())
    assert "127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\trenewed\n" in (out / "cookies.txt").read_text()
    assert stat.S_IMODE((out / "cookies.txt").stat().st_mode) == 0o600
    crawl(site.url(), cookies=cookies, max_pages=2)
    assert sent(site, "Cookie") == {"/": "session=first", "/a": "session=renewed"}

    (out / "cookies.txt").unlink()
    assert "cookies" in crawl(max_pages=0, status=2).stderr
    assert site.paths == ["/", "/a"]
    crawl(max_pages=0, cookies="", headers=["X-Token: one", "User-Agent: archivist"])
    assert sent(site, "Cookie")["/b"] is None
    assert sent(site, "X-Token") == {"/": None, "/a": None, "/b": "one"}
    assert sent(site, "User-Agent")["/b"] == "archivist"


def test_a_bad_certificate_names_the_option_that_accepts_it(serve, crawl, tmp_path):
    site = serve({"/": page()}, tls=Authority(tmp_path).server_context())
    out = crawl(site.url(), status=1)
    assert "verify_tls" in out.stderr and "verify_tls" in out.urls(site)["/"]["reason"]
    assert site.hits == []
    assert crawl(site.url(), verify_tls=False).urls(site)["/"]["outcome"] == "done"
