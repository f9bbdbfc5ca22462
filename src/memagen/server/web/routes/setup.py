"""Choosing a model: what is at hand, a test call, and saving the choice."""

from contextlib import suppress

from starlette.requests import Request

from memagen.core.errors import MemagenError, UsageError
from memagen.core.messages import JsonObject
from memagen.models.providers import PROVIDERS
from memagen.runtime import Runtime
from memagen.server.choosing import OWN_KEY, Choice, choose, overrides
from memagen.server.web.api import Api
from memagen.server.web.sign_in import visitor_of
from memagen.server.web.web import Web


def register(api: Api, web: Web) -> None:
    runtime = web.runtime

    @api.get("/setup")
    def choices() -> JsonObject:
        stored = {entry.name for entry in runtime.vault.entries()}
        hosted = [
            {
                "name": name,
                "suggested": row.suggested,
                "in_environment": any(map(runtime.environ.get, row.key_variables)),
                "in_vault": not stored.isdisjoint(row.key_variables),
            }
            for name, row in PROVIDERS.items()
            if row.key_variables
        ]
        return {"hosted": hosted, "base_url": runtime.config.base_url or ""}

    @api.get("/setup/found")
    async def found() -> object:
        with suppress(MemagenError):  # The server that was chosen before may be the reason for choosing anew.
            return await runtime.router.discover()
        return []

    @api.post("/setup")
    async def save(request: Request, model: str, base_url: str = "", key: str = "") -> JsonObject:
        choice = _choice(runtime, model.strip(), base_url.strip(), key.strip())
        greeting = await choose(runtime, choice, visitor_of(request).actor)
        runtime.config = runtime.config.model_copy(update=choice.settings)
        vars(runtime).pop("router", None)  # It is built anew at its next use.
        web.activities.outdate()
        return {"greeting": runtime.scrubber.mask(greeting), "beaten_by": overrides(runtime.environ)}


def _choice(runtime: Runtime, model: str, base_url: str, key: str) -> Choice:
    if not model:
        raise UsageError("The model's name is empty. Write the name that its provider gives it.")
    if base_url:
        kept = runtime.config.api_key_env if base_url == runtime.config.base_url else None
        return Choice(model, base_url, OWN_KEY if key else kept, OWN_KEY, key)
    row = PROVIDERS.get(model.partition("/")[0])
    if row and row.key_variables:
        return Choice(model, variable=row.key_variables[0], key=key)
    if key:
        raise UsageError(f"{model} takes no key. Leave it out, or give the server's base URL.")
    return Choice(model)
