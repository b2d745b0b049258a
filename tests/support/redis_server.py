"""Real redis-server processes on loopback."""

import subprocess

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.site import free_port, wait_until


class RedisServer:
    """Each of `config` is a line of redis.conf. Without one that says otherwise, nothing is kept on disk."""

    arguments = ()
    defaults = ('save ""', "repl-diskless-sync-delay 0")

    def __init__(self, folder, *config, password=None):
        self.folder = folder
        self.password = password
        folder.mkdir(parents=True, exist_ok=True)
        lines = ["bind 127.0.0.1", f'dir "{folder}"', *self.defaults, *config]
        if password:
            lines.append(f'requirepass "{password}"')
        for _ in range(5):  # another process may take the port first
            self.port = free_port()
            (folder / "redis.conf").write_text("\n".join([f"port {self.port}", *lines, ""]))
            self.client = redis.Redis("127.0.0.1", self.port, password=password, retry=Retry(NoBackoff(), 0))
            if self._launch():
                break
        else:
            raise AssertionError((folder / "redis.log").read_text())
        self.url = f"redis://127.0.0.1:{self.port}"

    def _launch(self):
        log = self.folder / "redis.log"
        with log.open("w") as output:
            command = ["redis-server", self.folder / "redis.conf", *self.arguments]
            self.process = subprocess.Popen(command, stdout=output, stderr=output)

        def is_listening():
            return any(words in log.read_text() for words in ("Ready to accept", "+monitor"))

        wait_until(lambda: self.process.poll() is not None or is_listening())
        return self.process.poll() is None

    def start(self):
        """Again, on the same port and with whatever it kept on disk."""
        wait_until(self._launch)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.client.connection_pool.disconnect()


class SentinelServer(RedisServer):
    arguments = ("--sentinel",)
    defaults = ()

    def __init__(self, folder, master, password=None):
        config = [
            f"sentinel monitor main 127.0.0.1 {master.port} 1",
            "sentinel down-after-milliseconds main 1500",
            "sentinel failover-timeout main 3000",
        ]
        if master.password:
            config.append(f'sentinel auth-pass main "{master.password}"')
        super().__init__(folder, *config, password=password)
