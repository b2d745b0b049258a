"""Links that act, parameters that are dropped, and pages and files that their URLs disguise."""

import secrets

import pytest

from tests.support.site import Reply, page, redirect

ALWAYS = [
    '<a href="/admin?action=trash&id=4&_wpnonce=9f3a">x</a>',
    '<a href="/media?delete=a.png&sectok=77">x</a>',
    '<a href="/posts/1/like" data-method="post">x</a>',
    '<a href="/x/1" onclick="return confirm(\'Sure?\')">x</a> <a href="/x/1">again</a>',
    '<a href="/shop?add-to-cart=7">x</a> <a href="/cart/add/7">x</a>',
    '<a href="/mail/unsubscribe?token=abc">x</a>',
    '<a href="/hop">x</a>',
]
LOGGED_IN = [
    "/Account/LogOff",
    "/sql/delete.html",
    "/index.php?do=logout",
    "/c/deleteComment?id=3",
    "/u.php?a=7",
]
HARMLESS = [
    "/posts/2",
    "/blog/how-to-delete-a-file",
    "/search?q=delete",
    "/trash.png",
    "/docs/add-to-cart",
    "/hop",
]


@pytest.fixture
def site(serve):
    harmless = page(*HARMLESS[:3], *HARMLESS[4:], *LOGGED_IN[:-1], text='<img src="/trash.png">').replace(
        "to /", ""
    )
    home = (
        "".join(ALWAYS)
        + harmless
        + '<a href="/posts/2" data-method=delete>Destroy</a><a href="/u.php?a=7">Log out</a>'
    )
    return serve(
        {"/": home, "/hop": redirect("/do?csrf_token=1"), "*": lambda hit: f"This is {hit.path[::-1]}"}
    )


def test_words_count_only_with_a_login(site, crawl, tmp_path):
    out = crawl(site.url())
    assert set(site.paths) == {"/", *HARMLESS, *LOGGED_IN}
    assert set(out.reasons().values()) == {"action"} and len(out.reasons()) == 8
    site.hits.clear()
    crawl(site.url(), headers="Authorization: Bearer 1", out=tmp_path / "in")
    assert set(site.paths) == {"/", *HARMLESS, *LOGGED_IN}
    assert {hit.path for hit in site.hits if "Authorization" not in hit.headers} == set(LOGGED_IN)


def test_follow_actions_brings_them_back(site, crawl):
    crawl(site.url())
    assert crawl(site.url(), follow_actions=True).reasons() == {}
    assert "/do?csrf_token=1" in site.paths


def test_a_login_on_resuming_guards_what_is_already_queued(site, crawl):
    crawl(site.url(), max_pages=1)
    crawl(site.url(), max_pages=0, headers="Cookie: a=1")
    assert {hit.path for hit in site.hits if "Cookie" in hit.headers} >= set(HARMLESS)
    assert {hit.path for hit in site.hits if "Cookie" in hit.headers}.isdisjoint(LOGGED_IN)


def test_a_start_url_is_the_users_choice_but_its_redirect_is_not(serve, crawl):
    site = serve({"/a?nonce=9f3a77c0": redirect("/b?nonce=1b2d4e5f")})
    out = crawl(site.url("/a?nonce=9f3a77c0"), status=1)
    assert site.paths == ["/a?nonce=9f3a77c0"] and "action" in out.stderr


def test_session_and_tracking_parameters_make_no_new_url(serve, crawl, tmp_path):
    def route(hit):
        session = secrets.token_hex(4)
        links = [
            "/a?utm_source=x",
            "/a",
            "/a?fbclid=y",
            f"/b?PHPSESSID={session}&n=1",
            f"/c;jsessionid={session}",
        ]
        return page(*links, "/list?sid=1", "/list?sid=2", text=hit.path)

    site = serve({"*": route})
    out = crawl(site.url())
    assert len(site.paths) == 6 and "/a?utm_source=x" in site.paths
    site.hits.clear()
    crawl(site.url(), drop_params="default, SID", out=tmp_path / "more")
    assert len(site.paths) == 5
    assert len(crawl(site.url(), drop_params="none", max_pages=9, out=tmp_path / "none").urls()) > 9
    assert out.table("broken_links.csv") == []


def test_sitemap_xml_lists_only_canonical_pages(serve, crawl):
    canonical = '<link rel=canonical href="/post">'
    routes = {"/": page("/post", "/post?replytocom=7", "/copy"), "*": canonical + page()}
    site = serve({**routes, "/copy": Reply(page(), headers={"Link": '</post>; rel="canonical"'})})
    listed = (crawl(site.url()) / "sitemap.xml").read_text()
    assert listed.count("<loc>") == 2 and f"{site.url('/post')}</loc>" in listed


def test_scope_page_takes_the_redirect_and_the_requisites(serve, crawl):
    body = page("/d/other", "/d/file.pdf", text='<img src="/i.png"><iframe src="/frame"></iframe>')
    site = serve(
        {
            "/start": redirect("/d/page"),
            "/d/page": body,
            "/frame": page("/x", text="<img src=/j.png>"),
            "*": "x",
        }
    )
    crawl(site.url("/start"), scope="page", outside_files=False)
    assert sorted(site.paths) == ["/d/page", "/frame", "/i.png", "/j.png", "/start"]


@pytest.mark.parametrize("options", [{"outputs": "content", "text": "all"}, {"suffixes": "pdf"}], ids=str)
def test_a_page_named_like_a_file_is_a_page(serve, crawl, options):
    routes = {
        "/wiki/Node.js": page("/wiki/Deep", text="Node"),
        "/wiki/File:A.png": page(text="A file's page"),
    }
    binary = Reply(b"PK\x03\x04", type="application/zip")
    site = serve(
        {"/wiki/Main": page(*routes, "/wiki/a.zip"), **routes, "/wiki/Deep": "Deep", "/wiki/a.zip": binary}
    )
    assert list(crawl(site.url("/wiki/Main"), **options).reasons(site)) == ["/wiki/a.zip"]
    assert {*routes, "/wiki/Deep"} <= set(site.paths)


def test_a_file_without_its_suffix_is_kept_by_its_type(serve, crawl):
    named = Reply(
        "x", type="application/octet-stream", headers={"Content-Disposition": 'attachment; filename="b.PDF"'}
    )
    routes = {
        "/get?id=7": Reply("%PDF-", type="application/pdf"),
        "/get?id=8": named,
        "/get?id=9": Reply("x", type="image/png"),
    }
    site = serve({"/": page(*routes), **routes})
    out = crawl(site.url(), suffixes="pdf")
    assert sorted(name.lower()[-4:] for name in out.files()) == [".pdf", ".pdf"]
    assert out.reasons(site) == {"/get?id=9": "suffix"}


def test_a_root_that_leaves_out_nearly_every_link_gets_a_hint(serve, crawl):
    site = serve({"/wiki/Main_Page/sub": page("/wiki/A", "/wiki/B", "/wiki/C")})
    assert f"--root {site.url('/wiki/')} or --scope host" in crawl(site.url("/wiki/Main_Page/sub")).stdout


def test_a_crawl_that_stopped_early_does_not_say_that_its_folder_is_small(serve, crawl):
    site = serve({"/wiki/Main_Page/sub": page("/wiki/A", "/wiki/B", "/wiki/Main_Page/more")})
    assert "held only" not in crawl(site.url("/wiki/Main_Page/sub"), max_pages=1).stdout


def test_a_canonical_that_is_no_web_url_keeps_no_page_out_of_sitemap_xml(serve, crawl):
    site = serve({"/": '<link rel=canonical href="file:///build/index.html">' + page()})
    assert f"<loc>{site.url()}</loc>" in (crawl(site.url()) / "sitemap.xml").read_text()
