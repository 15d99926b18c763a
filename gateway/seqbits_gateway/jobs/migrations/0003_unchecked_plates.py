"""Fails each batch that passed samples without checking them against its sheet.

Version 0.1.0 queued a plate's samples without their `expected` and `role`, and 0.2.0 decided on
them as they were queued. No file is changed, and the samples' jobs still serve their data.
"""

import sqlalchemy as sa
from alembic import op

from seqbits_common import audit

revision = "0003"
down_revision = "0002"

_ERROR = {
    "reason": "CONFLICT",
    "detail": "version 0.1.0 queued this batch and 0.2.0 finished it, so its samples passed "
    "without being checked against the sheet's `expected` and `role`; submit it again",
    "field": None,
}


def upgrade() -> None:
    texts = (sa.column(name, sa.Text) for name in ("id", "analysis", "state"))
    objects = (sa.column(name, sa.JSON) for name in ("parameters", "result", "error"))
    jobs, connection = sa.table("jobs", *texts, *objects), op.get_bind()
    batches = sa.select(*jobs.c["id", "parameters"]).filter_by(analysis="batch", state="succeeded")
    for batch_id, parameters in connection.execute(batches).all():
        if "blank_ratio" in parameters:  # Every release but 0.1.0 records it.
            continue
        result = connection.execute(sa.select(jobs.c.result).filter_by(id=batch_id)).scalar_one()
        if result["summary"].get("decisions", {}).get("pass"):  # 0.1.0 itself decided nothing.
            failed = {"state": "failed", "error": _ERROR}
            connection.execute(jobs.update().filter_by(id=batch_id).values(failed))
            audit.append(connection, audit.entry("job.end", batch_id, **failed))
