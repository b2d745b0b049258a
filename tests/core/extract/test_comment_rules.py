"""What the rules make of a page that the model has taken for an article or for a thread."""

import pytest

from crawlerproject.core.extract.text.comments import set_comments_apart
from crawlerproject.core.extract.text.genre import Genre
from crawlerproject.core.extract.text.metadata import read_declared
from crawlerproject.core.extract.text.page import page_layout
from crawlerproject.core.extract.text.parsing import parse
from crawlerproject.core.extract.text.records import find_series
from tests.core.extract.test_comments import NAMES, records
from tests.core.extract.test_main_text import paragraphs, prose

SIGNED = "<div class=yorum><div class=kim>{name}</div><div class=ne>{date} 18:24</div><p>{text}</div>"
STORY, SAID = prose(4, 0, "ru"), prose(4, 10, "ru")


def split(body, genre, likely):
    """The text and the comments, if the model has chosen the blocks that hold one of `likely`."""
    tree = parse(body.encode())
    layout = page_layout(tree, "main")
    texts = [block.text for block in layout.blocks]
    chosen = [any(part in text for part in likely) for text in texts]
    chosen, comments = set_comments_apart(layout, read_declared(tree), find_series(layout), chosen, genre)
    main = " ".join(text for text, is_chosen in zip(texts, chosen, strict=True) if is_chosen)
    return main, " ".join(texts[index] for record in comments for index in record)


def test_comments_that_outweigh_an_article_make_no_thread():
    body = f"<div class=metin>{paragraphs(STORY)}</div><div>{records(SIGNED, SAID)}</div>"
    main, comments = split(body, Genre.THREAD, STORY + SAID)
    assert main == " ".join(STORY) and all(text in comments for text in SAID)


@pytest.mark.parametrize("count", [1, 4])
def test_a_first_post_that_is_set_apart_is_signed_as_its_replies_are(count):
    signature = f"<div class=kim>{NAMES[4]}</div><div class=ne>March 1, 2021 10:15</div>"
    opener = f"<div class=soru>{signature}<div class=metin>{paragraphs(STORY)}</div></div>"
    main, comments = split(opener + records(SIGNED, SAID[:count]), Genre.THREAD, STORY + SAID[1:])
    assert not comments and all(text in main for text in STORY + SAID[:count])


def test_comments_under_a_brief():
    body = f"<div class=metin>{paragraphs(STORY[:2])}</div><div>{records(SIGNED, SAID)}</div>"
    main, comments = split(body, Genre.ARTICLE, STORY + SAID)
    assert main == " ".join(STORY[:2]) and all(text in comments for text in SAID)


def test_comments_in_the_cell_that_has_the_article_and_its_date():
    story = "<br><br>".join(["Lighthouses<br>1.03.2021 10:15", *STORY, ""])
    body = f"<table><tr><td>{story}{records('{name} ({date} 18:24)<br>{text}<hr>', SAID)}</table>"
    main, comments = split(body, Genre.ARTICLE, STORY + SAID)
    assert main == " ".join(STORY) and all(text in comments for text in SAID)
