"""A real FTP server on loopback."""

import logging
import threading

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

# With a handler of its own, pyftpdlib leaves the logging set-up alone.
logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())


class FtpSite:
    """A context manager that serves `folder`, to anyone or to `login`, a (user, password).

    `commands` lists what it was told. Other keywords become attributes of pyftpdlib's handler.
    """

    def __init__(self, folder, login=None, base=FTPHandler, scheme="ftp", **attributes):
        authorizer = DummyAuthorizer()
        if login:
            authorizer.add_user(*login, str(folder))
        else:
            authorizer.add_anonymous(str(folder))
        self.commands = commands = []

        def pre_process_command(handler, line, command, argument):
            commands.append(line)
            base.pre_process_command(handler, line, command, argument)

        defaults = {"authorizer": authorizer, "auth_failed_timeout": 0.001}
        handler = type(
            "Handler", (base,), {**defaults, "pre_process_command": pre_process_command, **attributes}
        )
        self._server = FTPServer(("127.0.0.1", 0), handler, ioloop=IOLoop())
        self.port = self._server.address[1]
        self.host = f"127.0.0.1:{self.port}"
        self.origin = f"{scheme}://{self.host}"
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        while not self._closing.is_set():
            self._server.ioloop.loop(timeout=0.02, blocking=False)
        self._server.close_all()

    def url(self, path="/"):
        return self.origin + path

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._closing.set()
        self._thread.join()
