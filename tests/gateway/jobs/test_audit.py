from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from seqbits.errors import PermissionDenied
from seqbits_common import audit
from seqbits_common.serving.access.tokens import TokenFile
from seqbits_common.serving.settings import Settings
from seqbits_gateway.jobs import tables
from seqbits_gateway.jobs.database import JobDatabase
from tests.lims import SPECIES, Lims, add_panel
from tests.servers import Gateway


@pytest.fixture
def database(database_url, tmp_path):
    return JobDatabase(Settings(home=tmp_path, database_url=database_url))


def trail(database):
    columns = audit.table.c["caller", "action", "subject"]
    with database.reading() as connection:
        return connection.execute(sa.select(*columns).order_by(audit.table.c.number)).all()


@pytest.mark.parametrize("declared", [tables.metadata, audit.table.metadata], ids=["jobs", "audit"])
def test_the_schema_is_as_declared(database, declared):
    ours = {"include_name": lambda name, kind, _: kind != "table" or name in declared.tables}
    with database.reading() as connection:
        assert not compare_metadata(MigrationContext.configure(connection, opts=ours), declared)


def test_the_trail_only_grows(database):
    with database.writing() as connection:
        audit.append(connection, audit.entry("job.submit", "job-1"))
    for change in (audit.table.delete(), audit.table.update().values(caller="x")):
        with (
            pytest.raises(sa.exc.DBAPIError, match="append-only"),
            database.writing() as connection,
        ):
            connection.execute(change)


def test_no_entry_shows_before_an_earlier_one_of_another_part(database):
    def change_panel():
        with database.sql.writing(lock="a panel") as connection:
            audit.append(connection, audit.entry("panel.change", "second"))

    with ThreadPoolExecutor(1) as pool, database.writing() as connection:
        audit.append(connection, audit.entry("job.submit", "first"))
        with pytest.raises(TimeoutError):
            pool.submit(change_panel).result(0.3)
    assert [entry.subject for entry in trail(database)] == ["first", "second"]


def test_what_a_caller_was_answered_is_recorded_though_the_gateway_is_killed(tmp_path):
    database = JobDatabase(Settings(home=tmp_path))
    with Gateway(tmp_path, "classify") as gateway:
        token = TokenFile(tmp_path / "tokens.json").create("ann", ["analyse"])
        add_panel(gateway.wait(), "lab")
        with Lims(gateway) as admin, Lims(gateway, token) as ann:
            admin.call("POST", "/panels/lab/remove", json={"names": SPECIES[:1]})
            with gateway.client(token=token) as client, pytest.raises(PermissionDenied):
                client.remove_from_panel("lab", SPECIES[1:2])
            assert len(trail(database)) == 3
            ann.call("DELETE", "/jobs/job-1", 404)
        gateway.process.kill()
        add_panel(gateway.services["classify"], "lab")
    assert trail(database) == [
        ("local", "panel.change", "lab@1"),
        ("local", "panel.change", "lab@2"),
        ("ann", "call.refuse", "RemoveReferences"),
        ("ann", "call.refuse", "DELETE /v1/jobs/{id}"),
        ("local", "panel.change", "lab@3"),
    ]
