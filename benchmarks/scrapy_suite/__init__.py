"""Run Scrapy's own tests against our parts. They come from its source package, and none is kept here."""

import re
import socket
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import scrapy

from benchmarks.harness import claim
from benchmarks.scrapy_suite.expected import SUITES, explanation_of
from tests.support.crawl import CHECKOUT, environment

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
# The tests of refused connections use this port. Holding it keeps any other server out of their way.
CLOSED_PORT = 65432


def run(home: Path, runs: int) -> None:
    source = prepare(home)
    for suite in SUITES:
        score(suite, source)


def prepare(home: Path) -> Path:
    wanted = f"scrapy=={scrapy.__version__}"
    subprocess.run([*PIP, "download", "--no-deps", "--no-binary=scrapy", "-d", home, wanted], check=True)
    subprocess.run(["tar", "-xzf", next(home.glob("scrapy-*.tar.gz")), "-C", home], check=True)
    source = home / f"scrapy-{scrapy.__version__}"
    # Beside the tests, because pytest would load this plugin in our own test runs too.
    plugin = ["--no-deps", "--target", source, "pytest-twisted", "decorator"]
    subprocess.run([*PIP, "install", *plugin], check=True)
    # The mock servers would listen on every interface.
    servers = source / "tests/mockserver/http_base.py"
    loopback = 'interface="::1" if ":" in (args.host or "") else "127.0.0.1"'
    text, changes = re.subn(r"interface=args\.host", loopback, servers.read_text())
    assert changes == 2, f"{servers} has changed"
    servers.write_text(text)
    (source / "our_parts.py").write_text(Path(__file__).with_name("plugin.py").read_text())
    return source


def score(suite: str, source: Path) -> None:
    report = source / f"{suite}.xml"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "our_parts", f"--part={suite}", "--timeout=60"]
    # Scrapy's own configuration turns each warning into an error, even one about an unknown marker.
    command += ["-o", "filterwarnings=", f"--junitxml={report}", *SUITES[suite]]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", CLOSED_PORT))
        variables = environment(PYTHONPATH=f"{source}:{CHECKOUT}")
        done = subprocess.run(command, cwd=source, env=variables, capture_output=True, text=True, timeout=900)
    if done.returncode not in (0, 1) or not report.exists():
        sys.exit(done.stdout + done.stderr)
    cases = [case for case in ElementTree.parse(report).iter("testcase") if case.find("skipped") is None]
    failed = [
        f"{case.attrib['classname'].rpartition('.')[2]}::{case.attrib['name']}"
        for case in cases
        if case.find("failure") is not None or case.find("error") is not None
    ]
    for name in failed:
        print(f"     {name}: {explanation_of(suite, name) or 'UNEXPLAINED'}")
    is_explained = all(explanation_of(suite, name) for name in failed)
    claim(bool(cases) and is_explained, f"{suite}: {len(cases) - len(failed)} of {len(cases)} pass")
