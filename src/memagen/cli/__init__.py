"""The terminal door. Each command is a module in `commands/`, loaded only when it is called."""

import importlib
import os
import pkgutil
import sys
import traceback
from contextlib import suppress
from typing import Any

import click

from memagen import __version__
from memagen.cli import commands
from memagen.cli.output import notice, one_line
from memagen.core.errors import MemagenError, did_you_mean, explain_os_error


def _summarise(command: click.Command) -> None:
    """Lists of commands then show a whole first sentence, which click would cut at the line's end."""
    command.short_help = command.get_short_help_str(limit=sys.maxsize)
    for each in getattr(command, "commands", {}).values():
        _summarise(each)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        _summarise(command)
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, Any, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            hint = did_you_mean(args[0], names) or ' To give the agent a task: memagen run "…"'
            ctx.fail(f"There is no command {one_line(args[0], 40)!r}.{hint}")
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = ("--help", "-h", "--version")
        if args[:1] == ["help"]:
            args = [*args[1:], "--help"]
        elif (args and args[0].startswith("-") and args[0] not in own) or not (args or ctx.resilient_parsing):
            args = ["chat", *args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        found = super().shell_complete(ctx, incomplete)
        if incomplete.startswith("-") and (chat := self.get_command(ctx, "chat")):
            own = {each.value for each in found}
            found += [each for each in chat.shell_complete(ctx, incomplete) if each.value not in own]
        return found


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="memagen", message="%(prog)s %(version)s")
def cli() -> None:
    """An agent runtime for your own machine and your own model.

    Begin with `memagen init`. With no command, it opens the chat, and takes the options of `memagen chat`.
    Add --verbose anywhere to see a failure's traceback.
    """


def main() -> None:
    arguments = sys.argv[1:]
    own = arguments.index("--") if "--" in arguments else len(arguments)
    verbose = "--verbose" in arguments[:own]
    arguments[:own] = [argument for argument in arguments[:own] if argument != "--verbose"]
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed, as by `>&-`, and the next file would take its place.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    status = _exit_status(arguments, verbose)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # A closed pipe or a full disk. Without this, Python complains again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def _exit_status(arguments: list[str], verbose: bool) -> int:
    try:
        status = cli.main(arguments, "memagen", standalone_mode=False)
        sys.stdout.flush()
        return status if isinstance(status, int) else 0
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        _last_words("Interrupted.")
        return 130
    except BrokenPipeError:
        return 1  # The reader has left.
    except (MemagenError, OSError) as error:
        if verbose:
            _last_words(traceback.format_exc())
        _last_words(f"Error: {explain_os_error(error) if isinstance(error, OSError) else error}")
        return error.exit_status if isinstance(error, MemagenError) else 1


def _last_words(text: str) -> None:
    with suppress(OSError):  # With nobody to read them, the exit status still tells.
        notice(text)
