"""What a page holds in its markup besides text and links."""

from tests.support.responses import parsed


def test_a_drawing_is_the_same_under_other_names_for_its_parts():
    drawing = '<svg id="{0}"><clipPath id="{0}"/><svg><path d="M{1}" clip-path="url(#{0})"/></svg></svg>'
    first, renamed, other = (parsed("/", drawing.format(*one)).inlays for one in ["a1", "b1", "a2"])
    assert len(first) == 1 and first == renamed != other


def test_only_fields_that_show_their_value_are_inlays():
    markup = "<input type=hidden value=a><input type=PASSWORD value=b><input name=q value=c><input value=' '>"
    assert [inlay.value for inlay in parsed("/", markup).inlays] == ["c"]


def test_a_data_url_ends_at_its_own_quote():
    markup = """<img src="data:image/svg+xml,<svg a='1' b='{}'/>"><p style="x: url(data:image/png,ab)">{}"""
    first, other, same = (parsed("/", markup.format(*one)).inlays for one in ["1x", "2x", "1y"])
    assert len(first) == 2 and first == same != other
