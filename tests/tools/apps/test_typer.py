"""Typer programs are read as the click programs that they become."""

import pytest

TOOL = {
    "tool/__init__.py": "",
    "tool/shared.py": """
        from typing import Annotated
        from typer import Option

        Loud = Annotated[int, Option("--verbose", "-v", count=True)]
        """,
    "tool/users.py": """
        import functools, typer

        app = typer.Typer(help="Manage users.")

        def logged(function):
            @functools.wraps(function)
            def wrapper(*given, **named):
                return function(*given, **named)
            return wrapper

        @app.command("new")
        @logged
        def create(name: str = typer.Argument(...), age: int = typer.Option(..., "-a", "--years")):
            print(name, age)
        """,
    "tool/__main__.py": """
        import enum
        from pathlib import Path
        from typing import Annotated, Literal, Optional
        import typer
        from . import users
        from .shared import Loud

        class Shade(str, enum.Enum):
            RED = "red"
            BLUE = "blue"

        app, extras = typer.Typer(), typer.Typer()
        app.add_typer(users.app, name="users")
        app.add_typer(extras)

        @app.callback()
        def main(context: typer.Context, loud: Loud = 0): ...

        @extras.command()
        def paint_all(
            files: list[Path],
            shade: Shade = Shade.RED,
            dry_run: bool = False,
            ratio: Annotated[float | None, typer.Option(help="How much.")] = None,
            tag: Optional[list[str]] = None,
            size: tuple[int, int] = (1, 1),
            mode: Literal["fast", "fine"] = "fast",
            out: Path = typer.Option(Path("out")),
        ):
            "Paint them."
            print(files, shade.value, dry_run, ratio, tag, size, mode, out)

        if __name__ == "__main__":
            app()
        """,
}


def test_signatures_become_commands_options_and_arguments(scanned):
    found = scanned(TOOL)
    assert found.framework == "click"
    assert [(" ".join(e.command[1:]), e.label, e.type, e.required) for e in found.elements[1:]] == [
        ("", "--verbose", "count", False),
        ("users", "users", "", False),
        ("users new", "new", "", False),
        ("users new", "name", "string", True),
        ("users new", "--years", "integer", True),
        ("paint-all", "paint-all", "", False),
        ("paint-all", "files", "string", True),
        ("paint-all", "--shade", "string", False),
        ("paint-all", "--dry-run, --no-dry-run", "flag", False),
        ("paint-all", "--ratio", "number", False),
        ("paint-all", "--tag", "string", False),
        ("paint-all", "--size", "string", False),
        ("paint-all", "--mode", "string", False),
        ("paint-all", "--out", "string", False),
    ]
    by = {each.label: each for each in found.elements}
    assert (by["--shade"].choices, by["--shade"].default) == (["red", "blue"], "red")
    assert (by["--mode"].choices, by["--size"].takes) == (["fast", "fine"], 2)
    assert by["files"].several and by["--tag"].repeats
    helps = [by[each].help for each in ("users", "paint-all", "--ratio")]
    assert helps == ["Manage users.", "Paint them.", "How much."]


@pytest.mark.parametrize("start", ["typer.run(greet)", "app = typer.Typer(); app.command()(greet); app()"])
def test_a_program_of_one_command_has_no_subcommand(scanned, start):
    source = f"import typer\ndef greet(name, times=1): ...\nif __name__ == '__main__':\n    {start}"
    found = scanned({"hello.py": source})
    assert [(each.label, each.type, *each.command) for each in found.elements] == [
        ("hello", "", "hello"),
        ("name", "string", "hello"),
        ("--times", "integer", "hello"),
    ]
