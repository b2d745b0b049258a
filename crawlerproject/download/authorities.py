"""The authorities that libcurl is to trust."""

import os
from typing import Any

import pycurl

_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/cert.pem",
)


def trust_options(file: str | None, folder: str | None) -> list[tuple[int, Any]]:
    options: list[tuple[int, Any]] = [(pycurl.CAINFO, file), (pycurl.CAPATH, folder)]
    return [*options, (pycurl.PROXY_CAINFO, file), (pycurl.PROXY_CAPATH, folder)]


def usual_authorities() -> tuple[str | None, str | None]:
    """A file or a folder, never both: with both, libcurl parses the file again for each connection."""
    if file := os.environ.get("SSL_CERT_FILE"):
        return file, None
    if folder := os.environ.get("SSL_CERT_DIR"):
        return None, folder
    for file in _SYSTEM_BUNDLES:
        if os.path.isfile(file):
            return file, None
    import ssl

    import certifi

    return ssl.get_default_verify_paths().cafile or certifi.where(), None
