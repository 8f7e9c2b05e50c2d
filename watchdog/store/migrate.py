"""Bring a database up to this release's tables."""

from pathlib import Path

from sqlalchemy import Engine, inspect, text

from watchdog.core.errors import UserError

MIGRATIONS = Path(__file__).with_name("migrations")


def stored_format(engine: Engine) -> str | None:
    with engine.execution_options(writes=False).connect() as connection:
        versioned = inspect(connection).has_table("alembic_version")
        return connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else None


def migrate(engine: Engine) -> None:
    # Revisions are numbered in their file names, which saves importing Alembic at every start.
    known = sorted(file.name[:4] for file in MIGRATIONS.glob("versions/[0-9]*.py"))
    stored = stored_format(engine)
    if stored == known[-1]:
        return
    if stored is not None and stored not in known:
        raise UserError(
            "The database was written by a newer release.",
            cause=f"Its format is {stored}; this release reads up to {known[-1]}.",
            fix="Upgrade voice-watchdog.",
        )

    from alembic import command
    from alembic.config import Config

    with engine.connect() as connection:
        if engine.name == "sqlite":
            # It alters a table by rebuilding it, which with foreign keys on would delete its children.
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
        with connection.begin():  # the second of two first starts waits here, then finds nothing to do
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
        connection.invalidate()
