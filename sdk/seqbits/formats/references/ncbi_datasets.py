"""The genome and virus packages that NCBI Datasets downloads."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from seqbits.errors import InvalidInput
from seqbits.formats.references.folders import Folder, is_named_genbank
from seqbits.formats.references.labels import Label
from seqbits.formats.references.records import LabelledRecords, own_label
from seqbits.formats.taxonomy.ranks import organism_lineage
from seqbits.io.inputs import InputFile, TextLimit
from seqbits.panels import NewReference
from seqbits.taxa import MAX_TAXID, ROOT_TAXID
from seqbits.wording import listed

REPORTS = r"^(assembly_)?data_report\.jsonl"

_LIMIT = TextLimit(2 * 2**30, 200_000)


def _at(*paths: str) -> AliasChoices:
    return AliasChoices(*(AliasPath(*path.split(".")) for path in paths))


class _Ancestor(BaseModel):
    name: str


class _Entry(BaseModel, frozen=True):
    """A line of a data report: of a genome in version 2 or 1 of the format, or of a virus."""

    accession: str = Field(validation_alias=_at("accession", "assemblyInfo.assemblyAccession"))
    paired_accession: str = Field(
        "", validation_alias=_at("pairedAccession", "assemblyInfo.pairedAssemblyAccession")
    )
    organism: str = Field(
        min_length=1,
        validation_alias=_at(
            "organism.organismName", "organismName", "virus.organismName", "virus.sciName"
        ),
    )
    taxid: int = Field(
        gt=ROOT_TAXID, le=MAX_TAXID, validation_alias=_at("organism.taxId", "taxId", "virus.taxId")
    )
    ancestors: list[_Ancestor] = Field([], validation_alias=_at("virus.lineage"))

    @property
    def label(self) -> Label:
        above = [ancestor.name for ancestor in self.ancestors if ancestor.name != self.organism]
        return Label(organism_lineage(self.organism, above, self.taxid), self.taxid)


@dataclass
class _VirusLabels:
    name: str
    labels: dict[str, Label]

    def of_record(self, name: str, header: str) -> Label | None:
        return self.labels.get(name)


def read_package(
    folder: Folder, report: PurePosixPath, warn: Callable[[str], None]
) -> Iterator[NewReference | LabelledRecords]:
    """The genomes of the package whose data report this is."""
    file = _checked_opener(folder, report)
    source = file(report)
    entries = {entry.accession: entry for entry in _entries(source)}
    files = defaultdict(list)
    for path in folder.genomes():
        files[path.parent].append(path)
    if viruses := [path for path in files[report.parent] if path.name.startswith("genomic.fna")]:
        labels = {accession: entry.label for accession, entry in entries.items()}
        yield LabelledRecords(file(viruses[0]), _VirusLabels(source.name, labels))
        return
    copies = [
        a
        for a, entry in entries.items()
        if a.startswith("GCA_") and entry.paired_accession in entries
    ]
    if copies:
        warn(f"These were left out, as the download has RefSeq's copies too: {listed(copies)}.")
    for accession in sorted(entries.keys() - copies):
        if not (paths := files[report.parent / accession]):
            raise InvalidInput(
                f"{folder.name}: {accession[:60]} has no genome file; download it with "
                "`--include genome`, or run `datasets rehydrate` if it is dehydrated"
            )
        # Version 1 has a FASTA file for each chromosome.
        fasta = [path for path in paths if not is_named_genbank(path)]
        genome = list(map(file, fasta or paths))
        label = (not fasta and own_label(genome[0])) or entries[accession].label
        yield NewReference(accession, genome, *label)


def _entries(report: InputFile) -> Iterator[_Entry]:
    for number, line in enumerate(report.lines(_LIMIT), 1):
        try:
            if line.strip():
                yield _Entry.model_validate(json.loads(line))
        except (ValidationError, ValueError, RecursionError):
            raise InvalidInput(
                f"{report.name}: line {number} is cut short, or gives no accession, organism and "
                "taxid; only genome and virus packages hold references"
            ) from None


def _checked_opener(folder: Folder, report: PurePosixPath) -> Callable[[PurePosixPath], InputFile]:
    """A FASTA file that is cut short is still valid FASTA. Only md5sum.txt shows the loss."""
    top = report.parent.parent.parent
    lines = folder.file(top / "md5sum.txt").lines() if top / "md5sum.txt" in folder.paths else ()
    digests = {top / words[1]: words[0] for line in lines if len(words := line.split()) == 2}

    def file(path: PurePosixPath) -> InputFile:
        opened = folder.file(path)
        if path in digests:
            with opened.path.open("rb") as stream:
                digest = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False))
            if digest.hexdigest() != digests[path]:
                raise InvalidInput(f"{opened.name}: cut short or changed; md5sum.txt differs")
        return opened

    return file
