"""Chooses the command line that starts a scanned Python program."""

import sys
from pathlib import Path

from memagen.tools.apps.app import Program
from memagen.tools.apps.elements import Launch


def program_of(launch: Launch, scanned: Path, given: list[str]) -> Program:
    """`given` is the person's own command for it, if there is one."""
    root, file = Path(launch.root), Path(launch.file)
    environment = _environment(root)
    python = str(environment / "bin" / "python") if environment else sys.executable
    installed = environment and launch.script and environment / "bin" / launch.script
    in_a_package = file.parent != root
    if given:
        argv = given
    elif installed and installed.is_file():
        argv = [str(installed)]
    elif launch.function and file.suffix == ".py":
        name, call = launch.script or file.stem, f"import_module({launch.module!r}).{launch.function}()"
        argv = [python, "-c", f"import sys, importlib; sys.argv[0] = {name!r}; sys.exit(importlib.{call})"]
    elif in_a_package:
        argv = [python, "-m", launch.module.removesuffix(".__main__")]
    else:
        argv = [python, launch.file]
    # A loose script's folder may be the person's home or their downloads.
    if Path.home().resolve().is_relative_to(root) or not (in_a_package or scanned.is_dir()):
        top = root / file.relative_to(root).parts[0]
        reads = list(dict.fromkeys([top, *sorted(root.glob("*.py"))]))
    else:
        reads = [root]
    return Program(argv, launch.root, list(map(str, reads)), bool(given))


def _environment(root: Path) -> Path | None:
    """The virtual environment that holds the program, or else the one in its project."""
    for folder in (root, *root.parents):
        if (folder / "pyvenv.cfg").is_file():
            return folder
    projects = (root, root.parent) if root.name in {"src", "scripts", "bin"} else (root,)
    places = (project / name for project in projects for name in (".venv", "venv", "env"))
    return next((each for each in places if (each / "pyvenv.cfg").is_file()), None)
