"""From the name of a model, a pool or a role to something that answers."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from memagen.core.config.models import ModelFacts, ModelSettings, PoolSettings, RoleSettings
from memagen.core.errors import UsageError, did_you_mean
from memagen.core.seams import Clock, Masker, Secrets, Warn
from memagen.models.endpoints import Endpoint, Endpoints
from memagen.models.exchange import Model, ModelError
from memagen.models.http import Http
from memagen.models.member import MISREAD, Member
from memagen.models.pool import Breaker, Pool, Seat, Sleep
from memagen.models.protocols import connect
from memagen.models.providers import DISCOVERED, PROVIDERS, Provider
from memagen.models.quirks import QuirkBook
from memagen.models.spend import Spend
from memagen.store.database import Store

_DISCOVERY_SECONDS = 2
_NOT_FOR_CHAT = re.compile(r"embed|rerank|minilm|\bbge\b|whisper", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    """A model that could be used as things stand. `reason` completes "Using NAME, ..."."""

    name: str
    reason: str


class Router:
    def __init__(
        self,
        *,
        settings: ModelSettings,
        environ: Mapping[str, str],
        store: Store,
        secrets: Secrets,
        masker: Masker,
        clock: Clock,
        warn: Warn,
        providers: Mapping[str, Provider] = PROVIDERS,
        sleep: Sleep = asyncio.sleep,
    ) -> None:
        self.spend = Spend(settings.budget, store, clock)
        self._settings = settings
        self._environ = environ
        self._providers = providers
        self._masker = masker
        self._clock = clock
        self._warn = warn
        self._sleep = sleep
        self._default = settings.model
        self._endpoints = Endpoints(settings, environ, secrets, providers)
        self._book = QuirkBook(store, clock)
        self._http = Http(clock, warn)
        self._pools: dict[tuple[str, str], Pool] = {}
        self._seats: dict[Endpoint, Seat] = {}
        self._breakers: defaultdict[tuple[str, str, str], Breaker] = defaultdict(Breaker)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def model(self, name: str | None = None) -> Model:
        """A model or a `pool/NAME`. Without a name it is the default, else the first one discovered."""
        return self._pool(name or await self._default_name(), "")

    async def role(self, name: str) -> Model:
        """`expert.security` falls back to `expert`, and that to the default model."""
        roles = self._roles(name)
        if not roles:
            return await self.model()
        model = next(filter(None, (self._settings.roles[role].model for role in roles)), None)
        return self._pool(model or await self._default_name(), roles[0])

    def has_role(self, name: str) -> bool:
        """Whether the person set this role, or one that it falls back to."""
        return bool(self._roles(name))

    async def endpoints(self, name: str | None = None) -> list[Endpoint]:
        """Where a model, or each member of a pool, runs."""
        return [seat.member.endpoint for seat in self._pool(name or await self._default_name(), "").seats]

    async def list_models(self, provider: str = "") -> list[str]:
        """The models of a provider, or else of the base URL, named as `model` takes them."""
        endpoint = self._endpoints.of(provider)
        self._hold_local(endpoint, self._settings.local_only)
        try:
            names = await connect(endpoint, self._http, self._environ, self._warn).models()
        except MISREAD as error:
            raise ModelError(f"{endpoint.place} gave no list of models. Check the base URL.") from error
        return [f"{provider}/{name}" if provider else name for name in names]

    async def discover(self) -> list[Found]:
        """The models of running local servers, then one for each provider with a key. No model is called."""
        if self._settings.base_url:
            return await self._served("")
        served = await asyncio.gather(
            *(self._running(name) for name in DISCOVERED if name in self._providers)
        )
        keyed = () if self._settings.local_only else self._endpoints.keyed()
        return [found for models in served for found in models] + [
            Found(f"{name}/{self._providers[name].suggested}", f"since there is a key for {name}")
            for name in keyed
        ]

    async def _running(self, provider: str) -> list[Found]:
        with suppress(ModelError, UsageError, TimeoutError):
            async with asyncio.timeout(_DISCOVERY_SECONDS):
                return await self._served(provider)
        return []

    async def _served(self, provider: str) -> list[Found]:
        reason = f"found at {self._endpoints.of(provider).place}"
        names = await self.list_models(provider)
        return [Found(name, reason) for name in names if not _NOT_FOR_CHAT.search(name)]

    async def _default_name(self) -> str:
        if not self._default:
            found = await self.discover()
            if not found:
                raise UsageError(
                    "No model is set, and none was found. Run `memagen init`, start Ollama, llama.cpp or "
                    "LM Studio, set a key such as ANTHROPIC_API_KEY, or try things out with --model embedded."
                )
            self._default = found[0].name
            self._warn(f"Using {found[0].name}, {found[0].reason}. Choose with --model or `memagen init`.")
        return self._default

    def _roles(self, name: str) -> list[str]:
        parts = name.split(".")
        fallbacks = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
        return [role for role in fallbacks if role in self._settings.roles]

    def _pool(self, name: str, role_name: str) -> Pool:
        if (name, role_name) not in self._pools:
            role = self._settings.roles.get(role_name)
            pooled = name.startswith("pool/")
            pool = self._pool_settings(name) if pooled else PoolSettings.model_construct(members=(name,))
            configured = pooled or (role is not None and name != self._default)
            seats = [self._seat(member, pool, role, configured) for member in dict.fromkeys(pool.members)]
            self._pools[name, role_name] = Pool(
                name, seats, pool.strategy, role, self.spend, self._clock, self._sleep
            )
        return self._pools[name, role_name]

    def _pool_settings(self, name: str) -> PoolSettings:
        pools, pool = self._settings.pools, name.removeprefix("pool/")
        if pool not in pools:
            raise UsageError(f"config.toml has no [pools.{pool}].{did_you_mean(pool, pools)}")
        return pools[pool]

    def _seat(self, name: str, pool: PoolSettings, role: RoleSettings | None, configured: bool) -> Seat:
        endpoint = self._endpoints.named(name, role, configured=configured)
        self._hold_local(endpoint, self._settings.local_only or pool.local_only)
        if endpoint not in self._seats:
            facts = self._settings.models.get(name) or ModelFacts.model_construct()
            if self._settings.context_window:
                facts = facts.model_copy(update={"context_window": self._settings.context_window})
            wire = connect(endpoint, self._http, self._environ, self._warn)
            member = Member(endpoint, wire, facts, self._masker, self._book, self.spend)
            breaker = self._breakers[endpoint.provider, endpoint.base_url, endpoint.key]
            self._seats[endpoint] = Seat(member, breaker)
        return self._seats[endpoint]

    def _hold_local(self, endpoint: Endpoint, local_only: bool) -> None:
        if local_only and not endpoint.local:
            raise UsageError(
                f"local_only is set, and {endpoint.name or endpoint.place} does not run on this machine. "
                "Choose a local model, or mark a provider of your own with local = true."
            )
