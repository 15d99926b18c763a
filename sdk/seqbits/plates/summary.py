"""A plate's own result: its tables and report, made from its samples' results."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.analyses.classify.sample import ClassifyOptions
from seqbits.analyses.runner import run_analysis
from seqbits.formats.tables.delimited import read_table, write_table
from seqbits.formats.tables.sample_sheet import PlateSample, Sheet
from seqbits.formats.tables.workbook import write_workbook
from seqbits.io.inputs import InputFile
from seqbits.plates import BATCH, SAMPLES_FOLDER
from seqbits.plates.flags import Assessor, Finding, Flag, Well
from seqbits.results.record import Input, Output, Result
from seqbits.results.sections import Table
from seqbits.taxa import Taxon
from seqbits.wording import counted, listed

if TYPE_CHECKING:
    from seqbits.client.suite import Client

ABUNDANCE_FILE = "abundance.tsv"


@dataclass(frozen=True)
class SampleResult:
    result: Result
    abundance: InputFile
    outputs: Sequence[Output]
    """Every file of its folder, result.json included."""


@dataclass(frozen=True)
class SampleOutcome:
    sample: PlateSample
    folder: str
    ending: SampleResult | str
    """Its result, or why it has none."""


def write_plate(
    client: "Client",
    sheet: Sheet,
    outcomes: Sequence[SampleOutcome],
    options: ClassifyOptions,
    folder: Path,
    *,
    reads: Sequence[Input],
    started: datetime,
    report: bool,
    caller: str | None = None,
) -> Result:
    """Write the plate's own files. Its result.json also lists the samples' files and checksums."""
    summarise = partial(_summarise, sheet, outcomes)
    analysis = Analysis(BATCH, "Plate", (Role("sheet"),), ClassifyOptions, summarise)
    own = run_analysis(
        analysis, client, {"sheet": [sheet.file]}, options, folder, report=report, caller=caller
    )
    of_samples = [
        Output(name=f"{SAMPLES_FOLDER}/{outcome.folder}/{output.name}", sha256=output.sha256)
        for outcome in outcomes
        if isinstance(outcome.ending, SampleResult)
        for output in outcome.ending.outputs
    ]
    whole = {"inputs": [*own.inputs, *reads], "outputs": own.outputs + of_samples}
    result = own.model_copy(update={**whole, "started": started})
    result.write(folder)
    return result


def _summarise(
    sheet: Sheet, outcomes: Sequence[SampleOutcome], run: Run, options: ClassifyOptions
) -> Outcome:
    # Classifying no reads gives the panel's version and its whole taxonomy.
    empty = run.client.classify({}, options.panel)
    wells = [_well(outcome, empty.taxa) for outcome in outcomes]
    assessor = Assessor(empty.taxa, empty.panel.model, wells)
    flags = [list(assessor.flags(well)) for well in wells]
    tables = {
        "samples": _sample_table(wells, flags, assessor),
        "taxa": _taxon_table(wells),
        "calls": _call_table(wells),
    }
    for name, table in tables.items():
        write_table(run.folder / f"{name}.tsv", table.columns, table.rows)
    write_workbook(run.folder / "plate.xlsx", tables)
    sections = []
    if run.report:
        from seqbits.plates.report import plate_sections

        sections = plate_sections(wells, flags, assessor, run.folder)
    summary = {
        "panel": empty.panel.provenance(),
        "samples": len(wells),
        "succeeded": sum(not well.error for well in wells),
        "failed": [{"sample_id": w.sample.id, "error": w.error} for w in wells if w.error],
        "flagged": [
            {"sample_id": well.sample.id, "flags": _names(raised)}
            for well, raised in zip(wells, flags, strict=True)
            if raised and not well.error
        ],
    }
    findings = list(_findings(wells, flags, empty.panel.label))
    return Outcome(options, summary, findings, sheet.warnings, sections)


def _well(outcome: SampleOutcome, taxa: Mapping[int, Taxon]) -> Well:
    if isinstance(outcome.ending, str):
        return Well(outcome.sample, outcome.folder, error=outcome.ending)
    summary = outcome.ending.result.summary
    rows = [row.cells for row in read_table(outcome.ending.abundance, ("taxid", "reads", "call"))]
    findings = [
        Finding(
            taxa[int(row["taxid"])], reads, reads / summary["reads"], row["call"], row.get("doubt")
        )
        for row in rows
        if (reads := int(row["reads"]))
    ]
    findings.sort(key=lambda finding: (-finding.reads, finding.taxon.taxid))
    return Well(
        outcome.sample, outcome.folder, None, summary["reads"], summary["classified"], findings
    )


def _names(flags: Sequence[Flag]) -> list[str]:
    return list(dict.fromkeys(flag.name for flag in flags))


def _sample_table(wells: Sequence[Well], flags: Sequence[list[Flag]], assessor: Assessor) -> Table:
    columns = ["sample_id", "well", "role", "expected", "state", "reads", "classified"]
    rows = [
        [
            well.sample.id,
            well.sample.well,
            "blank" if well.sample.is_blank else "sample",
            well.sample.expected,
            "failed" if well.error else "succeeded",
            well.reads,
            well.classified,
            "; ".join(map(str, assessor.held(well))),
            ",".join(_names(raised)),
            " ".join(flag.note for flag in raised),
            None if well.error else f"{SAMPLES_FOLDER}/{well.folder}",
        ]
        for well, raised in zip(wells, flags, strict=True)
    ]
    return Table([*columns, "holds", "flags", "notes", "folder"], rows)


def _taxon_table(wells: Sequence[Well]) -> Table:
    """A failed sample's column is empty: it has no count, which is not a count of zero."""
    counts = [Counter({f.taxon: f.reads for f in well.findings}) for well in wells]
    totals: Counter[Taxon] = Counter()
    for reads in counts:
        totals.update(reads)
    rows = [
        [
            taxon.taxid,
            taxon.name,
            *(None if w.error else reads[taxon] for w, reads in zip(wells, counts, strict=True)),
        ]
        for taxon in sorted(totals, key=lambda taxon: (-totals[taxon], taxon.taxid))
    ]
    return Table(["taxid", "name", *(well.sample.id for well in wells)], rows)


def _call_table(wells: Sequence[Well]) -> Table:
    rows = [
        (well.sample.id, f.taxon.taxid, f.taxon.name, f.reads, round(f.share, 8), f.call)
        for well in wells
        for f in well.findings
    ]
    return Table(["sample_id", "taxid", "name", "reads", "share_of_all_reads", "call"], rows)


def _findings(wells: Sequence[Well], flags: Sequence[list[Flag]], panel: str) -> Iterator[str]:
    done = sum(not well.error for well in wells)
    yield f"Classified {done:,} of {counted(len(wells), 'sample')} against {panel}."
    by_flag: dict[str, list[str]] = {}
    for well, raised in zip(wells, flags, strict=True):
        for name in _names(raised):
            by_flag.setdefault(name, []).append(well.sample.id)
    for name, sample_ids in sorted(by_flag.items()):
        yield f"{name.replace('_', ' ').capitalize()}: {listed(sample_ids)}."
    if not by_flag:
        yield "No sample is flagged."
