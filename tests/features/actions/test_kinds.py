"""Which links that read like commands are pages of a known kind."""

from fnmatch import fnmatchcase

import pytest

from crawlerproject.features.actions.kinds import glob_of, is_carried_over, is_one_of, kinds_of

TITLES = "Alder Birch Cedar Elm Fig Hazel Larch Maple Oak Poplar".split()
WORDS = [title.lower() for title in TITLES]


def is_page(path, label, template, names, *, in_menu=False, beside=()):
    url, pages = f"http://h{path}", [f"http://h{template.format(name)}" for name in names]
    links = {
        **{page: f"See {page}" for page in pages},
        url: label,
        **{f"http://h{one}": label for one in beside},
    }
    for kind in kinds_of(url, label, links):
        known = kind.names(page for page in pages if fnmatchcase(page, glob_of(kind, url)))
        if is_one_of(kind, url, label, [links if in_menu else {}] * len(known)):
            return True
    return False


@pytest.mark.parametrize(
    "link",
    [
        ("/issues/40", "Delete account", "/issues/{}", (1, 2)),
        ("/issues/40", "Log out", "/issues/{}", (1, 2)),
        ("/view.php?id=40", "Reset", "/view.php?id={}", range(5)),
        ("/#/issues/40", "Delete account", "/#/issues/{}", (1, 2)),
        ("/wiki/Trash", "Trash", "/wiki/{}", TITLES[:5]),
        ("/wiki/Logout", "Logout", "/wiki/{}", TITLES[:5]),
        ("/wiki/Reset.html", "Reset", "/wiki/{}.html", TITLES[:5]),
        ("/?page=Trash", "Trash", "/?page={}", TITLES[:5]),
        ("/git/reset", "git reset", "/git/{}", WORDS),
        ("/t/delete-account/40", "Delete account", "/t/{}/7", WORDS),
        ("/tickets/5-delete-account", "Delete account", "/tickets/{}", ("1-jam", "2-slow-vpn", "3-wifi")),
        ("/kb/reset-password-5", "Reset password", "/kb/{}", ("jam-1", "slow-vpn-2", "wifi-3")),
    ],
    ids=lambda link: link[0],
)
def test_pages(link):
    assert is_page(*link)


@pytest.mark.parametrize(
    "link",
    [
        ("/logout", "Logout", "/{}", WORDS),
        ("/Delete", "Delete", "/{}", TITLES),
        ("/app/logout", "Logout", "/app/{}", WORDS),
        ("/Account/LogOff", "Sign out", "/Account/{}", TITLES),
        ("/account/delete", "Delete", "/account/{}", WORDS[:6]),
        ("/app/reset", "Reset", "/app/page-{}", range(30)),
        ("/admin/purge", "Purge cache", "/admin/{}", WORDS),
        ("/admin/purge", "×", "/admin/{}", WORDS),
        ("/?do=delete", "Delete", "/?do={}", WORDS),
        ("/?do=Delete&id=7", "Delete", "/?do={}&id=7", TITLES),
        ("/items/7/delete", "Delete", "/items/{}/edit", range(30)),
        ("/i?a=2&id=7", "Delete", "/i?a={}&id=7", (1, 3, 4)),
        ("/i?a=2&id=7", "Delete", "/i?a=1&id={}", range(30)),
        ("/item/5-delete", "Delete", "/item/{}", ("5-edit", "1-view", "2-print", "3-mail")),
        ("/item/5-delete", "Delete", "/item/{}-edit", range(4)),
        ("/u?a=7", "Log out", "/u?a={}", range(6)),
    ],
    ids=lambda link: link[0],
)
def test_commands(link):
    assert not is_page(*link)


def test_a_menu_entry_needs_more_company_and_never_logs_out():
    assert not is_page("/Me/Delete", "Delete", "/Me/{}", TITLES[:6], in_menu=True)
    assert is_page("/wiki/Trash", "Trash", "/wiki/{}", TITLES, in_menu=True)
    assert not is_page("/Me/Logout", "Logout", "/Me/{}", TITLES, in_menu=True)
    assert not is_page("/menu/9", "Log out", "/menu/{}", range(8), in_menu=True)


def test_a_column_of_buttons_is_no_list_of_titles():
    assert not is_page("/x/9", "Remove", "/x/{}", range(5), beside=["/x/10", "/x/11"])


@pytest.mark.parametrize(
    ("url", "page", "is_carried"),
    [
        ("/attachment/wiki/Trash/", "/wiki/Trash", True),
        ("/mark/notes", "/mark/", True),
        ("/wiki/Delete?action=delete", "/wiki/Delete", False),
        ("/Delete/Delete", "/wiki/Delete", False),
        ("/trash/purge", "/trash", False),
    ],
)
def test_a_word_that_is_carried_over_from_the_page(url, page, is_carried):
    assert is_carried_over(f"http://h{url}", f"http://h{page}") == is_carried
