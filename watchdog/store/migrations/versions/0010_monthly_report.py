"""What a monthly report needs. A line is taken to have been watched from the first trace of that."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

Time = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("incidents", sa.Column("spells", sa.String(), server_default="[]"))
    op.create_table(
        "ring_backs",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("line", sa.String(), nullable=False),
        sa.Column("at", Time, nullable=False),
        sa.Column("left_a_trace", sa.Boolean(), nullable=False),
        sa.Column("closed_at", Time),
    )
    op.create_index("ix_ring_backs_line", "ring_backs", ["line", "at"])
    op.create_table(
        "watches",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("line", sa.String(), nullable=False, index=True),
        sa.Column("began_at", Time, nullable=False),
        sa.Column("ended_at", Time),
    )
    op.execute(
        """
        INSERT INTO watches (line, began_at)
        SELECT line, min(seen) FROM (
            SELECT line, created_at AS seen FROM probes
            UNION ALL SELECT line, opened_at FROM incidents
            UNION ALL SELECT line, since FROM checks WHERE name IN ('platform-log', 'twilio-log', 'audit')
        ) AS traces GROUP BY line
        """
    )
