"""Decides which addresses a URL may be fetched from."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from ipaddress import ip_address
from typing import Protocol, TypeAlias
from urllib.parse import urlsplit

from memagen.core.config.confinement import NetSettings
from memagen.core.errors import UsageError
from memagen.safety.http.addresses import literal, normalise_host, reach
from memagen.safety.http.errors import BlockedUrlError, HttpError, PrivateAddressError

Resolver: TypeAlias = Callable[[str, int], Awaitable[Sequence[str]]]
"""A host name and a port give addresses, or an OSError."""


class Switches(Protocol):
    def permissive(self, key: str) -> bool: ...


async def system_resolver(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(each[4][0]) for each in found))


class Policy:
    def __init__(self, settings: NetSettings, toggles: Switches, resolver: Resolver) -> None:
        self._allowed = set(map(_entry, settings.allow_private))
        self._toggles = toggles
        self._resolver = resolver

    async def addresses(self, scheme: str, host: str, port: int) -> Sequence[str]:
        """Every address of a normalised host, when all of them may be reached."""
        try:
            addresses = [host] if literal(host) else await self._resolver(host, port)
        except OSError:
            addresses = []
        if not addresses:
            raise HttpError(f"Cannot find the host {host}. Check its spelling and your connection.")
        kinds = {reach(ip_address(each)): each for each in addresses}
        if "metadata" in kinds:
            raise BlockedUrlError(
                f"{host} is a cloud metadata or link-local address, which no setting opens."
            )
        if "private" in kinds and not self._opens(scheme, host, port):
            raise PrivateAddressError(
                f"[{host}]:{port}" if ":" in host else f"{host}:{port}", kinds["private"]
            )
        return addresses

    def _opens(self, scheme: str, host: str, port: int) -> bool:
        listed = (host, port) in self._allowed or (host, None) in self._allowed
        return listed or (scheme == "https" and self._toggles.permissive("net.allow_private_ranges"))


def _entry(text: str) -> tuple[str, int | None]:
    try:
        if literal(text):
            return normalise_host(text), None
        parts = urlsplit(f"//{text}")
        if parts.netloc != text or "@" in text:
            raise ValueError(text)
        return normalise_host(parts.hostname or ""), parts.port
    except ValueError:
        raise UsageError(
            f'config.toml: "{text}" in [net] allow_private is not NAME or NAME:PORT, such as "nas:8123".'
        ) from None
