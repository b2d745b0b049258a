"""What counts as a token, a cart's command, a download, and a login."""

import pytest

from crawlerproject.core.extract.links.extractor import extract_links
from crawlerproject.core.model.entry import Entry, Flag
from crawlerproject.core.policy.actions import action_evidence
from crawlerproject.core.policy.secrets import Secrets, is_login
from crawlerproject.core.urls.normal import split_url


def acts(path, is_logged_in=False):
    url = f"http://h{path}"
    return action_evidence(Entry(url, url, "h"), split_url(url), is_logged_in=is_logged_in) is not None


@pytest.mark.parametrize(
    "path",
    [
        "/a?_wpnonce=9f3a",
        "/a?nonce=9f3a77",
        "/a?deleteNonce=a81f03bc77",
        "/a?csrfmiddlewaretoken=x",
        "/a?nonce=deadbeefca",
        "/a?my_csrf=QmFzZTY0",
        "/a?form_key=Zx81LpQ0",
        "/cart/add/7",
        "/cart/add?id=7",
        "/cart/add.js",
        "/cart/add/shirt",
    ],
)
def test_tokens_and_carts(path):
    assert acts(path)


@pytest.mark.parametrize(
    "path",
    [
        "/a?id_annonce=7",
        "/a?annonce=9f3a77c01b",
        "/a?renonce=1",
        "/a?nonce=7",
        "/a?nonce=definition",
        "/a?forgery=van-meegeren",
        "/a?csrf=chapter-2",
        "/a?form_key=12",
        "/a?token=ethereum",
        "/docs/cart/add",
        "/a?client_id=1&nonce=9f3a77c01b",
    ],
)
def test_lookalikes(path):
    assert not acts(path) and not acts(path, is_logged_in=True)


@pytest.mark.parametrize(
    ("markup", "is_action"),
    [
        ('<a href="/f/a.zip" onclick="return confirm(\'Download?\')">a</a>', False),
        ('<a href="/get?id=7" download data-confirm="2 GB">a</a>', False),
        ('<a href="/f/a.zip" data-confirm="Delete it?">a</a>', True),
        ('<a href="/delete/a.zip" data-confirm="Sure?">a</a>', True),
        ('<a href="/f/a.zip?x=1" data-confirm="Sure?">a</a>', True),
        ('<a href="/weg/a.zip" data-confirm="Sicher?">×</a><a href="/f/a.zip">a</a>', True),
        ('<a href="/f/a.zip" data-method="post">a</a>', True),
        ('<a href="/x/7" data-confirm="Download?">a</a>', False),
        ('<a href="/x/7" data-confirm="Oletko varma?">a</a>', True),
        ('<a href="/x/7" data-confirm>a</a>', True),
        ('<a href="/x/7" data-confirm="false">a</a>', False),
        ('<a href="/pay" data-method="paypal">a</a>', False),
        ('<a href="/f/a.gpkg" data-confirm="Varma?">a.gpkg</a>', False),
        ('<a href="/f/a.gpkg" data-confirm="Varma?">Tiet (2 GB)</a>', False),
        ("".join(f'<a href="/f/{name}.gpkg" data-confirm="Varma?">a</a>' for name in "abc"), False),
        ('<a href="/poista/john.doe" data-confirm="Varma?">Poista john.doe</a>', True),
        (
            "".join(
                f'<a href="/poista/{name}" data-confirm="Varma?">×</a>'
                for name in ("a.doe", "b.doe", "c.doe", "d.roe")
            ),
            True,
        ),
        ('<a href="/poista/anna@example.com" data-confirm="Varma?">a</a>', True),
        ('<a href="/poista/example.fi" data-confirm="Varma?">a</a>', True),
        ('<a href="/cgi-bin/tyhjenna.pl" data-confirm="Varma?">a</a>', True),
        ('<a href="/hae?id=7" data-confirm="Varma?">kysely.zip</a>', False),
        ('<a href="/hae?id=7" data-confirm="Ehdot?">Nuotit (PDF, 3 MB)</a><a href="/teos/7">a</a>', False),
        ('<a href="/pois?id=7" data-confirm="Varma?">Vapauta 3 MB</a>', True),
        ('<a href="/hae?id=7" data-confirm="Télécharger a.zip (300 Mo) ?">a</a>', False),
        ('<a href="/hae?id=7" onclick="return window.confirm(\'Download 2 GB?\')">a</a>', False),
        ('<a href="/x?id=7" data-confirm="This frees 12 MB">×</a>', True),
        ('<a href="/x?id=7" data-confirm="Hapus download ini?">×</a>', True),
        ('<a href="/x?id=7&type=download" data-confirm="Varma?">×</a>', True),
        ('<a href="/pois?id=7" data-confirm="a.zip (3 MB) pois?">×</a><a href="/hae?id=7">a</a>', True),
        ('<a href="/hae/7" data-confirm="Varma?">Download (ZIP, 3 MB)</a><a href="/set/7">a</a>', False),
        ('<a href="/download.php?id=7" data-confirm="Varma?">a</a><a href="/set/7">a</a>', False),
        ('<a href="/download.php?id=7&t=pois" data-confirm="Varma?">a</a>', True),
        ('<a href="/d/7/weg" data-confirm="Download weg?">Download weg</a><a href="/d/7">a</a>', True),
        (
            '<a href="/story/3" data-confirm="18?">a</a><a href="/story/1">b</a><a href="/story/2">c</a>',
            False,
        ),
        ('<a href="/s/7/3" data-confirm="18?">a</a><a href="/s/7/1">b</a><a href="/s/7/2">c</a>', True),
    ],
)
def test_a_link_that_asks_first(markup, is_action):
    assert extract_links("http://h/", markup.encode(), "html", {}).links[0].is_action == is_action


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (("Accept-Language", "de"), False),
        (("Cookie", "consent=1; lang=de"), False),
        (("Cookie", "OptanonConsent=id=9f3a77c01b2d4e5f9f3a; zustimmung=ja;"), False),
        (("Cookie", "consent=1; s=1"), True),
        (("Cookie", "ads=allow; bar=dismissed; t=!maps=true!video=false; b=%7B%22consents%22%3A1%7D"), False),
        (("Cookie", "b=%7B%22admin%22%3Atrue%7D"), True),
        (("Cookie", "b=9f3a77c01b2d4e5f|true"), True),
        (("Cookie", "logged_in=yes"), True),
        (("Cookie", "consent_session=9f3a77c01b2d4e5f9f3a"), True),
        (("X-Client", "9f3a"), True),
        (("X-Locale", "de_DE"), False),
        (("X-Locale", "9f3a77c01b2d4e5f"), True),
        (("Cookie", "cc_cookie=%7B%22consentId%22%3A%229f3a77c01b2d4e5f9f3a%22%7D"), False),
        (("Cookie", "cc_cookie=9f3a77c01b2d4e5f9f3a"), True),
    ],
)
def test_which_headers_are_a_login(header, expected):
    secrets = Secrets()
    secrets.take_from({"headers": [header]})
    assert is_login(secrets.require([])) == expected
    assert is_login(secrets.require(["headers"])), "the cookies of an earlier login may be in the folder"


@pytest.mark.parametrize(
    ("query", "is_logged_in", "is_action"),
    [
        ("csrf_token=9f3a&q=oak&page=2", False, False),
        ("csrf_token=9f3a&q=oak&page=2", True, True),
        ("csrf_token=77c0&q=oak&page=2", False, True),
        ("csrf_token=9f3a&q=oak&tu=weg&id=2", False, True),
        ("csrf_token=9f3a&q=oak&delete=2", False, True),
    ],
)
def test_a_visitors_pager_may_hand_on_the_token_of_a_search(query, is_logged_in, is_action):
    url = f"http://h/find?{query}"
    entry = Entry(url, url, "h", parent_url="http://h/find?csrf_token=9f3a&q=oak")
    assert bool(action_evidence(entry, split_url(url), is_logged_in=is_logged_in)) == is_action


@pytest.mark.parametrize(
    ("path", "flags", "is_action"),
    [
        ("/files/minutes.pdf?nonce=3fa9c01b7e", 0, False),
        ("/?file=7&_wpnonce=3fa9c01b7e", Flag.DOWNLOAD_TEXT, False),
        ("/?file=7&_wpnonce=3fa9c01b7e", 0, True),
        ("/7/stimme.json?nonce=3fa9c01b7e", 0, True),
        ("/files/minutes.pdf?nonce=3fa9c01b7e&action=delete", 0, True),
        ("/?add-to-cart=7&_wpnonce=3fa9c01b7e", Flag.DOWNLOAD_TEXT, True),
    ],
)
def test_a_visitors_download_may_be_signed_with_a_token(path, flags, is_action):
    entry = Entry(url := f"http://h{path}", url, "h", flags=flags)
    assert bool(action_evidence(entry, split_url(url), is_logged_in=False)) == is_action
    assert action_evidence(entry, split_url(url), is_logged_in=True)
