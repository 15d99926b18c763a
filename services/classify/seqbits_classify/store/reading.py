"""Reading panels. Committed versions never change, so no read needs a lock or a snapshot."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from seqbits.errors import NotFound
from seqbits.taxa import Taxon
from seqbits_classify.panel.blocks import PackedBlock
from seqbits_classify.panel.contents import Contents, Reference, StoredSequence, Version
from seqbits_classify.panel.taxonomy import Taxonomy
from seqbits_classify.store import tables

_DIGESTS_PER_QUERY = 500


class PanelReader:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def version(self, panel: str) -> Version:
        """The version that `NAME` or `NAME@VERSION` names."""
        name, _, number = panel.partition("@")
        latest = self.latest(name)
        if latest is None:
            raise NotFound(f"there is no panel named {name!r}; `seqbits panel list` shows them")
        if not number:
            return latest
        columns = tables.versions.c
        found = self._versions(columns.panel == name, columns.number == int(number))
        if not found:
            raise NotFound(f"{name!r} has no version {number}; its latest is {latest.number}")
        return found[0]

    def latest(self, name: str) -> Version | None:
        return next(iter(self._versions(tables.versions.c.panel == name, _is_latest())), None)

    def latest_of_each(self) -> list[Version]:
        return self._versions(_is_latest())

    def earlier(self, version: Version) -> list[Version]:
        columns = tables.versions.c
        return self._versions(columns.panel == version.panel, columns.number < version.number)

    def contents(self, version: Version) -> Contents:
        taxa = sa.select(*tables.taxa.c[Taxon._fields]).where(_in_version(tables.taxa, version))
        references = (
            sa.select(*tables.references.c["name", "taxid"], tables.sequences)
            .join(tables.sequences)
            .where(_in_version(tables.references, version))
        )
        rows = self._connection.execute(references).all()
        found = (Reference(row[0], row[1], StoredSequence._make(row[2:])) for row in rows)
        taxonomy = Taxonomy(map(Taxon._make, self._connection.execute(taxa)))
        return Contents.of(version.model, taxonomy, found)

    def ever_held(self, name: str) -> tuple[set[str], set[int]]:
        """The names of the references, and the taxids, in any version of a panel."""

        def values(column: sa.Column[Any]) -> set[Any]:
            query = sa.select(column).where(column.table.c.panel == name)
            return set(self._connection.scalars(query))

        return values(tables.references.c.name), values(tables.taxa.c.taxid)

    def features(
        self, digests: Collection[str], scheme: str, part: int
    ) -> Iterator[tuple[str, bytes]]:
        """The digest and data of each block of features, each sequence's in order."""
        columns = tables.feature_blocks.c
        query = sa.select(columns.digest, columns.data).filter_by(scheme=scheme, part=part)
        query = query.order_by(columns.digest, columns.block)
        ordered: Sequence[str] = sorted(digests)
        for start in range(0, len(ordered), _DIGESTS_PER_QUERY):
            wanted = columns.digest.in_(ordered[start : start + _DIGESTS_PER_QUERY])
            yield from self._connection.execute(query.where(wanted))

    def block(self, digest: str, number: int) -> PackedBlock:
        columns = tables.sequence_blocks.c
        query = sa.select(columns.bases, columns.marks).filter_by(digest=digest, block=number)
        return PackedBlock(*self._connection.execute(query).one())

    def _versions(self, *conditions: sa.ColumnElement[bool]) -> list[Version]:
        rows = self._connection.execute(sa.select(tables.versions).where(*conditions))
        return sorted(map(Version._make, rows))


def _is_latest() -> sa.ColumnElement[bool]:
    others = tables.versions.alias()
    newest = sa.select(sa.func.max(others.c.number))
    same_panel = others.c.panel == tables.versions.c.panel
    return tables.versions.c.number == newest.where(same_panel).scalar_subquery()


def _in_version(table: sa.Table, version: Version) -> sa.ColumnElement[bool]:
    return sa.and_(
        table.c.panel == version.panel,
        table.c.added_in <= version.number,
        sa.or_(table.c.removed_in.is_(None), table.c.removed_in > version.number),
    )
