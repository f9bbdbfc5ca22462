"""The bubblewrap back end: a command gets its own mounts, processes and loopback."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from memagen.safety.sandbox import seccomp
from memagen.safety.sandbox.backend import Enforcement, Launch, View

_TMP = Path("/tmp")
_ISOLATION = ("--die-with-parent", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL")
# Root does without a user namespace where it can, as in one it could not write another user's workspace.
_AS_ROOT = ("--cap-add", "CAP_DAC_OVERRIDE")
_AS_USER = ("--unshare-user",)


@dataclass(frozen=True)
class Bubblewrap:
    command: tuple[str, ...]

    enforces = Enforcement(
        "bubblewrap",
        confined=True,
        hides_secrets=True,
        protects_subfolders=True,
        sentence="bubblewrap: commands write only in the workspace, cannot change .git, "
        "and see neither your home folder, Memagen's home nor the network.",
    )

    def launch(self, argv: Sequence[str], view: View) -> Launch:
        options = [*self.command, *_mounts(view), "--chdir", str(view.folder)]
        families = [seccomp.INET, seccomp.INET6, seccomp.NETLINK]
        if not view.network:
            # The desktop's abstract sockets belong to the host's network, so only a private one has these.
            families.append(seccomp.UNIX)
            options.append("--unshare-net")
        # Through env, a missing program has the usual status 127.
        argv = ["/usr/bin/env", "--", *argv]
        if not (program := seccomp.program(families)):
            return Launch([*options, "--", *argv])
        reading, writing = os.pipe()
        os.write(writing, program)
        os.close(writing)
        return Launch([*options, "--seccomp", str(reading), "--", *argv], (reading,))


def probe(search_path: str) -> Bubblewrap | None:
    # The system's copy comes first, wherever it stands on PATH.
    folders = sorted(search_path.split(os.pathsep), key=lambda each: each not in ("/usr/bin", "/bin"))
    program = shutil.which("bwrap", path=os.pathsep.join(folders))
    if program is None:
        return None
    trial = ("--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":")
    for identity in (_AS_ROOT, _AS_USER) if os.geteuid() == 0 else (_AS_USER,):
        command = (program, *_ISOLATION, *identity)
        try:
            done = subprocess.run([*command, *trial], input=b"", capture_output=True, env={}, timeout=10)
        except (OSError, subprocess.TimeoutExpired):
            return None
        if done.returncode == 0:
            return Bubblewrap(command)
    return None


def _mounts(view: View) -> Iterator[str]:
    given = {*view.read, *view.write}
    empty = {*_scaffolding(view), *(each for each in view.hidden if each.is_dir())}
    mounts: dict[Path, tuple[str, ...]] = {
        _TMP: ("--bind", str(view.temp)),
        Path("/proc"): ("--proc",),
        Path("/dev"): ("--dev",),
    }
    mounts |= {each: ("--ro-bind-try", str(each)) for each in view.read}
    mounts |= {each: ("--bind", str(each)) for each in (view.temp, *view.write, *_pinned(view))}
    mounts |= {each: ("--ro-bind-try", str(each)) for each in view.frozen}
    mounts |= dict.fromkeys(view.hidden, ("--ro-bind", os.devnull))
    mounts |= dict.fromkeys(empty, ("--tmpfs",))
    for path in sorted(mounts, key=lambda each: len(each.parts)):
        yield from (*mounts[path], str(path))
    for path in empty | ({Path("/")} - given):
        yield from ("--remount-ro", str(path))


def _scaffolding(view: View) -> Iterator[Path]:
    """The folders in /tmp that only lead to a mount. Left writable, they would swallow a write silently."""
    given = {*view.read, *view.write, view.temp}
    if not given.isdisjoint((_TMP, _TMP.parent)):
        return
    for path in given:
        if _TMP in path.parents:
            top = _TMP / path.parts[2]
            # An earlier command may have left a link where the mount will go.
            if (view.temp / top.name).is_symlink():
                (view.temp / top.name).unlink()
            if top not in given:
                yield top


def _pinned(view: View) -> Iterator[Path]:
    """A mount point cannot be renamed, so these keep a protected folder from moving with its parent."""
    covers = {*view.frozen, *view.hidden}
    for path in covers:
        if path.name != ".git":
            for parent in path.parents:
                inside = any(each in parent.parents for each in view.write)
                if inside and covers.isdisjoint(parent.parents):
                    yield parent
