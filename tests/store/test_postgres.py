import os
from contextlib import closing
from pathlib import Path

import pytest

from memagen.core.events import UserSaid
from memagen.runtime import Runtime
from memagen.store.database import Store, StoreError
from memagen.store.sessions import EventLog

pytestmark = [pytest.mark.slow, pytest.mark.sqlite]  # These bring a server of their own.


@pytest.mark.parametrize("writes", [True, False])
def test_a_lost_connection_fails_once_and_is_made_anew(database_url, writes):
    with closing(Store.open(database_url)) as store, closing(Store.open(database_url)) as other:
        log = EventLog(store, float)
        with store.read() as connection, other.read() as second:
            backend = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
            second.exec_driver_sql(f"SELECT pg_terminate_backend({backend}, 5000)")
        with pytest.raises(StoreError):
            log.append("s", UserSaid("Lost.")) if writes else log.entries("s")
        log.append("s", UserSaid("Kept."))
        assert [entry.event.text for entry in log.entries("s")] == ["Kept."]


def test_a_nul_in_a_text_column_is_replaced(database_url):
    with closing(Store.open(database_url)) as store:
        log = EventLog(store, float)
        log.begin("s", "conversation", Path("/"), "a\0b")
        assert log.find("s").title == "a\ufffdb"


def test_a_home_that_has_used_its_own_file_joins_without_damage(runtime, database_url):
    runtime.audit.append("call", actor="owner")
    with closing(Runtime(environ=os.environ | {"MEMAGEN_DATABASE_URL": database_url})) as joined:
        joined.audit.append("call", actor="owner")
        assert joined.audit.verify().ok and runtime.audit.verify().ok
