"""`memagen start`: lifts the kill switch."""

import click

from memagen.cli.opening import open_runtime
from memagen.cli.output import notice
from memagen.core.errors import MemagenError


@click.command()
def command() -> None:
    """Let tools run again after `memagen stop`."""
    kill_switch = open_runtime().kill_switch
    kill_switch.start("owner")
    if reason := kill_switch.reason():
        raise MemagenError(reason)
    notice("Started. Tools may run.")
