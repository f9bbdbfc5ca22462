"""The seccomp filter that closes what file rules leave open: sockets, io_uring and the kernel's keyrings."""

import errno
import os
import struct
from collections.abc import Sequence
from typing import NamedTuple

UNIX, INET, INET6, NETLINK = 1, 2, 10, 16


class _Machine(NamedTuple):
    architecture: int
    socket: int
    socketpair: int
    keyring_calls: tuple[int, ...]


_MACHINES = {
    "x86_64": _Machine(0xC000003E, 41, 53, (248, 249, 250)),
    "aarch64": _Machine(0xC00000B7, 198, 199, (217, 218, 219)),
    "riscv64": _Machine(0xC00000F3, 198, 199, (217, 218, 219)),
}
_IO_URING_SETUP = 425
_X32_CALLS = 0x40000000
_STREAM, _SEQPACKET = 1, 5
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06


def program(families: Sequence[int]) -> bytes:
    """A filter that allows sockets of these families alone. It is empty on a processor that is not known."""
    machine = _MACHINES.get(os.uname().machine)
    if machine is None:
        return b""
    allow = _step(_RETURN, 0x7FFF0000)
    refuse = _step(_RETURN, 0x50000 | errno.EPERM)
    absent = _step(_RETURN, 0x50000 | errno.ENOSYS)

    def one_of(values: Sequence[int]) -> bytes:
        return b"".join(_when(each, allow) for each in values) + refuse

    sockets = _step(_LOAD, _FIRST_ARGUMENT) + one_of(families)
    # One end of a datagram pair could still send to any named socket.
    pairs = _step(_LOAD, _SECOND_ARGUMENT) + _step(_AND, 0xF) + one_of((_STREAM, _SEQPACKET))
    native = (
        _step(_LOAD, _NUMBER)
        + _when(_X32_CALLS, absent, _IF_AT_LEAST)
        + b"".join(_when(each, absent) for each in (_IO_URING_SETUP, *machine.keyring_calls))
        + _when(machine.socket, sockets)
        + _when(machine.socketpair, allow if UNIX in families else pairs)
        + allow
    )
    return _step(_LOAD, _ARCHITECTURE) + _when(machine.architecture, native) + absent


def _step(code: int, value: int, otherwise_skip: int = 0) -> bytes:
    return struct.pack("HBBI", code, 0, otherwise_skip, value)


def _when(value: int, steps: bytes, test: int = _IF_EQUAL) -> bytes:
    return _step(test, value, len(steps) // 8) + steps
