"""The latest facts of many lines at once. Each query costs one look-up a line, however long its history."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Integer, String, TableValuedAlias, cast, func, literal, select
from sqlmodel import Session, col

from watchdog.core.incident import Diagnosis
from watchdog.core.observation import Observation, Outcome
from watchdog.core.probe import Verdict
from watchdog.store.calls import StoredCall
from watchdog.store.checks import Standing
from watchdog.store.incidents import Entry, Incident
from watchdog.store.probes import SPEAKS_FOR_THE_LINE, Probe


def last_proofs(tx: Session, accounts: Mapping[str, str]) -> dict[str, datetime | None]:
    """When a caller last got through to each line, by the log of the account that it is given with."""
    asked = _table_of(tx, accounts)
    last = select(func.max(StoredCall.at)).where(
        col(StoredCall.line) == asked.c.key,
        col(StoredCall.account) == asked.c.value,
        col(StoredCall.proves_life).is_(True),
    )
    return dict(tx.connection().execute(select(asked.c.key, last.scalar_subquery())).all())


def last_verdicts(tx: Session, lines: Iterable[str]) -> dict[str, Verdict | None]:
    asked = _table_of(tx, dict.fromkeys(lines))
    judged = select(col(Probe.verdict)).where(
        col(Probe.line) == asked.c.key, col(Probe.verdict).is_not(None), SPEAKS_FOR_THE_LINE
    )
    last = judged.order_by(col(Probe.id).desc()).limit(1)
    return dict(tx.connection().execute(select(asked.c.key, last.scalar_subquery())).all())


def unknowns(tx: Session, lines: Iterable[str]) -> list[tuple[str, Observation]]:
    """The checks that could not be made."""
    may_be = cast(Standing.latest, String).contains(f'"{Outcome.UNKNOWN}"')  # spares reading the many others
    query = select(col(Standing.line), col(Standing.latest)).where(_among(tx, Standing.line, lines), may_be)
    found = tx.connection().execute(query.order_by(col(Standing.name)))
    return [(line, seen) for line, seen in found if seen.outcome is Outcome.UNKNOWN]


def open_incidents(tx: Session, lines: Iterable[str]) -> Sequence[Incident]:
    """Newest first."""
    query = select(Incident).where(_are_open_on(tx, lines)).order_by(col(Incident.id).desc())
    return tx.scalars(query).all()


def open_diagnoses(tx: Session, lines: Iterable[str]) -> list[tuple[str, Diagnosis]]:
    """Far cheaper than the incidents whole, when there are a thousand."""
    query = select(col(Incident.line), col(Incident.diagnosis)).where(_are_open_on(tx, lines))
    return list(tx.connection().execute(query))


def timelines(tx: Session, incident_ids: Iterable[int]) -> list[tuple[int, datetime, str]]:
    asked = select(cast(_table_of(tx, dict.fromkeys(map(str, incident_ids))).c.key, Integer))
    query = select(col(Entry.incident_id), col(Entry.at), col(Entry.text)).order_by(col(Entry.id))
    return list(tx.connection().execute(query.where(col(Entry.incident_id).in_(asked))))


def by_line(tx: Session, lines: Iterable[str], line: Any, *columns: Any) -> dict[str, Any]:
    """Some columns of a table with one row for each line, which the column `line` names."""
    rows = tx.connection().execute(select(line, *columns).where(_among(tx, line, lines)))
    return {row[0]: row for row in rows}


def _are_open_on(tx: Session, lines: Iterable[str]) -> Any:
    return col(Incident.closed_at).is_(None) & _among(tx, Incident.line, lines)


def _among(tx: Session, column: Any, lines: Iterable[str]) -> Any:
    return column.in_(select(_table_of(tx, dict.fromkeys(lines)).c.key))


def _table_of(tx: Session, pairs: Mapping[str, str | None]) -> TableValuedAlias:
    """As one parameter, of which a statement may have only so many."""
    document = literal(json.dumps(pairs))
    is_sqlite = tx.get_bind().dialect.name == "sqlite"
    rows = func.json_each(document) if is_sqlite else func.json_each_text(cast(document, JSON))
    return rows.table_valued("key", "value")
