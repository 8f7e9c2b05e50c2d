"""When a link was made, and the timeouts of each line's tools."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("links", sa.Column("made_at", sa.DateTime(timezone=True)))
    op.add_column("audits", sa.Column("timeouts_ms", sa.String()))
