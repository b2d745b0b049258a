"""Probes that tell values which a site makes up from those that name something, as a version's hash does."""

from crawlerproject.features.junk.address import address_of, without_parameter
from crawlerproject.features.junk.far_off import Probe
from crawlerproject.features.junk.riders import commonest_value, places_of_sessions, values_in

_FAR_OFF = 10**9


async def issues_values(url: str, name: str, probe: Probe) -> bool:
    """Whether a page that is asked for without its value puts a new one into its links each time."""
    if name[:1] in ("/", ""):
        value = places_of_sessions(address_of(url))[name]
        bare = url.replace(f"/{value}" if name else value, "")
    else:
        bare = without_parameter(url, name)
    first = await _issued(bare, name, probe)
    return bool(first) and await _issued(bare, name, probe) not in (first, None)


async def _issued(url: str, name: str, probe: Probe) -> str | None:
    page = await probe(url)
    return commonest_value(page.links, name) if page else None


async def counts_for_ever(url: str, name: str, probe: Probe) -> bool:
    """Whether the page takes an absurdly large number there, and still links to a larger one."""
    value = places_of_sessions(address_of(url))[name]
    page = await probe(url.replace(f"{name}={value}", f"{name}={_FAR_OFF}"))
    linked = values_in(page.links if page else (), name)
    return any(one.isdecimal() and _FAR_OFF < float(one) < 2 * _FAR_OFF for one in linked)
