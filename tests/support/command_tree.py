"""Walks the tree of commands."""

import click

from memagen.cli import cli


def all_commands(command=cli, name="memagen", parent=None):
    """Yields the context of each command and group, a group before what it holds."""
    context = click.Context(command, parent, name, **command.context_settings)
    yield context
    if isinstance(command, click.Group):
        for each in command.list_commands(context):
            yield from all_commands(command.get_command(context, each), each, context)
