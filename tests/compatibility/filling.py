"""Puts a little of everything that a person can store into a home. All of it is invented."""

import json

from memagen.runtime import Runtime
from tests.support.scripted import ScriptedModel, call
from tests.support.toggles import loosen

SECRET = "not-a-real-secret-0123"
_CONFIG = '[pools.fast]\nmembers = ["ollama/small"]\n\n[net]\nallow_private = ["127.0.0.1:8123"]\n'
_FILES = {
    "notes.txt": "The café opens at nine.\n",
    "greet.yaml": """\
name: greet
description: Write a greeting.
parameters: {who: {type: string, default: world}}
steps:
  - {tool: fs_write, args: {path: greeting.txt, content: "Hello, {{ who }}"}}
""",
    "shelf.json": json.dumps(
        {
            "openapi": "3.0.0",
            "info": {"title": "Shelf", "version": "1"},
            "servers": [{"url": "http://127.0.0.1:8123"}],
            "paths": {"/books": {"get": {"operationId": "listBooks", "responses": {}}}},
        }
    ),
}


def fill(memagen, home):
    """Returns a session's id, and the commands that show what was stored."""
    home.mkdir()
    (home / "config.toml").write_text(_CONFIG)
    for name, text in _FILES.items():
        (memagen.cwd / name).write_text(text)
    grant, session = _safety(memagen), _session(memagen)
    _memory(memagen)
    _catalog(memagen)
    return session, [
        ["sessions", "list"],
        ["sessions", "export", session],
        ["audit", "list"],
        ["audit", "walk", grant],
        ["vault", "list"],
        ["grants", "list"],
        ["toggles", "list"],
        ["memory", "history", "Example Ltd"],
        ["macros", "list"],
        ["recipes", "show", "greet"],
        ["recipes", "runs"],
        ["mcp", "list"],
        ["web", "list"],
        ["tools", "show", "get_current_time"],
        ["tools", "show", "back_up"],
    ]


def _safety(memagen):
    memagen("vault", "set", "token", "--host", "api.example.org", stdin=SECRET)
    memagen("grants", "revoke", memagen.json("grants", "add", "shell_execute:make*")["id"])
    runtime = Runtime()
    loosen(runtime, "code.auto_commit")
    runtime.close()
    return memagen.json("grants", "add", "fs_write", "--uses", "100")["id"]


def _session(memagen):
    note = {"kind": "markdown", "props": {"text": "Copied."}}
    with ScriptedModel() as model:
        for number in range(3):
            (memagen.cwd / f"{number}.txt").write_text(f"Page number {number}")
            model.says(call("fs_read", path=f"{number}.txt"))
            model.says(call("fs_write", path=f"copy-{number}.txt", content=f"Page number {number}"))
        model.says(call("tools_find", query="widget_create"), call("widget_create", name="done", spec=note))
        model.says("All three are copied, près du café.")
        run = memagen.json("run", "Copy the pages. I live in Porto.", "-m", "small", "--base-url", model.url)
    assert {each["status"] for each in run["calls"]} == {"ok"}, run
    memagen("macros", "approve", memagen.json("macros", "list")[0]["id"], "--name", "back_up")
    return run["session"]


def _memory(memagen):
    memagen("memory", "add", "Example Ltd", "is based in", "Lisbon", "--at", "2020-01-01")
    memagen("memory", "add", "Example Ltd", "is based in", "Braga", "--at", "2024-06-01")
    memagen("memory", "add", "The boiler is serviced each October.")
    memagen("memory", "add", "The gate code is seven.")
    memagen("memory", "forget", "gate code", "--yes")


def _catalog(memagen):
    memagen("mcp", "add", "time", "--", "mcp-server-time", "--local-timezone", "UTC")
    memagen("web", "add", "shelf.json", "--name", "shelf", "--yes")
    memagen("recipes", "add", "greet.yaml")
    memagen("recipes", "run", "greet")
    memagen("recipes", "schedule", "greet", "--cron", "0 9 * * 1")
