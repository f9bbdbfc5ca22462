"""`memagen stop`: the kill switch."""

import os

import click

from memagen.cli.opening import open_runtime
from memagen.cli.output import notice
from memagen.core.errors import MemagenError
from memagen.core.home import open_home


@click.command()
def command() -> None:
    """Stop every running tool, and refuse all calls until `memagen start`."""
    # Before anything is loaded: neither a slow start nor a broken configuration may hold up a stop.
    (open_home(os.environ) / "STOP").touch()
    try:
        open_runtime().kill_switch.stop("owner")
    except MemagenError as error:
        notice(f"The stop holds on this machine, but could not be recorded in full. {error}")
    notice("Stopped. No tool runs until `memagen start`.")
