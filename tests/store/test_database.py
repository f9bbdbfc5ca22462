import shutil
import sqlite3
from contextlib import closing

import pytest

from memagen.core.errors import MemagenError
from memagen.core.events import UserSaid
from memagen.store import revisions, tables
from memagen.store.database import Store
from memagen.store.sessions import EventLog

MIGRATION = """
import sqlalchemy
from alembic import op
revision, down_revision = "9000", "{down}"
def upgrade():
    op.add_column("sessions", sqlalchemy.Column("colour", sqlalchemy.Text))
    {then}
"""


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


@pytest.fixture
def older(tmp_path, monkeypatch):
    """A database with an event in it, and a function that makes this Memagen one format newer."""
    path = tmp_path / "memagen.db"
    with closing(Store.open(path)) as store:
        EventLog(store, float).append("s", UserSaid("Keep me."))

    def upgrade(then=""):
        scripts = shutil.copytree(revisions.MIGRATIONS, tmp_path / "migrations")
        (scripts / "versions" / "9000.py").write_text(MIGRATION.format(down=tables.REVISION, then=then))
        monkeypatch.setattr(revisions, "MIGRATIONS", scripts)
        monkeypatch.setattr(tables, "REVISION", "9000")

    return path, upgrade


def test_an_older_database_is_copied_aside_and_migrated(older):
    path, upgrade = older
    upgrade()
    with closing(Store.open(path)) as store:
        assert EventLog(store, float).entries("s")[0].event == UserSaid("Keep me.")
    assert query(path, "SELECT colour FROM sessions") == []
    [copy] = path.parent.glob("*.bak")
    assert query(copy, "SELECT count(*) FROM events") == [(1,)]
    assert query(copy, "SELECT version_num FROM alembic_version") != [("9000",)]


def test_a_migration_that_fails_leaves_the_older_format_whole(older):
    path, upgrade = older
    before = query(path, "SELECT * FROM sqlite_master")
    upgrade(then="raise RuntimeError")
    with pytest.raises(RuntimeError):
        Store.open(path)
    assert query(path, "SELECT * FROM sqlite_master") == before


def test_a_newer_database_is_refused(older):
    path, _ = older
    query(path, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(MemagenError, match="newer Memagen"):
        Store.open(path)


def test_a_failed_transaction_keeps_nothing_even_of_one_that_joined_it(store):
    log, ran = EventLog(store, float), []
    with pytest.raises(KeyError), store.write():
        log.append("s", UserSaid("Lost."))
        store.after_commit(lambda: ran.append(1))
        raise KeyError
    assert (log.entries("s"), ran) == ([], [])


def test_text_that_is_not_valid_unicode_is_kept(store):
    log = EventLog(store, float)
    log.append("s", UserSaid("nul \0 and half \ud83d"))
    assert log.entries("s")[0].event.text == "nul \0 and half \ud83d"
