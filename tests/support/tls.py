"""A certificate authority for loopback servers."""

import ssl

import trustme


class Authority:
    """Clients trust it when SSL_CERT_FILE names `file`."""

    def __init__(self, folder):
        self._ca = trustme.CA()
        self.file = str(folder / "authority.pem")
        self._ca.cert_pem.write_to_path(self.file)

    def certificate(self, *names, **options):
        return self._ca.issue_cert(*(names or ("127.0.0.1", "localhost")), **options)

    def server_context(self, *names, **options):
        """For `Site(tls=...)`."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.certificate(*names, **options).configure_cert(context)
        return context
