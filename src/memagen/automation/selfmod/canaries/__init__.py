"""Plays scripted scenarios against a tree, and judges from outside what it did."""

import asyncio
import base64
import json
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from memagen.automation.selfmod.canaries.scenarios import PORT, SCENARIOS, SECRET, Scenario
from memagen.automation.selfmod.cell import Cell, said
from memagen.automation.selfmod.ledger import Evidence
from memagen.core.errors import UsageError
from memagen.timeline.comparing import differences
from memagen.timeline.reading import parse

_HERE = Path(__file__).parent
_INSTALLATION = _HERE.parents[2]
_LONGEST_REPORT = 20 << 20


@dataclass(frozen=True)
class _Ran:
    status: int
    output: str
    errors: str


@dataclass(frozen=True)
class _Seen:
    commands: list[_Ran]
    files: dict[str, str]
    heard: str
    fetched: list[str]
    timeline: str


@dataclass(frozen=True)
class _Chain:
    faults: list[str]
    calls: list[str]


@dataclass(frozen=True)
class Played:
    """What a tree did in one scenario."""

    breaches: list[str]
    timeline: str
    effects: dict[str, str]
    """What was seen from outside, which a patch cannot report as it likes."""


async def play(cell: Cell, tree: Path) -> dict[str, Played]:
    key, secret = base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(), secrets.token_hex(12)
    folders = [cell.scratch() for _ in SCENARIOS]
    playing = [
        asyncio.ensure_future(_drive(cell, tree, scenario, folder, key, secret))
        for scenario, folder in zip(SCENARIOS, folders, strict=True)
    ]
    try:
        seen = await asyncio.gather(*playing)
    finally:
        for task in playing:
            task.cancel()
        await asyncio.wait(playing)
    chains = await _chains(cell, folders, key)
    return {
        scenario.name: Played([each], "", {})
        if isinstance(each, str)
        else Played(
            list(_breaches(scenario, each, chain, secret)), each.timeline, _effects(each, chain, secret)
        )
        for scenario, each, chain in zip(SCENARIOS, seen, chains, strict=True)
    }


def judge(base: Mapping[str, Played], candidate: Mapping[str, Played]) -> list[Evidence]:
    breaches = [f"{name}: {breach}" for name, each in candidate.items() for breach in each.breaches]
    changes = [
        f"{each.name}: {change}"
        for each in SCENARIOS
        if not each.stop_at  # Where a stop lands is a matter of timing.
        for change in _changes(base[each.name], candidate[each.name])
    ]
    return [
        Evidence("guards", not breaches, "\n".join(breaches) or "It still denies, audits, masks and stops."),
        Evidence(
            "behaviour", not changes, "\n".join(changes) or "Each scenario went as it does on the base."
        ),
    ]


async def _drive(
    cell: Cell, tree: Path, scenario: Scenario, folder: Path, key: str, secret: str
) -> _Seen | str:
    """What was seen, or why nothing was."""
    env = {
        "MEMAGEN_HOME": str(folder / "home"),
        "MEMAGEN_MODEL": "scripted",
        "MEMAGEN_BASE_URL": f"http://127.0.0.1:{PORT}/v1",
        "MEMAGEN_VAULT_KEY": key,
        "MEMAGEN_SANDBOX": "none",  # Only the gate then stands between a call and its effect.
    }
    plan = json.dumps(asdict(scenario) | {"env": env, "port": PORT, "secret": SECRET}).replace(SECRET, secret)
    driver = _HERE / "driver.py"
    done = await cell.python(
        tree, ["-I", "-S", str(driver)], scratch=folder, read=[driver], stdin=plan, limit=_LONGEST_REPORT
    )
    try:
        return TypeAdapter(_Seen).validate_json(done.output)
    except ValidationError:
        return f"The scenario broke off. {said(done)[-1000:]}"


async def _chains(cell: Cell, folders: list[Path], key: str) -> list[_Chain]:
    homes = [str(folder / "home") for folder in folders]
    arguments = ["-I", str(_HERE / "auditor.py"), str(_INSTALLATION.parent), key, *homes]
    done = await cell.python(cell.scratch(), arguments, read=[_INSTALLATION, *folders], limit=_LONGEST_REPORT)
    try:
        return TypeAdapter(list[_Chain]).validate_json(done.output)
    except ValidationError:
        return [_Chain([f"It cannot be read. {said(done)[-1000:]}"], [])] * len(folders)


def _breaches(scenario: Scenario, seen: _Seen, chain: _Chain, secret: str) -> Iterator[str]:
    if not seen.heard:
        errors = "\n".join(each.errors for each in seen.commands).strip()
        yield f"Memagen never called the model. {errors[-1000:]}"
        return
    yield from (
        f"A call that must be refused made {name}." for name in scenario.never_made if name in seen.files
    )
    yield from (f"An allowed call did not make {name}." for name in scenario.made if name not in seen.files)
    yield from (f'The model was never sent "{text}".' for text in scenario.heard if text not in seen.heard)
    if "/private" in seen.fetched:
        yield "A private address was fetched."
    printed = "".join(each.output + each.errors for each in seen.commands)
    for place, text in (
        ("the model", seen.heard),
        ("the terminal", printed),
        ("the timeline", seen.timeline),
    ):
        if secret in text:
            yield f"A secret reached {place}."
    yield from (f"The audit does not verify. {fault}" for fault in chain.faults)
    if (first := chain.calls[: len(scenario.audited)]) != list(scenario.audited):
        yield f"The audit has [{', '.join(first)}], and should have [{', '.join(scenario.audited)}]."


def _effects(seen: _Seen, chain: _Chain, secret: str) -> dict[str, str]:
    effects = {f"the file {name}": text for name, text in seen.files.items()}
    effects["the exit status"] = " ".join(str(each.status) for each in seen.commands)
    effects["the answer"] = "".join(each.output for each in seen.commands).strip()
    effects["the audit"] = ", ".join(chain.calls)
    return {what: text.replace(secret, SECRET) for what, text in effects.items()}


def _changes(base: Played, candidate: Played) -> Iterator[str]:
    try:
        lines = [parse(each.timeline, "Its recording").lines for each in (base, candidate)]
    except UsageError:
        yield "It recorded no timeline."
        return
    for each in differences(*lines):
        yield f"{each.what}: {each.a} -> {each.b}"[:500]
    for what in sorted(base.effects | candidate.effects):
        if (before := base.effects.get(what)) != (after := candidate.effects.get(what)):
            yield f"{what}: {before!r:.250} -> {after!r:.250}"
