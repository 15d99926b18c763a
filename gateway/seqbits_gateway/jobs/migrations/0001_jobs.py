"""Files, jobs and batches."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create_numbered(
        "files",
        sa.Column("id", sa.Text, nullable=False, unique=True),
        *_texts("owner", "name", "sha256"),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("created", _MOMENT, nullable=False),
        sa.Column("expires", _MOMENT, index=True),
        sa.Index("ix_files_owner", "owner", "number"),
    )
    _create_numbered(
        "jobs",
        sa.Column("id", sa.Text, nullable=False, unique=True),
        *_texts("owner", "analysis", "state"),
        *_texts("idempotency_key", "request_digest", "worker", "prefix", nullable=True),
        sa.Column("sample_id", sa.Text, index=True),
        sa.Column("report", sa.Boolean, nullable=False),
        sa.Column("workers_lost", sa.Integer, nullable=False),
        sa.Column("created", _MOMENT, nullable=False),
        *(sa.Column(name, _MOMENT) for name in ("started", "finished")),
        sa.Column("parameters", sa.JSON, nullable=False),
        *(sa.Column(name, sa.JSON) for name in ("progress", "error", "result")),
        sa.UniqueConstraint("owner", "idempotency_key", name="uq_jobs_idempotency_key"),
        sa.Index("ix_jobs_owner", "owner", "number"),
        sa.Index("ix_jobs_state", "state", "owner"),
    )
    op.create_table(
        "job_inputs",
        _job_key("job_id"),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("file", sa.Text, nullable=False, index=True),
        *_texts("role", "name", "sha256"),
    )
    op.create_table(
        "job_outputs",
        _job_key("job_id"),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("size", sa.BigInteger, nullable=False),
        *_texts("sha256"),
    )
    op.create_table(
        "job_labels", _job_key("job_id"), sa.Column("label", sa.Text, primary_key=True, index=True)
    )
    op.create_table(
        "batch_samples",
        _job_key("batch_id"),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id"), nullable=False, index=True),
        *_texts("folder"),
    )
    op.create_table(
        "leftovers",
        sa.Column("prefix", sa.Text, primary_key=True),
        sa.Column("due", _MOMENT, nullable=False),
    )


def _create_numbered(name: str, *parts: sa.schema.SchemaItem) -> None:
    number = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        name, sa.Column("number", number, primary_key=True), *parts, sqlite_autoincrement=True
    )


def _texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=nullable) for name in names]


def _job_key(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
