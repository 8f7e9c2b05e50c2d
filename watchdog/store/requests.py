"""How each of a line's read-only requests has been faring."""

from datetime import datetime

from sqlmodel import Field, SQLModel


class Streak(SQLModel, table=True):
    __tablename__ = "request_streaks"

    line: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    failing: bool
    length: int  # tries in a row that went the same way
    tried_at: datetime
