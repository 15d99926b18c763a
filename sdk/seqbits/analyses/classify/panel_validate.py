"""Measuring a panel on reads simulated from its references."""

from collections.abc import Iterator
from dataclasses import asdict

from seqbits.analyses.analysis import Analysis, Outcome, Run
from seqbits.formats.tables.delimited import write_table
from seqbits.parameters.panel import ValidateParameters
from seqbits.results.sections import Picture, Section, Table
from seqbits.results.validation import PanelValidation, RankAccuracy, ReferenceCheck
from seqbits.wording import counted, listed

_ACCURACY_COLUMNS = (
    *("rank", "reference", "reads", "callable", "right", "wrong"),
    *("sensitivity", "precision"),
)
_REFERENCE_COLUMNS = (
    *("name", "taxid", "taxon", "resolved", "left_out_right", "left_out_wrong"),
    *("nearest", "nearest_share", "nearest_identity", "indistinct", "suspicion"),
)
_Cells = tuple[str | int | float | None, ...]


def _validate(run: Run, options: ValidateParameters) -> Outcome:
    validation = run.client.validate_panel(options)
    write_table(
        run.folder / "accuracy.tsv", _ACCURACY_COLUMNS, map(_accuracy_row, validation.ranks)
    )
    write_table(
        run.folder / "references.tsv", _REFERENCE_COLUMNS, map(_reference_row, validation.checks)
    )
    summary = {
        "panel": validation.panel.provenance(),
        "references_tested": len(validation.checks),
        "ranks": [
            asdict(row) | {"sensitivity": row.sensitivity, "precision": row.precision}
            for row in validation.ranks
        ],
        "shuffled_reads": validation.shuffled_reads,
        "shuffled_classified": validation.shuffled_classified,
        "indistinct": _indistinct(validation),
        "mislabelled": [check.name for check in validation.checks if check.suspicion],
    }
    sections = list(_sections(validation, run)) if run.report else []
    return Outcome(validation.parameters, summary, list(_findings(validation)), (), sections)


def _rounded(share: float | None) -> float | None:
    return None if share is None else round(share, 4)


def _accuracy_row(row: RankAccuracy) -> _Cells:
    counts = row.reads, row.callable, row.right, row.wrong
    shares = map(_rounded, (row.sensitivity, row.precision))
    return row.rank, "left out" if row.left_out else "included", *counts, *shares


def _reference_row(check: ReferenceCheck) -> _Cells:
    return (
        *(check.name, check.taxon.taxid, check.taxon.name),
        *map(_rounded, (check.resolved, check.left_out_right, check.left_out_wrong)),
        check.nearest.name if check.nearest else None,
        *map(_rounded, (check.nearest_share, check.nearest_identity)),
        *("yes" if check.indistinct else "no", check.suspicion),
    )


def _indistinct(validation: PanelValidation) -> list[list[str]]:
    """Pairs of taxa that cannot be told apart."""
    pairs = {
        tuple(sorted([check.taxon.name, check.nearest.name]))
        for check in validation.checks
        if check.indistinct and check.nearest
    }
    return sorted(map(list, pairs))


def _findings(validation: PanelValidation) -> Iterator[str]:
    parameters, tested = validation.parameters, len(validation.checks)
    some = f"{tested:,} of " if tested < validation.panel.references else ""
    yield (
        f"Simulated {parameters.reads:,} reads of {parameters.read_length:,} bases from each of "
        f"{some}the {counted(validation.panel.references, 'reference')} of "
        f"{validation.panel.label}."
    )
    for left_out, when in ((False, "With every reference"), (True, "With a read's own left out")):
        ranks = [row for row in validation.ranks if row.left_out == left_out and row.callable]
        if ranks:
            row = ranks[-1]
            yield (
                f"{when}, the panel has the {row.rank} of {row.callable:,} of the {row.reads:,} "
                f"reads, and {row.right / row.callable:.1%} of those get it. Of all reads, "
                f"{row.wrong / row.reads:.2%} get a wrong {row.rank}."
            )
    yield (
        f"{validation.shuffled_classified:,} of {validation.shuffled_reads:,} shuffled reads were "
        "classified."
    )
    pairs = [" and ".join(pair) for pair in _indistinct(validation)]
    yield f"Cannot be told apart: {listed(pairs)}." if pairs else "All taxa can be told apart."
    suspects = [check.name for check in validation.checks if check.suspicion]
    if suspects:
        yield f"Possibly mislabelled (a prophage can look the same): {listed(suspects)}."
    else:
        yield "No label looks wrong."


def _sections(validation: PanelValidation, run: Run) -> Iterator[Section]:
    from seqbits.report.validation import draw_accuracy

    draw_accuracy(validation.ranks, run.folder / "accuracy.png")
    yield Section(
        "Accuracy by rank",
        "Leaving a reference out shows what happens to an organism that the panel lacks. "
        "A read is callable if its taxon at that rank is still in the panel. Sensitivity is the "
        "share of callable reads called right; precision, the share of calls that are right.",
        [Picture(run.folder / "accuracy.png", "Right, wrong and uncalled reads at each rank")],
        Table(_ACCURACY_COLUMNS, list(map(_accuracy_row, validation.ranks))),
    )
    if suspects := [(c.name, c.taxon.name, c.suspicion) for c in validation.checks if c.suspicion]:
        table = Table(("reference", "label", "why"), suspects)
        yield Section("References that look mislabelled", table=table)
    if pairs := _indistinct(validation):
        text = "Most reads of one taxon of each pair fit the other too, and get a higher rank."
        yield Section("Taxa that cannot be told apart", text, table=Table(("taxon", "and"), pairs))
    worst_first = sorted(validation.checks, key=lambda check: (check.resolved, check.name))
    columns = [column.replace("_", " ") for column in _REFERENCE_COLUMNS[:-2] if column != "taxid"]
    rows = [(name, *rest[:-2]) for name, _, *rest in map(_reference_row, worst_first)]
    text = "Shares of each reference's reads, starting with those least often identified."
    yield Section("Each reference", text, table=Table(columns, rows))


PANEL_VALIDATE = Analysis(
    name="panel-validate",
    title="Panel validation",
    roles=(),
    options=ValidateParameters,
    run=_validate,
    arguments=("panel",),
)
