"""Small sites with soft 404s and walls, and honest ones that look like them."""

import itertools
import os
import random
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from tests.support.site import Reply, in_turn, redirect

TREES = ("koivu", "kuusi", "haapa", "tammi")
MENU = '<nav><a href="/">Etusivu</a> <a href="/koivu">Koivu</a></nav><link rel=stylesheet href="/site.css">'
MISSING = Reply("Not found", status=404)


@dataclass
class Case:
    """`refused` maps each path that must not be saved to its reason. Every other link must be saved whole."""

    links: dict  # from the home page: path to text
    routes: dict
    refused: dict = field(default_factory=dict)

    def all_routes(self):
        links = {f"/{tree}": tree.title() for tree in TREES} | self.links
        anchors = " ".join(f'<a href="{path}">{text}</a>' for path, text in links.items())
        articles = {f"/{tree}": dressed(tree.title(), prose(tree)) for tree in TREES}
        style = Reply("p {}", type="text/css")
        return (
            {"/": dressed("Puisto", f"Tervetuloa puistoon. {anchors}"), "/site.css": style}
            | articles
            | self.routes
        )


def prose(seed, words=150):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("aeiouklmnst", k=6)) for _ in range(words))


def bare(title, body):
    return f"<!doctype html><title>{title}</title><body><h1>{title}</h1><p>{body}</p>"


def dressed(title, body):
    return bare(title, body).replace("<body>", f"<body>{MENU}")


def login(action="/istunto", back=None, title="Kirjaudu sisään"):
    hidden = f'<input type=hidden name=paluu value="{back}">' if back else ""
    form = f'<form method=post action="{action}">{hidden}<input name=n><input type=password name=s></form>'
    return dressed(title, f"Anna tunnus ja salasana.{form}")


def _consent(back):
    fields = f'<input type=hidden name=r value="{back}"><button>同意する</button>'
    return bare(
        "クッキーについて", f"続けるには同意が必要です。<form method=post action=/doui>{fields}</form>"
    )


def _captcha(hit):
    ray = os.urandom(10).hex()
    return bare(
        "Проверка", f'Введите знаки с картинки. {ray}<img src="/captcha.png?{ray}"><form><input></form>'
    )


def _numbered(prefix, real, otherwise):
    def route(hit):
        if not hit.path.startswith(prefix):
            return MISSING
        name = hit.path.removeprefix(prefix)
        return real(int(name)) if name in ("1", "2", "3", "4") else otherwise(name)

    return {"*": route}


def _links(prefix, *names):
    return {f"{prefix}{name}": "Lue" for name in names}


def _photo(number):
    return dressed("Kuva", f'Puistosta otettu kuva.<img src="/site.css?{number}">')


def _home_everywhere(routes, refused, folder=""):
    links = "".join(f'<a href="{name}">{name}</a>' for name in (*TREES, "vanha/"))
    home = bare(
        "Puisto", f"{prose(0, 60)}{links}<img src={folder}kuva.png><script src={folder}oma.js></script>"
    )
    files = {"/kuva.png": Reply("PNG", type="image/png"), "/oma.js": Reply("1", type="text/javascript")}
    return Case({}, {"/": home, "*": home} | files | routes, refused)


def soft_404s():
    visits, gone = itertools.count(), {"/vanha/sivu": "Vanha esite"}
    refused = dict.fromkeys(gone, "soft_404")
    sorry = dressed("Hups", "Sivua ei löydy.")

    def busy(hit):
        tips = "".join(f'<a href="/{tree}?v={next(visits)}">{tree}</a>' for tree in random.sample(TREES, 2))
        return dressed("Hups", f"Osoitetta {hit.path} ei löydy.</p><p>Kävijä {next(visits)}</p>{tips}")

    def product(number):
        return dressed(f"Tuote {number}", prose(number, 40))

    home = Case(gone, {}, refused)
    home.routes["*"] = home.all_routes()["/"]
    return {
        "the home page, whose links and files are relative": _home_everywhere({}, {"/vanha/": "soft_404"}),
        "the home page, with only its links relative": _home_everywhere({}, {"/vanha/": "soft_404"}, "/"),
        "one URL, unknown words": Case(gone, {"*": sorry}, refused),
        "an echo, a counter and random links": Case(gone, {"*": busy}, refused),
        "the home page for every path": home,
        "only under one folder": Case(
            _links("/tuote/", 9, 1, 2, 3),
            _numbered("/tuote/", product, lambda _: sorry),
            {"/tuote/9": "soft_404"},
        ),
        "only for one parameter, with an echo": Case(
            _links("/t.php?id=", 1, 2, 77, 3),
            _numbered("/t.php?id=", product, lambda name: dressed("Kauppa", f"Tuotetta {name} ei ole.")),
            {"/t.php?id=77": "soft_404"},
        ),
        "an empty frame for a missing number": Case(
            _links("/t.php?id=", 1, 2, 77, 3),
            _numbered("/t.php?id=", product, lambda _: dressed("", "")),
            {"/t.php?id=77": "soft_404"},
        ),
        "in a folder that has short pages too": Case(
            _links("/opas/", "pitka", "lyhyt", "pieni", "poissa"),
            {
                "/opas/pitka": dressed("Pitkä", prose(1)),
                "/opas/lyhyt": dressed("Lyhyt", "Vain tämä rivi."),
                "/opas/pieni": dressed("Pieni", "Ja toinen rivi."),
                "*": lambda hit: sorry if hit.path.startswith("/opas/") else MISSING,
            },
            {"/opas/poissa": "soft_404"},
        ),
        "behind a redirect": Case(
            gone, {"*": redirect("/virhe"), "/virhe": sorry}, {"/vanha/sivu": None, "/virhe": "soft_404"}
        ),
        "beside an article about 404 and short pages": Case(
            gone | {"/virheet": "Virheet"} | _links("/", "a", "b"),
            {
                "*": dressed("404 Not Found", "No such page."),
                "/virheet": dressed("404 Not Found", "No such page. That is what a server says."),
                "/a": dressed("Sää", "Nyt 12 astetta."),
                "/b": dressed("Sää", "Nyt 13 astetta."),
            },
            refused,
        ),
    }


def among_articles(reply, paths=("/juttu/3",), reason="blocked"):
    links = {f"/juttu/{number}": tree.title() for number, tree in enumerate((*TREES, "paju", "leppä"), 1)}
    routes = {path: dressed(title, prose(path)) for path, title in links.items()}
    return Case(links, routes | dict.fromkeys(paths, reply), dict.fromkeys(paths if reason else (), reason))


def behind(target, reply, target_reason, reason="blocked"):
    case = among_articles(redirect(target), ("/juttu/5",) if "?" not in target else ("/juttu/3",), reason)
    case.routes[target] = reply
    case.refused |= {target: target_reason} if target_reason else {}
    return case


def walls():
    notice = bare("Hetkinen", "Palaamme pian, yritä myöhemmin uudelleen.")
    one, two = {"/raportti": "Vuosiraportti"}, {"/raportti": "Vuosiraportti", "/jasenet/lista": "Nimet"}

    def walled(links, reply):
        return Case(links, dict.fromkeys(links, reply), dict.fromkeys(links, "blocked"))

    with_login = walled(one, lambda hit: login("/kirjaudu", hit.path))
    with_login.links = one | {"/kirjaudu": "Kirjaudu"}
    with_login.routes["/kirjaudu"] = login("/kirjaudu")

    report = dressed("Vuosiraportti", prose(1))
    detour = f"/ehdot?r={quote('/raportti', safe='')}"
    return {
        "a login form, beside the login page": with_login,
        "a login form that posts to itself": walled(two, login("")),
        "consent": walled(one, lambda hit: _consent(hit.path)),
        "a captcha": walled(one, _captcha),
        "a lone notice among numbered pages": among_articles(notice),
        "a lone notice of maintenance, with the menus": among_articles(dressed("Wartung", "Bis gleich.")),
        "a lone test for robots, with a script": walled(
            one, bare("Un instant", "Prouvez que vous n'êtes pas un robot.<script>var a = 1</script>")
        ),
        "a lone link for consent": walled(one, bare("Ehdot", f'Jatka ehdoilla. <a href="{detour}">OK</a>')),
        "a notice to try again later, with the menus": among_articles(
            dressed("Hidasta", "Liikaa pyyntöjä. Yritä myöhemmin.")
        ),
        "a plain link to the login, for two articles": among_articles(
            dressed("Jäsenille", 'Tämä on vain jäsenille. <a href="/login">Sisään</a>'),
            ("/juttu/2", "/juttu/5"),
        ),
        "an article that is gone, where made-up URLs get 404": among_articles(
            dressed("Article not found", "It has been removed."), reason="soft_404"
        ),
        "a short article that is not gone": among_articles(
            dressed("Haapa not found", "We looked for it in vain."), reason=None
        ),
        "a notice for two URLs": walled(two, notice),
        "a notice with Retry-After": walled(
            one, Reply(dressed("Hetkinen", "Pian."), headers={"Retry-After": 1})
        ),
        "a notice for a moment": Case(one, {"/raportti": in_turn(notice, report)}),
        "a redirect to consent for a moment": Case(
            one,
            {"/raportti": in_turn(redirect(detour), report), detour: _consent("/raportti")},
            {detour: "wall"},
        ),
        "a redirect to the login, for one article": behind("/istu?n=/juttu/3", login(), "wall"),
        "a redirect to the site's own login page": behind("/istu", login(), None),
        "a redirect to a notice of maintenance": behind("/tauko", bare("Wartung", "Bald wieder da."), "wall"),
        "a redirect to a page for what is gone": behind(
            "/404.html", bare("Page not found", "Sorry about that."), "wall", "soft_404"
        ),
    }


def honest_sites():
    def with_form(number):
        back = f'<input type=hidden name=r value="/tuote/{number}">'
        return dressed(
            TREES[number - 1], f"Taimi, 12 euroa.<form action=/kori>{back}<button>Osta</button></form>"
        )

    def with_login_box(number):
        return login(back=f"/sivu/{number}", title=TREES[number - 1])

    article = dressed("How to mend 404 errors", prose(2))
    shell = "<title>Sovellus</title><p>Ladataan sovellusta, odota hetki.<script src=/site.css></script>"
    return {
        "a second version with the home page's markup, and files of its own": replace(
            _home_everywhere({"/vanha/kuva.png": Reply("PNG 2", type="image/png")}, {}), links={"/vanha/": ""}
        ),
        "a login page that is linked as such": Case({"/s": "Kirjautuminen"}, {"/s": login()}),
        "the first photo for unknown numbers": Case(
            _links("/kuva?n=", 1, 2, 3), _numbered("/kuva?n=", _photo, lambda _: _photo(1))
        ),
        "a page for any number": Case(
            _links("/era/", 1, 2, 3, 7),
            _numbered("/era/", *[lambda name: dressed(f"Erä {name}", f"Tämä on erä {name}.")] * 2),
        ),
        "short pages with a button": Case(
            _links("/tuote/", 1, 2, 3), _numbered("/tuote/", with_form, lambda _: MISSING)
        ),
        "short pages with a login box": Case(
            _links("/sivu/", 1, 2, 3), _numbered("/sivu/", with_login_box, lambda _: MISSING)
        ),
        "an article about 404 that ignores its slug": Case(
            {"/q/7/how-to-mend-404-errors": "Lue"},
            {"*": lambda hit: article if "/q/7/" in hit.path else MISSING},
        ),
        "an item that shows its short first tab for any name": Case(
            _links("/puut/paju/", "hoito", "kuvaus", "alku"),
            {
                "/puut/paju/hoito": dressed("Hoito", prose(1)),
                "/puut/paju/kuvaus": dressed("Kuvaus", prose(2)),
                "*": lambda hit: dressed("Paju", "Kasvaa rannalla.") if "/paju/" in hit.path else MISSING,
            },
        ),
        "a poem among articles": Case(
            {f"/runot/{name}": name for name in (*TREES, "sammakko")},
            {f"/runot/{tree}": dressed(tree, prose(tree)) for tree in TREES}
            | {"/runot/sammakko": bare("Lampi", "Vanha lampi, veden ääni.")},
        ),
        "equal placeholders": Case(
            _links("/", "a", "b"), dict.fromkeys(("/a", "/b"), dressed("Tulossa", "Ei vielä mitään."))
        ),
        "a redirect to a short page among articles": Case(
            among_articles(None).links | {"/uusi": "Aukiolo"},
            among_articles(redirect("/uusi")).routes | {"/uusi": bare("Aukiolo", "Avoinna joka päivä.")},
            {"/juttu/3": None},
        ),
        "a form that sends a visitor to the login": Case(
            among_articles(None).links | {"/juttu/uusi": "Kirjoita uusi juttu"},
            among_articles(None, ()).routes
            | {"/juttu/uusi": redirect("/istu?n=/juttu/uusi"), "/istu?n=/juttu/uusi": login()},
            {"/juttu/uusi": None},
        ),
        "a bare short page": Case({"/a": "Lue"}, {"/a": bare("Aukiolo", "Avoinna joka päivä.")}),
        "a short page with two names": Case(
            {"/yhteys": "Yhteystiedot", "/c": "Lue"},
            dict.fromkeys(("/yhteys", "/c"), bare("Yhteystiedot", "Puistotie 1, Turku.")),
        ),
        "a short page on cookies": Case({"/t": "Lue"}, {"/t": dressed("Cookies", "We set no cookies.")}),
        "news of maintenance": Case(
            {"/n/3": "Lue"}, {"/n/3": dressed("Maintenance", "The lift is closed today.")}
        ),
        "one shell for an application's routes": Case(
            _links("/app/", "a", "b", "c"),
            {"*": lambda hit: shell if hit.path.startswith("/app/") else MISSING},
        ),
    }
