"""What the programs that run in a Django project have in common."""

import json
import shutil
from math import ceil

from tests.support.software.articles import write_uploads
from tests.support.software.program import ADMIN, HERE, PASSWORD, PYPI_PROGRAMS, Program, sqlite_tables

DJANGO = (PYPI_PROGRAMS / "python", "-m", "django")


class DjangoProgram(Program):
    """Runs the project in the folder `django_NAME`, where NAME is `project`."""

    project = ""
    # The tables and columns that merely reading a page changes.
    volatile = ()

    def snapshot(self):
        return sqlite_tables(self.folder / "site.db", {"django_session", *self.volatile})

    def _settings(self):
        return {"DJANGO_SETTINGS_MODULE": f"{self.project}.settings", "DJANGO_SUPERUSER_PASSWORD": PASSWORD}

    def _create_project(self):
        shutil.copytree(HERE / f"django_{self.project}", self.folder / self.project)
        shutil.copy(HERE / "django_settings.py", self.folder)
        self._run(*DJANGO, "migrate", "--run-syncdb")
        self._run(
            *DJANGO, "createsuperuser", "--no-input", f"--username={ADMIN}", "--email=a@example.invalid"
        )

    def _fill(self, plan):
        """Give `plan` to the project's own fill.py."""
        write_uploads(self.folder / "uploads")
        self._run(*DJANGO, "shell", "--command", f"import {self.project}.fill", stdin=json.dumps(plan))

    def _serve_project(self):
        self._serve(lambda port: [*DJANGO, "runserver", "--noreload", "--insecure", f"127.0.0.1:{port}"])


def pages_of(url, rows, rows_of_a_page):
    """The URLs into which Django's paginator splits a list."""
    return [url, *(f"{url}?page={number + 1}" for number in range(1, ceil(rows / rows_of_a_page)))]
