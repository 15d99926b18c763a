"""`seqbits batch`."""

import sys
from contextlib import redirect_stderr
from pathlib import Path

from seqbits.errors import InvalidInput
from seqbits.formats.tables.delimited import path_in_table
from seqbits.formats.tables.sample_sheet import read_sheet
from seqbits.io.inputs import InputFile
from seqbits.plates.options import PlateOptions
from seqbits.plates.running import run_plate
from seqbits.wording import counted
from seqbits_cli.running import Flat, RunOptions
from seqbits_cli.terminal import progress_bar, show_result


def batch(sheet: str, /, *, options: Flat[PlateOptions], run: RunOptions | None = None) -> None:
    """Classify a plate of samples. A second run skips those that are done.

    Args:
        sheet: A table of `sample_id` and `reads`, and optionally `mates`, `expected`, `role`,
            `well` and `lane`. Paths are relative to the sheet.
    """
    run = run or RunOptions()
    if run.sample_id is not None:
        raise InvalidInput("a plate takes its sample ids from the sheet", "--sample-id")
    folder = run.output or Path("seqbits-batch")
    plate = read_sheet(InputFile.of(sheet))
    paths = {
        name: path_in_table(plate.file, name)
        for sample in plate.samples
        for names in sample.files.values()
        for name in names
    }
    with run.connect("classify") as client, progress_bar("Plate") as on_progress:
        result, kept = run_plate(
            client.with_options(threads=run.threads),
            plate,
            paths,
            options,
            folder,
            report=run.report,
            force=run.force,
            on_progress=on_progress,
        )
    if kept:
        print(f"Kept the results of {counted(kept, 'sample')} from an earlier run.")
    failed = result.summary["failed"]
    # If a sample failed, keep standard error for the one line that says so.
    with redirect_stderr(sys.stdout if failed else sys.stderr):
        show_result(result, folder)
    if failed:
        more = f" (and {len(failed) - 1:,} more; see samples.tsv)" if failed[1:] else ""
        raise InvalidInput(f"sample {failed[0]['sample_id']}: {failed[0]['error']}{more}")
