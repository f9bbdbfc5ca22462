"""Loosens toggles by writing their rows, which spares a test the ceremony and its slow password hash."""

import json

from sqlalchemy import delete, insert

from memagen.safety.toggles import all_toggles
from memagen.store.tables.toggles import toggles

# Paths get a folder that does not exist, so that loosening everything opens nothing by accident.
_WIDE = {"patterns": ["*"], "paths": ["/nonexistent"], "number": None}


def loosen(runtime, key, cap=None):
    """`cap` is a number or a list. Without one, a list of patterns is `*` and a number is the default."""
    toggle = all_toggles()[key]
    if cap is None and toggle.cap:
        cap = _WIDE[toggle.cap.kind]
    if isinstance(cap, list | tuple):
        cap = [str(item) for item in cap]
    row = {"key": key, "state": "permissive", "cap": json.dumps(toggle.check_cap(cap)), "loosened": 0}
    with runtime.store.write() as connection:
        connection.execute(delete(toggles).where(toggles.c.key == key))
        connection.execute(insert(toggles), row)


def loosen_all(runtime):
    for key in all_toggles():
        loosen(runtime, key)
