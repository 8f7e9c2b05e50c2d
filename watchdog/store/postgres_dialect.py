"""Have PostgreSQL hold and return the same values as SQLite, so that no table or query need care."""

import re
from typing import Any

from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import URL
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql.base import PGDDLCompiler, PGTypeCompiler
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

SCHEME = "postgresql+watchdog://"
# PostgreSQL's text cannot hold NUL, which a payload may. It is stored behind a non-character.
_MARK = "\uffff"
_STORED_NUL, _STORED_MARK = f"{_MARK}0", f"{_MARK}1"


class _TextDumper(StrDumperUnknown):
    def dump(self, obj: str) -> bytes:
        return obj.replace(_MARK, _STORED_MARK).replace("\0", _STORED_NUL).encode()


class _TextLoader(Loader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").replace(_STORED_NUL, "\0").replace(_STORED_MARK, _MARK)


class _NumberLoader(Loader):
    """A sum or an average would otherwise be a Decimal."""

    def load(self, data: Buffer) -> float:
        digits = bytes(data)
        return float(digits) if b"." in digits else int(digits)


class _Types(PGTypeCompiler):
    def visit_integer(self, type_: Any, **options: Any) -> str:
        return "BIGINT"


class _Tables(PGDDLCompiler):
    def get_column_specification(self, column: Any, **options: Any) -> str:
        """Text sorts by code point, whatever the server's locale."""
        usual: str = super().get_column_specification(column, **options)  # type: ignore[no-untyped-call]
        return re.sub(r" VARCHAR(\(\d+\))?", r'\g<0> COLLATE "C"', usual).replace(" SERIAL", " BIGSERIAL")


class Dialect(PGDialect_psycopg):
    supports_statement_cache = True
    type_compiler_cls = _Types
    ddl_compiler = _Tables

    def create_connect_args(self, url: URL) -> Any:
        arguments, options = super().create_connect_args(url)  # type: ignore[no-untyped-call]
        adapters = options["context"]
        adapters.register_dumper(str, _TextDumper)
        for kind, loader in (("text", _TextLoader), ("varchar", _TextLoader), ("numeric", _NumberLoader)):
            adapters.register_loader(kind, loader)
        return arguments, options


registry.register("postgresql.watchdog", __name__, Dialect.__name__)
