"""A task for the agent, and what must hold of its home after any fault."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from memagen import Agent
from memagen.runtime import Runtime
from tests.support.command import Command
from tests.support.scripted import Failure, call

SECRET = "a value that must outlast every fault"
ALLOW = ("--allow", "fs_write", "--allow", "fs_edit")


def reply(request):
    """The message "Note NAME" writes NAME.txt and adds NAME to list.txt. Any other is only answered."""
    messages = request["messages"]
    if "tools" not in request:
        return json.dumps({"summary": f"They said {messages[-1]['content']}"})
    calls = [each["id"] for message in messages for each in message.get("tool_calls", ())]
    if calls != [message["tool_call_id"] for message in messages if message["role"] == "tool"]:
        return Failure(400, "a call has no result")
    asked = max(at for at, message in enumerate(messages) if message["role"] == "user")
    *_, verb, name = messages[asked]["content"].split()
    if verb != "Note":
        return "Here."
    steps = (
        call("fs_write", path=f"{name}.txt", content=name * 1000),
        call("fs_edit", path="list.txt", old="END", new=f"{name} END"),
        "Noted.",
    )
    return steps[sum(message["role"] == "tool" for message in messages[asked:])]


class Scene:
    def __init__(self, memagen, home, workspace):
        self.memagen, self.home, self.workspace = memagen, home, workspace
        self._committed = {}

    def use(self):
        with closing(Runtime()) as runtime:
            runtime.vault.set("token", SECRET)
        Agent(workspace=self.workspace, allow=ALLOW[1::2]).run_sync("Note first")
        self._committed = {table: self.rows(f"SELECT * FROM {table}") for table in ("events", "audit")}

    def under(self, *wrapper, **faults):
        """The real command inside a wrapper, with the faults that `faulty.py` knows."""
        command = Command(self.workspace)
        command.argv = (*wrapper, sys.executable, Path(__file__).with_name("faulty.py"), json.dumps(faults))
        return command

    def again_and_again(self, values, saved):
        """Gives each value with the home and the workspace as they are now."""
        for folder in (self.home, self.workspace):
            shutil.copytree(folder, saved / folder.name)
        for value in values:
            for folder in (self.home, self.workspace):
                shutil.rmtree(folder)
                shutil.copytree(saved / folder.name, folder)
            yield value

    def rows(self, query, file="memagen.db"):
        with closing(sqlite3.connect(self.home / file)) as connection:
            return connection.execute(query).fetchall()

    def files(self):
        return {path.name: path.read_text() for path in self.workspace.glob("*.txt")}

    def check(self):
        """Nothing committed is lost, no file is half written, and the latest session can go on."""
        files = self.files()
        assert files["list.txt"].endswith("END")
        assert all(text == name[:-4] * 1000 for name, text in files.items() if name != "list.txt")
        with closing(Runtime()) as runtime:
            assert runtime.audit.verify().ok
            assert runtime.vault.lookup("token", reader="test") == (SECRET if self._committed else None)
            written = {Path(record.target).name for record in runtime.audit.records(tool="fs_write")}
            latest = next((session.id for session in runtime.log.sessions()), None)
        assert files.keys() - {"list.txt"} <= written
        assert self.rows("PRAGMA integrity_check") == [("ok",)]
        for table, rows in self._committed.items():
            assert self.rows(f"SELECT * FROM {table}")[: len(rows)] == rows
        agent = Agent(workspace=self.workspace, allow=ALLOW[1::2])
        assert agent.run_sync("Still there?", session=latest).answer == "Here."
        assert self.files() == files
