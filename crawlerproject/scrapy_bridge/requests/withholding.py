"""Keep the secrets of a spider's own requests out of the frontier."""

import base64
import json
import re

from scrapy import Request

from crawlerproject.core.masking.masker import Masker
from crawlerproject.core.masking.recognition import is_credential_header
from crawlerproject.core.storage.cookie_file import CookieFile
from crawlerproject.errors import CrawlError
from crawlerproject.scrapy_bridge.requests.logins import carries_login
from crawlerproject.scrapy_bridge.requests.values import Unstorable

# The stored text stays JSON: a part of a string gives way to text, and a whole member to a member.
_REFERENCE = re.compile(r'"<withheld ([0-9a-f]{16})>":0|<withheld ([0-9a-f]{16})>')
_URL_LOGIN = re.compile(r"(?<=://)[^\s\"/@:]*:[^\s\"/@]+(?=@)")


class HoldsPassword(Unstorable):
    """The request's body has a password, which is written nowhere."""


class Withholding:
    """A stored request refers to its secrets, which are in the owner-only cookies.txt.

    `file` is None in a shared crawl, whose other workers could not read it.
    """

    def __init__(self, masker: Masker, file: CookieFile | None) -> None:
        self._masker = masker
        self._file = file

    def withhold(self, request: Request, stored: str) -> str:
        """`stored` is the request as JSON. Raises Unstorable for one that must stay in memory."""
        masker = self._masker
        has_login = carries_login(masker, request)
        if masker.keeps_secrets:
            return stored
        if masker.has_password(request.body):
            raise HoldsPassword("body", "a password")
        secrets = {*masker.secrets_in(stored), *_URL_LOGIN.findall(stored)}
        if has_login or b"Proxy-Authorization" in request.headers:
            secrets.update(_credentials(json.loads(stored)))
        if masker.secrets_in(request.body.decode(errors="replace")):
            secrets.add(base64.b64encode(request.body).decode())  # as it is stored
        if not secrets:
            return stored
        if (file := self._file) is None:
            raise Unstorable("its login", "kept out of Redis unless `keep_secrets` is on")
        pattern = "|".join(map(re.escape, sorted(secrets, key=len, reverse=True)))
        return re.sub(pattern, lambda secret: _reference(file, secret[0]), stored)

    def restore(self, stored: str) -> str:
        def secret(reference: re.Match[str]) -> str:
            name = reference[1] or reference[2]
            if self._file is None or name not in self._file.withheld:
                raise CrawlError(
                    "a queued request needs a secret from the folder's cookies.txt. "
                    "Put that file back, or start afresh with CRAWL_OVERWRITE=backup"
                )
            return self._file.withheld[name]

        return _REFERENCE.sub(secret, stored)


def _credentials(stored: dict[str, dict[str, object]]) -> list[str]:
    """The JSON text of the cookies and the credential headers, each with its name."""
    headers = [
        (name, values)
        for name, values in stored["headers"].items()
        if name.lower() == "cookie" or is_credential_header(name)
    ]
    fields = [("cookies", cookies)] if (cookies := stored["fields"]["cookies"]) else []
    return [json.dumps(dict([pair]), separators=(",", ":"))[1:-1] for pair in (*headers, *fields)]


def _reference(file: CookieFile, secret: str) -> str:
    reference = f"<withheld {file.withhold(secret)}>"
    return f'"{reference}":0' if secret.startswith('"') else reference
