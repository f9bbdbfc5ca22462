"""Takes back a command's changes to the parts of `.git` that make git run programs.

What the command wrote is moved aside and never deleted, as it may be the person's own edit.
"""

import os
import stat

State = tuple[int, "bytes | dict[str, State]"] | None
"""A mode, with a file's bytes, a link's target or a folder's entries. None is nothing there."""
Snapshot = dict[str, State]

_RUNS_PROGRAMS = ("hooks", "config", "config.worktree", "commondir")
_PLAIN_SETTING = (
    rb'\[(core|user|extensions|(remote|branch) "[\w./-]+")\]|\t(repositoryformatversion|filemode|bare|'
    rb"logallrefupdates|ignorecase|precomposeunicode|symlinks|objectformat|refstorage|name|email|url|fetch|"
    rb"remote|merge) = [^\\\r]*"
)


def snapshot(git: str) -> Snapshot:
    """The guarded paths of this `.git`, which may be a folder, a file, a link or not there yet."""
    if not _is_folder(git):
        return {git: _state(git)}
    folders = [git]
    for folder, inner, files in os.walk(os.path.join(git, "modules")):
        if "HEAD" in files:
            folders.append(folder)
            inner[:] = [each for each in inner if each == "modules"]
    paths = (os.path.join(folder, name) for folder in folders for name in _RUNS_PROGRAMS)
    return {path: _state(path) for path in paths}


class Guard:
    def __init__(self, git: str, before: Snapshot) -> None:
        self._git = git
        self._before = before
        # An open folder can be found again after a rename.
        self._folder = os.open(git, os.O_RDONLY) if git not in before and _is_folder(git) else None
        self._mode = 0 if self._folder is None else os.fstat(self._folder).st_mode

    def restore(self) -> list[str]:
        """A sentence for each thing that was taken back."""
        try:
            if self._before == {self._git: None} and _is_folder(self._git):
                wanted = self._disarmed()
            else:
                wanted = self._before
                self._move_back()
            changed = [path for path, state in wanted.items() if _put_back(path, state)]
        except OSError as error:
            return [f"Could not check {self._git} ({error.strerror}). Look at its hooks and config yourself."]
        return [f"Only the git tools may change {path}, so the sandbox restored it." for path in changed]

    def _move_back(self) -> None:
        if self._folder is None:
            return
        original = os.fstat(self._folder)
        if original.st_mode != self._mode:
            os.fchmod(self._folder, self._mode)
        if os.path.lexists(self._git) and os.path.samestat(original, os.lstat(self._git)):
            return
        _put_back(self._git, None)
        if original.st_nlink:
            os.rename(os.readlink(f"/proc/self/fd/{self._folder}"), self._git)

    def _disarmed(self) -> Snapshot:
        """A repository that the command made is kept, without its hooks or any but plain settings."""
        import re

        os.chmod(self._git, os.stat(self._git).st_mode | 0o700)
        wanted: Snapshot = {}
        for path, state in snapshot(self._git).items():
            match os.path.basename(path), state:
                case "hooks", (mode, dict(hooks)):
                    wanted[path] = mode, {name: hooks[name] for name in hooks if name.endswith(".sample")}
                case "config", (mode, bytes(text)) if stat.S_ISREG(mode):
                    plain = (line for line in text.split(b"\n") if re.fullmatch(_PLAIN_SETTING, line))
                    wanted[path] = mode, b"".join(line + b"\n" for line in plain)
                case _:
                    wanted[path] = None
        return wanted


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _state(path: str) -> State:
    try:
        mode = os.lstat(path).st_mode
        if stat.S_ISDIR(mode):
            return mode, {name: _state(os.path.join(path, name)) for name in os.listdir(path)}
        if stat.S_ISLNK(mode):
            return mode, os.readlink(os.fsencode(path))
        if stat.S_ISREG(mode):
            with open(path, "rb") as file:
                return mode, file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, RecursionError):
        return 0, b""
    return mode, b""


def _put_back(path: str, state: State) -> bool:
    parent = os.path.dirname(path)
    # A parent that has become a link would lead these writes out of the workspace.
    if _state(path) == state or os.path.realpath(parent) != parent or not os.path.isdir(parent):
        return False
    if os.path.lexists(path):
        os.rename(path, f"{path}.refused-{os.urandom(4).hex()}")
    _write(path, state)
    return True


def _write(path: str, state: State) -> None:
    match state:
        case (mode, dict(entries)):
            os.mkdir(path)
            for name, entry in entries.items():
                _write(os.path.join(path, name), entry)
            os.chmod(path, stat.S_IMODE(mode))
        case (mode, bytes(target)) if stat.S_ISLNK(mode):
            os.symlink(target, path)
        case (mode, bytes(content)) if stat.S_ISREG(mode):
            with open(path, "xb") as file:
                file.write(content)
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
