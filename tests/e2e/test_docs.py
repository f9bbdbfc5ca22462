import re
import shlex
import subprocess
import sys
import tomllib
from itertools import takewhile
from pathlib import Path

import click
import pytest

from memagen.core.config import Config
from tests.support import reference
from tests.support.command_tree import all_commands

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "program", blocks(PAGES[0], "python") + blocks(ROOT / "docs/python.md", "python"), ids=lambda _: "example"
)
def test_the_python_examples_run(program, model, workspace):
    model.says("An answer.", "An answer.")
    done = subprocess.run([sys.executable, "-c", program], cwd=workspace, capture_output=True, text=True)
    assert "An answer." in done.stdout, done.stderr


@pytest.mark.parametrize("page", ["dialects.md", "memory.md", "search.md"])
def test_the_examples_of_the_parts_hold(page, workspace):
    [program] = blocks(ROOT / "docs" / page, "python")
    assert "assert " in program
    subprocess.run([sys.executable, "-c", program], cwd=workspace, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_are_valid(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
    for settings in map(tomllib.loads, blocks(page, "toml")):
        if "project" not in settings:
            Config.model_validate(settings)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_command_reference_is_up_to_date():
    assert reference.PAGE.read_text() == reference.reference(), "Run: python -m tests.support.reference"


def test_every_command_and_flag_has_help():
    bare = [
        f"{context.command_path} {each.name}"
        for context in all_commands()
        for each in [context.command, *context.command.params]
        if not (isinstance(each, click.Argument) or each.help or each.hidden)
    ]
    assert bare == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_flags_in_examples_exist(page):
    contexts = {each.command_path: each for each in all_commands()}
    for block in blocks(page, "sh") + blocks(page, "console"):
        for line in re.findall(r"^(?:\$ )?(memagen \w.*)", block.replace("\\\n", ""), re.MULTILINE):
            words = list(takewhile(lambda word: word not in ("--", "|"), shlex.split(line, comments=True)))
            context = contexts.get(" ".join(words[:3])) or contexts[" ".join(words[:2])]
            assert not isinstance(context.command, click.Group), line
            flags = {flag for each in context.command.params for flag in each.opts + each.secondary_opts}
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags, line
