"""The database under the panels, as operators and other programs may treat it."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from seqbits.errors import InvalidInput, Unavailable
from seqbits_common.database import Database
from seqbits_common.serving.settings import Settings
from tests.classify.synthetic import REFERENCES, Lab
from tests.servers import wait_until

REVISION = """
import time
import sqlalchemy as sa
from alembic import op
revision, down_revision = {!r}, {!r}
def upgrade():
    time.sleep(0.05)
    op.create_table("table" + revision, sa.Column("number", sa.Integer))
"""


def history(folder, revisions):
    folder.mkdir()
    for previous, revision in zip([None, *revisions], revisions, strict=False):
        (folder / f"{revision}_step.py").write_text(REVISION.format(revision, previous))
    return folder


def table_names(database):
    with database.reading() as connection:
        return set(sa.inspect(connection).get_table_names())


def test_a_schema_is_taken_forward_and_never_back(database_url, tmp_path):
    database = Database(Settings(database_url=database_url))
    earlier, later = history(tmp_path / "a", ["1"]), history(tmp_path / "b", ["1", "2", "3"])
    for migrations in (earlier, later, later):
        database.migrate(migrations, "version")
    assert table_names(database) == {"version", "table1", "table2", "table3"}
    with pytest.raises(InvalidInput, match="schema 3, from a later seqbits"):
        database.migrate(earlier, "version")
    database.engine.dispose()


def test_one_process_migrates_two_databases_at_once(tmp_path):
    """As when a call comes while the service warms up on a database of its own."""
    migrations = history(tmp_path / "history", ["1", "2"])
    databases = [Database(Settings(home=tmp_path / name, database_url=None)) for name in "ab"]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda database: database.migrate(migrations, "version"), databases))
    assert list(map(table_names, databases)) == [{"version", "table1", "table2"}] * 2


def test_a_writer_sees_the_last_one_whatever_the_servers_isolation(postgres_url):
    options = "?options=-c%20default_transaction_isolation%3Dserializable"
    database, count = Database(Settings(database_url=postgres_url + options)), "count(*) FROM"
    with database.writing() as connection:
        connection.exec_driver_sql("CREATE TABLE rows (number int)")

    def next_writer():
        with database.writing(lock="rows") as connection:
            return connection.scalar(sa.text(f"SELECT {count} rows"))

    with ThreadPoolExecutor(1) as pool, database.writing(lock="rows") as connection:
        connection.exec_driver_sql("INSERT INTO rows VALUES (1)")
        seen = pool.submit(next_writer)
        wait_until(lambda: connection.scalar(sa.text(f"SELECT {count} pg_locks WHERE NOT granted")))
    assert seen.result() == 1
    database.engine.dispose()


def test_a_backup_in_progress_does_not_hold_up_a_change(tmp_path):
    lab = Lab(tmp_path)
    lab.add("lab", REFERENCES[:1])
    with closing(sqlite3.connect(tmp_path / "seqbits.sqlite")) as backup:
        backup.execute("BEGIN").execute("SELECT * FROM panel_versions").fetchall()
        assert lab.add("lab", REFERENCES[1:2]).version.number == 2
    lab.add("lab", REFERENCES[2:3])
    assert (tmp_path / "seqbits.sqlite-wal").stat().st_size == 0


def test_a_damaged_file_is_named_as_the_cause(tmp_path):
    (tmp_path / "seqbits.sqlite").write_text("not a database" * 100)
    with pytest.raises(Unavailable, match="file is not a database"):
        Lab(tmp_path).add("lab", REFERENCES[:1])


@pytest.mark.parametrize("url", ["sqlite://", "sqlite:///:memory:", "mysql://host/lab"])
def test_a_database_that_would_not_keep_a_panel_is_refused(url):
    with pytest.raises(InvalidInput, match="PostgreSQL or an SQLite file"):
        Database(Settings(database_url=url))


@pytest.mark.parametrize(
    "statement", ["SELECT FROM FROM", "SELECT absent", "SELECT " + ",".join("1" * 3000)], ids=len
)
def test_a_statement_that_is_refused_is_no_outage(database_url, statement):
    database = Database(Settings(database_url=database_url))
    with pytest.raises(sa.exc.DBAPIError), database.reading() as connection:
        connection.exec_driver_sql(statement)
    database.engine.dispose()
