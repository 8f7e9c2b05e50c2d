"""The error log, and the readings that a line's health is judged by. Stored calls get theirs from a job."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

Time = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("calls", sa.Column("lacks_vitals", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.create_table(
        "readings",
        sa.Column("call_id", sa.Integer(), sa.ForeignKey("calls.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("place", sa.Integer(), primary_key=True),
        sa.Column("line", sa.String(), nullable=False),
        sa.Column("at", Time, nullable=False),
        sa.Column("backfilled", sa.Boolean(), nullable=False),
        sa.Column("topic", sa.String(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("mark", sa.String(), nullable=False),
        sa.Column("ms", sa.Integer()),
        sa.Column("suspect", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_readings_topic", "readings", ["line", "topic", "subject", "at", "call_id"])
    op.create_table(
        "errors",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("line", sa.String(), nullable=False),
        sa.Column("at", Time, nullable=False),
        sa.Column("seen_at", Time, nullable=False),
        sa.Column("step", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("status", sa.Integer()),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("text", sa.String()),
        sa.Column("vendor_id", sa.String()),
        sa.Column("call_id", sa.Integer(), sa.ForeignKey("calls.id", ondelete="CASCADE"), index=True),
        sa.Column("topic", sa.String()),
        sa.Column("backfilled", sa.Boolean(), nullable=False),
        sa.Column("key", sa.String()),
        sa.Column("worked_at", Time),
    )
    op.create_index("ix_errors_line", "errors", ["line", "at"])
    op.create_index("ix_errors_step", "errors", ["line", "step", "at"])
    for name, table, columns, holds in (
        ("ix_calls_lacking_vitals", "calls", ["at"], "lacks_vitals"),
        ("ix_readings_suspect", "readings", ["line", "at"], "suspect"),
        ("ix_errors_key", "errors", ["key", "line"], "key IS NOT NULL"),
        ("ix_errors_vendor_id", "errors", ["vendor_id"], "vendor_id IS NOT NULL"),
        ("ix_errors_text", "errors", ["seen_at"], "text IS NOT NULL"),
    ):
        op.create_index(name, table, columns, sqlite_where=sa.text(holds), postgresql_where=sa.text(holds))
