"""Importing a panel from the frames of an export file.

Each sequence's digest is computed from its bases, and each version's from its contents. Nothing is
stored until all of them, and the file's checksum, have proved right.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, NaiveDatetime, TypeAdapter

from seqbits.errors import Conflict, Damaged
from seqbits.parameters.panel import AddParameters, Digest, Note, PanelName
from seqbits.taxa import MAX_LINEAGE_STEPS, MAX_NAME_LENGTH, MAX_TAXID, ROOT_TAXID, Taxon
from seqbits_classify.curation.changes import require_room
from seqbits_classify.models.composition_table import table_shape
from seqbits_classify.panel.blocks import (
    BLOCK_CODES,
    MAX_REFERENCE_BASES,
    RECORD_START,
    SequenceMeasure,
    unpack_block,
)
from seqbits_classify.panel.choices import CompositionModel, recorded_model
from seqbits_classify.panel.contents import (
    Changes,
    Contents,
    Fields,
    Reference,
    StoredSequence,
    Version,
    VersionStep,
)
from seqbits_classify.panel.export_file import Frame, FrameKind, block_in, damaged
from seqbits_classify.panel.taxonomy import Taxonomy
from seqbits_classify.store.history import HistoryWriter
from seqbits_classify.store.panels import PanelStore
from seqbits_classify.store.spool import Spool
from seqbits_common.jit.encoding import UNKNOWN
from seqbits_common.serving.access.callers import Caller


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it holds a control character")
    return text


_Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH), AfterValidator(_printable)]
_Taxid = Annotated[int, Field(ge=ROOT_TAXID, le=MAX_TAXID)]
_Parent = Annotated[int, Field(ge=0, le=MAX_TAXID)]
_TAXA = TypeAdapter(list[tuple[_Taxid, tuple[_Parent, _Name, _Name] | None]])
_REFERENCES = TypeAdapter(list[tuple[_Name, tuple[_Taxid, Digest] | None]])


class _ExportedVersion(BaseModel):
    panel: PanelName
    digest: Digest
    model_name: str
    choices: Annotated[str, Field(max_length=10_000), AfterValidator(_printable)]
    created_at: NaiveDatetime
    note: Note


class Imported(NamedTuple):
    latest: Version
    versions: int
    """The number of versions that this store lacked."""
    warnings: list[str]


class Importing:
    """One upload: `receive`, then `commit`."""

    def __init__(self, store: PanelStore, name: str | None, spool: Spool) -> None:
        self._store, self._name, self._spool = store, name, spool
        self._steps: list[VersionStep] = []
        self._sequences: dict[str, StoredSequence] = {}
        self._measure = SequenceMeasure()
        self._taxa, self._references = _Table(), _Table()

    @property
    def rows(self) -> int:
        """How many sequences, taxa and references are held in memory."""
        return len(self._sequences) + self._taxa.received + self._references.received

    def receive(self, frames: Iterable[Frame]) -> Iterator[None]:
        """Check and spool the frames. Yields after each, so that the caller can claim memory."""
        for frame in frames:
            try:
                self._take(frame)
            except (LookupError, TypeError, ValueError, RecursionError):
                raise damaged(f"version {len(self._steps) + 1} is malformed") from None
            yield None
        if not self._steps:
            raise damaged("it holds no version")

    def commit(self, caller: Caller | None, check: Callable[[], None]) -> Imported:
        """A panel that is here already gains the versions that it lacks, if the others agree.

        Whatever is damaged here, and whole in the file, is repaired.
        """
        name = self._steps[0].version.panel
        with self._store.writing(name) as writer:
            latest = writer.latest(name)
            held = writer.history(latest) if latest else []
            for own, step in zip(held, self._steps, strict=False):
                if own.digest != step.version.digest:
                    raise Conflict(
                        f"{own.label} has other contents here; import the file under another name"
                    )
            sequences = writer.repair_sequences(self._spool, check)
            writer.write_sequences(self._spool, check)
            versions = self._repair_versions(writer, held, check)
            if new := [step.version for step in self._steps[len(held) :]]:
                writer.write_steps(self._steps[len(held) :])
                check()
                writer.audit_versions("panel.import", new, caller)
            warnings = writer.audit_repair(name, caller, sequences, versions)
        return Imported((new or held)[-1], len(new), warnings)

    def _repair_versions(
        self, writer: HistoryWriter, held: Sequence[Version], check: Callable[[], None]
    ) -> int:
        """Returns how many were damaged. Versions share rows, so the file must hold them all."""
        if len(held) > len(self._steps):
            return 0
        damaged = 0
        for version in held:
            check()
            try:
                writer.contents(version)
            except Damaged:
                damaged += 1
        if damaged:
            writer.rewrite_steps(list(map(_as_made_here, self._steps, held)))
        return damaged

    def _take(self, frame: Frame) -> None:
        if frame.kind == FrameKind.BLOCK:
            self._take_block(frame)
        elif frame.kind == FrameKind.SEQUENCE:
            sequence, self._measure = self._measure.sequence, SequenceMeasure()
            if not sequence.known_bases:
                raise ValueError
            self._sequences[sequence.digest] = sequence
            self._spool.end_sequence(sequence)
        elif frame.kind == FrameKind.TAXA:
            self._taxa.change(_TAXA.validate_json(frame.data))
        elif frame.kind == FrameKind.REFERENCES:
            self._references.change(_REFERENCES.validate_json(frame.data))
        else:
            self._take_version(_ExportedVersion.model_validate_json(frame.data))

    def _take_block(self, frame: Frame) -> None:
        codes, before = unpack_block(block := block_in(frame)), self._measure.codes
        is_placed = before % BLOCK_CODES == 0 and (before or codes[0] == RECORD_START)
        are_codes = not np.any(codes[codes >= UNKNOWN] % UNKNOWN)
        if not is_placed or not are_codes or before + codes.size > MAX_REFERENCE_BASES:
            raise ValueError
        self._measure.add(codes)
        self._spool.write(block)

    def _take_version(self, exported: _ExportedVersion) -> None:
        contents = self._contents(exported)
        number = len(self._steps) + 1
        if contents.digest_with(exported.choices) != exported.digest:
            raise damaged(f"version {number} does not match its digest")
        self._name = self._name or exported.panel
        version = Version(
            **exported.model_dump(exclude={"panel"}),
            panel=self._name,
            number=number,
            reference_count=len(contents.references),
            bases=sum(reference.sequence.bases for reference in contents.references),
        )
        self._steps.append(
            VersionStep(version, self._taxa.take_changes(), self._references.take_changes())
        )

    def _contents(self, exported: _ExportedVersion) -> Contents:
        """The contents that the frames describe, checked against the limits of `panel add`."""
        model = recorded_model(exported.model_name, exported.choices)
        AddParameters(**asdict(model))
        require_room(model, len(self._references.rows))
        taxa = [Taxon(taxid, *fields) for taxid, fields in self._taxa.rows.items()]
        taxonomy = Taxonomy(taxon for taxon in taxa if taxon.taxid != ROOT_TAXID)
        is_too_deep = any(len(taxonomy.path(n)) > MAX_LINEAGE_STEPS for n in range(len(taxonomy)))
        if sorted(taxa) != sorted(taxonomy.taxa) or is_too_deep or not self._references.rows:
            raise ValueError
        rows = self._references.rows.items()
        references = (Reference(name, taxid, self._sequences[key]) for name, (taxid, key) in rows)
        contents = Contents.of(model, taxonomy, references)
        if isinstance(model, CompositionModel):
            table_shape(contents, model)  # Refuses a table that would not fit.
        return contents


def _as_made_here(step: VersionStep, own: Version) -> VersionStep:
    """Two sites may have made the same version, each at its own time and with its own note."""
    return step._replace(version=step.version._replace(created_at=own.created_at, note=own.note))


class _Table:
    """The taxa or the references as of the latest frame, and their changes since a version."""

    def __init__(self) -> None:
        self.rows: dict[Any, Fields] = {}
        self.received = 0
        self._changes: Changes = {}

    def change(self, rows: Iterable[tuple[Any, Fields | None]]) -> None:
        for key, fields in rows:
            self.received += 1
            self._changes[key] = fields
            if fields:
                self.rows[key] = fields
            else:
                del self.rows[key]

    def take_changes(self) -> Changes:
        changes, self._changes = self._changes, {}
        return changes
