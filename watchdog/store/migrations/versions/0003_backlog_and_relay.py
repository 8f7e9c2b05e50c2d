"""The backlog, voicemails and relayed events. Calls already stored are neither listed nor relayed."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Time = sa.DateTime(timezone=True)


def upgrade() -> None:
    for flag, holds in (("erased", sa.false()), ("is_listable", sa.false()), ("is_relayed", sa.true())):
        op.add_column("calls", sa.Column(flag, sa.Boolean(), nullable=False, server_default=holds))
    op.add_column("calls", sa.Column("seen_at", Time))
    op.add_column("calls", sa.Column("triage_at", Time))
    waits, is_open = sa.text("triage_at IS NOT NULL"), sa.text("closed_at IS NULL")
    op.create_index(
        "ix_calls_triage", "calls", ["line", "triage_at"], sqlite_where=waits, postgresql_where=waits
    )
    op.add_column("raw_events", sa.Column("signing", sa.String()))

    op.create_table(
        "voicemails",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("call_id", sa.Integer(), sa.ForeignKey("calls.id", ondelete="CASCADE"), nullable=False),
        sa.Column("token", sa.String(), nullable=False),
        sa.UniqueConstraint("call_id"),
    )
    op.create_table(
        "audio",
        sa.Column(
            "voicemail_id", sa.Integer(), sa.ForeignKey("voicemails.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("wav", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "backlog",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("line", sa.String(), nullable=False),
        sa.Column("number", sa.String()),
        sa.Column("opened_at", Time, nullable=False),
        sa.Column("told_at", Time),
        sa.Column("closed_at", Time, index=True),
        sa.Column("closed_by", sa.String()),
        sa.Column("note", sa.String()),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_backlog_open", "backlog", ["line", "number"], sqlite_where=is_open, postgresql_where=is_open
    )
    op.create_table(
        "backlog_calls",
        sa.Column("call_id", sa.Integer(), sa.ForeignKey("calls.id", ondelete="CASCADE"), primary_key=True),
        sa.Column(
            "entry_id",
            sa.Integer(),
            sa.ForeignKey("backlog.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("at", Time, nullable=False),
        sa.Column("grievances", sa.String(), nullable=False),
        sa.Column("particulars", sa.String(), nullable=False),
        sa.Column("messages", sa.Integer(), nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.Column("voicemail_id", sa.Integer(), sa.ForeignKey("voicemails.id", ondelete="SET NULL")),
    )
    op.create_table(
        "notices",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("line", sa.String(), nullable=False),
        sa.Column("destination", sa.Integer(), nullable=False),
        sa.Column("entry_ids", sa.String(), nullable=False),
        sa.Column("is_reminder", sa.Boolean(), nullable=False),
        sa.Column("owed_at", Time, nullable=False),
        sa.Column("sent_at", Time),
    )
    op.create_index("ix_notices_line", "notices", ["line", "owed_at"])
    op.create_table(
        "parcels",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("line", sa.String()),
        sa.Column("call_line", sa.String()),
        sa.Column("vendor_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("event_id", sa.Integer(), sa.ForeignKey("raw_events.id", ondelete="CASCADE"), index=True),
        sa.Column("rebuilt", sa.Boolean(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("owed_at", Time, nullable=False),
        sa.Column("tried_at", Time),
        sa.Column("failed_at", Time),
        sa.Column("error", sa.String()),
        sa.UniqueConstraint("account", "key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_parcels_call", "parcels", ["account", "vendor_id"])
    op.create_index("ix_parcels_name", "parcels", ["call_line", "name"])
    op.create_index("ix_parcels_state", "parcels", ["state", "account", "line", "name", "tried_at"])
