"""The API token that was made for want of one in the config: beside an SQLite file, else in a row."""

from pathlib import Path

from sqlmodel import Field, SQLModel

from watchdog.core.errors import UserError


class ApiToken(SQLModel, table=True):
    __tablename__ = "api_token"

    token: str = Field(primary_key=True)


def token_file(database: Path) -> Path:
    return database.with_suffix(".token")


def token_beside(database: Path) -> str | None:
    file = token_file(database)
    try:
        return file.read_text().strip() if file.exists() else None
    except OSError as error:
        raise UserError(f"Could not read {file}.", cause=f"{error.strerror}.") from None
