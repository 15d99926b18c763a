"""The way in to the store."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seqbits_classify.store.reading import PanelReader
from seqbits_classify.store.writing import PanelWriter
from seqbits_common import audit
from seqbits_common.database import Database

MIGRATIONS = Path(__file__).parent / "migrations"


class PanelStore:
    """Migrates on first use, so that the service can start before its database does."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._migrated = threading.Event()

    @contextmanager
    def reading(self) -> Iterator[PanelReader]:
        self._migrate()
        with self._database.reading() as connection:
            yield PanelReader(connection)

    @contextmanager
    def writing(self, panel: str) -> Iterator[PanelWriter]:
        """One transaction. Changes to a panel run one after another, on any replica."""
        self._migrate()
        audit.migrate(self._database)
        with self._database.writing(lock=f"panel {panel}") as connection:
            yield PanelWriter(connection)
        self._database.empty_log()

    def _migrate(self) -> None:
        if not self._migrated.is_set():
            self._database.migrate(MIGRATIONS, "alembic_version_panels")
            self._migrated.set()
