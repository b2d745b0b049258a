"""Many servers ban a client after some refusals, so the URLs that are likely to be refused go last."""

from collections.abc import Hashable

from crawlerproject.core.utils.recent import Recent
from crawlerproject.features.junk.address import address_of

_STATUSES = (401, 403)
_LEAST_REFUSALS = 2


class Refusals:
    """Counts the refusals in a row for each form of URL."""

    def __init__(self) -> None:
        self._runs: Recent[Hashable, int] = Recent(1000)

    def note(self, url: str, status: int) -> None:
        if status in _STATUSES:
            self._runs[_form_of(url)] = self._runs.get(_form_of(url), 0) + 1
        elif self._runs and status < 400:
            self._runs.pop(_form_of(url), None)

    def is_likely(self, url: str) -> bool:
        return bool(self._runs) and self._runs.get(_form_of(url), 0) >= _LEAST_REFUSALS


def _form_of(url: str) -> Hashable:
    """The same for /a?do=edit and /b?do=edit, for /staff/a and /staff/b, and for /a/1/edit and /a/2/edit."""
    address = address_of(url)
    if address.pairs:
        return address.host, address.view, tuple(value for _, value in address.pairs if value.isalpha())
    verb = address.kind[-1] if len(address.segments) > 2 else None
    return address.host, address.view, address.family, verb
