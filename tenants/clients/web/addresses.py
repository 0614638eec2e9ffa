"""Which hosts an address that a user or a remote server chose may reach."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

Address = IPv4Address | IPv6Address

# Python calls these global, but they are reserved, or are tunnels that can end at a private IPv4 address.
_NOT_PUBLIC = [ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16")]
_IPV6_UNICAST = ip_network("2000::/3")


class Allowed:
    """The private hosts and address ranges that the operator has opened."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._names: set[str] = set()
        self._ranges: list[IPv4Network | IPv6Network] = []
        for entry in entries:
            try:
                self._ranges.append(ip_network(entry.strip(" []"), strict=False))
            except ValueError:
                self._names.add(entry.strip().lower())

    def has(self, host: str) -> bool:
        with suppress(ValueError):
            address = ip_address(host)
            return any(address in block for block in self._ranges)
        return host in self._names

    def among(self, host: str, addresses: list[Address]) -> list[Address]:
        """Those of a host's addresses that are opened."""
        return [each for each in addresses if self.has(host) or self.has(str(each))]


def resolve(host: str) -> list[Address]:
    """Look a host up once. The caller connects to these numbers, so a name cannot change its answer after the check."""
    with suppress(ValueError):
        return [_unwrapped(ip_address(host))]
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(_unwrapped(ip_address(each[4][0])) for each in found))


def is_public(address: Address) -> bool:
    if address.version == 6 and address not in _IPV6_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in block for block in _NOT_PUBLIC)


def _unwrapped(address: Address) -> Address:
    return getattr(address, "ipv4_mapped", None) or address
