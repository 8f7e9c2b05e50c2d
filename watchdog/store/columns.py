"""Columns that hold our own types, and read back as those types."""

from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Column, Dialect, Index, String, TypeDecorator, text
from sqlalchemy.types import TypeEngine
from sqlmodel import Field


class _AsJson(TypeDecorator[Any]):
    impl = String
    cache_ok = True

    def __init__(self, adapter: TypeAdapter[Any]) -> None:
        super().__init__()
        self.adapter = adapter

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else self.adapter.dump_json(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else self.adapter.validate_json(value)


class _AsWord(TypeDecorator[Any]):
    impl = String
    cache_ok = True

    def __init__(self, kind: type[str]) -> None:
        super().__init__()
        self.kind = kind

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else self.kind(value)


def json_column(kind: Any, **field: Any) -> Any:
    """An immutable value. Its field names are part of the stored format: add to them, with defaults."""
    return Field(sa_column=Column(_AsJson(TypeAdapter(kind)), nullable="default" in field), **field)


def word_column(kind: type[str], **field: Any) -> Any:
    """A StrEnum as plain text, so that a new member needs no migration."""
    return Field(sa_column=Column(_AsWord(kind), nullable="default" in field), **field)


def as_stored(kind: TypeEngine[Any]) -> TypeEngine[Any]:
    """The same column, without reading its text as one of our types."""
    return String() if isinstance(kind, _AsJson | _AsWord) else kind


def partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))
