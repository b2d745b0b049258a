"""Somebody else's Scrapy project, as `scrapy startproject` makes it."""

import json
import re
import shutil
import subprocess
import sys
import textwrap

from tests.support.crawl import Output, environment
from tests.support.launcher import ForkedProcess

SCRAPY = [sys.executable, "-m", "scrapy"]
ENVIRONMENT = {"PYTHONWARNINGS": "always::DeprecationWarning"}
# The template waits a second between requests, and Scrapy's consoles listen on ports.
QUICK = """
DOWNLOAD_DELAY = 0
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
LOG_LEVEL = "INFO"
CRAWL_RETRY_WAIT = "10ms"
"""
# Scrapy causes these in any project: when it has to guess an encoding, and in `scrapy parse`.
# The last is scrapy-playwright's.
SCRAPYS_OWN_WARNING = re.compile(
    r"scrapy/http/response/text.py:\d+: DeprecationWarning: .*html_to_unicode"
    r"|ScrapyDeprecationWarning: .* returned a Deferred"
    r"|scrapy_playwright/headers.py:\d+: ScrapyDeprecationWarning"
)


def start_project(folder):
    subprocess.run(
        [*SCRAPY, "startproject", "shop", str(folder)], check=True, capture_output=True, cwd=folder
    )


class Project:
    def __init__(self, template, folder):
        self.path = shutil.copytree(template, folder)
        self.out = Output(folder / "download/shop")
        self._processes = []
        self.add("settings.py", QUICK)

    def add(self, name, code):
        with open(self.path / "shop" / name, "a") as file:
            file.write("\n" + textwrap.dedent(code))

    def spider(self, code):
        self.add("spiders/mine.py", "import scrapy\n" + textwrap.dedent(code))

    def start(self, *words, spider="shop", **arguments):
        given = [f"-a{name}={value}" for name, value in arguments.items()]
        return self._spawn([*SCRAPY, "crawl", spider, *map(str, words), *given])

    def run(self, *command, status=0):
        """Run any command in the project's folder, and return its output and its log."""
        log = self.finish(self._spawn(command), status, tracebacks=status != 0)
        return (self.path / "stdout").read_text(), log

    def _spawn(self, command):
        # A project may bring its own copy of Scrapy, which a forked process would not import.
        is_plain = list(command[:3]) == SCRAPY and not (self.path / "scrapy").exists()
        start = ForkedProcess if is_plain else subprocess.Popen
        with open(self.path / "stdout", "w") as stdout, open(self.path / "stderr", "w") as stderr:
            process = start(
                command,
                cwd=self.path,
                stdout=stdout,
                stderr=stderr,
                env=environment(**ENVIRONMENT),
            )
        self._processes.append(process)
        return process

    def finish(self, process, status=0, tracebacks=False):
        """Wait for a crawl, and return its log."""
        process.wait(timeout=120)
        logs = [self.path / "stderr", *self.path.glob("download/*/crawl.log")]
        log = "".join(path.read_text() for path in logs)
        assert process.returncode == status, log
        assert "DeprecationWarning" not in SCRAPYS_OWN_WARNING.sub("", log), log
        assert tracebacks or "Traceback" not in log, log
        return log

    def crawl(self, *words, status=0, tracebacks=False, **arguments):
        return self.finish(self.start(*words, **arguments), status, tracebacks)

    def items(self, name="items.jsonl"):
        return [json.loads(line) for line in (self.path / name).read_text().splitlines()]

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
