"""A program of the person's choice as a model: the prompt on its stdin, the reply on its stdout."""

import asyncio
import codecs
import os
import shutil
import signal
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from memagen.core.errors import UsageError
from memagen.core.events import TextDelta
from memagen.core.seams import Warn
from memagen.models.endpoints import Endpoint
from memagen.models.exchange import ModelError
from memagen.models.failures import gist
from memagen.models.silence import Silence
from memagen.models.wire import TEXT_ONLY, Facts, Finish, Prompt, WireEvent

_STDERR_KEPT = 400


class Command:
    def __init__(self, endpoint: Endpoint, environ: Mapping[str, str], warn: Warn) -> None:
        self._endpoint = endpoint
        self._environ = environ
        self._warn = warn

    async def stream(self, prompt: Prompt) -> AsyncGenerator[WireEvent]:
        # The folder is empty because a vendor's CLI is an agent too, and its tools do not pass the gate.
        with TemporaryDirectory() as folder, TemporaryFile() as stdin, TemporaryFile() as stderr:
            stdin.write(_transcript(prompt).encode(errors="replace"))
            stdin.seek(0)
            process = await self._start(folder, stdin, stderr)
            assert process.stdout
            decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
            silence = Silence(self._endpoint, self._warn)
            try:
                while True:
                    async with silence.waiting():
                        if not (chunk := await process.stdout.read(65_536)):
                            await process.wait()
                            break
                    yield TextDelta(decoder.decode(chunk))
            finally:
                if process.returncode is None or not process.stdout.at_eof():
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                    await process.communicate()
            if process.returncode:
                stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _STDERR_KEPT))
                raise ModelError(
                    f"The command of {self._endpoint.name} ended with status {process.returncode}: "
                    f"{gist(stderr.read().decode(errors='replace'))}. Check that it works by itself."
                )
        yield Finish()

    async def facts(self) -> Facts:
        return Facts(quirks=TEXT_ONLY)

    async def models(self) -> list[str]:
        return []

    async def _start(self, folder: str, stdin: IO[bytes], stderr: IO[bytes]) -> asyncio.subprocess.Process:
        endpoint = self._endpoint
        name, *arguments = (word.replace("{model}", endpoint.model) for word in endpoint.command)
        remedy = f"Correct the command under [providers.{endpoint.provider}] in config.toml."
        program = shutil.which(os.path.expanduser(name), path=self._environ.get("PATH"))
        if program is None:
            raise UsageError(f'There is no program "{name}". {remedy}')
        try:
            return await asyncio.create_subprocess_exec(
                os.path.abspath(program),
                *arguments,
                stdin=stdin,
                stdout=asyncio.subprocess.PIPE,
                stderr=stderr,
                cwd=folder,
                env={key: value for key, value in self._environ.items() if not key.startswith("MEMAGEN_")},
                start_new_session=True,
            )
        except OSError as error:
            raise UsageError(f"Cannot run {program}: {error.strerror}. {remedy}") from error


def _transcript(prompt: Prompt) -> str:
    said = [f"{turn.role.title()}: {turn.text}" for turn in prompt.turns]
    return "\n\n".join(filter(None, [prompt.system, *said, "Assistant:"]))
