import pytest

from crawlerproject.folder import Folder
from crawlerproject.frontier.sqlite import SqliteFrontier


class SqliteBackend:
    def __init__(self, tmp_path):
        self.folder = Folder(tmp_path / "out")
        self.folder.take()

    def open(self):
        return SqliteFrontier(self.folder.connect(), self.folder.is_busy)

    def kill(self, frontier):
        """Lose a worker without a goodbye."""
        frontier.db.close()


@pytest.fixture(params=["sqlite"])
def backend(request, tmp_path):
    backend = SqliteBackend(tmp_path)
    yield backend
    backend.folder.unlock()


@pytest.fixture
def frontier(backend):
    frontier = backend.open()
    frontier.join()
    return frontier
