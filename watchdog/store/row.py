"""The base of every table with numbered rows, and the insert that may meet a row already there."""

from sqlalchemy.dialects import postgresql
from sqlmodel import Field, Session, SQLModel

# An insert with `on_conflict_do_...`. SQLite's compiler takes PostgreSQL's, but not the other way round.
upsert = postgresql.insert


class Row(SQLModel):
    id: int = Field(default=None, primary_key=True)

    def insert(self, tx: Session) -> None:
        """Add the row, and learn its id."""
        tx.add(self)
        tx.flush()
