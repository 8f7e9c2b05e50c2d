"""What the launch checklist asks of an agent. The audit that follows each start fills it in."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("audits", sa.Column("traits", sa.String()))
