"""Options that several commands share."""

from pathlib import Path

import click

from memagen.cli.output import Command

# For an argument that may be a file. The shell completes no file name unless it is told to.
complete_file = click.Path().shell_complete

workspace_option = click.option(
    "--workspace",
    type=click.Path(path_type=Path),
    shell_complete=click.Path(file_okay=False).shell_complete,
    metavar="DIR",
    help="The folder that the tools work in. By default, the current one.",
)
allow_option = click.option(
    "--allow",
    "rules",
    multiple=True,
    metavar="RULE",
    help="Grant TOOL or TOOL:PATTERN for this run. Both are globs.",
)

_MODEL = (
    click.option("--model", "-m", help="PROVIDER/NAME, pool/NAME or embedded. With --base-url, a bare name."),
    click.option("--base-url", metavar="URL", help="An OpenAI-compatible endpoint."),
    click.option("--api-key-env", metavar="VAR", help="The variable that holds the key for --base-url."),
)
_CONVERSATION = (
    *_MODEL,
    workspace_option,
    allow_option,
    click.option("--session", metavar="ID", help="Go on with this session."),
    click.option(
        "--continue", "-c", "latest", is_flag=True, help="Go on with this workspace's latest session."
    ),
    click.option("--max-steps", type=click.IntRange(min=1), metavar="N", help="Model calls in a turn (50)."),
    click.option(
        "--context-window", type=click.IntRange(min=1), metavar="N", help="The model's window in tokens."
    ),
)


def model_options(command: Command) -> Command:
    for option in reversed(_MODEL):
        command = option(command)
    return command


def conversation_options(command: Command) -> Command:
    for option in reversed(_CONVERSATION):
        command = option(command)
    return command
