"""A PostgreSQL database, on the terms that every feature relies on: one writer at a time, and snapshots."""

from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, Engine, ExceptionContext, create_engine, event
from sqlalchemy.exc import OperationalError

from watchdog.config.database import PostgresUrl
from watchdog.core.errors import UserError
from watchdog.store.postgres_dialect import SCHEME

WRITERS_LOCK = int.from_bytes(b"watchdog")
FROZEN_SECONDS = 8  # a writer that is silent for so long is cut off: sooner than the others stop waiting
_UNLESS_IN_THE_URL = {
    "application_name": "voice-watchdog",
    "connect_timeout": 5,
    # A server that vanishes without closing its connections is given up after about ten seconds.
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}


def open_engine(url: PostgresUrl, busy_seconds: float, **options: Any) -> Engine:
    try:
        given = conninfo_to_dict(url.secret)
    except (psycopg.ProgrammingError, UnicodeError):  # their text may quote the password
        raise UserError(
            f"Could not use the database {url}.",
            cause="Its URL has an unknown parameter, or a % that starts no code.",
            fix="Check the parameters after the ?, and write any % in the password as %25.",
        ) from None
    ours = {"autocommit": True, "client_encoding": "utf8", "prepare_threshold": None}
    engine = create_engine(
        SCHEME,
        connect_args=_UNLESS_IN_THE_URL | given | ours,
        pool_pre_ping=True,  # so that a restart of the server costs no request
        use_native_hstore=False,
        **options,
    )
    # Set for each transaction and not for the session, which a pooler may share.
    reading = {"TimeZone": "UTC", "DateStyle": "ISO", "lock_timeout": max(round(busy_seconds * 1000), 1)}
    writing = reading | {
        "synchronous_commit": "on",
        "idle_in_transaction_session_timeout": round(FROZEN_SECONDS * 1000),
        "tcp_user_timeout": round(FROZEN_SECONDS * 1000),
    }
    read = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_set(reading)}"
    # Not a snapshot, which would date from before the wait for the lock.
    write = (
        f"BEGIN ISOLATION LEVEL READ COMMITTED; {_set(writing)} SELECT pg_advisory_xact_lock({WRITERS_LOCK})"
    )

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql(write if connection.get_execution_options().get("writes") else read)

    @event.listens_for(engine, "connect")
    def check_encoding(connection: psycopg.Connection, _: object) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
            raise UserError(
                f"Could not use the database {url}.",
                cause=f"Its encoding is {encoding}, which cannot hold every caller's name.",
                fix="Create it with `createdb --encoding UTF8 --template template0`.",
            )

    event.listen(engine, "handle_error", _as_an_outage, retval=True)
    return engine


def _as_an_outage(context: ExceptionContext) -> OperationalError | None:
    """The driver files these under bugs, though a new connection may well succeed."""
    error = context.original_exception
    is_writer = context.connection is not None and context.connection.get_execution_options().get("writes")
    was_demoted = is_writer and isinstance(error, psycopg.errors.ReadOnlySqlTransaction)
    if was_demoted or isinstance(error, psycopg.errors.IdleInTransactionSessionTimeout):
        context.is_disconnect = True
        return OperationalError(None, None, error)
    return None


def _set(settings: dict[str, object]) -> str:
    return " ".join(f"SET LOCAL {name} = '{value}';" for name, value in settings.items())
