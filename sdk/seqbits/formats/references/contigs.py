"""Joins the labelled records of a file into genomes.

A genome's depth is its reads over its length, so its contigs, chromosomes and plasmids must be one
reference, and two strains must not be. Records with the same label are joined if they have a taxid,
come from GenBank, or are named as parts. A new genome starts where the headers name another
assembly or a second complete genome, or where a record repeats the sequence before it.
"""

import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import LimitExceeded
from seqbits.formats.references.folders import name_of_file
from seqbits.formats.references.labels import ASSEMBLY, Label
from seqbits.formats.references.records import LabelledRecord, LabelledRecords, is_genbank
from seqbits.io.inputs import InputFile
from seqbits.kinds import (
    CONTIG,
    is_complete_genome,
    is_draft_contig,
    is_part_of_genome,
    is_plasmid_record,
    named_as_plasmid,
)
from seqbits.panels import NewReference
from seqbits.parameters.panel import MAX_GENOMES

_WGS_PROJECT = re.compile(r"(?<![A-Za-z0-9])([A-Z]{4}(?:[A-Z]{2})?\d\d)\d{6,}")
_BEFORE_CONTIG = re.compile(rf"(.{{1,200}}?)[_.|~#-](?:{CONTIG})", re.IGNORECASE)

# The 24 bases after each CATCA are a sample of about one k-mer in a thousand.
_SAMPLED_KMER = re.compile(rb"CATCA(.{24})")
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
_FEWEST_KMERS = 5  # A record must share this many sampled k-mers to count as another strain.
_SHARED_BY_STRAINS = 0.2
"""Another strain has this share of the k-mers: 0.95 ** 29, at 95% identity. Contigs share few."""
_LONGEST_REPEAT = 0.02
"""A record below this share of its genome may be a repeat, such as an rRNA operon."""
_LONGEST_PROKARYOTIC_REPEAT = 20_000  # In a prokaryote, a repeat has at most this many bases.
_LARGEST_PROKARYOTE = 15_000_000  # A genome of fewer bases is taken for a prokaryote's.


@dataclass
class _JoinedGenome:
    first: LabelledRecord
    file: InputFile
    assembly: str | None = None
    names: set[str] = field(default_factory=set)
    kmers: list[NDArray[np.int64]] = field(default_factory=list)
    bases: int = 0
    is_complete: bool = False
    is_draft: bool = False
    is_plasmid: bool = True

    def add(self, record: LabelledRecord) -> None:
        with self.file.path.open("ab") as stream:
            stream.writelines([b">%d\n" % len(self.names), record.bases, b"\n"])
        self.assembly = self.assembly or _assembly(record)
        self.names.add(record.name)
        self.kmers.append(_sampled_kmers(record.bases.upper()))
        self.bases += len(record.bases)
        self.is_complete |= is_complete_genome(record.header)
        self.is_draft |= is_draft_contig(record.header)
        self.is_plasmid &= is_plasmid_record(record.header)

    def is_continued_by(self, record: LabelledRecord) -> bool:
        if (self.assembly and _assembly(record)) or record.name in self.names:
            return False
        if is_complete_genome(record.header):
            return not (self.is_complete or self.is_draft or self._is_repeated_by(record))
        follows_complete = self.is_complete and is_draft_contig(record.header)
        return not (follows_complete or self._is_repeated_by(record))

    def _is_repeated_by(self, record: LabelledRecord) -> bool:
        longest_repeat = _LONGEST_REPEAT * self.bases
        if self.bases < _LARGEST_PROKARYOTE:
            longest_repeat = min(longest_repeat, _LONGEST_PROKARYOTIC_REPEAT)
        if len(record.bases) < longest_repeat or is_plasmid_record(record.header):
            return False
        bases, known = record.bases.upper(), np.concatenate(self.kmers)
        strands = map(_sampled_kmers, (bases, bases.translate(_COMPLEMENT)[::-1]))
        shared = sum(np.isin(kmers, known).sum() for kmers in strands)
        expected = known.size * min(1, len(bases) / max(self.bases, 1))
        return bool(shared >= max(_FEWEST_KMERS, _SHARED_BY_STRAINS * expected))


def joined_contigs(records: LabelledRecords) -> tuple[list[NewReference], int]:
    """The genomes, each in a temporary file, and how many records they were joined from."""
    genomes: list[_JoinedGenome] = []
    latest: dict[Label, _JoinedGenome] = {}
    assemblies: dict[tuple[Label, str | None], _JoinedGenome] = {}
    annotated, count = is_genbank(records.file), 0
    for count, record in enumerate(records, 1):  # noqa: B007
        label, assembly = record.label, _assembly(record)
        genome = assemblies.get((label, assembly))
        may_join = annotated or label.taxid or assembly or is_part_of_genome(record.header)
        if not genome and may_join and label in latest and latest[label].is_continued_by(record):
            genome = latest[label]
        if not genome:
            spool = InputFile.spooled(records.file.name, io.BytesIO())
            genomes.append(genome := _JoinedGenome(record._replace(bases=b""), spool))
        if len(genomes) > MAX_GENOMES:
            raise LimitExceeded(
                f"a genome panel holds {MAX_GENOMES:,} references; "
                "for marker genes, give --model composition"
            )
        genome.add(record)
        latest[label] = genome
        if assembly:
            assemblies[label, assembly] = genome
    own_name = name_of_file(records.file.name) if annotated and len(genomes) == 1 else None
    named = zip(_names(genomes, own_name), genomes, strict=True)
    return [NewReference(name, genome.file, *genome.first.label) for name, genome in named], count


def _names(genomes: list[_JoinedGenome], file_name: str | None) -> Iterator[str]:
    """Every draft may have a contig_1, so a name that repeats is numbered."""
    seen: Counter[str] = Counter()
    for genome in genomes:
        joined = genome.assembly if len(genome.names) > 1 else None
        name = genome.first.assembly or file_name or joined or genome.first.name
        if genome.is_plasmid and genome.first.label.taxid:
            name = named_as_plasmid(name)
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"


def _assembly(record: LabelledRecord) -> str | None:
    """What the records of one assembly share: its accession, or the start of their names."""
    if accession := record.assembly or ASSEMBLY.search(record.name):
        return accession if isinstance(accession, str) else accession[0]
    prefix = _WGS_PROJECT.search(record.name) or _BEFORE_CONTIG.match(record.name)
    return prefix[1] if prefix else None


def _sampled_kmers(bases: bytes) -> NDArray[np.int64]:
    return np.fromiter(map(hash, _SAMPLED_KMER.findall(bases)), np.int64)
