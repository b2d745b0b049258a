"""What stands around an article stays out of it, even if the model has chosen it."""

import pytest

from crawlerproject.core.extract.text.completion import complete
from crawlerproject.core.extract.text.genre import Genre
from crawlerproject.core.extract.text.metadata import read_declared
from crawlerproject.core.extract.text.page import page_layout
from crawlerproject.core.extract.text.parsing import parse
from crawlerproject.core.extract.text.related import without_related_stories
from tests.core.extract.test_main_text import paragraphs, prose

STORY = prose(4, 0, "ru")
LINK = "<a href=/r>Цены на хлеб снова выросли в области</a>"
TEASERS = f"<p>{LINK}<br>Пекарни винят урожай." * 3


def kept(body):
    layout = page_layout(parse(body.encode()), "main")
    chosen = without_related_stories(layout, [], [True] * len(layout.blocks))
    return [block.text for block, is_chosen in zip(layout.blocks, chosen, strict=True) if is_chosen]


@pytest.mark.parametrize("stories", [TEASERS, f"• {LINK}<br>" * 3], ids=["summaries", "bullets"])
def test_other_stories_after_an_article_are_dropped(stories):
    assert kept(f"<div>{paragraphs(STORY)}</div><div><b>Читайте также</b><br>{stories}</div>") == STORY


@pytest.mark.parametrize(
    "body",
    [
        paragraphs(STORY) + TEASERS,
        f"{paragraphs(STORY)}<ul>{TEASERS.replace('<p>', '<li>')}</ul>",
        f"<div>{TEASERS}</div>{paragraphs(STORY)}",
        f"<h1>Ссылки</h1><div>{TEASERS}</div>",
    ],
    ids=["in the text's box", "a list of sources", "amid the text", "the whole page"],
)
def test_a_writers_own_links_stay(body):
    assert " ".join(kept(body)).count("Пекарни") == 3


def test_the_cells_of_the_frame_are_not_added_to_a_thread():
    cells = "".join(f"<tr><td>{text}" for text in ["Лента новостей", *STORY, "Все права защищены"])
    tree = parse(f"<table role=presentation>{cells}</table>".encode())
    layout = page_layout(tree, "main")
    likely = [block.text in STORY for block in layout.blocks]
    chances, settings = list(map(float, likely)), [0] * len(likely)
    assert complete(layout, read_declared(tree), Genre.THREAD, likely, chances, settings) == likely
