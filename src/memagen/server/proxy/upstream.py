"""Which model answers a request, and whether reaching it spends a key."""

from contextlib import suppress
from dataclasses import dataclass

from memagen.core.config import Config
from memagen.core.errors import MemagenError, UsageError
from memagen.models.exchange import Model
from memagen.models.router import Router
from memagen.server.proxy.errors import RequestError


@dataclass(frozen=True)
class Upstream:
    """When `pinned`, the default model answers whatever a client names."""

    router: Router
    config: Config
    pinned: bool

    async def needs_token(self) -> bool:
        """It also finds a mistake in the default model's settings before any client does."""
        return await self._keyed(self.config.model or ("any" if self.config.base_url else None))

    async def model(self, name: str | None, *, authenticated: bool) -> Model:
        if self.pinned:
            return await self.router.model()
        try:
            model = await self.router.model(name)
        except UsageError:
            if not name or "/" in name:
                raise
            # Some clients can only name models of OpenAI's.
            model = await self.router.model()
        if not authenticated and await self._keyed(model.name):
            raise RequestError(
                f"{model.name} uses a key, and this proxy runs without a token. "
                "Start it with --model, or with MEMAGEN_PROXY_TOKEN set.",
                "model",
                401,
            )
        return model

    async def names(self, *, authenticated: bool) -> list[str]:
        config = self.config
        names = [config.model] if config.model else []
        if self.pinned:
            return names
        names += [f"pool/{name}" for name in config.pools]
        names += [member for pool in config.pools.values() for member in pool.members]
        names += [found.name for found in await self.router.discover()]
        usable = []
        for name in dict.fromkeys(names):
            with suppress(MemagenError):
                usable.append((await self.model(name, authenticated=authenticated)).name)
        return list(dict.fromkeys(usable))

    async def _keyed(self, name: str | None) -> bool:
        return any(endpoint.has_credentials for endpoint in await self.router.endpoints(name))
