from pathlib import Path

import click
import pytest

import memagen.cli.commands.recipes as recipes
from memagen.core.errors import MemagenError
from memagen.tools.apps.scanning import scan


def outline(found):
    """Each command below the program, with the labels of its own parameters."""
    commands = {}
    for each in found.elements:
        commands.setdefault(" ".join(each.command[1:]), []).extend([each.label] * (each.kind != "command"))
    return commands


def test_a_real_program_is_read_as_click_itself_builds_it():
    found = scan(Path(recipes.__file__))
    built = {
        name: [max(each.opts, key=len) for each in command.params if isinstance(each, click.Option)]
        for name, command in recipes.command.commands.items()
    }
    options = [each for each in found.elements if each.kind == "option"]
    assert found.framework == "click"
    assert {name: [e.flags[0] for e in options if e.command[-1] == name] for name in built} == built


def test_argparse_is_followed_through_aliases_parents_groups_loops_and_wrappers(scanned):
    found = scanned(
        {
            "tool/__init__.py": "",
            "tool/names.py": "FORMATS = ('json', 'csv')\nLEVEL = '--level'",
            "tool/__main__.py": """
                from argparse import ArgumentParser as Parser, BooleanOptionalAction
                from gettext import gettext as _
                from . import names

                class Quiet(Parser):
                    def __init__(self, **more):
                        super().__init__(**more)
                        self.add_argument("-q", action="store_true")

                def switch(parser, name):
                    parser.add_argument(f"--{name}", action=BooleanOptionalAction)

                def main():
                    shared = Parser(add_help=False)
                    shared.add_argument("-l", names.LEVEL, type=int, default=2, help=_("Is %(default)s."))
                    parser = Quiet(prog="tool")
                    commands = parser.add_subparsers(required=True, parser_class=Parser)
                    for name in ("push", "pull"):
                        each = commands.add_parser(name, parents=[shared], help="Does %s." % name)
                        if name == "push":
                            switch(each.add_mutually_exclusive_group(), "force")
                    each = commands.add_parser("remote").add_subparsers().add_parser("show")
                    each.add_argument("--format", choices=names.FORMATS)
                    each.add_argument("names", nargs="+")
                    parser.parse_args()

                if __name__ == "__main__":
                    main()
                """,
        }
    )
    assert found.framework == "argparse"
    assert outline(found) == {
        "": ["-q"],
        "push": ["--level", "--force, --no-force"],
        "pull": ["--level"],
        "remote": [],
        "remote show": ["--format", "names"],
    }
    by_label = {each.label: each for each in found.elements}
    assert (by_label["--level"].type, by_label["--level"].help) == ("integer", "Is 2.")
    assert by_label["pull"].help == "Does pull."
    assert by_label["--format"].choices == ["json", "csv"]
    assert by_label["names"].required and by_label["names"].several


def test_click_is_followed_through_shared_decorators_and_other_modules(scanned):
    found = scanned(
        {
            "pyproject.toml": '[project.scripts]\nship = "ship.cli:main"',
            "ship/__init__.py": "",
            "ship/shared.py": """
                import functools
                from click import option as opt

                verbose = opt("-v", "--verbose", count=True)
                switch = functools.partial(opt, is_flag=True)

                def common(function):
                    @verbose
                    @functools.wraps(function)
                    def wrapper(**given):
                        return function(**given)
                    return functools.reduce(lambda f, name: switch(name)(f), ["--dry-run"], wrapper)
                """,
            "ship/cli.py": """
                import rich_click as c
                from ship.shared import common

                @c.group
                @c.version_option()
                def main(): ...

                @main.command()
                @common
                @c.argument("target")
                def build_all_command(**given):
                    '''Builds it.

                    More words.'''

                main.add_command(c.Command("raw", params=[c.Option(["--size"], type=c.IntRange(1))]), "low")
                """,
            "ship/extra.py": """
                from .cli import main

                @main.command("import")
                def take_in(): ...
                """,
            "ship/plugin.py": """
                import click

                def register(main):
                    @main.command()
                    @click.option("--to")
                    def publish(to): ...
                """,
        }
    )
    assert (found.framework, list(found.launches)) == ("click", ["ship"])
    assert outline(found) == {
        "": ["--version"],
        "build-all": ["--dry-run", "--verbose", "target"],
        "low": ["--size"],
        "import": [],
        "publish": ["--to"],
    }
    assert next(each.help for each in found.elements if each.label == "build-all") == "Builds it."


@pytest.mark.parametrize(
    "loading",
    [
        "for found in pkgutil.iter_modules(commands.__path__):\n"
        "    importlib.import_module(f'.{found.name}', 'tool.commands').register(subparsers)",
        "for plugin in discover():\n    plugin.register(subparsers)",
    ],
)
def test_commands_that_register_themselves_are_found(scanned, loading):
    found = scanned(
        {
            "tool/__init__.py": "",
            "tool/commands/__init__.py": "",
            "tool/commands/sync.py": "def register(into):\n    into.add_parser('sync').add_argument('--all')",
            "tool/main.py": "import argparse, importlib, pkgutil\nfrom tool import commands\n"
            f"subparsers = argparse.ArgumentParser().add_subparsers()\n{loading}",
        }
    )
    assert outline(found) == {"": [], "sync": ["--all"]}


def test_options_that_are_a_dataclass_s_fields_are_found(scanned):
    source = """
        import click, clickdc
        class Settings:
            host: str = clickdc.option("--host")
            port: int = clickdc.option("-P")

        @click.command()
        @clickdc.adddc("settings", Settings)
        def main(settings): ...
        """
    assert outline(scanned({"tool.py": source})) == {"": ["--host", "--port"]}


def test_one_file_of_a_larger_program_gives_its_own_part(scanned):
    files = {
        "big/__init__.py": "",
        "big/top.py": "import click\n@click.group()\ndef top(): ...\n@top.command()\ndef other(): ...",
        "big/part.py": "import click\nfrom .top import top\n@top.command()\n"
        "@click.option('--n')\ndef one(n): ...",
    }
    assert outline(scanned(files, "big/part.py")) == {"": [], "one": ["--n"]}


def test_scripts_with_the_same_options_stay_apart(scanned):
    script = "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--fast')\n"
    found = scanned({"one.py": script, "two": f"#!/usr/bin/env python3\n{script}"})
    assert sorted(found.launches) == ["one", "two"]


def test_a_parser_that_is_built_twice_is_one_program(scanned):
    source = """
        import argparse
        class Parser(argparse.ArgumentParser):
            def __init__(self):
                super().__init__()
                self.add_argument("--fast")
        def main():
            Parser().parse_args()
        def usage():
            return Parser().format_help()
        """
    assert [each.label for each in scanned({"tool.py": source}).elements] == ["tool", "--fast"]


def test_nothing_is_run_and_endless_code_ends(scanned, tmp_path):
    found = scanned(
        {
            "tool.py": f"""
                import argparse, os
                open({str(tmp_path / "ran")!r}, "w")
                def again(text):
                    return again(text + text) + again("%999999999s" % text)
                parser = argparse.ArgumentParser(description=again("a" * 10**12))
                while True:
                    parser.add_argument("--once")
                """
        }
    )
    assert outline(found) == {"": ["--once"]}
    assert not (tmp_path / "ran").exists()


def test_broken_and_oddly_saved_files_cost_only_themselves(scanned):
    script = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--{}', help='Größe')\n"
    found = scanned(
        {
            "latin.py": script.format("latin").encode("cp1252"),
            "wide.py": script.format("wide").replace("\n", "\r\n").encode("utf-16"),
            "old.py": script.format("old") + "print 'hello'\ndef broken(:\n    pass\n",
            "binary.py": b"\0\1\2argparse\xff",
            "node_modules/x/tool.py": script.format("dependency"),
            "env/pyvenv.cfg": "",
            "env/tool.py": script.format("environment"),
            "tests/tool.py": script.format("test"),
        }
    )
    options = {each.label: each.help for each in found.elements if each.kind == "option"}
    assert options == dict.fromkeys(("--latin", "--old", "--wide"), "Größe")
    assert sorted(found.notes) == [
        "binary.py was left out, as it is not text.",
        "old.py has a syntax error in line 4; the rest was read.",
    ]


def test_other_libraries_methods_are_not_taken_for_options(scanned):
    browser = "from selenium import webdriver\nwebdriver.ChromeOptions().add_argument('--headless')\n"
    with pytest.raises(MemagenError, match="Found no"):
        scanned({"robot.py": browser + "def start(options):\n    options.add_argument('--no-sandbox')"})


def test_a_library_that_lies_beside_the_program_is_still_known_by_name(scanned):
    program = "import argparse\nargparse.ArgumentParser().add_argument('--fast', action='store_true')"
    library = "class ArgumentParser:\n    def add_argument(self, *names, **more): ..."
    assert outline(scanned({"run.py": program, "argparse.py": library}, "run.py")) == {"": ["--fast"]}
