"""Tables of data keep their grid, and tables that arrange a page leave no trace."""

import pytest

from crawlerproject.core.extract.text import TEXT_FORMATS, extract_text
from tests.core.extract.test_main_text import paragraphs, prose


def read(html, mode="all", text_format="markdown"):
    return extract_text(html.encode(), "http://site.test/", mode, text_format).text


@pytest.mark.parametrize("text_format", TEXT_FORMATS)
@pytest.mark.parametrize("mode", ["main", "all"])
def test_a_page_laid_out_with_tables(mode, text_format):
    links = "".join(f"<a href=/{n}>Another story that readers liked, number {n}</a><br>" for n in range(6))
    html = (
        "<title>Lighthouses</title><table><tr><td>Latest:<td><a href=/f>The ferry stays ashore</a>"
        "<tr><td><table><tr><td><a href=/>Home</a><td><a href=/s>Sport</a></table><td>&nbsp;"
        f"<tr><td>{links}<td><b>Lighthouses</b><![CDATA[<p>{paragraphs(prose(4))}]]>"
        "<tr><td><td>© 2004 Coast Post. All rights reserved.</table>"
    )
    text = read(html, mode, text_format)
    assert all(part in text for part in prose(4))
    assert "|" not in text and "]]>" not in text.replace("\\", "")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p><![CDATA[<b>One</b> two]]> three", "One two three"),
        ("<p>One ]]&gt;<p>//]]>", "One"),
        ("<p>Write ]]&gt; to end it", "Write ]]> to end it"),
        ("<p>&lt;![CDATA[ a ]]&gt;<p><code>]]&gt;</code>", "<![CDATA[ a ]]>\n]]>"),
        ("<table role=presentation><tr><td>a<td>b<tr><td>c<td>d</table>", "a\nb\nc\nd"),
        ("<table><tr><td><img src=a.png><td>a<tr><td><td>b</table>", "a\nb"),
        ("<table><tr><td><table><tr><td>a<td>b<tr><td>c<td>d</table></table>", "a | b\nc | d"),
    ],
)
def test_plain_text(html, text):
    assert read(html, text_format="txt") == text


@pytest.mark.parametrize(
    ("rows", "written"),
    [
        ("<tr><th rowspan=2>N<td>1<tr><td>" + "long " * 20, ["N | 1", " | " + "long " * 19 + "long"]),
        ("<tr><th rowspan=2>N<td>1<tr><td><tr><th>S<td>2", ["N | 1", "S | 2"]),
        ("<tr><th rowspan=0>N<td>1<tr><td>2<tr><td>3", ["N | 1", " | 2", " | 3"]),
        ("<tr><th><h3>N</h3><td>1<tr><td><img src=a.png><tr><th>S<td>2", ["N | 1", "S | 2"]),
    ],
)
def test_row_headers_and_spans(rows, written):
    lines = read(f"<table><thead><tr><th rowspan=3>A<th>B<tbody>{rows}</table>").split("\n")
    assert lines == [f"| {row} |" for row in ["A | B", "--- | ---", *written]]


def test_a_news_article_keeps_every_row_of_its_table():
    head = '<script type=application/ld+json>{"@type": "NewsArticle"}</script>'
    table = "<table><tr><td><th>2020<tr><th rowspan=2><a href=/n>North</a><td>1<tr><td>2</table>"
    text = read(f"{head}<article>{paragraphs(prose(3))}{table}{paragraphs(prose(3, 3))}</article>", "main")
    assert "|  | 2020 |\n| --- | --- |\n| [North](http://site.test/n) | 1 |\n|  | 2 |" in text


@pytest.mark.parametrize(
    "rows",
    [
        "<tr><td>01.03.2021 10:15<td>The pump was started<tr><td>01.03.2021 11:40<td>The valve was shut",
        "<tr><td>March 1, 2021<br>19:30<td>Quartets<tr><td>March 2, 2021<br>20:00<td>Songs of the sea",
        "<tr><td colspan=2>File<tr><td>Made<td>01.03.2021 10:15<tr><td>Changed<td>02.03.2021 11:40",
    ],
    ids=["log", "timetable", "facts"],
)
def test_times_do_not_make_a_table_of_messages(rows):
    assert read(f"<table>{rows}</table>", text_format="txt").count(" | ") == 2
