"""What people last heard of a list that changes, so that they are told only of the difference."""

from sqlmodel import Field, Session, SQLModel

from watchdog.store.columns import json_column


class Told(SQLModel, table=True):
    __tablename__ = "told"

    topic: str = Field(primary_key=True)
    items: tuple[str, ...] = json_column(tuple[str, ...])


def exchange(tx: Session, topic: str, items: set[str]) -> set[str]:
    """Remember these, and return the ones before."""
    row = tx.get(Told, topic)
    if (before := set(row.items if row else ())) != items:
        tx.merge(Told(topic=topic, items=tuple(sorted(items))))
    return before
