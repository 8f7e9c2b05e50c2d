"""Where the data is kept: an SQLite file, or a PostgreSQL database."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from watchdog.core.errors import UserError

_HOST = r"(\[[0-9a-fA-F:.]+\]|[\w.%-]*)(:[0-9]{1,5})?"
# Strict about `@`, `/` and ports, or a part of a password could pass for a host, and be shown as one.
_POSTGRES = re.compile(
    rf"postgres(ql)?(\+psycopg)?://(?P<rest>([^@/\s]*@)?(?P<place>{_HOST}(,{_HOST})*(/[^@?\s]*)?)(\?[^@\s]*)?)"
)


@dataclass(frozen=True)
class PostgresUrl:
    secret: str = field(repr=False)
    shown: str  # without credentials or query

    def __str__(self) -> str:
        return self.shown


Location = Path | PostgresUrl


def parse_location(url: str, folder: Path) -> Location:
    """A relative file starts at `folder`. No error quotes the URL."""
    if found := _POSTGRES.fullmatch(url):
        return PostgresUrl(f"postgresql://{found['rest']}", f"postgresql://{found['place']}")
    if url.startswith("postgres"):
        raise UserError(
            "This is not a PostgreSQL URL.",
            fix="Write it like postgresql://user:password@host:5432/watchdog, "
            "with any @ / % or space in the password as %40 %2F %25 or %20.",
        )
    file = url.removeprefix("sqlite:///")
    if file in (url, "", ":memory:") or not file.isprintable():
        raise UserError(
            "The data is kept in an SQLite file or in PostgreSQL.",
            fix="Write it like sqlite:///watchdog.db or postgresql://user:password@host/watchdog",
        )
    return folder / file
