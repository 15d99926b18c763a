"""The store through real services, with the same tests on SQLite and on PostgreSQL."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from seqbits.errors import Conflict, InvalidInput, NotFound, Unavailable
from seqbits.panels import NewReference
from seqbits.parameters.classify import ClassifyParameters
from seqbits.parameters.panel import AddParameters
from seqbits.v1 import panel_pb2, panel_pb2_grpc
from seqbits.v1.common_pb2 import SequenceChunk
from seqbits_classify.store import tables
from seqbits_common.database import Database
from seqbits_common.serving.settings import Settings
from tests.classify.synthetic import (
    ALPHA,
    BETA,
    GAMMA,
    REFERENCES,
    mutated,
    named,
    random_bases,
    reads_from,
    reference,
)
from tests.servers import Served, wait_until

NOVEL = random_bases(30_000, seed=20)
READS = named(
    [read for genome in (ALPHA, BETA, NOVEL) for read in reads_from(mutated(genome, 0.03, 1), 50)]
)


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def url(request, tmp_path_factory):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path_factory.mktemp('store')}/panels.sqlite"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="module")
def replicas(url, tmp_path_factory):
    """Two services that share nothing but the database."""
    homes = [tmp_path_factory.mktemp("replica") for _ in range(2)]
    with (
        Served(homes[0], "classify", database_url=url) as one,
        Served(homes[1], "classify", database_url=url) as two,
    ):
        yield one.wait(), two.wait()


@pytest.fixture
def first(replicas):
    with replicas[0].client() as client:
        yield client


@pytest.fixture
def second(replicas):
    with replicas[1].client() as client:
        yield client


@pytest.fixture
def engine(url):
    engine = Database(Settings(database_url=url)).engine
    yield engine
    engine.dispose()


def row_counts(engine):
    with engine.connect() as connection:
        count = sa.select(sa.func.count())
        return [
            connection.scalar(count.select_from(table)) for table in tables.metadata.sorted_tables
        ]


@contextmanager
def stalled_before_commit(engine):
    """Makes a change hang at its last statement. Yields a test of whether one has got that far."""
    if engine.dialect.name == "postgresql":
        with engine.begin() as holder:
            holder.exec_driver_sql("LOCK panel_references IN SHARE MODE")
            yield lambda: holder.scalar(sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        return
    forever = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    # More than SQLite's page cache holds, so that it reaches the log, where we can see it.
    spill = "INSERT INTO padding VALUES (zeroblob(20000000))"
    with engine.connect() as connection:
        connection.exec_driver_sql("CREATE TABLE padding (data)")
        connection.exec_driver_sql(
            "CREATE TRIGGER stall AFTER INSERT ON panel_references "
            f"BEGIN {spill}; SELECT ({forever}); END"
        )
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        yield lambda: Path(f"{engine.url.database}-wal").stat().st_size > 10_000_000
        connection.exec_driver_sql("DROP TRIGGER stall")
        connection.exec_driver_sql("DROP TABLE padding")


def outcome(result):
    calls = result.calls
    return calls.taxids.tolist(), calls.confidences.tolist(), result.abundances, result.parameters


def test_the_migrations_build_the_declared_schema(first, engine):
    first.list_panels()
    with engine.connect() as connection:
        ours = {"include_name": lambda name, kind, _: kind != "table" or name.startswith("panel_")}
        context = MigrationContext.configure(connection, opts=ours)
        assert compare_metadata(context, tables.metadata) == []


def test_the_digest_names_the_contents_whatever_their_history(first, panel):
    at_once = first.add_to_panel(f"{panel}-a", REFERENCES).panel
    for item in [reference("passing", NOVEL, "Novus unus"), *reversed(REFERENCES)]:
        first.add_to_panel(panel, [item])
    stepwise = first.remove_from_panel(panel, ["passing"]).panel
    assert (stepwise.version, stepwise.digest) == (7, at_once.digest)


def test_another_replica_classifies_a_new_genome_at_once(first, second, panel):
    first.add_to_panel(panel, REFERENCES)
    reads = named(reads_from(NOVEL, 20))
    assert second.classify(reads, panel).classified == 0
    first.add_to_panel(panel, [reference("novel", NOVEL, "Novus unus")])
    result = second.classify(reads, panel)
    assert (result.panel.version, result.abundances[0].taxon.name, result.classified) == (
        2,
        "Novus unus",
        20,
    )


def test_an_old_version_replays_after_later_changes(first, second, panel):
    first.add_to_panel(panel, REFERENCES)
    before = first.classify(READS, panel)
    first.add_to_panel(panel, [reference("novel", NOVEL, "Alphus tertius")])
    first.add_to_panel(
        panel, [reference("beta", GAMMA, "Deltus unus")], AddParameters(replace=True)
    )
    first.remove_from_panel(panel, ["alpha1", "alpha1b"])
    assert outcome(second.classify(READS, before.parameters)) == outcome(before)
    assert outcome(second.classify(READS, panel))[0] != outcome(before)[0]
    wrong = ClassifyParameters(panel=f"{panel}@2", panel_digest=before.panel.digest)
    with pytest.raises(Conflict, match="other contents"):
        second.classify(READS, wrong)


def test_a_running_call_keeps_its_version(first, second, panel):
    first.add_to_panel(panel, REFERENCES)
    reads = named(reads_from(BETA, 100_000, 100))

    def remove_meanwhile(_calls):
        second.remove_from_panel(panel, ["beta"])

    sample = first.classify_each(reads, panel, remove_meanwhile)
    assert (sample.panel.version, sample.classified) == (1, len(reads))
    assert first.panel_version(panel).version == 2


def test_repeating_a_change_makes_no_version(first, panel):
    first.add_to_panel(panel, REFERENCES)
    lower_case = [NewReference("beta", {"other name": BETA.lower()}, REFERENCES[3].lineage)]
    again = first.add_to_panel(panel, lower_case)
    assert (again.is_new_version, again.unchanged, again.panel.version) == (False, 1, 1)
    assert [first.remove_from_panel(panel, ["beta"]).removed for _ in range(2)] == [1, 0]
    assert first.show_panel(panel).version.version == 2


def test_a_name_is_not_taken_over_silently(first, panel):
    first.add_to_panel(panel, REFERENCES)
    for other in (reference("beta", NOVEL, "Betus solus"), reference("beta", BETA, "Betus alter")):
        with pytest.raises(Conflict, match="--replace"):
            first.add_to_panel(panel, [other])
        assert first.add_to_panel(panel, [other], AddParameters(replace=True)).changed == 1
    changes = [
        first.diff_panels(f"{panel}@1", f"{panel}@{n}").differences[0].change for n in (2, 3)
    ]
    assert changes == ["replaced", "relabelled"]


def test_removing_by_taxon_and_what_cannot_be_removed(first, panel):
    first.add_to_panel(panel, REFERENCES)
    taxids = {taxon.name: taxid for taxid, taxon in first.describe_panel(panel).taxa.items()}
    assert first.remove_from_panel(panel, taxids=[taxids["Alphus"]]).removed == 3
    assert "Alphus" not in {taxon.name for taxon in first.describe_panel(panel).taxa.values()}
    with pytest.raises(NotFound, match="no reference named 'typo'"):
        first.remove_from_panel(panel, ["beta", "typo"])
    with pytest.raises(InvalidInput, match="empty"):
        first.remove_from_panel(panel, ["beta", "gamma"])
    with pytest.raises(NotFound, match="its latest is 2"):
        first.show_panel(f"{panel}@3")


def test_adds_at_once_all_land(first, second, panel):
    together = threading.Barrier(6)

    def add(number):
        together.wait()
        genome = reference(f"g{number}", random_bases(20_000, number % 3), f"Genus s{number}")
        return (first, second)[number % 2].add_to_panel(panel, [genome]).panel

    with ThreadPoolExecutor(6) as pool:
        versions = sorted((v.version, v.references) for v in pool.map(add, range(6)))
    assert versions == [(n, n) for n in range(1, 7)]


def test_an_upload_that_breaks_off_stores_nothing(replicas, first, engine, panel):
    first.list_panels()
    before, request = row_counts(engine), panel_pb2.AddReferencesRequest
    requests = [
        request(header=panel_pb2.AddReferencesHeader(panel=panel)),
        request(reference=panel_pb2.Reference(name="a", lineage="g__A;s__A b")),
        request(chunk=SequenceChunk(bases=random_bases(999, seed=30).encode(), starts=[0])),
    ]
    with replicas[0].channel() as channel, pytest.raises(grpc.RpcError, match="broke off"):
        list(
            panel_pb2_grpc.PanelServiceStub(channel).AddReferences(
                iter(requests), metadata=replicas[0].metadata
            )
        )
    assert row_counts(engine) == before


def test_kill_9_in_the_middle_of_the_transaction_loses_nothing(replicas, second, engine, panel):
    second.add_to_panel(panel, REFERENCES)
    before, victim = row_counts(engine), replicas[0]
    genomes = [reference(f"g{n}", random_bases(300_000, 40 + n), f"Genus s{n}") for n in range(3)]
    with stalled_before_commit(engine) as is_stalled, ThreadPoolExecutor(1) as pool:
        with victim.client(retry_seconds=0) as client:
            adding = pool.submit(client.add_to_panel, panel, genomes)
            wait_until(is_stalled)
            victim.process.send_signal(signal.SIGKILL)
            with pytest.raises(Unavailable):
                adding.result()
        victim.process.wait()
    assert row_counts(engine) == before
    victim.start()
    with victim.wait().client() as client:
        assert client.add_to_panel(panel, genomes).panel.version == 2
        assert (
            client.classify(READS, panel).classified
            == second.classify(READS, f"{panel}@1").classified
        )
