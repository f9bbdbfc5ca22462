"""The keeper's life: start the command, wait for its end or Memagen's, and end what is left."""

import _thread
import ctypes
import marshal
import os
import signal
import struct
import sys

from . import repository

_PARENT_DEATH_SIGNAL, _SET_SECCOMP, _CHILD_SUBREAPER, _NO_NEW_PRIVILEGES = 1, 22, 36, 38
_LANDLOCK_RESTRICT_SELF = 446
_CAPABILITY_VERSION, _DAC_OVERRIDE = 0x20080522, 1 << 1


def main() -> None:
    lifeline, plan = map(int, sys.argv[1:])
    with open(plan, "rb") as file:
        argv, folder, environment, ruleset, program, repositories = marshal.loads(file.read())
    os.set_inheritable(lifeline, False)
    guards = [repository.Guard(path, before) for path, before in repositories]
    _prctl(_CHILD_SUBREAPER, 1)
    child = os.fork()
    if child == 0:
        _become(argv, folder, environment, ruleset, program)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: _kill(child))
    _thread.start_new_thread(_watch, (lifeline, child))
    while (ended := os.wait())[0] != child:
        pass
    _kill(-child)
    _end_orphans()
    notes = [note for guard in guards for note in guard.restore()]
    status = os.waitstatus_to_exitcode(ended[1])
    try:
        os.write(2, os.fsencode("".join(f"\n[{note}]" for note in notes)))
    finally:
        os._exit(128 - status if status < 0 else status or int(bool(notes)))


def _become(argv: list[str], folder: str, environment: dict[str, str], ruleset: int, program: bytes) -> None:
    try:
        os.setsid()
        os.chdir(folder)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        if ruleset >= 0:
            _confine(ruleset, program)
        _prctl(_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        os.execve(_find(argv[0], environment["PATH"]), argv, environment)
    except OSError as error:
        os.write(2, os.fsencode(f"Cannot run {argv[0]}: {error.strerror}.\n"))
    except ValueError:
        os.write(2, b"The command holds a NUL or a broken character. Write it as an escape.\n")
    finally:
        os._exit(127)


def _find(program: str, search_path: str) -> str:
    places = () if "/" in program else (os.path.join(each, program) for each in search_path.split(":"))
    return next((each for each in places if os.path.isfile(each) and os.access(each, os.X_OK)), program)


def _confine(ruleset: int, program: bytes) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    _prctl(_NO_NEW_PRIVILEGES, 1)
    # Root keeps only what it needs to write a workspace that another user owns.
    header = struct.pack("Ii", _CAPABILITY_VERSION, 0)
    if libc.capset(header, struct.pack("6I", _DAC_OVERRIDE, _DAC_OVERRIDE, 0, 0, 0, 0)):
        _check(libc.capset(header, bytes(24)))
    _check(libc.syscall(*map(ctypes.c_long, (_LANDLOCK_RESTRICT_SELF, ruleset, 0))))
    os.close(ruleset)
    steps = ctypes.create_string_buffer(program)
    description = ctypes.create_string_buffer(struct.pack("HP", len(program) // 8, ctypes.addressof(steps)))
    _prctl(_SET_SECCOMP, 2, ctypes.addressof(description))


def _prctl(option: int, first: int, second: int = 0) -> None:
    if sys.platform == "linux":
        _check(ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), f"the sandbox failed ({os.strerror(ctypes.get_errno())})")


def _watch(lifeline: int, child: int) -> None:
    os.read(lifeline, 1)
    _kill(child)


def _kill(process: int) -> None:
    try:
        os.kill(process, signal.SIGKILL)
    except OSError:
        return


def _end_orphans() -> None:
    """On Linux, whatever left the process group becomes the keeper's child when its own parent dies."""
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for name in os.listdir("/proc"):
                    if name.isdigit() and _parent_of(name) == os.getpid():
                        _kill(int(name))
                os.wait()
    except ChildProcessError:
        return


def _parent_of(process: str) -> int:
    try:
        with open(f"/proc/{process}/stat", "rb") as file:
            return int(file.read().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return 0
