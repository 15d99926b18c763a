"""Writing and deleting a panel's whole history."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from seqbits_classify.panel.contents import Version
from seqbits_classify.store import tables
from seqbits_classify.store.writing import PanelWriter
from seqbits_common import audit
from seqbits_common.serving.access.callers import Caller

Fields = tuple[Any, ...]


class VersionStep(NamedTuple):
    """A version, and what it changes: each row by its key, with None for one that is removed."""

    version: Version
    taxa: dict[int, Fields | None]
    references: dict[str, Fields | None]


class HistoryWriter(PanelWriter):
    def write_steps(self, steps: Iterable[VersionStep]) -> None:
        """Add versions with their own digests and times, after those that the panel has."""
        for version, taxa, references in steps:
            self._connection.execute(sa.insert(tables.versions), version._asdict())
            self._apply(tables.taxa.c["taxid", "parent_taxid", "rank", "name"], version, taxa)
            self._apply(tables.references.c["name", "taxid", "digest"], version, references)

    def rewrite_steps(self, steps: Sequence[VersionStep]) -> None:
        """Put these in place of all the panel's versions."""
        self._delete_versions(steps[0].version.panel)
        self.write_steps(steps)

    def delete(self, panel: str) -> None:
        """Delete every version, and the sequences that no other panel has."""
        self._delete_versions(panel)
        self.delete_unused_sequences()

    def delete_unused_sequences(self) -> None:
        for table in (tables.sequence_blocks, tables.sequences):
            is_used = sa.exists().where(tables.references.c.digest == table.c.digest)
            self._connection.execute(sa.delete(table).where(~is_used))

    def audit_versions(
        self, action: audit.Action, versions: Sequence[Version], caller: Caller | None
    ) -> None:
        """Call this last: from here on, every other writer of the audit trail waits."""
        digests = {version.label: version.digest for version in versions}
        entry = audit.entry(action, versions[-1].panel, caller, digests=digests)
        audit.append(self._connection, entry)

    def _delete_versions(self, panel: str) -> None:
        for table in (tables.references, tables.taxa, tables.versions):
            self._connection.execute(sa.delete(table).where(table.c.panel == panel))

    def _apply(self, columns: Any, version: Version, rows: dict[Any, Fields | None]) -> None:
        key, table = columns[0], columns[0].table
        if rows and version.number > 1:
            current = (table.c.panel == version.panel, table.c.removed_in.is_(None))
            closing = sa.update(table).where(*current, key == sa.bindparam("key"))
            keys = [{"key": key} for key in rows]
            self._connection.execute(closing.values(removed_in=version.number), keys)
        if fresh := [(key, *fields) for key, fields in rows.items() if fields]:
            self._connection.execute(
                sa.insert(table).values(panel=version.panel, added_in=version.number),
                [dict(zip(columns.keys(), row, strict=True)) for row in fresh],
            )
