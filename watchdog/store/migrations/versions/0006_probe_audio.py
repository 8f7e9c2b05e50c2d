"""Recordings of probes, and greeting-only probes."""

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    pass
