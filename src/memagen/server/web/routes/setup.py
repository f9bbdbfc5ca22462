"""Choosing a model: what is at hand, a test call, and saving the choice."""

from collections.abc import MutableMapping
from contextlib import aclosing, suppress
from typing import Any

from starlette.requests import Request

from memagen.core.config.file import edit_config
from memagen.core.errors import MemagenError, UsageError
from memagen.core.events import TextDelta
from memagen.core.messages import JsonObject, UserMessage
from memagen.models import exchange
from memagen.models.providers import PROVIDERS
from memagen.runtime import Runtime
from memagen.server.web.api import Api
from memagen.server.web.sign_in import visitor_of
from memagen.server.web.web import Web

_OWN_KEY = "MEMAGEN_API_KEY"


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
    async def choose(request: Request, model: str, base_url: str = "", key: str = "") -> JsonObject:
        """Nothing is saved until the model has answered, so a mistake leaves the earlier choice as it was."""
        model, base_url, key = model.strip(), base_url.strip(), key.strip()
        if not model:
            raise UsageError("The model's name is empty. Write the name that its provider gives it.")
        variable = _variable_for(model, base_url) if key else ""
        kept = runtime.config.api_key_env if base_url == runtime.config.base_url else None
        settings = {"model": model, "base_url": base_url or None}
        settings["api_key_env"] = (variable or kept) if base_url else None
        greeting = await _greet(runtime, settings, {variable: key} if key else {})

        def save(config: MutableMapping[str, Any]) -> None:
            for name, value in settings.items():
                config.pop(name, None)
                config.update({name: value} if value else {})

        if key:
            runtime.vault.set(variable, key, actor=visitor_of(request).actor)
        edit_config(runtime.home, save)
        runtime.config = runtime.config.model_copy(update=settings)
        vars(runtime).pop("router", None)  # It is built anew at its next use.
        web.activities.outdate()
        beaten_by = [name for name in ("MEMAGEN_MODEL", "MEMAGEN_BASE_URL") if runtime.environ.get(name)]
        return {"greeting": runtime.scrubber.mask(greeting), "beaten_by": beaten_by}


def _variable_for(model: str, base_url: str) -> str:
    if base_url:
        return _OWN_KEY
    row = PROVIDERS.get(model.partition("/")[0])
    if not (row and row.key_variables):
        raise UsageError(f"{model} takes no key. Leave it out, or give the server's base URL.")
    return row.key_variables[0]


async def _greet(runtime: Runtime, settings: JsonObject, keys: dict[str, str]) -> str:
    trial = Runtime(environ={**runtime.environ, **keys}, warn=runtime.warn)
    trial.config = trial.config.model_copy(update=settings)
    trial.closing.callback(trial.close)
    request = exchange.Request("", [UserMessage("Say hello in five words.")], max_output_tokens=200)
    async with trial.closing, aclosing((await trial.router.model()).stream(request)) as reply:
        return "".join([event.text async for event in reply if isinstance(event, TextDelta)]).strip()
