"""The connection to the accessibility bus: many questions at once, and no waiting for a hung program."""

import asyncio
import os
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import unquote

from dbus_fast import DBusFastError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from memagen.catalog.tool import ToolError

Ref: TypeAlias = tuple[str, str]
"""A program's name on the bus, and the path of one of its objects."""

PROPERTIES = "org.freedesktop.DBus.Properties"
DAEMON: Ref = ("org.freedesktop.DBus", "/org/freedesktop/DBus")
STALL_SECONDS = 4.0
REPLY_SECONDS = 1.0
_LAUNCHER: Ref = ("org.a11y.Bus", "/org/a11y/bus")
_CONNECT_SECONDS = 10
_IN_FLIGHT = 128
_BATCHES_AT_ONCE = 4


class Question(NamedTuple):
    ref: Ref
    interface: str
    member: str
    signature: str = ""
    body: Sequence[Any] = ()

    def message(self, serial: int) -> Message:
        (name, path), interface = self.ref, self.interface
        interface = interface if "." in interface else f"org.a11y.atspi.{interface}"
        fields = (name, path, interface, self.member)
        return Message(*fields, signature=self.signature, body=list(self.body), serial=serial, validate=False)


def get(ref: Ref, interface: str, name: str) -> Question:
    """One property. Never ask for all at once: that crashes a Qt program."""
    return Question(ref, PROPERTIES, "Get", "ss", (f"org.a11y.atspi.{interface}", name))


class Stalled(Exception):
    """A program has stopped answering."""


class Bus:
    def __init__(self, bus: MessageBus, on_signal: Callable[[Message], None]) -> None:
        self._bus = bus
        self._on_signal = on_signal
        self._waiting: dict[int, Callable[[Any], None]] = {}
        self._stalled: set[str] = set()
        self._room = asyncio.Semaphore(_BATCHES_AT_ONCE)
        self._outbox = bytearray()
        self._loop = asyncio.get_running_loop()
        bus.add_message_handler(self._receive)

    @property
    def connected(self) -> bool:
        return self._bus.connected

    def close(self) -> None:
        self._bus.disconnect()

    async def one(self, question: Question, seconds: float = STALL_SECONDS) -> Any:
        return (await self.ask([question], seconds))[0]

    async def ask(self, questions: Sequence[Question], seconds: float = STALL_SECONDS) -> list[Any]:
        """Of one program. An error's answer is None, and an empty reply's is True."""
        if not questions:
            return []
        if (program := questions[0].ref[0]) in self._stalled:
            raise Stalled
        answers: list[Any] = [None] * len(questions)
        done, left = asyncio.Event(), len(questions)
        unsent: Iterator[tuple[int, Question]] = enumerate(questions)

        def send_next() -> None:
            if (following := next(unsent, None)) is None or not self.connected:
                return
            at, question = following

            def take(answer: Any) -> None:
                nonlocal left
                answers[at], left = answer, left - 1
                if left:
                    send_next()
                else:
                    done.set()

            self._waiting[serial := self._bus.next_serial()] = take
            if not self._outbox:
                self._loop.call_soon(self._flush)
            self._outbox += question.message(serial)._marshall(False)

        async with self._room:
            for _ in range(min(_IN_FLIGHT, left)):
                send_next()
            while left:
                before = left
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        await done.wait()
                if left == before:
                    unsent = iter(())
                    if seconds >= STALL_SECONDS:
                        self._stalled.add(program)
                    raise Stalled
        return answers

    def _flush(self) -> None:
        """The library would write each message alone, which wakes the daemon and the program for each."""
        if not (self.connected and (line := self._bus._sock)):
            return
        try:
            del self._outbox[: line.send(self._outbox)]
        except BlockingIOError:
            pass
        except OSError:
            self.close()
        if self._outbox:
            self._loop.call_later(0.005, self._flush)

    def _receive(self, message: Message) -> bool:
        if self._stalled:
            if message.sender == DAEMON[0] and message.error_name:  # It has given up on a call.
                self._stalled.clear()
            self._stalled.discard(message.sender or "")
        if message.message_type is MessageType.SIGNAL:
            self._on_signal(message)
        elif take := self._waiting.pop(message.reply_serial, None):
            answer = None if message.error_name else message.body[0] if message.body else True
            take(answer.value if isinstance(answer, Variant) else answer)
        return True  # Or the library might write a reply into the middle of a question.


async def connect(
    environ: Mapping[str, str], on_signal: Callable[[Message], None], published: str, announce: bool
) -> Bus:
    """`published` is the bus's address as the X server has it, for a process outside the D-Bus session."""
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            address = environ.get("AT_SPI_BUS_ADDRESS") or await _from_session(environ, published, announce)
            return Bus(await MessageBus(address).connect(), on_signal)
    except (OSError, EOFError, DBusFastError, Stalled) as error:
        cause = getattr(error, "strerror", None) or str(error) or "no answer"
        raise ToolError(
            f"The desktop's accessibility bus cannot be reached ({cause}). Run Memagen inside the desktop "
            "session, with DISPLAY and DBUS_SESSION_BUS_ADDRESS set and at-spi2-core installed."
        ) from error


async def _from_session(environ: Mapping[str, str], published: str, announce: bool) -> str:
    """Qt shows no tree until someone announces assistive technology, as a screen reader does."""
    usual = os.path.join(environ.get("XDG_RUNTIME_DIR") or os.devnull, "bus")
    address = environ.get("DBUS_SESSION_BUS_ADDRESS")
    if not address and (published or not os.path.exists(usual)):
        if published:
            return published
        raise OSError("there is no D-Bus session")
    session = await MessageBus(address or f"unix:path={usual}").connect()
    bus, status = Bus(session, lambda signal: None), ("org.a11y.Status", "IsEnabled")
    # All at once: if this starts the service, Qt reads the switch as it comes up, and never again.
    questions = [
        Question(_LAUNCHER, PROPERTIES, "Get", "ss", status),
        *[Question(_LAUNCHER, PROPERTIES, "Set", "ssv", (*status, Variant("b", True)))] * announce,
        Question(_LAUNCHER, _LAUNCHER[0], "GetAddress"),
    ]
    try:
        was_enabled, *_, found = await bus.ask(questions, _CONNECT_SECONDS + 1)
        if not found:
            raise OSError("the session has no such service")
        if announce and was_enabled is False:
            await asyncio.sleep(1)  # For the programs that now join the bus.
        return str(found)
    finally:
        bus.close()


async def aside(address: str, question: Question) -> bool | None:
    """Asks over a private connection that is used once. None means that there was none to be had.

    GTK 3 runs a dialog's loop inside the call that opened it, and until the dialog closes it reads nothing
    more from that connection. On the bus, which all clients share, that would blind them all. And whatever
    else arrives on it, even a hang-up, deadlocks the program at the next key press. So the call carries our
    end of the socket, which then stays open for as long as the program holds the call.
    """
    loop = asyncio.get_running_loop()
    with socket.socket(socket.AF_UNIX) as line:
        line.setblocking(False)
        try:
            async with asyncio.timeout(STALL_SECONDS):
                await loop.sock_connect(line, unquote(address.removeprefix("unix:path=").partition(",")[0]))
                user = str(os.geteuid()).encode().hex().encode()
                # The ping ends the greeting, during which a socket that is passed would be dropped.
                ping = Question(question.ref, "org.freedesktop.DBus.Peer", "Ping").message(2)._marshall(False)
                greeting = (b"\0AUTH EXTERNAL %s\r\n" % user, b"NEGOTIATE_UNIX_FD\r\n", b"BEGIN\r\n" + ping)
                for said, agreed in zip(greeting, ((b"OK",), (b"AGREE",), (b"l", b"B")), strict=True):
                    await loop.sock_sendall(line, said)
                    if not (await loop.sock_recv(line, 1024)).startswith(agreed):
                        return None
            message = question.message(1)
            message.unix_fds = [line.fileno()]
            # The library connects only to a bus, so it is asked just for the bytes.
            socket.send_fds(line, [message._marshall(True)], message.unix_fds)
        except TimeoutError:
            raise Stalled from None
        except OSError:
            return None
        # The reply may wait for a dialog, or be lost as the program quits.
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(REPLY_SECONDS):
                reply = await loop.sock_recv(line, 1024)
                return reply[1] == MessageType.METHOD_RETURN.value if reply else None
        return True
