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


def test_the_head_of_a_post_is_no_remark_on_it():
    post = (
        "<div class=post><div class=rank>*</div><div class=comment-head><div><a href=/u>{name}</a> "
        "1,052 replies, 46 threads, Senior Member</div><div class=ne>{date} 18:24</div></div><p>{text}</div>"
    )
    main, comments = split(records(post, SAID).replace("comment-head", "head", 1), Genre.THREAD, SAID)
    assert main == " ".join(SAID) and not comments


def test_comments_under_a_brief():
    body = f"<div class=metin>{paragraphs(STORY[:2])}</div><div>{records(SIGNED, SAID)}</div>"
    main, comments = split(body, Genre.ARTICLE, STORY + SAID)
    assert main == " ".join(STORY[:2]) and all(text in comments for text in SAID)


def test_comments_in_the_cell_that_has_the_article_and_its_date():
    story = "<br><br>".join(["Lighthouses<br>1.03.2021 10:15", *STORY, ""])
    body = f"<table><tr><td>{story}{records('{name} ({date} 18:24)<br>{text}<hr>', SAID)}</table>"
    main, comments = split(body, Genre.ARTICLE, STORY + SAID)
    assert main == " ".join(STORY) and all(text in comments for text in SAID)


def test_comments_that_outweigh_a_brief_make_no_thread():
    body = f"<div class=metin>{paragraphs(STORY[:2])}</div><div>{records(SIGNED, SAID)}</div>"
    main, comments = split(body, Genre.THREAD, STORY + SAID)
    assert main == " ".join(STORY[:2]) and all(text in comments for text in SAID)


AGED = "<div class=yorum><div class=kim>{name}</div><div class=ne>{age} дня назад</div><p>{text}</div>"


def aged(texts):
    return "".join(AGED.format(name=NAMES[n], age=2 * n + 2, text=text) for n, text in enumerate(texts))


PAIRS = {
    "one writer": (records(SIGNED.replace("{name}", "Пётр"), SAID[:2]), SAID[:2]),
    "a few words": (records(SIGNED, [SAID[0], "Спасибо!"]), [SAID[0], "Спасибо!"]),
    "ages": (aged(SAID[:2]), SAID[:2]),
    "short lines": (records("<p>{name} ({date} 18:24)<br>{text}", ["да " * 19 + "нет"] * 2), ["да нет"]),
    "no spaces": (records("<p>{name} ({date} 18:24)<br>{text}", ["毎日通るので助かります。"] * 2), ["毎日"]),
}


@pytest.mark.parametrize("is_chosen", [True, False])
@pytest.mark.parametrize("pair", PAIRS)
def test_two_comments(pair, is_chosen):
    markup, said = PAIRS[pair]
    body = f"<div class=metin>{paragraphs(STORY)}</div><div>{markup}</div>"
    main, comments = split(body, Genre.ARTICLE, STORY + said * is_chosen)
    assert main == " ".join(STORY) and all(text in comments for text in said)


@pytest.mark.parametrize(("writer", "is_comment"), [("<a href=/u>Пётр</a>", True), ("Исправлено", False)])
def test_a_single_comment_has_a_link_and_a_correction_has_none(writer, is_comment):
    record = records(SIGNED.replace("{name}", writer), SAID[:1])
    _, comments = split(f"<div class=metin>{paragraphs(STORY)}</div>{record}", Genre.ARTICLE, STORY)
    assert (SAID[0] in comments) == is_comment


def test_a_thread_whose_posts_have_only_ages_stays_whole():
    body = f"<div>Пётр, 9 дней назад{paragraphs(STORY[:2])}</div><div>{aged(SAID)}</div>"
    main, comments = split(body, Genre.THREAD, STORY + SAID)
    assert not comments and all(text in main for text in SAID)


def test_brief_replies_of_which_none_was_chosen_are_put_back():
    said = ["Спасибо, теперь всё работает.", "И у меня тоже."]
    opener = f"<div class=soru><div class=kim>Пётр</div>{paragraphs(STORY)}</div>"
    main, _ = split(opener + records(SIGNED, said), Genre.THREAD, STORY)
    assert all(text in main for text in said)
