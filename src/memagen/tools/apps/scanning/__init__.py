"""Tells which framework a project uses, and reads its actions from the source without running any."""

from dataclasses import replace
from pathlib import Path

from memagen.core.errors import MemagenError, UsageError
from memagen.tools.apps.elements import Scan
from memagen.tools.apps.scanning import android, python, react
from memagen.tools.apps.scanning.project import Project

_SCANNERS = {"python": python.scan, "react": react.scan, "android": android.scan}


def scan(path: Path, framework: str = "") -> Scan:
    """Of several frameworks in one project, the one with the most elements is taken, unless one is named."""
    path = path.expanduser()
    if not path.exists():
        raise UsageError(f"{path} does not exist. Name an app's source folder, or one of its files.")
    wanted = "python" if framework in {"argparse", "click"} else framework
    scanners = [each for name, each in _SCANNERS.items() if wanted in ("", name)]
    for with_samples in (False, True):
        project = Project(path.resolve(), with_samples)
        found = [result for scanner in scanners if (result := scanner(project)).elements]
        if found:
            best, *others = sorted(found, key=lambda each: -len(each.elements))
            also = [f"It also holds {each.framework}: see --framework {each.framework}." for each in others]
            return replace(best, notes=[*project.notes, *also])
    looked_for = framework or "React components, argparse or click commands, or Android layouts"
    raise MemagenError(" ".join([f"Found no {looked_for} in {path}.", *list(project.notes)[:3]]))
