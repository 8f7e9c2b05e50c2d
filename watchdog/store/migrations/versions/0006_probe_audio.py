"""Recordings of probes, greeting-only probes, and read-only requests."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

Time = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column(
        "probes", sa.Column("greeting_only", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("probes", sa.Column("tape", sa.String()))
    op.add_column("probes", sa.Column("hearing", sa.String()))
    op.create_table(
        "probe_audio",
        sa.Column("probe_id", sa.Integer(), sa.ForeignKey("probes.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("at", Time, nullable=False, index=True),
        sa.Column("wav", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "request_streaks",
        sa.Column("line", sa.String(), primary_key=True),
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("failing", sa.Boolean(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("tried_at", Time, nullable=False),
    )
