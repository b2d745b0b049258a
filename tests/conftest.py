import pytest

from tests.support.site import Site


@pytest.fixture
def serve():
    """Start Sites that close with the test."""
    sites = []

    def start(routes=None, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()
