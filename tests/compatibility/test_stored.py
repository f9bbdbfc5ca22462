import json
import sqlite3
from contextlib import closing

import pytest

from memagen.store.tables import REVISION
from tests.compatibility.filling import SECRET
from tests.compatibility.stored import ENVIRONMENT, HOMES, restore

pytestmark = pytest.mark.sqlite


@pytest.fixture(params=sorted(HOMES.iterdir()), ids=lambda folder: folder.name)
def kept(request, home, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    restore(request.param, home)
    return request.param


def holds(now, then):
    """Later releases may add keys to an object, and items to a list."""
    if isinstance(then, dict) and isinstance(now, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list) and isinstance(now, list):
        rest = iter(now)
        return all(any(holds(each, item) for each in rest) for item in then)
    return now == then


def shape(path):
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
    return {name: sorted(line.strip(" \t,") for line in sql.splitlines()) for name, sql in rows}


def test_the_tables_change_only_with_a_new_revision(store, tmp_path):
    restore(HOMES / REVISION, tmp_path)
    assert shape(store.path) == shape(tmp_path / "memagen.db")


@pytest.mark.slow
def test_every_command_shows_all_that_it_showed(kept, memagen):
    for reading in map(json.loads, (kept / "readings.jsonl").read_text().splitlines()):
        now = memagen.json(*reading["command"])
        assert reading["shows"]
        assert holds(now, reading["shows"]), (reading, now)


def test_a_stored_home_goes_on_working(kept, memagen, model, workspace):
    (workspace / "key.txt").write_text(f"It is {SECRET}.")
    assert SECRET not in memagen.call("fs_read", {"path": "key.txt"})["output"]
    memagen("recipes", "run", "greet", "--set", "who=again")
    assert (workspace / "greeting.txt").read_text() == "Hello, again"

    start = json.loads((kept / "timeline.ndjson").read_text().splitlines()[1])
    model.says("In October.")
    memagen("run", "When is the boiler serviced?", "--session", start["session"], "--workspace", workspace)
    sent = json.dumps(model.requests[0], ensure_ascii=False)
    assert "All three are copied, près du café." in sent
    assert "The boiler is serviced each October" in sent
    memagen("audit", "verify")


def test_a_stored_timeline_is_read_whole(kept, memagen, workspace):
    stored = kept / "timeline.ndjson"
    done = memagen("timeline", "anonymize", stored, "shared.ndjson")
    assert "kipped" not in done.stderr + done.stdout

    def types(path):
        return [json.loads(line)["type"] for line in path.read_text().splitlines()]

    assert types(workspace / "shared.ndjson") == types(stored)
