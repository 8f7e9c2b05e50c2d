"""The API token that was made for want of one in the config: beside an SQLite file, else in a row."""

from pathlib import Path

from sqlmodel import Field, SQLModel


class ApiToken(SQLModel, table=True):
    __tablename__ = "api_token"

    token: str = Field(primary_key=True)


def token_file(database: Path) -> Path:
    return database.with_suffix(".token")
