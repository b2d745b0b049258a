"""copyparty, a file server whose folders can be had as archives, and whose control panel acts on a GET."""

from urllib.parse import quote

from tests.support.software.articles import ARTICLES, GROUPS, IMAGES, UPLOAD, tickets, write_uploads
from tests.support.software.program import ADMIN, PASSWORD, PYPI_PROGRAMS, Program

ORDERS = tickets(90)
YEARS = (2022, 2023, 2024, 2025)


class Copyparty(Program):
    """122 files in 17 folders, three of which show a README. It never splits a list into pages."""

    def is_logged_in(self, cookies):
        return b"?reload=cfg" in self.get("/?h", cookies)

    def snapshot(self):
        return {str(path): path.is_file() and path.read_bytes() for path in self._share.rglob("*")}

    @property
    def _share(self):
        return self.folder / "share"

    def _log_in(self, jar):
        # Its form must be sent as multipart.
        parts = (
            f'--part\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
            for name, value in {"act": "login", "cppwd": PASSWORD}.items()
        )
        body = "".join(parts) + "--part--\r\n"
        self._open("/", jar, body.encode(), {"Content-Type": "multipart/form-data; boundary=part"})

    def _install(self):
        texts = {one.path.replace(".txt", ".md"): f"# {one.title}\n\n{one.text()}" for one in ARTICLES}
        for one in ORDERS:
            folder = f"{one.group.lower()}/orders {YEARS[one.number % len(YEARS)]}"
            texts[f"{folder}/{one.number:03} {one.title}.txt"] = f"{one.description} {one.phrase}."
        for name in map(str.lower, GROUPS):
            self.pages[f"{self.url}{name}/"] = phrase = f"The wardens keep their {name} notes here"
            texts[f"{name}/README.md"] = f"{phrase}."
        for path, text in texts.items():
            (self._share / path).parent.mkdir(parents=True, exist_ok=True)
            (self._share / path).write_text(f"{text}\n")
        write_uploads(self._share / "photos")
        paths = [*texts, *(f"photos/{name}" for name in (*IMAGES, UPLOAD))]
        self.files = [self.url + quote(path) for path in paths]
        folders = {url[: url.rindex("/") + 1] for url in self.files}
        self.overviews = [self.url, *sorted(folders - set(self.pages))]
        command = [PYPI_PROGRAMS / "copyparty", "-i", "127.0.0.1", "--http-only", "--no-crt", "-e2dsa"]
        command += ["--hist", self.folder / "index", "-a", f"{ADMIN}:{PASSWORD}", "-v", f"share::r:A,{ADMIN}"]
        self._serve(lambda port: [*command, "-p", str(port)])
