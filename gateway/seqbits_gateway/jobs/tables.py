"""The gateway's tables. A change here needs a revision in `migrations/`."""

import sqlalchemy as sa

from seqbits_common.columns import UtcDateTime, row_number


def _part_of_job(name: str = "job_id") -> sa.Column[str]:
    return sa.Column(name, sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)


metadata = sa.MetaData()

files = sa.Table(
    "files",
    metadata,
    row_number(),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False),
    sa.Column("created", UtcDateTime, nullable=False),
    sa.Column("expires", UtcDateTime, index=True),
    sa.Index("ix_files_owner", "owner", "number"),
)

jobs = sa.Table(
    "jobs",
    metadata,
    row_number(),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("idempotency_key", sa.Text),
    sa.Column("request_digest", sa.Text),
    sa.Column("analysis", sa.Text, nullable=False),
    sa.Column("sample_id", sa.Text, index=True),
    sa.Column("parameters", sa.JSON, nullable=False),
    sa.Column("report", sa.Boolean, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    # The id of the lease under which a worker is running it, or null. See queue.py.
    sa.Column("worker", sa.Text, index=True),
    sa.Column("heartbeats", sa.Integer, nullable=False, server_default="0"),
    # Attempts that ended in the crash of a worker or a service, and those that met an outage.
    sa.Column("workers_lost", sa.Integer, nullable=False),
    sa.Column("tries", sa.Integer, nullable=False, server_default="0"),
    sa.Column("retry_at", UtcDateTime),
    sa.Column("progress", sa.JSON(none_as_null=True)),
    sa.Column("error", sa.JSON(none_as_null=True)),
    # The content of result.json, and the prefix in storage of the attempt that wrote it.
    # A sample that a resumed batch keeps has the prefix of the earlier job.
    sa.Column("result", sa.JSON(none_as_null=True)),
    sa.Column("prefix", sa.Text),
    sa.Column("created", UtcDateTime, nullable=False),
    sa.Column("started", UtcDateTime),
    sa.Column("finished", UtcDateTime, index=True),
    sa.UniqueConstraint("owner", "idempotency_key", name="uq_jobs_idempotency_key"),
    sa.Index("ix_jobs_owner", "owner", "number"),
    sa.Index("ix_jobs_state", "state", "owner"),
    sa.Index("ix_jobs_started", "owner", "started"),
)

# A file's name and digest are copied here, since a job outlives its inputs.
job_inputs = sa.Table(
    "job_inputs",
    metadata,
    _part_of_job(),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("file", sa.Text, nullable=False, index=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False),
)

job_outputs = sa.Table(
    "job_outputs",
    metadata,
    _part_of_job(),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False),
    sa.Column("checksums", sa.LargeBinary),
)

job_labels = sa.Table(
    "job_labels",
    metadata,
    _part_of_job(),
    sa.Column("label", sa.Text, primary_key=True, index=True),
)

# A batch is itself a job. Only in version 0.2.0 and earlier could two batches share a sample's job.
batch_samples = sa.Table(
    "batch_samples",
    metadata,
    _part_of_job("batch_id"),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id"), nullable=False, index=True),
    sa.Column("folder", sa.Text, nullable=False),
)

callbacks = sa.Table(
    "callbacks",
    metadata,
    _part_of_job(),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("origin", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("tries", sa.Integer, nullable=False),
    sa.Column("due", UtcDateTime, nullable=False),
    sa.Column("error", sa.Text),
    sa.Index("ix_callbacks_due", "state", "origin", "due"),
)

leftovers = sa.Table(
    "leftovers",
    metadata,
    sa.Column("prefix", sa.Text, primary_key=True),
    sa.Column("due", UtcDateTime, nullable=False),
)
