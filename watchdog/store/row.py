"""The base of every table with numbered rows."""

from sqlmodel import Field, Session, SQLModel


class Row(SQLModel):
    id: int = Field(default=None, primary_key=True)

    def insert(self, tx: Session) -> None:
        """Add the row, and learn its id."""
        tx.add(self)
        tx.flush()
