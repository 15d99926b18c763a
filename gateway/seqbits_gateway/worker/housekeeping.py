"""What every worker does besides its jobs. Any number may do it at once."""

import sqlalchemy as sa
from prometheus_client import Gauge

from seqbits_gateway.jobs import leftovers
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.files import expire_files
from seqbits_gateway.jobs.records import UNFINISHED
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.jobs.tables import jobs

_JOBS = Gauge("seqbits_jobs", "Unfinished jobs.", ["state"], multiprocess_mode="mostrecent")


def clean_up(database: JobDatabase, storage: Storage) -> None:
    with database.writing() as connection:
        expire_files(connection)
        for state in UNFINISHED:
            count = sa.select(sa.func.count()).where(jobs.c.state == state)
            _JOBS.labels(state).set(connection.execute(count).scalar_one())
    leftovers.sweep(database, storage)
