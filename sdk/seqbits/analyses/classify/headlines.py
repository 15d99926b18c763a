"""What the terminal and the top of the report say of a classified sample."""

from collections.abc import Iterable, Iterator

from seqbits.results.samples import DOUBTS, Abundance, Sample
from seqbits.wording import counted, listed

_TELLING_SHARE = 0.001
"""What is not present makes no headline with less of the sample than this."""


def headlines(sample: Sample, unit: str) -> Iterator[str]:
    if not sample.reads:
        yield f"There were no {unit}s to classify against {sample.panel.label}."
        return
    if sample.panel.model == "composition":
        found = [row for row in sample.abundances if row.abundance]
        leading = f"Most abundant: {_with_reads(found, unit)}. " * bool(found)
        yield f"{leading}{sample.unknown_share:.1%} of the {unit}s reach no lowest taxon."
        unclassified = f"{sample.unclassified / sample.reads:.1%}"
    else:
        yield from _verdicts(sample, unit)
        unclassified = f"{1 - sample.classified_bases / max(sample.bases, 1):.1%} of the bases"
    yield (
        f"Classified {sample.classified:,} of {counted(sample.reads, unit)} "
        f"against {sample.panel.label}; {unclassified} are unclassified."
    )


def _verdicts(sample: Sample, unit: str) -> Iterator[str]:
    present = listed([_present(row) for row in sample.abundances if row.verdict == "present"])
    leading = (
        f"Present: {present}." if present else "No species of the panel is shown to be present."
    )
    yield f"{leading} Unknown: {sample.unknown_share:.1%} of the sample."
    others = [row for row in sample.abundances if row.verdict != "present" and not row.ignored]
    telling = [row for row in others if row.depth and _is_telling(row, sample)]
    if relatives := [row for row in telling if row.verdict == "relative"]:
        nearest = listed([f"{row.taxon.name} (ANI {row.identity:.1%})" for row in relatives])
        yield f"The sample holds something related to {nearest}, but not the species itself."
    for doubt, meaning in DOUBTS.items():
        rows = others if doubt == "short_reads" else telling
        if doubtful := [row for row in rows if row.doubt == doubt and _is_telling(row, sample)]:
            yield f"Undetermined, as {meaning}: {_with_reads(doubtful, unit)}."


def _is_telling(row: Abundance, sample: Sample) -> bool:
    return max(sample.share(row), row.genus_reads / sample.reads) >= _TELLING_SHARE


def _present(row: Abundance) -> str:
    if row.abundance:
        return f"{row.taxon.name} ({100 * row.abundance:.3g}%)"
    return f"{row.taxon.name} ({'ignored' if row.ignored else row.kind}, depth {row.depth:.3g})"


def _with_reads(rows: Iterable[Abundance], unit: str) -> str:
    return listed([f"{row.taxon.name} ({counted(row.reads, unit)})" for row in rows])
