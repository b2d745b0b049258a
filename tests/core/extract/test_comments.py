"""Comments go to the metadata, whatever the page calls them. Other dated records stay in the text."""

import pytest

import crawlerproject
from crawlerproject.core.extract.text import extract_text
from tests.core.extract.test_main_text import DATED, SENTENCES, paragraphs, prose

NAMES = ["Ayşe", "Пётр", "太郎", "Marta K.", "سلمى"]
DATES = {
    "en": "March {}, 2021",
    "de": "{}.03.2021",
    "ru": "{} марта 2021",
    "ja": "2021年3月{}日",
    "ar": "{} مارس ٢٠٢١",
}
SHAPES = {
    "boxes": "<div class=yorum><div class=kim>{name}</div><div class=ne>{date}</div><p>{text}</div>",
    "items": "<li><div><b>{name}</b> {date}</div><div>{text}</div><a href=#r>↩</a></li>",
    "terms": "<dt>{name}, {date}<dd>{text}",
    "lines": "<p><b>{name}</b> {date}<br>{text}</p>",
    "tables": "<table><tr><td><b>{name}</b> {date}<tr><td>{text}</table>",
}
TABLE_SHAPES = {
    "a row each": "<tr><td class=kim>{name}<br>{date} 18:24<td class=yorum>{text}",
    "a table each": "</table><table><tr><td><b>{name}</b><td>{date} 18:24<tr><td colspan=2>{text}",
}

pytestmark = pytest.mark.parametrize("mode", ["main", "fast"])


def records(shape, texts, language="en"):
    return "".join(
        shape.format(name=NAMES[n % 5], date=DATES[language].format(n + 1), text=text)
        for n, text in enumerate(texts)
    )


def read(body, mode, head="", text_format="txt"):
    markup = f"<title>Lighthouses</title>{head}<div class=sayfa><h1>Lighthouses</h1>{body}</div>"
    return extract_text(markup.encode(), "http://site.test/", mode, text_format)


def commented(shape="boxes", language="en"):
    story, said = prose(5, 0, language), prose(7, 10, language)
    body = (
        f"<div class=metin>{paragraphs(story)}</div><div class=alt>{records(SHAPES[shape], said, language)}"
    )
    return body, story, said


@pytest.mark.parametrize("language", SENTENCES)
@pytest.mark.parametrize("shape", SHAPES)
def test_comments_are_found_by_their_shape(mode, shape, language):
    body, story, said = commented(shape, language)
    page = read(body, mode)
    assert all(text in page.text and text not in page.comments for text in story)
    assert all(text in page.comments and text not in page.text for text in [*said, *NAMES])


@pytest.mark.parametrize("language", ["ru", "ja"])
@pytest.mark.parametrize("shape", TABLE_SHAPES)
def test_comments_in_the_cells_of_a_table(mode, shape, language):
    story, said = prose(5, 0, language), prose(4, 10, language)
    table = f"<table>{records(TABLE_SHAPES[shape], said, language)}</table>"
    page = read(f"<div class=metin>{paragraphs(story)}</div>{table}", mode)
    assert all(text in page.text for text in story)
    assert all(text in page.comments and text not in page.text for text in said)


@pytest.mark.parametrize("shape", TABLE_SHAPES)
def test_a_thread_in_the_cells_of_a_table(mode, shape):
    posts = ["<br><br>".join(prose(5, 0, "ru")), *prose(4, 10, "ru")]
    page = read(f"<table>{records(TABLE_SHAPES[shape], posts, 'ru')}</table>", mode)
    assert page.comments is None and "|" not in page.text
    assert all(text in page.text for text in [*prose(5, 0, "ru"), *posts[1:]])


def test_suggested_answers_make_a_thread(mode):
    shape = SHAPES["boxes"].replace("<div", "<div itemprop=suggestedAnswer", 1)
    page = read(f"<div class=metin>{paragraphs(prose(6))}</div><div>{records(shape, prose(4, 10))}", mode)
    assert page.comments is None and all(text in page.text for text in prose(4, 10))


def test_replies_inside_comments(mode):
    said = prose(4, 10)
    opened = SHAPES["boxes"].removesuffix("</div>")
    body = f"<div class=metin>{paragraphs(prose(4))}</div><div>{records(opened, said)}"
    page = read(body, mode, DATED)
    assert all(text in page.comments and text not in page.text for text in said)


def test_a_single_comment_is_found_by_its_name(mode):
    comment = "<div id=comments><div class=comment><p>Ann, 3 May 2021<p>Lovely, I went there once as a child."
    page = read(f"<article>{paragraphs(prose(5))}</article>{comment}", mode, DATED)
    assert page.comments == "Ann, 3 May 2021\nLovely, I went there once as a child."


def test_comments_follow_the_format_and_reach_a_program(mode):
    body = commented("items")[0]
    assert "**Ayşe** March 1, 2021" in read(body, mode, text_format="markdown").comments
    assert "Ayşe" in crawlerproject.extract(body, text=mode).metadata["comments"]
    whole = read(body, "all")
    assert whole.comments is None and "Ayşe" in whole.text


@pytest.mark.parametrize("head", ["", DATED], ids=["undated", "dated"])
def test_a_thread_with_a_long_first_post_stays_whole(mode, head):
    posts = ["<p>".join(prose(6)), *prose(6, 10)]
    page = read(records(SHAPES["boxes"], posts), mode, head)
    assert page.comments is None and all(text in page.text for text in [*prose(6), *prose(6, 10)])


def test_a_list_of_releases_stays_in_the_text(mode):
    releases = records("<section><h2>{name} {date}</h2><p>{text}</section>", prose(5, 10))
    page = read(paragraphs(prose(4)) + releases, mode)
    assert page.comments is None and all(text in page.text for text in prose(5, 10))


def test_teasers_are_no_comments(mode):
    teaser = (
        "<div><h3><a href=/t>Another story that {name} liked a great deal</a></h3><p>{date}<p>{text}</div>"
    )
    body = f"<article>{paragraphs(prose(5))}</article><div>{records(teaser, prose(4, 10))}</div>"
    assert read(body, mode, DATED).comments is None


def test_a_declared_thread_keeps_its_briefest_replies(mode):
    head = """<script type=application/ld+json>{"@type": "DiscussionForumPosting"}</script>"""
    replies = [*prose(3, 10), "Thanks!", "Same here.", *prose(2, 20), "+1"]
    body = f"<div class=metin>{paragraphs(prose(6))}</div><div>{records(SHAPES['boxes'], replies)}</div>"
    page = read(body, mode, head)
    assert page.comments is None and all(text in page.text for text in replies)


def test_a_thread_whose_short_first_post_is_set_apart_is_not_split(mode):
    replies = [*prose(2, 10, "de"), "Danke euch!", SENTENCES["de"].format(1900).strip(), "Hat geklappt."]
    opener = f"<div class=soru>{paragraphs(prose(1, 0, 'de'))}</div>"
    page = read(f"{opener}<div>{records(SHAPES['boxes'], replies, 'de')}</div>", mode)
    assert page.comments is None and all(text in page.text for text in replies)


def test_the_comments_under_a_question_and_its_answers_are_not_lost(mode):
    remarks = [f"Hast du schon in Heft {n} nachgesehen? Dort steht es." for n in range(3)]
    posts = [
        f"<div class=post><div class=prose>{paragraphs(prose(size, 10 * n, 'de'))}</div>"
        f"<div class=when>{n + 1}.05.2019, 10:2{n}</div><div class=who><a href=/u>{NAMES[n]}</a></div>"
        f"<ul class=comments><li>{remarks[n]} Ich hatte dasselbe Problem im letzten Winter auch. "
        f"<a href=/u>{NAMES[4 - n]}</a> {n + 4}.05.2019</ul></div>"
        for n, size in enumerate((4, 1, 1))
    ]
    page = read("".join(posts), mode)
    assert all(prose(1, 10 * n, "de")[0] in page.text for n in range(3))
    assert all((text in page.text) != (text in (page.comments or "")) for text in remarks)


def test_comments_that_are_signed_above_a_last_line(mode):
    shape = "<p>{text}<br>{name}, {date} 18:24<br><a href=/report>!</a></p>"
    said = prose(6, 10, "ru")
    body = f"<div class=metin>{paragraphs(prose(5, 0, 'ru'))}</div><div>{records(shape, said, 'ru')}</div>"
    page = read(body, mode)
    assert all(text in page.comments and text not in page.text for text in said)
