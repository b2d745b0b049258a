"""When a page is what a made-up URL brings, and when it is real all the same."""

import re

import pytest

from crawlerproject.crawling.page_words import PageWords
from crawlerproject.features.soft_404.judging import is_at_home, is_odd_among, made_up_beside, place_of
from crawlerproject.features.soft_404.samples import is_like, sample_of
from tests.support.responses import ORIGIN, entry, parsed
from tests.support.stand_ins import dressed, prose

NAME = "missingabc"


def page(path, body, title="Puisto"):
    return PageWords(entry(path), parsed(path, dressed(title, body)))


def sample(first, second=None):
    return sample_of(page(f"/{NAME}", first), page(f"/{NAME}", second or first), NAME)


@pytest.mark.parametrize(
    ("first", "second", "body", "is_same"),
    [
        ("Ei löydy.", None, "Ei löydy.", True),
        ("ページがありません", None, "ページがありません", True),
        ("Ei löydy.", None, "Ei löydy.</p><p>Mutta tämä löytyy.", False),
        (f"Osoite /{NAME} puuttuu.", None, "Osoite /vanha/sivu-7 puuttuu.", True),
        (f"Osoite /{NAME} puuttuu.", None, "Osoite Puistotie puuttuu.", False),
        ("Lämpötila", None, "Lämpötila 7", False),
        ("Kävijä 31", "Kävijä 32", "Kävijä 500", True),
        ("Kävijä 31", None, "Kävijä 500", False),
        ("Tunnus 9f3a77", "Tunnus 01bc5e", "Tunnus 77aa01", True),
        ("Kävijä 31", "Kävijä 32", "Kävijä 500 näki ketun", False),
        ("Kello 10:00:01", "Kello 10:00:02", "Kello 11:59:30", True),
        ("Aika 0:00:00", None, "Aika 1:02:33", False),
        ("Aika", None, "Aika 1:02:33", False),
        ("Kuva <img src=/a.png>", None, "Kuva <img src=/b.png>", False),
        ("Lataa <a href=/a.zip>tästä</a>", None, "Lataa <a href=/b.zip>tästä</a>", False),
        ("Ei ole. <a href=apu/>Apu</a>", None, "Ei ole. <a href=apu/>Apu</a>", True),
        (f"Ei. <a href=/k?r=/{NAME}>K</a>", None, "Ei. <a href=/k?r=/vanha/sivu-7>K</a>", True),
        ("Ei ole. <a href=/a>A</a>", "Ei ole. <a href=/b>B</a>", "Ei ole. <a href=/c>C</a>", True),
        ("Kuva <img src=/0/iso.jpg>", None, "Kuva <img src=/7/iso.jpg>", False),
        ("Ei ole. <a href=../apu>Apu</a>", None, "Ei ole. <a href=../apu>Apu</a>", True),
        ("Ei ole. <a href=/vanha/>Vanhat</a>", None, "Ei ole. <a href=/vanha/>Vanhat</a>", True),
        ("Kuva <a href=/k>Ei ole</a>", None, "Kuva <a href=/k>Kuusi rannalla illalla</a>", False),
        ("Kuva<footer></footer>", None, "Kuva<footer>Kuusi rannalla illalla</footer>", False),
        ("Ei ole.<footer>maanantai</footer>", None, "Ei ole.<footer>tiistai</footer>", True),
        ("Kuva", None, "Kuva <svg><path d=M1></svg>", False),
        ("Kuva <img src='data:image/png,a'>", None, "Kuva <img src='data:image/png,b'>", False),
        ("Ei. <svg><path d=M1></svg>", "Ei. <svg><path d=M2></svg>", "Ei. <svg><path d=M3></svg>", True),
        ("Nimi <input value=Koivu>", None, "Nimi <input value=Kuusi>", False),
        (f"Hae <input value={NAME}>", None, "Hae <input value=sivu-7>", True),
        ("Sade <script>d=[]</script>", None, f"Sade <script>d={[*range(40)]}</script>", False),
        ("Ei. <script>a('virhe', 1)</script>", None, "Ei. <script>a('tuote', 1800000000)</script>", True),
    ],
)
def test_a_page_may_differ_only_where_the_sample_was_seen_to_vary(first, second, body, is_same):
    assert is_like(page("/vanha/sivu-7", body), sample(first, second)) == is_same


def test_a_folder_with_a_picture_in_it_is_real_although_all_have_its_markup():
    body = "Kuva <img src=iso.jpg>"
    made_up = page(f"/kuva/{NAME}/", body)
    assert not is_like(page("/kuva/7/", body), sample_of(made_up, made_up, NAME))


def test_a_random_page_and_a_page_for_each_name_are_no_sample():
    assert sample_of(page("/x", "Yksi", "Koivu"), page("/x", "Kaksi", "Kuusi"), NAME) is None
    assert sample(f"Lataa <a href=/files/{NAME}.zip>tästä</a>") is None


@pytest.mark.parametrize(
    ("path", "neighbour", "pattern"),
    [
        ("/item/7", "/item/8", r"/item/9\d{8}"),
        ("/item/7/view/", "/item/8/view/", r"/item/9\d{8}/view/"),
        ("/news/oak.html", None, r"/news/missing[a-p]{16}\.html"),
        ("/p?do=show&id=7", "/p?do=show&id=8", r"/p\?do=show&id=9\d{8}"),
    ],
)
def test_only_what_tells_neighbours_apart_is_made_up(path, neighbour, pattern):
    assert neighbour is None or place_of(ORIGIN + path) == place_of(ORIGIN + neighbour)
    made_up = made_up_beside(ORIGIN + path, neighbour and ORIGIN + neighbour)
    assert re.fullmatch(pattern, made_up.url.removeprefix(ORIGIN)) and made_up.name in made_up.url


@pytest.mark.parametrize("neighbour", [None, f"{ORIGIN}/p?id=8&ref=b"])
def test_no_parameter_is_made_up_that_may_change_nothing(neighbour):
    assert made_up_beside(f"{ORIGIN}/p?id=7&ref=a", neighbour) is None


@pytest.mark.parametrize(
    ("body", "others", "is_odd"),
    [
        ("Ei ole tuotetta.", [prose(1, 30)], True),
        ("Ei ole tuotetta.", ["Hinta 12 euroa.", "Hinta 40 euroa."], True),
        ("Ei ole kuvaa.", ["Koivu keväällä<img src=/1.png>", "Kuusi talvella<img src=/2.png>"], True),
        ("Hinta 5 euroa.", ["Hinta 12 euroa.", "Hinta 40 euroa."], False),
        (prose(3, 30), [prose(1, 30), prose(2, 30)], False),
        ("Ei ole tuotetta.", [], False),
    ],
)
def test_a_not_found_page_lacks_what_its_neighbours_have(body, others, is_odd):
    neighbours = [page(f"/t/{number}", other) for number, other in enumerate(others)]
    assert is_odd_among(page("/t/9", body), neighbours) == is_odd


@pytest.mark.parametrize(
    ("path", "title", "is_real"),
    [
        ("/index.php", "Puisto", True),
        ("/puisto", "Puisto", True),
        ("/vanha", "Puisto", False),
        ("/404.html", "404 Not Found", True),
        ("/old/page", "Page not found", False),
        ("/why-a-page-is-not-found", "Why a page is not found", True),
    ],
)
def test_a_page_that_unknown_urls_bring_is_real_at_its_own_address(path, title, is_real):
    assert is_at_home(page(path, "Tekstiä", title), "/") == is_real
