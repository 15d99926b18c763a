"""SQLite as clusters have it: old, and on a network file system, for which a mount table stands."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import sqlalchemy as sa

from seqbits.errors import InvalidInput, Unavailable
from seqbits_classify.store import writing
from seqbits_common.database import Database, sqlite
from seqbits_common.serving.settings import Settings
from tests.classify.synthetic import REFERENCES, Lab

ROOT = Path(__file__).parents[3]
OLDEST = ROOT / ".tools/old-sqlite/lib/libsqlite3.so.0"


@pytest.fixture
def mount(tmp_path, monkeypatch):
    def mount(kind, options="rw"):
        table = [("/", "ext4", "rw"), (tmp_path, "autofs", "rw"), (tmp_path, kind, options)]
        mounts = [SimpleNamespace(mountpoint=str(at), fstype=k, opts=o) for at, k, o in table]
        monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)

    return mount


def ask(home, statement):
    database = Database(Settings(home=home, database_url=None))
    with database.reading() as connection:
        answer = connection.exec_driver_sql(statement).scalar()
    database.engine.dispose()
    return answer


@pytest.mark.parametrize(
    ("kinds", "journal"),
    [
        (["xfs"], "wal"),
        (["nfs4"], "delete"),
        (["fuse.unheard-of"], "delete"),
        (["xfs", "lustre"], "delete"),
        (["nfs", "xfs"], "delete"),
    ],
)
def test_only_a_file_that_stays_on_a_local_disk_has_a_log(mount, tmp_path, kinds, journal):
    for kind in kinds:
        mount(kind)
        found = ask(tmp_path, "PRAGMA journal_mode")
    assert found == journal


def test_commits_in_the_log_of_a_killed_process_are_kept(mount, tmp_path):
    mount("xfs")
    (home := tmp_path / "killed").mkdir()
    live = Database(Settings(home=tmp_path, database_url=None))
    with live.writing() as connection:
        connection.exec_driver_sql("CREATE TABLE kept AS SELECT 7")
    for name in ("seqbits.sqlite", "seqbits.sqlite-wal"):
        shutil.copy(tmp_path / name, home)
    mount("nfs")
    assert ask(home, "SELECT * FROM kept") == 7
    assert {path.name for path in home.iterdir()} == {"seqbits.sqlite", "seqbits.sqlite.lock"}


def test_a_log_that_is_in_use_is_not_shared_over_a_network(mount, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_LEAVING_LOG_SECONDS", 0)
    mount("nfs")
    with closing(sqlite3.connect(tmp_path / "seqbits.sqlite")) as other:
        other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE kept AS SELECT 7")
        with pytest.raises(Unavailable, match="open in WAL mode"):
            ask(tmp_path, "SELECT * FROM kept")
    assert ask(tmp_path, "SELECT * FROM kept") == 7


def test_a_mount_without_locks_is_refused(mount, tmp_path):
    mount("lustre", "rw,noflock")
    with pytest.raises(InvalidInput, match="mounted with noflock"):
        ask(tmp_path, "SELECT 1")


@pytest.fixture
def ask_on(mount, tmp_path, monkeypatch):
    """Moves to a machine that sees no other's locks, and reads there."""
    mount("nfs", "rw,vers=3,nolock")
    monkeypatch.setattr(sqlite, "WAIT_SECONDS", 0)

    def ask_on(machine):
        monkeypatch.setattr(socket, "gethostname", lambda: machine)
        return ask(tmp_path, "SELECT 7")

    return ask_on


def test_machines_that_share_no_locks_take_turns(ask_on, tmp_path):
    assert ask_on("login") == 7
    database = Database(Settings(home=tmp_path, database_url=None))
    with database.reading():
        assert ask_on("login") == 7
        with pytest.raises(Unavailable, match="in use on login"):
            ask_on("node")
    assert str(tmp_path) not in str(psutil.Process().open_files())
    assert ask_on("node") == 7


def test_the_turn_of_a_killed_process_ends_with_the_next_use_on_its_machine(ask_on, tmp_path):
    ask_on("node")
    (tmp_path / "seqbits.sqlite.machines/in-use").write_text("node\n")
    with pytest.raises(Unavailable, match=r"in use on node; .* delete .*in-use"):
        ask_on("login")
    assert (ask_on("node"), ask_on("login")) == (7, 7)


@pytest.fixture
def short_turns(monkeypatch):
    monkeypatch.setattr(sqlite, "_TURN_SECONDS", 0)
    monkeypatch.setattr(writing, "_FLUSH_BYTES", 1)


@pytest.mark.usefixtures("short_turns")
@pytest.mark.parametrize("disk", [["xfs"], ["nfs"], ["lustre", "localflock"]], ids="-".join)
def test_a_long_addition_lets_others_write_but_no_panel_change(mount, tmp_path, monkeypatch, disk):
    mount(*disk)
    lab, other, seen, changes = Lab(tmp_path), Lab(tmp_path), [], []

    def meanwhile(_seconds):
        with other.database.writing() as connection:
            seen.append(connection.exec_driver_sql("SELECT count(*) FROM panel_versions").scalar())
        if not changes:
            changes.append(pool.submit(other.add, "lab", REFERENCES[:1]))

    monkeypatch.setattr(sqlite, "time", SimpleNamespace(monotonic=time.monotonic, sleep=meanwhile))
    with ThreadPoolExecutor(1) as pool:
        assert lab.add("lab", REFERENCES[1:]).version.number == 1
        assert changes[0].result().version.number == 2
    assert seen[: len(REFERENCES) - 1] == [0] * (len(REFERENCES) - 1)


@pytest.mark.usefixtures("short_turns")
def test_a_long_addition_that_fails_leaves_no_sequence(tmp_path):
    lab = Lab(tmp_path)
    lab.add("lab", REFERENCES[:1])
    with lab.database.writing() as connection:
        connection.exec_driver_sql(
            "CREATE TRIGGER refuse BEFORE INSERT ON panel_versions "
            "BEGIN SELECT RAISE(ABORT, 'refused'); END"
        )
    with pytest.raises(sa.exc.IntegrityError, match="refused"):
        lab.add("lab", REFERENCES[1:])
    assert ask(tmp_path, "SELECT count(DISTINCT digest) FROM panel_sequence_blocks") == 1


def test_a_sqlite_that_is_too_old_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 24, 0))
    with pytest.raises(InvalidInput, match=r"needs 3\.25 or later"):
        ask(tmp_path, "SELECT 1")


def test_jobs_and_panels_work_on_the_oldest_sqlite():
    loaded = [m.path for m in psutil.Process().memory_maps() if "libsqlite3" in m.path]
    if not (OLDEST.exists() and loaded):
        pytest.skip("needs .tools/old-sqlite, and a Python that loads SQLite as a shared library")
    # The newer library supplies the functions that this Python links to and we never call.
    old = os.environ | {"LD_PRELOAD": f"{OLDEST} {loaded[0]}"}
    version = [sys.executable, "-c", "import sqlite3; print(sqlite3.sqlite_version_info[:2])"]
    assert subprocess.check_output(version, env=old, text=True) == f"{sqlite.OLDEST_VERSION}\n"
    files = ["gateway/jobs/test_queue.py", "gateway/jobs/test_audit.py", Path(__file__)]
    chosen = "not (postgresql or pgbouncer or freezes or oldest)"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", chosen]
    subprocess.run([*command, *files], cwd=ROOT / "tests", env=old, check=True)
