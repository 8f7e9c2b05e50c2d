"""The error log, by kind and hour of day."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.error_log import ErrorKind, Path
from watchdog.store import errors
from watchdog.store.errors import LoggedError


@dataclass(frozen=True)
class ErrorReport:
    at: datetime
    line: str
    step: str
    kind: ErrorKind
    path: Path
    status: int | None
    fingerprint: str
    text: str | None  # None once it has expired or been erased
    call_id: str | None  # the platform's
    pushed: bool


@dataclass(frozen=True)
class ErrorLog:
    since: datetime
    total: int
    by_kind: dict[ErrorKind, int]
    by_hour: dict[ErrorKind, list[int]]  # 24 counts, by the clock of each error's line
    errors: list[ErrorReport]  # the latest, newest first


def error_log(tx: Session, lines: Sequence[Line], *, since: datetime, limit: int) -> ErrorLog:
    zones = {line.id: line.timezone for line in lines}
    counts = Counter(
        (kind, at.astimezone(zones[line]).hour) for line, at, kind in errors.kinds_since(tx, zones, since)
    )
    by_hour = {kind: [counts[kind, hour] for hour in range(24)] for kind in ErrorKind}
    by_kind = {kind: sum(hours) for kind, hours in by_hour.items()}
    latest = [_describe(error) for error in errors.latest(tx, zones, since, limit)]
    return ErrorLog(since, counts.total(), by_kind, by_hour, latest)


def _describe(error: LoggedError) -> ErrorReport:
    return ErrorReport(
        at=error.at,
        line=error.line,
        step=error.step,
        kind=error.kind,
        path=error.path,
        status=error.status,
        fingerprint=error.fingerprint,
        text=error.text,
        call_id=error.vendor_id,
        pushed=error.topic is None,
    )
