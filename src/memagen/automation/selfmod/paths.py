"""Which paths a patch may not touch, and why."""

import re
import unicodedata
from collections.abc import Iterator
from fnmatch import fnmatchcase

from memagen.automation.selfmod.names import FOLDERS
from memagen.safety.paths import is_secret_like

_PACKAGE = "src/memagen/"
# A name stands for its module, for a package of that name, and for every other file that Python or
# mypy would take for it. All are in lower case.
_MODULES = {
    "the safety code": (
        *("safety", "core/approval", "core/config/confinement", "catalog/granting"),
        *("cli/approver", "cli/typed_phrase", "server/guard", "server/gateway/asking"),
        *(f"cli/commands/{name}" for name in ("approvals", "audit", "grants", "toggles", "vault")),
        *(f"server/web/{name}" for name in ("app", "public", "sign_in")),
        *(f"server/web/routes/{name}" for name in ("inbox", "safety", "toggles")),
    ),
    "a tool's own guards": (
        *("tools/desktop/own", "tools/desktop/pace", "tools/desktop/launching", "tools/git/repository"),
        *("tools/browser/traffic", "tools/browser/tunnel", "tools/fetch/onward", "tools/fetch/secrets"),
    ),
    "the dispatcher": ("catalog/dispatch",),
    "the runtime, which wires the guards": ("runtime",),
    "the store's format and migrations": ("store/migrations", "store/revisions", "store/tables"),
    "self-modification": (
        *("automation/selfmod", "cli/commands/selfmod", "core/config/selfmod", "server/web/routes/selfmod"),
    ),
    "the canaries": ("timeline/comparing",),
    "the kill switch": ("cli/commands/stop", "cli/commands/start"),
    "what a stop or a rollback needs in order to start": (
        *("__init__", "__main__", "automation/__init__", "core/__init__", "core/errors", "core/home"),
        *("cli/__init__", "cli/commands/__init__", "cli/opening", "cli/output"),
    ),
    "the built web page": ("server/web/static",),
}
_PLACES = {
    **{f"{_PACKAGE}{name}": what for what, modules in _MODULES.items() for name in modules},
    **{f"web/src/{name}": "the safety code" for name in ("safety", "inbox", "chat/asking", "shell/signin")},
    "web/src/selfmod": "self-modification",
    "scripts": "the project's scripts",
}
# Globs for any part of a path.
_NAMES = {
    "the set-up of the tests": ("conftest", "conftest.py*"),
    "CI": (".ci", ".github", ".gitlab*", ".circleci", ".travis*", "jenkinsfile", "azure-pipelines*"),
    "packaging or dependencies": (
        *("pyproject.toml", "setup.cfg", "manifest.in", "hatch_build.py", "hatch.toml", "uv.toml"),
        *("*requirements*.txt", "*requirements*.in", "constraints*.txt", "pipfile", "*.lock", "pylock*.toml"),
        *("pip.conf", "environment.y*ml", "*.dist-info", "*.egg-info", "*.egg-link", "*.egg", "*.whl"),
        *("package.json", "*-lock.json", "*-lock.yaml", "npm-shrinkwrap.json", "node_modules"),
    ),
    "what Python runs or loads unseen": (
        *("sitecustomize", "sitecustomize.py*", "usercustomize", "usercustomize.py*", "*.pth", "pyvenv.cfg"),
        *("__pycache__", "*.pyc", "*.pyo", "*.pyd", "*.so", "*.dylib", "*.dll"),
    ),
    "a tool's settings": (
        *("pytest.ini", "pytest.toml", "tox.ini", "tox.toml", "noxfile.py", "ruff.toml", "mypy.ini"),
        *("alembic.ini", "tsconfig*.json", "biome.json*", "*.config.*s", "*.pyi", "py.typed", ".*"),
    ),
}
_GUARD_TEST = re.compile(
    r"(test_)?(safety|safe_defaults|selfmod|canar(y|ies)|guards?|gate|invariants|dispatch(er)?|kill_switch"
    r"|audit)(\..*)?"
)
_PROSE = re.compile(r".*\.(md|rst|txt)|licen[cs]e|notice|authors|changelog|readme")
_ODD_PART = re.compile(r"|-.*| .*|.*[ .]|.*~\d.*|.*[\\:\"*?<>|].*|(con|nul|aux|prn|com\d|lpt\d)(\..*)?")


def folded(path: str) -> str:
    """As a file system that ignores case and composition sees it."""
    return unicodedata.normalize("NFKC", path).casefold()


def is_test(path: str) -> bool:
    return bool(re.fullmatch(r"tests/.*|web/.*\.(test|spec)\.\w+", folded(path)))


def objection(path: str) -> str | None:
    """Why a patch may not touch this path, as a sentence."""
    return next(_objections(path), None)


def protection(path: str) -> str | None:
    """What a protected path is part of."""
    path = folded(path)
    parts = path.removesuffix("/.gitkeep").split("/")
    for place, what in _PLACES.items():
        if re.match(rf"{re.escape(place)}($|/|\.(?!md$))", path) or place.startswith(f"{path}/"):
            return what
    for what, globs in _NAMES.items():
        if any(fnmatchcase(part, glob) for part in parts for glob in globs):
            return what
    if parts[0] == "tests" and any(map(_GUARD_TEST.fullmatch, parts)):
        return "the tests of the guards"
    return None


def _objections(path: str) -> Iterator[str]:
    parts = folded(path).split("/")
    if path.startswith(("/", "~")) or ".." in parts:
        yield "A path must lie inside the checkout, and be written without `..`."
    if not path.isprintable() or len(path) > 240 or any(map(_ODD_PART.fullmatch, parts)):
        yield "File systems read this name in different ways. Use a plain one."
    if is_secret_like(path):
        yield "By its name, it holds secrets."
    if what := protection(path):
        yield f"It is part of {what}."
    top, name = parts[0], parts[-1]
    if top in FOLDERS and not path.startswith(f"{top}/"):
        yield f"It would stand in for the folder {top}/."
    if top == "src" and not path.startswith(_PACKAGE):
        yield f"Outside {_PACKAGE}, it could stand in for a module."
    if (top == "src" or name.endswith(".py")) and not path.isascii():
        yield "A name in the code must be ASCII, so that it cannot pass for another."
    at_a_top = top not in FOLDERS or (
        top == "web" and parts[1:2] not in (["src"], ["public"], ["index.html"])
    )
    if top == "memagen" or (at_a_top and not _PROSE.fullmatch(name)):
        yield "Only prose may go here, since any other file could configure a tool or stand in for a module."
