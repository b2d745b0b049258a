"""Which single pages are walls, and which only look like one."""

import pytest

from crawlerproject.features.trouble.candidate import Candidate
from crawlerproject.features.trouble.surroundings import Surroundings
from crawlerproject.features.trouble.wall import Wall
from crawlerproject.features.trouble.wall_signs import is_doubtful, may_be_notice, wall_in
from tests.support.responses import entry, parsed
from tests.support.stand_ins import bare, dressed, prose


def candidate(path, markup, link="Vuosiraportti", headers=None, **fields):
    return Candidate(entry(path, **fields), parsed(path, markup), headers or {}, lambda _: [link])


def form(action="/muualla", back=None, fields="<button>OK</button>"):
    hidden = f'<input type=hidden name=r value="{back}">' if back else ""
    return f'Jatka tästä eteenpäin.<form action="{action}">{hidden}{fields}</form>'


PASSWORD = "<input name=n><input type=password name=s>"
RADIOS = "<input type=radio name=v value=1><input type=radio name=v value=0>"
OWN_MENU = "".join(f'<a href="/hallinta/{number}">Osa</a>' for number in range(10))
NOTICE = "Palaamme pian takaisin."


@pytest.fixture
def site():
    site = Surroundings()
    for name in ("koivu", "kuusi", "haapa"):
        site.add(candidate(f"/{name}", dressed(name, prose(name)), name))
    return site


@pytest.mark.parametrize(
    ("markup", "alone", "with_twin"),
    [
        (dressed("Sisään", form(fields=PASSWORD)), Wall.LOGIN, Wall.LOGIN),
        (dressed("Sisään", form("", fields=PASSWORD)), None, Wall.LOGIN),
        (dressed("Vuosiraportti", form(back="/r/x", fields=PASSWORD)), Wall.LOGIN, Wall.LOGIN),
        (dressed("Uusi salasana", form(fields=PASSWORD * 2)), None, None),
        (dressed("Evästeet", form(back="/r/x")), Wall.CONSENT, Wall.CONSENT),
        (dressed("Evästeet", form("/ok?r=%2Fr%2Fx")), Wall.CONSENT, Wall.CONSENT),
        (dressed("Evästeet", form(back="/r/xy")), None, Wall.CONSENT),
        (bare("Evästeet", form()), Wall.CONSENT, Wall.CONSENT),
        (bare("Hallinta", form() + OWN_MENU), None, Wall.CONSENT),
        (bare("Vuosiraportti", form(back="/r/x")), None, None),
        (dressed("Palaute", form(back="/r/x", fields="<textarea></textarea>")), None, None),
        (bare("Tarkistus", "Todista.<img src=/captcha.png>"), Wall.CHALLENGE, Wall.CHALLENGE),
        (bare("Hetkinen", NOTICE), None, Wall.NOTICE),
        (bare("Huoltokatko", NOTICE), Wall.MAINTENANCE, Wall.MAINTENANCE),
        (bare("Huoltokatko", NOTICE + "<script src=/count.js></script>"), Wall.MAINTENANCE, Wall.MAINTENANCE),
        (bare("Hetkinen", "Oletko robotti?"), Wall.CHALLENGE, Wall.CHALLENGE),
        (bare("Ehdot", 'Jatka ehdoilla. <a href="/ok?r=/r/x">OK</a>'), Wall.CONSENT, Wall.CONSENT),
        (dressed("Tulossa", 'Emme käytä cookieita. <a href="/login?r=/r/x">Sisään</a>'), None, None),
        (dressed("Hetkinen", NOTICE), None, None),
        (bare("Huoltokatko", prose(1, 200)), None, None),
        (bare("Hetkinen", NOTICE + "<script src=/app.js></script>"), None, None),
        (bare("Siirretty", NOTICE + '<meta http-equiv=refresh content="0; url=/uusi">'), None, None),
    ],
)
def test_walls_and_their_look_alikes(site, markup, alone, with_twin):
    page = candidate("/r/x", markup)
    assert [wall_in(page, site, has_twin=has_twin) for has_twin in (False, True)] == [alone, with_twin]


@pytest.mark.parametrize(
    ("path", "link", "markup"),
    [
        ("/s", "Kirjautuminen", dressed("Kirjaudu sisään", form(fields=PASSWORD))),
        ("/s", "ログイン", dressed("会員ログイン", form(fields=PASSWORD))),
        ("/s", "Войти", dressed("Вход", form(fields=PASSWORD + "<input type=submit value=Войти>"))),
        ("/kirjaudu", "", dressed("Kirjaudu sisään", form(fields=PASSWORD))),
        ("/login", "Oma tili", dressed("Sisään", form(fields=PASSWORD))),
    ],
)
def test_a_login_page_that_is_linked_as_such_is_real(site, path, link, markup):
    assert wall_in(candidate(path, markup, link), site, has_twin=True) is None


def test_a_page_has_the_menus_although_their_links_carry_other_parameters():
    def with_menu(name, text):
        return bare(name, text + "".join(f'<a href="/{part}?via={name[0]}">Osa</a>' for part in "abc"))

    site = Surroundings()
    for name in ("koivu", "kuusi", "kataja"):
        site.add(candidate(f"/{name}", with_menu(name, prose(name)), name))
    assert not site.lacks_template(candidate("/r/1", with_menu("Hetkinen", NOTICE)))
    assert site.lacks_template(candidate("/r/1", bare("Hetkinen", NOTICE)))


def test_a_dead_end_that_sends_people_away_is_a_wall_before_any_other_page_is_known():
    busy, poem = (
        f"<h1>Hups</h1><p>{text}" for text in ("Please try again later.", "Rain falls on the roof.")
    )
    assert wall_in(candidate("/r/7", busy), Surroundings(), has_twin=False) is Wall.BUSY
    assert wall_in(candidate("/r/7", poem), Surroundings(), has_twin=False) is None


def test_a_form_that_ordinary_pages_have_makes_no_wall(site):
    page = candidate("/r/x", dressed("Taimi", form(back="/r/x")))
    site.add(page)
    assert wall_in(page, site, has_twin=False) is Wall.CONSENT
    site.add(candidate("/r/y", dressed("Siemen", form(back="/r/y"))))
    assert wall_in(page, site, has_twin=False) is None


@pytest.mark.parametrize(
    ("path", "markup", "wall"),
    [
        ("/r/7", bare("Hetkinen", NOTICE), Wall.NOTICE),
        ("/r/7", dressed("Huoltokatko", NOTICE), Wall.MAINTENANCE),
        ("/r/7", dressed("Hetkinen", NOTICE), None),
        ("/r/7", dressed("Hissi", "Huoltokatko on ohi."), None),
        ("/r/x", bare("Hetkinen", NOTICE), None),
        ("/r/7", dressed("Sisään", form("", fields=PASSWORD)), Wall.LOGIN),
        ("/r/x", dressed("Sisään", form("", fields=PASSWORD)), None),
        ("/muu/7", dressed("Huoltokatko", NOTICE), None),
    ],
)
def test_a_lone_notice_among_pages_that_are_as_linked(site, path, markup, wall):
    for number, name in enumerate(("koivu", "kuusi", "haapa")):
        site.add(candidate(f"/r/{number}", dressed(name, prose(name)), name))
    assert wall_in(candidate(path, markup), site, has_twin=False) is wall


@pytest.fixture
def guides():
    site = Surroundings()
    site.add(candidate("/", dressed("Etusivu | Puisto", prose(0))))
    for name in ("koivu", "kuusi", "haapa"):
        site.add(candidate(f"/opas/{name}", dressed(name, prose(name)), name))
    return site


@pytest.mark.parametrize(
    ("markup", "in_series", "at_the_top"),
    [
        (bare("Błąd 429", "Zbyt wiele zapytań."), Wall.ERROR, Wall.ERROR),
        (dressed("Hei", "Zbyt wiele zapytań. Spróbuj ponownie później."), Wall.BUSY, Wall.BUSY),
        (dressed("Too Many Requests", "Hidasta."), Wall.ERROR, Wall.ERROR),
        (dressed("Down for maintenance", "Back soon."), Wall.MAINTENANCE, Wall.MAINTENANCE),
        (dressed("Logga in", form("", fields=PASSWORD)), Wall.LOGIN, None),
        (dressed("Logga in", 'Tack. <a href="/sso?to=/opas/tammi">SSO</a>'), Wall.LOGIN, None),
        (dressed("Entrar", form("/sign-in", "/opas/tammi", "<input type=email>")), Wall.LOGIN, None),
        (dressed("Vänta", "Ett ögonblick.<script src=/turnstile.js></script>"), Wall.CHALLENGE, None),
        (dressed("Tulossa", "Kirjoitamme vielä."), None, None),
        (bare("Frog", "An old pond. A frog jumps in."), None, None),
        (bare("Rovers v City", "2:1 at half time.<meta http-equiv=refresh content=30>"), None, None),
        (dressed("No. 503", "Sleeps four."), None, None),
        (dressed("Uutiskirje", form("/tilaa", "/opas/tammi", "<input type=email>")), None, None),
        (dressed("Luonnos", 'Kesken. <a href="/jaa?u=/opas/tammi">Jaa</a>'), None, None),
        (dressed("Too Many Requests", "Tammi saa liikaa vieraita. Try again later."), None, None),
        (bare("Kartta", "Pohjoinen on ylhäällä.<img src=/kartta.png>"), None, None),
        (bare("Wrong", 'No, that is an elm. <a href="/opas/">Try again</a>'), None, None),
        (bare("The Forbidden City, 500 years on", "A photograph.<img src=/a.jpg>"), None, None),
    ],
)
def test_a_page_that_is_not_what_its_link_and_its_url_call_it(guides, markup, in_series, at_the_top):
    pages = (candidate(path, markup, "Tammi") for path in ("/opas/tammi", "/tammi"))
    assert [wall_in(page, guides, has_twin=False) for page in pages] == [in_series, at_the_top]


@pytest.mark.parametrize(
    ("markup", "link", "is_named"),
    [
        (bare("Bir dakika", "Bir dakika lütfen."), "Tammi", True),
        (dressed("Chwileczkę", "Zaraz wracamy."), "Tammi", True),
        (bare("Quercus", "Suuri jalopuu."), "Lue lisää", False),
        (bare("Tammi", "Suuri jalopuu."), "Tammi", False),
    ],
)
def test_a_page_that_may_be_a_notice_or_a_stub_is_saved_and_named(guides, markup, link, is_named):
    page = candidate("/opas/tammi", markup, link)
    assert wall_in(page, guides, has_twin=False) is None
    assert may_be_notice(page, guides) == is_named


@pytest.mark.parametrize(
    ("path", "link", "markup"),
    [
        ("/oma", "Oma tili", dressed("Sisään", form(fields=PASSWORD))),
        ("/opas/hoito", "Hoito", dressed("Garden maintenance", "We mow, weed and prune every week.")),
        ("/opas/9", "Lue lisää", dressed("Pool closed for maintenance", "From 3 to 7 May.")),
        ("/palvelut", "Palvelut", dressed("Boiler maintenance", "We call you back. " + prose(1, 50))),
        ("/impressum", "Impressum", bare("Angaben", "Diese Seite verwendet keine Cookies.")),
        ("/tulosta/7", "Tulosta", bare("Oatmeal cookies", "Bake for twelve minutes.")),
        ("/opas/2.4.1", "2.4.1", dressed("Maintenance release", "Fixes a crash.")),
        ("/opas/9", "Vastaa", dressed("Laituri?", form(fields=f"{RADIOS}<div class=g-recaptcha></div>"))),
        ("/apu", "Mikä tämä on?", bare("Koodi", "Kolme lukua.<form><input type=button value=Sulje></form>")),
        ("/opas/9", "Yhteys", dressed("Kirjoita", form(fields="<input><input><p hidden>Try again later"))),
        ("/opas/9", "Kuva", dressed("Dyynit", '<img src=/d.jpg><a href="/login?r=/opas/9">Kommentoi</a>')),
        ("/demo", "Demo", bare("Robot arm", "Our students built it.<img src=/arm.jpg>")),
    ],
)
def test_a_real_page_with_one_sign_of_a_wall(guides, path, link, markup):
    assert wall_in(candidate(path, markup, link), guides, has_twin=False) is None


@pytest.mark.parametrize(
    ("markup", "wall"),
    [
        (dressed("Wartung der Server", "Wir arbeiten daran."), Wall.MAINTENANCE),
        (dressed("Hetki", form(fields="<div class=g-reCaptcha></div><button>OK</button>")), Wall.CHALLENGE),
        (dressed("Hetki", form(fields="<img src=/c.png><input name=captcha>")), Wall.CHALLENGE),
        (bare("Ikä", form(back="/opas/vanha-tammi", fields="<input name=p><input name=k>")), Wall.CONSENT),
        (dressed("Slow down", "You are sending too many requests."), Wall.ERROR),
        (bare("Hetki", "Enable cookies to continue."), Wall.CONSENT),
    ],
)
def test_a_wall_in_place_of_an_article(guides, markup, wall):
    page = candidate("/opas/vanha-tammi", markup, "Vanha tammi kaatui")
    assert wall_in(page, guides, has_twin=False) is wall


def test_a_page_is_no_stranger_among_others_without_menus(guides):
    for number, name in enumerate(("Alku", "Ongelma", "Ratkaisu")):
        guides.add(candidate(f"/dia/{number}", bare(name, "Yksi rivi."), name))
    assert (
        wall_in(candidate("/dia/3", bare("Kysymyksiä?", "Kiitos."), "Loppu"), guides, has_twin=False) is None
    )


def test_a_status_is_a_page_where_others_go_by_their_codes_too(guides):
    names = ("Bad Request", "Gone", "Conflict", "Too Many Requests")
    pages = [candidate(f"/e/E10{at}", dressed(name, "Virhe."), f"E10{at}") for at, name in enumerate(names)]
    for name in ("paju", "pihlaja", "tuomi"):
        guides.add(candidate(f"/opas/{name}", dressed(name, prose(name)), name))
    assert wall_in(pages[-1], guides, has_twin=False) is Wall.ERROR
    for page in pages:
        guides.add(page)
    assert wall_in(pages[-1], guides, has_twin=False) is None


def test_a_common_word_or_the_sites_name_does_not_make_a_page_what_was_linked(guides):
    def is_as_linked(markup, link):
        page = parsed("/r/x", markup)
        return Candidate(entry("/r/x"), page, {}, lambda _: [link], guides.name_parts).is_as_linked

    assert not is_as_linked(bare("Wait", "Checking your browser."), "What your chimney needs in winter")
    assert is_as_linked(
        bare("Hours and prices", "Nine to five."), "Click here to learn about our opening hours"
    )
    assert not is_as_linked(f"<title>Hetkinen | Puisto</title><p>{NOTICE}", "Puisto talvella")
    assert is_as_linked(f"<title>Talvi | Puisto</title><p>{NOTICE}", "Talvi")


def test_an_echo_of_the_path_does_not_make_a_page_what_was_linked():
    assert not candidate("/raportti", bare("Hetkinen", "Sivu /raportti palaa."), "Lue").is_as_linked
    assert candidate("/raportti", bare("Hetkinen", "Raportti palaa."), "Lue").is_as_linked


def test_a_page_that_has_moved_need_not_match_its_old_link(site):
    moved = candidate("/uusi", bare("Hetkinen", NOTICE), hops=1, parent_url=entry("/vanha").url)
    assert wall_in(moved, site, has_twin=True) is None


def test_only_a_short_page_that_is_not_as_linked_is_doubted(site):
    pages = [
        bare("Hetkinen", NOTICE),
        dressed("Hetkinen", NOTICE),
        bare("Vuosiraportti", NOTICE),
        bare("A", ""),
        bare("A", f"<form>{PASSWORD}</form>"),
    ]
    doubts = [is_doubtful(candidate("/r/x", markup), site) for markup in pages]
    assert doubts == [True, True, False, False, True]
    assert not is_doubtful(candidate("/r/x", pages[0]), Surroundings())
