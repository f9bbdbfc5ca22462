"""`memagen doctor`: what works here, and what to do about what does not. It calls no model."""

import asyncio
import importlib
import pkgutil
import platform
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from memagen import __version__
from memagen.cli import commands
from memagen.cli.checks import Check
from memagen.cli.opening import open_runtime, run_async
from memagen.cli.output import json_option, say, say_json
from memagen.core.errors import MemagenError, did_you_mean, how_to_install

if TYPE_CHECKING:
    from memagen.runtime import Runtime

# A package that each extra brings, and the base install does not.
_EXTRAS = {
    "semantic": "onnxruntime",
    "embedded": "mistralrs",
    "browser": "playwright",
    "desktop": "pillow",
    "telemetry": "opentelemetry-sdk",
}


@click.command("doctor")
@json_option
def command(as_json: bool) -> int:
    """Check the set-up, and say how to mend what is wrong."""
    found = [Check("version", True, f"Memagen {__version__} on Python {platform.python_version()}")]
    found += _guarded("configuration", _everything)
    if as_json:
        say_json(found)
    else:
        width = max(len(check.name) for check in found)
        say("\n".join(f"{'✓' if each.ok else '✗'} {each.name:<{width}}  {each.detail}" for each in found))
    return 0 if all(check.ok for check in found) else 1


def _everything() -> Iterator[Check]:
    runtime = open_runtime()
    path = runtime.home / "config.toml"
    yield Check("configuration", True, str(path) if path.exists() else f"Defaults, as there is no {path}.")
    database = _guarded("database", partial(_database, runtime))
    yield from database
    yield from _guarded("sandbox", partial(_sandbox, runtime))
    yield _extras()
    yield from _guarded("desktop", partial(_desktop, runtime))
    if not database[0].ok:
        return
    yield from _guarded("safety", partial(_safety, runtime))
    for module in pkgutil.iter_modules(commands.__path__):
        if checks := getattr(importlib.import_module(f"{commands.__name__}.{module.name}"), "checks", None):
            yield from _guarded(module.name, partial(checks, runtime))
    yield from _guarded("model", lambda: [run_async(runtime, _model(runtime))])


def _guarded(name: str, checks: Callable[[], Iterable[Check]]) -> list[Check]:
    found: list[Check] = []
    try:
        found.extend(checks())
    except (MemagenError, OSError) as error:
        found.append(Check(name, False, str(error)))
    return found


def _database(runtime: "Runtime") -> Iterator[Check]:
    store, verdict = runtime.store, "ok"
    if store.path:
        with store.read() as connection:
            verdict = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
    if verdict == "ok":
        store.require_writable()
    damage = f"{store.name} is damaged ({verdict}). Restore a copy, or move it aside."
    yield Check("database", verdict == "ok", store.name if verdict == "ok" else damage)


def _sandbox(runtime: "Runtime") -> Iterator[Check]:
    enforces = runtime.sandbox.enforces
    yield Check("sandbox", enforces.confined, enforces.sentence)


def _extras() -> Check:
    from importlib.metadata import distributions

    missing = [extra for extra, package in _EXTRAS.items() if not list(distributions(name=package))]
    advice = f"Not installed, and optional: {', '.join(missing)}. {how_to_install(*missing)}"
    return Check("extras", True, advice if missing else "All are installed.")


def _desktop(runtime: "Runtime") -> Iterator[Check]:
    from memagen.tools.desktop.health import examine

    for name, detail in asyncio.run(examine(runtime.environ)).items():
        yield Check(name, True, detail)


def _safety(runtime: "Runtime") -> Iterator[Check]:
    stopped = runtime.kill_switch.reason()
    yield Check("kill switch", not stopped, stopped or "Off.")
    loosened = [each.key for each in runtime.toggles.settings() if each.state == "permissive"]
    yield Check("toggles", True, f"Loosened: {', '.join(loosened)}." if loosened else "All are restrictive.")
    yield from _guarded("vault", lambda: [Check("vault", True, f"The key is in {runtime.keys.place()}.")])
    verdict = runtime.audit.verify()
    whole = f"The chain of {verdict.rows:,} rows verifies."
    yield Check("audit", verdict.ok, whole if verdict.ok else verdict.faults[0].message)


async def _model(runtime: "Runtime") -> Check:
    from memagen.models.failures import EndpointError

    router = runtime.router
    model = await router.model()
    for endpoint in await router.endpoints():
        if endpoint.base_url:
            try:
                served = await router.list_models(endpoint.provider)
            except EndpointError as error:
                if error.status not in {404, 405, 501} or endpoint.kind == "ollama":
                    raise
                unknown = f"{endpoint.place} answers but lists no models, so only a run can check the name."
                return Check("model", True, f"{model.name}. {unknown}")
            if endpoint.kind == "ollama" and not {endpoint.name, f"{endpoint.name}:latest"} & set(served):
                advice = did_you_mean(endpoint.name, served) or f" Run: ollama pull {endpoint.model}"
                return Check("model", False, f"{endpoint.place} does not have {endpoint.model}.{advice}")
    return Check("model", True, model.name)
