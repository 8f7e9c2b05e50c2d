"""Route proofs, changes, the kill switch, and calls that reached the fallback."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "routes",
        sa.Column("line", sa.String(), primary_key=True),
        sa.Column("proved_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("proof", sa.String(), nullable=False),
        sa.Column("known", sa.String(), nullable=False),
    )
    op.create_table(
        "agents",
        sa.Column("line", sa.String(), primary_key=True),
        sa.Column("signposts", sa.String(), nullable=False),
        sa.Column("outline", sa.String(), nullable=False),
    )
    op.create_table(
        "changes",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("line", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
    )
    op.create_index("ix_changes_line", "changes", ["line", "at"])
    op.create_table(
        "bypasses",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("line", sa.String(), nullable=False),
        sa.Column("stage", sa.String(), nullable=False),
        sa.Column("began_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("began_by", sa.String(), nullable=False),
        sa.Column("touched_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("account", sa.String()),
        sa.Column("saved", sa.String()),
        sa.Column("applied", sa.String()),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
        sa.Column("ended_by", sa.String()),
    )
    is_open, fell_back = sa.text("ended_at IS NULL"), sa.text("fell_back")
    op.create_index(
        "ix_bypasses_open", "bypasses", ["line"], unique=True, sqlite_where=is_open, postgresql_where=is_open
    )
    op.create_index("ix_bypasses_line", "bypasses", ["line", "ended_at"])
    op.add_column("calls", sa.Column("fell_back", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index(
        "ix_calls_fell_back", "calls", ["line", "at"], sqlite_where=fell_back, postgresql_where=fell_back
    )
