"""`motif discover`: new motifs, their sites and logos, and their names in a library."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.analyses.motif.logos import write_logos
from seqbits.analyses.motif.sequence_sets import compared_with, summary_of, warnings_about
from seqbits.formats.motifs import read_motifs
from seqbits.formats.motifs.hits import FIMO_HEADER, HitFormatter
from seqbits.formats.motifs.meme import format_meme
from seqbits.formats.tables.powers_of_ten import format_power_of_ten
from seqbits.motifs import Motif, comparable
from seqbits.parameters.discovery import DiscoverParameters
from seqbits.parameters.motif import CompareParameters, LogoParameters
from seqbits.results.discovery import DiscoveredMotif, DiscoverResult, RejectedMotif
from seqbits.results.hits import SIGNIFICANT_QVALUE
from seqbits.results.motifs import Match
from seqbits.results.sections import Numeral, Picture, Section, Table
from seqbits.wording import counted

_MATCHES_SHOWN = 3
_TESTS = {
    "hold-out": "held-out sequences",
    "shuffles": "shuffles",
    "bayes-bound": "Bayes factor",
}
_FAILURES = {
    "hold-out": (
        "it is not clearly enriched in the sequences that were held out to test it. Try only "
        "the strongest peaks, cut to their centres, or `motif enrich` for known motifs."
    ),
    "shuffles": (
        "shuffled sequences yield equally good motifs. Try more sequences, shorter ones, or a "
        "narrower --width."
    ),
    "control": (
        "it does not set the input apart from the control. Try more sequences, or leave out "
        "--control to test it against shuffles alone."
    ),
}


def _run(run: Run, options: DiscoverParameters) -> Outcome:
    library_file = run.optional_file("library")
    library = comparable(read_motifs(library_file), "library") if library_file else []
    result = run.client.discover_motifs(
        run.inputs["sequences"], options, control=run.inputs["control"] or None
    )
    matches = _best_matches(run, [found.motif for found in result.motifs], library)
    named = [_named(found, own) for found, own in zip(result.motifs, matches, strict=True)]
    motifs = [found.motif for found in named]

    meme = format_meme(motifs, result.sets.background.tolist())
    (run.folder / "motifs.meme").write_text(meme, encoding="utf-8")
    sites = (HitFormatter([f.motif], result.record_names).fimo(f.sites) for f in named)
    (run.folder / "sites.tsv").write_bytes(b"".join([FIMO_HEADER, *sites]))
    # A PNG costs more than the search, and counts as a plot.
    logos = write_logos(run.folder, run.client.logos(motifs, LogoParameters(png=run.report)))
    return Outcome(
        parameters=result.parameters,
        summary={
            "motifs": list(map(_summary, named, matches)),
            "rejected": result.rejected and asdict(result.rejected),
            **summary_of(result.sets),
        },
        findings=[
            _headline(result),
            *map(_finding, named, matches),
            *([_rejection(result.rejected)] if result.rejected and not named else []),
        ],
        warnings=warnings_about(result.sets),
        sections=[_section(named, matches, logos, bool(library))] if named else [],
    )


def _best_matches(run: Run, motifs: Sequence[Motif], library: Sequence[Motif]) -> list[list[Match]]:
    significant = CompareParameters(qvalue=SIGNIFICANT_QVALUE)
    matches = run.client.compare_motifs(motifs, library, significant) if motifs and library else []
    return [[m for m in matches if m.query.id == motif.id][:_MATCHES_SHOWN] for motif in motifs]


def _named(found: DiscoveredMotif, matches: Sequence[Match]) -> DiscoveredMotif:
    if not matches:
        return found
    target = matches[0].target
    return replace(found, motif=replace(found.motif, name=target.name or target.id))


def _summary(found: DiscoveredMotif, matches: Sequence[Match]) -> dict[str, Any]:
    return {
        "id": found.motif.id,
        "width": found.motif.width,
        "sites": len(found.sites),
        "pvalue": 10**found.log10_pvalue,
        "log10_pvalue": found.log10_pvalue,
        "test": found.test,
        "matches": [
            {"id": m.target.id, "name": m.target.name, "qvalue": m.qvalue} for m in matches
        ],
    }


def _headline(result: DiscoverResult) -> str:
    found = counted(len(result.motifs), "motif") if result.motifs else "no motif"
    return (
        f"Found {found} at p < {result.parameters.pvalue:g} in "
        f"{counted(result.sets.input.sequences, 'sequence')}, against {compared_with(result.sets)}."
    )


def _rejection(best: RejectedMotif) -> str:
    return (
        f"The best candidate, {best.consensus}, has p = {best.pvalue:.2g}: {_FAILURES[best.test]}"
    )


def _finding(found: DiscoveredMotif, matches: Sequence[Match]) -> str:
    relation = "=" if found.test == "hold-out" else "≤"
    like = f"; like {matches[0].target.label}" if matches else ""
    return (
        f"{found.motif.id}: {counted(len(found.sites), 'site')}, "
        f"p {relation} {format_power_of_ten(found.log10_pvalue)}{like}."
    )


def _section(
    motifs: Sequence[DiscoveredMotif],
    matches: Sequence[Sequence[Match]],
    logos: Sequence[Picture],
    has_library: bool,
) -> Section:
    columns = ["motif", "logo", "sites", "p", "test", *(["resembles"] if has_library else [])]
    rows = [
        (
            *(found.motif.id, logo, len(found.sites)),
            Numeral(format_power_of_ten(found.log10_pvalue)),
            *(_TESTS[found.test], ", ".join(match.target.label for match in own)),
        )[: len(columns)]
        for found, own, logo in zip(motifs, matches, logos, strict=True)
    ]
    return Section(
        "Motifs",
        "Each matrix counts the sites in sites.tsv, at most one in each sequence. The p-value is "
        "the chance of finding so good a motif in sequences that have none.",
        table=Table(columns, rows),
    )


MOTIF_DISCOVER = Analysis(
    name="motif-discover",
    title="Motif discovery",
    roles=(
        Role("sequences", "The sequences, such as ChIP peaks or promoters.", many=True),
        Role("control", "Sequences in which a motif must be rarer.", required=False),
        Role("library", "Known motifs, by which to name those found.", required=False),
    ),
    options=DiscoverParameters,
    run=_run,
)
