"""An incident for each tool."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("incidents", sa.Column("subject", sa.String(), nullable=False, server_default=""))
