"""Gives a host its one spelling, and tells public addresses from the rest."""

import re
import socket
import unicodedata
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Literal, TypeAlias
from urllib.parse import unquote

Address: TypeAlias = IPv4Address | IPv6Address

_METADATA = (
    *("169.254.0.0/16", "100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32"),
    *("fd00:ec2::/32", "fd20:ce::254/128", "fd00:c1::a9fe:a9fe/128", "fe80::a9fe:a9fe/128"),
)
# Python's own tables have called these global in one version or another.
_NOT_PUBLIC = ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20")
_GLOBAL_UNICAST = "2000::/3"
_NAT64 = "64:ff9b::/96"
_NUMBER = r"(\d+|0x[0-9a-f]*)"


def normalise_host(host: str) -> str:
    """Lower-case ASCII, and an address in its usual form, without brackets. A bad host is a ValueError."""
    host = unicodedata.normalize("NFKC", unquote(host)).removeprefix("[").removesuffix("]")
    if ":" in host:
        address = IPv6Address(host)
        return str(address.ipv4_mapped or address)
    if not host.isascii():
        import idna

        host = idna.encode(host, uts46=True).decode()
    host = host.lower().removesuffix(".")
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*", host):
        raise ValueError(f'"{host}" is not a host name')
    if not re.fullmatch(_NUMBER, host.rpartition(".")[2]):
        return host
    try:
        # Reads the decimal, octal, hexadecimal and short forms, as the system's resolver would.
        return socket.inet_ntoa(socket.inet_aton(host))
    except OSError:
        raise ValueError(f'"{host}" is not an address') from None


def literal(host: str) -> Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def reach(address: Address) -> Literal["public", "private", "metadata"]:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if _within(address, _NAT64) else None
        if carried := address.ipv4_mapped or address.sixtofour or translated:
            return reach(carried)
    if _within(address, *_METADATA):
        return "metadata"
    routed = address.version == 4 or _within(address, _GLOBAL_UNICAST)
    special = address.is_multicast or _within(address, *_NOT_PUBLIC)
    return "public" if address.is_global and routed and not special else "private"


def _within(address: Address, *networks: str) -> bool:
    return any(address in ip_network(each) for each in networks)
