"""`memagen undo`: takes back the agent's last turn of changes."""

from pathlib import Path

import click

from memagen.cli.opening import open_runtime
from memagen.cli.output import json_option, say, say_json


@click.command("undo")
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The folder that the agent worked in. By default, this one.",
)
@json_option
def command(workspace: Path, as_json: bool) -> int:
    """Take back the last turn that changed files.

    Run it again to go further back. A file that you have edited since is left as it is.
    """
    report = open_runtime().undo.last(workspace)
    if as_json:
        say_json(report)
    else:
        say(str(report))
    return int(report.unfinished)
