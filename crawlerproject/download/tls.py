"""libcurl's TLS options: protocol versions, ciphers and the authorities to trust."""

import os
import ssl
import tempfile
import weakref
from functools import cache
from pathlib import Path
from typing import Any

import pycurl
from scrapy.settings import BaseSettings

from crawlerproject.core.options.ca_file import read_ca_file
from crawlerproject.download.authorities import trust_options, usual_authorities
from crawlerproject.errors import UsageError

_Options = list[tuple[int, Any]]

# Scrapy's names, with libcurl's values for the oldest and for the newest version to allow.
_VERSIONS = {
    "TLSv1.0": (pycurl.SSLVERSION_TLSv1_0, pycurl.SSLVERSION_MAX_TLSv1_0),
    "TLSv1.1": (pycurl.SSLVERSION_TLSv1_1, pycurl.SSLVERSION_MAX_TLSv1_1),
    "TLSv1.2": (pycurl.SSLVERSION_TLSv1_2, pycurl.SSLVERSION_MAX_TLSv1_2),
    "TLSv1.3": (pycurl.SSLVERSION_TLSv1_3, pycurl.SSLVERSION_MAX_TLSv1_3),
}
# Above this level, OpenSSL refuses TLS 1.0 and 1.1, SHA-1 signatures and short keys.
_ANY_STRENGTH = "DEFAULT:@SECLEVEL=0"
_LEGACY_CONFIGURATION = """
openssl_conf = modules
[modules]
ssl_conf = contexts
[contexts]
system_default = legacy
[legacy]
Options = UnsafeLegacyServerConnect,UnsafeLegacyRenegotiation
"""


def tls_options(settings: BaseSettings) -> _Options:
    """What Scrapy's TLS settings ask for. A value that libcurl cannot honour is a UsageError."""
    verifies = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
    options = _version_options(settings, "TLSv1.2" if verifies else "TLSv1.0")
    # A cipher list that is set replaces this.
    options += [] if verifies else [(pycurl.SSL_CIPHER_LIST, _ANY_STRENGTH)]
    options += _cipher_options(settings["DOWNLOADER_CLIENT_TLS_CIPHERS"])
    if verifies:
        return options + trust_options(*usual_authorities())
    checks = (pycurl.SSL_VERIFYPEER, pycurl.SSL_VERIFYHOST)
    proxy_checks = (pycurl.PROXY_SSL_VERIFYPEER, pycurl.PROXY_SSL_VERIFYHOST)
    return options + [(check, 0) for check in checks + proxy_checks]


def _version_options(settings: BaseSettings, usual_oldest: str) -> _Options:
    if settings.get("DOWNLOADER_CLIENT_TLS_METHOD", "TLS") != "TLS":
        raise UsageError(
            "DOWNLOADER_CLIENT_TLS_METHOD is not supported: "
            "set DOWNLOAD_TLS_MIN_VERSION and DOWNLOAD_TLS_MAX_VERSION instead"
        )
    names = ("DOWNLOAD_TLS_MIN_VERSION", "DOWNLOAD_TLS_MAX_VERSION")
    for name in names:
        if settings[name] not in (None, *_VERSIONS):
            raise UsageError(f"Unknown {name} value: {settings[name]}. Use one of {', '.join(_VERSIONS)}")
    oldest, newest = (settings[name] for name in names)
    oldest = oldest or min(newest or usual_oldest, usual_oldest)
    if newest and oldest > newest:
        raise UsageError(f"{names[0]} is {oldest}, which is above {names[1]}, {newest}")
    return [(pycurl.SSLVERSION, _VERSIONS[oldest][0] | (_VERSIONS[newest][1] if newest else 0))]


def _cipher_options(ciphers: str | None) -> _Options:
    if not ciphers or ciphers == "DEFAULT":
        return []
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers(ciphers)
    except ssl.SSLError:
        raise UsageError(f"DOWNLOADER_CLIENT_TLS_CIPHERS selects no cipher: {ciphers}") from None
    return [(pycurl.SSL_CIPHER_LIST, ciphers)]


class CaBundle:
    """The usual authorities and those in the user's `ca_file`, in the one file that libcurl takes."""

    def __init__(self, ca_file: str, scratch: Path | None = None) -> None:
        certificates = read_ca_file(ca_file).encode()
        usual, folder = usual_authorities()
        descriptor, name = tempfile.mkstemp(prefix="authorities-", dir=scratch)
        weakref.finalize(self, Path(name).unlink, missing_ok=True)
        with open(descriptor, "wb") as bundle:
            bundle.write(certificates)
            if usual and os.path.isfile(usual):
                bundle.write(Path(usual).read_bytes())
        self.options = trust_options(name, folder)


@cache
def allow_legacy_renegotiation() -> bool:
    """Let libcurl reach servers without RFC 5746, for the rest of the process. False if that fails.

    libcurl has no option for it, so this configures the OpenSSL that pycurl is linked with.
    """
    import ctypes

    try:
        load = ctypes.CDLL(pycurl._pycurl.__file__).CONF_modules_load_file
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(_LEGACY_CONFIGURATION)
            file.flush()
            return bool(load(os.fsencode(file.name), None, ctypes.c_ulong(0)) > 0)
    except (OSError, AttributeError):
        return False
