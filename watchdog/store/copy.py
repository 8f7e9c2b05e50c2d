"""Copy every row of one database, as of one moment, into an empty one of either kind."""

import pkgutil
from importlib import import_module

from sqlalchemy import Connection, LargeBinary, Table, column, delete, func, insert, select, table, text
from sqlalchemy.sql.expression import TableClause
from sqlmodel import SQLModel

from watchdog import store
from watchdog.core.errors import UserError
from watchdog.core.words import count
from watchdog.store.api_token import ApiToken, token_beside
from watchdog.store.columns import as_stored
from watchdog.store.database import Database, failures_explained

ROWS_AT_ONCE, BLOBS_AT_ONCE = 500, 20
Counts = dict[str, int]  # of rows, by table

_SQLITE_COUNTERS = table("sqlite_sequence", column("name"), column("seq"))


def copy_rows(source: Database, target: Database) -> Counts:
    """In one transaction: the target gets all of it, or stays empty."""
    tables = _tables()
    with source.read() as reading:
        old = reading.connection()
        counts = {each.name: _count(old, each) for each in tables}
        last_ids = {each: _last_id(old, each) for each in tables if each.autoincrement_column is not None}
        with target.write() as writing:
            new = writing.connection()
            if any(new.execute(select(1).select_from(each).limit(1)).first() for each in tables):
                raise UserError(
                    f"{target.location} already holds data, and was left alone.",
                    fix="Use a new, empty database.",
                )
            for each in tables:
                _stream(old, new, each, target)
                if (arrived := _count(new, each)) != counts[each.name]:
                    cause = f"Of {count(counts[each.name], 'row')} in {each.name}, {arrived} arrived."
                    raise UserError("Nothing was copied.", cause=cause)
            for each, last_id in last_ids.items():
                _go_on_from(new, each, last_id)
            if source.file and (token := token_beside(source.file)):
                new.execute(delete(ApiToken))
                new.execute(insert(ApiToken).values(token=token))
            if not target.file:  # or the first queries would be planned for empty tables
                new.exec_driver_sql(f"ANALYZE {', '.join(counts)}")
    return counts


def _tables() -> list[Table]:
    """Parents first."""
    for module in pkgutil.iter_modules(store.__path__):
        if not module.name.startswith("postgres"):  # which need their driver, and hold no table
            import_module(f"{store.__name__}.{module.name}")
    return SQLModel.metadata.sorted_tables


def _stream(old: Connection, new: Connection, model: Table, target: Database) -> None:
    plain = table(model.name, *(column(each.name, as_stored(each.type)) for each in model.columns))
    at_once = BLOBS_AT_ONCE if any(isinstance(each.type, LargeBinary) for each in plain.c) else ROWS_AT_ONCE
    in_order = select(plain).order_by(*(plain.c[key.name] for key in model.primary_key))
    with old.execute(in_order.execution_options(yield_per=at_once)) as rows:
        for batch in rows.partitions():
            with failures_explained(target.location):
                new.execute(insert(plain), [row._asdict() for row in batch])


def _count(connection: Connection, of: TableClause) -> int:
    return connection.execute(select(func.count()).select_from(of)).scalar_one()


def _last_id(connection: Connection, of: Table) -> int:
    """The highest ever given out, where that is known: people quote the ids of rows that have gone."""
    if connection.dialect.name == "sqlite":
        counter = select(_SQLITE_COUNTERS.c.seq).where(_SQLITE_COUNTERS.c.name == of.name)
    else:
        counter = select(func.pg_sequence_last_value(func.pg_get_serial_sequence(of.name, "id")))
    return max(connection.scalar(counter) or 0, connection.scalar(select(func.max(of.c.id))) or 0)


def _go_on_from(connection: Connection, of: Table, last_id: int) -> None:
    if connection.dialect.name != "sqlite":
        restart = text("SELECT setval(pg_get_serial_sequence(:name, 'id'), :next, false)")
        connection.execute(restart, {"name": of.name, "next": last_id + 1})
    elif of.dialect_options["sqlite"]["autoincrement"]:
        connection.execute(delete(_SQLITE_COUNTERS).where(_SQLITE_COUNTERS.c.name == of.name))
        connection.execute(insert(_SQLITE_COUNTERS).values(name=of.name, seq=last_id))
