"""Which proxy the environment names for a host."""

from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from urllib.request import getproxies_environment


class EnvironmentProxies:
    """Reads `http_proxy`, `https_proxy`, `ftp_proxy`, `all_proxy` and `no_proxy`, in either case."""

    def __init__(self) -> None:
        self._proxies = getproxies_environment()
        exempt = self._proxies.pop("no", "").lower().replace(",", " ").split()
        self._exempts_all = "*" in exempt
        self._names = tuple("." + name.lstrip("*.").strip("[]") for name in exempt)
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in exempt:
            with suppress(ValueError):
                self._networks.append(ip_network(entry.strip("[]"), strict=False))

    def __bool__(self) -> bool:
        return bool(self._proxies) and not self._exempts_all

    def proxy_for(self, scheme: str, host: str, port: int | None) -> str | None:
        proxy = self._proxies.get(scheme) or self._proxies.get("all")
        return None if not proxy or self._is_exempt(host, port) else proxy

    def _is_exempt(self, host: str, port: int | None) -> bool:
        if self._exempts_all or f".{host}".endswith(self._names) or f".{host}:{port}".endswith(self._names):
            return True
        try:
            address = ip_address(host)
        except ValueError:
            return False
        return any(address in network for network in self._networks)
