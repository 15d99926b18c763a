"""A plate's own result: its tables and report, made from its samples' results."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.analyses.classify.merge.reading import well_of
from seqbits.analyses.classify.merge.tables import (
    flag_findings,
    sections_of,
    summary_of,
    write_tables,
)
from seqbits.analyses.runner import REPORT_FILE, run_analysis
from seqbits.formats.tables.sample_sheet import PlateSample, Sheet
from seqbits.parameters.classify import ClassifyParameters
from seqbits.plates import BATCH, SAMPLES_FOLDER
from seqbits.plates.blanks import compared_with_blanks
from seqbits.plates.multiqc import write_multiqc_table
from seqbits.plates.options import PlateOptions
from seqbits.results.qc import flags_in, qc_summary
from seqbits.results.record import RESULT_FILE, Input, Output, Result
from seqbits.results.stored import StoredResult
from seqbits.results.wells import Well
from seqbits.wording import counted

if TYPE_CHECKING:
    from seqbits.client.suite import Client


@dataclass(frozen=True)
class SampleOutcome:
    sample: PlateSample
    folder: str
    ending: StoredResult | str
    """Its result, or why it has none."""


def write_plate(
    client: "Client",
    sheet: Sheet,
    outcomes: Sequence[SampleOutcome],
    options: PlateOptions,
    folder: Path,
    *,
    reads: Sequence[Input],
    started: datetime,
    report: bool,
    caller: str | None = None,
) -> Result:
    """Write the plate's own files. Its result.json also lists the samples' files and checksums.

    Each sample gets its decision here: its result.json and report are written again, in its place
    under `folder`. The caller adds the samples' other files, as `add_sample_files` does.
    """
    results = {o.folder: o.ending for o in outcomes if isinstance(o.ending, StoredResult)}
    organisms = {
        r.record.sample_id or "": r.record.summary.get("organisms", ()) for r in results.values()
    }
    compared = compared_with_blanks(
        [_well(o, options) for o in outcomes], organisms, options.blank_ratio
    )
    wells = {outcome.folder: well for outcome, well in zip(outcomes, compared, strict=True)}

    # By now the panel's name may be another panel's, so the samples say which one was used.
    first = next((result.record for result in results.values()), None)
    summarise = partial(_summarise, sheet, wells, first)
    analysis = Analysis(BATCH, "Plate", (Role("sheet"),), PlateOptions, summarise)
    own = run_analysis(
        analysis, client, {"sheet": [sheet.file]}, options, folder, report=report, caller=caller
    )
    of_samples = [
        Output(name=f"{SAMPLES_FOLDER}/{name}/{output.name}", sha256=output.sha256)
        for name, result in results.items()
        for output in _outputs(result, wells[name], folder / SAMPLES_FOLDER / name)
    ]
    whole = {"inputs": [*own.inputs, *reads], "outputs": own.outputs + of_samples}
    versions = own.versions | (first.versions if first else {})
    result = own.model_copy(update={**whole, "started": started, "versions": versions})
    result.write(folder)
    return result


def add_sample_files(source: Path, plate: Path, name: str) -> None:
    """Put a sample's files into the plate's folder, except those that `write_plate` wrote."""

    def share(file: str, target: str) -> None:
        # Link, or copy on drives without links. A move would lose the file if the run failed.
        if not Path(target).exists():
            try:
                os.link(file, target)
            except OSError:
                shutil.copy2(file, target)

    shutil.copytree(source, plate / SAMPLES_FOLDER / name, copy_function=share, dirs_exist_ok=True)


def _well(outcome: SampleOutcome, options: PlateOptions) -> Well:
    sample, ending = outcome.sample, outcome.ending
    expected = "; ".join(options.for_sample(sample, outcome.folder).expected) or None
    described: dict[str, Any] = {
        "position": sample.well,
        "expected": expected,
        "is_blank": sample.is_blank,
    }
    if isinstance(ending, str):
        return Well(sample.id, flags={"failed": ending}, **described)
    folder = f"{SAMPLES_FOLDER}/{outcome.folder}"
    has_report = any(output.name == REPORT_FILE for output in ending.record.outputs)
    link = f"{folder}/{REPORT_FILE}" if has_report else None
    flags = flags_in(ending.record.summary)
    return replace(well_of(ending, sample.id), flags=flags, folder=folder, report=link, **described)


def _summarise(
    sheet: Sheet,
    by_folder: Mapping[str, Well],
    first: Result | None,
    run: Run,
    options: PlateOptions,
) -> Outcome:
    if first:
        panel = first.summary["panel"]
    else:
        panel = run.client.describe_panel(ClassifyParameters.taken_from(options)).panel.provenance()
    wells = list(by_folder.values())
    write_tables(run.folder, wells)
    write_multiqc_table(run.folder, by_folder)
    summary: dict[str, Any] = {"panel": panel, **summary_of(wells)}
    done = f"{summary['succeeded']:,} of {counted(len(wells), 'sample')}"
    findings = [f"Classified {done} against {options.panel}.", *flag_findings(wells)]
    return Outcome(options, summary, findings, sheet.warnings, sections_of(run, wells))


def _outputs(result: StoredResult, well: Well, folder: Path) -> list[Output]:
    """Every file of a sample, after writing those that state its decision to `folder`."""
    assert well.flags is not None
    record = result.record
    folder.mkdir(parents=True)
    summary = record.summary | qc_summary(well.flags)
    outputs = [output for output in record.outputs if output.name != REPORT_FILE]
    if well.report:
        from seqbits.report.page import with_qc

        page = result.output(REPORT_FILE).path.read_text(encoding="utf-8")
        (folder / REPORT_FILE).write_text(with_qc(page, summary), encoding="utf-8")
        outputs.append(Output.of(folder, REPORT_FILE))
    record.model_copy(update={"summary": summary, "outputs": outputs}).write(folder)
    return [*outputs, Output.of(folder, RESULT_FILE)]
