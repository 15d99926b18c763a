"""`motif variants`: the sites that each SNP or short indel makes or breaks."""

from collections.abc import Iterator

import numpy as np

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.analyses.motif.backgrounds import BACKGROUND, BackgroundChoice, chosen_background
from seqbits.analyses.motif.logos import thumbnails
from seqbits.formats.motifs.hits import table_cell
from seqbits.formats.tables.bulk_text import (
    Text,
    beside,
    chances,
    hundredths,
    integers,
    join,
    spelled,
)
from seqbits.motifs import BASES
from seqbits.parameters.motif import MAX_ALLELE, VariantParameters
from seqbits.results.sections import Section, Table
from seqbits.results.variants import AlleleSites, VariantEffects
from seqbits.wording import counted

_COLUMNS = (
    *("chrom", "pos", "variant_id", "ref", "alt", "motif_id", "motif_alt_id", "effect"),
    *("ref_offset", "ref_strand", "ref_score", "ref_p-value"),
    *("alt_offset", "alt_strand", "alt_score", "alt_p-value", "score_change"),
)
_ROWS_AT_ONCE = 8192
_IN_REPORT = 50
_EFFECTS, _STRANDS, _SIGNS = (
    np.array(pair) for pair in ([b"loss", b"gain"], [b"\t+\t", b"\t-\t"], [b"\t", b"\t-"])
)


class VariantOptions(BackgroundChoice, VariantParameters):
    pass


def _run(run: Run, options: VariantOptions) -> Outcome:
    options, background = chosen_background(run, options)
    effects = run.client.score_variants(
        run.file("library"),
        run.file("variants"),
        options,
        genome=run.file("genome"),
        background=background,
    )
    with (run.folder / "effects.tsv").open("wb") as table:
        table.writelines(_lines(effects))
    variants, gained = effects.variants, int(effects.gained.sum())
    lost = effects.gained.size - gained
    affected = int(np.count_nonzero(np.diff(effects.variant_numbers, prepend=-1)))
    skipped = (
        f"Left out {counted(variants.skipped, 'alternate allele')}: missing, longer than "
        f"{MAX_ALLELE:,} bases, or symbolic, such as <DEL> and *."
    )
    return Outcome(
        parameters=options,
        summary={
            "variants": len(variants),
            "skipped_alleles": variants.skipped,
            "motifs": len(effects.motifs),
            "variants_with_effect": affected,
            "sites_gained": gained,
            "sites_lost": lost,
            "background": dict(zip(BASES, effects.background.tolist(), strict=True)),
        },
        findings=[
            f"{affected:,} of {counted(len(variants), 'variant')} make or break a site of "
            f"{counted(len(effects.motifs), 'motif')} at p ≤ {options.pvalue:g}: "
            f"{gained:,} gained and {lost:,} lost."
        ],
        warnings=[skipped] if variants.skipped else [],
        sections=[_section(run, effects)] if run.report and affected else [],
    )


def _lines(effects: VariantEffects) -> Iterator[bytes]:
    variants, gained = effects.variants, effects.gained
    changes = effects.alternate.scores - effects.reference.scores
    motifs = np.array(
        [f"{table_cell(m.id)}\t{table_cell(m.name)}\t".encode() for m in effects.motifs]
    )

    def variant(row: int) -> str:
        return (
            f"{table_cell(variants.chromosomes[row])}\t{variants.positions[row]}\t"
            f"{table_cell(variants.ids[row])}\t{variants.references[row]}\t{variants.alternates[row]}\t"
        )

    yield "\t".join(_COLUMNS).encode() + b"\n"
    for first in range(0, gained.size, _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        yield join(
            spelled(effects.variant_numbers[rows], variant),
            *(motifs.take(effects.motif_numbers[rows]), _EFFECTS.take(gained[rows])),
            *(_site(effects.reference, rows), _site(effects.alternate, rows)),
            *(b"\t", hundredths(changes[rows]), b"\n"),
        )


def _site(sites: AlleleSites, rows: slice) -> Text:
    offsets = sites.offsets[rows]
    return beside(
        *(_SIGNS.take(offsets < 0), integers(np.abs(offsets)), _STRANDS.take(sites.reverse[rows])),
        *(hundredths(sites.scores[rows]), b"\t", chances(sites.pvalues[rows])),
    )


def _section(run: Run, effects: VariantEffects) -> Section:
    variants, reference, alternate = effects.variants, effects.reference, effects.alternate
    logs = [
        np.log(sites.pvalues.clip(np.finfo(np.float64).tiny)) for sites in (reference, alternate)
    ]
    order = np.argsort(-np.abs(logs[0] - logs[1]), kind="stable")
    # Similar motifs would fill the table with one variant.
    best = order[np.sort(np.unique(effects.variant_numbers[order], return_index=True)[1])][
        :_IN_REPORT
    ]
    motifs = [effects.motifs[number] for number in effects.motif_numbers[best]]
    logos, gained = thumbnails(run, motifs), effects.gained
    rows = [
        (
            f"{variants.chromosomes[n]}:{variants.positions[n]:,} "
            f"{variants.references[n]}>{variants.alternates[n]}",
            *(motif.label, logos[motif.id], "gain" if gained[row] else "loss"),
            *(float(reference.pvalues[row]), float(alternate.pvalues[row])),
        )
        for row, n, motif in zip(best, effects.variant_numbers[best], motifs, strict=True)
    ]
    return Section(
        "The largest effects",
        "Each variant with the motif whose p-value it changes most. With a large library most "
        "variants change some site by chance, so an effect is no evidence of function by itself.",
        table=Table(["variant", "motif", "logo", "effect", "reference p", "alternate p"], rows),
    )


MOTIF_VARIANTS = Analysis(
    name="motif-variants",
    title="Variants in motif sites",
    roles=(
        Role("variants", "SNPs and short indels, as VCF."),
        Role("genome", "The genome that the VCF refers to."),
        Role("library", "The motifs, such as JASPAR's, in any motif format."),
        BACKGROUND,
    ),
    options=VariantOptions,
    run=_run,
    arguments=("variants",),
)
