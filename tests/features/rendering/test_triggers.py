"""Which classes and ids a script asks for data about, and which pages have them."""

import pytest

from crawlerproject.features.rendering.triggers import has_trigger, triggers_in


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("if (document.querySelector('div.reviews')) fetch('/r')", ["div", "reviews"]),
        ('$("#more, .notes").each(function () { $.get("/r") })', ["more", "notes"]),
        ('const box = document.getElementById("list"); new XMLHttpRequest()', ["list"]),
        ("document.querySelector('.more').onclick = () => fetch('/r')", []),
        ("document.querySelector('.menu').hidden = true", []),
    ],
)
def test_a_trigger_is_looked_up_before_a_request_that_waits_for_no_click(code, names):
    assert triggers_in([code.encode()]) == names


@pytest.mark.parametrize(
    ("markup", "is_there"),
    [
        ('<div class="box reviews">', True),
        ("<div id=reviews>", True),
        ('<div class="no-reviews">', False),
        ('<p class="a">Read the reviews', False),
    ],
)
def test_only_an_attribute_is_a_trigger(markup, is_there):
    assert has_trigger(markup.encode(), "reviews") == is_there
