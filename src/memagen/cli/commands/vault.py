"""`memagen vault`: store, list, remove and re-encrypt secrets. No command prints a value."""

import sys

import click

from memagen.cli.opening import open_runtime
from memagen.cli.output import iso_time, json_option, notice, say_json, say_rows
from memagen.core.decoding import decode
from memagen.core.errors import UsageError

_NEXT_KEY = "MEMAGEN_NEW_VAULT_KEY"


@click.group()
def command() -> None:
    """Secrets that tools can use and the model never sees."""


@command.command("set", context_settings={"allow_extra_args": True})
@click.argument("name")
@click.option("--host", "hosts", multiple=True, help="NAME or NAME:PORT that tools may send it to.")
@json_option
def set_entry(name: str, hosts: tuple[str, ...], as_json: bool) -> None:
    """Store a secret, read from a prompt or stdin. Without --host, an entry keeps its hosts."""
    from memagen.safety.scrubber import SHORTEST_MASKED
    from memagen.safety.vault import check_entry

    if click.get_current_context().args:  # Click's own complaint would repeat the value.
        raise UsageError(
            "Give the value at the prompt or on stdin, so that it stays out of your shell's history."
        )
    vault = open_runtime().vault
    kept = vault.hosts(name)
    bound = check_entry(name, hosts or kept)
    value = _read_value(name)
    vault.set(name, value, bound)
    reach = f"Tools may send it to {', '.join(bound)}" if bound else "Without --host, no tool can send it"
    notice(f"Stored as {{{{secret:{name}}}}}. {reach}.")
    if len(value.strip()) < SHORTEST_MASKED:
        notice(f"With under {SHORTEST_MASKED} characters, it is too short to be masked in text.")
    if as_json:
        say_json({"name": name, "hosts": bound})


@command.command("list")
@json_option
def list_entries(as_json: bool) -> None:
    """Show each entry's name, hosts and a hint of its value."""
    rows = [
        vars(entry)
        | {"hosts": entry.hosts if as_json else ", ".join(entry.hosts), "updated": iso_time(entry.updated)}
        for entry in open_runtime().vault.entries()
    ]
    empty = "The vault is empty. Add a secret with `memagen vault set NAME --host HOST`."
    say_rows(rows, ("name", "hint", "hosts", "updated"), as_json, empty)


@command.command()
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """Delete an entry."""
    open_runtime().vault.remove(name)
    notice(f'Removed "{name}".')
    if as_json:
        say_json({"name": name})


@command.command()
@json_option
def rotate(as_json: bool) -> None:
    """Encrypt every entry under a new key.

    If MEMAGEN_VAULT_KEY holds the vault key, give its successor in MEMAGEN_NEW_VAULT_KEY.
    """
    runtime = open_runtime()
    count, new_key = len(runtime.vault.entries()), runtime.environ.get(_NEXT_KEY, "").strip()
    runtime.vault.rotate(new_key)
    notice(f"Encrypted {count} {'entry' if count == 1 else 'entries'} anew.")
    if new_key:
        notice(f"Now set MEMAGEN_VAULT_KEY to the value of {_NEXT_KEY}: the old key no longer works.")
    elif runtime.environ.get("MEMAGEN_VAULT_KEY", "").strip():
        notice(f"MEMAGEN_VAULT_KEY still opens the vault. To replace it too, rotate with {_NEXT_KEY} set.")
    else:
        notice(f"The new vault key is in {runtime.keys.place()}.")
    if as_json:
        say_json({"entries": count})


def _read_value(name: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(f"Value of {name}", hide_input=True, err=True))
    decoded = decode(sys.stdin.buffer.read())
    if decoded is None:
        raise UsageError(f'The value of "{name}" is not text. Store it as base64.')
    value = decoded.text.strip()
    if value and value != decoded.text.strip("\r\n"):
        notice("The spaces around the value were left out. If they belong to it, type it at the prompt.")
    return value
