"""Prefixes in storage that no file or job owns: being written, abandoned, or deleted.

SQL and storage cannot commit together. So a prefix is listed here from before its first byte is
written until it has an owner, and again from its owner's deletion until its last byte is gone.
Whatever dies in between, a later sweep removes what it left.
"""

from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

import sqlalchemy as sa

from seqbits.errors import LimitExceeded, Unavailable
from seqbits_gateway.jobs.database import JobDatabase, now
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.jobs.tables import leftovers

_LONGEST_WRITE = timedelta(days=1)


def reserve(database: JobDatabase, prefix: str) -> None:
    with database.writing() as connection:
        connection.execute(leftovers.insert().values(prefix=prefix, due=now() + _LONGEST_WRITE))


def adopt(connection: sa.Connection, prefix: str) -> None:
    reserved = leftovers.delete().where(leftovers.c.prefix == prefix, leftovers.c.due > now())
    if not connection.execute(reserved).rowcount:
        raise LimitExceeded("storing the file took more than a day")


def disown(connection: sa.Connection, prefixes: Collection[str]) -> None:
    for prefix in prefixes:
        connection.execute(leftovers.insert().values(prefix=prefix, due=now()))


def discard(database: JobDatabase, storage: Storage, prefixes: Collection[str]) -> None:
    """Remove those of the prefixes that have no owner. In an outage, a later sweep does."""
    with suppress(Unavailable):
        for prefix in prefixes:
            # This takes the write lock, as a commit that seemed to fail may still adopt it.
            with database.writing() as connection:
                listed = leftovers.update().where(leftovers.c.prefix == prefix).values(due=now())
                if not connection.execute(listed).rowcount:
                    continue
            storage.delete(prefix)
            with database.writing() as connection:
                connection.execute(leftovers.delete().where(leftovers.c.prefix == prefix))


def sweep(database: JobDatabase, storage: Storage) -> None:
    with database.reading() as connection:
        due = connection.scalars(
            sa.select(leftovers.c.prefix).where(leftovers.c.due <= now())
        ).all()
    discard(database, storage, due)
