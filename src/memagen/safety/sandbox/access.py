"""Works out, from what a caller asks for, the files and the environment that a command gets."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memagen.core.config.confinement import SandboxSettings
from memagen.safety.paths import SECRET_FOLDERS, installation, is_secret_name
from memagen.safety.sandbox import toolchains
from memagen.safety.sandbox.backend import View
from memagen.safety.sandbox.hiding import fewest

_INHERITED = re.compile(
    r"PATH|LANG|LANGUAGE|LC_\w+|TZ|USER|LOGNAME|VIRTUAL_ENV|CONDA_PREFIX|JAVA_HOME|GOROOT|NVM_DIR"
    r"|(PYENV|RBENV)_(ROOT|VERSION)|(ASDF|MISE)_DATA_DIR|VOLTA_HOME|(RUSTUP|CARGO)_HOME|DEVELOPER_DIR"
)
_CERTIFICATES = re.compile(r"SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|PIP_CERT")
_ROUTES = re.compile(r"(HTTPS?|ALL|NO)_PROXY|(PIP|UV)_INDEX_URL|NPM_CONFIG_REGISTRY|GOPROXY", re.IGNORECASE)
_QUIET = {
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "PYTHONUNBUFFERED": "1",
}
_NOT_SEARCHED = frozenset({"node_modules", "site-packages", "__pycache__"})


@dataclass(frozen=True)
class Access:
    """What a command may do. By default it reads the workspace and changes nothing."""

    workspace: Path
    writable: bool = False
    hide_secrets: bool = False
    network: bool = False
    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    git: tuple[Path, ...] = ()
    """Repositories' own folders, writable but for their hooks and config. For the git tools alone."""
    env: Mapping[str, str] = field(default_factory=dict)
    temp: Path | None = None
    """A temporary folder that several commands share. Without it, each has its own."""


def view_of(
    access: Access, temp: Path, settings: SandboxSettings, home: Path, environ: Mapping[str, str]
) -> tuple[View, list[Path]]:
    """The view, and each `.git` in the folders that it may write."""
    workspace = access.workspace.resolve()
    opened = _outermost(each.resolve() for each in (*access.write, *[workspace] * access.writable))
    write = _outermost((*opened, *access.git))
    asked = _outermost(each.resolve() for each in (workspace, *access.read, *write))
    shared = _outermost((*asked, *_readable(access, workspace, settings, environ)))
    # A workspace inside the home is given by itself, as the home is covered.
    inside_home = (each for each in asked if home in each.parents)
    read = [each for each in (*shared, *inside_home) if not _inside(each, write)]

    repositories, secrets = _survey(asked if access.hide_secrets else opened, home)
    repositories = [each for each in repositories if _inside(each, opened)]
    hidden = [*toolchains.machine_keys(), *(fewest(secrets) if access.hide_secrets else ())]
    for each in shared:
        if home.is_relative_to(real := each.resolve()):
            hidden.append(each / home.relative_to(real))
    frozen = [each for each in (*map(Path.resolve, repositories), *installation()) if _inside(each, opened)]
    frozen += (each / name for each in access.git for name in ("hooks", "config"))
    frozen = [each for each in frozen if each not in access.git and not each.is_symlink()]
    view = View(workspace, temp, home, tuple(read), write, tuple(frozen), _outermost(hidden), access.network)
    return view, repositories


def environment_of(
    access: Access, temp: Path, settings: SandboxSettings, environ: Mapping[str, str]
) -> dict[str, str]:
    def inherited(name: str, value: str) -> bool:
        # An address with an @ in it carries a password.
        for_network = _CERTIFICATES.fullmatch(name) or (_ROUTES.fullmatch(name) and "@" not in value)
        return bool(_INHERITED.fullmatch(name) or name in settings.env or (access.network and for_network))

    kept = {name: value for name, value in environ.items() if inherited(name, value)}
    private = {"HOME": str(temp), "TMPDIR": str(temp)}
    return {"PATH": os.defpath, **_QUIET, **_rust(environ), **private, **kept, **access.env}


def _readable(
    access: Access, workspace: Path, settings: SandboxSettings, environ: Mapping[str, str]
) -> Iterator[Path]:
    yield from map(Path, toolchains.SYSTEM)
    yield from toolchains.on_path(os.get_exec_path(environ), workspace, _user_home(environ).resolve())
    yield from toolchains.of_virtualenvs(workspace)
    yield from _main_repository(workspace)
    named = [*settings.read, _rust(environ).get("RUSTUP_HOME", "")]
    if access.network:
        named += (environ[name] for name in environ if _CERTIFICATES.fullmatch(name))
        named.append(os.path.realpath("/etc/resolv.conf"))
    for each in map(os.path.expanduser, named):
        if os.path.isabs(each):
            yield from (Path(os.path.normpath(each)), Path(os.path.realpath(each)))


def _user_home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or os.path.expanduser("~"))


def _rust(environ: Mapping[str, str]) -> dict[str, str]:
    """Rust's tools look for themselves under HOME, which a command does not share."""
    usual = {"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo"}
    places = {name: environ.get(name) or str(_user_home(environ) / usual[name]) for name in usual}
    return {name: place for name, place in places.items() if os.path.isdir(place)}


def _main_repository(workspace: Path) -> Iterator[Path]:
    """A linked worktree's history, believed only when that repository names this worktree in turn."""
    with suppress(OSError, ValueError):
        own = (workspace / (workspace / ".git").read_text().removeprefix("gitdir:").strip()).resolve()
        named = (own / (own / "gitdir").read_text().strip()).resolve()
        if named == workspace / ".git" and own.parent.name == "worktrees" and not _inside(own, [workspace]):
            yield own.parent.parent


def _survey(roots: Iterable[Path], home: Path) -> tuple[list[Path], list[Path]]:
    """Each `.git`, and each secret-like file or folder."""
    repositories: list[Path] = []
    secrets: list[Path] = []
    roots = tuple(roots)
    pending, closed = list(map(str, roots)), str(home)
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.name == ".git":
                    repositories.append(Path(entry.path))
                elif entry.name.lower() in SECRET_FOLDERS or (is_secret_name(entry.name) and entry.is_file()):
                    secrets.append(Path(os.path.realpath(entry.path)))
                elif entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_SEARCHED:
                    pending += [entry.path] * (entry.path != closed)
    return repositories, [each for each in secrets if _inside(each, roots)]


def _inside(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.parts[: len(each.parts)] == each.parts for each in folders)


def _outermost(paths: Iterable[Path]) -> tuple[Path, ...]:
    """Those that exist, without any that another contains."""
    kept: list[Path] = []
    for path in sorted(set(paths), key=lambda each: each.parts):
        if not _inside(path, kept[-1:]) and os.path.exists(path):
            kept.append(path)
    return tuple(kept)
