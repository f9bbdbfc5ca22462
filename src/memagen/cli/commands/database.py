"""`memagen database`: move this home's store to PostgreSQL."""

from contextlib import closing

import click

from memagen.cli.opening import open_runtime
from memagen.cli.output import json_option, notice, say, say_json
from memagen.cli.progress import working
from memagen.core.errors import UsageError


@click.group("database")
def command() -> None:
    """Move this home's store to PostgreSQL."""


@command.command()
@click.argument("url", envvar="MEMAGEN_DATABASE_URL")
@json_option
def copy(url: str, as_json: bool) -> None:
    """Copy this home's SQLite file into an empty PostgreSQL database.

    URL defaults to MEMAGEN_DATABASE_URL. The file is left as it is.
    """
    from memagen.automation.recipes.carriers import living
    from memagen.core.files import write_atomically
    from memagen.safety.audit.head import Head
    from memagen.store.copying import copy_store
    from memagen.store.database import Store

    runtime = open_runtime()
    path = runtime.home / "memagen.db"
    if not path.exists():
        raise UsageError(f"There is no {path} to copy. To begin afresh, just set MEMAGEN_DATABASE_URL.")
    runtime.store = Store.open(path)
    if living(runtime):
        raise UsageError("A worker or a recipe is running, and would go on with the old store. End it first.")
    with closing(Store.open(url)) as target:
        head = Head(runtime.home, runtime.store).path
        link = head.read_bytes() if head.exists() else b""  # Read first, so that it cannot lead the copy.
        with working("Copying"):
            counts = copy_store(runtime.store, target)
        write_atomically(Head(runtime.home, target).path, link, mode=0o600)
    if as_json:
        say_json(counts)
    else:
        say(f"Copied {sum(counts.values()):,} rows to {target.name}.")
    notice("Set MEMAGEN_DATABASE_URL from now on. A command without it still uses the file.")
