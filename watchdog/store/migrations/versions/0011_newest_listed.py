"""The newest call that each vendor has listed."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("polls", sa.Column("newest_listed_at", sa.DateTime(timezone=True)))
    op.add_column("polls", sa.Column("newest_listed_id", sa.String()))
