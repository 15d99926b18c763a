"""One sample's flags, from what it holds and what was expected. A plate adds its blanks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from seqbits.analyses.classify.qc.expected import expected_taxa
from seqbits.analyses.classify.qc.holdings import are_enough_amplicons, extent, held_rows
from seqbits.analyses.classify.qc.options import QcOptions
from seqbits.kinds import is_phage
from seqbits.results.qc import Finding, qc_summary
from seqbits.results.samples import DOUBTS, Abundance, Sample
from seqbits.taxa import Taxon
from seqbits.wording import counted, listed

_MOST = 0.5
_UNUSABLE = ("too_short", "ambiguous_bases", "low_complexity")

Flag = tuple[str, str]


class Assessment:
    def __init__(self, sample: Sample, options: QcOptions) -> None:
        self._sample, self._options = sample, options
        self._has_verdicts = sample.panel.model != "composition"
        self._expected = expected_taxa(options.expected, sample.taxa)
        self._clades = [taxon for taxa in self._expected.values() for taxon in taxa]
        rows = held_rows(sample)
        self._held = list(map(self._finding, rows))
        self._extents = {row.taxon: extent(row, sample) for row in rows}
        self._organisms = [
            self._finding(row)
            for row in rows
            if self._is_within(row.taxon, self._clades)
            or not (row.ignored or self._is_passenger(row))
        ]

    def summary(self, *, is_blank: bool) -> dict[str, Any]:
        """Its part of result.json's summary."""
        flags = self._flags_of_blank() if is_blank else self._flags_of_sample()
        return qc_summary(dict(flags)) | {
            "bases": self._sample.bases,
            "holds": [finding.taxon.taxid for finding in self._held],
            "organisms": [finding.taxon.taxid for finding in self._organisms],
            "expected_taxids": [taxon.taxid for taxon in self._clades],
        }

    def _flags_of_blank(self) -> Iterator[Flag]:
        sample = self._sample
        # A blank's reads are often junk, such as poly-G, which is no organism's DNA.
        junk = sum(sample.reasons.get(reason, 0) for reason in _UNUSABLE) / max(sample.reads, 1)
        unknown = max(sample.unknown_share - junk, 0)
        if self._organisms:
            yield "contaminated_blank", f"This blank holds {_listed(self._organisms)}."
        elif unknown * self._sample.bases >= max(self._options.min_bases, 1):
            reads = counted(round(unknown * sample.reads), "read")
            yield "contaminated_blank", f"This blank has {reads} that the panel does not explain."

    def _flags_of_sample(self) -> Iterator[Flag]:
        if self._sample.bases < (least := self._options.min_bases):
            has = f"{counted(self._sample.bases, 'base')} in {counted(self._sample.reads, 'read')}"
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
        if self._sample.reads and sum(self._extents[f.taxon] for f in doubtful) < _MOST:
            yield from self._unexplained()

    def _unexplained(self) -> Iterator[Flag]:
        sample, limit = self._sample, self._options.max_unknown_share
        share = sample.unknown_share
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
            return are_enough_amplicons(count.clade_reads, self._sample)
        return any(
            (finding.taxon.rank == "species" or self._is_under(finding.taxon, taxa))
            and (finding.verdict == "present" or not self._has_verdicts)
            for finding in inside
        )

    def _is_in_doubt(self, verdict: str) -> bool:
        return self._has_verdicts and verdict == "undetermined"

    def _is_passenger(self, row: Abundance) -> bool:
        """A plasmid or a phage, which a pure culture may carry. Any other virus is an organism."""
        if row.kind != "virus":
            return row.kind == "plasmid"
        return is_phage(taxon.name for taxon in self._sample.lineage(row.taxon.taxid))

    def _is_under(self, taxon: Taxon, clades: Iterable[Taxon]) -> bool:
        return not set(self._sample.lineage(taxon.taxid)).isdisjoint(clades)

    def _is_within(self, taxon: Taxon, clades: Sequence[Taxon]) -> bool:
        """A species also stands for the strains below it, which a sample's table does not list."""
        return self._is_under(taxon, clades) or any(self._is_under(c, [taxon]) for c in clades)

    def _finding(self, row: Abundance) -> Finding:
        return Finding(row.taxon, row.reads, self._sample.share(row), row.verdict, row.doubt)


def _doubt(finding: Finding) -> str:
    why = f", as {DOUBTS[finding.doubt]}" if finding.doubt else ""
    return f"{finding.taxon.name} ({finding.share:.1%}) is undetermined{why}."


def _listed(findings: Sequence[Finding]) -> str:
    return listed([str(finding) for finding in findings])
