"""What a plate's samples hold, set against what the sheet expects and what the blanks hold."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from seqbits.formats.tables.sample_sheet import PlateSample
from seqbits.results.samples import DOUBTS
from seqbits.taxa import ROOT_TAXID, Taxon
from seqbits.wording import listed

# A sample also holds what is not `present` but has this share of its reads. A genome's reads
# spill onto its relatives, so the bar is high there; a composition panel gives no verdicts.
_TELLING_SHARE = {"genome": 0.1, "composition": 0.01}
_TELLING_READS = 10


class Finding(NamedTuple):
    """A row of a sample's abundance.tsv."""

    taxon: Taxon
    reads: int
    share: float
    """Of all the sample's reads."""
    call: str
    doubt: str | None = None

    def __str__(self) -> str:
        hedge = "a relative of " if self.call == "relative" else "possibly " if self.doubt else ""
        name = hedge + self.taxon.name
        return f"{name} ({self.share:.1%})" if self.share >= 0.001 else f"{name} (<0.1%)"


class Flag(NamedTuple):
    name: str
    note: str


@dataclass(frozen=True)
class Well:
    sample: PlateSample
    folder: str
    error: str | None = None
    reads: int | None = None
    classified: int | None = None
    findings: Sequence[Finding] = ()
    """Those with reads, the most first."""


class Assessor:
    def __init__(self, taxa: Mapping[int, Taxon], model: str, wells: Sequence[Well]) -> None:
        self._taxa = taxa
        self._model = model
        self._named: dict[str, set[int]] = defaultdict(set)
        for taxon in taxa.values():
            if taxon.taxid > ROOT_TAXID:
                for spelling in _spellings(taxon):
                    self._named[spelling].add(taxon.taxid)
        self._blanks_holding: dict[int, list[str]] = defaultdict(list)
        for well in wells:
            for finding in self.held(well) if well.sample.is_blank else ():
                self._blanks_holding[finding.taxon.taxid].append(well.sample.id)

    def held(self, well: Well) -> list[Finding]:
        return [
            finding
            for finding in well.findings
            if finding.call == "present"
            or (finding.reads >= _TELLING_READS and finding.share >= _TELLING_SHARE[self._model])
        ]

    def expected_taxids(self, well: Well) -> set[int]:
        """The panel's taxa of the expected name, or none if they are not on one lineage."""
        taxids = self._named.get(_spelling(well.sample.expected or ""), set())
        lowest = max(map(self._lineage, taxids), key=len, default=set())
        return taxids if taxids <= lowest else set()

    def is_within(self, taxid: int, clades: set[int]) -> bool:
        """A species also stands for the strains below it, which a sample's table does not list."""
        return any(c in self._lineage(taxid) or taxid in self._lineage(c) for c in clades)

    def flags(self, well: Well) -> Iterator[Flag]:
        held = self.held(well)
        if well.error:
            yield Flag("failed", well.error)
        elif well.sample.is_blank:
            if held:
                yield Flag("contaminated_blank", f"This blank holds {_listed(held)}.")
        else:
            if well.sample.expected:
                yield from self._against_expected(well, held)
            for finding in held:
                if blanks := self._blanks_holding.get(finding.taxon.taxid):
                    yield Flag("shared_with_blank", f"{finding} is also in blank {listed(blanks)}.")

    def _against_expected(self, well: Well, held: list[Finding]) -> Iterator[Flag]:
        expected = well.sample.expected
        if not (clades := self.expected_taxids(well)):
            yield Flag("expected_unknown", f"{expected} does not name one taxon of the panel.")
            return
        inside = [finding for finding in held if self.is_within(finding.taxon.taxid, clades)]
        if not any(self._shows(finding, clades) for finding in inside):
            doubts = dict.fromkeys(DOUBTS[finding.doubt] for finding in inside if finding.doubt)
            why = f", as {' and '.join(doubts)}" if doubts else ""
            instead = f" It holds {_listed(inside)}." if inside else ""
            yield Flag("expected_missing", f"{expected} is not shown to be present{why}.{instead}")
        if others := [finding for finding in held if finding not in inside]:
            yield Flag("other_organism", f"Holds {_listed(others)}, which is not expected.")

    def _shows(self, finding: Finding, clades: set[int]) -> bool:
        """A reference that is labelled only to its genus shows no species of that genus."""
        taxon = finding.taxon
        is_specific = taxon.rank == "species" or bool(clades & self._lineage(taxon.taxid))
        return is_specific and (finding.call == "present" or self._model == "composition")

    def _lineage(self, taxid: int) -> set[int]:
        lineage = set()
        while taxid > ROOT_TAXID:
            lineage.add(taxid)
            taxid = self._taxa[taxid].parent_taxid
        return lineage


def _spellings(taxon: Taxon) -> set[str]:
    """Its taxid, also as a data frame saves it; its name; and forms such as `E. coli`."""
    name = _spelling(taxon.name)
    customary = {
        "species": [f"{name[:1]} {name.partition(' ')[2]}"],
        "genus": [f"{name} sp", f"{name} spp"],
    }
    return {str(taxon.taxid), _spelling(f"{taxon.taxid}.0"), name, *customary.get(taxon.rank, ())}


def _spelling(name: str) -> str:
    return " ".join(name.casefold().replace(".", " ").replace("_", " ").split())


def _listed(findings: Sequence[Finding]) -> str:
    return listed([str(finding) for finding in findings])
