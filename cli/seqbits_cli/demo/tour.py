"""What the demo shows: one question for each analysis, whose answer is known."""

import csv
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seqbits.analyses.analysis import Analysis, Outcome, Run
from seqbits.analyses.classify.sample import CLASSIFY
from seqbits.analyses.motif.discover import MOTIF_DISCOVER
from seqbits.analyses.profile.information import PROFILE
from seqbits.analyses.runner import run_analysis
from seqbits.formats.references import read_references
from seqbits.parameters import Parameters
from seqbits.results.record import Result
from seqbits.results.sections import Picture, Section, Table

DATA = Path(__file__).with_name("data")

_READ_SOURCES = {
    "SRR059298": "real, SRR059298",
    "simulated_s_aureus": "simulated, S. aureus N315",
    "simulated_h_pylori": "simulated, H. pylori (not in the panel)",
}


def _tour(run: Run, options: Parameters) -> Outcome:
    stops = [_repeats(run), _ribosome_binding_site(run), _mixed_sample(run)]
    findings, sections = zip(*stops, strict=True)
    return Outcome(options, {}, findings, sections=sections)


def _repeats(run: Run) -> tuple[str, Section]:
    genes = DATA / "16s_genes.bed"
    result = _analyse(run, PROFILE, {"sequences": DATA / "s_aureus.fa.xz", "annotation": genes})
    regions, copies = _intervals(run.folder / "profile/regions.bed"), _intervals(genes)
    found = sum(any(a <= start and end <= b for a, b in regions) for start, end in copies)
    finding = (
        f"profile: with no repeat library, {len(regions)} repeats in S. aureus; "
        f"they hold {found} of its {len(copies)} 16S rRNA genes."
    )
    text = (
        "Each base of Staphylococcus aureus COL (NC_002951.2), by how much it surprises models "
        "that learn as they read. Whatever the genome holds twice shows as a dip. The 16S genes "
        "are drawn beneath, and played no part in the profile. "
    )
    picture = Picture(run.folder / "profile/profile.png", "The information profile")
    return finding, Section("Repeats", text + " ".join(result.findings), [picture])


def _ribosome_binding_site(run: Run) -> tuple[str, Section]:
    inputs = {"sequences": DATA / "upstream.fa.xz"}
    result = _analyse(
        run, MOTIF_DISCOVER, inputs, strands="forward", min_width=8, max_width=10, motifs=1
    )
    [logo] = (run.folder / "motif-discover/logos").glob("*.svg")
    finding = f"motif: before the genes of S. aureus, {result.findings[-1]}"
    text = (
        "Gibbs sampling on the 30 bases before each long open reading frame of the same genome. "
        "Ribosomes bind there, at the Shine-Dalgarno sequence AAGGAGG, which pairs with the "
        "CCTCCTT that ends the 16S rRNA. "
    )
    return finding, Section(
        "A motif", text + " ".join(result.findings), [Picture(logo, "Its logo")]
    )


def _mixed_sample(run: Run) -> tuple[str, Section]:
    run.client.add_to_panel("demo", read_references(DATA / "panel.tsv"))
    _analyse(run, CLASSIFY, {"reads": DATA / "reads.fa.xz"}, panel="demo")
    calls: dict[str, Counter[str]] = {source: Counter() for source in _READ_SOURCES}
    with (run.folder / "classify/reads.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            calls[next(filter(row["read_id"].startswith, calls))][row["name"]] += 1
    strain, foreign = calls["simulated_s_aureus"], calls["simulated_h_pylori"]
    finding = (
        f"classify: {strain['Staphylococcus aureus'] / strain.total():.0%} of simulated reads from "
        f"another strain are called S. aureus; {foreign['unclassified'] / foreign.total():.1%} "
        "of those from a species outside the panel stay unclassified."
    )
    text = (
        "Real reads of honeybee viruses, mixed with simulated reads of two bacteria, against a "
        "panel of S. aureus COL, two closely related bee viruses and phage lambda. Where the two "
        "viruses are alike, a read stops at their genus. Their reads have 72 bases, too few to "
        "tell a species from an unknown relative, so neither virus is declared present. The panel "
        "lasts only as long as the demo, so this one result cannot be replayed."
    )
    rows = [
        (_READ_SOURCES[source], name, reads)
        for source in calls
        for name, reads in calls[source].most_common()
    ]
    picture = Picture(run.folder / "classify/composition.png", "The sample's composition")
    table_of_calls = Table(("origin", "called", "reads"), rows)
    return finding, Section("A mixed sample", text, [picture], table_of_calls)


def _analyse(
    run: Run, analysis: Analysis[Any], inputs: Mapping[str, Path], **options: object
) -> Result:
    files = {role: [path] for role, path in inputs.items()}
    folder = run.folder / analysis.name
    return run_analysis(analysis, run.client, files, analysis.options.checked(options), folder)


def _intervals(bed: Path) -> list[tuple[int, int]]:
    rows = (line.split("\t") for line in bed.read_text(encoding="utf-8").splitlines())
    return [(int(row[1]), int(row[2])) for row in rows]


TOUR = Analysis("demo", "seqbits on real DNA", (), Parameters, _tour)
