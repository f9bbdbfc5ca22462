"""The DBOS queue, which hands each leg of a run to one worker. Its methods block, and need no event loop.

DBOS is one for a process, and so is this. It stores only ids, and can be rebuilt from the runs.
"""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dbos import DBOS, Serializer, SetWorkflowID
from dbos import error as dbos_error
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from memagen.store.database import Store, StoreError

_NAME = "recipes"
_VERSION = "1"
"""DBOS would otherwise hash the code, and an upgrade would strand what was queued before it."""
_ACTIVE = {"ENQUEUED", "PENDING"}
_POLL_SECONDS = 0.25


class _Json(Serializer):
    """In place of pickle, which would run code from the database."""

    def serialize(self, data: Any) -> str:
        return json.dumps(data, default=repr)

    def deserialize(self, serialized_data: str) -> Any:
        return json.loads(serialized_data)

    def name(self) -> str:
        return "json"


class Queue:
    def __init__(
        self, store: Store, home: Path, worker: str, at_once: int, take: Callable[[str], None]
    ) -> None:
        """`take` is called in a thread of DBOS's with a leg, which is `RUN:NUMBER`."""
        url = URL.create("sqlite", database=str(home / "queue.db")) if store.path else store.engine.url

        @DBOS.workflow(name="leg")
        def workflow(leg: str) -> None:
            take(leg)

        self._workflow = workflow
        with _explained():
            DBOS(
                config={
                    "name": "memagen",
                    "system_database_url": url.render_as_string(hide_password=False),
                    "sys_db_pool_size": 4,
                    "application_version": _VERSION,
                    "executor_id": worker,
                    "serializer": _Json(),
                    "use_listen_notify": False,
                    "log_level": "CRITICAL",
                }
            )
            try:
                DBOS.launch()
                DBOS.register_queue(_NAME, worker_concurrency=at_once, polling_interval_sec=_POLL_SECONDS)
            except BaseException:
                self.close()
                raise

    def level(self, queued: Sequence[str], living: Collection[str]) -> None:
        """Enqueues the legs that it lacks, takes back a dead worker's, and drops those that have ended."""
        with _explained():
            legs = DBOS.list_workflows(name="leg", load_input=False, load_output=False)
            holders = {leg.executor_id for leg in legs if leg.status == "PENDING" and leg.executor_id}
            if dead := holders - set(living):
                DBOS.recover_workflows(sorted(dead))
            active = {leg.workflow_id for leg in legs if leg.status in _ACTIVE}
            if ended := [leg.workflow_id for leg in legs if leg.status not in _ACTIVE]:
                DBOS.delete_workflows(ended)
            for leg in queued:
                if leg not in active:
                    with SetWorkflowID(leg):
                        DBOS.enqueue_workflow(_NAME, self._workflow, leg)

    @staticmethod
    def close() -> None:
        DBOS.destroy(destroy_registry=True)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (dbos_error.DBOSException, SQLAlchemyError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise StoreError(f"Cannot use the queue of runs: {cause}. Run `memagen doctor`.") from error
