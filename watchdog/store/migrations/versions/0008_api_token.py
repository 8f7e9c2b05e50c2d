"""The API token that copies share."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table("api_token", sa.Column("token", sa.String(), primary_key=True))
