"""Indexes are built from the sequence, so its keys and k-mer counts are no longer stored."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.drop_table("panel_feature_blocks")
    op.alter_column("panel_versions", "constants", new_column_name="choices")
