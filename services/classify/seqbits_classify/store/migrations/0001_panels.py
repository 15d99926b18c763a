"""Panels, their versions, and the sequences and features of their references."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "panel_versions",
        sa.Column("panel", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        *_required(sa.Text(), "digest", "model_name", "constants", "note"),
        *_required(sa.DateTime(), "created_at"),
        *_required(sa.BigInteger(), "reference_count", "bases"),
    )
    op.create_table(
        "panel_sequences",
        sa.Column("digest", sa.Text, primary_key=True),
        *_required(sa.BigInteger(), "bases", "records", "known_bases", "gc_bases"),
    )
    op.create_table(
        "panel_taxa",
        *_versioned(sa.Column("taxid", sa.Integer, primary_key=True)),
        *_required(sa.Integer(), "parent_taxid"),
        *_required(sa.Text(), "rank", "name"),
    )
    op.create_table(
        "panel_references",
        *_versioned(sa.Column("name", sa.Text, primary_key=True)),
        *_required(sa.Integer(), "taxid"),
        sa.Column("digest", sa.Text, sa.ForeignKey("panel_sequences.digest"), nullable=False),
    )
    op.create_table(
        "panel_sequence_blocks",
        sa.Column("digest", sa.Text, sa.ForeignKey("panel_sequences.digest"), primary_key=True),
        sa.Column("block", sa.Integer, primary_key=True),
        *_required(sa.LargeBinary(), "bases", "marks"),
    )
    op.create_table(
        "panel_feature_blocks",
        sa.Column("digest", sa.Text, sa.ForeignKey("panel_sequences.digest"), primary_key=True),
        sa.Column("scheme", sa.Text, primary_key=True),
        sa.Column("part", sa.Integer, primary_key=True),
        sa.Column("block", sa.Integer, primary_key=True),
        *_required(sa.LargeBinary(), "data"),
    )


def _required(kind: sa.types.TypeEngine[Any], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _versioned(key: sa.Column[Any]) -> list[sa.schema.SchemaItem]:
    return [
        sa.Column("panel", sa.Text, primary_key=True),
        key,
        sa.Column("added_in", sa.Integer, primary_key=True),
        sa.Column("removed_in", sa.Integer),
        sa.ForeignKeyConstraint(
            ["panel", "added_in"], ["panel_versions.panel", "panel_versions.number"]
        ),
    ]
