"""The jobs of a plate's samples, which have no decision until the plate has all of its blanks.

To callers such a job is running until its batch ends. Its files are then those of its folder in
the batch (`outputs.py`), so the two cannot disagree.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from seqbits.results.record import Result
from seqbits_gateway.jobs.records import UNFINISHED
from seqbits_gateway.jobs.tables import batch_samples, jobs

_batches = jobs.alias("batches")
_with_batches = batch_samples.join(_batches, _batches.c.id == batch_samples.c.batch_id)
_of_unfinished_batches = (
    sa.select(batch_samples.c.job_id)
    .select_from(_with_batches)
    .where(_batches.c.state.in_(UNFINISHED))
    .correlate(None)
)

AWAITS_PLATE = (jobs.c.state == "succeeded") & jobs.c.id.in_(_of_unfinished_batches)
SHOWN = {
    "state": sa.case((AWAITS_PLATE, "running"), else_=jobs.c.state).label("state"),
    "finished": sa.case((~AWAITS_PLATE, jobs.c.finished)).label("finished"),
}
"""The columns that callers see differently while a job waits for its plate."""


def shown_in(state: str) -> sa.ColumnElement[bool]:
    """Select jobs whose `SHOWN["state"]` is this, in a form that can use an index."""
    stored = jobs.c.state == state
    return stored | AWAITS_PLATE if state == "running" else stored & ~AWAITS_PLATE


def plate_of(connection: sa.Connection, job_id: str) -> sa.Row[*tuple[Any, ...]] | None:
    """The batch's `id` and `state`, and the job's `folder` in it, if the job is a sample.

    Version 0.2.0 shared a job between a batch and those that resumed it. The last to succeed holds.
    """
    query = (
        sa.select(_batches.c.id, _batches.c.state, batch_samples.c.folder)
        .select_from(_with_batches)
        .where(batch_samples.c.job_id == job_id)
        .order_by(_batches.c.state != "succeeded", _batches.c.number.desc())
    )
    return connection.execute(query).first()


def samples_of(connection: sa.Connection, batch_id: str, *more: str) -> Sequence[sa.RowMapping]:
    """The job of each sample, in the sheet's order, with its folder and any `more` columns."""
    columns = jobs.c[("id", "sample_id", "state", "error", *more)]
    query = (
        sa.select(*columns, batch_samples.c.folder, SHOWN["state"].label("shown_state"))
        .join(batch_samples, batch_samples.c.job_id == jobs.c.id)
        .where(batch_samples.c.batch_id == batch_id)
        .order_by(batch_samples.c.position)
    )
    return connection.execute(query).mappings().all()


def record_as_submitted(job: sa.RowMapping) -> Result:
    """Return the job's record with its submitted parameters, to compare it with a request."""
    return Result.model_validate(job.result | {"parameters": job.parameters})
