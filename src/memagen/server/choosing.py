"""Makes a model the default, for `memagen init` and the web UI: a test call first, then the saving."""

from collections.abc import Mapping, MutableMapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from memagen.core.events import TextDelta
from memagen.core.messages import UserMessage

if TYPE_CHECKING:
    from memagen.runtime import Runtime

OWN_KEY = "MEMAGEN_API_KEY"
"""The vault entry for the key of a server that is named by its URL."""


@dataclass(frozen=True)
class Choice:
    """`key` is one that was typed, which goes into the vault under `variable`."""

    model: str
    base_url: str | None = None
    api_key_env: str | None = None
    variable: str = ""
    key: str = ""

    @property
    def settings(self) -> dict[str, str | None]:
        return {"model": self.model, "base_url": self.base_url, "api_key_env": self.api_key_env}


async def choose(runtime: "Runtime", choice: Choice, actor: str = "owner") -> str:
    """Gives the model's greeting. Nothing is saved without one, so a mistake leaves the earlier choice."""
    from memagen.core.config.file import edit_config

    def save(config: MutableMapping[str, Any]) -> None:
        for key, value in choice.settings.items():
            if value:
                config[key] = value
            else:
                config.pop(key, None)

    greeting = await _greet(runtime, choice)
    if choice.key:
        runtime.vault.set(choice.variable, choice.key, actor=actor)
    edit_config(runtime.home, save)
    return greeting.strip() or "(nothing, but it answered)"


def overrides(environ: Mapping[str, str]) -> list[str]:
    """The variables that are set, and so beat what was saved."""
    return [variable for variable in ("MEMAGEN_MODEL", "MEMAGEN_BASE_URL") if environ.get(variable)]


async def _greet(runtime: "Runtime", choice: Choice) -> str:
    from memagen.models.exchange import Request
    from memagen.runtime import Runtime

    keys = {choice.variable: choice.key} if choice.key else {}
    trial = Runtime(environ={**runtime.environ, **keys}, warn=runtime.warn)
    trial.config = trial.config.model_copy(update=choice.settings)
    trial.closing.callback(trial.close)
    request = Request("", [UserMessage("Say hello in five words.")], max_output_tokens=200)
    async with trial.closing, aclosing((await trial.router.model()).stream(request)) as reply:
        return "".join([event.text async for event in reply if isinstance(event, TextDelta)])
