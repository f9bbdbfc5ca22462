"""Keeps notes in a file of the current folder."""

import sys
from pathlib import Path

import click


@click.group()
@click.option("--file", default="notes.txt", help="Where the notes are kept.")
@click.pass_context
def cli(context, file):
    context.obj = Path(file)


@cli.command()
@click.argument("words", nargs=-1)
@click.option("--times", "-t", default=1, help="How often to write it.")
@click.option("--loud/--quiet", default=True)
@click.option("--tag", multiple=True, type=click.Choice(["home", "work"]))
@click.option("--link", nargs=2, multiple=True)
@click.pass_obj
def add(file, words, times, loud, tag, link):
    """Add a note."""
    note = " ".join([*words, *(f"#{each}" for each in tag), *map(">".join, link)]) or sys.stdin.read()
    with file.open("a", encoding="utf-8") as opened:
        opened.write(f"{note.upper() if loud else note}\n" * times)


@cli.command()
@click.pass_obj
def show(file):
    """Print the notes."""
    click.echo(file.read_text(encoding="utf-8"), nl=False)


@cli.command()
@click.pass_obj
def delete(file):
    """Delete all the notes."""
    file.unlink()


if __name__ == "__main__":
    cli()
