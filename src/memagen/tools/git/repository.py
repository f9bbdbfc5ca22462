"""Runs git on the workspace's repository, so that nothing in its config or attributes runs unconfined."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from memagen.catalog.tool import ToolError
from memagen.safety.paths import is_secret_like
from memagen.safety.sandbox import Access, Finished
from memagen.tools import Services

NOTHING_RUNS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "commit.gpgSign": "false",
    "log.showSignature": "false",
}
_PLAIN = {"color.ui": "never", "core.quotePath": "false"}
# The sandbox cannot see the person's own git settings, so those that shape a commit are carried in.
_CARRIED = re.compile(r"(user|author|committer)\.(name|email)|core\.(autocrlf|eol)|filter\..*")
_IDENTITY = re.compile("GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|EMAIL")
_NAMES_A_REPOSITORY = re.compile("GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE)")
_LONGEST_LISTING = 20_000_000


class Repository:
    def __init__(self, services: Services, workspace: Path) -> None:
        self.services = services
        self.workspace = workspace
        places = (workspace, *workspace.parents)
        top = next((each for each in places if (each / ".git").exists()), None)
        if top is None:
            raise ToolError(f'{workspace} is not in a git repository. "git init" in the shell makes one.')
        self.top = top
        self.environ = {k: v for k, v in services.environ.items() if not _NAMES_A_REPOSITORY.fullmatch(k)}
        # A command can write in the workspace, so no program there may stand in for git or its helpers.
        absolute = filter(os.path.isabs, os.get_exec_path(self.environ))
        outside = (each for each in absolute if not Path(each).resolve().is_relative_to(workspace))
        self.environ["PATH"] = os.pathsep.join(outside)
        if not (program := shutil.which("git", path=self.environ["PATH"])):
            raise ToolError("git is not installed, or not on PATH. Ask the user to install it.")
        self.program = program

    def ask(self, *arguments: str, optional: bool = False) -> str:
        """Runs outside the sandbox, so it is only for commands that start no program, hook or filter."""
        argv = [self.program, *arguments]
        done = subprocess.run(
            argv, cwd=self.top, env=self.environ, input=b"", capture_output=True, timeout=20
        )
        if done.returncode and not optional:
            raise ToolError(os.fsdecode(done.stderr).strip())
        return "" if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    @cached_property
    def settings(self) -> dict[str, str]:
        entries = (each.partition("\n") for each in self.ask("config", "-z", "--list").split("\0"))
        return {key: value for key, _, value in entries}

    @cached_property
    def folders(self) -> tuple[Path, ...]:
        """This worktree's own part of `.git`, and the part that all worktrees share."""
        named = self.ask("rev-parse", "--git-dir", "--git-common-dir").split("\n")
        return tuple((self.top / each).resolve() for each in named)

    @cached_property
    def access(self) -> Access:
        """Reads the repository and writes nothing."""
        own = Path(self.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
        ignored = Path(self.settings.get("core.excludesfile") or own).expanduser()
        carried = {key: value for key, value in self.settings.items() if _CARRIED.fullmatch(key)}
        carried["safe.directory"] = str(self.top)
        read: tuple[Path, ...] = (self.top, *self.folders)
        if ignored.is_absolute() and ignored.is_file():
            carried["core.excludesFile"] = str(ignored.resolve())
            read += (ignored,)
        env = {name: value for name, value in self.environ.items() if _IDENTITY.fullmatch(name)}
        for index, (key, value) in enumerate(carried.items()):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return Access(self.workspace, read=read, env=env | {"GIT_CONFIG_COUNT": str(len(carried))})

    async def git(self, *arguments: str, access: Access | None = None, limit: int = 30_000) -> str:
        argv = [self.program, *options(NOTHING_RUNS | _PLAIN), *arguments]
        return output_of(
            await self.services.sandbox.run(argv, access or self.access, limit=limit), arguments[0]
        )

    async def change(self, *arguments: str, read: tuple[Path, ...] = ()) -> str:
        """Runs git with `.git` writable."""
        access = replace(self.access, git=self.folders, read=self.access.read + read)
        return await self.git(*arguments, access=access)

    async def names(self, *arguments: str) -> list[str]:
        listing = await self.git(arguments[0], "-z", "--no-renames", *arguments[1:], limit=_LONGEST_LISTING)
        return listing.split("\0")[:-1]

    def pathspecs(self, paths: Sequence[str], without: Sequence[str] = ()) -> list[str]:
        """`paths` are in the workspace, and `without` are as git lists them."""
        for path in paths:
            if not Path(os.path.normpath(self.workspace / path)).is_relative_to(self.workspace):
                raise ToolError(f"{path} is outside the workspace. Give a path inside it.")
        # A leading colon would be read as git's own syntax, which can name the rest of the repository.
        plain = (f"./{path}" if path[:1] in ":" else path for path in paths)
        if self.workspace in (home := self.services.home).parents:
            without = [*without, str(home.relative_to(self.top))]
        return ["--", *plain, *(f":(top,exclude,literal){name}" for name in without)]

    async def status(self) -> str:
        text = await self.git("status", "--short", "--branch", *self.pathspecs(["."]))
        return text + "Nothing has changed." * (text.count("\n") < 2)

    async def diff(self, paths: Sequence[str], staged: bool = False, revision: str = "") -> str:
        if revision:
            base = _commits(revision)
        else:
            head = self.ask("rev-parse", "--verify", "HEAD", optional=True)
            base = head or self.ask("hash-object", "-t", "tree", "--stdin")
        diff = ("diff", "--no-ext-diff", "--no-textconv", "--submodule=short", *["--cached"] * staged, base)
        secrets = [*filter(is_secret_like, await self.names(*diff, "--name-only", *self.pathspecs(paths)))]
        text = await self.git(*diff, *self.pathspecs(paths, without=secrets)) or "No differences.\n"
        if not staged and not revision:
            new = await self.git("ls-files", "-o", "--exclude-standard", *self.pathspecs(paths), limit=2000)
            text += f"[Untracked, so not shown:\n{new}]\n" if new else ""
        return text + left_out(secrets)

    async def log(self, limit: int, path: str, revision: str) -> str:
        if not self.ask("rev-parse", "--verify", "HEAD", optional=True) and not revision:
            return "There are no commits yet."
        whole = path in ("", ".") and self.top == self.workspace
        log = ("log", f"--max-count={max(limit, 1)}", "--date=short", "--format=%h %ad %an:%d %s")
        text = await self.git(*log, _commits(revision or "HEAD"), *self.pathspecs([] if whole else [path]))
        return text or "No commit matches."


def options(settings: dict[str, str]) -> list[str]:
    return [word for key, value in settings.items() for word in ("-c", f"{key}={value}")]


def output_of(done: Finished, subcommand: str) -> str:
    if done.timed_out:
        raise ToolError(f"git {subcommand} took too long and was stopped.")
    if done.status:
        raise ToolError(f"git {subcommand} failed:\n{(done.output + done.errors).strip()}")
    return done.output


def left_out(secrets: Sequence[str]) -> str:
    return f"[Left out, as they may hold secrets: {', '.join(secrets[:20])}]" if secrets else ""


def _commits(revision: str) -> str:
    """Holds each end to a commit, since naming a file's content would show a hidden file."""
    if not re.fullmatch(r"[\w@.][^\s:]*", revision):
        raise ToolError(f'"{revision}" is not a revision. Give a commit, a branch or a range such as a..b.')
    ends = re.split(r"(\.\.\.?)", revision)
    return "".join(each if each.startswith(".") else f"{each or 'HEAD'}^{{commit}}" for each in ends)
