"""Adding and removing references. Each change is one transaction, after all its data has come."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from seqbits.errors import InvalidInput, NotFound
from seqbits.parameters.panel import AddParameters, RemoveParameters
from seqbits.sequences.chunks import Chunk
from seqbits.taxa import MAIN_RANKS, Lineage
from seqbits_classify.curation import changes
from seqbits_classify.models.composition_table import table_shape
from seqbits_classify.models.features import packed_features
from seqbits_classify.panel.blocks import SequenceReader, pack_block
from seqbits_classify.panel.constants import CompositionModel, Model, choose_model
from seqbits_classify.panel.contents import Contents, Version
from seqbits_classify.store.panels import PanelStore
from seqbits_classify.store.spool import Spool, SpooledBlock
from seqbits_classify.store.writing import PanelWriter
from seqbits_common.jit.encoding import Codes
from seqbits_common.serving.access.callers import Caller
from seqbits_common.serving.admission.work import Work

_CODES_PER_TASK = 1 << 18
_PIECES_PER_TASK = 1000


class Incoming(NamedTuple):
    name: str
    place: Lineage | int
    chunks: Iterable[Chunk]


class Change(NamedTuple):
    version: Version
    added: int
    changed: int
    removed: int
    unchanged: int
    warnings: list[str]


class _Request(NamedTuple):
    panel: str
    names: Collection[str]
    note: str
    caller: Caller | None


class _Block(NamedTuple):
    overlap: int
    """How many codes repeat the last block's end, for the windows that span the two."""
    codes: Codes


_Piece = _Block | changes.Addition


@dataclass
class Adding:
    """One upload: `receive`, then `commit`."""

    store: PanelStore
    panel: str
    parameters: AddParameters
    spool: Spool
    caller: Caller | None = None
    additions: dict[str, changes.Addition] = field(default_factory=dict)

    def __post_init__(self) -> None:
        with self.store.reading() as reader:
            latest = reader.latest(self.panel)
        self._model: Model = choose_model(self.parameters, latest.model if latest else None)
        self.references_before = latest.reference_count if latest else 0

    def receive(self, references: Iterable[Incoming], work: Work) -> Iterator[None]:
        """Spool the references' sequences and features. Yields at least once a second."""
        has_features = False
        for results in work.map(self._packed, _tasks(self._pieces(references))):
            for result in results or ():
                if isinstance(result, SpooledBlock):
                    self.spool.write(result)
                    has_features |= bool(result.features)
                else:
                    self._accept(result, has_features)
                    has_features = False
            yield None

    def commit(self, work: Work) -> Change:
        if not self.additions:
            raise InvalidInput("there are no references to add")
        with self.store.writing(self.panel) as writer:
            latest = writer.latest(self.panel)
            old = writer.contents(latest) if latest else None
            additions = list(self.additions.values())
            new = changes.with_additions(
                old, self._model, additions, replace=self.parameters.replace
            )
            if isinstance(new.model, CompositionModel):
                table_shape(new, new.model)  # Refuses a table that would not fit.
            elif not old and not self.parameters.model:
                changes.require_genomes(new)
            writer.write_sequences(self.spool, new.model.scheme, work.check)
            work.check()
            request = _Request(self.panel, self.additions, self.parameters.note, self.caller)
            return _record(writer, request, latest, old, new)

    def _pieces(self, references: Iterable[Incoming]) -> Iterator[_Piece]:
        """Each reference's blocks, then the reference."""
        for name, place, chunks in references:
            reader = SequenceReader(name)
            tail = np.empty(0, np.uint8)
            for codes in reader.blocks(chunks):
                yield _Block(tail.size, np.concatenate([tail, codes]))
                tail = codes[codes.size - self._model.width + 1 :]
            yield changes.Addition(name, self._cut(place), reader.sequence)

    def _packed(self, pieces: list[_Piece]) -> list[SpooledBlock | changes.Addition]:
        def packed(block: _Block) -> SpooledBlock:
            features = list(packed_features(block.codes, self._model))
            return SpooledBlock(pack_block(block.codes[block.overlap :]), features)

        return [packed(piece) if isinstance(piece, _Block) else piece for piece in pieces]

    def _accept(self, addition: changes.Addition, has_features: bool) -> None:
        if not has_features:
            raise InvalidInput(
                f"reference {addition.name!r} has no usable k-mer: it is empty, too short, "
                "a simple repeat or all N"
            )
        if self.additions.setdefault(addition.name, addition) != addition:
            raise InvalidInput(
                f"two references are named {addition.name!r}; give each its own name"
            )
        changes.require_room(self._model, len(self.additions))
        self.spool.end_sequence(addition.sequence)

    def _cut(self, place: Lineage | int) -> Lineage | int:
        if isinstance(place, int) or self.parameters.lowest_rank is None:
            return place
        lowest = MAIN_RANKS.index(self.parameters.lowest_rank)
        for depth, step in enumerate(place):
            if step.rank in MAIN_RANKS[lowest:]:
                return place[: max(depth + (step.rank == MAIN_RANKS[lowest]), 1)]
        return place


def _tasks(pieces: Iterable[_Piece]) -> Iterator[list[_Piece]]:
    """Handing a gene to another thread would cost more than the work on it."""
    task, codes = [], 0
    for piece in pieces:
        task.append(piece)
        codes += piece.codes.size if isinstance(piece, _Block) else 0
        if codes >= _CODES_PER_TASK or len(task) >= _PIECES_PER_TASK:
            yield task
            task, codes = [], 0
    yield task


def remove(store: PanelStore, asked: RemoveParameters, caller: Caller) -> Change:
    panel, names, taxids = asked.panel, asked.names, asked.taxids
    if not names and not taxids:
        raise InvalidInput("name the references to remove, or give their taxid")
    with store.writing(panel) as writer:
        latest = writer.version(panel)
        known_names, known_taxids = writer.ever_held(panel)
        if unknown := sorted(set(names) - known_names):
            raise NotFound(f"{panel!r} has no reference named {unknown[0][:300]!r}")
        if unknown_taxids := sorted(set(taxids) - known_taxids):
            raise NotFound(f"{panel!r} has no taxid {unknown_taxids[0]}")
        old = writer.contents(latest)
        request = _Request(panel, names, asked.note, caller)
        return _record(writer, request, latest, old, changes.without(old, names, taxids))


def _record(
    writer: PanelWriter,
    request: _Request,
    latest: Version | None,
    old: Contents | None,
    new: Contents,
) -> Change:
    """Write the next version, unless it would equal the last."""
    differences = list(changes.differences(old, new))
    touched = {reference.name for pair in differences for reference in pair if reference}
    unchanged = len(set(request.names) - touched)
    if latest and not differences:
        return Change(latest, 0, 0, 0, unchanged, [])
    added = sum(before is None for before, _ in differences)
    removed = sum(after is None for _, after in differences)
    changed, warnings = len(differences) - added - removed, list(changes.warnings(old, new))
    number = latest.number + 1 if latest else 1
    version = writer.write_version(request.panel, number, old, new, request.note)
    writer.audit(version, request.caller, added=added, changed=changed, removed=removed)
    return Change(version, added, changed, removed, unchanged, warnings)
