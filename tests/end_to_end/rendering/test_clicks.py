"""What a visitor reaches by clicking and scrolling is saved, and no click acts."""

import re
import sqlite3
from contextlib import closing

import pytest

from tests.support.crawl import crawler
from tests.support.sample import png
from tests.support.scripted import ALL_OUTPUTS, ARTICLE, data, shell
from tests.support.site import Reply, page

APP = f"<p>{ARTICLE}</p><div id=app></div>"
MORE = """
    show(`<ul id=list></ul><button id=more>さらに</button> <button id=join>Abonnieren</button>
        <button id=note>Merken</button> <button id=wipe>Weg</button> <button id=later>Später</button>
        <form action=/sent><input name=mail value=a>
        <button>OK</button><button type=button>Los</button></form>`);
    let number = 0;
    more.onclick = async () => {
        list.insertAdjacentHTML("beforeend", await get("/more", {headers: {"X-Page": ++number}}));
        if (number == 4) more.remove();
    };
    join.onclick = () => get("/join", {method: "POST"}).then(show);
    note.onclick = () => { get("/list/subscribe"); document.cookie = "noted=1"; document.forms[0].submit(); };
    wipe.onclick = () => get("/item", {method: "DELETE"});
    later.onclick = () => confirm("Sicher?") && get("/sure");
    document.forms[0].onclick = () => get("/by-script");"""
TABS = """
    const draw = (tab, number) => {
        app.innerHTML = `<div>${["Rot", "Blau"].map(name => `<span role=tab>${name}</span>`).join(" ")}</div>
            <table>${[1, 2, 3].map(n => `<tr><td>${tab} row ${3 * number + n}.<td>in stock`).join("")}</table>
            <div><button ${number ? "" : "disabled"}>‹</button>
            <button ${number < 3 ? "" : "disabled"}>›</button></div>`;
        for (const one of app.querySelectorAll("span")) one.onclick = () => draw(one.textContent, 0);
        app.querySelectorAll("button").forEach((one, on) =>
            one.onclick = () => draw(tab, number + 2 * on - 1));
    };
    draw("Rot", 0);"""
VIRTUAL = """
    show(`<div id=box style="height: 150px; overflow: auto"><div style="height: 1800px; position: relative">
        ${"<div style='position: absolute'></div>".repeat(7)}</div></div>
        <div style="height: 2000px"></div><img width=50 height=50><div style="height: 3000px"></div>`);
    (box.onscroll = () => [...box.firstChild.children].forEach((row, index) => {
        const number = Math.min(Math.floor(box.scrollTop / 30) + index, 59);
        row.style.top = `${30 * number}px`;
        row.innerHTML = `<div>Virtual ${number}.</div><div>the same</div>`;
    }))();
    let timer;
    new IntersectionObserver(([seen]) => {
        clearTimeout(timer);
        if (seen.isIntersecting) timer = setTimeout(() => seen.target.src = "/se" + "en.png", 300);
    }).observe(document.images[0]);"""
LEADING = """
    show(`<table>${[1, 2, 3, 4].map(n => `<tr><td>Entry ${n}`).join("")}</table><p><b>Map</b><p><i>Route</i>
        <p><select><option>-<option value=chosen>One</select><p><u>Hash</u>`);
    const [table, i, select, u] = app.querySelectorAll("table, i, select, u");
    table.onclick = event => location = `/to/${event.target.parentNode.rowIndex}`;
    document.addEventListener("click", event => event.target.closest("b") && open("/to/" + "opened"));
    i.onclick = () => { history.pushState(null, "", "/to/" + "pushed"); app.textContent = "Another page"; };
    select.onchange = () => location.assign("/to/" + select.value);
    u.onclick = () => location.hash = "/hashed";
    Object.assign(document.createElement("a"), {href: "/to/" + "file", download: "a"}).click();"""


def test_every_state_of_a_page_is_saved_and_nothing_is_sent(serve, crawl, tmp_path):
    pages = {"/more.html": MORE, "/tabs": TABS, "/virtual": VIRTUAL, "/leading": LEADING}
    site = serve({
        "/": page(*pages),
        **{path: shell(code, APP) for path, code in pages.items()},
        "/more": lambda hit: data(
            "<li><a href=/to/more{0}>Added {0}.</a>".format(hit.headers["X-Page"]),
            headers={"Set-Cookie": "language=ja"},
        ),
        "/seen.png": Reply(png(1), type="image/png"),
        "*": lambda hit: page(text=hit.path) if hit.path.startswith("/to/") else Reply(status=404),
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", per_host=4)
    texts = {path: document["text"] for path, document in out.documents(site).items()}

    assert (
        re.findall(r"Added (\d)", texts["/more.html"]) == list("1234")
        and "refused" not in texts["/more.html"]
    )
    rows = [(tab, str(number)) for tab in ("Rot", "Blau") for number in range(1, 13)]
    assert re.findall(r"(\w+) row (\d+)\.\W+in stock", texts["/tabs"]) == rows
    assert re.findall(r"Virtual (\d+)\.\s+the same", texts["/virtual"]) == list(map(str, range(60)))
    assert "Entry 4" in texts["/leading"] and "Another page" not in texts["/leading"]
    reached = [*"0123", "opened", "pushed", "chosen", "file", "-", *(f"more{number}" for number in "1234")]
    assert set(site.paths) == {"/", "/more", "/seen.png", *pages, *(f"/to/{name}" for name in reached)}
    assert "/leading#/hashed" in texts and list(out.reasons(site)) == ["/more.html"]
    assert f"POST to {site.url('/join')} was not sent" in out.urls(site)["/more.html"]["reason"]
    assert not any("Cookie" in hit.headers for hit in site.hits)
    assert out.archived().count(site.url("/more")) == 4

    crawler("export", out, "--mirror", tmp_path / "mirror")
    assert "Blau row 12." in next((tmp_path / "mirror").glob("*/tabs*")).read_text()


def test_with_a_login_a_control_that_acts_goes_once_and_one_that_shows_goes_on(serve, crawl):
    entries = ["alpha", "beta", "gamma", "delta"]
    code = """for (const button of document.querySelectorAll("button")) button.onclick = async () =>
        show(`<p>${await get(button.dataset.to + (button.id ? app.children.length % 3 : ""))}`);"""

    def listing(hit):
        rows = "".join(
            f"<li>Eintrag {one} <button data-to=/eintrag/{one}/weg>Weg</button>" for one in entries
        )
        more = f"<div><button id=more data-to={hit.path}/mehr/>Mehr</button></div>"
        return shell(code, f"<ul>{rows}</ul>{more}{APP}")

    def act_or_show(hit):
        if found := re.fullmatch(r"/eintrag/(\w+)/weg", hit.path):
            entries.remove(found[1])
        return data(f"The site says something about {hit.path}.")

    site = serve({"/": page("/a", "/b"), "/a": listing, "/b": listing, "*": act_or_show})
    out = crawl(
        site.url(),
        outputs=ALL_OUTPUTS,
        text="all",
        headers="Authorization: Bearer 0123456789abcdef",
        per_host=1,
    )
    assert entries == ["beta", "gamma", "delta"]
    for path in ("/a", "/b"):
        assert re.findall(rf"{path}/mehr/(\d)", out.documents(site)[path]["text"]) != []
        assert {f"{path}/mehr/{number}" for number in range(3)} <= set(site.paths)
        assert "partly_rendered" in out.urls(site)[path]["reason"]
    assert site.url("/eintrag/alpha/weg") in out.stdout


POLLING = """
    const fresh = url => get(`${url}?_=${Date.now()}`);
    await fresh("/news");
    setTimeout("fetch('/slow-poll')", 2000);
    show([..."ABCDE"].map(name => `<p>Version ${name} <button>${name}</button></p>`).join(""));
    show("<section><h2>News</h2><button id=news>Neu</button></section>");
    for (const button of app.querySelectorAll("p button")) button.onclick = () => fresh(location.pathname);
    news.onclick = () => (fresh("/news"), setTimeout(() => {}, 1999));"""


def test_with_a_login_neither_a_poll_nor_a_copy_of_the_page_is_taken_for_an_action(serve, crawl):
    site = serve({"*": lambda hit: data("") if hit.path[1:2].isalpha() else shell(POLLING, APP)})
    out = crawl(site.url(), render="always", headers="Authorization: Bearer 0123456789abcdef")
    assert not out.reasons(site)
    assert sum(path.startswith("/?_=") for path in site.paths) == 3 and site.paths.count("/") == 1


LATE = """
    const add = name => get(`/text/${name}`).then(text => show(`<p>${text}`));
    setTimeout(add, 4000, "timer");
    (function next(left) { left ? setTimeout(next, 200, left - 1) : add("chain"); })(10);
    window.add = add, setTimeout("add('string')", 3000);
    addEventListener("mousemove", () => add("mouse"), {once: true});
    show("<div id=host></div><p><button id=about>詳細</button><dialog id=box></dialog>");
    host.attachShadow({mode: "closed"}).innerHTML = `<p>${await get("/text/closed")}`;
    about.onclick = async () => { box.innerHTML = `<p>${await get("/text/dialog")}`; box.showModal(); };
    menu.onmouseenter = () => menu.innerHTML = "<a href=/text/" + "menu>Menu</a>";"""


def test_what_comes_late_or_in_a_dialog_is_in_the_main_text(serve, crawl):
    names = ["timer", "string", "chain", "mouse", "closed", "dialog"]
    site = serve({
        "/": shell(LATE, f"<nav><span id=menu>…</span></nav><main>{APP}</main>"),
        **{f"/text/{name}": data(f"Words of the {name}. {ARTICLE}") for name in (*names, "menu")},
    })  # fmt: skip
    text = crawl(site.url(), outputs=ALL_OUTPUTS).documents(site)["/"]["text"]
    assert sorted(re.findall(r"Words of the (\w+)", text)) == sorted(names)
    assert sorted(site.paths) == sorted(site.routes)


EDITOR = """
    show(`<div><button id=bold>B</button></div><div><textarea id=area></textarea><pre id=typed></pre></div>
        <ul id=list></ul><p><button id=more>More</button>`);
    let typings = 0;
    bold.onclick = () => (typed.append(`Typed ${"x".repeat(++typings + 20)}.`), area.focus());
    let number = 0;
    more.onclick = async () => {
        area.focus();
        list.insertAdjacentHTML("beforeend", await get(`/more?page=${++number}`));
        if (number == 3) more.remove(), show(`<p>Bold was clicked ${typings} time.`);
    };"""


def test_a_button_that_types_into_an_editor_is_clicked_once(serve, crawl):
    rows = {f"/more?page={number}": data(f"<li>Added {number}.") for number in (1, 2, 3)}
    site = serve({"/": shell(EDITOR, APP), **rows})
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all")
    text = out.documents(site)["/"]["text"]
    assert "Typed" not in text and re.findall(r"Added (\d)", text) == list("123")
    assert "clicked 1 time" in text and not out.reasons(site)


AREA, RICH = "<textarea id=area>A draft.</textarea>", "<div id=area contenteditable>A draft.</div>"
LONE_BUTTONS = {
    "/preview": (AREA, "area.value += ' Typed words'; view.innerHTML = `<p>${area.value}`"),
    "/late-preview": (AREA, "area.value += ' Typed'; setTimeout(() => view.append(area.value), 300)"),
    "/link": (AREA, "area.value += '[Typed](url)'; view.innerHTML = '<a href=url>Typed</a>'"),
    "/status": (AREA, "area.value += '**'; view.append('Typed 2 signs')"),
    "/loading": (AREA, "area.value += ' Typed'; get('/count').then(() => view.append(area.value))"),
    "/command": (RICH, "area.focus(); document.execCommand('insertText', false, 'Typed ')"),
    "/unfocused": (RICH, "area.insertAdjacentHTML('beforeend', '<b>Typed</b>')"),
    "/drawn": (
        "<div><div style='height: 0'><textarea id=area></textarea></div><pre id=lines>A draft.</pre></div>",
        "area.focus(); lines.append('Typed')",
    ),
    "/framed": (
        "<iframe id=area srcdoc='<body contenteditable>A draft.'></iframe>",
        "area.contentDocument.body.focus(); area.contentDocument.body.append('Typed')",
    ),
}


def test_what_a_lone_button_types_is_not_saved_even_if_a_later_click_shows_it(serve, crawl):
    code = """show(`<h1>Write</h1><p><button id=tool>B</button></p><section id=part>EDITOR</section>
            <div id=view></div><p><button id=later>Show</button>`);
        tool.onclick = () => { WRITING };
        later.onclick = () => {
            part.insertAdjacentHTML("beforeend", "<p>Words of the site.<p>More of them.<p>And the last.");
            if (area.value) show(`<blockquote>${area.value.split(" ").reverse().join(" ")}</blockquote>`);
            later.remove();
        };"""
    pages = {
        path: shell(code.replace("EDITOR", editor).replace("WRITING", writing), APP)
        for path, (editor, writing) in LONE_BUTTONS.items()
    }
    site = serve({"/": page(*pages), **pages, "/count": data("2")})
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", render="always")
    crawler("export", out, "--mirror", out / "mirror")
    for path in pages:
        text = out.documents(site)[path]["text"]
        assert "Typed" not in text and "Words of the site." in text, path
        assert "Typed" not in next((out / "mirror").glob(f"*/{path[1:]}*")).read_text(), path
    assert "/url" not in site.paths


def test_what_the_site_shows_in_or_near_an_editor_is_saved(serve, crawl):
    code = """show(`<ul id=notes><li><button>Oak</button> note<li><button>Elm</button> note</ul>
            <div id=note contenteditable>Choose one of the notes in the list above.</div>
            <p><button id=open>Comments</button><div id=thread></div>
            <section><textarea id=area></textarea></section>`);
        for (const one of notes.querySelectorAll("button")) one.onclick = () =>
            (note.textContent = `${one.textContent} `.repeat(9), note.focus());
        document.querySelector("#open").onclick = () => (thread.append("A comment."), area.focus());"""
    site = serve({"/": shell(code, APP)})
    text = crawl(site.url(), outputs=ALL_OUTPUTS, text="all").documents(site)["/"]["text"]
    assert all(part in text for part in ("Oak Oak", "Elm Elm", "A comment."))


@pytest.mark.parametrize("writing", ["area.focus()", "area.value += '*'"])
def test_what_a_toolbar_types_is_not_saved(serve, crawl, writing):
    code = """show(`<div><div id=tools><button>B</button><button>I</button><button>H</button></div>
            <div><textarea id=area></textarea><pre id=typed>A draft.</pre></div><p id=count>2 words</div>`);
        for (const button of tools.children) button.onclick = () => {
            typed.append(`Typed by ${button.textContent}.`), count.append(" and more"), WRITING;
        };"""
    site = serve({"/": shell(code.replace("WRITING", writing), APP)})
    text = crawl(site.url(), outputs=ALL_OUTPUTS, text="all").documents(site)["/"]["text"]
    assert "A draft." in text and "Typed" not in text and "and more" not in text


ROUTER = """
    const draw = async path => {
        const names = JSON.parse(await get(`${path}?list`));
        rows.innerHTML = names.map(name => `<li><a href=${name}>File ${name}</a>`).join("");
    };
    show(`<p>${"<span>A part of the frame.</span>".repeat(30)}<ul id=rows></ul>
        <p><button id=over>Over</button><p><b id=more style="cursor: pointer">More</b>`);
    over.onclick = async () => {
        await draw("/other" + "/");
        try { history.HOW(null, "", "/other" + "/"); } catch {}
    };
    more.onclick = async () => (more.remove(), show(await get(`${location.pathname}more`)));
    onpopstate = BACK;
    await draw(location.pathname);"""


@pytest.mark.parametrize(
    ("how", "back", "is_own"),
    [
        ("pushState", "() => draw(location.pathname)", True),
        ("pushState", "() => {}", True),
        ("pushState", "null", False),
        ("replaceState", "null", False),
    ],
)
def test_a_router_that_draws_another_page_all_the_same_makes_no_wrong_url(serve, crawl, how, back, is_own):
    folders = {"/first/": "abc", "/other/": "xyz"}
    site = serve({
        "/first/": shell(ROUTER.replace("HOW", how).replace("BACK", back), APP),
        "/other/": page(),
        **{f"{path}?list": data(list(names)) for path, names in folders.items()},
        **{path + name: data(f"{name} of {path}") for path in folders for name in (*folders[path], "more")},
    })  # fmt: skip
    out = crawl(site.url("/first/"), outputs=ALL_OUTPUTS, text="all", scope="host")
    text = out.documents(site)["/first/"]["text"]
    assert set(site.paths) <= set(site.routes) and not out.reasons(site)
    if is_own:
        assert "more of /first/" in text and "File x" not in text and "/other/" in site.paths
    else:
        assert "File x" in text and "/other/x" in site.paths


APPLICATION = """
    const letters = [..."abcdefghijklmnopqrstuvwxyzäöüß"];
    show(letters.map(one => `<p><button class=${one} onclick="clicks++">${one}</button> tool`).join(""));
    show(`<a id=file href=/file?v>File</a><p><button id=view class=view>View</button>
        <p><button id=mark class=mark>Mark</button><div id=toast style="position: fixed; top: 0"></div>
        <p><button id=own class=own>Own</button>`);
    window.clicks = 0;
    view.onclick = () => file.href += "&v";
    mark.onclick = () => (toast.textContent = "It was marked for you.", setTimeout(() => {}, 5000));
    own.onclick = async () => {
        own.remove();
        show(`<p>${await get(`/text${location.pathname}`)} after ${clicks} clicks`);
    };"""


def test_an_application_loses_the_clicks_that_bring_nothing_and_keeps_the_others(serve, crawl):
    paths = [f"/{name}" for name in ("oak", "elm", "ash", "yew")]
    site = serve({
        "/": page(*paths),
        **dict.fromkeys(paths, shell(APPLICATION, APP)),
        "*": lambda hit: data(f"Words of {hit.path}"),
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", render="always", per_host=1)
    texts = [out.documents(site)[path]["text"] for path in paths]
    assert all(f"Words of /text{path} " in text for path, text in zip(paths, texts, strict=True))
    assert sorted(int(re.search(r"after (\d+)", text)[1]) for text in texts) == [0, 0, 0, 30]
    assert "marked" not in "".join(texts) and not out.reasons(site)
    assert sum(path.startswith("/file") for path in site.paths) == 2


def test_other_urls_do_not_wait_for_pages_that_stay_long_in_the_browser(serve, crawl):
    code = """show("<button id=slow>Slow</button>");
        let number = 0;
        slow.onclick = () => setTimeout(async () => {
            show(`<p>${await get(`/step${location.pathname}/${++number}`)}, ${"again ".repeat(number)}`);
            if (number == 4) slow.remove();
        }, 1500);"""
    site = serve({
        "/": page("/a", "/b", "/file"),
        **dict.fromkeys(("/a", "/b"), shell(code)),
        "/file": page(),
        "*": lambda hit: data("The file came meanwhile" if "/file" in site.paths else "Not yet"),
    })  # fmt: skip
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", per_host=2)
    assert all("meanwhile" in out.documents(site)[path]["text"] for path in ("/a", "/b"))


def test_a_question_in_a_bare_box_is_not_answered_and_a_changing_number_is_no_content(serve, crawl):
    code = """show(`<div style="position: fixed; top: 0">Bar</div><p><button id=ask>Tidy up</button>
            <p><button id=flip>Other side</button><ul id=side><li>Heads</ul><p id=time>took 0 ms`);
        ask.onclick = () => app.insertAdjacentHTML("beforeend",
            `<div style="position: fixed; top: 50px">Sure? <button onclick="get('/yes')">OK</button></div>`);
        let flips = 0;
        flip.onclick = async () => {
            await get(`/side?n=${++flips}`);
            side.innerHTML = "<li>Heads" + "<li>Tails".repeat(flips % 2);
            time.textContent = `took ${flips} ms`;
        };"""
    site = serve({"/": shell(code, APP), "*": data("done")})
    crawl(site.url(), outputs=ALL_OUTPUTS)
    assert "/yes" not in site.paths
    assert 1 < sum(path.startswith("/side") for path in site.paths) < 30  # of 250 allowed loads


def test_a_page_that_asks_for_itself_with_a_cache_buster_is_one_page(serve, crawl):
    code = """show("<p><button>Changes</button>");
        app.querySelector("button").onclick = () => get(`${location.pathname}?_=${Date.now()}`);"""
    site = serve({"/": shell(code, APP), "*": shell(code, APP)})
    out = crawl(site.url(), outputs=ALL_OUTPUTS, render="always", max_pages=3)
    assert list(out.urls()) == [site.url()]
    assert sum(path.startswith("/?_=") for path in site.paths) == 1


def test_pages_that_each_load_one_more_as_data_come_to_an_end(serve, crawl):
    site = serve({"*": shell("show(location.pathname); get(`/copy-${crypto.randomUUID()}`);", APP)})
    crawl(site.url(), outputs=ALL_OUTPUTS, render="always", junk="keep")
    assert sum(path.startswith("/copy-") for path in site.paths) == 2


def test_a_setting_that_a_click_stores_does_not_reach_the_next_page(serve, crawl):
    code = """localStorage.visits = 1 + +(localStorage.visits ?? 0);
        show(`<p>Visit ${localStorage.visits} in ${localStorage.language ?? "English"}<p><button>Deutsch`);
        app.querySelector("button").onclick = () => localStorage.language = "German";"""
    site = serve({"/": shell(code, f"{APP}<a href=/b>b</a>"), "/b": shell(code, APP)})
    out = crawl(site.url(), outputs=ALL_OUTPUTS, text="all", render="always", per_host=1)
    assert "Visit 2 in English" in out.documents(site)["/b"]["text"]


def test_a_crawl_that_an_earlier_release_began_has_no_clicks_until_they_are_asked_for(serve, crawl):
    site = serve({"/": page()})
    crawl(site.url())
    with closing(sqlite3.connect(crawl.out / "crawl.sqlite3")) as db, db:
        db.execute("UPDATE control SET text = json_set(text, '$.began_in_format', 2)")
    site.routes["/"] = shell("show('<button>Go</button>'); app.onclick = () => get('/clicked')")
    assert "Rendered in a browser: 1 page" in crawl(refresh=True).stdout and "/clicked" not in site.paths
    crawl(refresh=True, clicks=True)
    assert "/clicked" in site.paths
