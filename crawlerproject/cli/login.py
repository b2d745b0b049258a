"""`crawler login`."""

import asyncio
import getpass
import json
import os
import shlex
import sys
from argparse import BooleanOptionalAction, Namespace
from contextlib import suppress
from pathlib import Path

from crawlerproject.cli.parsing import Parser
from crawlerproject.core.model.page import INSTALL_HINT
from crawlerproject.core.options import Options, parse_options
from crawlerproject.core.options.login_file import login_json
from crawlerproject.core.storage.durable import replacing
from crawlerproject.core.urls.normal import split_credentials
from crawlerproject.core.utils.wording import counted, printable, shown
from crawlerproject.errors import CrawlError, UsageError
from crawlerproject.features.rendering.browser.locate import find_browser
from crawlerproject.features.rendering.browser.messages import RenderError
from crawlerproject.features.rendering.login.by_form import FormLogin
from crawlerproject.features.rendering.login.by_hand import log_in_by_hand
from crawlerproject.features.rendering.login.relay import Relay
from crawlerproject.features.rendering.login.window import Session, Settings, open_window

_PASSWORD = "CRAWL_PASSWORD"


def run_login(argv: list[str]) -> None:
    flags, options = _read_arguments(argv)
    url, target = options.url[0], _writable(flags.save)
    settings = _settings(flags, options)
    password = _password(flags.user) if flags.user else ""
    try:
        session = asyncio.run(_log_in(settings, url, flags.user, password))
    except RenderError as error:
        raise CrawlError(str(error)) from None
    if not session.values:
        raise CrawlError("the site has set no cookie and stored nothing, so there is no login to save")
    made = {"url": url, "user": flags.user, "user-agent": flags.user_agent}
    made |= {"ca-file": options.ca_file, "client-cert": options.client_cert, "client-key": options.client_key}
    text = login_json(*session, {name: value for name, value in made.items() if value})
    if target.exists() and not target.is_file():
        target.write_text(text, "utf-8")
    else:
        with replacing(target, permissions=0o600) as file:
            file.write(text)
    what = f"{counted(len(session.cookies), 'cookie')} and {counted(len(session.items), 'stored item')}"
    print(printable(f"Saved {what} in {flags.save}. Keep it as secret as a password."))
    print(printable(f"To use it: crawler crawl URL --login {shlex.quote(flags.save)}"))


async def _log_in(settings: Settings, url: str, user: str | None, password: str) -> Session:
    async with open_window(settings, url) as window:
        if user:
            return await FormLogin(window, user, password).run(url)
        print("Log in in the browser's window. Then press Enter here, or close the window.", file=sys.stderr)
        return await log_in_by_hand(window, url)


def _read_arguments(argv: list[str]) -> tuple[Namespace, Options]:
    parser = Parser(
        "login",
        "URL --save FILE [--user NAME]",
        "Log in to a site, and save its cookies and local storage for `crawler crawl --login FILE`.\n"
        "It opens a browser window. With --user it needs no display, and fills in the site's form.",
    )
    parser.add_argument("--save", metavar="FILE", help="where to save the login, in Playwright's format")
    parser.add_argument("--user", metavar="NAME", help=f"the password is asked for, or read from {_PASSWORD}")
    parser.add_argument("--browser", metavar="PATH", help="Chromium, Chrome or Edge (found on the machine)")
    parser.add_argument("--user-agent", metavar="TEXT", help="for a site that ties the session to it")
    parser.add_argument("--proxy", metavar="URL", help="connect through this proxy")
    parser.add_argument("--verify-tls", action=BooleanOptionalAction, help="verify certificates (on)")
    parser.add_argument("--ca-file", metavar="FILE", help="trust these certificates too, for the URL's host")
    parser.add_argument("--client-cert", metavar="FILE", help="show this PEM certificate to the URL's host")
    parser.add_argument("--client-key", metavar="FILE", help="its key, if that is in another file")
    flags, words = parser.read(argv)
    if len(words) != 1:
        parser.error("give one URL: the site's, or its login page's")
    if not flags.save:
        parser.error("--save FILE is missing")
    given = {name: value for name, value in vars(flags).items() if value is not None}
    options = Options(
        **parse_options({"url": words, **{name: given[name] for name in given.keys() - {"save", "user"}}})
    )
    if not options.url[0].startswith("http"):
        parser.error("only an http or https URL has a login page")
    if split_credentials(options.url[0])[1] or split_credentials(options.proxy or "")[1]:
        parser.error("a URL cannot hold a password here; for the site's own, use --user")
    return flags, options


def _writable(name: str) -> Path:
    """Checked before the user logs in. Only an earlier login is replaced."""
    target = Path(name).expanduser().resolve()
    if target.is_dir() or not os.access(target.parent, os.W_OK):
        raise UsageError(f"cannot write {shown(name)}: name a file in a folder that you can write to")
    if target.is_file() and target.stat().st_size:
        state = None
        with suppress(ValueError):
            state = json.loads(target.read_bytes())
        if not isinstance(state, dict) or not {"cookies", "origins"} <= state.keys():
            raise UsageError(f"{shown(name)} exists and is no saved login: choose another name")
    return target


def _settings(flags: Namespace, options: Options) -> Settings:
    # A login page is likelier to accept a whole browser than a headless shell.
    program = find_browser(options.browser, with_window=True) or (flags.user and find_browser(None))
    if not program:
        raise UsageError(f"`crawler login` needs a browser, and none was found. {INSTALL_HINT}")
    has_display = sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if not (flags.user or has_display):
        raise UsageError("there is no display for a window: give --user NAME, or log in on another machine")
    # A form is filled in under the crawl's name, since some sites tie the session to it.
    is_named = (flags.user or flags.user_agent) and options.user_agent != "firefox"
    name = options.user_agent if is_named else None
    return Settings(program, not flags.user, name, options.proxy, options.verify_tls, _relay(options))


def _relay(options: Options) -> Relay | None:
    if not (options.ca_file or options.client_cert or options.client_key):
        return None
    from crawlerproject.download.direct import RelaySender

    return Relay(options.url[0], RelaySender(options).send)


def _password(user: str) -> str:
    password = os.environ.pop(_PASSWORD, None)  # the browser's processes need not have it
    if password is None and not sys.stdin.isatty():
        raise UsageError(f"there is no terminal to ask for the password: set {_PASSWORD}")
    with suppress(EOFError):
        password = password or getpass.getpass(printable(f"Password for {user}: "))
    if not password:
        raise UsageError("the password is empty")
    return password
