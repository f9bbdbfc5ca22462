import json
import os
import sys

import pytest

from memagen.core.errors import UsageError
from memagen.models.exchange import ModelError, Request
from tests.models.stage import HELLO, ask, calls_of, text_of


@pytest.fixture
def program(route):
    def make(code):
        command = json.dumps([sys.executable, "-c", code, "{model}"])
        return route(f"providers.cli.command = {command}", {"MEMAGEN_VAULT_KEY": "k", "OWN": "1"}).model(
            "cli/big"
        )

    return make


async def test_a_command_reads_the_prompt_and_can_call_tools(program):
    reply = '<tool_call>{"name": "fs_read", "arguments": {"path": "a"}}</tool_call>'
    events = await ask(
        await program(
            "import os, sys; prompt = sys.stdin.read();"
            "print(sys.argv[1], 'fs_write' in prompt, 'User: Hello' in prompt, os.listdir(), end=' ');"
            f"print('OWN' in os.environ, 'MEMAGEN_VAULT_KEY' in os.environ); print({reply!r})"
        )
    )
    assert text_of(events).strip() == "big True True [] True False"
    assert calls_of(events) == [("fs_read", {"path": "a"})]


async def test_a_command_that_fails_is_quoted(program):
    with pytest.raises(ModelError, match="status 1: Please sign in"):
        await ask(await program("raise SystemExit('Please sign in')"))


async def test_a_missing_program_is_named(route):
    with pytest.raises(UsageError, match="no-such-program"):
        await ask(await route('providers.cli.command = ["no-such-program"]').model("cli"))


async def test_leaving_the_stream_ends_the_command(program):
    model = await program("import os, time; print(os.getpid(), 'is at work.', flush=True); time.sleep(60)")
    stream = model.stream(Request("", HELLO))
    pid = int((await anext(stream)).text.split()[0])
    await stream.aclose()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_an_embedded_folder_tells_its_window_and_a_damaged_one_is_explained(route, tmp_path):
    pytest.importorskip("mistralrs")
    (tmp_path / "config.json").write_text('{"max_position_embeddings": 2048}')
    model = await route().model(f"embedded/{tmp_path}")
    assert (await model.profile()).context_window == 2048
    with pytest.raises(UsageError, match="no model folder"):
        await ask(model)
    (tmp_path / "model.safetensors").write_text("damaged")
    with pytest.raises(ModelError, match="Cannot load"):
        await ask(model)
