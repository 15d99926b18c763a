"""Receiving the input and the control, within the limits and the memory budget."""

from collections.abc import Iterable

from seqbits.errors import LimitExceeded
from seqbits.motifs import Motif
from seqbits.parameters.discovery import MAX_BASES, MAX_LENGTH, MAX_SEQUENCES
from seqbits.sequences.chunks import Chunk, whole_records
from seqbits_common.serving.admission.work import Work
from seqbits_motif.discovery.sequences.preparation import word_table_bytes
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet

BASE_MEMORY = 96 << 20

_BYTES_PER_MOTIF = 10_000
_BYTES_PER_COLUMN = 600
_BYTES_PER_BASE = 6
_BYTES_PER_SEQUENCE = 500
_BYTES_PER_SAMPLED_BASE = 52
"""For the sampler's copies of the sequences and of their shuffles."""


class Intake:
    def __init__(self, mask_lowercase: bool, work: Work, sampled_bases: int = 0) -> None:
        self._sampled_bases = sampled_bases
        self._mask_lowercase, self._work = mask_lowercase, work
        self._memory = BASE_MEMORY

    def motifs(self, motifs: list[Motif], bytes_each: int = _BYTES_PER_MOTIF) -> list[Motif]:
        self._reserve(sum(bytes_each + motif.width * _BYTES_PER_COLUMN for motif in motifs))
        return motifs

    def sequences(self, chunks: Iterable[Chunk]) -> SequenceSet:
        return self._receive(chunks, "sequences", MAX_LENGTH)

    def control(self, chunks: Iterable[Chunk]) -> SequenceSet:
        return self._receive(chunks, "control", MAX_BASES)

    def _receive(self, chunks: Iterable[Chunk], field: str, max_length: int) -> SequenceSet:
        sequences = SequenceSet.joined(
            [
                SequenceSet.encoded(records, self._mask_lowercase)
                for records in whole_records(self._counted(chunks, field), max_length=max_length)
            ]
        )
        bases = sequences.codes.size
        sampler_bytes = min(bases, self._sampled_bases) * _BYTES_PER_SAMPLED_BASE
        self._reserve(max(sampler_bytes, word_table_bytes(bases)))
        return sequences

    def _counted(self, chunks: Iterable[Chunk], field: str) -> Iterable[Chunk]:
        records = bases = 0
        for chunk in chunks:
            records, bases = records + len(chunk.starts), bases + len(chunk.bases)
            if records > MAX_SEQUENCES or bases > MAX_BASES:
                raise LimitExceeded(
                    f"the limit is {MAX_SEQUENCES:,} records and {MAX_BASES:,} bases in all", field
                )
            self._reserve(
                len(chunk.starts) * _BYTES_PER_SEQUENCE + len(chunk.bases) * _BYTES_PER_BASE
            )
            yield chunk

    def _reserve(self, more: int) -> None:
        self._memory += more
        self._work.reserve(self._memory)
