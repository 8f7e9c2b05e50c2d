"""The findings of each line's latest audit."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from watchdog.core.finding import Finding
from watchdog.core.traits import Traits
from watchdog.store.columns import json_column


class Audit(SQLModel, table=True):
    __tablename__ = "audits"

    line: str = Field(primary_key=True)
    digest: str  # of all that went into it
    audited_at: datetime
    findings: tuple[Finding, ...] = json_column(tuple[Finding, ...])
    timeouts_ms: dict[str, int] | None = json_column(dict[str, int], default=None)  # by tool
    traits: Traits | None = json_column(Traits, default=None)
