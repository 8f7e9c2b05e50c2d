"""Give older incidents the spells that their timelines tell of, so that reports count only the time down."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

Time = sa.DateTime(timezone=True)
incidents = sa.table(
    "incidents", *map(sa.column, ("id", "concern", "diagnosis", "spells")), sa.column("since", Time)
)
timeline = sa.table("timeline", *map(sa.column, ("id", "incident_id", "text")), sa.column("at", Time))
STATES = {"Down:": "down", "Degraded:": "degraded", "Recovered.": None, "Closed.": None}
# Only the last cause was kept, so the plainest of each severity stands for any other.
PLAINEST = {"down": "no-answer", "degraded": "calls-failing"}


def upgrade() -> None:
    connection = op.get_bind()
    unspelt = sa.select(incidents).where(incidents.c.concern == "answering", incidents.c.spells == "[]")
    for incident in connection.execute(unspelt).all():
        told = sa.select(timeline).where(timeline.c.incident_id == incident.id).order_by(timeline.c.id)
        spells = _spells(incident, connection.execute(told))
        if spells[1:]:
            update = sa.update(incidents).where(incidents.c.id == incident.id)
            connection.execute(update.values(spells=json.dumps(spells, default=_written)))


def _spells(incident: sa.Row[Any], entries: Iterable[sa.Row[Any]]) -> list[dict[str, Any]]:
    last = json.loads(incident.diagnosis)
    causes = PLAINEST | {last["severity"]: last["cause"]}
    states = ((STATES[word], each.at) for each in entries if (word := each.text.partition(" ")[0]) in STATES)
    turns = [next(same) for _, same in groupby(states, key=lambda each: each[0])]
    ends = [*(at for _, at in turns[1:]), None]
    spells = [
        {"cause": causes[severity], "severity": severity, "since": at, "noticed_at": at, "ended_at": end}
        for (severity, at), end in zip(turns, ends, strict=False)
        if severity
    ]
    for first in spells[:1]:
        first["since"] = min(incident.since, first["since"])
    return spells


def _written(at: datetime) -> str:
    return at.replace(tzinfo=at.tzinfo or UTC).isoformat()
