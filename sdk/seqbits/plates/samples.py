"""One sample of a plate: what is run for it, and whether an earlier result is that already."""

from collections.abc import Sequence
from dataclasses import replace

from seqbits.analyses.analysis import Outcome, Run
from seqbits.analyses.classify.sample import CLASSIFY, ClassifyOptions
from seqbits.analyses.runner import REPORT_FILE
from seqbits.hosting.parts import VERSION
from seqbits.results.record import Result


def _classify_without_deciding(run: Run, options: ClassifyOptions) -> Outcome:
    outcome = CLASSIFY.run(run, options)
    return replace(outcome, summary={**outcome.summary, "qc": None})


PLATE_SAMPLE = replace(CLASSIFY, run=_classify_without_deciding)
"""A sample's QC decision depends on the plate's blanks, so only `write_plate` makes it."""


def is_done(
    record: Result,
    sample_id: str | None,
    inputs: Sequence[tuple[str, str]],
    options: ClassifyOptions,
    *,
    report: bool,
) -> bool:
    """Whether classifying the sample now would repeat `record`. An input is a role and a digest."""
    return (
        (record.sample_id, record.versions.get("seqbits")) == (sample_id, VERSION)
        and [(given.role, given.sha256) for given in record.inputs] == list(inputs)
        and ClassifyOptions.checked(record.parameters) == options
        and (not report or any(output.name == REPORT_FILE for output in record.outputs))
    )
