"""Leases and retries, checksums of outputs, and callbacks.

Each new column has a default, so that the release before can go on writing during a rollout.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("jobs", sa.Column("heartbeats", sa.Integer, nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("tries", sa.Integer, nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("retry_at", _TIME))
    op.create_index("ix_jobs_worker", "jobs", ["worker"])
    op.create_index("ix_jobs_started", "jobs", ["owner", "started"])
    op.create_index("ix_jobs_finished", "jobs", ["finished"])
    op.add_column("job_outputs", sa.Column("checksums", sa.LargeBinary))
    op.create_table(
        "callbacks",
        sa.Column(
            "job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True
        ),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("url", "origin", "state")),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("due", _TIME, nullable=False),
        sa.Column("error", sa.Text),
        sa.Index("ix_callbacks_due", "state", "origin", "due"),
    )
