"""Find the newest calls, and those whose details may expire, without reading them all."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_index("ix_calls_at", "calls", ["at"])
    op.create_index("ix_calls_seen_at", "calls", ["seen_at"])
