"""Escalation, acknowledgement, storms and mutes. An open incident goes on from its first step."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

Time = sa.DateTime(timezone=True)


def upgrade() -> None:
    _extend_incidents()
    _rebuild_pages()
    op.add_column("jobs", sa.Column("claimed_at", Time))
    op.execute("DELETE FROM jobs WHERE kind = 'send-page'")  # each start asks again for what is unsent

    op.create_table(
        "mutes",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("line", sa.String(), nullable=False),
        sa.Column("began_at", Time, nullable=False),
        sa.Column("ends_at", Time, nullable=False),
        sa.Column("by", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
    )
    op.create_index("ix_mutes_line", "mutes", ["line", "ends_at"])
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("began_at", Time, nullable=False),
        sa.Column("seen_at", Time, nullable=False, index=True),
        sa.Column("is_daemon", sa.Boolean(), nullable=False),
        sa.Column("has_stopped", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "told",
        sa.Column("topic", sa.String(), primary_key=True),
        sa.Column("items", sa.String(), nullable=False),
    )


def _extend_incidents() -> None:
    for name in ("subject", "suspect", "vendors_say"):
        op.add_column("incidents", sa.Column(name, sa.String(), nullable=False, server_default=""))
    for name in ("comebacks", "storm", "steps_taken", "repeats"):
        op.add_column("incidents", sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    for name, holds in (("is_proven", sa.true()), ("is_held", sa.false()), ("owner_is_listed", sa.false())):
        op.add_column("incidents", sa.Column(name, sa.Boolean(), nullable=False, server_default=holds))
    for name in ("paged_at", "eased_at"):
        op.add_column("incidents", sa.Column(name, Time))
    op.add_column("incidents", sa.Column("acked_by", sa.String()))
    op.create_index("ix_incidents_suspect", "incidents", ["suspect", "opened_at"])
    op.create_index("ix_incidents_storm", "incidents", ["storm"])
    op.execute("UPDATE incidents SET storm = id, steps_taken = 1, paged_at = round_began_at")
    op.execute(
        "UPDATE incidents SET is_proven = FALSE"
        " WHERE id IN (SELECT incident_id FROM pages WHERE news = 'closed')"
    )


def _rebuild_pages() -> None:
    """A reminder repeats a page, which the old table's unnamed constraint forbids."""
    op.drop_index("ix_pages_sent_at")
    op.rename_table("pages", "old_pages")
    op.create_table(
        "pages",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("incident_id", sa.Integer(), sa.ForeignKey("incidents.id", ondelete="CASCADE"), index=True),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("destination", sa.Integer(), nullable=False),
        sa.Column("news", sa.String(), nullable=False),
        sa.Column("sent_at", Time, index=True),
        sa.Column("owed_at", Time, nullable=False),
        sa.Column("batch", sa.String(), nullable=False),
        sa.Column("is_reminder", sa.Boolean(), nullable=False, server_default=sa.false()),
        *(sa.Column(name, sa.Integer(), nullable=False, server_default="0") for name in ("step", "failures")),
        *(
            sa.Column(name, sa.String())
            for name in ("bulletin", "thread", "token", "error", "call_sid", "pickup")
        ),
        *(sa.Column(name, Time) for name in ("failing_since", "dialled_at")),
    )
    op.create_index("ix_pages_batch", "pages", ["batch", "sent_at"])
    op.execute(
        "INSERT INTO pages (id, incident_id, round, person, destination, news, sent_at, owed_at, batch)"
        " SELECT old.id, incident_id, old.round, person, destination, news, sent_at, round_began_at,"
        " incident_id || '/' || person || '/' || destination"
        " FROM old_pages AS old JOIN incidents ON incidents.id = incident_id"
    )
    op.drop_table("old_pages")
    if op.get_bind().dialect.name != "sqlite":
        return  # no other database ever held pages of the older kind
    op.execute(
        "UPDATE pages SET thread = (SELECT 'watchdog-' || id || '-' || strftime('%Y%m%d%H%M%S', opened_at)"
        " FROM incidents WHERE id = incident_id) WHERE sent_at IS NOT NULL"
    )
