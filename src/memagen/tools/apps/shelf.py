"""The apps that the person added, which every process of one home shares."""

import os
import re
import secrets
import shlex
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import delete, insert, select

from memagen.catalog.tool import Precedence
from memagen.core.errors import UsageError, did_you_mean
from memagen.safety.patterns import split_url
from memagen.store.tables.apps import apps, script_runs
from memagen.tools import Services
from memagen.tools.apps.actions import slug
from memagen.tools.apps.app import App
from memagen.tools.apps.elements import Scan
from memagen.tools.apps.launching import program_of

_SAY_NOTHING = {"src", "app", "main", "res", "layout", "cli", "index", "init", "lib", "android", "source"}


@dataclass(frozen=True)
class Reach:
    """What the person said about reaching an app. The scan supplies the rest."""

    url: str = ""
    start: str = ""
    network: bool = False
    package: str = ""
    device: str = ""


class Shelf:
    def __init__(self, services: Services) -> None:
        self._services = services

    def all(self) -> list[App]:
        with self._services.store.read() as connection:
            return list(map(App.from_text, connection.scalars(select(apps.c.app).order_by(apps.c.name))))

    def get(self, name: str) -> App:
        found = {each.name: each for each in self.all()}
        if name not in found:
            hint = did_you_mean(name, found) or " `memagen apps list` shows them."
            raise UsageError(f'There is no app named "{name}".{hint}')
        return found[name]

    def propose(self, path: Path, scan: Scan, name: str, reach: Reach) -> App:
        """Adding a path again keeps its name and how it is reached, unless they are given anew."""
        path, held = path.expanduser().resolve(), self.all()
        same = (each for each in held if (each.path, each.framework) == (str(path), scan.framework))
        old = next((each for each in same if name in ("", each.name)), None)
        app = App(old.name if old else self._name(name, path, held), scan.framework, str(path), scan.elements)
        _require_fitting(reach, scan.framework)
        if scan.framework == "react":
            return replace(app, url=_url(reach.url or (old.url if old else scan.url)))
        if scan.framework == "android":
            package = reach.package or (old.package if old else scan.package)
            if not re.fullmatch(r"[A-Za-z]\w*(\.\w+)+", package, re.ASCII):
                raise UsageError("Give the app's id with --package, such as com.example.notes.")
            return replace(app, package=package, device=reach.device or (old.device if old else "android"))
        main, start = next(iter(scan.launches)), _argv(reach.start)
        if old and not start and main in old.programs and old.programs[main].is_given:
            start = list(old.programs[main].argv)
        programs = {key: program_of(each, path, start * (key == main)) for key, each in scan.launches.items()}
        return replace(app, programs=programs, network=reach.network)

    def add(self, app: App) -> None:
        with self._services.store.write() as connection:
            connection.execute(delete(apps).filter_by(name=app.name))
            connection.execute(
                insert(apps), {"name": app.name, "stamp": secrets.token_hex(8), "app": app.to_text()}
            )
            self._services.audit.append("app_add", actor="owner", target=app.name)

    def remove(self, name: str) -> None:
        """Its grants and its stored runs go with it."""
        grants = self._services.grants
        with self._services.store.write() as connection:
            connection.execute(delete(apps).filter_by(name=self.get(name).name))
            connection.execute(delete(script_runs).filter_by(app=name))
            for grant in grants.all():
                if grant.rule.identity.startswith(f"app/{name}/") or grant.rule.tool == f"{name}_*":
                    grants.revoke(grant.id, actor=grant.owner)
            self._services.audit.append("app_remove", actor="owner", target=name)

    def _name(self, given: str, path: Path, held: list[App]) -> str:
        """It begins each tool's name, so a rule for other tools must not come to cover this app's."""
        others = [each for each in self._services.catalog.entries if each.source.precedence != Precedence.APP]
        taken = {each.name.partition("_")[0] for each in others if "_" in each.name}
        taken |= {each.source.origin for each in others} | {each.name for each in held}
        if not given:
            words = (
                slug(each) for each in (path.stem if path.is_file() else path.name, *path.parent.parts[::-1])
            )
            name = next((each for each in words if each and each not in _SAY_NOTHING), "app")[:20].replace(
                "_", "-"
            )
            given = name if name not in taken else f"{name}-app"
        if not re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9_-]{0,23}", given):
            raise UsageError(f'"{given}" cannot name an app. Use up to 24 letters, digits, _ or -.')
        if given in taken:
            raise UsageError(
                f'The name "{given}" is in use. Choose another with --name, or remove its holder.'
            )
        return given


def _require_fitting(reach: Reach, framework: str) -> None:
    fitting = {"react": {"url"}, "android": {"package", "device"}}.get(framework, {"start", "network"})
    for key, value in vars(reach).items():
        if value and key not in fitting:
            flag = "command" if key == "start" else key
            raise UsageError(f"--{flag} does not apply to this app, whose framework is {framework}.")


def _url(typed: str) -> str:
    url = typed.strip() if "://" in typed else f"http://{typed.strip()}"
    if not split_url(url):
        raise UsageError(f'"{typed}" is not an http or https URL, such as http://localhost:5173.')
    return url if url.count("/") > 2 else f"{url}/"


def _argv(typed: str) -> list[str]:
    try:
        words = shlex.split(typed)
    except ValueError as error:
        raise UsageError(f"Cannot read --command: {error}.") from error
    if not words:
        return []
    if not (program := shutil.which(os.path.expanduser(words[0]))):
        raise UsageError(f'--command begins with "{words[0]}", which is no program here.')
    return [os.path.abspath(program), *(os.path.abspath(w) if os.path.isfile(w) else w for w in words[1:])]
