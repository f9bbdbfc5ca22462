"""Verifies the audit in each home that it is given, with the running installation's code.

Patched code wrote those files, so even this runs in the sandbox: `auditor.py SOURCE KEY HOME…`.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path
from tempfile import mkdtemp


def main() -> None:
    source, key, *homes = sys.argv[1:]
    sys.path.insert(0, source)
    print(json.dumps([_read(Path(home), key) for home in homes]))


def _read(original: Path, key: str) -> dict[str, list[str]]:
    from memagen.core.errors import MemagenError
    from memagen.safety.audit import Audit
    from memagen.safety.keys import Keys
    from memagen.store.database import Store

    home = Path(mkdtemp())
    for path in (*original.glob("memagen.db*"), *original.glob("audit.head")):
        if path.is_file():
            shutil.copy(path, home)
    try:
        store = Store.open(home / "memagen.db")
        audit = Audit(store, Keys(store, home, {**os.environ, "MEMAGEN_VAULT_KEY": key}), home, time.time)
        return {
            "faults": [fault.message for fault in audit.verify().faults],
            "calls": [f"{row.tool} {row.decision}" for row in audit.records(kind="call")],
        }
    except MemagenError as error:
        return {"faults": [str(error)], "calls": []}


if __name__ == "__main__":
    main()
