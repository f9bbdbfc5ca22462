"""A stored home as text, and the commands that read it.

`python -m tests.compatibility.stored` fills a home through the real command, and keeps it in a folder named
after the store's revision. Run it once for each new revision. A kept folder never changes.
"""

import base64
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from memagen.store.tables import REVISION
from tests.compatibility.filling import fill
from tests.support.command import Command

HOMES = Path(__file__).with_name("homes")
ENVIRONMENT = {"MEMAGEN_VAULT_KEY": "a key that is only for this test", "TZ": "UTC", "LOGNAME": "example"}
_FILES = ("config.toml", "audit.head", "undo/**/*")


def restore(kept, home):
    with closing(sqlite3.connect(home / "memagen.db")) as database:
        database.executescript((kept / "memagen.sql").read_text())
    for name, content in json.loads((kept / "files.json").read_text()).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(base64.b64decode(content))


def _keep(home, kept):
    with closing(sqlite3.connect(home / "memagen.db")) as database:
        (kept / "memagen.sql").write_text("".join(f"{line}\n" for line in database.iterdump()))
    paths = sorted(path for pattern in _FILES for path in home.glob(pattern) if path.is_file())
    files = {str(path.relative_to(home)): base64.b64encode(path.read_bytes()).decode() for path in paths}
    (kept / "files.json").write_text(json.dumps(files, indent=1) + "\n")


def main():
    kept, scratch = HOMES / REVISION, Path(tempfile.gettempdir()) / "example"
    if kept.exists():
        sys.exit(f"{kept} exists. It stands for what users have stored, so it is not made again.")
    home, workspace = scratch / "home", scratch / "work"
    workspace.mkdir(parents=True)
    os.environ.update(ENVIRONMENT, MEMAGEN_HOME=str(home), HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(scratch))
    memagen = Command(workspace)
    try:
        session, readings = fill(memagen, home)
        shown = [{"command": each, "shows": memagen.json(*each)} for each in readings]
        timeline = memagen("timeline", "export", session).stdout
        kept.mkdir(parents=True)
        _keep(home, kept)
        (kept / "timeline.ndjson").write_text(timeline)
        (kept / "readings.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in shown))
    finally:
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
