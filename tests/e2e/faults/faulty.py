"""The `memagen` command under the faults that its first argument names in JSON.

A moment is the start of an SQL statement that writes or commits, or of a change to a file in the home or the
workspace. `kill_at` is the number of one, and `moments` is a file that is given their count.
"""

import atexit
import itertools
import json
import os
import resource
import signal
import sqlite3
import sys
from pathlib import Path

from memagen.cli import main
from memagen.store import revisions, sqlite, tables

faults = json.loads(sys.argv.pop(1))
moments = itertools.count()
connect = sqlite3.connect
watched = (os.environ["MEMAGEN_HOME"], os.getcwd(), "/proc/self/fd")


def moment():
    if next(moments) == faults.get("kill_at"):
        os.kill(os.getpid(), signal.SIGKILL)


def before_statement(sql):
    if sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE", "CREATE TABLE", "ALTER", "COMMIT")):
        moment()


def before_event(event, arguments):
    writes = event == "os.rename" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and str(arguments[0]).startswith(watched):
        moment()


def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(before_statement)
    return connection


signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
sqlite3.connect = traced
sys.addaudithook(before_event)
if "moments" in faults:
    atexit.register(lambda: Path(faults["moments"]).write_text(str(next(moments))))
if "largest_file" in faults:
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (faults["largest_file"],) * 2)
if "patience" in faults:
    sqlite.BUSY_SECONDS, sqlite._ANNOUNCED_SECONDS = faults["patience"], 0
if "migrations" in faults:
    revisions.MIGRATIONS, tables.REVISION = Path(faults["migrations"]), "9000"
main()
