"""Finds the buttons, inputs, links and routes of a React app, in JSX and TSX."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memagen.tools.apps.elements import Element, Scan
from memagen.tools.apps.scanning.project import Project
from memagen.tools.apps.scanning.react import routes
from memagen.tools.apps.scanning.react.controls import controls
from memagen.tools.apps.scanning.react.syntax import SUFFIXES, TAGS, Script, Scripts, Tag, walk
from memagen.tools.apps.scanning.react.texts import Spot, Texts

_TELLING = re.compile(r"</[\w.]*>|/>|FileRoute|react-router|RouteObject|\b(element|[cC]omponent|lazy):")
_MINIFIED_LINE = 5000


def scan(project: Project) -> Scan:
    files = [each for each in project.ending(*SUFFIXES) if _is_worth_reading(project.text(each))]
    if not files:
        return Scan("react", [])
    scripts = Scripts(project)
    texts = Texts(project, scripts)
    found: dict[tuple[object, ...], Element] = {}
    for file in files:
        script = scripts.at(file)
        try:
            for each in (*_of_script(script, texts), *_of_place(file, project)):
                key = (
                    (each.label,)
                    if each.kind == "route"
                    else (file, each.line, each.label, each.target, each.id)
                )
                found.setdefault(key, replace(each, file=project.name(file)))
        except (RecursionError, IndexError):  # A broken tree lacks children that its grammar promises.
            project.note(file, "was left out, as it is too deeply nested or broken")
        if script.root.has_error:
            line = next((each for each in walk(script.root) if each.is_error), script.root).start_point[0]
            project.note(file, f"has a syntax error near line {line + 1}; the rest was read")
    return Scan("react", list(found.values()), url=_usual_url(project))


def _is_worth_reading(text: str) -> bool:
    lines = text.count("\n") + 1
    return bool(_TELLING.search(text)) and len(text) / lines < _MINIFIED_LINE


def _of_script(script: Script, texts: Texts) -> Iterator[Element]:
    nodes = [each for each in walk(script.root) if each.type in {*TAGS, "object", "call_expression"}]
    tags = {each.id: Tag(each) for each in nodes if each.type in TAGS}
    listed = list(tags.values())
    for node in nodes:
        spot = Spot(script, node)
        if tag := tags.get(node.id):
            yield from controls(tag, spot, listed, texts)
        for path in routes.declared(spot, texts):
            yield Element("route", path, line=node.start_point[0] + 1, target=path)


def _of_place(file: Path, project: Project) -> Iterator[Element]:
    top = next((each for each in file.parents[:12] if (each / "package.json").is_file()), None)
    if (
        top
        and re.search(r'"next"\s*:', project.text(top / "package.json"))
        and (path := routes.of_file(file, top))
    ):
        yield Element("route", path, line=1, target=path)


def _usual_url(project: Project) -> str:
    manifest = next(filter(Path.is_file, (each / "package.json" for each in project.upwards())), None)
    text = project.text(manifest) if manifest else ""
    named = re.search(r'"(?:dev|start)":\s*"[^"]*(?:--port[ =]|-p |PORT=)(\d+)', text)
    usual = 5173 if '"vite"' in text else 3000
    return f"http://localhost:{named[1] if named else usual}/"
