"""What spares a start, and each line's routine work, from reading everything again."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "started_lines",
        sa.Column("line", sa.String(), primary_key=True),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
    )
    op.add_column("routes", sa.Column("listing", sa.String(), nullable=False, server_default=""))
    op.create_index("ix_probes_latest", "probes", ["line", "id"])
    is_open = sa.text("closed_at IS NULL")
    op.create_index("ix_incidents_open", "incidents", ["id"], sqlite_where=is_open, postgresql_where=is_open)
