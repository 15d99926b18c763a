"""One sample's flags, from what it holds and what was expected. A plate adds its blanks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from seqbits.analyses.classify.qc.expected import expected_taxa
from seqbits.analyses.classify.qc.options import QcOptions
from seqbits.results.qc import Finding, qc_summary
from seqbits.results.samples import DOUBTS, Abundance, Sample
from seqbits.taxa import Taxon
from seqbits.wording import counted, listed

# What is not `present` still counts as held from this many reads and this share. A genome's reads
# spill onto its relatives, so the bar is high there; a composition panel gives no verdicts.
_TELLING_READS = 10
_TELLING_SHARE = {"genome": 0.1, "composition": 0.01}
_MOST = 0.5
_UNUSABLE = ("too_short", "ambiguous_bases", "low_complexity")
_PHAGE = re.compile(r"phage|caudovir|microviridae|inoviridae|leviviri", re.IGNORECASE)

Flag = tuple[str, str]


class Assessment:
    def __init__(self, sample: Sample, bases: int, options: QcOptions) -> None:
        self._sample, self._bases, self._options = sample, bases, options
        self._has_verdicts = sample.panel.model != "composition"
        self._expected = expected_taxa(options.expected, sample.taxa)
        self._clades = [taxon for taxa in self._expected.values() for taxon in taxa]
        rows = [row for row in sample.abundances if self._is_held(row)]
        rows.sort(key=lambda row: -row.reads)
        self._held = list(map(self._finding, rows))
        has_cells = any(_kind(row) == "cell" and not _ignored(row) for row in rows)
        self._organisms = [
            self._finding(row)
            for row in rows
            if self._is_within(row.taxon, self._clades)
            or not (_ignored(row) or self._is_passenger(row, has_cells))
        ]

    def summary(self, *, is_blank: bool) -> dict[str, Any]:
        """Its part of result.json's summary."""
        flags = self._flags_of_blank() if is_blank else self._flags_of_sample()
        return qc_summary(dict(flags)) | {
            "bases": self._bases,
            "holds": [finding.taxon.taxid for finding in self._held],
            "organisms": [finding.taxon.taxid for finding in self._organisms],
            "expected_taxids": [taxon.taxid for taxon in self._clades],
        }

    def _flags_of_blank(self) -> Iterator[Flag]:
        sample = self._sample
        # A blank's reads are often junk, such as poly-G, which is no organism's DNA.
        junk = sum(sample.reasons.get(reason, 0) for reason in _UNUSABLE) / max(sample.reads, 1)
        unknown = max(_unknown_share(sample) - junk, 0)
        if self._organisms:
            yield "contaminated_blank", f"This blank holds {_listed(self._organisms)}."
        elif unknown * self._bases >= max(self._options.min_bases, 1):
            reads = counted(round(unknown * sample.reads), "read")
            yield "contaminated_blank", f"This blank has {reads} that the panel does not explain."

    def _flags_of_sample(self) -> Iterator[Flag]:
        if self._bases < (least := self._options.min_bases):
            has = f"{counted(self._bases, 'base')} in {counted(self._sample.reads, 'read')}"
            yield "too_little_data", f"It has {has}, and needs {least:,} bases."
        if unknown := [name for name, taxa in self._expected.items() if not taxa]:
            yield "expected_unknown", f"Not the name of one taxon of the panel: {listed(unknown)}."

        missing, doubtful = [], [f for f in self._organisms if self._is_in_doubt(f.verdict)]
        for taxa in filter(None, self._expected.values()):
            inside = [f for f in self._organisms if self._is_within(f.taxon, taxa)]
            if not self._is_shown(taxa, inside) and not any(f in doubtful for f in inside):
                instead = f"; there is {_listed(inside)}" if inside else ""
                missing.append(f"{taxa[-1].name} is not shown to be present{instead}.")
        if missing:
            yield "expected_missing", " ".join(missing)

        others = [f for f in self._organisms if not self._is_within(f.taxon, self._clades)]
        # A name that was not understood may be one of these.
        if self._expected and not unknown and (sure := [f for f in others if f not in doubtful]):
            yield "other_organism", f"Holds {_listed(sure)}, which is not expected."
        if doubtful:
            yield "undetermined", " ".join(map(_doubt, doubtful))
        # If an undetermined organism has most of the reads, it may be all that there is.
        if self._sample.reads and sum(finding.share for finding in doubtful) < _MOST:
            yield from self._unexplained()

    def _unexplained(self) -> Iterator[Flag]:
        sample, limit = self._sample, self._options.max_unknown_share
        share = _unknown_share(sample)
        if not self._has_verdicts:
            # An amplicon that stops at an expected genus, say, is what was expected.
            lowest = {row.taxon.taxid for row in sample.abundances}
            stopped = (sample.taxa[taxid] for taxid in sample.counts.keys() - lowest)
            inside = [taxon for taxon in stopped if self._is_under(taxon, self._clades)]
            share -= sum(sample.counts[taxon.taxid].reads for taxon in inside) / sample.reads
        if share > limit:
            yield "unexplained", f"{share:.1%} of it is unexplained, over the limit of {limit:.0%}."

    def _is_shown(self, taxa: Sequence[Taxon], inside: Sequence[Finding]) -> bool:
        """A reference that is labelled only to its genus shows no species of that genus."""
        if not self._has_verdicts and (count := self._sample.counts.get(taxa[0].taxid)):
            return self._is_telling(count.clade_reads, count.clade_reads / self._sample.reads)
        return any(
            (finding.taxon.rank == "species" or self._is_under(finding.taxon, taxa))
            and (finding.verdict == "present" or not self._has_verdicts)
            for finding in inside
        )

    def _is_held(self, row: Abundance) -> bool:
        return row.verdict == "present" or self._is_telling(row.reads, self._finding(row).share)

    def _is_telling(self, reads: int, share: float) -> bool:
        return reads >= _TELLING_READS and share >= _TELLING_SHARE[self._sample.panel.model]

    def _is_in_doubt(self, verdict: str) -> bool:
        return self._has_verdicts and verdict == "undetermined"

    def _is_passenger(self, row: Abundance, has_cells: bool) -> bool:
        """A plasmid or a phage. A virus beside a cellular organism is taken for its phage."""
        if _kind(row) != "virus":
            return _kind(row) == "plasmid"
        lineage = self._sample.lineage(row.taxon.taxid)
        return has_cells or any(_PHAGE.search(taxon.name) for taxon in lineage)

    def _is_under(self, taxon: Taxon, clades: Iterable[Taxon]) -> bool:
        return not set(self._sample.lineage(taxon.taxid)).isdisjoint(clades)

    def _is_within(self, taxon: Taxon, clades: Sequence[Taxon]) -> bool:
        """A species also stands for the strains below it, which a sample's table does not list."""
        return self._is_under(taxon, clades) or any(self._is_under(c, [taxon]) for c in clades)

    def _finding(self, row: Abundance) -> Finding:
        share = row.reads / max(self._sample.reads, 1)
        return Finding(row.taxon, row.reads, share, row.verdict, row.doubt)


def _doubt(finding: Finding) -> str:
    why = f", as {DOUBTS[finding.doubt]}" if finding.doubt else ""
    return f"{finding.taxon.name} ({finding.share:.1%}) is undetermined{why}."


def _listed(findings: Sequence[Finding]) -> str:
    return listed([str(finding) for finding in findings])


def _kind(row: Abundance) -> str:
    return getattr(row, "kind", "cell")


def _ignored(row: Abundance) -> bool:
    return getattr(row, "ignored", False)


def _unknown_share(sample: Sample) -> float:
    return getattr(sample, "unknown_share", sample.unclassified / max(sample.reads, 1))
