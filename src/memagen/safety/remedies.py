"""What would cover a call: the rules that a remembered answer stores, and the words of a denial."""

import glob
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from memagen.safety import shell_lines
from memagen.safety.calls import Attempt, Need
from memagen.safety.findings import Confirm, Demand, Forbid
from memagen.safety.patterns import split_url, within
from memagen.safety.rules import Rule
from memagen.safety.shell_risks import INTERPRETERS, WRAPPERS

# Programs whose next word chooses what they do, and the subcommands for which the word after that does.
_HAS_SUBCOMMANDS = re.compile(
    r"git|gh|hg|npm|npx|pnpm|yarn|bun|deno|uvx?|pip[\d.x]*|poetry|pipenv|pdm|hatch|conda|cargo|go|make|just"
    r"|docker|podman|kubectl|helm|terraform|dotnet|mvn|gradle|bundle|gem|rake|mix|swift|ruff|brew|apt(-get)?"
    r"|systemctl|aws|gcloud|az|memagen"
)
_RUNS_ANOTHER = {"run", "exec", "dlx", "compose"}

OUTSIDE_CONTENT = "This session has taken in outside content, so a grant must name where data goes."


def remembered_for(
    unmet: Sequence[Forbid | Confirm | Demand], attempt: Attempt, workspace: Path
) -> list[tuple[Rule, str]]:
    """The rules that "for this session" or "always" stores, each as the prompt puts it.

    There are none when the same call would be confirmed again anyway.
    """
    demands = [each for each in unmet if isinstance(each, Demand)]
    return [_remembered(each, attempt, workspace) for each in demands] if len(demands) == len(unmet) else []


def _remembered(demand: Demand, attempt: Attempt, workspace: Path) -> tuple[Rule, str]:
    need = demand.need
    rule = Rule(attempt.tool, glob.escape(attempt.identity), need.kind, workspace=str(workspace))
    if not attempt.built_in:
        rule = replace(rule, tool="*")  # Its name may change when another source claims it.
    exact = (glob.escape(need.target),)
    match need.kind:
        case "file_write" if attempt.built_in and within(need.target, workspace):
            everything = (f"{glob.escape(str(workspace))}/*",)
            return replace(
                rule, tool="*", identity="built_in/*", targets=everything
            ), "all writes in this workspace"
        case "shell":
            patterns = exact if demand.named else _command_patterns(need.target)
            shown = (
                "exactly this command"
                if patterns == exact
                else " and ".join(f"`{each}`" for each in patterns)
            )
            shown += " with the network" if need.network else ""
            return replace(rule, targets=patterns, network=need.network), shown
        case "http_request" | "ui_input" if url := split_url(need.target):
            return replace(rule, targets=(f"{url.origin}/*",)), f"{attempt.tool} to {url.origin}"
        case "secret_use":
            return replace(
                rule, targets=exact, hosts=(need.host,)
            ), f"the secret {need.target} for {need.host}"
        case "tool_call":
            return rule, f"every call of {attempt.tool}"
    return replace(rule, targets=exact), f"{attempt.tool} for {need.target}"


def _command_patterns(line: str) -> tuple[str, ...]:
    parsed = shell_lines.parse(line)
    patterns = [_program_and_subcommand(command) for command in parsed.commands]
    return tuple(dict.fromkeys(patterns)) if parsed.plain and all(patterns) else (glob.escape(line),)


def _program_and_subcommand(command: shell_lines.Command) -> str:
    """Nothing, when no beginning of the command tells what it does."""
    words, length = command.words, 1
    while True:
        if command.stdin or length > len(words) or (length > 1 and words[length - 1].startswith("-")):
            return ""
        last = words[length - 1].rpartition("/")[2]
        if WRAPPERS.fullmatch(last) or (
            INTERPRETERS.fullmatch(last) and last.endswith(("sh", "eval", "awk"))
        ):
            return ""
        if INTERPRETERS.fullmatch(last):
            length += 2 if words[length : length + 1] == ("-m",) else 1
        elif _HAS_SUBCOMMANDS.fullmatch(last) or (length > 1 and last in _RUNS_ANOTHER):
            length += 1
        else:
            break
    start = " ".join(words[:length])
    before, found, _ = f" {command.text} ".partition(f" {start} ")
    return glob.escape(f"{before} {start}".strip()) + " *" if found else ""


def explain(findings: Sequence[Forbid | Confirm | Demand], attempt: Attempt, workspace: Path) -> str:
    """Why the call may not run by itself, and the rule or toggle that would let it."""
    forbidden = [each for each in findings if isinstance(each, Forbid)]
    confirmed = [each for each in findings if isinstance(each, Confirm)]
    demands = [each for each in findings if isinstance(each, Demand)]
    sentences = [each.reason for each in forbidden or confirmed]
    toggles = [each.toggle for each in forbidden or confirmed] or [
        "" if each.named else each.toggle for each in demands
    ]
    if confirmed and not forbidden:
        sentences.append("Only a person can confirm it, whatever the grants.")
    if demands and not forbidden and all(toggles[: len(confirmed)]):
        if any(each.named for each in demands):
            sentences.append(OUTSIDE_CONTENT)
        rules = dict.fromkeys(rule for each in demands for rule in _allow_rules(each, attempt, workspace))
        flags = " ".join(f"--allow {shlex.quote(rule)}" for rule in rules)
        lack = "Were its toggle loosened, it would need a grant" if confirmed else "No grant covers it"
        sentences.append(f"{lack}: that takes {flags}, or `memagen grants add` with the same.")
    if all(toggles):
        commands = " and ".join(f"`memagen toggles loosen {key}`" for key in dict.fromkeys(toggles))
        sentences.append(f"A person loosens its toggle with {commands}.")
    return " ".join(dict.fromkeys(sentences))


def _allow_rules(demand: Demand, attempt: Attempt, workspace: Path) -> list[str]:
    need = demand.need
    patterns = _remembered(demand, attempt, workspace)[0].targets
    if need.kind.startswith("file_"):
        patterns = (glob.escape(shown_target(need, workspace)),)
    return [f"{attempt.tool}:{pattern}" for pattern in patterns] or [attempt.tool]


def shown_target(need: Need, workspace: Path) -> str:
    if need.kind.startswith("file_") and within(need.target, workspace):
        return str(Path(need.target).relative_to(workspace))
    return need.target
