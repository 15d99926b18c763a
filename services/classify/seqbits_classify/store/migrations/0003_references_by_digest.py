"""Deleting a panel must find, for each of its sequences, whether another panel has it too."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_index("ix_panel_references_digest", "panel_references", ["digest"])
