"""What `main` and `fast` keep and drop on each kind of page."""

import io

import numpy as np
import pytest

from crawlerproject.core.extract.text import extract_text
from crawlerproject.core.extract.text.metadata import read_declared
from crawlerproject.core.extract.text.model.features import describe
from crawlerproject.core.extract.text.model.scorer import Model, shipped_model
from crawlerproject.core.extract.text.page import page_layout
from crawlerproject.core.extract.text.parsing import parse

SENTENCES = {
    "en": "In year {} the keeper climbed the tower, trimmed the wick and noted the weather in his book. ",
    "de": "Im Jahr {} stieg der Wärter auf den Turm, putzte die Linse und schrieb das Wetter in sein Buch. ",
    "ru": "В {} году смотритель поднимался на башню, чистил линзу и записывал погоду в свою книгу. ",
    "ja": "{}年、灯台守は毎晩塔に登り、芯を整え、その日の天気を帳面に書き留めていた。",
    "ar": "في عام {} صعد الحارس إلى البرج، ونظف العدسة، وسجل حالة الطقس في دفتره كل مساء. ",
}
MENU = "".join(f"<li><a href=/s{n}>Department {n}</a>" for n in range(40))
TEASERS = "".join(f"<li><a href=/t{n}>Another story that readers liked, number {n}</a>" for n in range(8))
BOILERPLATE = ("Department", "Another story", "All rights")
DATED = "<meta property=og:type content=article><meta property=article:published_time content=2021-03-04>"

pytestmark = pytest.mark.parametrize("mode", ["main", "fast"])


def prose(count, start=0, language="en"):
    return [(SENTENCES[language].format(1800 + n) * 3).strip() for n in range(start, start + count)]


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def site(content, head=""):
    return (
        f"<title>Lighthouses - Coast</title>{head}<div class=menu><ul>{MENU}</ul></div>"
        f"<div id=content>{content}</div><div class=sidebar><ul>{TEASERS}</ul></div>"
        f"<div class=footer><ul>{MENU}</ul><p>All rights reserved.</div>"
    )


def check(html, mode, kept, dropped=BOILERPLATE):
    text = extract_text(html.encode(), "http://site.test/", mode).text
    assert [part for part in kept if part not in text] == []
    assert [part for part in dropped if part in text] == []


@pytest.mark.parametrize("language", SENTENCES)
@pytest.mark.parametrize("head", ["", DATED], ids=["undated", "dated"])
def test_an_article_split_over_sibling_boxes(mode, language, head):
    parts = [prose(4, 0, language), prose(1, 4, language), prose(3, 5, language)]
    body = "<div class=ad>Advertisement</div>".join(f"<div class=part>{paragraphs(p)}</div>" for p in parts)
    check(site(f"<h1>Lighthouses</h1>{body}", head), mode, ["Lighthouses", *prose(8, 0, language)])


@pytest.mark.parametrize("name", ["post", "reply", "comment", "message"])
def test_a_thread_with_ten_replies(mode, name):
    replies = [*prose(4, 1), "Thanks, that worked!", *prose(4, 5), "Same here."]
    posts = "".join(
        f"<div class={name}><div class=user><a href=/u{n}>user{n}</a></div>"
        f"<div class=text><p>{text}</div></div>"
        for n, text in enumerate(replies)
    )
    question = f"<h1>Lighthouses</h1><div class=question>{paragraphs(prose(1))}</div>"
    check(site(question + posts), mode, [*prose(1), *replies])


def test_comments_under_a_dated_article_are_dropped(mode):
    comments = "".join(f"<li class=comment><b>Reader {n}</b><p>Lovely, I went there once." for n in range(5))
    html = (
        f"<article><h1>Lighthouses</h1>{paragraphs(prose(6))}</article><div id=comments><ol>{comments}</div>"
    )
    check(site(html, DATED), mode, prose(6), [*BOILERPLATE, "Lovely"])


def test_a_short_undated_post_loses_its_comment_form(mode):
    form = "<div class=comments-area><div class=comment-respond><h3>Leave a comment</h3><p>Name</div></div>"
    html = f"<main><h1>Lighthouses</h1>{paragraphs(prose(1))}{form}</main>"
    check(html, mode, prose(1), ["Leave a comment"])


def test_a_chapter_named_like_a_notice_is_kept(mode):
    chapter = "<section id=cookies><h2 id=cookie-menu>Cookies</h2><pre>jar = 1\n  jar.save()</pre></section>"
    html = f"<h1>Lighthouses</h1>{paragraphs(prose(4))}{chapter}{paragraphs(prose(2, 4))}"
    check(site(html), mode, ["Cookies\njar = 1\n  jar.save()"])


def test_a_menu_that_was_never_closed_does_not_swallow_the_page(mode):
    html = f"<nav><ul class=menu>{MENU}</ul><h1>Lighthouses</h1>{paragraphs(prose(6))}"
    check(html, mode, prose(6))


@pytest.mark.parametrize("box", ["{}", "<article>{}</article>", "<div class=mw-parser-output>{}</div>"])
@pytest.mark.parametrize("head", ["", DATED], ids=["undated", "dated"])
def test_captions_notes_tables_and_further_links(mode, box, head):
    content = (
        f"{paragraphs(prose(3))}<figure><img src=a.jpg><figcaption>The north light</figcaption></figure>"
        "<div class=thumb><img src=b.jpg><div class=thumbcaption>A lens</div></div>"
        "<p>It is 31 m high.<sup><a href=#note-1>[1]</a></sup></p>"
        "<table><tr><th>Name<th>Colours<tr><td>North<td><ul><li>red<li>white</ul></table>"
        f"{paragraphs(prose(2, 3))}<h2>See also</h2>"
        "<ul><li><a href=/b>Buoy</a><li><a href=/f>Foghorn</a></ul>"
        "<h2>Notes</h2><ol class=references><li id=note-1><a href=http://b.test/>Smith 1990</a>, p. 4</ol>"
    )
    kept = ["Lighthouses\n", "The north light", "A lens", "North | red; white", "See also\nBuoy\nFoghorn"]
    check(site(f"<h1>Lighthouses</h1>{box.format(content)}", head), mode, [*kept, "1. Smith 1990, p. 4"])


def test_a_wiki_loses_its_edit_links_and_navigation_boxes(mode):
    html = (
        "<h1>Stub</h1><div class=mw-parser-output><h2>Use<span class=mw-editsection>[edit]</span></h2>"
        "<p>Short.</p><div class=navbox><a href=/x>Every other tower</a></div></div>"
    )
    check(site(html), mode, ["Stub\nUse\nShort."], [*BOILERPLATE, "edit", "Every other"])


def test_a_manuals_index_keeps_its_links_after_a_long_introduction(mode):
    chapters = "".join(f"<li><a href=/c{n}>Chapter {n}</a>" for n in range(70))
    content = f"<h1>Guide</h1>{paragraphs(prose(3))}<div class=toctree-wrapper><ul>{chapters}</ul></div>"
    check(site(f"<div class=body role=main>{content}</div>"), mode, ["Chapter 0\n", "Chapter 69"])


def test_swagger_ui_keeps_its_descriptions(mode):
    operations = "".join(
        f"<div class=opblock><button><span>GET</span><span><a href=#/{n}>/pets/{n}</a></span>"
        f"<div class=opblock-summary-description>Find pet {n}</div></button></div>"
        for n in range(40)
    )
    html = f"<div class=swagger-ui><h2>Pets</h2><div class=description><p>A shop.</div>{operations}</div>"
    check(html, mode, ["A shop.", *(f"GET /pets/{n}\nFind pet {n}" for n in range(40))])


def test_a_product_keeps_its_description_and_data(mode):
    html = (
        f"<div class=product><h1>Brass lamp</h1><div class=description>{paragraphs(prose(1))}"
        "<ul><li>Burns for 12 hours<li>Solid brass</ul><table><tr><th>Weight<td>2 kg</table></div></div>"
    )
    check(site(html), mode, ["Brass lamp", *prose(1), "Burns for 12 hours", "Weight | 2 kg"])


def test_a_tiny_page_in_a_large_frame(mode):
    check(site("<h1>Contact</h1><p>Call 555 0100.</p>"), mode, ["Contact\nCall 555 0100."])


def test_a_text_does_not_depend_on_the_pages_read_before(mode):
    pages = [site(paragraphs(prose(n, n))).encode() for n in range(1, 5)]
    forwards = [extract_text(page, "http://site.test/", mode) for page in pages]
    assert [extract_text(page, "http://site.test/", mode) for page in pages[::-1]] == forwards[::-1]


def test_a_saved_model_scores_as_it_did(mode):
    markup = site(paragraphs(prose(300))).encode()
    tree, file = parse(markup), io.BytesIO()
    page = describe(page_layout(tree, mode), read_declared(tree), [])
    shipped_model().save(file)
    file.seek(0)
    chances = Model.load(file).judge(page).chances
    assert np.array_equal(chances, shipped_model().judge(page).chances)
    assert chances[:40].max() < 0.5 < chances[40:340].min()


def test_a_news_article_has_its_heading_and_captions_in_markdown(mode):
    head = """<script type=application/ld+json>{"@type": "NewsArticle"}</script>"""
    figure = "<figure><img src=/a.jpg alt=Tower><figcaption>{}</figcaption></figure>"
    body = paragraphs(prose(3)) + figure.format("The north light") + paragraphs(prose(3, 3))
    html = site(
        f"<h1>Lighthouses</h1><article>{body}</article><aside>{figure.format('A ship')}</aside>", head
    )
    text = extract_text(html.encode(), "http://site.test/", mode, "markdown").text
    assert text.startswith("# Lighthouses\n") and "A ship" not in text
    assert "![Tower](http://site.test/a.jpg)\n\nThe north light" in text


def test_a_manuals_page_without_h1_keeps_its_heading(mode):
    check(site(f"<h2>Lighthouses</h2><div>{paragraphs(prose(4))}</div>"), mode, ["Lighthouses\n"])


def test_a_short_page_in_a_table_loses_its_frame(mode):
    notice = "All rights reserved. No part of this paper may be copied without the publisher's consent."
    links = "".join(
        f"<a href=/t{n}>Another story that readers liked, number {n}</a><br><br>" for n in range(6)
    )
    story = "<br><br>".join(prose(5, language="ru"))
    html = f"<table><tr><td><div>{story}</div><td>{links}<tr><td colspan=2><small>{notice}</small></table>"
    check(html, mode, prose(5, language="ru"))


def test_a_long_page_in_nested_tables_loses_its_frame(mode):
    links = "".join(f"<tr><td><a href=/s{n}>Department {n}</a>" for n in range(70))
    story = "<br><br>".join(prose(5, language="ru"))
    html = (
        f"<table><tr><td><table>{links}</table><td><b>Маяки</b><br><br>{story}<td><ul>{TEASERS}</ul>"
        "<tr><td colspan=3><a href=/c>Contact</a> | All rights reserved.</table>"
    )
    check(html, mode, prose(5, language="ru"), BOILERPLATE if mode == "main" else [])


def test_a_brief_is_not_filled_up_with_teasers(mode):
    brief = SENTENCES["de"].format(1800) + "Das Licht brennt seitdem jede Nacht."
    teasers = "".join(
        f"<li><a href=/t{n}>Another story that readers liked, number {n}</a>" for n in range(30)
    )
    html = f"<main><article><h1>Lighthouses</h1><p>{brief}</article><ul>{teasers}</ul></main>"
    check(site(html, DATED), mode, [brief], BOILERPLATE if mode == "main" else ["Department"])


def test_a_copy_for_narrow_screens_is_left_out_but_not_a_quotation(mode):
    story = paragraphs(prose(4))
    html = f"<h1>Lighthouses</h1><div>{story}<blockquote>{paragraphs(prose(1))}</blockquote>{story}</div>"
    text = extract_text(site(html, DATED).encode(), "http://site.test/", mode).text
    assert [text.count(part) for part in prose(2)] == ([2, 1] if mode == "main" else [3, 2])


def test_only_the_pages_own_footer_is_passed_over(mode):
    quote = "<blockquote><p>Keep the light burning.<footer>The first keeper</footer></blockquote>"
    html = f"<h1>Lighthouses</h1>{paragraphs(prose(2))}{quote}{paragraphs(prose(2, 2))}"
    check(f"{html}<footer><p>{prose(1, 9)[0]}</footer>", mode, ["The first keeper"], prose(1, 9))
    check(f"<div class=navbar-nav><ul>{MENU}</ul>{html}", mode, prose(4), [])
    check("<footer>Nothing else is here.</footer>", mode, ["Nothing else is here."])


@pytest.mark.parametrize("language", SENTENCES)
@pytest.mark.parametrize("heading", ["<b>Lighthouses</b><br><br>", "<h1>Lighthouses</h1>"])
def test_an_article_in_a_cell_loses_the_ticker_dated_links_and_notice(mode, heading, language):
    ticker = "Prices rise again +++ A trawler is held in port +++ Snow and ice are expected tomorrow"
    menu = "".join(f"<a href=/s{n}>Department {n}</a><br>" for n in range(15))
    links = "".join(
        f"<tr><td>1{n}.03<td><a href=/t{n}>Another story of the town, number {n}</a>" for n in range(6)
    )
    notice = "All rights reserved. No part of this paper may be copied without the publisher's consent."
    story = prose(5, language=language)
    html = (
        f"<title>Lighthouses</title><table><tr><td colspan=3><marquee>{ticker}</marquee><tr><td>{menu}"
        f"<td>{heading}{'<br><br>'.join(story)}<td><b>More</b><table>{links}</table>"
        f"<tr><td colspan=3><font size=1>{notice}</font></table>"
    )
    check(html, mode, ["Lighthouses", *story], [*BOILERPLATE, "trawler", "|"] if mode == "main" else [])


def test_the_button_that_a_script_sets_on_code_is_no_text(mode):
    code = "<div class=highlight><span class=copybutton>>>></span><pre>>>> 1 + 1\n2</pre></div>"
    html = f"<div class=body role=main><h1>Sums</h1><p>Add them.</p>{code}</div>"
    check(site(html), mode, ["Add them.\n>>> 1 + 1\n2"], [])
