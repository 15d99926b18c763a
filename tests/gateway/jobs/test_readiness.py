import sqlite3
from contextlib import closing

import httpx

from tests.servers import Gateway, Served, wait_until


def test_sql_that_the_database_refuses_shows_in_readiness_and_in_the_log(tmp_path):
    def rename(old, new):
        with closing(sqlite3.connect(tmp_path / "seqbits.sqlite", timeout=60)) as database:
            database.execute(f"ALTER TABLE jobs RENAME COLUMN {old} TO {new}")

    def wait_for(status):
        wait_until(lambda: all(httpx.get(f"{p.url}/readyz").status_code == status for p in parts))

    with Gateway(tmp_path) as gateway:
        wait_until(lambda: "/docs" in gateway.log.read_text())
        with Served(tmp_path, "worker", server=gateway.address) as worker:
            parts = gateway, worker
            wait_until(lambda: '"ready"' in worker.log.read_text())
            wait_for(200)
            rename("started", "begun")
            wait_for(503)
            wait_until(lambda: all("no such column" in part.log.read_text() for part in parts))
            assert "database unavailable" not in worker.log.read_text()
            rename("begun", "started")
            wait_for(200)
