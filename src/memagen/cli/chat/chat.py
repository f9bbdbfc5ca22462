"""Sends each typed line where it belongs: to a question, the running turn, a command or a new turn."""

import asyncio
import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from prompt_toolkit.patch_stdout import patch_stdout
from rich.text import Text

from memagen import __version__
from memagen.agent.conversation import Conversation
from memagen.automation.recipes.runs import Runs
from memagen.cli.approver import TerminalApprover
from memagen.cli.chat.attachments import ChatCompleter, attaches, read_attachments
from memagen.cli.chat.screen import Interrupted, Screen
from memagen.cli.chat.slash import COMMANDS
from memagen.cli.commands.recipes import headlines
from memagen.core.errors import MemagenError, UsageError, did_you_mean
from memagen.runtime import Runtime

_COMMAND = re.compile(r"(/[a-z]+)(?:\s+(.*))?", re.DOTALL)


class Chat:
    conversation: Conversation

    def __init__(self, runtime: Runtime, rules: Sequence[str]) -> None:
        self.runtime = runtime
        self._rules = rules
        self._screen = Screen(runtime.log.messages(latest=200), ChatCompleter(COMMANDS, runtime.workspace))
        self._approver = TerminalApprover(self._ask, lambda text: self._screen.print(Text.from_ansi(text)))
        self._waiting: deque[str] = deque()
        self._working: asyncio.Task[None] | None = None
        self._answer: asyncio.Future[str] | None = None
        self._in_turn = False
        self._dreaming: asyncio.Task[None] | None = None

    async def run(self, session: str) -> None:
        runtime, screen = self.runtime, self._screen
        self.conversation = await runtime.conversation(
            runtime.caller(session, self._rules, self._approver), screen.show
        )
        screen.say(
            f"Memagen {__version__} · {self.conversation.session.model.name} · {runtime.workspace}", "bold"
        )
        screen.say(
            f"{'Going on with session ' + session + '. ' if session else ''}/help lists the commands.", "dim"
        )
        for line in headlines(Runs(runtime).needing_a_person()):
            screen.say(line, "yellow")
        runtime.finder.prepare()
        self._rest()
        try:
            with patch_stdout(raw=True), suppress(EOFError):
                await self._read_lines()
        finally:
            await _end(self._working)
            await _end(self._dreaming)
            await self.conversation.aclose()
        if self.conversation.session.has_begun:
            screen.say(f"To go on later: memagen --session {self.conversation.session.id}", "dim")

    async def begin_again(self) -> None:
        model = self.conversation.session.model
        await self.conversation.aclose()
        caller = self.runtime.caller("", self._rules, self._approver)
        self.conversation = await Conversation.open(self.runtime, caller, model, self._screen.show)

    async def _read_lines(self) -> None:
        interrupts = 0
        while True:
            try:
                line = await self._screen.read()
                interrupts = 0
            except Interrupted:
                if self._working and not self._working.done():
                    self._working.cancel()
                elif (interrupts := interrupts + 1) > 1:
                    raise asyncio.CancelledError from None
                else:
                    self._screen.say("Ctrl-C again, or Ctrl-D, leaves.", "dim")
                continue
            if self._answer and not self._answer.done():
                self._screen.pose("")
                self._answer.set_result(line)
            elif line.strip() in ("/exit", "/quit"):
                return
            elif line.strip():
                self._take(line.strip())

    def _take(self, line: str) -> None:
        if self._in_turn and not _COMMAND.fullmatch(line):
            if not attaches(line, self.runtime.workspace):
                self.conversation.steer(line)
                return
            self._screen.say("This message attaches a file, so it is sent when the turn ends.", "dim")
        self._waiting.append(line)
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())

    def _rest(self) -> None:
        if self.runtime.memory:
            self._dreaming = asyncio.create_task(self.runtime.memory.idle(self.runtime.router))

    async def _work(self) -> None:
        if self._dreaming:
            self._dreaming.cancel()
        while self._waiting:
            self._screen.set_status("working")
            try:
                await self._handle(self._waiting.popleft())
            except asyncio.CancelledError:
                self._waiting.clear()
                self._screen.say("Interrupted.", "yellow")
            except (MemagenError, OSError) as error:
                self._screen.say(f"Error: {error}", "red")
            except Exception as error:  # A fault of Memagen's own must not leave the chat waiting in silence.
                self._screen.say(f"Error: {type(error).__name__}: {error}", "red")
            finally:
                self._screen.set_status("")
        self._rest()

    async def _handle(self, line: str) -> None:
        if command := _COMMAND.fullmatch(line):
            if command[1] not in COMMANDS:
                raise UsageError(
                    f"There is no {command[1]}.{did_you_mean(command[1], COMMANDS) or ' See /help.'}"
                )
            self._screen.say(await COMMANDS[command[1]](self, command[2] or "") + "\n")
            return
        attached = read_attachments(line, self.runtime.workspace)
        for name in attached.missing:
            self._screen.say(f"There is no file {name}, so nothing was attached for it.", "yellow")
        self._in_turn = True
        try:
            result = await self.conversation.send(line, attached.images, attached.texts)
        finally:
            self._in_turn = False
            # What was typed too late to steer this turn begins the next.
            self._waiting.extend(self.conversation.session.steering)
            self.conversation.session.steering.clear()
        if result.reason or not result.answer:
            self._screen.say(result.reason or "The model gave no answer.", "yellow")

    async def _ask(self, question: str) -> str:
        self._answer = asyncio.get_running_loop().create_future()
        self._screen.pose(question)
        try:
            return await self._answer
        finally:
            self._screen.pose("")


async def _end(task: asyncio.Task[None] | None) -> None:
    if task:
        task.cancel()
        await asyncio.wait([task])
