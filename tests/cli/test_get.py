"""Which pages `crawler get` reads by itself, and which it leaves to a crawl."""

import gzip

import pytest

from crawlerproject.cli.get.plain_page import PlainPage, is_plain_request
from crawlerproject.core.options import Options, gather_options
from tests.support.dynamic_sites import prose
from tests.support.site import Raw, Reply, redirect

STORY = "".join(f"<p>{prose(number)}" for number in range(12))
SCRIPT = "<div id=banner></div><script src=/a.js></script>"


def read(site, path="/", **options):
    page = PlainPage(Options(**options))
    return page.text(site.url(path)), page


@pytest.mark.parametrize(
    ("arguments", "is_plain"),
    [
        ({"url": "http://site.test/a%20b?c", "text": "all", "render": "never"}, True),
        ({"url": ["http://site.test/a", "http://site.test/b"]}, False),
        ({"url": "http://me:secret@site.test/"}, False),
        ({"url": "http://site.test/#/route"}, False),
        ({"url": "ftp://site.test/a"}, False),
        ({"url": "http://site.test/", "render": "auto"}, False),
        ({"url": "http://site.test/", "headers": "Authorization: Bearer 1"}, False),
        ({"url": "http://site.test/", "opt_outs": True}, False),
    ],
)
def test_only_one_url_with_ordinary_options_is_plain(monkeypatch, arguments, is_plain):
    monkeypatch.setattr("os.environ", {})
    given = gather_options(arguments, {})
    assert is_plain_request(given, {}) == is_plain
    assert not is_plain_request(given, {"COOKIES_ENABLED": "0"})
    monkeypatch.setattr("os.environ", {"HTTPS_PROXY": "http://proxy.test"})
    assert not is_plain_request(given, {})


def test_a_redirect_with_a_cookie_and_a_packed_body(serve):
    packed = Reply(gzip.compress((STORY + SCRIPT).encode()), headers={"Content-Encoding": "gzip"})
    site = serve({"/": redirect("/story", **{"Set-Cookie": "seen=1"}), "/story": packed})
    assert prose(11) in read(site, user_agent="Reader/1")[0]
    assert [hit.path for hit in site.hits] == ["/robots.txt", "/", "/story", "/a.js"]
    assert (site.hits[2].headers["Cookie"], site.hits[2].headers["User-Agent"]) == ("seen=1", "Reader/1")


@pytest.mark.parametrize(
    "robots",
    ["User-agent: *\nDisallow: /", "User-agent: *\nCrawl-delay: 1", Reply(status=503), redirect("/rules")],
)
def test_no_page_is_requested_unless_robots_txt_plainly_allows_it(serve, robots):
    site = serve({"/robots.txt": robots, "/": STORY})
    text, page = read(site)
    assert (text, site.paths, list(page.downloaded)) == (None, [], [site.url("/robots.txt")])


@pytest.mark.parametrize(
    ("code", "is_plain"), [("$('#banner').load(url)", False), ("$('#menu').hide()", True)]
)
def test_a_script_that_names_an_empty_container_calls_for_the_crawl(serve, code, is_plain):
    site = serve({"/": STORY + SCRIPT, "/a.js": Reply(code, type="text/javascript")})
    assert (read(site)[0] is not None) == is_plain


@pytest.mark.parametrize("is_inline", [True, False], ids=["inline", "file"])
@pytest.mark.parametrize(
    ("code", "is_plain"),
    [
        (f"document.body.insertAdjacentHTML('beforeend', '<p>{prose(20)}')", False),
        ("const p = document.createElement('p'); p.append('灯台守は毎晩塔に登り、芯を整えた。')", False),
        (f"document.body.appendChild(card('{' '.join(map(prose, range(20, 60)))}'))", False),
        ("fetch(next).then(r => r.text()).then(show)", False),
        ("const x = new XMLHttpRequest(); x.open('GET', more); x.onload = show", False),
        ("year.textContent = new Date().getFullYear()", True),
        ("button.onclick = () => { button.textContent = 'Copied!' }", True),
        ("const s = document.createElement('script'); s.src = counter; document.head.append(s)", True),
    ],
)
def test_a_script_with_content_for_any_place_calls_for_the_crawl(serve, code, is_plain, is_inline):
    script = f"<script>{code}</script>" if is_inline else "<script src=/a.js></script>"
    site = serve({"/": STORY + script, "/a.js": Reply(code, type="text/javascript")})
    assert (read(site)[0] is not None) == is_plain


@pytest.mark.parametrize(
    ("text", "is_plain"), [(prose(20) + prose(21), False), (prose(1) + " " + prose(2), True)]
)
def test_data_in_the_page_counts_unless_it_is_shown_already(serve, text, is_plain):
    scripts = f'<script type=application/json>["{text}"]</script><script src=/a.js></script>'
    site = serve({"/": STORY + scripts, "/a.js": Reply("show()", type="text/javascript")})
    assert (read(site)[0] is not None) == is_plain


def test_the_target_of_a_redirect_needs_leave_too(serve):
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /b", "/": redirect("/b"), "/b": STORY})
    assert (read(site)[0], site.paths) == (None, ["/"])


def test_a_redirect_to_another_host_is_left_to_the_crawl(serve):
    other = serve({"/": STORY})
    site = serve({"/": redirect(f"http://localhost:{other.port}/")})
    assert (read(site)[0], other.hits) == (None, [])


@pytest.mark.parametrize(
    "reply",
    [
        Reply(STORY, status=429),
        Reply(STORY, status=206),
        Reply(STORY, headers={"cf-mitigated": "challenge"}),
        Reply("<p>Come back in an hour.", headers={"Retry-After": "3600"}),
        Reply(STORY, type="text/plain"),
        f"<meta http-equiv=refresh content='0; url=/new'>{STORY}",
        f"<p>{prose(1)}<script src=/a.js></script>",
        f"{STORY}<div class=more></div><script>fetch('/reviews')</script>",
        f"{STORY}<div id=app></div><script src=/a.js></script>",
        "<img src=/a.png>",
        redirect("/"),
        redirect("/login?next=/"),
    ],
)
def test_what_is_not_plain_is_kept_for_the_crawl(serve, reply):
    site = serve({"/": reply})
    text, page = read(site)
    assert (text, site.paths, page.has_failed) == (None, ["/"], False)
    assert site.url() in page.downloaded


@pytest.mark.parametrize(
    ("reply", "has_failed"),
    [
        (Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n" + STORY.encode()), True),
        (Reply(gzip.compress(STORY.encode())[:-40], headers={"Content-Encoding": "gzip"}), True),
        (Reply(gzip.compress(b" " * (5 << 20)), headers={"Content-Encoding": "gzip"}), False),
        (Raw([b"HTTP/1.1 200 OK\r\n\r\n", *[b" " * (1 << 20)] * 6]), False),
    ],
    ids=["cut", "cut gzip", "bomb", "large"],
)
def test_a_body_that_is_cut_or_large_is_not_used(serve, reply, has_failed):
    site = serve({"/": reply})
    text, page = read(site)
    assert (text, page.has_failed) == (None, has_failed)
    assert site.url() not in page.downloaded
