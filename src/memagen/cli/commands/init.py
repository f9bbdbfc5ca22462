"""`memagen init`: choose a model, try it, and save the choice."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from memagen.cli.opening import open_runtime, run_async
from memagen.cli.options import model_options
from memagen.cli.output import notice, one_line, say
from memagen.core.errors import UsageError
from memagen.server.choosing import OWN_KEY, Choice, choose, overrides

if TYPE_CHECKING:
    from memagen.runtime import Runtime

_MOST_FOUND = 12


@click.command("init")
@model_options
def command(model: str | None, base_url: str | None, api_key_env: str | None) -> None:
    """Choose a model, make a test call, and save the choice in config.toml.

    With --model, it asks nothing.
    """
    runtime = open_runtime(base_url=base_url, api_key_env=api_key_env)
    choice = Choice(model, base_url, api_key_env) if model else _ask(runtime)
    notice(f"Trying {choice.model}…")
    notice(f"It says: {one_line(run_async(runtime, choose(runtime, choice)))}")
    if choice.key:
        notice(f"The key is in the vault, as {choice.variable}.")
    say(f"{choice.model} is the default model now, in {runtime.home / 'config.toml'}. Run `memagen` to chat.")
    for variable in overrides(runtime.environ):
        notice(f"{variable} is set, and it beats config.toml.")


def _ask(runtime: "Runtime") -> Choice:
    found = run_async(runtime, runtime.router.discover())[:_MOST_FOUND]
    others: dict[str, Callable[[Runtime], Choice]] = {
        "A hosted provider, with an API key": _hosted,
        "Another OpenAI-compatible server, by its URL": _own_server,
        "The embedded model: small, for trying things out (a 3.4 GB download)": lambda _: Choice("embedded"),
    }
    notice("Which model should Memagen use?")
    for number, label in enumerate([*(f"{each.name}, {each.reason}" for each in found), *others], 1):
        notice(f"  {number}. {label}")
    at: int = _prompt("Number", type=click.IntRange(1, len(found) + len(others)), default=1) - 1
    if at >= len(found):
        return list(others.values())[at - len(found)](runtime)
    config = runtime.config
    return Choice(found[at].name, config.base_url, config.api_key_env if config.base_url else None)


def _hosted(runtime: "Runtime") -> Choice:
    from memagen.models.providers import PROVIDERS

    hosted = [name for name, row in PROVIDERS.items() if row.key_variables]
    provider = _prompt("Provider", type=click.Choice(hosted, case_sensitive=False))
    row = PROVIDERS[provider]
    model = _prompt("Model", default=row.suggested).strip()
    in_environment = any(map(runtime.environ.get, row.key_variables))
    key = "" if in_environment else _prompt("API key (not shown)", hide_input=True).strip()
    return Choice(f"{provider}/{model}", variable=row.key_variables[0], key=key)


def _own_server(_: "Runtime") -> Choice:
    url = _prompt("Base URL, such as http://127.0.0.1:8001/v1").strip()
    model = _prompt("Model name").strip()
    key = _prompt(
        "API key (not shown; Enter for none)", hide_input=True, default="", show_default=False
    ).strip()
    return Choice(model, url, OWN_KEY if key else None, OWN_KEY, key)


def _prompt(text: str, **options: Any) -> Any:
    try:
        return click.prompt(text, err=True, **options)
    except click.Abort as abort:
        if isinstance(abort.__context__, EOFError):
            raise UsageError(
                "No answer came. To choose without being asked: memagen init --model M"
            ) from None
        raise
