import random

import pytest

from crawlerproject.core.extract.labels import MAX_TEXT_LENGTH
from crawlerproject.core.extract.links.extractor import extract_links
from crawlerproject.core.extract.links.url_attributes import srcset_urls
from crawlerproject.core.extract.rewrite import rewrite_html
from crawlerproject.core.model.links import Link
from crawlerproject.core.utils import bounds

SITE = "http://example.com/"
PAGE = SITE + "page"


def read_html(markup, url=PAGE, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return extract_links(url, markup.encode(), "html", headers)


def summary(reading):
    """Each link as `role:name`, where the role of an embedded file is `file`."""
    return " ".join(
        f"{'file' if link.is_file else link.kind}:{link.url.removeprefix(SITE)}" for link in reading.links
    )


PLACES = [
    (
        "<A HREF=a>1</A><map><area href=b></map><q cite=c></q><del cite=d></del>",
        "link:a link:b link:c link:d",
    ),
    ('<img srcset="/i/w_1,h_2/a.png 1x,/i/b.png 2x">', "file:i/w_1,h_2/a.png file:i/b.png"),
    (
        '<picture><source srcset="a,  b 2x (x, y), c"><img src=d longdesc=e>',
        "file:a file:b file:c file:d link:e",
    ),
    ('<link rel=preload as=image imagesrcset="a 1x, b 2x">', "file:a file:b"),
    ("<video src=a poster=b><source src=c><track src=d></video>", "file:a file:b file:c file:d"),
    ("<audio src=a></audio><script src=b></script><input type=image src=c>", "file:a file:b file:c"),
    ("<object data=a><param name=movie value=b><param name=x value=y><embed src=c>", "file:a file:b file:c"),
    ("<frameset><frame src=a><noframes><a href=b>b</a></noframes></frameset>", "embed:a link:b"),
    ("<iframe src=a srcdoc='<base href=/in/><img src=b>'></iframe><img src=c>", "embed:a file:in/b file:c"),
    ("<head><noscript><link rel=stylesheet href=a><img src=b></noscript>", "file:a file:b"),
    (
        "<template><img src=a><template><p><img src=b></template></template><img src=c>",
        "file:a file:b file:c",
    ),
    (
        "<svg><image xlink:href=a /><use href='b#i'/><use href='#j'/><a xlink:href=c /></svg>",
        "file:a file:b link:c",
    ),
    ("<svg><title/><path fill='url(a#p)' mask='url(#m)'/><feImage href=b /></svg>", "file:a file:b"),
    ("<html manifest=a><body background=b><table><tr><td background=c>", "file:a file:b file:c"),
    ("<p style='background:URL(&quot;a&quot;)'><a href=b style='cursor:url(c)'>", "file:a link:b file:c"),
    ('<style>@import "/one.css"; @import url( /two.css );</style>', "file:one.css file:two.css"),
    (
        "<link rel='Shortcut Icon' href=a><link rel=next href=b><link rel=manifest href=c>",
        "file:a link:b file:c",
    ),
    ("<link rel=preconnect href=//a.test><link rel=dns-prefetch href=//b.test>", ""),
    ("<link rel=prefetch href=a><link rel=prefetch as=script href=b>", "link:a file:b"),
    ("<img data-src=a.png data-srcset='b.png 2x'><div data-bg='url(c)'>", "file:a.png file:b.png file:c"),
    (
        "<iframe data-src=/a></iframe><p data-src=12 data-lazy=true data-bg=#fff data-original={{a.b}}>",
        "embed:a",
    ),
    ("<meta http-equiv=Refresh content='0; URL=\"a b\"x'>", "redirect:a%20b"),
    ("<meta http-equiv=refresh content='1.5,a'><meta http-equiv=refresh content=5>", "redirect:a"),
    ("<meta name=x content='0;url=a'><form action=b><button formaction=c><a ping=d>", ""),
    ('<!-- <base href="/wrong/"> --><a href="x">', "link:x"),
    ("<a href=a></a><base target=t><base href=/b/><base href=/c/><a href=#top></a>", "link:b/a link:b/"),
    ("<template><base href=/b/></template><base href='http://['><img src=a>", "file:a"),
    ("<base href=javascript:x><img src=a>", "file:a"),
    ("<a href='/q?z=1&a=%2f&copy=1&amp;b&#61;2'>", "link:q?z=1&a=%2f&copy=1&b=2"),
    ("<a href=#top></a><a href=''></a><a href></a><img src=' '><a href=' JavaScript://a b'></a>", ""),
    (
        "<img src=data:,x srcset='data:a,b 1x, a 2x'><iframe src=about:blank></iframe><a href=blob:x>",
        "file:a",
    ),
    ("<a href=mailto:a@b.test></a><a href=file:///x></a>", "link:mailto:a@b.test link:file:///x"),
    (
        "<script><!--<script></script><a href=a>--></script><textarea><a href=b></textarea><a href=c>",
        "link:c",
    ),
]


@pytest.mark.parametrize(("markup", "expected"), PLACES)
def test_every_place_that_names_a_url(markup, expected):
    reading = read_html(markup)
    assert (summary(reading), reading.remark) == (expected, None)


@pytest.mark.parametrize(("markup", "expected"), PLACES)
def test_rewriting_reaches_the_same_places(markup, expected):
    met = set()

    def move(url):
        met.add(url)
        return url.replace(SITE, "moved/")

    moved = extract_links("http://copy.test/", rewrite_html(markup.encode(), PAGE, None, move), "html", {})
    assert summary(moved).replace("http://copy.test/moved/", "") == expected
    assert met == {link.url for link in read_html(markup).links if link.url.startswith(SITE)}


def test_an_invalid_link_is_listed_and_the_next_is_read():
    assert read_html('<a href="http://[oops/">bad</a><a href="/next">good</a>').links == [
        Link("http://[oops/", "link", "bad", is_file=False, nofollow=False, valid=False),
        Link(SITE + "next", "link", "good", is_file=False, nofollow=False, valid=True),
    ]


def test_anchor_texts_and_title():
    reading = read_html(
        "<svg><title>Icon</title></svg><title> A &lt;script&gt;\n title </title>"
        "<a href=a#1> one\n<b>two</b> </a><a href=./a#2>one two</a><a href=a>=1+1</a>"
        f"<a href=a> <span><img alt=' a  logo '></span></a><a href=a>{'x' * 999}</a>"
    )
    assert [link.text for link in reading.links] == ["one two", "=1+1", "a logo", "x" * MAX_TEXT_LENGTH]
    assert reading.title == "A <script> title"


def test_pages_of_one_folder_share_no_href_that_depends_on_the_page():
    markup = "<a href=?q></a><a href=' ?r'></a><a href=http:></a><a href=x?é></a>"
    assert summary(read_html(markup, SITE + "one?a/b")) == "link:one?q link:one?r link:one?a/b link:x?%C3%A9"
    second = read_html(markup, SITE + "two", content_type="text/html;charset=latin1")
    assert summary(second) == "link:two?q link:two?r link:two link:x?%C3%A9"
    assert summary(extract_links(SITE + "two", b"<a href=x?\xe9>", "html", {})) == "link:x?%E9"


@pytest.mark.parametrize(
    ("markup", "header", "nofollow", "noindex"),
    [
        ("<a href=a rel='noopener NoFollow'>", "", True, False),
        ("<a href=a rel=nofollow></a><a href=./a></a>", "", False, False),
        ("<a href=a></a><meta name=ROBOTS content='noindex,nofollow'>", "", True, True),
        ("<meta name=robots content='max-image-preview: none'><a href=a>", "", False, False),
        ("<a href=a>", "None", True, True),
        ("<a href=a>", "max-snippet: 5, noindex", False, True),
        ("<a href=a>", "otherbot: noindex, nofollow", False, False),
    ],
)
def test_robots_directives(markup, header, nofollow, noindex):
    reading = read_html(markup, x_robots_tag=header)
    assert ([link.nofollow for link in reading.links], reading.noindex) == ([nofollow], noindex)


def test_the_refresh_header_comes_first_and_ignores_the_base():
    reading = read_html("<base href=/b/><a href=a>", refresh="0;url=é".encode().decode("latin-1"))
    assert summary(reading) == "redirect:%C3%A9 link:b/a"


def test_xml_documents_may_close_any_tag_and_name_a_sheet():
    xhtml = '<html><head><title/><script src="a"/></head><body><a href="b">b</a></body></html>'
    assert summary(read_html(xhtml, content_type="application/xhtml+xml")) == "file:a link:b"
    svg = (
        b'<?xml-stylesheet href="a"?><svg><style><![CDATA[p>q{fill:url(b)}]]></style><image href="c"/></svg>'
    )
    assert (
        summary(extract_links(PAGE, svg, "svg", {"content-type": "image/svg+xml"})) == "file:a file:b file:c"
    )


def test_srcset_gives_back_the_urls_it_was_built_from():
    rng = random.Random(3)
    for _ in range(2000):
        urls = [f"u{''.join(rng.choices('a,/()é;1x', k=rng.randrange(6)))}z" for _ in range(rng.randrange(5))]
        endings = [", ", ",,\n", " , ", " 2x,", "\t640w 480h ,", " 1x (a, b),"]
        value = rng.choice(["", " ", ", "]) + "".join(url + rng.choice(endings) for url in urls)
        assert [(span.href, value[span.start : span.end]) for span in srcset_urls(value)] == [
            (u, u) for u in urls
        ]


TOO_MUCH = {
    "unclosed": "<div>" * 2100,
    "balanced": "<div>" * 2100 + "</div>" * 2100,
    "stray-ends": "<div></x>" * 70_000,
    "lists": "<ul><li>" * 1100,
    "self-closed": "<div/>" * 2100,
    "cloned": "".join(f"<p><b id={n}>" for n in range(1900)),
    "cloned-later": "<p>" + "".join(f"<b id={n}>" for n in range(400)) + "</p>" + "<p>x</p>" * 20_000,
    "base": f"<base href=/{'x' * 100_000}/>" + "".join(f"<img src={n}>" for n in range(3000)),
    "nested-links": "<svg>" + "<a href=x>" * 1500 + "<g/>" * 30_000,
    "body-attributes": "".join(f"<body a{n}>" for n in range(2100)),
    "attributes": "<p " + " ".join(f"a{n}=1" for n in range(20_000)) + ">",
}


@pytest.mark.parametrize("kind", TOO_MUCH)
def test_markup_that_would_hold_the_parser_is_refused(kind):
    reading = read_html("<a href=a></a>" + TOO_MUCH[kind])
    assert reading.links == []
    assert reading.remark.startswith("not_parsed: ")


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        ("<div>" * 1900, "<br>"),
        ("<ul>", "<li><p><a name=x>item"),
        ("<dl>", "<dt>a<dd>b"),
        ("<table>", "<tr><td><font size=2>a<td><b>b"),
        ("<svg>", "<g/>"),
        ("<select>", "<option>a"),
        ("", "<script>'<div>'</script><!-- <div> -->"),
    ],
    ids=["deep", "list", "definitions", "table", "svg", "select", "script"],
)
def test_long_careless_markup_is_read(start, repeated):
    assert summary(read_html("<a href=a></a>" + start + repeated * 5000)) == "link:a"


def test_size_and_link_limits(monkeypatch):
    monkeypatch.setattr(bounds, "MAX_LINKS_PER_PAGE", 2)
    monkeypatch.setattr(bounds, "MAX_PARSE_BYTES", 100)
    assert read_html("<a href=a></a><a href=b></a><a href=./a></a>").remark is None
    over = read_html("<a href=a></a><a href=b></a><a href=c></a>")
    assert (summary(over), over.remark) == ("link:a link:b", "too_many_links: only the first 2 were read")
    assert read_html(" " * 101).remark == "not_parsed: larger than 100 bytes"


def test_damaged_markup_is_read_and_rewritten_without_an_error():
    rng = random.Random(4)
    for _ in range(1500):
        body = bytearray("".join(markup for markup, _ in rng.sample(PLACES, 3)).encode())
        for _ in range(rng.randrange(8)):
            body[rng.randrange(len(body))] = rng.choice(b"\0\xff\xc3<>\"'&\\(#%/ ")
        content_type = rng.choice(["text/html", "text/html;charset=utf-8", "image/svg+xml;charset=sjis"])
        for format in ("html", "css", "sitemap", "listing"):
            assert extract_links(PAGE, bytes(body), format, {"content-type": content_type}).remark is None
        assert rewrite_html(bytes(body), PAGE, content_type, str).decode()
