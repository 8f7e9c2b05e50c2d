"""What each line's traffic last said about when to probe it and when silence would page."""

from datetime import datetime

from sqlmodel import Field, SQLModel


class LineDeadlines(SQLModel, table=True):
    __tablename__ = "deadlines"

    line: str = Field(primary_key=True)
    next_probe_at: datetime | None
    silence_page_at: datetime | None
    learning: bool
