"""A model that runs inside this process, with mistralrs."""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import aclosing, closing, suppress
from importlib.util import find_spec
from typing import Any, TypeVar

from memagen.core.errors import MissingExtraError
from memagen.core.events import ReasoningDelta, TextDelta
from memagen.core.messages import Usage
from memagen.core.seams import Warn
from memagen.models import weights
from memagen.models.endpoints import Endpoint
from memagen.models.exchange import ContextOverflowError, ModelError
from memagen.models.wire import TEXT_ONLY, Facts, Finish, NativeCall, Prompt, WireEvent

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

_OUTPUT_LIMIT = 2048
"""A small model that falls into repeating itself would otherwise go on to the end of its window."""

_Item = TypeVar("_Item")


class Embedded:
    def __init__(self, endpoint: Endpoint, warn: Warn) -> None:
        if not (find_spec("mistralrs") and find_spec("huggingface_hub")):
            raise MissingExtraError("The embedded model", "embedded")
        self._source = endpoint.model or DEFAULT_MODEL
        self._warn = warn
        self._runner: Any = None
        self._loading = threading.Lock()

    def stream(self, prompt: Prompt) -> AsyncGenerator[WireEvent]:
        return _in_thread(lambda: self._generate(prompt))

    async def facts(self) -> Facts:
        async with aclosing(_in_thread(self._window)) as windows:
            return Facts(await anext(windows, None), TEXT_ONLY)

    async def models(self) -> list[str]:
        return [DEFAULT_MODEL]

    def _window(self) -> Generator[int]:
        if window := weights.context_window(self._source):
            yield window

    def _generate(self, prompt: Prompt) -> Generator[WireEvent]:
        # mistralrs would log each step of loading to the terminal.
        os.environ.setdefault("RUST_LOG", "off")
        import mistralrs

        runner = self._load()
        yield TextDelta("")  # Where a run that was cancelled during loading stops.
        messages = [{"role": "system", "content": prompt.system}] if prompt.system else []
        request = mistralrs.ChatCompletionRequest(
            model="default",
            messages=messages + [{"role": turn.role, "content": turn.text} for turn in prompt.turns],
            temperature=prompt.temperature,
            max_tokens=prompt.max_output_tokens or _OUTPUT_LIMIT,
            stream=True,
        )
        calls: list[NativeCall] = []
        try:
            # The engine stops generating once this iterator is dropped.
            for chunk in runner.send_chat_completion_request(request):
                choice = chunk.choices[0]
                yield ReasoningDelta(choice.delta.reasoning_content or "")
                yield TextDelta(choice.delta.content or "")
                found = choice.delta.tool_calls or ()
                calls += [NativeCall("", call.function.name, call.function.arguments) for call in found]
                if choice.finish_reason:
                    counts = chunk.usage
                    usage = Usage(counts.prompt_tokens, counts.completion_tokens) if counts else Usage()
                    yield Finish(usage, calls, choice.finish_reason == "length")
        except ValueError as error:
            kind = ContextOverflowError if "sequence length" in str(error) else ModelError
            raise kind(f"{self._source} failed: {str(error).rstrip('.?')}. Start a new session.") from error

    def _load(self) -> Any:
        import mistralrs

        with self._loading:
            if self._runner is None:
                folder = weights.folder_of(self._source, self._warn)
                try:
                    # The package's stub declares Which as an Enum, which it is not.
                    which: Any = mistralrs.Which.Plain(model_id=str(folder))
                    self._runner = mistralrs.Runner(which, in_situ_quant="Q8_0", token_source="none")
                except ValueError as error:
                    cause = str(error).partition("\n")[0].rstrip(".")
                    raise ModelError(f"Cannot load {folder}: {cause}. Choose another model.") from error
        return self._runner


async def _in_thread(produce: Callable[[], Generator[_Item]]) -> AsyncGenerator[_Item]:
    """Runs a generator in a thread that stops with its reader, and that never delays the exit."""
    loop, stopped = asyncio.get_running_loop(), threading.Event()
    queue: asyncio.Queue[_Item | BaseException | None] = asyncio.Queue()

    def send(item: _Item | BaseException | None) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(queue.put_nowait, item)

    def work() -> None:
        try:
            with closing(produce()) as items:
                for item in items:
                    if stopped.is_set():
                        break
                    send(item)
            send(None)
        except BaseException as error:  # A panic in Rust is no Exception.
            send(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        while (item := await queue.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        stopped.set()
