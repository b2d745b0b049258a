"""`crawler login`, and crawls with the file that it saves."""

import json
import shlex
import ssl
import stat
import subprocess
from urllib.parse import parse_qs

import pytest

from crawlerproject.core.options.login_file import read_login
from tests.support.browser import chromium, chromium_path
from tests.support.crawl import crawler, start_crawler
from tests.support.secrets import leaks
from tests.support.site import Reply, page, redirect, wait_until
from tests.support.tls import Authority

PASSWORD = "seven larches & 1 oak"
SHELL = """<!doctype html><title>Notes</title><div id="app"></div><script>
const stored = () => JSON.parse(localStorage.getItem("auth"));
const post = (url, body) => fetch(url, {method: "POST", body: JSON.stringify(body)});
const get = () => fetch("/api" + location.pathname, {headers: {"X-Pass": stored().token}});
async function keep(reply) {
  if (reply.ok) localStorage.setItem("auth", await reply.text());
  return reply.ok;
}
async function show() {
  if (location.pathname === "/help/reset") return app.innerHTML = `Public help, for ${localStorage.auth}`;
  let reply = stored() && await get();
  if (reply?.status === 401 && await keep(await post("/renew", stored()))) reply = await get();
  if (reply?.ok) return app.innerHTML = await reply.text();
  localStorage.clear();
  app.innerHTML = "<input id=who><input id=word type=password><button id=go>Enter</button><p id=note>";
  go.onclick = async () => await keep(await post("/enter", {who: who.value, word: word.value}))
    ? show() : note.textContent = "Wrong name or word";
}
show();
</script>"""


class Application:
    """It keeps its tokens in local storage. Each of them is good until `expire` or `log_out`."""

    def __init__(self):
        self.issued, self.token, self.refresh_token = [], None, None
        self.events = {}  # what happens when a path is first asked for

    def expire(self):
        self.token = None

    def log_out(self):
        self.token = self.refresh_token = None

    def __call__(self, hit):
        if hit.method == "POST":
            sent = json.loads(hit.body)
            if (
                sent != {"who": "ann", "word": PASSWORD}
                and sent.get("refresh_token", "") != self.refresh_token
            ):
                return Reply(status=401)
            self.token, self.refresh_token = (f"{kind}9f3a77c01b2d4e5f{len(self.issued):04}" for kind in "tr")
            self.issued += [self.token, self.refresh_token]
            return Reply(
                json.dumps({"token": self.token, "refresh_token": self.refresh_token}),
                type="application/json",
            )
        if not hit.path.startswith("/api/"):
            return SHELL
        self.events.pop(hit.path, lambda: None)()
        if self.token is None or hit.headers["X-Pass"] != self.token:
            return Reply(status=401)
        number = int(hit.path.removeprefix("/api/") or 0)
        link = f'<a href="/{number + 1}">Next</a>' * (number < 3)
        link += '<a href="/help/reset">Help</a> <a href="/logout">Bye</a>' * (number == 3)
        return Reply(f"<p>Private note {number}, shown for {self.token}</p>{link}", type="text/plain")


def log_in(*words, password=PASSWORD, status=0):
    return crawler("login", *words, env={"CRAWL_PASSWORD": password}, status=status)


def test_a_token_in_local_storage_is_used_renewed_and_masked(serve, crawl, tmp_path):
    application, file = Application(), tmp_path / "my login.json"
    site = serve({"*": application})
    log_in(site.url(), "--save", file, "--user", "ann")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and PASSWORD not in file.read_text()

    application.events = {"/api/1": application.expire, "/api/3": application.log_out}
    options = {"outputs": "sitemap,files,warc,content", "text": "all", "render_posts": "allow"}
    out = crawl(site.url(), login=file, status=1, **options)
    assert out.reasons(site)["/3"] == "logged_out"
    command = shlex.split(out.stderr.split("`")[1])
    assert command[:2] == ["crawler", "login"]
    log_in(*command[2:])
    out = crawl(login=file, **options)

    texts = {path: one["text"] for path, one in out.documents(site).items()}
    assert all(f"Private note {n}" in texts[f"/{n or ''}"] for n in range(4))
    assert "Public help, for undefined" in texts["/help/reset"] and out.reasons(site) == {"/logout": "action"}
    assert len(application.issued) == 6 and leaks(out, *application.issued) == []


@pytest.fixture
def members(serve):
    form = (
        '<form action="/search"><input name=q></form><form method=post action="/enter">'
        "<input name=who><input name=word type=password><input type=hidden name=t value=1>"
        "<button>Go</button></form>"
    )

    def enter(hit):
        if parse_qs(hit.body.decode()) == {"who": ["ann"], "word": [PASSWORD], "t": ["1"]}:
            return redirect("/", **{"Set-Cookie": "sid=9f3a77c01b2d4e5f9f3a; HttpOnly"})
        return Reply(page("/door", text="That was not the word"), headers={"Set-Cookie": "tries=1"})

    def home(hit):
        return "For members" if "sid=9f3a" in hit.headers.get("Cookie", "") else '<a href="/door">Sign in</a>'

    return serve({"/": home, "/door": form, "/enter": enter})


def test_a_refusal_is_quoted_and_saves_nothing(members, tmp_path):
    done = log_in(members.url(), "--save", tmp_path / "a.json", "--user", "ann", password="hunter2", status=1)
    assert "did not log ann in" in done.stderr and "That was not the word" in done.stderr
    assert members.paths.count("/enter") == 1 and not (tmp_path / "a.json").exists()


def test_only_the_urls_host_sees_a_client_certificate(members, serve, crawl, tmp_path):
    authority = Authority(tmp_path)

    def demanding():
        context = authority.server_context()
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(authority.file)
        return context

    other, pem, file = serve({"*": ""}, tls=demanding()), tmp_path / "ann.pem", tmp_path / "a.json"
    site = serve(dict(members.routes), tls=demanding())
    site.routes["/door"] += f"<img src=/away><script src={other.url('/a.js')}></script>"
    site.routes["/away"] = redirect(other.url("/b.png"))
    authority.certificate("ann@example.test").private_key_and_cert_chain_pem.write_to_path(pem)
    log_in(site.url(), "--save", file, "--user", "ann", "--client-cert", pem, "--ca-file", authority.file)
    assert "/away" in site.paths and other.paths == []
    assert f"--client-cert {pem}" in read_login(str(file)).renewal
    out = crawl(site.url(), login=file, client_cert=pem, ca_file=authority.file)
    assert list(out.files().values()) == [b"For members"]


def test_the_user_logs_in_by_hand_and_playwright_shares_the_file(members, crawl, tmp_path):
    script = f"who.value = 'ann'; word.value = {PASSWORD!r}; localStorage.seen = 'yes'; door.submit()"
    members.routes["/door"] = (
        '<form id=door method=post action="/enter"><input id=who name=who><input id=word name=word>'
        f"<input name=t value=1></form><script>{script}</script>"
    )
    browser, ours, theirs = tmp_path / "browser", tmp_path / "ours.json", tmp_path / "theirs.json"
    browser.write_text(f'#!/bin/sh\nexec {chromium_path()} --headless "$@"\n')
    browser.chmod(0o755)
    words = ("login", members.url("/door"), "--save", ours, "--browser", browser)
    with start_crawler(*words, env={"DISPLAY": ":none"}, stdin=subprocess.PIPE) as process:
        wait_until(lambda: "/" in members.paths)
        process.communicate("\n", timeout=60)
    with chromium() as playwright:
        tab = playwright.new_context(storage_state=ours).new_page()
        tab.goto(members.url())
        assert tab.evaluate("localStorage.seen") == "yes"
        tab.context.storage_state(path=theirs)
    assert list(crawl(members.url(), login=theirs).files().values()) == [b"For members"]


def test_what_cannot_work_is_refused_before_a_browser_starts(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("Mine")
    for words, cause in (
        (["http://127.0.0.1/"], "--save FILE is missing"),
        (["http://127.0.0.1/", "--save", notes], "is no saved login"),
        (["http://127.0.0.1/", "--save", tmp_path / "no/a.json"], "cannot write"),
        (["http://ann:hunter2@127.0.0.1/", "--save", tmp_path / "a.json"], "use --user"),
    ):
        error = crawler("login", *words, status=2).stderr
        assert cause in error and "hunter2" not in error
