"""The checkout, as git sees it. Commits are made aside, and reach the working tree only by a fast-forward.

A rollback runs this while the rest of Memagen may be broken, so it imports only what no patch can change.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from memagen.core.errors import MemagenError, UsageError

_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "commit.gpgSign=false", "gc.auto=0"),
    *("maintenance.auto=false", "merge.verifySignatures=false", "rerere.enabled=false"),
    *("apply.ignoreWhitespace=no", "core.quotePath=true", "diff.suppressBlankEmpty=false"),
)
_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Memagen"), ("EMAIL", "memagen@localhost"))
}


class GitError(MemagenError):
    """A git command failed."""


@dataclass(frozen=True)
class Checkout:
    top: Path

    @classmethod
    def at(cls, folder: str | None) -> "Checkout":
        if not folder:
            raise UsageError('Name a git clone of Memagen in config.toml: [selfmod] checkout = "~/memagen"')
        top = Path(folder).expanduser()
        if not (top.is_absolute() and (top / ".git").exists() and (top / "src/memagen").is_dir()):
            raise UsageError(
                f"[selfmod] checkout must be the full path of a git clone of Memagen, not {top}."
            )
        return cls(top.resolve())

    def git(self, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", "-C", str(self.top), "--literal-pathspecs", *settings, *arguments],
                input=stdin.encode(errors="surrogateescape"),
                capture_output=True,
                env={**inherited, **_IDENTITY, "LC_ALL": "C", **(env or {})},
                start_new_session=True,  # Ctrl-C must not leave the working tree half written.
            )
        except FileNotFoundError as error:
            raise UsageError("Self-modification needs git. Install it.") from error
        if done.returncode:
            said = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise GitError(f"git {arguments[0]} failed: {said[:2000]}")
        return done.stdout.decode(errors="surrogateescape")

    def commit_of(self, revision: str = "HEAD") -> str:
        return self.git("rev-parse", "--verify", revision).strip()

    def branch(self) -> str:
        if name := self.git("branch", "--show-current").strip():
            return name
        raise MemagenError(f"{self.top} is on no branch. Switch to one with `git switch`.")

    def require_branch(self, name: str) -> None:
        if (current := self.branch()) != name:
            raise MemagenError(f"The change is for the branch {name}, and {self.top} is on {current}.")

    def contains(self, commit: str) -> bool:
        return not self.git("rev-list", "-1", commit, "^HEAD", "--")

    def files(self, commit: str) -> list[str]:
        return self.git("ls-tree", "-r", "-z", "--name-only", commit).split("\0")[:-1]

    def changed(self, old: str, new: str) -> list[str]:
        return self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new).split("\0")[:-1]

    def diff(self, old: str, new: str, *options: str) -> str:
        return self.git("diff-tree", "-r", "-p", "--no-ext-diff", "--no-textconv", *options, old, new)

    def commit_patch(self, base: str, patch: str, message: str, *options: str) -> str:
        with TemporaryDirectory(prefix="memagen-") as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.git("read-tree", base, env=index)
            self.git("apply", "--cached", "--whitespace=nowarn", *options, stdin=patch, env=index)
            tree = self.git("write-tree", env=index).strip()
        return self.git("commit-tree", tree, "-p", base, stdin=message).strip()

    @contextmanager
    def worktree(self, commit: str, folder: Path) -> Iterator["Checkout"]:
        try:
            self.git("worktree", "add", "--quiet", "--detach", str(folder), commit)
            yield Checkout(folder)
        finally:
            self.remove_worktree(folder)

    def remove_worktree(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        if f"worktree {folder}\n" in self.git("worktree", "list", "--porcelain"):
            self.git("worktree", "remove", "--force", "--force", str(folder))

    def require_untouched(self, paths: Sequence[str]) -> None:
        options = ("--porcelain", "-z", "--no-renames", "--ignored", "--untracked-files=all")
        listed = self.git("status", *options, "--", *paths) if paths else ""
        if busy := [entry[3:] for entry in listed.split("\0") if entry]:
            raise MemagenError(
                f"{self.top} has uncommitted work in {', '.join(busy[:5])}, so nothing was changed. "
                "Commit or stash it first."
            )

    def advance(self, commit: str) -> None:
        """Moves the branch and its files on to a descendant."""
        self.require_untouched(self.changed("HEAD", commit))
        self.git("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit)
