import tomllib
from contextlib import AsyncExitStack, ExitStack

import pytest

from memagen.core.config.models import ModelSettings
from memagen.models.router import Router
from tests.models.stage import Clock, Server, Vault


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def vault():
    return Vault()


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda: stack.enter_context(Server())


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
async def route(store, clock, vault, warnings):
    """Makes a router from the text of a config.toml. It knows only the built-in providers given to it."""
    async with AsyncExitStack() as stack:

        def make(config="", environ=None, providers=None):
            router = Router(
                settings=ModelSettings.model_validate(tomllib.loads(config)),
                environ=environ or {},
                store=store,
                secrets=vault,
                masker=vault,
                clock=clock,
                warn=warnings.append,
                providers=providers or {},
                sleep=clock.sleep,
            )
            stack.push_async_callback(router.aclose)
            return router

        yield make


@pytest.fixture
def speaking(route, server):
    """Makes the model `p/m`, which `server` serves in the protocol of this kind."""

    async def make(kind="openai_compatible", config="", name="m"):
        provider = f'[providers.p]\nkind = "{kind}"\nbase_url = "{server.url}"\n'
        return await route(f"{config}\n{provider}").model(f"p/{name}")

    return make
