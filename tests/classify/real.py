"""The real genomes and reads, and how calls on them are scored.

A read is named `grade|source|number`. Its grade says how its source relates to the panel: another
`strain` of a species in it, another `species` of a genus, another `genus`, or `far` from all.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from seqbits.formats.references import read_references
from seqbits.formats.sequences.reading import read_chunks
from seqbits.formats.taxonomy.taxdump import Taxdump
from seqbits.sequences.chunks import Chunk
from tests.classify.synthetic import table
from tests.servers import DATA

FOLDER = DATA.resolve() / "classify"
ERROR_RATES = {
    "simulated_short": 0.002,
    "simulated_long": 0.12,
    "real_hiseq": 0.01,
    "real_nanopore": 0.12,
}
SIMULATED = ("strain", "species", "genus", "far")
REAL = ("HiSeq", "ONT")


@dataclass(frozen=True)
class Source:
    name: str
    grade: str
    species_name: str
    genus: int
    species: int

    @property
    def genome(self):
        return FOLDER / f"genomes/{self.name}.fna.gz"


@dataclass(frozen=True)
class Score:
    """In percent."""

    species_sensitivity: float
    species_precision: float
    genus_sensitivity: float
    genus_precision: float
    genus_called: dict[str, float]
    """By grade."""


def sources():
    return {
        row["source"]: Source(
            row["source"],
            row["grade"],
            row["species"],
            *map(int, row["lineage_taxids"].split(";")[-2:]),
        )
        for row in table(FOLDER / "truth.tsv")
    }


def references():
    return list(
        read_references(FOLDER / "references.tsv", taxdump=Taxdump.in_folder(FOLDER / "taxdump"))
    )


def reads_file(name):
    return FOLDER / f"reads/{name}.fa.gz"


def score(sample, names, taxids):
    """Score any classifier's taxids, in the taxonomy of the sample's panel."""
    known, counts = sources(), Counter()
    by_rank = {t: {step.rank: step.taxid for step in sample.lineage(t)} for t in sample.taxa}
    for name, taxid in zip(names, taxids, strict=True):
        grade, source, _ = name.split("|")
        counts[grade, "reads"] += 1
        counts[grade, "genus"] += "genus" in by_rank[taxid]
        for rank, findable in (("species", SIMULATED[:1]), ("genus", SIMULATED[:2])):
            truth = getattr(known[source], rank) if source in known else None
            called = by_rank[taxid].get(rank)
            if grade in findable or (
                grade in REAL and truth in sample.taxa and known[source].species in sample.taxa
            ):
                counts[rank, "findable"] += 1
                counts[rank, "found"] += called == truth
            if called and grade in (*SIMULATED, *REAL):
                counts[rank, "called"] += 1
                counts[rank, "right"] += called == truth

    def percent(kind, part, whole):
        return 100 * counts[kind, part] / max(counts[kind, whole], 1)

    return Score(
        *(
            percent(rank, *fraction)
            for rank in ("species", "genus")
            for fraction in (("found", "findable"), ("right", "called"))
        ),
        {grade: percent(grade, "genus", "reads") for grade in ("far", "random", "host")},
    )


def reads_by_source(file):
    """The reads of each genome that is not in the panel."""
    known, reads = sources(), Chunk.join(read_chunks(file))
    pairs = zip(reads.names, reads.sequences(), strict=True)
    for source, group in groupby(pairs, key=lambda pair: pair[0].split("|")[1]):
        if source in known and known[source].grade in SIMULATED:
            yield known[source], dict(group)


def judge_verdicts(samples):
    """The new strains found present, and the bacteria and archaea wrongly so."""
    found, false = [], []
    for source, sample in samples:
        for row in sample.abundances:
            if row.verdict == "present" and row.taxon.taxid == source.species:
                found.append(source.species_name)
            elif row.verdict == "present" and sample.lineage(row.taxon.taxid)[0].name != "Viruses":
                false.append(f"{source.species_name} as {row.taxon.name}")
    return found, false
