"""Pushes one branch with the person's credentials, and with none of the repository's own config."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from memagen.catalog.tool import ToolError
from memagen.core.config.confinement import SandboxSettings
from memagen.core.errors import did_you_mean
from memagen.safety.sandbox import Access, Sandbox, temporary_folder
from memagen.tools.git.checks import Hooks
from memagen.tools.git.repository import NOTHING_RUNS, Repository, options, output_of

_SECONDS = 600
_NETWORK_URL = re.compile(r"(?!file://)[^/]+:")


class Push:
    def __init__(
        self, repository: Repository, remote: str = "", branch: str = "", force: bool = False
    ) -> None:
        self._repository = repository
        settings = repository.settings
        if branch in ("", "HEAD"):
            branch = repository.ask("branch", "--show-current")
        self._branch, self._ref = branch, f"refs/heads/{branch}"
        self._commit = repository.ask("show-ref", "--verify", "--hash", self._ref, optional=True)
        if not self._commit or branch.startswith(("-", "+")):
            raise ToolError(f'There is no local branch "{branch}" with commits. Give a branch\'s plain name.')
        remotes = repository.ask("remote").split()
        usual = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
        chosen = (remote, *map(settings.get, usual), *remotes[: len(remotes) == 1])
        self._remote = next(filter(None, chosen), "origin")
        if self._remote not in remotes:
            raise ToolError(
                f'This repository has no remote "{self._remote}".{did_you_mean(self._remote, remotes)} '
                'The user adds one with "git remote add".'
            )
        self._url = repository.ask("remote", "get-url", "--push", "--", self._remote)
        self._tracking = f"refs/remotes/{self._remote}/{branch}"
        self._last_seen = repository.ask("show-ref", "--verify", "--hash", self._tracking, optional=True)
        self._force = force
        self.line = shlex.join(["git", "push", *["--force-with-lease"] * force, self._remote, branch])

    def preview(self) -> str:
        new = (self._commit, "--not", f"--remotes={self._remote}")
        commits = self._repository.ask("rev-list", "--oneline", "--max-count=20", *new, optional=True)
        return f"$ {self.line}\nto {re.sub('//[^/]*@', '//', self._url)}\n{commits}"

    async def send(self) -> str:
        repository = self._repository
        with temporary_folder() as folder:
            update = f"{self._ref} {self._commit} {self._ref} {self._last_seen or '0' * len(self._commit)}\n"
            hooks = Hooks(repository, Path(folder).resolve())
            if problem := await hooks.run("pre-push", self._remote, self._url, stdin=update):
                raise ToolError(f"Nothing was pushed. {problem}")
        with temporary_folder() as folder:
            report = await self._send_from(Path(folder).resolve())
        await repository.change("update-ref", "-m", "update by push", self._tracking, self._commit)
        if f"branch.{self._branch}.remote" not in repository.settings:
            repository.ask("config", f"branch.{self._branch}.remote", self._remote, optional=True)
            repository.ask("config", f"branch.{self._branch}.merge", self._ref, optional=True)
        return report

    async def _send_from(self, empty: Path) -> str:
        """Pushes from a new repository, which borrows the objects and has no config or hooks of its own."""
        repository, services = self._repository, self._repository.services
        shared, hashes = repository.folders[1], repository.ask("rev-parse", "--show-object-format")
        repository.ask("init", "--bare", "--template=", f"--object-format={hashes}", str(empty))
        (empty / "objects/info/alternates").write_bytes(os.fsencode(shared / "objects"))
        with suppress(FileNotFoundError):
            shutil.copyfile(shared / "shallow", empty / "shallow")
        if _NETWORK_URL.match(self._url):
            # Credential helpers and the SSH agent are out of the sandbox's reach.
            sandbox, url = Sandbox(SandboxSettings(backend="none"), services.home, {}), self._url
            access = Access(empty, env={**repository.environ, "GIT_ALLOW_PROTOCOL": "https:http:ssh:git"})
        else:
            # A remote on this disk runs its own hooks here, so it is pushed to from inside the sandbox.
            sandbox, folder = services.sandbox, self._local_folder()
            url = str(folder)
            access = replace(repository.access, read=(*repository.access.read, empty), git=(folder,))
        lease = [f"--force-with-lease={self._ref}:{self._last_seen}"] * self._force
        git = (repository.program, *options(NOTHING_RUNS), f"--git-dir={empty}")
        push = ("push", *lease, "--", url, f"{self._commit}:{self._ref}")
        done = await sandbox.run([*git, *push], access, timeout=_SECONDS, merge=True)
        return output_of(done, "push").replace(self._commit, self._branch).strip()

    def _local_folder(self) -> Path:
        named = unquote(self._url.removeprefix("file://")) if self._url.startswith("file://") else self._url
        path = self._repository.top / Path(named).expanduser()
        for folder in (path / ".git", path, Path(f"{path}.git")):
            if (folder / "HEAD").is_file() and (folder / "objects").is_dir():
                return folder.resolve()
        raise ToolError(f'The remote "{self._remote}" is {path}, which is not a git repository.')
